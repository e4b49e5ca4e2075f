"""A table that asks only for the rows in view, so that its size costs nothing."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widget import Widget

from playground import limits
from playground.views.marks import QUIET, plain

# Takes the first row, the row after the last, and the width. Gives the headings and the cells.
Source = Callable[[int, int, int], tuple[list[str], list[list[Text]]]]


class Rows(Widget, can_focus=True):
    COMPONENT_CLASSES = {"rows--cursor"}
    BINDINGS = [  # with priority, or a rating's key could overtake them
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("home", f"move({-limits.ROWS})", show=False, priority=True),
        Binding("end", f"move({limits.ROWS})", show=False, priority=True),
    ]

    class Chosen(Message):
        """The selected row was clicked."""

    class Moved(Message):
        """The user selected another row."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source, self._shown = source, Text()
        self.count = self.row = self._top = 0

    @property
    def _room(self) -> int:
        return max(1, self.size.height - 1)

    def draw(self) -> None:
        self.row = max(0, min(self.row, self.count - 1))
        self._top = max(
            0, min(self._top, self.row, self.count - self._room), self.row - self._room + 1
        )
        stop, width, lines = min(self.count, self._top + self._room), self.size.width, []
        if stop and width:
            headings, cells = self._source(self._top, stop, width - 1)
            head = [plain(heading, QUIET) for heading in headings]
            widths = [
                max(cell.cell_len for cell in column) for column in zip(head, *cells, strict=True)
            ]
            for n, row in enumerate([head, *cells], self._top - 1):
                line = Text(" ")
                for cell, room in zip(row, widths, strict=True):
                    line.append_text(cell).append(" " * (room - cell.cell_len + 2))
                line.truncate(width, pad=True)
                if n == self.row:
                    line.stylize(
                        Style(bgcolor=self.get_component_rich_style("rows--cursor").bgcolor)
                    )
                lines.append(line)
        place = f"{self.row + 1:,} of {self.count:,}" if self.count > self._room else ""
        if (shown := Text("\n", no_wrap=True).join(lines)) != self._shown:
            self._shown, self.border_subtitle = shown, place
            self.refresh()

    def render(self) -> Text:
        return self._shown

    def action_move(self, by: int) -> None:
        self.row += by
        self.draw()
        self.post_message(self.Moved())

    def action_page(self, by: int) -> None:
        self.action_move(by * self._room)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self.draw))

    def on_resize(self) -> None:
        self.draw()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y:
            if (row := self._top + offset.y - 1) == self.row:
                self.post_message(self.Chosen())
            self.action_move(row - self.row)
