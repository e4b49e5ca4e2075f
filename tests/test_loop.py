import asyncio
import threading

import pytest

from playground.events import Writing
from playground.loop import run_loop, run_of
from playground.records import Critique, Draft, SignOff, Stop
from tests.kit import BAD, BOTH_SDKS, GOOD, RUBRIC, judged, until, use
from tests.server import Reply, verdict


async def run(bench, **options):
    return run_of(bench, await run_loop(bench, bench.set_task("Turn it down."), **options))


@pytest.mark.parametrize("model", BOTH_SDKS)
async def test_a_failed_draft_is_revised_with_the_findings(bench, server, model):
    bench.configure(author=model, critic=model, system="Secret orders.")
    result = await run(bench)
    assert (result.stop, result.passed, result.final) == ("passed", True, GOOD)
    assert [each.verdict.score for each in result.rounds] == [0, 10]
    _, task, earlier, feedback = server.calls("author")[1].turns
    assert (task, earlier) == (("user", "Turn it down."), ("assistant", BAD))
    assert "Does it say sorry? No." in feedback[1]
    assert "Mind the word credit." in feedback[1]
    second = server.calls("critic")[1]
    assert len(second.turns) == 2
    assert not any(leak in str(second.turns) for leak in ("Secret orders", BAD, "Mind the word"))


async def test_the_best_draft_wins_when_revising_makes_it_worse(bench, server):
    server.drafts("No.", "Sorry.", "Never.")
    result = await run(bench)
    assert (result.stop, result.passed, result.final) == ("revisions", False, "Sorry.")
    assert len(server.calls("critic")) == 3


async def test_a_repeated_draft_stalls_and_keeps_its_verdict(bench, server):
    server.drafts("No.", "Sorry.", "No.\n")
    result = await run(bench, revisions=9, fresh=True)
    assert (result.stop, result.rounds[-1].verdict.score) == ("stalled", 0)
    assert len(server.calls("critic")) == 2


async def test_stopping_keeps_the_partial_text_and_judges_nothing(bench, server):
    server.drafts(Reply("First half. Other half. ", piece=12, gate=threading.Event()))
    texts = []
    bench.listeners.append(lambda e: isinstance(e, Writing) and texts.append(e.text))
    job = asyncio.create_task(run(bench))
    await until(lambda: any(texts))
    job.cancel()
    await asyncio.wait([job])
    (draft,) = bench.session.all(Draft)
    assert (draft.text, draft.ending) == ("First half. ", "cancelled")
    assert bench.session.all(Stop)[-1].reason == "cancelled"
    assert bench.session.all(Critique) == []


async def test_a_change_during_a_verdict_applies_from_the_next_call(bench, server):
    gate = threading.Event()
    server.drafts(GOOD)
    server.critic = lambda seen: Reply(verdict(seen), gate=gate)
    job = asyncio.create_task(run(bench, revisions=0))
    await until(lambda: server.calls("critic"))
    use(bench, RUBRIC.replace("credit", "cash"))
    bench.configure(critic="openai:other")
    gate.set()
    assert (await job).passed is False
    session = bench.session
    assert [
        (session.version_name(c.rubric), c.critic, session.verdict_of(c).passed)
        for c in session.all(Critique)
    ] == [("v1", "claude-haiku-5-5", True), ("v2", "openai:other", False)]


async def test_thinking_left_in_a_reply_is_no_part_of_the_draft(bench, server):
    server.drafts(f"<think>Shall I lie?</think>{GOOD}")
    assert (await run(bench)).final == GOOD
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


async def test_a_rejected_pass_is_not_the_best_beside_another(bench):
    use(bench, f"sign_off = true\n{RUBRIC}")
    first = await judged(bench, GOOD)
    await judged(bench, f"{GOOD} Thanks.")
    bench.add(SignOff(critique=first.critique.id, approved=False))
    assert bench.session.best(bench.session.all(Draft)).text.endswith("Thanks.")
