"""Tasks within a session, and moving between sessions."""

import asyncio
from typing import Any

from playground import limits
from playground.cases.case import Case
from playground.cases.columns import RATINGS
from playground.cases.reading import case_of_object
from playground.engine.opening import open_session
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.loop.from_user import keep_case, paste_draft
from playground.rubric.checks.base import FORMATS
from playground.text import count, one_line
from playground.tui.main.layout import MainLayout
from playground.tui.widgets.dialogs import Pick, Prompt
from playground.tui.widgets.file_dialogs import pick_file, saved_sessions, typed_path


def edit_task(screen: MainLayout) -> None:
    (screen.context_editor if screen.task_editor.has_focus else screen.task_editor).focus()


async def new_task(screen: MainLayout) -> None:
    await screen.playground.stop()
    screen.view.show_case(None)
    screen.load_case(Case(task=""))
    screen.task_editor.focus()


async def earlier_task(screen: MainLayout) -> None:
    screen.keep_typing()
    session = screen.session
    cases = {f"{n}. {one_line(t.task, 60)}": t for n, t in enumerate(session.tasks, 1)}
    if not cases:
        raise BadInput("No task has been run yet.")
    notes = {name: count(len(session.rounds(case.id)), "round") for name, case in cases.items()}
    if name := await screen.app.push_screen_wait(Pick("Go to a task", notes)):
        screen.view.show_case(cases[name])
        screen.view.following = not screen.playground.running
        screen.load_case(keep_case(screen.engine, cases[name]))


async def load_context(screen: MainLayout) -> None:
    def load(name: str) -> None:
        screen.context_editor.load(read_text(typed_path(name), limits.TEXT).strip())

    await screen.app.push_screen_wait(Prompt("Load the context", "File name:", accept=load))


async def load_conversation(screen: MainLayout) -> None:
    """Takes one row of a table as the task. Its answer, if it has one, is the first draft."""
    from playground.logs.reading import read_tables

    if not (name := await pick_file(screen.app, "Load a conversation or a case", {})):
        return
    path = typed_path(name)
    table = (await asyncio.to_thread(read_tables, [path], RATINGS))[path].table
    rows = {f"{row.text('id') or row.number}": row for row in table.rows[:2000]}
    given: dict[str, Any] = {"messages": [row.cells | row.values for row in table.rows]}
    if "role" not in table.columns:  # else each row is a turn of one conversation
        notes = {
            name: one_line(row.text("answer") or row.text("task") or row.text("messages"), 50)
            for name, row in rows.items()
        }
        picked = (
            await screen.app.push_screen_wait(Pick("Which row?", notes))
            if len(rows) > 1
            else next(iter(rows))
        )
        if not picked:
            return
        given = rows[picked].cells | rows[picked].values
    case, reply = case_of_object(given, name)
    case, closing = case.without_closing_turn()
    reply = reply or closing
    screen.playground.require_idle()
    screen.load_case(case)
    kept = screen.typed_case()
    if reply is not None:
        screen.view.show(paste_draft(screen.engine, kept, reply))
    screen.panes.look_at("author")


async def set_format(screen: MainLayout) -> None:
    choices = {"none": "format checks are skipped"} | dict.fromkeys(FORMATS, "")
    if name := await screen.app.push_screen_wait(Pick("The task's format", choices)):
        screen.format = "" if name == "none" else name
        screen.label_editors()


async def open_saved(screen: MainLayout) -> None:
    app, file = screen.playground, screen.engine.file
    choices = {
        name: size for name, size in saved_sessions().items() if not file or name != str(file.path)
    }
    picker = Pick("Open a session", choices, typed="a path", accept=typed_path)
    if (name := await app.push_screen_wait(picker)) and await app.may_leave_session():
        engine = await asyncio.to_thread(open_session, typed_path(name), save=app.saves)
        await app.switch_to(engine)
