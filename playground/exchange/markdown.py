"""A session as Markdown for a pull request. No text of a user's or a model's becomes markup."""

import html
import re
from collections.abc import Iterable, Iterator

from playground.exchange.outline import outline
from playground.exchange.pieces import (
    Block,
    Diff,
    Figures,
    Findings,
    Folded,
    Heading,
    Line,
    Piece,
    Share,
    SideBySide,
)
from playground.session.session import Session
from playground.text import printable
from playground.views.conversation import ToolUse
from playground.views.marks import SIGN, SYMBOL


def to_markdown(session: Session) -> str:
    return printable("\n\n".join(_write(outline(session)))) + "\n"


def _write(pieces: Iterable[Piece]) -> Iterator[str]:
    for piece in pieces:
        match piece:
            case Heading(level, text):
                yield f"{'#' * level} {_inline(text)}"
            case Line(text):
                yield _inline(text)
            case Block(text):
                yield _fenced(text, "text")
            case ToolUse():
                line = html.escape(printable(piece.line()))
                yield f"<details><summary><code>{line}</code></summary>"
                yield _fenced(piece.details, "text")
                yield "</details>"
            case Diff(_, lines):
                yield _fenced("\n".join(f"{SIGN[change]} {line}" for change, line in lines), "diff")
            case Findings(rows):
                yield "\n".join(
                    f"- {'–' if met is None else SYMBOL[met]} {_inline(title)}"
                    + "".join(f"\n  - {_inline(line)}" for line in said)
                    for met, title, said in rows
                )
            case Figures(figures):
                yield "\n".join(
                    f"- {_inline(f'{number} {title}. {remark}')}"
                    for number, title, remark in figures
                )
            case Share(title, value, remark):
                bar = ("█" * round(10 * value)).ljust(10, "░")
                yield f"{bar} {value:.0%} fail: {_inline(title)} · {_inline(remark)}"
            case Folded(title, inner):
                yield f"<details><summary>{html.escape(title)}</summary>"
                yield from (*_write(inner), "</details>")
            case SideBySide(columns):
                yield from _write(piece for column in columns for piece in column)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str, language: str) -> str:
    fence = _ticks(text := printable(text), 3)
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def _inline(text: str) -> str:
    line = " ".join(text.split())
    # GitHub makes mentions, references, links and emoji even of escaped text, but not of code.
    if re.search(r"@\w|#\d|://|www\.|:\w+:", line):
        return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"
    return re.sub(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", line)
