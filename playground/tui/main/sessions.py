"""Tasks within a session, and moving between sessions."""

import asyncio
from pathlib import Path

from playground import limits
from playground.engine.opening import open_session
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.rubric.checks import FORMATS
from playground.session.file import FOLDER
from playground.session.records import Task
from playground.text import count, one_line
from playground.tui.main.layout import MainLayout
from playground.tui.page import Action
from playground.tui.widgets.dialogs import Pick, Prompt
from playground.tui.widgets.file_dialogs import save_as, saved_sessions, typed_path


def edit_task(screen: MainLayout) -> None:
    (screen.context_editor if screen.task_editor.has_focus else screen.task_editor).focus()


async def new_task(screen: MainLayout) -> None:
    await screen.playground.stop()
    screen.view.show_task(None)
    screen.load_task(Task(text=""))
    screen.task_editor.focus()


async def earlier_task(screen: MainLayout) -> None:
    screen.keep_typing()
    session = screen.session
    tasks = {f"{n}. {one_line(t.text, 60)}": t for n, t in enumerate(session.tasks, 1)}
    if not tasks:
        raise BadInput("No task has been run yet.")
    notes = {name: count(len(session.rounds(task.id)), "round") for name, task in tasks.items()}
    if name := await screen.app.push_screen_wait(Pick("Go to a task", notes)):
        screen.view.show_task(tasks[name])
        screen.view.following = not screen.playground.running
        screen.load_task(tasks[name])


async def load_context(screen: MainLayout) -> None:
    def load(name: str) -> None:
        screen.context_editor.load(read_text(typed_path(name), limits.TEXT).strip())

    await screen.app.push_screen_wait(Prompt("Load the context", "File name:", accept=load))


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


async def save_session(screen: MainLayout) -> None:
    file = screen.engine.file
    if file:
        await file.flush()

    def move(path: Path) -> None:
        if file and path.resolve() == file.path.resolve():
            screen.engine.save()
        else:
            screen.engine.save_as(path)

    name = str(file.path if file else FOLDER / "session.toml")
    await save_as(screen.app, "Save the session as", name, move, done="The session now goes to")


ACTIONS = [
    Action("Edit the task or the context", edit_task, "f2"),
    Action("New task", new_task, "N", help="in the same session"),
    Action("Go to an earlier task", earlier_task, "g"),
    Action("Load the context from a file", load_context),
    Action("Set the task's format", set_format, help="for a format check"),
    Action("Open a session", open_saved, "O"),
    Action("Save the session as", save_session, help="it is saved after every step anyway"),
]
