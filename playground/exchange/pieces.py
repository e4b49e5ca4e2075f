"""The pieces of an outline. They hold plain text, and never markup."""

from dataclasses import dataclass

from playground.text import Change
from playground.views.conversation import ToolUse


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Line:
    text: str
    met: bool | None = None


@dataclass(frozen=True)
class Block:
    """Text whose spacing matters. One that is `drawn` in columns must not wrap."""

    text: str
    drawn: bool = False


@dataclass(frozen=True)
class Diff:
    words: list[tuple[Change, str]]
    lines: list[tuple[Change, str]]


@dataclass(frozen=True)
class Findings:
    rows: list[tuple[bool | None, str, list[str]]]  # met, title, and what was said


@dataclass(frozen=True)
class SideBySide:
    """Columns, side by side where there is room."""

    columns: list[list["Piece"]]


@dataclass(frozen=True)
class Figures:
    rows: list[tuple[str, str, str]]  # the number, what it counts, and a remark


@dataclass(frozen=True)
class Share:
    """A bar for the share of answers that fail, from 0 to 1."""

    title: str
    value: float
    remark: str


@dataclass(frozen=True)
class Folded:
    """Closed until the reader opens it, where the format can do that."""

    title: str
    pieces: list["Piece"]


Piece = Heading | Line | Block | ToolUse | Diff | Findings | SideBySide | Figures | Share | Folded
