"""Actions that several screens have."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from rich.console import RenderableType

from playground.cases.case import Case
from playground.cases.columns import USUAL_NAMES, Columns
from playground.critic.judging import price_of_judging
from playground.engine.budget import require_price
from playground.engine.jobs import Job, Price
from playground.errors import BadInput
from playground.files.table import WrongColumns
from playground.loop import prompts
from playground.models.providers import PROVIDERS, canonical
from playground.session.records import Answer, CaseRecord, Meaning, Setup
from playground.templates import render
from playground.text import count, one_line
from playground.tui.app import Declined
from playground.tui.page import Page
from playground.tui.widgets.dialogs import Ask, Pick, Prompt, Write
from playground.tui.widgets.file_dialogs import save_as

if TYPE_CHECKING:
    from playground.rubric.rubric import Rubric

T = TypeVar("T")
# A rerun within both of these starts unasked.
FEW_CALLS, FEW_DOLLARS = 12, 0.05
EXPORTS = {
    "md": ("Markdown, for a pull request", "session.md"),
    "html": ("One HTML page", "session.html"),
    "promptfoo": ("A promptfoo config", "promptfooconfig.yaml"),
    "promptfoo-critic": ("promptfoo, with our critic", "promptfooconfig.yaml"),
}


async def stop_or_leave(page: Page) -> None:
    if page.playground.running:
        await page.playground.stop()
    elif page.is_active:
        page.app.pop_screen()


async def pick_model(page: Page, title: str, role: str) -> str | None:
    engine = page.engine
    current = engine.model(getattr(page.session.setup, role)).name
    used = [name for s in reversed(page.session.all(Setup)) for name in (s.critic, s.author)]
    choices = {}
    for name in (*used, *(name for kind in PROVIDERS.values() for name in kind.SUGGESTED)):
        model = engine.model(name)
        if model.is_app and (role == "critic" or engine.pool.refusal(name)):
            continue  # an app that only the session names must be typed
        if model.writes or role == "critic":
            notes = ("in use" if model.name == current else "", model.note)
            choices[model.name] = ", ".join(filter(None, notes))
    spelled = partial(canonical, config=engine.config, role=role)
    more = [partial(engine.pool.offered, name) for name in (*PROVIDERS, *engine.config.endpoints)]
    picker = Pick(title, choices, typed="any name, such as ollama:qwen3", more=more, accept=spelled)
    if not (picked := await page.app.push_screen_wait(picker)):
        return None
    await page.playground.agree_to_download(picked := spelled(picked))
    if engine.budget:
        require_price(engine.model(picked))
    engine.pool.allow(picked)
    return picked


async def swap(page: Page, role: str) -> bool:
    before = page.session.setup
    if model := await pick_model(page, f"Choose the {role}", role):
        page.engine.configure(**{role: model})
    return page.session.setup is not before


def toggle_learning(page: Page) -> None:
    setup = page.session.setup
    page.engine.add(replace(setup, id=0, at=None, learns=not setup.learns))
    page.notify(
        "The critic no longer learns from your labels."
        if setup.learns
        else "The local critic learns from your labels."
    )


async def edit_rubric(page: Page, beside: RenderableType | None = None, find: str = "") -> bool:
    """Opens the rubric editor, and says whether a new version was applied."""
    from playground.tui.rubric_editor import RubricEditor

    session, typed = page.session, page.playground.unapplied
    title = f"Rubric · {session.version_name(session.version)}"
    if typed is not None:
        title += " · with your unapplied edit"
    text = session.rubric.written if typed is None else typed
    editor = RubricEditor(title, text, beside, find, page.lesson())
    rubric: Rubric | None = await page.app.push_screen_wait(editor)
    before = session.version
    if rubric:
        page.engine.use_edit(rubric)
        await settle_meanings(page)
    return session.version != before


def if_large(price: Price, times: int = 1) -> str:
    """The calls and their cost, or nothing if they are small."""
    return (
        ""
        if price.calls <= times * FEW_CALLS and price.dollars <= times * FEW_DOLLARS
        else str(price)
    )


async def size_of_rerun(page: Page, answers: list[Answer]) -> str:
    return if_large(await price_of_judging(page.engine, answers))


async def perform(page: Page, job: Job, title: str, times: int = 1) -> None:
    """Runs the job. It asks first if that takes over so many `times` a small rerun."""
    if size := if_large(await job.plan(), times):
        await confirm(page, title, f"This takes {size}.")
    async with page.playground.job(*(name for names in job.models.values() for name in names)):
        await job.run()


async def confirm(page: Page, title: str, text: str, choice: str = "Go ahead") -> None:
    if not await page.playground.agrees(title, text, choice):
        raise Declined


def whole_number(text: str) -> None:
    if not (text.isascii() and text.isdigit() and len(text) < 7):
        raise BadInput("Type a whole number.")


async def read_mapped(page: Page, read: Callable[[list[str]], T], lacking: Callable[[T], str]) -> T:
    """Reads a table, and asks for its columns' names while it lacks one that is wanted."""
    pairs: list[str] = []
    while True:
        found = None
        try:
            found = await asyncio.to_thread(read, pairs)
        except WrongColumns as error:
            lead = error.problem
        else:
            if not (lead := lacking(found)):
                return found
        lead += " Map its columns to ours, as in: task=their name, id=number."
        lead += " Or leave this empty to go on." if found else ""
        typed = await page.app.push_screen_wait(Prompt("Columns", lead, ", ".join(pairs)))
        if found and typed is not None and typed == ", ".join(pairs):
            return found
        if not typed:
            raise Declined
        pairs = [pair.strip() for pair in typed.split(",")]


