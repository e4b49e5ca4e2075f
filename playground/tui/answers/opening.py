"""Opening a set: a file, a set that the session has, a shipped one, or cases to be written."""

import asyncio
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from playground.cases.columns import TEST_SET, Columns
from playground.cases.reading import cases_in, typed_table
from playground.errors import note, notes_to
from playground.files.progress import Advance, reading_shown_by
from playground.files.reading import shipped
from playground.files.writing import to_csv
from playground.logs.reading import read_test_set
from playground.review.opening import add_set, first_entry
from playground.rubric.rubric import BLANK, SAMPLE, load_rubric, parse_rubric
from playground.sets.adding import Source, read_sources
from playground.sets.rows import rating_columns
from playground.test_sets.generating import draft_cases
from playground.test_sets.running import add_cases
from playground.tui import common
from playground.tui.answers.layout import AnswersLayout
from playground.tui.widgets.dialogs import Prompt, Write
from playground.tui.widgets.file_dialogs import pick_file, save_as, typed_path

OWN = "this session's drafts"


def _lacking(source: Source) -> str:
    if not isinstance(columns := source.content, Columns):
        return ""
    likely = [
        column
        for column in rating_columns(columns)
        if column != "judge" and not column.startswith("human")
    ]
    if likely and not any(column.startswith("human") for column in columns.table.columns):
        return f"It has no column human. If {likely[0]} holds the ratings, type human={likely[0]}."
    return common.lacks(columns, "answer", "answer_a", "first", "judge", "messages", "task")


def _progress(screen: AnswersLayout, name: str) -> AbstractContextManager[Advance]:
    """For a large file. It is read in a thread."""

    def advance(share: float) -> None:
        if (said := f"Reading {Path(name).name}… {share:.0%}") != screen.reading:
            screen.reading = said
            screen.call_later(screen.redraw_soon)

    return nullcontext(advance)


async def open_file(screen: AnswersLayout, path: Path, beside: tuple[int, ...] = ()) -> None:
    """Its first answer is on the screen while the rest is read."""
    engine, session = screen.engine, screen.session
    screen.reading, notes, known = f"Reading {path.name}…", list[str](), len(session.records)
    try:
        if first := first_entry(path, session.rubric):
            screen.reader.read(first.case, list(first.answers))
        screen.draw()
        await screen.wait_for_refresh()
        with notes_to(notes.append), reading_shown_by(partial(_progress, screen)):
            source = await common.read_mapped(
                screen, lambda renames: read_sources([path], renames)[0], _lacking
            )
            added = await asyncio.to_thread(add_set, engine, source, beside)
    finally:
        screen.reading = ""
    for said in dict.fromkeys(notes) if added.id > known else ():  # and not at each return to it
        note(said)
    if added.logged and session.rubric.text == load_rubric(SAMPLE).text:
        engine.use_rubric(parse_rubric(BLANK))  # the sample's rubric is not about this file
    engine.save()
    screen.use(tuple(dict.fromkeys((*(n for n in beside if n not in added.replaces), added.id))))


def _use_cases(screen: AnswersLayout, table: Columns) -> None:
    screen.use((add_cases(screen.session, table, needs_task=False).id,))
    screen.engine.save()


async def open_set(screen: AnswersLayout, *, add: bool = False) -> None:
    session = screen.session
    screen.note.action_close(False)
    beside = screen.listing.sets if add and screen.listing.logged else ()
    sets: dict[str, tuple[int, ...]] = {OWN: ()} if session.tasks and not add else {}
    sets |= {f"{c.name} (#{c.id})": (c.id,) for c in session.sets(logged=True if add else None)}
    logs, cases = shipped("logs", ".jsonl"), {} if add else shipped("cases", ".csv")
    choices = dict.fromkeys(sets, "in this session")
    choices |= dict.fromkeys(logs, "a sample log, model-written")
    choices |= dict.fromkeys(cases, "a sample test set, with its rubric")
    title = "Add a file to the set" if add else "Open a log, rated answers or a test set"
    if not (picked := await pick_file(screen.app, title, choices, sessions=True)):
        return
    await screen.playground.stop()
    if picked in sets:
        screen.use(tuple(dict.fromkeys((*beside, *sets[picked]))))
    elif picked in cases:
        _use_cases(screen, read_test_set(cases[picked]))
        rubric = load_rubric((shipped("cases") | shipped("rubrics"))[picked])
        if rubric.name != session.rubric.name:
            screen.engine.use_rubric(rubric)
    else:
        await open_file(screen, logs.get(picked) or typed_path(picked), beside)


async def generate(screen: AnswersLayout) -> None:
    app = screen.playground
    lead = "Describe the tasks in a line. The author writes a dozen for you to review."
    if not (description := await app.push_screen_wait(Prompt("Generate cases", lead))):
        return
    async with app.job(screen.session.setup.author, doing="The author is writing cases."):
        text = await draft_cases(screen.engine, description, 12)

    def parse(typed: str, name: str = "The table") -> Columns:
        with notes_to(str):
            cases_in(typed_table(typed, name, TEST_SET))
        return typed_table(typed, name, TEST_SET)

    lead = "A model wrote these. Fix or delete any, then apply to save them."
    while typed := await app.push_screen_wait(Write("Review the cases", lead, text, parse)):
        text, table = typed, parse(typed).table
        sheet = to_csv(table.columns, ([row.cells[c] for c in table.columns] for row in table.rows))
        if path := await save_as(app, "Save the cases", "cases.csv", sheet):
            return _use_cases(screen, parse(text, path.with_suffix(".csv").name))
