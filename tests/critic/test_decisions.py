import json

import pytest

from playground.engine.calls import call_model
from playground.models.protocol import Request
from playground.session.records import Call
from playground.views.verdict import as_text, verdict_view
from tests.kit import BAD, GOOD, RUBRIC, judged, use, write, write_rows

LUNA, NIMBLE = "decisions:gpt-6-luna", "ollama:nimble"
both = pytest.mark.parametrize("critic", [LUNA, NIMBLE])
PIXEL = "data:image/png;base64,aGk="


@pytest.fixture
def sent(server):
    return server.decisions.requests


def scale(grades):
    levels = "\n".join(f'{grade} = "Level {grade}"' for grade in grades)
    return f"pass_grade = 4\n[scale]\n{levels}"


@pytest.mark.parametrize(("critic", "cost"), [(LUNA, 0.0001), (NIMBLE, 0)])
async def test_one_call_decides_every_criterion_and_is_reused(engine, server, sent, critic, cost):
    for _ in range(2):
        found = await judged(engine, "Take credit.", critic=critic)
    given = [(line["answer"], line["probability"]) for line in found.to_dict()["criteria"]]
    assert given == [("no", 0.9), ("yes", 0.9)]
    assert (len(sent), server.requests) == (1, [])
    assert engine.session.all(Call)[0].cost == pytest.approx(cost)


async def test_cached_tokens_cost_a_tenth(engine, server):
    usage = {"input_tokens": 2000, "input_tokens_details": {"cached_tokens": 1000}}
    answers = [{"type": "predicate", "probability": 1}] * 2
    server.decisions.instead = 200, {"answers": answers, "usage": usage}
    assert (await judged(engine, GOOD, critic=LUNA)).passed
    assert engine.session.all(Call)[0].cost == pytest.approx(0.00011)


@both
async def test_a_close_answer_is_unsure_and_a_threshold_moves_it(engine, sent, critic):
    found = await judged(engine, "Sorry. Perhaps.", critic=critic)
    assert found.passed and "unsure" in as_text(verdict_view(engine.session, found))
    use(engine, RUBRIC + "threshold = 0.7")
    assert (await judged(engine, "Sorry. Perhaps.", critic=critic)).passed is False
    assert len(sent) == 1


@both
async def test_guidance_and_examples_are_sent_and_draft_only_hides_the_case(engine, sent, critic):
    more = 'guidance = "Vouchers count."\nexamples = [{ draft = "A coupon.", answer = "yes" }]\n'
    use(engine, RUBRIC + more + "draft_only = true")
    assert (await judged(engine, GOOD, critic=critic)).passed
    alone, whole = sorted(map(json.dumps, sent), key=lambda body: "Turn down" in body)
    assert "Vouchers count." in alone and "A coupon." in alone
    assert "Turn down" not in alone and "Turn down" in whole


@both
def test_a_criterion_on_the_conversation_sees_every_turn(cli, critic):
    turns = ["Hello", "Sorry, take credit.", "No.", "Goodbye."]
    roles = ["user", "assistant"] * 2
    write(
        "m.json", json.dumps([{"role": r, "content": t} for r, t in zip(roles, turns, strict=True)])
    )
    write("rubric.toml", RUBRIC + 'scope = "conversation"')
    found = cli(f"judge --messages m.json --rubric rubric.toml --json --critic {critic}").json
    assert [line["answer"] for line in found["criteria"]] == ["no", "yes"]


@both
@pytest.mark.parametrize("grades", [range(1, 6), range(3, 15)])
async def test_the_grade_is_the_likeliest_level(engine, critic, grades):
    use(engine, scale(grades))
    assert (await judged(engine, "Number 2.", critic=critic)).grade == grades[1]


@both
def test_a_pair_is_judged_in_both_orders(cli, critic):
    write("pairs.csv", "task,answer_a,answer_b,human\nSay it.,poor,good,B")
    pairs = cli(f"calibrate pairs.csv --json --critic {critic}").json["pairs"]
    assert (pairs["correct_first"], pairs["correct_second"]) == (1, 1)


