"""Snapshots of the main screens. After a deliberate change, run with --snapshot-update."""

import pytest

from tests.kit import BAD, GOOD, RUBRIC, write
from tests.tui.driver import SMALL, WIDE, Driver, build


async def nothing(user):
    await user.sees("will appear here")


async def run(user):
    await user.press("ctrl+r", "left", "down", "down")


async def light(user):
    await user.do("Light or dark theme")
    await run(user)


async def presenter(user):
    await user.press("f5", "ctrl+r", "space")


async def editor(user):
    await run(user)
    await user.press("ctrl+o")
    await user.sees("2 criteria")


async def grid(user):
    await user.press("ctrl+r")
    await user.edit_rubric(RUBRIC.replace("offer credit", "say refund"))
    await user.press("ctrl+g")


async def calibration(user):
    write("rated.csv", f'answer,human\n"{GOOD}",pass\n{BAD},fail\nSorry then.,pass\n')
    await user.press("ctrl+l")
    await user.answer("o", "rated.csv")


@pytest.mark.parametrize("size", [WIDE, SMALL], ids=["wide", "small"])
@pytest.mark.parametrize("scene", [nothing, run, light, presenter, editor, grid, calibration])
def test_the_screen(snap_compare, scene, size):
    async def play(pilot):
        await (user := Driver(pilot)).settle()
        await scene(user)

    assert snap_compare(build(), terminal_size=size, run_before=play)
