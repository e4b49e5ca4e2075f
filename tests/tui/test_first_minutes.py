"""What a newcomer and a presenter meet first."""

import pytest

from tests.kit import BAD, GOOD, write
from tests.tui.driver import SMALL, started


async def test_typing_replaces_the_sample_and_its_context(server):
    async with started("", SMALL) as user:
        await user.sees("Does the reply offer a solution", "Our shop gives refunds")
        await user.press(*"Hi", "ctrl+n")
        assert server.requests[0].prompt == "Hi"


async def test_a_small_change_to_the_sample_keeps_its_context(server):
    async with started("") as user:
        await user.press("right", "exclamation_mark", "ctrl+n")
        assert "Our shop" in server.requests[0].prompt and server.requests[0].prompt.endswith(".!")


async def test_on_a_small_screen_a_run_ends_on_its_answer_and_the_way_there():
    async with started(size=SMALL) as user:
        await user.press("ctrl+r")
        await user.sees(GOOD, "Draft 1  ✗ fail", "Draft 2  ✓ pass", "^l Answers")


@pytest.mark.parametrize("no_colour", ["", "1"])
async def test_a_diff_has_brackets_only_without_colour(monkeypatch, no_colour):
    if no_colour:
        monkeypatch.setenv("NO_COLOR", no_colour)
    async with started() as user:
        await user.press("ctrl+r")
        await user.sees("[-No] [+Sorry, no]" if no_colour else "No Sorry, no refund")


async def test_a_presenter_sees_the_task_and_the_lessons_step():
    async with started("--lesson 1") as user:
        await user.press("f5")
        await user.sees("Task: A customer's parcel", "1 of 3")


async def test_the_disagreements_follow_the_set():
    write("a.csv", f"answer,human\n{BAD},pass")
    write("b.csv", f'answer,human\n"{GOOD}",pass')
    async with started(size=SMALL) as user:
        await user.open("a.csv")
        await user.press("ctrl+r")
        await user.only("Disagreeing")
        await user.sees("A person said pass", BAD)
        await user.open("b.csv")
        await user.press("ctrl+r")
        await user.only("Disagreeing")
        assert "No answer is left" in user.toasts
