"""Snapshots of the main screens. After a deliberate change, run with --snapshot-update."""

import pytest

from tests.kit import BAD, GOOD, RUBRIC, write
from tests.test_sets.test_matrix import cases, passes
from tests.tui.driver import SMALL, WIDE, Driver, build
from tests.tui.test_room import opened, vote
from tests.tui.test_tuning import calibrated
from tests.tuning.kit import from_notes, planted
from tests.tuning.test_align import START


async def nothing(user):
    await user.sees("will appear here")


async def run(user):
    await user.press("ctrl+r", "left", "down", "down")


async def light(user):
    await user.do("Light or dark theme")
    await user.press("ctrl+r")


async def presenter(user):
    await user.press("f5", "ctrl+r", "space")


async def editor(user):
    await run(user)
    await user.press("ctrl+o")
    await user.sees("2 criteria")


async def compared(user):
    await user.press("ctrl+r")
    await user.edit_rubric(RUBRIC.replace("offer credit", "say refund"))
    await user.press("ctrl+l")
    await user.do("Compare")


async def calibration(user):
    write("rated.csv", f'answer,human\n"{GOOD}",pass\n{BAD},fail\nSorry then.,pass\n')
    await user.open("rated.csv")
    await user.press("ctrl+r")


async def aligning(user):
    planted(60)
    await user.edit_rubric(START)
    await calibrated(user)
    await user.do("Align the rubric")
    await user.press("enter")


async def matrix(user):
    cases(range(12))
    await user.open("cases.csv")
    await user.answer("Edit the author's system prompt", "Be kind.", "ctrl+s")
    await user.do("Run a matrix")
    await user.press("ctrl+r")


async def room(user):
    await vote(await opened(user))
    await user.do("Where the room is split")
    await user.do("Reveal, or go on")


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["wide", "small"])
@pytest.mark.parametrize(
    "scene", [nothing, run, light, presenter, editor, compared, calibration, aligning, matrix, room]
)
def test_the_screen(snap_compare, server, monkeypatch, scene, size):
    if scene is aligning:
        server.author = from_notes
    elif scene is matrix:
        passes(server, lambda seen, n: "kind" in seen.turns[0][1] or n % 3 == 0)
        monkeypatch.setattr("playground.engine.attempt.round", lambda *_: 1.0, raising=False)

    async def play(pilot):
        await (user := Driver(pilot)).settle()
        await scene(user)

    assert snap_compare(build(), terminal_size=size, run_before=play)
