import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.critic import by_schema
from playground.critic.questions import Question
from playground.critic.replies import Malformed, objects_in
from playground.engine.events import Judging
from playground.session.records import Call
from playground.text import find_quote
from playground.views.verdict import as_text, verdict_view
from tests.kit import BAD, BOTH_SDKS, GOOD, RUBRIC, judged, use
from tests.server import Reply, verdict

THREE = """
[[criteria]]
question = "Has it a?"
severity = "minor"
[[criteria]]
question = "Has it b?"
weight = 2
[[criteria]]
question = "Has it c?"
expect = "no"
severity = "critical"
"""
SCALE = '[scale]\n1 = "Wrong"\n2 = "Half"\n3 = "Right"\n'
COUNTED = '[[checks]]\ntype = "contains"\nvalue = "z"\nveto = false\n'


@pytest.mark.parametrize(
    ("rubric", "draft", "passed", "score", "severity"),
    [
        (THREE, "a b", True, 10, "none"),
        (THREE, "b", False, 7.5, "minor"),
        ("pass_score = 7.5" + THREE, "b", True, 7.5, "minor"),
        (THREE, "a", False, 5, "major"),
        ("pass_score = 0" + THREE, "a b c", False, 7.5, "critical"),
        (THREE + COUNTED, "a b", False, 5, "major"),
        (THREE + COUNTED + "[weights]\ncode = 2", "a b", False, Fraction(10, 3), "major"),
        (COUNTED, "z", True, 10, "none"),
        (COUNTED.replace("false", "true"), "z", True, 10, "none"),
        ('[[checks]]\ntype = "format"\nveto = false' + THREE, "b", False, 7.5, "minor"),
        ("pass_grade = 2\n" + SCALE, "2", True, 5, "none"),
        ("pass_grade = 2\n" + SCALE, "1", False, 0, "major"),
        ("pass_grade = 3\n" + THREE + SCALE, "a b 2", False, 10, "major"),
        ('pass_score = 6.7\ncriteria = ["a?", "b?", "c?"]', "a b", False, Fraction(20, 3), "major"),
    ],
)
async def test_code_derives_the_verdict(engine, rubric, draft, passed, score, severity):
    use(engine, rubric)
    found = await judged(engine, draft)
    assert (found.passed, found.exact_score, found.severity) == (passed, score, severity)


async def test_a_veto_spares_the_critic_and_its_message_is_the_fix(engine, server):
    found = await judged(engine, "word " * 31)
    assert (found.passed, found.score, found.severity) == (False, 0, "critical")
    assert found.fix_hint == "The draft has 31 words. Shorten it to at most 30."
    assert server.requests == []


@pytest.mark.parametrize("critic", BOTH_SDKS)
async def test_the_critic_gets_a_schema_that_requires_every_answer(engine, server, critic):
    await judged(engine, BAD, critic=critic)
    body = server.requests[0].body
    shape = body.get("output_config", {}).get("format") or body["response_format"]["json_schema"]
    assert shape["schema"]["required"] == ["c1", "c2"]
    assert body["stream"]
    assert "temperature" not in body


async def test_a_server_without_schemas_is_asked_in_the_prompt(engine, server):
    refusal = Reply("response_format is not supported", 400)
    server.critic = lambda s: refusal if "response_format" in s.body else f"```\n{verdict(s)}\n```"
    assert (await judged(engine, GOOD, critic="ollama:old")).passed
    assert not (await judged(engine, BAD, critic="ollama:old")).passed
    assert len(server.requests) == 3


async def test_the_verdict_arrives_criterion_by_criterion_after_the_thinking(engine, server):
    server.critic, events = lambda seen: Reply(verdict(seen), thinking=True), []
    engine.listeners.append(events.append)
    await judged(engine, BAD)
    live = [(len(e.critique.opinions), e.thinking) for e in events if isinstance(e, Judging)]
    assert list(dict.fromkeys(live)) == [(0, False), (0, True), (1, False), (2, False)]


async def test_a_malformed_reply_gets_one_repair(engine, server):
    server.critic = lambda seen: verdict(seen) if len(seen.turns) > 2 else "Looks fine!"
    assert (await judged(engine, BAD)).passed is False
    assert [call.purpose for call in engine.session.all(Call)] == ["verdict", "repair"]


async def test_the_critics_own_pass_counts_for_nothing(engine, server):
    server.critic = lambda s: json.dumps(json.loads(verdict(s)) | {"pass": True, "score": 10})
    assert (await judged(engine, BAD)).score == 0


async def test_a_quote_that_is_not_in_the_draft_is_flagged(engine, server):
    server.critic = lambda seen: verdict(seen, lambda *_: True)
    shown = as_text(verdict_view(engine.session, await judged(engine, "So SORRY.")))
    assert "“credit” ! not in the draft" in shown
    assert "“sorry” !" not in shown


def test_a_quote_is_found_despite_case_spacing_and_curly_marks():
    assert find_quote("“i'm  sorry.”", "Oh, I’m\nsorry!") == (4, 13)


async def test_an_unsupported_claim_is_a_critical_violation(engine):
    use(engine, 'grounded = true\npass_score = 0\ncriteria = ["Is it open?"]')
    found = await judged(engine, "It is open. Parking is free.", context="It is open.")
    assert (found.passed, found.score, found.severity) == (False, 5, "critical")
    assert found.violations == ["Not supported by the context: Parking is free."]
    assert found.claims[0].evidence == "It is open."


async def test_a_long_context_is_marked_for_anthropics_cache(engine, server):
    await judged(engine, BAD, context="Short.")
    await judged(engine, BAD, context="Policy. " * 400)
    short, long = (seen.body["messages"][0]["content"] for seen in server.requests)
    assert isinstance(short, str)
    assert long[0]["cache_control"] == {"type": "ephemeral"}
    assert BAD not in long[0]["text"]


async def test_a_persona_replaces_the_role(engine, server):
    use(engine, f'persona = "You are a lawyer."\n{RUBRIC}')
    await judged(engine, BAD)
    assert server.requests[0].turns[0][1].startswith("You are a lawyer.\n")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["yes", "No ", "maybe"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["c1", "answer", "quote"]), inner)
    ),
    max_leaves=6,
)


@given(st.text() | JSON.map(json.dumps) | JSON.map(lambda v: json.dumps({"c1": {"answer": v}})))
def test_any_reply_is_a_yes_a_no_or_malformed(reply):
    try:
        call = Call(role="critic", purpose="", model="", reply=reply)
        answer = by_schema._opinion(objects_in(call, "c1")[0], Question("c1"))
    except Malformed:
        return
    assert answer.value == json.loads(reply)["c1"]["answer"].strip().lower()
    assert answer.value in ("yes", "no")


async def test_a_quoted_true_and_a_grade_with_a_point_are_answers(engine, server):
    use(engine, 'grounded = true\n[scale]\n1 = "Bad"\n2 = "Good"')
    claims = [
        {"claim": "A", "supported": "True", "evidence": "source"},
        {"claim": "B", "supported": "false"},
    ]
    server.critic = lambda seen: json.dumps({"claims": claims, "grade": {"grade": 2.0}})
    found = await judged(engine, GOOD, "A source.")
    assert ([claim.supported for claim in found.claims], found.grade) == ([True, False], 2)
