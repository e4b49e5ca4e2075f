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
    prompt = f"{AUTHOR} Reply with the code alone."
    await user.answer("Edit the author's system prompt", prompt, "ctrl+s")
    yield await user.do("Start from a new draft")
    await user.answer("Edit the author's prefill", "```python")
    yield await user.do("Start from a new draft")


async def critics_fail(user):
    yield await user.press("ctrl+l", "ctrl+r")
    yield await user.press("d", "enter", "down", "y", "enter")
    await user.press("escape", "left")
    await user.do("Stress the rubric")
    yield await user.press("escape")
    await user.do("Start from a new draft")
    yield await user.press("y")


async def report(user, *texts):
    await user.do("The report")
    await user.sees(*texts)
    await user.press("escape")


async def against_people(user):
    yield await user.press("ctrl+l", *["p", "f", "enter"] * 5)
    await user.answer("o", "worked grades")
    yield await report(user, "60%")
    await user.answer("o", "worked pairs")
    yield await report(user, "position-bias")
    table = "first,second\nA,B\nA,B\nA,B\nB,A\nA,B\nA,B"
    await user.answer("Edit or paste the table", table, "ctrl+s")
    yield await report(user)
    await user.answer("o", "real pairs")
    yield await user.press("ctrl+r")


FAULTS = {  # of the shipped log, by the number in a row's id; model-labelled
    "It answers nothing": [8, 18, 20, 23, 24, 25, 30, 31, 32, 33, 35, 40, 48, 49, 52, 59],
    "It blames the customer": [9, 21, 28, 38, 42, 56, 57],
    "A placeholder is left in": [2, 11, 22, 29, 44, 51, 58],
}


async def rate(user, times):
    for _ in range(times):
        number = int(user.app.screen.row.case.name[1:])
        note = next((note for note, rows in FAULTS.items() if number in rows), "")
        await user.press("f" if note else "p")
        if note:
            await user.type(note)
            await user.answer("tab", "dodges" if "nothing" in note else "")


async def from_a_log(user, first=20):
    yield await user.answer("o", "support-log")
    yield await rate(user, first)
    await user.press("k")
    await user.answer("enter", "Does the reply dodge the question?")
    await user.press("enter")
    yield await user.press(*["enter"] * ("Judge the set" in user.screen))  # a hosted critic costs
    yield await rate(user, 10)


LEARNERS = [yes_or_no_criteria, grounding, code_checks, critics_fail, against_people, from_a_log]


@pytest.mark.parametrize("number", lesson_files())
async def test_a_lesson_needs_no_model_and_says_that_its_answers_are_recorded(monkeypatch, number):
    """If a prompt has changed, record again: python -m tests.record lessons"""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started(f"--lesson {number}") as user:
        await user.sees("recorded critic" if number == "6" else "critic recorded:flan-t5-large")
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
        await user.do("Lessons")
        await user.press("enter", "ctrl+n")
        await user.edit_rubric('criteria = ["Is it good?", "Is it nice?"]')
        await user.sees("2 of 3")


def test_a_teachers_mistake_is_named():
    with pytest.raises(BadInput, match="Did you mean 'judged'"):
        parse_lesson(read_lesson("1").replace("judged =", "judge ="))


async def test_the_recorded_critic_learns_from_the_ratings(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started("--lesson 6") as user:
        assert [None async for _ in from_a_log(user, 26)]  # not the rows that were recorded
        await user.sees("of 60 fail", "at first", "Lesson complete")
        assert not [call.error for call in user.session.all(Call) if call.error]
        curve = user.app.teacher.learner.curve()
        assert curve[-1][1] > curve[0][1]


async def test_the_shipped_log_opens_by_its_name():
    async with started("support-log") as user:
        await user.sees("60 answers", "0 rated")


async def test_in_a_lesson_only_the_lesson_names_the_next_step(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started("--lesson 1") as user:
        await user.press("ctrl+r")
        await user.sees("Passed.", "2 of 3")
        assert "Next:" not in user.screen
