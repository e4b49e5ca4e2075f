import threading

import pytest

from playground.calibration.report import Report
from tests.kit import until, write
from tests.server import Reply, verdict
from tests.tui.driver import SMALL, WIDE, started
from tests.tuning.kit import from_notes, planted
from tests.tuning.test_align import START


@pytest.fixture(autouse=True)
def scene(server):
    write("start.toml", START)
    planted(60)
    server.author = from_notes


async def calibrated(user):
    await user.open("rows.jsonl")
    await user.press("ctrl+r", "enter")


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_align_streams_its_edits_and_the_result_is_a_rubric_version(size):
    async with started("--rubric start.toml", size) as user:
        await calibrated(user)
        await user.do("Align the rubric")
        await user.sees("holds out 24", "at most")
        await user.press("enter")
        await user.sees("Add: Does it say fault?", '+ expect = "no"', "✓ Improved")
        assert user.session.rubric.text == START
        await user.do("Take or refuse this edit")
        await user.press("ctrl+s")
        assert "No edit is taken" in user.toasts
        await user.do("Take or refuse this edit")
        await user.press("ctrl+s")
        assert user.session.rubric.text.startswith(START) and len(user.session.rubric.criteria) == 2
        await user.reads("tuned on 36 of these 60")


async def test_escape_keeps_the_best_so_far_and_it_can_be_tested(server):
    gate = threading.Event()
    async with started("--rubric start.toml") as user:
        await calibrated(user)
        server.critic = lambda seen: Reply(
            verdict(seen), gate=gate if len(server.requests) > 97 else None
        )
        await user.do("Align the rubric")
        await user.pilot.press("enter")
        await until(lambda: len(server.requests) > 97)
        await user.press("escape")
        await user.sees("Add: Does it say fault?", "no gain is proved")
        gate.set()
        await user.do("Test the taken edits")
        await user.sees("✓ Improved")


@pytest.mark.parametrize("holding", [True, False])
async def test_a_hand_edit_is_proved_only_on_rows_held_back(holding):
    async with started("--rubric start.toml", (140, 60)) as user:
        await calibrated(user)
        if holding:
            await user.do("Hold rows back")
        await user.only("Disagreeing")
        assert len(user.app.screen.shown) == (9 if holding else 15)
        await user.edit_rubric(
            f'{START}[[criteria]]\nquestion = "Does it say fault?"\nexpect = "no"'
        )
        await user.press("enter")
        said = await user.reads("figures flatter it", "proves nothing")
        assert ("is a proved gain" in said) == holding
        assert "unlikely to be chance" not in said


async def test_a_disagreement_becomes_an_example_in_one_step():
    async with started("--rubric start.toml") as user:
        await calibrated(user)
        await user.only("Disagreeing")
        await user.do("Make this an example")
        await user.sees("Does it say sorry? No.")
        await user.press("enter")
        (example,) = user.session.rubric.criteria[0].examples
        assert (example.answer, "fault" in example.draft) == ("no", True)
        await user.press("enter")
        assert len(Report(user.session, user.app.screen.test).items) == 59
