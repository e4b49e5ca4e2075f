"""Tasks within a session, and moving between sessions."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from playground import limits
from playground.bench import Bench
from playground.errors import BadInput
from playground.files import read_text
from playground.models import names
from playground.models.local.weights import Weights
from playground.records import Task
from playground.rubric.form import FORMATS
from playground.session_file import FOLDER
from playground.text import count, one_line
from playground.tui.dialogs import Pick, Prompt
from playground.tui.outside import save_as, saved_sessions, typed_path
from playground.tui.page import Action

if TYPE_CHECKING:
    from playground.tui.main_screen import MainScreen


def welcome(screen: "MainScreen") -> str:
    setup = screen.session.setup
    local = filter(names.is_local, (setup.author, setup.critic))
    if any(Weights.named(name).needs_download for name in local):
        return "ctrl+r runs this task, after a download. f12 plays a recording of a real run now."
    letters = "O opens an earlier session" if any(FOLDER.glob("2*.toml")) else "letter keys work"
    return f"Press ctrl+r to run this task, or type your own. After esc, {letters}."


def edit_task(screen: "MainScreen") -> None:
    (screen.context_editor if screen.task_editor.has_focus else screen.task_editor).focus()


async def new_task(screen: "MainScreen") -> None:
    await screen.playground.stop()
    screen.view.show_task(None)
    screen.load_task(Task(text=""))
    screen.task_editor.focus()


async def earlier_task(screen: "MainScreen") -> None:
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


async def load_context(screen: "MainScreen") -> None:
    def load(name: str) -> None:
        screen.context_editor.load(read_text(typed_path(name), limits.TEXT).strip())

    await screen.app.push_screen_wait(Prompt("Load the context", "File name:", accept=load))


async def set_format(screen: "MainScreen") -> None:
    choices = {"none": "format checks are skipped"} | dict.fromkeys(FORMATS, "")
    if name := await screen.app.push_screen_wait(Pick("The task's format", choices)):
        screen.format = "" if name == "none" else name
        screen.label_editors()


async def open_session(screen: "MainScreen") -> None:
    app, file = screen.playground, screen.bench.file
    choices = {
        name: size for name, size in saved_sessions().items() if not file or name != str(file.path)
    }
    picker = Pick("Open a session", choices, typed="a path", accept=typed_path)
    if (name := await app.push_screen_wait(picker)) and await app.may_leave_session():
        bench = await asyncio.to_thread(Bench.open, typed_path(name), save=app.saves)
        await app.switch_to(bench, partial(type(screen), bench.session))


async def save_session(screen: "MainScreen") -> None:
    file = screen.bench.file
    if file:
        await file.flush()

    def move(path: Path) -> None:
        if file and path.resolve() == file.path.resolve():
            screen.bench.save()
        else:
            screen.bench.save_as(path)

    name = str(file.path if file else FOLDER / "session.toml")
    await save_as(screen.app, "Save the session as", name, move, done="The session now goes to")


ACTIONS = [
    Action("Edit the task or the context", edit_task, "f2"),
    Action("New task", new_task, "N", help="in the same session"),
    Action("Go to an earlier task", earlier_task, "g"),
    Action("Load the context from a file", load_context),
    Action("Set the task's format", set_format, help="for a format check"),
    Action("Open a session", open_session, "O"),
    Action("Save the session as", save_session, help="it is saved after every step anyway"),
]
