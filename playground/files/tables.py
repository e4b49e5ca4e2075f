"""Reads a table as people save it (CSV, TSV, xlsx, JSON, JSON Lines)."""

import csv
import hashlib
import io
import itertools
import json
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playground import limits
from playground.errors import BadInput, nearest
from playground.files.reading import read_bytes, read_text
from playground.text import column_name, encodable, one_line

HEADER_WITHIN = 30  # rows that are not empty
GUARDED = "apostrophe_added"  # a column of our own CSV: those in which its row got one
Lines = Iterable[tuple[int, list[str]]]  # each row's number as a spreadsheet shows it, and cells


class WrongColumns(BadInput):
    """An error that mapping the columns could fix. The app shows `problem` without the advice."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: list[tuple[int, dict[str, str]]]
    headings: tuple[str, ...]  # as the file has them, before any is renamed

    @property
    def digest(self) -> str:
        content = json.dumps([cells for _, cells in self.rows], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:24]

    def refusal(self, row: int, column: str, problem: str) -> BadInput:
        return BadInput(f"{self.name}, row {row}, column {column}: {problem}")


@dataclass(frozen=True)
class Columns:
    """The columns that a reader knows, and the user's names for some of them."""

    known: tuple[str, ...]
    renames: Mapping[str, str]  # theirs to ours

    @classmethod
    def mapped(cls, known: tuple[str, ...], pairs: Iterable[str]) -> "Columns":
        renames = {}
        for pair in pairs:
            ours, _, theirs = map(column_name, pair.partition("="))
            if not theirs:
                raise WrongColumns(f"'{pair}' should be OURS=THEIRS, as in {known[1]}=prompt.")
            if ours not in known:
                raise WrongColumns(
                    f"In '{pair}', '{ours}' is not a column of ours. {nearest(ours, known)}"
                )
            renames[theirs] = ours
        return cls(known, renames)

    def names(self, header: Iterable[str]) -> list[str]:
        plain = [column_name(cell) for cell in header]
        taken = {self.renames[name] for name in plain if name in self.renames}
        return [
            self.renames.get(name) or (f"their_{name}" if name in taken else "") or name
            for name in plain
        ]

    def hits(self, header: Iterable[str]) -> int:
        return len(set(self.names(header)) & set(self.known))

    def require_renamed(self, tables: Sequence[Table]) -> None:
        found = [heading for table in tables for heading in table.headings]
        for theirs, ours in self.renames.items():
            if theirs not in found:
                raise WrongColumns(
                    f"There is no column '{theirs}' to read as {ours}. {nearest(theirs, found)}"
                )


