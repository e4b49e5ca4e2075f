"""The rubric editor: errors and hints as you type, beside the verdict that you are debugging."""

import asyncio
import contextlib
import re
from functools import partial
from pathlib import Path
from typing import cast

from rich.console import RenderableType
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from playground import limits
from playground.errors import BadInput
from playground.files.reading import read_text, shipped
from playground.rubric.file import RubricFile, name_in
from playground.rubric.hints import hints
from playground.rubric.rubric import SAMPLE, Rubric, find_rubric, keeping_learned, parse_rubric
from playground.text import count
from playground.tui.app import PlaygroundApp
from playground.tui.widgets.dialogs import Dialog, Pick, Read
from playground.tui.widgets.file_dialogs import edit_in_own_editor, save_as
from playground.tui.widgets.text import Editor
from playground.views.marks import BAD, GOOD, WARN, lines, plain

HELP = """\
ctrl+s applies the rubric as a new version. Only what changed is asked again.
esc closes the editor, and keeps your edit. ctrl+z undoes.
tab moves to the buttons, and enter or a click presses one.

A criterion is a yes-or-no question for the critic:

  [[criteria]]
  question = "Does the reply blame the customer?"
  expect = "no"          # the answer that passes: "yes" by default
  severity = "critical"  # optional: a miss fails at any score
  fix = "Do not say whose fault it was."  # optional: what the author is told

A check runs in code, and needs no model:

  [[checks]]
  type = "max_words"     # or contains, not_contains, matches, equals…
  value = 60

docs/rubrics.md has every key and check."""


async def pick_rubric(app: "PlaygroundApp") -> str | None:
    """The text of a starter rubric or of a file, which may still have mistakes."""
    starters = shipped("rubrics")
    own = [path for path in sorted(Path("rubrics").glob("*.toml")) if path.stem not in starters]
    choices = {str(path): "yours" for path in own} | dict.fromkeys(starters, "starter")
    name = await app.push_screen_wait(
        Pick("Open a rubric", choices, typed="a path", accept=find_rubric)
    )
    if not name:
        return None
    text = read_text(path := find_rubric(name), limits.RUBRIC)
    app.rubric_file = RubricFile.of(path, text)
    app.keeps_sample |= name == SAMPLE
    return text


class RubricEditor(Dialog[Rubric]):
    AUTO_FOCUS = "Editor"
    SIZE = "large"
    BINDINGS = [
        Binding("ctrl+s,ctrl+r", "apply", "Apply"),
        Binding("f1", "help", "Help"),
    ]
    BUTTONS = {
        "apply": "^s Apply",
        "open": "Open",
        "save": "Save as",
        "restore": "Undo all",
        "own_editor": "Use $EDITOR",
        "help": "f1 Help",
    }

    def __init__(
        self, title: str, text: str, beside: RenderableType | None, find: str, lesson: Text
    ) -> None:
        super().__init__(title)
        self._lesson = lesson
        self._editor, self._notes = Editor(text, toml=True), Static(id="notes")
        self._beside, self._find = beside, find

    @property
    def playground(self) -> "PlaygroundApp":
        return cast("PlaygroundApp", self.app)

    def body(self) -> ComposeResult:
        if self._lesson:
            yield Static(self._lesson, classes="lead")
        with Horizontal():
            yield self._editor
            if self._beside:
                yield VerticalScroll(Static(self._beside), id="beside", can_focus=False)
        yield self._notes

    def on_mount(self) -> None:
        """Opens at a mistake, or at the end of the selected question, ready to reword it."""
        for row, line in enumerate(self._editor.document.lines):
            if self._find and (column := line.find(self._find)) >= 0:
                place = row, column + len(self._find.removesuffix("?"))
                self._editor.move_cursor(place)
                self.call_after_refresh(self._editor.scroll_cursor_visible, center=True)
                break
        self._review(go_there=True)

    def on_text_area_changed(self) -> None:
        self._review()

    @work(exclusive=True)
    async def _review(self, *, go_there: bool = False) -> None:
        try:
            rubric = await asyncio.to_thread(parse_rubric, self._editor.value)
        except BadInput as error:
            self._refuse(error, go_there)
            return
        criteria = count(len(rubric.criteria), "criterion", "criteria")
        valid = Text(f"✓ {criteria}, {count(len(rubric.checks), 'check')}", GOOD)
        self._notes.update(lines(valid, *(plain(f"◇ {hint}", WARN) for hint in hints(rubric))))

    def _refuse(self, error: BadInput, go_there: bool) -> None:
        said = re.sub(r"^The rubric[,:] ", "", str(error))
        self._notes.update(plain(f"✗ {said[0].upper()}{said[1:]}", BAD))
        if go_there and (line := re.match(r"line (\d+)", said)):
            self._editor.move_cursor((int(line[1]) - 1, 0), center=True)

    def action_apply(self) -> None:
        try:
            rubric = parse_rubric(self._editor.value)
        except BadInput as error:
            self._refuse(error, go_there=True)
            self.notify("Not applied: the earlier version is still current.", severity="warning")
        else:
            self.playground.unapplied = None
            self.finish(rubric)

    def keep_typing(self) -> None:
        typed, app = self._editor.value, self.playground
        app.unapplied = None if typed == app.engine.session.rubric.written else typed

    def action_close(self) -> None:
        self.keep_typing()
        if self.playground.unapplied is not None:
            self.notify("Not applied. Your edit is kept for when you open the editor again.")
        self.finish(None)

    def _replace(self, text: str) -> None:
        """Replaces the text in one edit, so that ctrl+z brings back what was typed."""
        self._editor.replace(text, (0, 0), self._editor.document.end)
        self._editor.move_cursor((0, 0))
        self._editor.focus()

    def action_help(self) -> None:
        self.app.push_screen(Read("Help", plain(HELP)))

    def action_restore(self) -> None:
        self._replace(self.playground.engine.session.rubric.written)

    def action_open(self) -> None:
        self.start(self._open)

    async def _open(self) -> None:
        if (text := await pick_rubric(self.playground)) is not None and self.is_attached:
            self._replace(text)

    def action_save(self) -> None:
        text = self._editor.value
        with contextlib.suppress(BadInput):  # one with mistakes is saved as it is
            text = keeping_learned(parse_rubric(text), self.playground.engine.session.rubric).text
        self.start(partial(save_rubric, self.playground, text))

    def action_own_editor(self) -> None:
        try:
            self._replace(edit_in_own_editor(self.app, self._editor.value, ".toml"))
        except BadInput as error:
            self.playground.complain(str(error))


async def save_rubric(app: "PlaygroundApp", text: str) -> None:
    name, own = name_in(text), app.rubric_file
    slug = re.sub(r"\W+", "-", name.lower()).strip("-").removeprefix("my-")
    offered = str(own.path) if own and own.name == name else f"rubrics/my-{slug}.toml"
    if path := await save_as(app, "Save the rubric", offered, text):
        app.rubric_file = RubricFile.of(path, text)
