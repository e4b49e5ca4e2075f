import pytest

from tests.test_sets.test_matrix import cases, passes
from tests.tui.driver import SMALL, WIDE, started
from tests.tuning.test_improve import letters  # noqa: F401


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_a_matrix_fills_filters_compares_and_opens_by_name(server, size):
    cases(range(6))
    passes(server, lambda seen, n: "kind" in seen.turns[0][1] or n != 4)
    async with started(size=size) as user:
        await user.open("cases.csv")
        await user.answer("Edit the author's system prompt", "Be kind.", "ctrl+s")
        await user.do("Run a matrix")
        await user.sees("prompt: no system", "prompt: system “Be kind.”")
        await user.press("ctrl+r")
        await user.reads("A no system", "83%", "No run is proved better")
        await user.do("Compare")
        await user.sees("1 flipped")
        await user.only("Flipped")
        assert [row.case.name for row in user.app.screen.shown] == ["c4"]
        await user.reads("1 better, 0 worse", "better c4")
        await user.press("escape", "escape")
        await user.do("Show another run")
        await user.press("enter")
        await user.only("Failed by the critic")
        await user.press("enter")
        await user.sees("Task 4", "Runs [no system ✗ 0.0]", "system “Be kind.” ✓")


async def test_a_long_table_scrolls(server):
    cases(range(300))
    async with started(size=SMALL) as user:
        await user.open("cases.csv")
        await user.press("end", "up")
        await user.sees("Task 299", "299 of 300")
        await user.press("enter")
        await user.sees("Task 298")
        assert user.app.screen.view.case.name == "c298"


async def test_the_panes_are_not_drawn_while_another_screen_hides_them(server, monkeypatch):
    cases(range(6))
    async with started() as user:
        main, drawn = user.app.screen, []
        await user.open("cases.csv")
        monkeypatch.setattr(main, "draw", lambda: drawn.append(True))
        await user.press("ctrl+r")
        await user.sees("% of 6")
        assert not drawn
        await user.press("escape")
        assert drawn


@pytest.mark.usefixtures("letters")
async def test_an_improved_prompt_is_applied_with_its_drafts(server):
    async with started() as user:
        await user.open("cases.csv")
        await user.do("Improve the system prompt")
        await user.sees("has not been calibrated")
        await user.press("enter")
        await user.sees("✓ Improved", "Add: Mind the policy.", "words on average")
        await user.do("Apply the result")
        assert user.session.setup.system.endswith("Mind the policy.")
        await user.sees("% of 30")