def read_table(path: Path, columns: Columns) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise BadInput(f"{path} cannot be read: save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(path, columns)
    return parse_table(read_text(path, limits.TABLE), str(path), columns)


def parse_table(text: str, name: str, columns: Columns) -> Table:
    suffix = Path(name).suffix.lower()
    looks_like_json = suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("[", "{")
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson"):
        return _objects(text, name, columns)
    csv.field_size_limit(limits.TABLE.size)

    def fit(separator: str) -> tuple[int, int]:
        header = _header(_lines(text[:200_000], separator, name, strict=False), columns)[1]
        return columns.hits(header), len(header)

    # The right separator is the one that shows the header. Under a lone heading there is none.
    separator = max(",;\t|", key=fit)
    return _table(_lines(text, separator if fit(separator)[1] > 1 else "\x1f", name), name, columns)


def _lines(text: str, separator: str, name: str, strict: bool = True) -> Lines:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error:
        raise BadInput(
            f"{name}, row {number + 1}: a quoted cell is not closed, or has text after its closing "
            'quote. Inside a quoted cell, write " twice.'
        ) from None


def _filled(lines: Lines) -> Iterator[tuple[int, list[str]]]:
    return (line for line in lines if any(cell.strip() for cell in line[1]))


def _header(lines: Lines, columns: Columns) -> tuple[int, list[str]]:
    """Finds the header: the first row that names most known columns. Rows above are a title."""
    first = list(itertools.islice(_filled(lines), HEADER_WITHIN))
    best = max(first, key=lambda line: columns.hits(line[1]), default=(0, []))
    # With none of ours, the message should show theirs, and not a title of one cell.
    wide = [line for line in first if sum(map(bool, line[1])) > 1]
    return wide[0] if not columns.hits(best[1]) and 2 * len(wide) > len(first) else best


def _table(lines: Lines, name: str, columns: Columns) -> Table:
    listed = list(itertools.islice(_filled(lines), limits.ROWS + HEADER_WITHIN + 2))
    if listed and listed[0][1][0].startswith("```") and "".join(listed[-1][1]).strip() == "```":
        listed.pop()  # copied from a chat, with the fence around it
    top, header = _header(listed, columns)
    names = columns.names(header)
    if twice := [column for column in names if column and names.count(column) > 1]:
        raise BadInput(f"{name}, row {top}: the column '{twice[0]}' appears twice.")
    rows = []
    for number, cells in listed if columns.hits(header) else ():
        if number <= top or (number == top + 1 and _is_markdown_rule(cells, names)):
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            raise BadInput(
                f"{name}, row {number}: it has {len(cells)} cells under {len(names)} headings. "
                "Put quotes around a cell that holds the separator."
            )
        padded = itertools.zip_longest(names, cells, fillvalue="")
        rows.append((number, {column: cell for column, cell in padded if column}))
    return _checked(name, header, rows, columns)


def _is_markdown_rule(cells: list[str], names: list[str]) -> bool:
    named = [cell.strip() for cell, name in zip(cells, names, strict=False) if name]
    return len(cells) > 1 and all(re.fullmatch(r":?-{2,}:?|:-:?|-:", cell) for cell in named)


def _checked(
    name: str, header: list[str], rows: list[tuple[int, dict[str, str]]], columns: Columns
) -> Table:
    if header and not columns.hits(header):
        raise WrongColumns(
            f"{name} has none of the columns {', '.join(columns.known)}. Its headings are: "
            f"{one_line(', '.join(header), 100)}.",
            "Add a header, or map one with --column OURS=THEIRS.",
        )
    if not rows:
        raise BadInput(f"{name} has no rows.")
    if len(rows) > limits.ROWS:
        raise BadInput(f"{name} is over the limit of {limits.ROWS:,} rows.")
    for number, cells in rows:
        for column in cells.pop(GUARDED, "").split("+"):
            if column in cells:
                cells[column] = cells[column].removeprefix("'")
        for column, cell in cells.items():
            if len(cell) > limits.TEXT.size // 4:
                limits.TEXT.check(cell, f"{name}, row {number}, column {column},")
    names = tuple(column for column in columns.names(header) if column not in ("", GUARDED))
    return Table(name, names, rows, tuple(map(column_name, header)))


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    elif isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return "" if value is None else encodable(str(value)).replace("\r\n", "\n")


def _objects(text: str, name: str, columns: Columns) -> Table:
    def load(part: str, line: int) -> object:
        try:
            return json.loads(part, parse_constant=lambda _: None)  # NaN is pandas' empty cell
        except json.JSONDecodeError as error:
            where = f"line {line + error.lineno - 1}"
            raise BadInput(f"{name}, {where}: not valid JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise BadInput(f"{name} is nested too deeply, or holds too long a number.") from None

    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and lines[0][1].strip()[0] + lines[0][1].strip()[-1] == "{}":
        items = [(number, load(line, number)) for number, line in lines[: limits.ROWS + 1]]
    else:
        whole = load(text, 1) if lines else []
        if isinstance(whole, dict) and not columns.hits(whole):  # the rows stand under one key
            lists = [value for value in whole.values() if isinstance(value, list)]
            whole = lists[0] if len(lists) == 1 else whole
        elif isinstance(whole, dict) and {*map(type, whole.values())} in ({dict}, {list}):
            whole = _by_row(whole, name)
        items = list(enumerate(whole if isinstance(whole, list) else [whole], 1))
    header: dict[str, str] = {}
    for number, item in items:
        if not isinstance(item, dict):
            raise BadInput(f"{name}, row {number}: it should be an object with named columns.")
        header |= {key: column_name(key) for key in item if key not in header}
    distinct = list(dict.fromkeys(header.values()))
    ours = dict(zip(distinct, columns.names(distinct), strict=True))
    blank = dict.fromkeys(ours.values(), "")
    rows = [
        (number, blank | {ours[header[key]]: _text(value) for key, value in item.items()})
        for number, item in items
        if isinstance(item, dict) and item
    ]
    return _checked(name, distinct, rows, columns)


def _by_row(by_column: dict[str, Any], name: str) -> list[dict[str, object]]:
    """Turns JSON that holds a list or an object for each column, as pandas writes it."""
    if len({len(cells) for cells in by_column.values()}) > 1:
        raise BadInput(f"{name} holds columns of different lengths: save it as a list of rows.")
    rows: dict[object, dict[str, object]] = {}
    for column, cells in by_column.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(row, {})[column] = cell
    return list(rows.values())


def _unmerged(lines: Lines, sheet: bytes) -> Lines:
    """Copies a cell that is merged downwards into each of its rows."""
    from openpyxl.utils import range_boundaries

    # openpyxl gives the merges only for a sheet loaded whole, at many times the cost.
    ranges = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', sheet)
    starts = defaultdict(list)
    for left, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        starts[top].append(((left or 1) - 1, bottom or 0))
    above: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
    for number, cells in lines:
        above = {column: merged for column, merged in above.items() if merged[0] >= number}
        for column, (_, text) in above.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        above |= {c: (end, cells[c]) for c, end in starts[number] if c < len(cells)}
        yield number, cells


def _workbook(path: Path, columns: Columns) -> Table:
    import openpyxl

    data = io.BytesIO(read_bytes(path, limits.TABLE))
    try:
        archive = zipfile.ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > limits.TABLE.size:
            raise limits.TABLE.refusal(f"{path}, unpacked,")
        sheets = {}
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                cells = ([_text(value) for value in row] for row in sheet.values)
                source = archive.read(sheet._worksheet_path)
                sheets[sheet.title] = list(_unmerged(_filled(enumerate(cells, 1)), source))
    except BadInput:
        raise
    except Exception:
        raise BadInput(f"{path} is not an xlsx workbook, or is damaged: save it again.") from None
    fitting = [title for title, lines in sheets.items() if columns.hits(_header(lines, columns)[1])]
    if len(fitting) > 1:
        raise BadInput(
            f"{path} has several sheets with our columns ({', '.join(fitting)}): keep one."
        )
    return _table(
        sheets[fitting[0]] if fitting else next(iter(sheets.values()), []), str(path), columns
    )