def lacks(columns: Columns, *wanted: str) -> str:
    """Says so if the table has none of these columns, under our name or another tool's."""
    names = {name for column in wanted for name in (column, *USUAL_NAMES.get(column, ()))}
    if any(map(columns.find, names)):
        return ""
    return f"It has no column {wanted[0]}, only: {one_line(', '.join(columns.table.columns))}."


async def edit_prompt(page: Page, part: str, sample: CaseRecord | None = None) -> None:
    """Edits the author's `system` prompt, `template` or `prefill`, checked against a task."""
    title, lead = {
        "system": ("The author's system prompt", "The critic never sees it."),
        "template": ("The author's prompt template", "{{task}} and other columns are filled in."),
        "prefill": ("The author's prefill", "The start of its reply. ``` gets the bare code."),
    }[part]
    now = getattr(page.session.setup, part) or (
        prompts.AUTHOR if part == "system" and not (sample and sample.name) else ""
    )
    dialog = Prompt if part == "prefill" else Write
    lead += " It applies from the next call."
    asked = dialog(title, lead, now, lambda text: render(text, (sample or Case()).variables))
    if (text := await page.app.push_screen_wait(asked)) not in (None, now):
        page.engine.configure(**{part: text})


async def settle_meanings(page: Page) -> bool:
    """Asks about each rated criterion with a new wording and a new `expect`. Says if it did."""
    session, before = page.session, len(page.session.all(Meaning))
    for (about, earlier), ratings in session.doubts(session.version).items():
        text = (
            f"You gave {count(ratings, 'rating')} to “{earlier}”. It now reads "
            f"“{session.rubric.parts[about].title}”, and passes on the other answer."
        )
        choices = "It asks the opposite: my yes is now a no", "It asks the same: my yes stays a yes"
        chosen = await page.app.push_screen_wait(
            Ask("What do your ratings mean now?", text, *choices)
        )
        if chosen is not None:
            page.engine.add(
                Meaning(rubric=session.version, about=about, earlier=earlier, opposite=chosen == 0)
            )
    return len(session.all(Meaning)) > before


async def export(page: Page) -> None:
    from playground.exchange.export import export as export_as

    if not page.session.tasks and len(page.session.records) < 3:
        raise BadInput("There is nothing to export yet.")
    ask = Ask("Export the session", "As what?", *(about for about, _ in EXPORTS.values()))
    if (chosen := await page.app.push_screen_wait(ask)) is not None:
        kind = list(EXPORTS)[chosen]
        text, left_out = export_as(page.session, kind, page.engine.config)
        lead = "What has no equal there is listed at the top of the file. " if left_out else ""
        await save_as(page.app, "Export the session", EXPORTS[kind][1], text, f"{lead}File name:")
