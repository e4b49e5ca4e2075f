"""Running the loop, and the person's part in it."""

import asyncio
from collections.abc import Callable

from textual.widgets import TextArea

from playground import limits
from playground.critic.judging import current_verdict
from playground.debugging.grid import Grid, grid_drafts
from playground.engine.batches import run_batch
from playground.errors import BadInput
from playground.loop import prompts
from playground.loop.from_user import edit_draft, paste_draft
from playground.loop.rounds import models_for, run_loop
from playground.session.records import Answer, CaseRecord
from playground.tui.common import size_of_rerun
from playground.tui.main.layout import MainLayout
from playground.tui.widgets.dialogs import Prompt, Write


def finished_draft(screen: MainLayout) -> Answer:
    if screen.draft.ending != "complete":
        raise BadInput("This draft is unfinished. Edit it, or run again.")
    return screen.draft


def _unfinished(screen: MainLayout) -> Answer | None:
    """The draft to go on from, or None where the one on view has come to an end."""
    session, draft, stop = screen.session, screen.view.draft, screen.view.stop
    if draft and draft.ending != "complete":
        draft = next(iter(session.ancestors(draft)), None)
    if not draft or (stop and stop.reason == "stalled" and stop.draft == draft.id):
        return None
    verdict = session.verdict(draft)
    return None if verdict and verdict.passed and not session.rejected(verdict) else draft


async def _fit_rubric(screen: MainLayout, case: CaseRecord) -> None:
    """The sample's rubric judges no other task unless the user says so."""
    if not screen.playground.keeps_sample and screen.has_sample_rubric:
        from playground.tui.main.own_task import offer_rubric

        await offer_rubric(screen, case)


async def _loop(
    screen: MainLayout, start: Answer | None, revisions: int, hint: str = "", *, whole: bool = False
) -> None:
    async def pause() -> None:
        if screen.presenting:
            screen.paused = asyncio.Event()
            screen.redraw_soon()
            try:
                await screen.paused.wait()
            finally:
                screen.paused = None

    case = screen.session.case_of(start) if start else screen.typed_case()
    if any(map(screen.playground.awaits_download, models_for(screen.session, [case]))):
        from playground.tui.main.first_run import offer_models

        await offer_models(screen)
    await _fit_rubric(screen, case)
    async with screen.playground.job(*models_for(screen.session, [case])):
        screen.view.following, screen.advice = True, ""
        screen.panes.look_at("critic")
        await run_loop(screen.engine, case, start, revisions=revisions, hint=hint, pause=pause)
        # Where the panes are tabs, a whole run ends on its answer, and a step on its verdict.
        ended = screen.view.stop and screen.view.stop.reason in ("passed", "revisions", "stalled")
        if whole and ended and screen.view.following and screen.panes.is_single:
            screen.panes.look_at("author")


def _from_editors(screen: MainLayout) -> Answer | None:
    screen.playground.require_idle()
    if not (screen.task_editor.value.strip() or (screen.view.case and screen.view.case.collection)):
        screen.task_editor.focus()
        raise BadInput("There is no task: say what the author should write.")
    screen.typed_case()
    return _unfinished(screen)


def go_on(screen: MainLayout) -> None:
    if screen.paused:
        screen.paused.set()


async def run(screen: MainLayout) -> None:
    if screen.paused:
        return go_on(screen)
    await _loop(screen, _from_editors(screen), screen.playground.revisions, whole=True)


async def step(screen: MainLayout) -> None:
    if screen.paused:
        return go_on(screen)
    start = _from_editors(screen)
    verdict = screen.session.verdict(start) if start else None
    await _loop(screen, start, 1 if verdict and not verdict.error else 0)


async def stop(screen: MainLayout) -> None:
    """Over Answers, the critic's work on the set goes on."""
    if screen.playground.running and not (
        screen.is_over_answers and screen.engine.paces is not None
    ):
        await screen.playground.stop()
    elif screen.is_active and screen.is_over_answers and not isinstance(screen.focused, TextArea):
        screen.keep_typing()
        screen.app.pop_screen()
    else:
        screen.panes.look_at(screen.view.pane)


async def start_over(screen: MainLayout) -> None:
    _from_editors(screen)
    await _loop(screen, None, screen.playground.revisions, whole=True)


async def branch(screen: MainLayout) -> None:
    draft = finished_draft(screen)
    verdict = screen.session.verdict(draft)
    await _loop(screen, draft, 1, prompts.IMPROVE if verdict and verdict.passed else "")


async def hint(screen: MainLayout) -> None:
    draft = finished_draft(screen)
    lead = "The author revises the draft on view with this, beside the critic's findings."
    if text := await screen.app.push_screen_wait(Prompt("Your hint", lead, accept=_idle(screen))):
        await _loop(screen, draft, 1, hint=text)


def _idle(screen: MainLayout) -> Callable[[str], None]:
    """A check for a dialog, which keeps it open while the models are busy."""

    def check(text: str) -> None:
        limits.TEXT.check(text, "The text")
        if screen.playground.running:
            raise BadInput("The models are still busy. Try again when they have finished.")

    return check


async def rejudge(screen: MainLayout, *, fresh: bool = False) -> None:
    """Judges the draft on view by the current rubric and critic, then the others if few."""
    app, engine, draft = screen.playground, screen.engine, screen.view.draft
    if app.running:
        app.after_job = lambda: screen.start(rejudge)
        return
    if draft and draft.ending != "complete" and (earlier := screen.session.ancestors(draft)):
        screen.view.show(draft := earlier[0])
    if not draft or draft.ending != "complete":
        return
    await _fit_rubric(screen, screen.session.case_of(draft))
    critic = [screen.session.setup.critic] if screen.session.rubric_for(draft).asks_critic else []
    async with app.job(*critic):
        screen.advice = ""
        screen.panes.look_at("critic")
        if (await current_verdict(engine, draft, fresh=fresh)).error:
            return
        if labelled := app.teacher.waiting():  # the critic is free, and learns from them anew
            await run_batch(
                engine, labelled, lambda each: current_verdict(engine, each, advice=False)
            )
        others = Grid(screen.session, grid_drafts(screen.session, screen.view.case)).waiting
        if size := await size_of_rerun(screen, others):
            screen.advice = f"Judging the rest takes {size}."
        else:
            await run_batch(engine, others, lambda other: current_verdict(engine, other))


async def ask_afresh(screen: MainLayout) -> None:
    finished_draft(screen)
    screen.playground.require_idle()
    await rejudge(screen, fresh=True)


async def paste(screen: MainLayout) -> None:
    case = screen.typed_case()
    lead = "It is judged as an answer to the task on the main screen."
    text = await screen.app.push_screen_wait(Write("Paste an answer", lead, accept=_idle(screen)))
    if text is not None:
        screen.view.show(paste_draft(screen.engine, case, text))
        await rejudge(screen)


async def edit(screen: MainLayout) -> None:
    draft = screen.draft
    lead = "Your version becomes a new round. The old one stays."
    text = await screen.app.push_screen_wait(
        Write("Edit the draft", lead, draft.text, _idle(screen))
    )
    if text is not None and (text != draft.text or draft.error):
        screen.view.show(edit_draft(screen.engine, draft, text))
        await rejudge(screen)
