"""Widgets that show or edit outside text exactly, and safely."""

from rich.cells import chop_cells
from rich.style import Style
from rich.text import Span, Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, TextArea
from textual.widgets.text_area import TextAreaTheme

from playground.text import printable


def wrap(text: str, start: int, width: int) -> list[tuple[int, int]]:
    """Where each row of the text starts and ends, from an offset on."""
    rows = []
    while True:
        window = text[start : start + 4 * width].partition("\n")[0]
        fits = min(width, len(window))
        if not window.isascii():
            fits = max(1, len(chop_cells(window, width)[0]))
        end = after = start + fits
        if text[end : end + 1] in ("\n", " "):
            after += 1
        elif end < len(text) and (space := window.rfind(" ", 0, fits)) > 0:
            end = after = start + space + 1
        rows.append((start, end))
        if end >= len(text):
            return rows
        start = after


class TextView(ScrollView, can_focus=True):
    """Wraps only what is new and draws only what is in view, so a long stream stays cheap."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.text = Text()
        self._rows: list[tuple[int, int]] = []
        self._width = 0
        self._base = Style()
        self._followed: float | None = None  # where the stream last scrolled it to
        self._reveal: int | None = None  # an offset to scroll to, once the pane has a size

    def show(self, text: Text, *, streaming: bool = False, reveal: int | None = None) -> None:
        if "\t" in text.plain:
            text.expand_tabs(4)
        if text == self.text and text.style == self.text.style and reveal is None:
            return
        # A pane that has shrunk is short of its end, though nobody scrolled it.
        following, self._followed = self.scroll_y == self._followed, None
        at_end = following or self.scroll_y >= self.max_scroll_y
        kept = self._rows[:-3]  # the last words may move as the stream adds to them
        restart = self._rows[len(kept)][0] if self._rows else 0
        grows = text.plain.startswith(self.text.plain[: self._rows[-1][0] if self._rows else 0])
        same = text.plain == self.text.plain
        self.text = text
        self._lay_out(kept if grows else [], restart if grows else 0)
        if reveal is not None or not (grows or same):
            self._reveal = reveal
        if reveal is not None:
            self._scroll_to_revealed()
        elif (streaming and at_end) or (following and grows):
            self.scroll_end(animate=False, immediate=True, x_axis=False, force=True)
            self._followed = self.scroll_y if streaming else None
        elif not (grows or same):
            self.scroll_home(animate=False, immediate=True)

    def _scroll_to_revealed(self) -> None:
        if self._reveal is not None and self._width:
            row = next((n for n, (_, end) in enumerate(self._rows) if end > self._reveal), 0)
            self._reveal = None
            if not self.scroll_y <= row < self.scroll_y + self.size.height:
                self.scroll_to(y=max(0, row - 2), animate=False, immediate=True, force=True)

    def _lay_out(self, kept: list[tuple[int, int]], start: int) -> None:
        self._width = self.scrollable_content_region.width
        self._rows = kept + wrap(self.text.plain, start, self._width) if self._width else []
        self.virtual_size = Size(self._width, len(self._rows))
        self.refresh()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self._width:
            self._lay_out([], 0)
        self._scroll_to_revealed()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # to work it out costs more than to draw a line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        base, row = self._base, y + self.scroll_offset.y
        if row >= len(self._rows):
            return Strip.blank(self.size.width, base)
        start, end = self._rows[row]
        spans = [
            Span(max(span.start, start) - start, min(span.end, end) - start, span.style)
            for span in self.text.spans
            if span.start < end and span.end > start
        ]
        line = Text(
            self.text.plain[start:end], spans=[Span(0, end - start, self.text.style), *spans]
        )
        strip = Strip(line.render(self.app.console)).apply_style(base)
        return strip.adjust_cell_length(self.size.width, base)


async def _apply_at_once(widget: Widget, event: events.Key) -> None:
    """Textual inserts a letter at once but runs a binding later, so it can overtake a backspace."""
    for binding in widget._bindings.key_to_bindings.get(event.key, ()):
        if await widget.app.run_action(binding.action, widget):
            event.stop().prevent_default()
            return


class Field(Input):
    async def on_key(self, event: events.Key) -> None:
        """Up and down belong to the dialog's list, and enter must not overtake them."""
        await _apply_at_once(self.screen if event.key in ("up", "down") else self, event)


# The terminal's colours, which each theme sets. Textual's own are too pale on a light screen.
TOML_COLOURS = TextAreaTheme(
    "toml",
    syntax_styles={
        "toml.type": Style(color="blue"),
        "string": Style(color="green"),
        "number": Style(color="magenta"),
        "float": Style(color="magenta"),
        "boolean": Style(color="magenta"),
        "comment": Style(color="bright_black", italic=True),
    },
)


class Editor(TextArea):
    """Draws control characters as pictures, and gives unedited text back exactly as it came."""

    BINDINGS = [
        Binding("ctrl+home", "cursor_top", "Start of the text", show=False),
        Binding("ctrl+end", "cursor_bottom", "End of the text", show=False),
    ]
    on_key = _apply_at_once

    def __init__(
        self, text: str = "", *, id: str | None = None, toml: bool = False, placeholder: str = ""
    ) -> None:
        super().__init__(
            text,
            id=id,
            language="toml" if toml else None,
            show_line_numbers=toml,
            highlight_cursor_line=False,
            placeholder=placeholder,
        )
        if toml:
            self.register_theme(TOML_COLOURS)
            self.theme = TOML_COLOURS.name
        self.cursor_blink = False
        self._given, self._loaded = text, self.text

    @property
    def value(self) -> str:
        return self._given if self.text == self._loaded else self.text

    def load(self, text: str) -> None:
        self.load_text(text)
        self._given, self._loaded = text, self.text

    def action_cursor_top(self) -> None:
        self.move_cursor((0, 0))

    def action_cursor_bottom(self) -> None:
        self.move_cursor(self.document.end)

    def get_line(self, line_index: int) -> Text:
        return Text(printable(self.document.get_line(line_index)), end="", no_wrap=True)


class TaskEditor(Editor):
    """Marks who speaks, where the text is a conversation."""

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        line.highlight_regex(r"(?i)^(user|assistant|system|tool):", "bold cyan")
        return line