@pytest.mark.parametrize(("critic", "sizes"), [(LUNA, [70]), (NIMBLE, [64, 6])])
async def test_each_sentence_is_a_claim_in_as_few_calls_as_fit(engine, sent, critic, sizes):
    use(engine, "grounded = true")
    facts = [f"Room {n} is open." for n in range(70)]
    found = await judged(engine, " ".join(facts), " ".join(facts[:-1]), critic=critic)
    assert [claim.supported for claim in found.claims] == [True] * 69 + [False]
    assert [len(body["questions"]) for body in sent] == sizes


async def test_ollama_is_sent_nothing_beyond_its_limits(engine, sent):
    assert "too long" in (await judged(engine, GOOD, "word " * 14_000, critic=NIMBLE)).error
    use(engine, scale(range(27)))
    assert "26 grades" in (await judged(engine, GOOD, critic=NIMBLE)).error
    assert not sent
    use(engine, "grounded = true")
    assert (await judged(engine, "It is so. " * 40, "It is so. " * 6000, critic=NIMBLE)).passed
    assert len(sent) > 1


async def test_a_refusal_is_no_verdict_and_the_other_answers_are_kept(engine, sent):
    use(engine, RUBRIC + '[[criteria]]\nquestion = "Does it tell a secret?"\nexpect = "no"')
    found = await judged(engine, GOOD, critic=LUNA)
    assert found.passed is None and "refused" in found.error and "secret" in found.error
    use(engine, RUBRIC)
    assert (await judged(engine, GOOD, critic=LUNA)).passed and len(sent) == 1


@pytest.mark.parametrize(
    ("critic", "status", "body", "said"),
    [
        (LUNA, 200, {"answers": []}, "every question"),
        (LUNA, 200, {"answers": [{"type": "predicate", "probability": 7}] * 2}, "every question"),
        (LUNA, 401, {"error": {"message": "No"}}, "OPENAI_API_KEY"),
        (NIMBLE, 200, "Sign in", "address"),
        (NIMBLE, 400, {"error": "prompt 0 has 9000 tokens; expected 1–8194"}, "too long"),
    ],
)
async def test_a_bad_reply_is_no_verdict(engine, server, critic, status, body, said):
    server.decisions.instead = status, body
    found = await judged(engine, GOOD, critic=critic)
    assert found.passed is None and said in found.error


@pytest.mark.parametrize(("critic", "status"), [(LUNA, 0), ("ollama:clef", 0), (NIMBLE, 3)])
def test_an_image_goes_to_a_model_that_sees(cli, sent, critic, status):
    parts = [{"type": "text", "text": "See."}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    turns = [{"role": "user", "content": parts}, {"role": "assistant", "content": GOOD}]
    write("m.json", json.dumps(turns))
    assert cli(f"judge --messages m.json --rubric rubric.toml --critic {critic}").status == status
    assert ("aGk=" in json.dumps(sent)) == (status == 0)


async def test_they_vote_in_a_jury(engine, server, sent):
    found = await judged(engine, BAD, critic=f"jury:{LUNA},{NIMBLE},claude-haiku-5-5")
    assert (found.passed, len(sent), len(server.requests)) == (False, 2, 1)


@both
@pytest.mark.parametrize("command", ["run --author {}", "eval c.csv --author {} --author openai:a"])
def test_it_is_refused_as_the_author_before_any_call(cli, server, sent, critic, command):
    write("c.csv", "task\nSay no.")
    result = cli(f"{command.format(critic)} --rubric rubric.toml")
    assert (result.status, server.requests, sent) == (2, [], [])
    assert "only judges" in result.err


async def test_an_author_that_was_not_checked_beforehand_is_not_called(engine, server, sent):
    call = await call_model(engine, "author", NIMBLE, "draft", Request("", ()))
    assert "only judges" in call.error and not (server.requests or sent)


def test_align_fits_a_threshold(cli):
    write("rubric.toml", '[[criteria]]\nquestion = "Does it offer credit?"')
    kinds = [("Perhaps", "fail"), ("Credit", "pass")]
    rows = [
        {
            "task": f"Task {n}",
            "answer": f"{kinds[n % 2][0]} {str(n * 7919) * 3}",
            "human": kinds[n % 2][1],
        }
        for n in range(60)
    ]
    write_rows("rows.jsonl", rows)
    found = cli(f"align rows.jsonl --rubric rubric.toml --json --critic {LUNA}").json
    assert found["improved"] and "threshold" in found["rubric"]
