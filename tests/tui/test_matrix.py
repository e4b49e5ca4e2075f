import pytest

from tests.test_sets.test_matrix import cases, passes
from tests.tui.driver import SMALL, WIDE, started
from tests.tuning.test_improve import letters  # noqa: F401


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_a_matrix_fills_filters_compares_and_opens_by_name(server, size):
    cases(range(6))
    passes(server, lambda seen, n: "kind" in seen.turns[0][1] or n != 4)
    async with started(size=size) as user:
        await user.press("escape", "t")
        await user.answer("o", "cases.csv")
        await user.answer("s", "Be kind.", "ctrl+s")
        await user.press("m")
        await user.sees("prompt: no system", "prompt: system “Be kind.”")
        await user.press("ctrl+r")
        await user.sees("A no system", "83%", "No run is proved better", "✗ 0.0 No refund")
        await user.press("slash", "down", "enter")
        await user.sees("Cases · Disagreements")
        assert "Task 3" not in user.screen
        await user.press("c")
        await user.sees("1 better, 0 worse", "▲ better  c4", "Sorry, no")
        await user.press("escape", "left", "enter")
        await user.sees("Runs [no system ✗ 0.0]", "system “Be kind.” ✓")


async def test_a_long_table_scrolls(server):
    cases(range(300))
    async with started(size=SMALL) as user:
        await user.press("escape", "t")
        await user.answer("o", "cases.csv")
        await user.press("end", "up")
        await user.sees("Task 299", "299 of 300")
        await user.press("enter")
        await user.sees("c298 · Task 298")


async def test_the_panes_are_not_drawn_while_another_screen_hides_them(server, monkeypatch):
    cases(range(6))
    async with started() as user:
        main, drawn = user.app.screen, []
        await user.press("escape", "t")
        await user.answer("o", "cases.csv")
        monkeypatch.setattr(main, "draw", lambda: drawn.append(True))
        await user.press("ctrl+r")
        await user.sees("6 of 6 judged")
        assert not drawn
        await user.press("escape")
        assert drawn


@pytest.mark.usefixtures("letters")
async def test_an_improved_prompt_is_put_in_force_with_its_drafts(server):
    async with started() as user:
        await user.press("escape", "t")
        await user.answer("o", "cases.csv")
        await user.press("u")
        await user.sees("has not been calibrated")
        await user.press("enter")
        await user.sees("✓ Improved", "Add: Mind the policy.", "words on average")
        await user.press("ctrl+s")
        assert user.session.setup.system.endswith("Mind the policy.")
        await user.sees("30 of 30 judged")
