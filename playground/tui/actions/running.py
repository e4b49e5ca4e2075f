"""Running the loop, and the person's part in it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from playground import drafts, limits, prompts
from playground.critic.judging import verdict_in_force
from playground.errors import BadInput
from playground.grid import Grid, grid_drafts
from playground.loop import run_loop
from playground.records import Draft, SignOff
from playground.tui.actions.common import size_of_rerun
from playground.tui.dialogs import Prompt, Write
from playground.tui.page import Action
from playground.tui.stage_page import StagePage

if TYPE_CHECKING:
    from playground.tui.main_screen import MainScreen


def finished_draft(screen: "MainScreen") -> Draft:
    if screen.draft.ending != "complete":
        raise BadInput("This draft is unfinished. Edit it with e, or run again.")
    return screen.draft


def _unfinished(screen: "MainScreen") -> Draft | None:
    """The draft to go on from, or None where the one on view has come to an end."""
    session, draft, stop = screen.session, screen.view.draft, screen.view.stop
    if draft and draft.ending != "complete":
        draft = next(iter(session.ancestors(draft)), None)
    if not draft or (stop and stop.reason == "stalled" and stop.draft == draft.id):
        return None
    verdict = session.verdict(draft)
    return None if verdict and verdict.passed and not session.rejected(verdict) else draft


async def _loop(screen: "MainScreen", start: Draft | None, revisions: int, hint: str = "") -> None:
    async def pause() -> None:
        if screen.presenting:
            screen.paused = asyncio.Event()
            screen.redraw_soon()
            try:
                await screen.paused.wait()
            finally:
                screen.paused = None

    setup = screen.session.setup
    task = screen.session.task_of(start) if start else screen.typed_task()
    async with screen.playground.job(setup.author, setup.critic):
        screen.view.following, screen.advice = True, ""
        screen.stage.look_at("critic")
        await run_loop(screen.bench, task, start, revisions=revisions, hint=hint, pause=pause)


def _from_editors(screen: "MainScreen") -> Draft | None:
    screen.playground.require_idle()
    if not screen.task_editor.value.strip():
        screen.task_editor.focus()
        raise BadInput("There is no task: say what the author should write.")
    screen.typed_task()
    return _unfinished(screen)


def go_on(screen: "MainScreen") -> None:
    if screen.paused:
        screen.paused.set()


async def run(screen: "MainScreen") -> None:
    if screen.paused:
        return go_on(screen)
    await _loop(screen, _from_editors(screen), screen.playground.revisions)


async def step(screen: "MainScreen") -> None:
    if screen.paused:
        return go_on(screen)
    start = _from_editors(screen)
    verdict = screen.session.verdict(start) if start else None
    await _loop(screen, start, 1 if verdict and not verdict.error else 0)


async def stop(screen: "MainScreen") -> None:
    if screen.playground.running:
        await screen.playground.stop()
    else:
        screen.stage.look_at(screen.view.pane)


async def start_over(screen: "MainScreen") -> None:
    _from_editors(screen)
    await _loop(screen, None, screen.playground.revisions)


async def branch(screen: "MainScreen") -> None:
    draft = finished_draft(screen)
    verdict = screen.session.verdict(draft)
    await _loop(screen, draft, 1, prompts.IMPROVE if verdict and verdict.passed else "")


async def hint(screen: "MainScreen") -> None:
    draft = finished_draft(screen)
    lead = "The author revises the draft on view with this, beside the critic's findings."
    if text := await screen.app.push_screen_wait(Prompt("Your hint", lead, accept=_idle(screen))):
        await _loop(screen, draft, 1, hint=text)


def _idle(screen: "MainScreen") -> Callable[[str], None]:
    """Keeps typed text in its dialog while it could not be used."""

    def check(text: str) -> None:
        limits.TEXT.check(text, "The text")
        if screen.playground.running:
            raise BadInput("The models are still busy. Try again when they have finished.")

    return check


async def rejudge(screen: "MainScreen", *, fresh: bool = False) -> None:
    """Judges the draft on view by what is now in force, then the others if they are few."""
    app, bench, draft = screen.playground, screen.bench, screen.view.draft
    if app.running:
        app.after_job = lambda: screen.start(rejudge)
        return
    if not draft or draft.ending != "complete":
        return
    async with app.job(screen.session.setup.critic):
        screen.advice = ""
        screen.stage.look_at("critic")
        if (await verdict_in_force(bench, draft, fresh=fresh)).error:
            return
        others = Grid(screen.session, grid_drafts(screen.session, screen.view.task)).waiting
        if size := await size_of_rerun(screen, others):
            screen.advice = f"Judging the rest takes {size}."
        else:
            await bench.each(others, lambda other: verdict_in_force(bench, other))


async def ask_afresh(screen: "MainScreen") -> None:
    finished_draft(screen)
    screen.playground.require_idle()
    await rejudge(screen, fresh=True)


async def paste(screen: "MainScreen") -> None:
    task = screen.typed_task()
    lead = "It is judged as an answer to the task on the main screen."
    text = await screen.app.push_screen_wait(Write("Paste an answer", lead, accept=_idle(screen)))
    if text is not None:
        screen.view.show(drafts.paste(screen.bench, task, text))
        await rejudge(screen)


async def edit(screen: "MainScreen") -> None:
    draft = screen.draft
    lead = "Your version becomes a new round. The old one stays."
    text = await screen.app.push_screen_wait(
        Write("Edit the draft", lead, draft.text, _idle(screen))
    )
    if text is not None and (text != draft.text or draft.error):
        screen.view.show(drafts.edit(screen.bench, draft, text))
        await rejudge(screen)


async def sign_off(screen: StagePage, approved: bool) -> None:
    verdict = screen.session.verdict(screen.draft)
    if not (verdict and verdict.passed and verdict.rubric.sign_off):
        raise BadInput("Only a pass under a rubric with sign_off = true is signed off.")
    note: str | None = ""
    if not approved:
        lead = "Why? This is optional, and the author gets it when you run on."
        note = await screen.app.push_screen_wait(Prompt("Reject the draft", lead))
    if note is not None:
        screen.view.stop = None
        screen.bench.add(SignOff(critique=verdict.critique.id, approved=approved, note=note))


ACTIONS = [
    Action("Run", run, "ctrl+r", "Run", "goes on from the draft on view, or starts a new one"),
    Action("Step", step, "ctrl+n", "Step", "one draft and its verdict"),
    Action("Stop", stop, "escape", "Stop", "keeps the text so far; when idle, leaves an editor"),
    Action("Go on", go_on, "space", help="after a pause in presenter mode"),
    Action("Start from a new draft", start_over, "n"),
    Action("Branch", branch, "b", help="another revision of the round on view"),
    Action("Give a hint", hint, "h", help="the author revises with your words"),
    Action("Edit the draft", edit, "e"),
    Action("Paste an answer", paste, "p", help="judges text that you already have"),
    Action("Ask afresh", ask_afresh, "f", help="judges again, reusing nothing"),
    Action("Approve", lambda screen: sign_off(screen, True), "a", help="where a sign-off is due"),
    Action("Reject", lambda screen: sign_off(screen, False), "x"),
]
