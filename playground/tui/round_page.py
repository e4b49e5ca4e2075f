"""A screen around the three panes, with what needs no model: moving, reading and presenting."""

from rich.text import Text

from playground.engine.events import Event
from playground.errors import BadInput
from playground.session.records import Answer, Call, Kind, Label
from playground.text import one_line
from playground.tui.page import Action, Page
from playground.tui.widgets.lines import Line, quiet
from playground.tui.widgets.round import PANES, RoundPanes
from playground.tui.widgets.text import Editor
from playground.views.cursor import Cursor, Pane
from playground.views.marks import ACCENT, GOOD, WARN, gist, lines, plain
from playground.views.verdict import as_text, stop_words, verdict_view


class RoundPage(Page):
    def __init__(self, view: Cursor) -> None:
        super().__init__()
        self.panes = RoundPanes(view)
        self.banner, self.line = Line(id="banner"), Line(id="status")
        self.caption = Line(id="caption")
        self.history: list[list[Kind | Label]] = []  # what would undo each label
        self._changes: tuple[object, str] = None, ""

    @property
    def view(self) -> Cursor:
        return self.panes.view

    @property
    def draft(self) -> Answer:
        if not self.view.draft:
            raise BadInput("There is no draft on view yet.")
        return self.view.draft

    @property
    def presenting(self) -> bool:
        return self.has_class("presenting")

    def take(self, event: Event) -> None:
        self.view.take(event)
        super().take(event)

    def draw_panes(self, prompt: str = "", typed_task: str = "") -> None:
        self.panes.draw()
        caption = Text()
        if self.presenting:
            key = f" {one_line(self.playground.last_key, 20)} "
            said = self.playground.status or self.view.caption
            caption = Text.assemble((key, "bold reverse"), "  ", plain(one_line(said), "bold"))
            if self.view.stop and self.view.stop.reason in ("revisions", "stalled", "cancelled"):
                caption += Text("  ") + self.result()
            for part in filter(None, (self.changes(), prompt)):
                caption += plain(f"  {part}", ACCENT)
            if self.engine.file and self.engine.file.error:
                caption.append("  ! not saved", WARN)
            task = one_line(gist(self.view.case) if self.view.case else typed_task, 200)
            caption = lines(
                quiet(f"Task: {task}") if task else None, caption, self.lesson() or None
            )
        self.caption.set(caption)

    def changes(self) -> str:
        """What the last edit or swap changed, worked out again only when the session has grown."""
        session, case = self.view.session, self.view.case
        if case and self._changes[0] != (state := (id(session), len(session.records), case)):
            from playground.debugging.grid import Grid, grid_drafts

            self._changes = state, Grid(session, grid_drafts(session, case)).headline
        return self._changes[1] if case else ""

    def result(self) -> Text:
        """How the last run ended."""
        view, stop = self.view, self.view.stop
        if stop is None:
            return Text()
        if stop.reason == "passed":
            return Text("✓ Passed. ", GOOD)
        said = plain(f"{stop_words(stop)} ", WARN)
        if len(view.rounds) > 1 and (best := view.session.best(view.rounds)):
            said += quiet(f"The best is draft {view.number(best)} ★. ")
        return said

    def next_pane(self, by: int) -> None:
        """The editors and the panes in turn, also where the panes are tabs."""
        editors = [each for each in self.focus_chain if isinstance(each, Editor)]
        stops: list[Editor | Pane] = [*editors, *PANES]
        at = stops.index(self.focused if self.focused in editors else self.view.pane)
        stop = stops[(at + by) % len(stops)]
        self.set_focus(stop) if isinstance(stop, Editor) else self.panes.look_at(stop)

    def toggle_diff(self) -> None:
        self.panes.as_diff = not self.panes.as_diff
        self.panes.look_at("revision")

    def zoom(self) -> None:
        self.panes.zoomed = not self.panes.zoomed
        self.panes.look_at(self.view.pane)

    def present(self) -> None:
        self.toggle_class("presenting")
        family = "projector" if self.presenting else "playground"
        self.app.theme = f"{family}-{'dark' if self.app.current_theme.dark else 'light'}"
        self.panes.look_at(self.view.pane)

    def inspect(self) -> None:
        from playground.tui.widgets.browser import Inspector

        view = self.view
        if not (calls := view.session.all(Call)):
            raise BadInput("No model has been called yet.")
        draft = view.revision if view.pane == "revision" else view.draft
        start = draft.call if draft else None
        if view.pane == "critic" and (verdict := view.verdict):
            finding = verdict.finding(self.panes.critic.selected)
            answers = (
                [finding.opinion] if finding and finding.opinion else verdict.critique.opinions
            )
            start = next(iter([a.call for a in answers] or verdict.critique.calls[-1:]), start)
        self.app.push_screen(Inspector(list(calls), start))

    async def copy(self, pane: Pane | None = None) -> None:
        from playground.tui.widgets.file_dialogs import copy

        view, pane = self.view, pane or self.view.pane
        if pane == "critic":
            if not view.verdict:
                raise BadInput("There is no verdict on view yet.")
            text = as_text(verdict_view(view.session, view.verdict))
            await copy(self.app, "verdict", text, "verdict.txt")
        else:
            draft = (view.revision if pane == "revision" else None) or self.draft
            await copy(self.app, "draft", draft.text, f"draft-{view.number(draft)}.txt")


def looking(earlier: str = "", later: str = "") -> list[Action]:
    return [
        Action("Earlier round", lambda page: page.panes.move(-1), earlier),
        Action("Later round", lambda page: page.panes.move(1), later),
        Action("Next pane", lambda page: page.next_pane(1), "tab", at_once=True),
        Action("Previous pane", lambda page: page.next_pane(-1), "shift+tab", at_once=True),
        Action("Diff or plain text", RoundPage.toggle_diff, help="in the revision pane"),
        Action("Open or close tool calls", lambda page: page.panes.author.toggle_calls()),
        Action("Zoom", RoundPage.zoom, help="one pane fills the screen"),
        Action(
            "Inspect calls", RoundPage.inspect, "enter", help="exact prompt, raw reply and cost"
        ),
        Action("Copy this pane", RoundPage.copy),
        Action("Copy the draft", lambda page: page.copy("author")),
        Action("Copy the verdict", lambda page: page.copy("critic")),
        Action(
            "Presenter mode",
            lambda page: page.present(),
            "f5",
            help="high contrast, captions, pauses",
        ),
    ]
