import re
from pathlib import Path

import pytest

from playground import load_session
from playground.session.records import Answer, Call
from playground.teaching.replay import Recording, recordings
from playground.views.cursor import Cursor
from tests.kit import BAD, GOOD, RUBRIC, until
from tests.tui.driver import SMALL, started


def panes(user):
    """The words in the three panes and the strip of rounds, but not the frames' lower edges."""
    screen = user.screen
    stage = screen[screen.index("╭─ Author") : screen.index("\n", screen.index("Rounds"))]
    return re.sub(r"╰.*|[│─]", " ", stage).split()


async def live():
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.press("ctrl+r")
        await user.edit_rubric(RUBRIC.replace("credit", "cash"))
        await user.answer("ctrl+t", "openai:other")
        return panes(user)


async def test_a_replay_ends_where_the_live_run_did_and_touches_nothing(server):
    ending = await live()
    before, server.requests = Path("s.toml").read_bytes(), []
    async with started("replay s.toml") as user:
        await user.do("Faster")
        await user.do("Faster")
        await user.do("Faster")
        await user.sees("RECORDING", "of claude-sonnet-5-6 and claude-haiku-5-5 and openai:other")
        await until(lambda: "the end" in user.screen)
        assert panes(user) == ending
    assert (Path("s.toml").read_bytes(), server.requests) == (before, [])


async def test_stepping_shows_edits_and_continues_live_in_a_new_session(server):
    await live()
    before = Path("s.toml").read_bytes()
    async with started("replay s.toml", playing=False) as user:
        await user.press(*["right"] * 5)
        await user.sees("The rubric is edited", '+ question = "Does it offer cash?"')
        await user.press("left", "left", "left", "ctrl+r")
        assert "RECORDING" not in user.screen
        await user.press("ctrl+r")
    (new,) = Path("sessions").glob("*.toml")
    assert [draft.text for draft in load_session(new).all(Answer)] == [BAD, GOOD]
    assert Path("s.toml").read_bytes() == before


def test_the_shipped_recordings_are_listed_and_are_of_a_real_model(cli):
    listed = cli("replay").out
    assert len(recordings()) >= 3
    for name, path in recordings().items():
        assert name in listed
        assert {call.model[:6] for call in load_session(path).all(Call)} == {"local:"}


@pytest.mark.parametrize(
    ("name", "story"),
    [
        ("mended-draft", "✓ pass"),
        ("rubric-edit", "1 verdict changed"),
        ("code-in-prose", "prose and a code fence"),
    ],
)
async def test_a_shipped_recording_tells_its_story(name, story):
    async with started(f"replay {name}", playing=False) as user:
        seen = ""
        while "the end" not in seen:
            await user.press("right")
            seen += user.screen
        assert story in seen


async def test_presenter_mode_pauses_after_each_stage(server):
    async with started(size=SMALL) as user:
        await user.press("f5", "ctrl+r")
        await user.sees("ctrl+r", "ready for the critic", "space goes on")
        assert ("Rounds" in user.screen, len(server.requests)) == (False, 1)
        assert not any(text in user.screen for text in ("Refund v1", "Paused", "h hint"))
        await user.press("space")
        await user.sees("The draft fails on")
        assert len(server.requests) == 2


async def test_a_room_is_told_why_a_run_ended_and_what_an_edit_changed(server):
    server.author = lambda seen: BAD
    async with started("--rubric rubric.toml --session s.toml") as user:
        await user.press("f5", "ctrl+r", "space", "space", "space")
        await user.sees("Stalled")
        await user.edit_rubric(RUBRIC.replace("offer credit", "say refund"))
    async with started("replay s.toml") as user:
        await user.press("f5")
        await user.do("To the end")
        await user.sees("v2 against v1", "Task: Turn down a refund.")
        await user.press("space")
        await user.sees("the end", "← steps back")


def test_each_tasks_last_verdict_has_a_step_of_its_own(cli):
    for task in ("One", "Two"):
        cli(f"run {task} --rubric rubric.toml --session two.toml")
    recording = Recording(load_session("two.toml"))
    views = [Cursor(recording.after(step)) for step in range(recording.steps + 1)]
    assert {view.case.task for view in views if view.verdict and view.verdict.passed} == {
        "One",
        "Two",
    }
