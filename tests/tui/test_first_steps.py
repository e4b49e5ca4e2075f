"""A newcomer's first minutes: the ways in, a rubric for their own task, and plain words."""

import json

import pytest

from playground import load_rubric
from playground.session.records import Critique
from playground.tui.answers.screen import AnswersScreen
from playground.tui.main.screen import MainScreen
from playground.tui.replay.screen import ReplayScreen
from playground.tui.room.screen import RoomScreen
from playground.tui.tuning.screen import TuningScreen
from playground.views.verdict import verdict_in_words
from tests.kit import write
from tests.server import Reply
from tests.tui.driver import SMALL, WIDE, started

OFFER, TASK = "A rubric for your task", "Name three rivers."


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_the_empty_screen_offers_three_ways_in_until_the_first_draft(size):
    async with started("", size) as user:
        await user.sees("Run the sample", "Type your own task", "Open your own file")
        await user.click("Run the sample")
        assert user.session.all(Critique)
        assert "Open your own file" not in user.screen


async def test_a_click_clears_the_task_or_opens_a_file():
    async with started("") as user:
        await user.click("Type your own task")
        await user.press("H", "i")
        assert user.app.screen.task_editor.text == "Hi"
        await user.sees("Run this task")
        await user.click("Open your own file")
        await user.sees("Open a log, rated answers or a test set")


async def test_the_samples_rubric_does_not_judge_another_task_unasked(server):
    async with started("") as user:
        await user.type(TASK)
        await user.press("ctrl+r")
        await user.sees(OFFER)
        await user.press("escape")
        await user.answer("Paste an answer", "The Nile.", "ctrl+s")
        await user.sees(OFFER)
        await user.press("escape")
        assert not server.requests and not user.session.all(Critique)


async def test_the_author_writes_criteria_that_are_marked_as_model_written(server):
    written = {"criteria": [{"question": "Are three rivers named?", "expect": "yes"}]}
    server.author, usual = lambda seen: Reply(json.dumps(written)), server.author
    async with started("") as user:
        await user.type(TASK)
        await user.press("ctrl+r", "enter")
        await user.sees("Which answer passes?", "Are three rivers named?")
        server.author = usual
        await user.press("ctrl+s")
        await user.sees("Model-written criteria", "Are three rivers named?", "Answer: no")


async def test_the_general_starter_judges_the_typed_task():
    async with started("") as user:
        await user.type(TASK)
        await user.press("ctrl+r", "down", "enter")
        assert user.session.rubric.text == load_rubric("general").text
        assert [case.task for case in user.session.tasks] == [TASK]
        assert user.session.all(Critique)


async def test_a_user_who_keeps_the_samples_rubric_is_asked_once():
    async with started("") as user:
        await user.type(TASK)
        await user.press("ctrl+r", "down", "down", "enter")
        await user.do("New task")
        await user.type("Name a lake.")
        await user.press("ctrl+r")
        assert OFFER not in user.screen and user.app.screen.view.verdict


async def test_a_user_who_named_the_samples_rubric_is_not_asked():
    async with started("--rubric support-reply") as user:
        await user.type(TASK)
        await user.press("ctrl+r")
        assert user.session.all(Critique)


async def test_a_criterion_shows_the_answer_and_whether_it_passes():
    write(
        "two.toml",
        'task = "Refuse."\ncriteria = [{ question = "Is it kind?" },'
        ' { question = "Is it rude?", expect = "no" }]',
    )
    async with started("--rubric two.toml --revisions 0") as user:
        await user.press("ctrl+r")
        said = "Answer: no, so it passes", "Answer: no, so it fails"
        await user.sees(*said)
        assert all(each in verdict_in_words(user.app.screen.view.verdict) for each in said)


async def test_the_rubric_editor_has_help_and_its_buttons_are_reached_by_tab():
    async with started("", SMALL) as user:
        await user.press("ctrl+o", "f1")
        await user.sees("[[criteria]]", "the answer that passes")
        await user.press("escape")
        await user.sees("Save as", "f1 Help", "esc Close")
        await user.press("tab", "tab", "enter")
        await user.sees("Open a rubric")


def test_a_letter_has_one_meaning_on_every_screen():
    same = {"Approve": "Pass", "Reject": "Fail"}
    meanings = {}
    for screen in (MainScreen, AnswersScreen, ReplayScreen, RoomScreen, TuningScreen):
        for action in screen.actions():
            if len(action.key) == 1 and action.key.isalpha():
                title = same.get(action.title, action.title)
                assert meanings.setdefault(action.key, title) == title
