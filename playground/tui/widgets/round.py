"""The panes side by side or as tabs, with the strip of rounds under them."""

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget
from textual.widgets import OptionList, Static

from playground.tui.widgets.lines import clickable
from playground.tui.widgets.panes import DraftPane, RevisionPane, VerdictPane
from playground.views.cursor import Cursor, Pane
from playground.views.marks import QUIET, WARN, brief, plain

NARROW = 110
PANES: tuple[Pane, ...] = ("author", "critic", "revision")


class RoundPanes(Vertical):
    class Moved(Message):
        """The user went to another round or pane."""

    def __init__(self, view: Cursor) -> None:
        super().__init__()
        self.view = view
        self.as_diff = True
        self.zoomed = False
        self.author, self.critic = DraftPane("author"), VerdictPane("critic")
        self.revision = RevisionPane("revision")
        self._tabs, self._strip = Static(id="tabs"), Static(id="rounds")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield Horizontal(self.author, self.critic, self.revision, id="panes")
        yield self._strip

    def pane(self, name: Pane) -> Widget:
        return {"author": self.author, "critic": self.critic, "revision": self.revision}[name]

    @property
    def is_single(self) -> bool:
        return self.zoomed or self.app.size.width < NARROW

    def draw(self) -> None:
        view, single = self.view, self.is_single
        had_focus = self.has_focus_within
        self._tabs.display = single
        tabs = Text()
        for name in PANES:
            self.pane(name).display = not single or name == view.pane
            active = name == view.pane
            label = f"{'▸' if active else ' '}{name.title()} "
            tabs += clickable(Text(label, "bold reverse blue" if active else QUIET), pane=name)
        tabs.append("  tab switches", QUIET)
        if had_focus and single:
            self.screen.set_focus(self.pane(view.pane))
        self.critic.draw(view)
        self.author.draw(view, self.critic.selected)
        self.revision.draw(view, self.as_diff)
        for line, text in ((self._tabs, tabs), (self._strip, self._rounds())):
            if line.content != text:
                line.update(text, layout=False)

    def _rounds(self) -> Text:
        view, runs = self.view, self.view.runs
        strip = plain("Runs " if runs else "Rounds ", QUIET)
        rounds, session = view.rounds, view.session
        best = session.best(rounds) if len(rounds) > 1 else None
        here = view.number(view.draft) - 1 if view.draft else len(rounds)
        room = max(
            1,
            (self.app.size.width - 20) // (14 + sum(map(len, runs.values())) // max(1, len(runs))),
        )
        first = max(0, min(here - room // 2, len(rounds) - room))
        if first:
            strip += clickable(Text("‹ "), round=first - 1)
        for n, draft in enumerate(rounds[first : first + room], first):
            parent = view.number(session.ancestors(draft)[0]) if draft.parent else n
            name = f"{n + 1}" + (f"←{parent}" if parent != n else "")
            if draft.id in runs and not draft.parent:
                name = runs[draft.id]
            state = Text("!", WARN) if draft.error else brief(session.last_verdict(draft))
            body = Text.assemble(plain(f"{name} "), state, (" ★" if draft is best else "", WARN))
            edges = "[]" if n == here else "  "
            chip = Text.assemble((edges[0], "bold blue"), body, (edges[1], "bold blue"), " ")
            strip += clickable(chip, round=n)
        if first + room < len(rounds):
            strip += clickable(Text("›"), round=first + room)
        if view.writing or not rounds:
            strip.append(f" {len(rounds) + 1} …" if view.writing else " none yet")
        return strip

    def go(self, position: int) -> None:
        if 0 <= position < len(rounds := self.view.rounds):
            self.view.show(rounds[position])
            self.post_message(self.Moved())
            self.draw()

    def move(self, by: int) -> None:
        view = self.view
        self.go((view.number(view.draft) - 1 if view.draft else len(view.rounds)) + by)

    def look_at(self, pane: Pane) -> None:
        self.view.pane = pane
        self.draw()
        self.screen.set_focus(self.pane(pane))

    def on_click(self, event: events.Click) -> None:
        if "round" in (meta := event.style.meta):
            self.go(meta["round"])
        elif "pane" in meta:
            self.look_at(meta["pane"])

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        # Among tabs the focus only follows the view, which may have moved on since.
        if event.widget.has_focus and not self._tabs.display:
            self.view.pane = next(name for name in PANES if self.pane(name) is event.widget)

    def on_resize(self) -> None:
        self.draw()

    @on(OptionList.OptionHighlighted)
    def _show_quote(self) -> None:
        self.author.draw(self.view, self.critic.selected)
