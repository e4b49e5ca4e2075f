"""A list beside the text of its selected item: the call inspector and the rubric's history."""

from functools import partial

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import OptionList

from playground.rubric.learned import SECTION
from playground.session.records import Call, RubricVersion
from playground.session.session import Session
from playground.text import line_diff, one_line
from playground.tui.widgets.dialogs import Dialog
from playground.tui.widgets.file_dialogs import copy
from playground.tui.widgets.text import TextView
from playground.views.calls import call_view, facts, prompt_parts, sections
from playground.views.marks import QUIET, WARN, diff_lines, lines, plain


class Browser(Dialog[int]):
    AUTO_FOCUS = "OptionList"
    SIZE = "large"
    BINDINGS = [
        Binding("pagedown,space", "turn(1)", show=False, priority=True),
        Binding("pageup", "turn(-1)", show=False, priority=True),
    ]

    def __init__(self, title: str, items: list[Text], start: int) -> None:
        super().__init__(title)
        self.list, self._text, self._start = OptionList(*items, id="index"), TextView(), start

    def body(self) -> ComposeResult:
        yield Horizontal(self.list, self._text)

    def on_mount(self) -> None:
        self.list.highlighted = self._start

    def text_of(self, position: int) -> Text:
        raise NotImplementedError

    @on(OptionList.OptionHighlighted)
    def show_selected(self) -> None:
        self._text.show(self.text_of(self.list.highlighted or 0))

    def action_turn(self, pages: int) -> None:
        self._text.scroll_relative(y=pages * (self._text.size.height - 1), animate=False)


class Inspector(Browser):
    BUTTONS = {
        "turn(1)": "space More",
        "copy('prompt')": "Copy prompt",
        "copy('reply')": "Copy reply",
        "copy('figures')": "Copy figures",
    }

    def __init__(self, calls: list[Call], start: int | None) -> None:
        self._calls = calls
        items = [
            plain(f"{n} {one_line(call.purpose, 12)}").append(" !" if call.error else "", WARN)
            for n, call in enumerate(calls, 1)
        ]
        ids = [call.id for call in calls]
        super().__init__("Calls", items, ids.index(start) if start in ids else len(ids) - 1)

    def text_of(self, position: int) -> Text:
        return call_view(self._calls[position])

    def action_copy(self, part: str) -> None:
        call = self._calls[self.list.highlighted or 0]
        texts = {"prompt": sections(prompt_parts(call)).plain, "reply": call.reply}
        self.start(partial(copy, self.app, part, texts.get(part, facts(call)), f"{part}.txt"))


class History(Browser):
    """Closes with the id of the version to go back to."""

    BUTTONS = {"revert": "Revert to this one", "mark": "Compare others with this one"}

    def __init__(self, session: Session) -> None:
        self._versions = session.all(RubricVersion)
        self._marked: int | None = None
        items = [Text(f"v{n}") for n in range(1, len(self._versions) + 1)]
        items[-1].append(" current", QUIET)
        super().__init__("Rubric history", items, len(items) - 1)

    def text_of(self, position: int) -> Text:
        base = max(0, position - 1) if self._marked is None else self._marked
        text = SECTION.sub("", self._versions[position].text)
        if base == position:
            return lines(Text(f"v{position + 1}\n", "bold"), plain(text))
        steps = line_diff(SECTION.sub("", self._versions[base].text), text)
        changed = [n for n, (change, _) in enumerate(steps) if change != "same"]
        near = {n + step for n in changed for step in range(-3, 4)}
        shown = [s if n in near else (s[0], "…") for n, s in enumerate(steps) if {n, n - 1} & near]
        body = diff_lines(shown) if changed else Text("They are the same.", QUIET)
        return lines(Text(f"From v{base + 1} to v{position + 1}\n", "bold"), body)

    def action_mark(self) -> None:
        self._marked = None if self._marked == self.list.highlighted else self.list.highlighted
        self.show_selected()

    def action_revert(self) -> None:
        self.finish(self._versions[self.list.highlighted or 0].id)
