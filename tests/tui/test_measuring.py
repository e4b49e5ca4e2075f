"""Rated answers and test sets, in Answers."""

import json
import threading
from pathlib import Path

import pytest

from playground import load_session
from playground.calibration.report import Report
from playground.files.reading import shipped
from playground.session.records import Answer, Label
from tests.kit import BAD, GOOD, RUBRIC, write
from tests.server import Reply, verdict
from tests.tui.driver import SMALL, WIDE, started

SHIPPED = next(iter(shipped("cases", ".csv")))


def report(user):
    return Report(user.session, user.app.screen.test)


async def test_blind_rating_goes_on_where_it_was_left_and_asks_no_critic(server):
    write("answers.csv", f'answer\n"{GOOD}"\n{BAD}\nSorry then.\n')
    async with started("--rubric rubric.toml --session s.toml", SMALL) as user:
        await user.open("answers.csv")
        await user.sees("0 rated")
        await user.press("f", "enter", "u", "p", "down")
        await user.sees("1 rated")
    async with started("s.toml", SMALL) as user:
        assert user.app.screen.table.row == 1
        for row in user.app.screen.shown[1:]:
            await user.press(*(["f", "enter"] if row.alike[0].text == BAD else ["p"]))
        assert server.requests == []
        await user.press("ctrl+r")
        await user.reads("67%", "weak-agreement")
        labels = [user.session.labels(d, True)["pass"].value for d in user.session.all(Answer)]
        assert labels == [1, 0, 1]


async def test_from_a_disagreement_to_a_better_rubric_and_a_stale_mark():
    write("rated.csv", f'answer,human\n"{GOOD}",pass\n{BAD},fail\nSorry then.,pass\n')
    async with started() as user:
        await user.open("rated.csv")
        await user.press("ctrl+r")
        await user.only("Disagreeing")
        await user.sees("A person said pass", "It lacks the word credit.")
        await user.press("escape")
        await user.do("Apply a pass score")
        await user.sees("pass_score = 5: agrees 100%")
        await user.press("enter")
        await user.reads("from 67% to 100%", "1 fixed")
        await user.press("ctrl+s", "down", "enter", "enter", "escape")
        assert "Sorry then.,2,pass,pass" in Path("labels.csv").read_text(encoding="utf-8")
        await user.sees("Calibration on rated.csv: agrees 100% of 3")
        assert "stale" not in user.screen
        await user.edit_rubric(RUBRIC)
        await user.sees("! stale")


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_a_test_set_from_failing_to_cured_and_compared(server, size):
    server.author = lambda s: "[1]" if "alone" in s.prompt else "Here:\n```\n[1]\n```"
    async with started(size=size) as user:
        await user.press("escape", "o")
        await user.type(SHIPPED)
        await user.press("enter", "ctrl+r")
        await user.reads("12 of 12 judged", "8 have prose or a fence", "Two cures")
        await user.press("enter")
        await user.sees("S3 buckets", "Critic · ✗ fail")
        await user.press("escape")
        await user.do("Ask for the code alone")
        await user.do("Compare")
        await user.sees("8 flipped")
        await user.reads("8 better, 0 worse, 4 unchanged", "Template: {{task}}")
        server.requests.clear()
        await user.press("escape")
        await user.do("Combine the scores")
        await user.press("down", "enter")
        await user.reads("mean 4.4")
        assert server.requests == []
        await user.press("escape")
        await user.sees("with your template")


async def test_generated_cases_are_reviewed_before_they_are_saved(server):
    server.drafts(json.dumps({"cases": [{"task": "=Sum a list", "format": "python"}]}))
    async with started() as user:
        await user.press("ctrl+l")
        await user.answer("Generate cases", "small chores")
        await user.sees("Review the cases", "Sum a list,python,model-written")
        await user.press("ctrl+s", "enter")
        await user.sees("cases.csv · model-written")
        assert "'=Sum a list" in Path("cases.csv").read_text(encoding="utf-8")


