"""Finds a rubric for a task of the user's own, since the sample's rubric is not about it."""

from dataclasses import replace

from playground.loop.suggestions import draft_rubric
from playground.rubric.rubric import load_rubric, parse_rubric
from playground.session.records import CaseRecord
from playground.tui.app import Declined
from playground.tui.main.layout import MainLayout, editor_text, is_like
from playground.tui.main.passing_answers import PassingAnswers
from playground.tui.widgets.dialogs import Ask

LEAD = "The current rubric was made for the sample task. What should judge your task?"
WAYS = (
    "Criteria that the author writes for this task (model-written)",
    "A general starter, for any task",
    "Keep the sample's rubric",
)


async def offer_rubric(screen: MainLayout, case: CaseRecord) -> None:
    """Raises Declined unless the judging is to go on."""
    app, session, task = screen.playground, screen.session, editor_text(case)
    judged = any(session.verdict(draft) for draft in session.rounds(case.id))
    if judged or is_like(session.rubric.task, task):
        return
    match await app.push_screen_wait(Ask("A rubric for your task", LEAD, *WAYS)):
        case 0:
            async with app.job(session.setup.author, doing="The author is writing criteria."):
                written = await draft_rubric(screen.engine, task)
            if not (checked := await app.push_screen_wait(PassingAnswers(written.questions, 0))):
                raise Declined
            written = replace(written, questions=checked, name="Model-written criteria")
            screen.engine.use_rubric(parse_rubric(written.text))
        case 1:
            screen.engine.use_rubric(load_rubric("general"))
        case 2:
            app.keeps_sample = True
        case _:
            raise Declined
