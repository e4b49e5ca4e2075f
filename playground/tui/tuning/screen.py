"""A search as it runs: each edit with its diff, for the user to take or refuse."""

from collections.abc import Callable

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widgets import OptionList, Static

from playground.engine.events import Event, Progress
from playground.errors import BadInput
from playground.text import one_line
from playground.tui import common
from playground.tui.general import GENERAL
from playground.tui.page import Action, Page
from playground.tui.widgets.file_dialogs import save_as
from playground.tui.widgets.lines import Line, footer, quiet
from playground.tuning.search import Search
from playground.views.marks import plain
from playground.views.tuning import chart, estimate, proof_view, step_line, step_view


async def begin(page: Page, search: Search, apply: Callable[[str], object]) -> None:
    """Shows what the search will take, and opens its screen. `apply` is given the result."""
    page.playground.require_idle()
    asked = estimate(search, await search.plan())
    await common.confirm(page, f"Improve the {search.subject.NOUN}", asked)
    await page.playground.agree_to_download(*search.subject.model_names)
    page.app.push_screen(TuningScreen(search, apply))


class TuningScreen(Page):
    AUTO_FOCUS = "OptionList"
    FRAME = 0.1

    def __init__(self, search: Search, apply: Callable[[str], object]) -> None:
        super().__init__()
        self.search, self._apply = search, apply
        self._top, self._line = Line(id="banner"), Line(id="status")
        self._list, self._detail = OptionList(classes="framed", id="edits"), Static()
        self._result = Line(classes="framed", id="proof")
        self._progress = ""
        self._listed: list[bool] = []

    def compose(self) -> ComposeResult:
        self._list.border_title, self._result.border_title = "Edits", "The held-out test"
        yield self._top
        with Container(id="tuning"):
            yield self._list
            with VerticalScroll(self._detail, classes="framed", id="edit-detail") as detail:
                detail.border_title = "What it changes"
        yield from (self._result, self._line, footer())

    def on_mount(self) -> None:
        self.start(TuningScreen.search_on)

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress = f"{event.done} of {event.total}" if event.total else ""
        super().take(event)

    def draw(self) -> None:
        search, running = self.search, self.playground.running
        title = plain(f"Improving the {search.subject.NOUN}  ", "bold")
        calls = quiet(f"  {search.calls:,} of {search.limit or 0:,} calls")
        self._top.set(title + chart(search.scores, self.size.width - 62) + calls)
        if (taken := [step.taken for step in search.steps]) != self._listed:
            at = self._list.highlighted
            following = at is None or (at == len(self._listed) - 1 and len(taken) > at + 1)
            self._listed = taken
            self._list.set_options(map(step_line, search.steps))
            self._list.highlighted = len(taken) - 1 if following else at
        self._explain()
        self._result.set(Text() if running else proof_view(search))
        if running:
            doing = one_line(search.doing, max(30, self.size.width - 32))
            said = f"{doing} {self._progress} · esc stops"
        elif search.proof and search.proof.text == search.best:
            taken_any = search.best != search.subject.start
            said = search.ended + (" ctrl+s applies the taken edits." if taken_any else "")
        else:
            said = "Next: “Test the taken edits” (ctrl+p). Or ctrl+r searches on."
        self._line.set(self.status(quiet(said.strip())))

    @on(OptionList.OptionHighlighted)
    def _explain(self) -> None:
        at = self._list.highlighted
        waiting = quiet("Each edit that is tried will appear here, with what it fixed and broke.")
        view = waiting if at is None else step_view(self.search, self.search.steps[at])
        if view != self._detail.content:
            self._detail.update(view)

    async def search_on(self) -> None:
        async with self.playground.job(*self.search.subject.model_names):
            await self.search.run()

    async def test(self) -> None:
        async with self.playground.job(*self.search.subject.model_names):
            self.search.error = ""
            await self.search.prove()

    @on(OptionList.OptionSelected)
    def toggle(self) -> None:
        if (at := self._list.highlighted) is not None:
            self.search.steps[at].taken ^= True
            self.redraw_soon()

    async def apply(self) -> None:
        self.playground.require_idle()
        search = self.search
        if search.best == search.subject.start:
            raise BadInput("No edit is taken. Select one, and press enter.")
        if not search.improved:
            said = "The held-out rows have not shown that this is better."
            await common.confirm(self, "No gain is proved", said, "Apply it anyway")
        await self.app.pop_screen()
        self._apply(search.best)

    async def save(self) -> None:
        subject = self.search.subject
        await save_as(self.app, f"Save the {subject.NOUN}", subject.FILE, self.search.best)

    ACTIONS = {
        "The search": [
            Action("Back", common.stop_or_leave, "escape", "Back", "or stops, keeping the best"),
            Action("Take or refuse this edit", toggle, "enter", "Take/refuse"),
            Action("Test the taken edits", test, help="on the held-out rows"),
            Action("Apply the result", apply, "ctrl+s", "Apply"),
            Action("Search on", search_on, "ctrl+r", "Resume"),
            Action("Save the result to a file", save),
        ],
        "The app": GENERAL,
    }
