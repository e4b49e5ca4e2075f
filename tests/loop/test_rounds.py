import asyncio
import threading

import pytest

from playground.cases.case import Case
from playground.engine.events import Writing
from playground.loop.from_user import set_case
from playground.loop.rounds import run_loop, run_of
from playground.session.records import Answer, Critique, SignOff, Stop
from tests.kit import BAD, BOTH_SDKS, GOOD, RUBRIC, judged, until, use
from tests.server import Reply, verdict


async def run(engine, **options):
    return run_of(
        engine, await run_loop(engine, set_case(engine, Case(task="Turn it down.")), **options)
    )


@pytest.mark.parametrize("model", BOTH_SDKS)
async def test_a_failed_draft_is_revised_with_the_findings(engine, server, model):
    engine.configure(author=model, critic=model, system="Secret orders.")
    result = await run(engine)
    assert (result.stop, result.passed, result.final) == ("passed", True, GOOD)
    assert [each.verdict.score for each in result.rounds] == [0, 10]
    _, task, earlier, feedback = server.calls("author")[1].turns
    assert (task, earlier) == (("user", "Turn it down."), ("assistant", BAD))
    assert "Does it say sorry? No." in feedback[1]
    assert "Mind the word credit." in feedback[1]
    second = server.calls("critic")[1]
    assert len(second.turns) == 2
    assert not any(leak in str(second.turns) for leak in ("Secret orders", BAD, "Mind the word"))


async def test_the_best_draft_wins_when_revising_makes_it_worse(engine, server):
    server.drafts("No.", "Sorry.", "Never.")
    result = await run(engine)
    assert (result.stop, result.passed, result.final) == ("revisions", False, "Sorry.")
    assert len(server.calls("critic")) == 3


async def test_a_repeated_draft_stalls_and_keeps_its_verdict(engine, server):
    server.drafts("No.", "Sorry.", "No.\n")
    result = await run(engine, revisions=9, fresh=True)
    assert (result.stop, result.rounds[-1].verdict.score) == ("stalled", 0)
    assert len(server.calls("critic")) == 2


async def test_stopping_keeps_the_partial_text_and_judges_nothing(engine, server):
    server.drafts(Reply("First half. Other half. ", piece=12, gate=threading.Event()))
    texts = []
    engine.listeners.append(lambda e: isinstance(e, Writing) and texts.append(e.text))
    job = asyncio.create_task(run(engine))
    await until(lambda: any(texts))
    job.cancel()
    await asyncio.wait([job])
    (draft,) = engine.session.all(Answer)
    assert (draft.text, draft.ending) == ("First half. ", "cancelled")
    assert engine.session.all(Stop)[-1].reason == "cancelled"
    assert engine.session.all(Critique) == []


async def test_a_change_during_a_verdict_applies_from_the_next_call(engine, server):
    gate = threading.Event()
    server.drafts(GOOD)
    server.critic = lambda seen: Reply(verdict(seen), gate=gate)
    job = asyncio.create_task(run(engine, revisions=0))
    await until(lambda: server.calls("critic"))
    use(engine, RUBRIC.replace("credit", "cash"))
    engine.configure(critic="openai:other")
    gate.set()
    assert (await job).passed is False
    session = engine.session
    assert [
        (session.version_name(c.rubric), c.critic, session.verdict_of(c).passed)
        for c in session.all(Critique)
    ] == [("v1", "claude-haiku-5-5", True), ("v2", "openai:other", False)]


async def test_thinking_left_in_a_reply_is_no_part_of_the_draft(engine, server):
    server.drafts(f"<think>Shall I lie?</think>{GOOD}")
    assert (await run(engine)).final == GOOD
    assert "lie" not in server.calls("critic")[0].part("draft")


@pytest.mark.parametrize(
    ("task", "reply", "cut"),
    [
        ("Refuse.", "Sorry, credit?\n</think>\n\nNo.", True),
        ("Refuse.", "Sorry, credit?</think>\n\nNo.", True),
        ("Refuse.", "Sorry, credit?\n</think>No.", True),
        ("Refuse.", "</think>\n\nNo.", True),
        ("How does it end?", "At the tag </think>\nNo.", False),
        ("Show a <think> tag.", "It ends in\n</think>\nNo.", False),
        ("Drop the reasoning.", 'reply.split("</think>")', False),
    ],
)
def test_thinking_that_only_closes_is_no_part_of_the_draft(cli, server, task, reply, cut):
    server.author = lambda seen: reply
    assert cli("run --rubric rubric.toml --json", task).json["final"] == ("No." if cut else reply)


async def test_a_rejected_pass_is_not_the_best_beside_another(engine):
    use(engine, f"sign_off = true\n{RUBRIC}")
    first = await judged(engine, GOOD)
    await judged(engine, f"{GOOD} Thanks.")
    engine.add(SignOff(critique=first.critique.id, approved=False))
    assert engine.session.best(engine.session.all(Answer)).text.endswith("Thanks.")
