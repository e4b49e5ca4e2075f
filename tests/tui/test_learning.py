import pytest

from playground.session.records import Label
from tests.kit import write
from tests.tui.driver import started
from tests.tuning.learner_kit import KIND, POLITE, RUDE, letters, scripted_checker

LINE = "--rubric polite.toml --critic local"


@pytest.fixture
def checker(monkeypatch):
    write("polite.toml", f'task = "Answer the customer."\n{POLITE}')
    return scripted_checker(monkeypatch)


async def rate(user, n):
    """Pastes an answer, and says that the kind ones are polite."""
    await user.answer("Paste an answer", f"{RUDE if n % 2 else KIND} {letters(n)}", "ctrl+s")
    right = user.app.screen.view.verdict.passed == (n % 2 == 0)
    await user.press("down", "y" if right else "d")
    return right


async def test_labels_teach_with_no_call_and_can_be_switched_off(checker):
    async with started(LINE) as user:
        await user.press("escape")
        right = [await rate(user, n) for n in range(14)]
        assert not all(right[:8]) and all(right[-4:])
        assert len(user.session.all(Label)) == user.session.rubric.learned[0].ratings == 14
        assert len(checker.prompts) == 14
        await user.sees("Learned from 14 labels")
        await user.press("ctrl+o")
        assert "learned" not in user.app.focused.text
        await user.press("escape")
        await user.do("Learn from my labels, or stop")
        assert not user.session.rubric.learned


async def test_a_rewording_is_learned_again_from_the_labels(checker):
    async with started(LINE) as user:
        await user.press("escape")
        for n in range(4):
            await rate(user, n)
        (before,) = user.session.rubric.learned
        await user.edit_rubric(POLITE.replace("polite?", "courteous?"))
        (after,) = user.session.rubric.learned
        assert after.wording == user.session.rubric.criteria[0].wording != before.wording
        assert after.ratings == 4
