"""What the user typed is kept, or they are told where it is."""

from pathlib import Path

import pytest

from playground import load_session
from playground.cli.app import exit_messages
from playground.loop.from_user import case_wanted
from playground.session.records import Label, Meaning
from playground.teaching.replay import Recording
from playground.views.cursor import Cursor
from tests.kit import RUBRIC, write
from tests.tui.driver import SMALL, started

EDITED = RUBRIC + "weight = 2\n"


@pytest.mark.parametrize("action", ["Quit", "New task", "Go to an earlier task"])
async def test_a_task_that_was_never_run_is_kept(action):
    async with started("--rubric grounded-answer --session s.toml") as user:
        await user.do("Edit the task or the context")
        await user.type("")
        await user.do("Edit the task or the context")
        await user.type("A long typed task")
        await user.do(action)
    assert [task.task for task in load_session("s.toml").tasks] == ["A long typed task"]


@pytest.mark.parametrize("flags", ["", "--format json"])
async def test_the_app_opens_on_a_task_that_was_only_typed(flags):
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.press("ctrl+r")
        await user.do("New task")
        await user.type("Not run yet")
        await user.press("ctrl+q")
    async with started(f"s.toml {flags}") as user:
        await user.sees("Not run yet")


async def test_looking_around_leaves_no_session():
    async with started() as user:
        await user.press("escape")
        await user.do("New task")
        await user.press("ctrl+q")
    assert not Path("sessions").exists()
    assert list(exit_messages(user.app)) == []


async def test_an_edit_reaches_its_file_only_when_asked():
    async with started() as user:
        await user.edit_rubric(EDITED)
        await user.sees("ctrl+s saves your edits to rubric.toml")
        assert "rubric.toml lacks your edits" in next(exit_messages(user.app))
        assert Path("rubric.toml").read_text() == RUBRIC
        await user.press("ctrl+s", "enter", "enter")
        assert Path("rubric.toml").read_text() == EDITED
        assert "saves your edits" not in user.screen


async def test_a_bare_name_is_saved_where_it_will_be_found():
    async with started("") as user:
        await user.answer("ctrl+s", "science")
        await user.press("escape")
        await user.do("Open another rubric")
        await user.sees("rubrics/science.toml")


async def test_an_unapplied_edit_opens_at_its_mistake_and_is_kept_in_the_session():
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.answer("ctrl+o", RUBRIC + "wieght = 2", "escape")
        await user.press("ctrl+o")
        await user.sees("Did you mean 'weight'?")
        assert user.app.focused.cursor_location == (RUBRIC.count("\n"), 0)
        await user.press("#", "ctrl+q")
    async with started("s.toml") as user:
        await user.press("ctrl+o")
        await user.sees("#wieght = 2", "unapplied")
        await user.press("ctrl+s")
        assert user.session.unapplied_edit is None


async def test_the_user_is_asked_once_what_their_ratings_mean_after_an_unclear_edit():
    turned = RUBRIC.replace("offer credit", "hold back credit") + 'expect = "no"'
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.press("ctrl+n", "ctrl+l")
        await user.do("Show or hide the verdicts")
        await user.do("Rate in detail")
        await user.press("down", "enter", "down", "enter", "escape")
        await user.edit_rubric(turned)
        await user.sees("What do your ratings mean now?", "Does it offer credit?")
        await user.press("enter")
        await user.edit_rubric(turned.replace("hold back", "keep"))
        assert "ratings mean" not in user.screen
    assert [each.opposite for each in load_session("s.toml").all(Meaning)] == [True]


async def test_the_editor_keeps_the_lessons_step_in_view():
    async with started("--lesson 1", size=SMALL) as user:
        await user.press("ctrl+n", "ctrl+o")
        await user.sees("Rubric · v1", "apologise?")


async def test_a_line_can_be_dropped_from_a_list():
    async with started() as user:
        await user.press("escape")
        await user.answer(
            "Paste a rubric", "Year 5 checklist\n- Is it kind?\n- Is it short?", "ctrl+s"
        )
        await user.press("delete", "ctrl+s", "ctrl+s")
        assert [c.question for c in user.session.rubric.criteria] == ["Is it short?"]
        assert user.session.rubric.name == "Year 5 checklist"


async def test_a_bad_row_is_not_blamed_on_the_columns():
    write("a.csv", "reply,mark\nYes, it is,pass")
    async with started() as user:
        await user.open("a.csv")
        await user.type("answer=reply, human=mark")
        await user.press("enter")
        assert "row 2" in user.toasts
        assert "Map its columns" not in user.screen


async def test_typing_is_kept_when_another_rubric_brings_its_sample():
    async with started() as user:
        await user.do("Edit the task or the context")
        await user.type("My own context")
        await user.press("escape")
        await user.answer("Open another rubric", "summary")
        await user.sees("Summarise this incident")
        assert [task.context for task in user.session.tasks] == ["My own context"]


async def test_a_task_that_was_never_run_is_not_what_a_command_judges_by(server):
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.press("ctrl+r")
        await user.do("New task")
        await user.press("q", "ctrl+q")
    session = load_session("s.toml")
    assert case_wanted(session, {}, new_rubric=False).task == "Turn down a refund."
    assert Cursor(Recording(session).after(-1)).draft


async def test_an_unapplied_edit_outlives_its_session_and_no_save_holds_after_a_replay():
    async with started("--no-save") as user:
        await user.answer("ctrl+o", "half an edit", "escape")
        await user.do("Watch a recording")
        await user.press("enter")
        await user.do("To the end")
        await user.do("Continue live")
        await user.press("tab", "y")
        assert user.session.all(Label)
    assert next(exit_messages(user.app)).endswith("half an edit")
    assert not Path("sessions").exists()