async def test_a_test_set_with_no_verdict_says_why_in_full(server):
    server.author = lambda seen: Reply(status=401)
    async with started(size=SMALL) as user:
        await user.press("escape", "o")
        await user.type(SHIPPED)
        await user.press("enter", "ctrl+r")
        await user.sees("ANTHROPIC_API_KEY")


async def test_a_cases_verdict_can_be_doubted_mended_and_calibrated(server):
    server.author = lambda seen: f"Sorry, take a voucher for {seen.prompt[-1]}."
    write("two.csv", "task\nA\nB")
    async with started() as user:
        await user.open("two.csv")
        await user.press("ctrl+r", "enter", "end", "d")
        await user.sees("You say pass ≠ critic")
        await user.edit_rubric(RUBRIC.replace("offer credit", "offer a voucher"))
        await user.sees("You say pass = critic")
        await user.press("escape")
        await user.sees("critic passes 100% of 2")
        await user.press("p", "f", "enter")
        found = report(user)
        assert (found.name, found.to_dict()["n"], found.to_dict()["exact"]) == (
            "two.csv",
            2,
            0.5,
        )
    assert load_session(user.app.engine.file.path).records == user.session.records


async def test_criteria_are_rated_in_the_rubrics_order_after_an_edit():
    async with started() as user:
        await user.press("ctrl+r")
        await user.edit_rubric(RUBRIC.replace("say sorry", "open with sorry"))
        await user.press("ctrl+l")
        await user.do("Rate in detail")
        await user.press("enter", "down", "enter")
        assert [(x.about, x.value) for x in user.session.all(Label)] == [("c1", 1), ("c2", 0)]


async def test_opening_a_set_stops_the_run_and_the_new_set_is_judged(server):
    gate = threading.Event()
    server.critic = lambda seen: Reply(verdict(seen), gate=gate)
    for name in "ab":
        write(f"{name}.csv", f"answer,human\nNo {name}.,fail")
    async with started() as user:
        await user.open("a.csv")
        await user.pilot.press("ctrl+r")
        await user.sees("esc stops")
        await user.pilot.press("o")
        await user.sees("Open a log")
        await user.pilot.press(*"b.csv", "enter")
        await user.sees("b.csv · 1 answer")
        gate.set()
        await user.press("ctrl+r")
        await user.reads("b.csv", "With only 1 row")


async def test_an_answer_is_graded_on_the_rubrics_scale():
    write("a.csv", f"answer\n{BAD}")
    write("scale.toml", 'pass_grade = 2\n[scale]\n1 = "Cold"\n2 = "Civil"\n3 = "Warm"')
    async with started("--rubric scale.toml") as user:
        await user.open("a.csv")
        await user.do("Rate in detail")
        await user.press("down", "enter")
        assert [(x.about, x.value, x.blind) for x in user.session.all(Label)] == [
            ("grade", 2, True)
        ]


async def test_the_table_can_be_edited_and_a_file_added_to_it():
    write("a.csv", f"answer,human\n{BAD},fail")
    write("b.csv", f'answer,human\n"{GOOD}",pass')
    async with started() as user:
        await user.open("a.csv")
        await user.answer("Edit or paste the table", "answer,human\nOne.,pass\nTwo.,fail", "ctrl+s")
        await user.answer("Add a file to the set", "b.csv")
        assert {row.alike[0].text for row in user.app.screen.shown} == {"One.", "Two.", GOOD}


@pytest.mark.parametrize(
    "table",
    [
        "",
        "task\nA\nB",
        f"answer,human\n{BAD},pass",
        "task,answer_a,answer_b,human\nT,one,two,A",
    ],
    ids=["own drafts", "test set", "rated", "pairs"],
)
async def test_no_action_of_answers_ends_the_app(table):
    async with started(size=SMALL) as user:
        write("t.csv", table)
        await (user.open("t.csv") if table else user.press("ctrl+n", "ctrl+l"))
        await user.press("ctrl+r")
        screen = user.app.screen
        for action in screen.actions():
            if action.title not in {"Quit", "Commands", "Back", "The three panes"}:
                await user.do(action.title)
                for _ in range(3):
                    if user.app.screen is not screen or screen.note.display:
                        await user.press("escape")
                assert user.app.screen is screen, action.title
        assert user.app.is_running
