"""The small pieces that every view is made of."""

import math
import os
from collections.abc import Iterable

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from playground.cases.case import Case
from playground.session.verdict import Verdict
from playground.text import Change, one_line, printable

GOOD, BAD, WARN, ACCENT, QUIET = "green", "red", "yellow", "cyan", "bright_black"
SYMBOL = {True: "✓", False: "✗", None: "?"}
SIGN = {"same": " ", "added": "+", "removed": "-"}
COLOUR = {True: GOOD, False: BAD, None: WARN}


def plain(text: str, style: str = "") -> Text:
    # As a span, since Textual would read a whole text's style as a colour of its own.
    return Text().append(printable(text), style)


def mark(met: bool | None) -> Text:
    return Text(SYMBOL[met], f"bold {COLOUR[met]}")


def score(value: float | None) -> str:
    """To one place, but a score short of full marks never reads as 10.0."""
    if value is None:
        return "–"
    return f"{min(value, 9.9) if value < 10 and not math.isclose(value, 10) else value:.1f}"


def outcome(verdict: Verdict) -> Text:
    if verdict.passed is None:
        return Text("? no verdict", f"bold {WARN}")
    word = "pass" if verdict.passed else "fail"
    said = f"{SYMBOL[verdict.passed]} {word} · {score(verdict.score)}"
    return Text(said, f"bold {COLOUR[verdict.passed]}")


def brief(verdict: Verdict | None) -> Text:
    if verdict is None:
        return Text("·", QUIET)
    if verdict.passed is None:
        return mark(None)
    return Text(f"{SYMBOL[verdict.passed]} {score(verdict.score)}", COLOUR[verdict.passed])


def lines(*parts: Text | None) -> Text:
    return Text("\n").join(part for part in parts if part is not None)


def hanging(symbol: Text, body: RenderableType) -> Table:
    """A symbol, and beside it text that wraps under itself."""
    grid = Table.grid(padding=(0, 1), expand=True)
    grid.add_column(width=symbol.cell_len, no_wrap=True)
    grid.add_column(ratio=1, overflow="fold")
    grid.add_row(symbol, body)
    return grid


def table(*headings: str, right: Iterable[int] = ()) -> Table:
    made = Table(box=None, header_style=QUIET, pad_edge=False, show_header=any(headings))
    for n, heading in enumerate(headings):
        made.add_column(plain(heading), justify="right" if n in right else "left", overflow="fold")
    return made


def diff_words(steps: list[tuple[Change, str]]) -> Text:
    """With NO_COLOR, it has brackets as in `git diff --word-diff`."""
    brackets = bool(os.environ.get("NO_COLOR"))
    text = Text()
    for change, words in steps:
        body = words.rstrip()
        if change == "same" or not body:
            text.append(printable(words) if change != "removed" else "")
            continue
        if text.plain[-1:].strip():
            text.append(" ")
        opening, closing, style = {
            "added": ("[+", "]", f"bold underline {GOOD}"),
            "removed": ("[-", "]", f"strike {BAD}"),
        }[change]
        if not brackets:
            opening = closing = ""
        text.append(opening, QUIET).append(printable(body), style).append(closing, QUIET)
        text.append(printable(words[len(body) :]))
    return text


def diff_lines(steps: list[tuple[Change, str]]) -> Text:
    colours = {"same": QUIET, "added": GOOD, "removed": BAD}
    return lines(*(plain(f"{SIGN[change]} {line}", colours[change]) for change, line in steps))


def gist(case: Case) -> str:
    """What tells a case from the others: its task, or else its own columns."""
    return case.task or " · ".join(filter(None, case.columns.values()))


def heading(text: str) -> Text:
    return plain(f"\n{text}", "bold")


def listed(names: Iterable[str], width: int = 300) -> Text:
    return plain(one_line(", ".join(names), width), QUIET)


def bar(share: float, colour: str, width: int = 20) -> Text:
    """Any share above none shows, and any short of all leaves a gap."""
    filled = max(share > 0, min(round(share * width), width - (share < 1)))
    return Text.assemble(("█" * filled, colour), ("░" * (width - filled), QUIET))
