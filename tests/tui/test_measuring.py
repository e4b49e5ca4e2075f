"""The calibration and test set screens."""

import json
import threading
from pathlib import Path

import pytest

from playground import load_session
from playground.session.records import Answer, Label
from tests.kit import BAD, GOOD, RUBRIC, write
from tests.server import Reply, verdict
from tests.tui.driver import SMALL, WIDE, started


@pytest.mark.parametrize("leave", ["enter", "escape"])
async def test_blind_rating_hides_the_critic_until_the_end(server, leave):
    write("answers.csv", f'answer\n"{GOOD}"\n{BAD}\nSorry then.\n')
    async with started("--rubric rubric.toml --session s.toml", SMALL) as user:
        await user.press("ctrl+l")
        await user.answer("o", "answers.csv")
        await user.press("r", "enter")
        await user.sees("1 of 3", GOOD, "Does it say sorry?")
        await user.press("f", "u", "p", "s")
        await user.sees("3 of 3")
    async with started("s.toml", SMALL) as user:
        await user.press("ctrl+l", "r", "enter")
        await user.sees("1 of 2", BAD)
        await user.press("f", "p")
        assert server.requests == []
        await user.press(leave)
        await user.sees("67%", "weak-agreement")
        labels = [user.session.labels(d, True)["pass"].value for d in user.session.all(Answer)]
        assert labels == [1, 0, 1]


async def test_from_a_disagreement_to_a_better_rubric_and_a_stale_mark():
    write("rated.csv", f'answer,human\n"{GOOD}",pass\n{BAD},fail\nSorry then.,pass\n')
    async with started() as user:
        await user.press("ctrl+l")
        await user.answer("o", "rated.csv")
        await user.sees("person pass, judge fail", "It lacks the word credit.")
        await user.press("p")
        await user.sees("pass_score = 5: agrees 100%")
        await user.press("enter")
        await user.sees("from 67% to 100%", "1 mended")
        await user.press("x", "down", "enter", "enter", "escape")
        assert "Sorry then.,2,pass,pass" in Path("labels.csv").read_text(encoding="utf-8")
        await user.sees("Calibration on rated.csv: agrees 100% of 3")
        assert "stale" not in user.screen
        await user.edit_rubric(RUBRIC)
        await user.sees("! stale")


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_a_test_set_from_failing_to_cured_and_compared(server, size):
    server.author = lambda s: "[1]" if "alone" in s.prompt else "Here:\n```\n[1]\n```"
    async with started(size=size) as user:
        await user.press("escape", "t", "o", "enter", "ctrl+r")
        await user.sees("12 of 12 judged", "8 have prose or a fence", "Two cures")
        await user.press("enter")
        await user.sees("list-buckets", "Critic · ✗ fail")
        await user.press("escape", "i", "c")
        await user.sees("8 better, 0 worse, 4 unchanged", "Template: {{task}}")
        server.requests.clear()
        await user.press("escape", "w", "down", "enter")
        await user.sees("mean 4.4")
        assert server.requests == []
        await user.press("escape")
        await user.sees("with your template")


async def test_generated_cases_are_reviewed_before_they_are_saved(server):
    server.drafts(json.dumps({"cases": [{"task": "=Sum a list", "format": "python"}]}))
    async with started() as user:
        await user.press("escape", "t")
        await user.answer("g", "small chores")
        await user.sees("Review the cases", "Sum a list,python,model-written")
        await user.press("ctrl+s", "enter")
        await user.sees("cases.csv (model-written)")
        assert "'=Sum a list" in Path("cases.csv").read_text(encoding="utf-8")


async def test_a_test_set_with_no_verdict_says_why_in_full(server):
    server.author = lambda seen: Reply(status=401)
    async with started(size=SMALL) as user:
        await user.press("escape", "t", "o", "enter", "ctrl+r")
        await user.sees("0 of 12 judged", "ANTHROPIC_API_KEY")


async def test_a_cases_verdict_can_be_doubted_mended_and_calibrated(server):
    server.author = lambda seen: f"Sorry, take a voucher for {seen.prompt[-1]}."
    write("two.csv", "task\nA\nB")
    async with started() as user:
        await user.press("escape", "t")
        await user.answer("o", "two.csv")
        await user.press("ctrl+r", "enter", "end", "d")
        await user.sees("You say met ≠ critic")
        await user.edit_rubric(RUBRIC.replace("offer credit", "offer a voucher"))
        await user.sees("You say met = critic")
        await user.press("escape")
        await user.sees("2 of 2 judged", "100% pass")
        await user.press("ctrl+l", "r", "enter", "p", "f", "enter")
        report = user.app.screen.report
        assert (report.name, report.to_dict()["n"], report.to_dict()["exact"]) == (
            "two.csv",
            2,
            0.5,
        )
    assert load_session(user.app.engine.file.path).records == user.session.records


async def test_criteria_are_rated_in_the_rubrics_order_after_an_edit():
    async with started() as user:
        await user.press("ctrl+r")
        await user.edit_rubric(RUBRIC.replace("say sorry", "open with sorry"))
        await user.press("ctrl+l", "r", "down", "enter", "y", "n")
        assert [(x.about, x.value) for x in user.session.all(Label)] == [("c1", 1), ("c2", 0)]


async def test_a_set_opened_during_a_run_is_judged_next(server):
    gate = threading.Event()
    server.critic = lambda seen: Reply(verdict(seen), gate=gate)
    for name in "ab":
        write(f"{name}.csv", f"answer,human\nNo {name}.,fail")
    async with started() as user:
        await user.press("ctrl+l")
        for name in "ab":
            await user.pilot.press("o")
            await user.sees("Open a set of answers")
            await user.pilot.press(*f"{name}.csv", "enter")
            await user.sees(f"Calibration · {name}.csv", "esc stops")
        gate.set()
        await user.sees("Calibration · b.csv", "With only 1 row")
