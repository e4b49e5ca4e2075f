"""A table in memory, and making one from rows of cells."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from playground import limits
from playground.errors import BadInput
from playground.text import column_name

HEADER_WITHIN = 30  # rows that are not empty
GUARDED = "apostrophe_added"  # a column of our own CSV: those in which its row got one
Lines = Iterable[tuple[int, list[str]]]  # each row's number as a spreadsheet shows it, and cells
Known = frozenset[str]  # the headings by which the header row is recognised


class WrongColumns(BadInput):
    """An error that mapping the columns could fix. The app shows `problem` without the advice."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem


@dataclass(frozen=True)
class TableRow:
    number: int
    cells: dict[str, str]
    values: dict[str, object] = field(default_factory=dict)  # the cells that were not text

    def text(self, column: str) -> str:
        return self.cells.get(column, "").strip()


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: list[TableRow]

    @property
    def digest(self) -> str:
        content = json.dumps([row.cells for row in self.rows], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:24]

    def digests_as_it_grew(self) -> Iterator[str]:
        """The digest of its first row, of its first two, and so on."""
        so_far = hashlib.sha256()
        for n, row in enumerate(self.rows):
            so_far.update(f"{', ' if n else '['}{json.dumps(row.cells, sort_keys=True)}".encode())
            (closed := so_far.copy()).update(b"]")
            yield closed.hexdigest()[:24]

    def refusal(self, row: TableRow, column: str, problem: str) -> BadInput:
        return BadInput(f"{self.name}, row {row.number}, column {column}: {problem}")


def hits(known: Known, header: Iterable[str]) -> int:
    """How many headings are known. `human.tone` counts where `human.` is known."""
    names = set(map(column_name, header))
    return sum(name in known or f"{name.partition('.')[0]}." in known for name in names)


def filled(lines: Lines) -> Iterator[tuple[int, list[str]]]:
    return (line for line in lines if any(cell.strip() for cell in line[1]))


def find_header(lines: Lines, known: Known) -> tuple[int, list[str]]:
    """Finds the header: the first row that names most known columns. Rows above are a title."""
    first = list(itertools.islice(filled(lines), HEADER_WITHIN))
    best = max(first, key=lambda line: hits(known, line[1]), default=(0, []))
    # With none of ours, the header is the first row that is wider than a title.
    wide = [line for line in first if sum(map(bool, line[1])) > 1]
    return wide[0] if not hits(known, best[1]) and 2 * len(wide) > len(first) else best


def table_of(lines: Lines, name: str, known: Known) -> Table:
    listed = list(itertools.islice(filled(lines), limits.ROWS + HEADER_WITHIN + 2))
    if listed and listed[0][1][0].startswith("```") and "".join(listed[-1][1]).strip() == "```":
        listed.pop()  # copied from a chat, with the fence around it
    top, header = find_header(listed, known)
    names = list(map(column_name, header))
    if twice := [column for column in names if column and names.count(column) > 1]:
        raise BadInput(f"{name}, row {top}: the column '{twice[0]}' appears twice.")
    rows = []
    for number, cells in listed:
        if number <= top or (number == top + 1 and _is_markdown_rule(cells, names)):
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            raise BadInput(
                f"{name}, row {number}: it has {len(cells)} cells under {len(names)} headings. "
                "Put quotes around a cell that holds the separator."
            )
        padded = itertools.zip_longest(names, cells, fillvalue="")
        rows.append(TableRow(number, {column: cell for column, cell in padded if column}))
    return checked(name, names, rows)


def _is_markdown_rule(cells: list[str], names: list[str]) -> bool:
    named = [cell.strip() for cell, name in zip(cells, names, strict=False) if name]
    return len(cells) > 1 and all(re.fullmatch(r":?-{2,}:?|:-:?|-:", cell) for cell in named)


def checked(name: str, columns: list[str], rows: list[TableRow]) -> Table:
    if not rows:
        raise BadInput(f"{name} has no rows.")
    if len(rows) > limits.ROWS:
        raise BadInput(f"{name} is over the limit of {limits.ROWS:,} rows.")
    for row in rows:
        for column in row.cells.pop(GUARDED, "").split("+"):
            if column in row.cells:
                row.cells[column] = row.cells[column].removeprefix("'")
        for column, cell in row.cells.items():
            if len(cell) > limits.TEXT.size // 4:
                limits.TEXT.check(cell, f"{name}, row {row.number}, column {column},")
    return Table(name, tuple(column for column in columns if column not in ("", GUARDED)), rows)
