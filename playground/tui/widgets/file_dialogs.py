"""Dialogs that use the clipboard, files, and the user's own editor."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from playground import limits
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.files.writing import write_file
from playground.session.file import FOLDER
from playground.text import encodable
from playground.tui.widgets.dialogs import Ask, Pick, Prompt

TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml", ".yml", ".parquet", ".eval")


async def copy(app: App[Any], what: str, text: str, file: str) -> None:
    """Tries both clipboards. Only the system's says whether it worked."""
    import pyperclip

    app.copy_to_clipboard(encodable(text))
    try:
        await asyncio.to_thread(pyperclip.copy, encodable(text))
    except (pyperclip.PyperclipException, OSError):
        lead = (
            f"The {what} was sent to your terminal's clipboard, which may have ignored it. "
            "To be sure, save it as a file:"
        )
        await save_as(app, f"Copy the {what}", file, text, lead)
    else:
        app.notify(f"Copied the {what}.")


async def save_as(
    app: App[Any],
    title: str,
    name: str,
    content: str | Callable[[Path], object],
    lead: str = "File name:",
    done: str = "Saved",
) -> Path | None:
    """Asks for a file name until one can be written, and asks before replacing a file."""
    offered = Path(name)
    while typed := await app.push_screen_wait(Prompt(title, lead, name)):
        path = _as_typed(name := typed)
        if not path.suffix and path.name == name:  # a bare name stands for the offered one
            path = offered.with_name(name + offered.suffix)
        question = Ask(title, f"{path} exists.", "Replace it", "Choose another name")
        if os.path.exists(path) and await app.push_screen_wait(question) != 0:
            continue
        try:
            write_file(path, content) if isinstance(content, str) else content(path)
        except BadInput as error:
            lead = f"! {error}"
        else:
            app.notify(f"{done} {path}")
            return path
    return None


def edit_in_own_editor(app: App[Any], text: str, suffix: str) -> str:
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command:
        raise BadInput("Set the EDITOR variable to use an editor of your own.")
    failure = ""
    with tempfile.TemporaryDirectory() as folder:
        write_file(path := Path(folder) / f"edit{suffix}", text)
        try:
            with app.suspend():
                # An error must not leave this block, or the terminal stays suspended.
                try:
                    words = shlex.split(command, posix=os.name != "nt")
                    subprocess.run([*words, str(path)], check=True)
                except (OSError, ValueError, subprocess.CalledProcessError):
                    failure = f"The editor '{command}' failed, so nothing was changed."
        except SuspendNotSupported:
            failure = "This terminal cannot hand over to another editor."
        if failure:
            raise BadInput(failure)
        return read_text(path, limits.TEXT)


def _as_typed(name: str) -> Path:
    """A typed path, without the quotes that a terminal adds when a file is dropped on it."""
    return Path(os.path.expanduser(name.strip("'\"")))


def typed_path(name: str) -> Path:
    """A file that exists. Here `-` is a name like any other, and not stdin."""
    if not os.path.exists(path := _as_typed(name)):
        raise BadInput(f"There is no file named {path}.")
    return path.absolute() if str(path) == "-" else path


def saved_sessions() -> dict[str, str]:
    """The latest first, each with its size."""
    files = [
        (path.stat(), str(path))
        for path in FOLDER.glob("*.toml")
        if path.is_file() and not path.match("demo-*")
    ]
    files.sort(key=lambda file: file[0].st_mtime, reverse=True)
    return {name: f"session, {stat.st_size / 1024:,.0f} KB" for stat, name in files}


async def pick_file(
    app: App[Any],
    title: str,
    first: dict[str, str],
    suffixes: tuple[str, ...] = TABLES,
    *,
    sessions: bool = False,
) -> str | None:
    """One of the first choices, a file in this folder, or a typed path."""
    near = sorted(name for name in os.listdir() if name.lower().endswith(suffixes))
    choices = first | dict.fromkeys(near, "") | (saved_sessions() if sessions else {})
    picker = Pick(
        title, choices, typed="a path", accept=lambda name: name in first or typed_path(name)
    )
    return await app.push_screen_wait(picker)
