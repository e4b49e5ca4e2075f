import pytest

from playground import BadInput
from playground.loop.prompts import AUTHOR
from playground.session.records import Call
from playground.teaching.lessons import lesson_files, parse_lesson, read_lesson
from tests.server import sound, verdict
from tests.tui.driver import SMALL, started


async def yes_or_no_criteria(user):
    yield await user.press("ctrl+n")
    asked = '"Does it apologise?", "Does it name the day of arrival?"'
    yield await user.edit_rubric(user.session.rubric.text.replace('"Is it good?"', asked))
    yield await user.press("down", "y")


async def grounding(user):
    yield await user.press("ctrl+n")
    yield await user.edit_rubric(user.session.rubric.text.replace("false", "true"))
    yield await user.press("down", "down", "y")


async def code_checks(user):
    yield await user.press("ctrl+n")
    await user.answer("f3", f"{AUTHOR} Reply with the code alone.", "ctrl+s")
    yield await user.press("n")
    await user.answer("P", "```python")
    yield await user.press("n")


async def critics_fail(user):
    yield await user.press("ctrl+g")
    yield await user.press("right", "right", "d", "up", "y")
    yield await user.press("escape", "left", "s", "escape")
    yield await user.press("n", "y")


async def against_people(user):
    yield await user.press("ctrl+l", "r", "enter", *"pfpfpffpff", "enter")
    yield await user.answer("o", "worked grades")
    yield await user.answer("a", "worked pairs")
    await user.sees("position-bias")
    yield await user.answer("e", "first,second\nA,B\nA,B\nA,B\nB,A\nA,B\nA,B", "ctrl+s")
    yield await user.answer("o", "real pairs")


async def align(user):
    await user.press("ctrl+l")
    await user.answer("o", "model-labelled replies")
    yield await user.press("enter")
    yield await user.press("m", "enter")


LEARNERS = [yes_or_no_criteria, grounding, code_checks, critics_fail, against_people, align]


@pytest.mark.parametrize("number", lesson_files())
async def test_a_lesson_needs_no_model_and_says_that_its_answers_are_recorded(monkeypatch, number):
    """If a prompt has changed, record again: python -m tests.record lessons"""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started(f"--lesson {number}") as user:
        await user.sees("critic recorded:flan-t5-large")
        assert [None async for _ in LEARNERS[int(number) - 1](user)]
        await user.sees("Lesson complete")
        assert not [call.error for call in user.session.all(Call) if "recording" in call.error]


@pytest.mark.parametrize("critic", [sound, lambda *_: True], ids=["strict", "passes all"])
@pytest.mark.parametrize("number", lesson_files())
async def test_each_step_is_done_by_doing_it_whatever_the_critic_says(server, number, critic):
    server.critic = lambda seen: verdict(seen, critic)
    lesson = parse_lesson(read_lesson(number))
    async with started(f"--lesson {number}", SMALL) as user:
        await user.sees(f"1 of {len(lesson.steps)}")
        reached = [lesson.step(user.session)]
        reached += [lesson.step(user.session) async for _ in LEARNERS[int(number) - 1](user)]
        assert reached == list(range(len(lesson.steps) + 1))
        await user.sees("Lesson complete")


async def test_a_lesson_starts_from_the_app_and_a_vague_edit_does_not_count():
    async with started() as user:
        await user.press("escape", "L", "enter", "ctrl+n")
        await user.edit_rubric('criteria = ["Is it good?", "Is it nice?"]')
        await user.sees("2 of 3")


def test_a_teachers_mistake_is_named():
    with pytest.raises(BadInput, match="Did you mean 'judged'"):
        parse_lesson(read_lesson("1").replace("judged =", "judge ="))


async def test_the_recorded_critic_learns_from_the_ratings(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started("--lesson 6") as user:
        assert [None async for _ in align(user)]
        await user.sees("Improved")


async def test_in_a_lesson_only_the_lesson_names_the_next_step(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started("--lesson 1") as user:
        await user.press("ctrl+r")
        await user.sees("Passed.", "2 of 3")
        assert "Next:" not in user.screen
