"""Which of a table's columns is which: by the user's mapping, or by other tools' usual names."""

import ast
import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from playground.cases.conversation import (
    Conversation,
    is_conversation,
    read_conversation,
    read_transcript,
    with_our_roles,
)
from playground.errors import nearest, note
from playground.files.table import Known, Table, TableRow, WrongColumns
from playground.templates import cell_text
from playground.text import column_name, one_line

CASE = ("id", "task", "messages", "format", "context", "reference", "criteria", "checks", "group")
TEST_SET = (*CASE, "criterion", "source")
RATINGS = (
    *CASE, "answer", "criterion", "human", "judge", "words", "answer_a", "answer_b", "first",
    "second", "note", "rater",
)  # fmt: skip
USUAL_NAMES = {
    "task": ("input", "question", "query", "prompt"),
    "answer": (
        "output",
        "response",
        "actual_output",
        "model_output",
        "completion",
        "generation",
        "prediction",
        "reply",
    ),
    "reference": ("expected", "expected_output", "ideal", "target", "ground_truth"),
    "context": ("retrieval_context",),
    "note": ("comment", "feedback", "critique"),
    "criteria": ("rubrics", "solution_criteria"),
    "messages": ("conversation", "conversations"),
    "answer_a": ("output_1", "output_a", "response_a"),
    "answer_b": ("output_2", "output_b", "response_b"),
}
# The objects in which other tools keep a row's main fields.
_CONTAINERS = ("vars", "inputs", "input", "outputs", "output", "data", "request", "feedback")


def known_headings(ours: Sequence[str], mapping: Mapping[str, str]) -> Known:
    usual = (name for column in ours for name in USUAL_NAMES.get(column, ()))
    return frozenset([*ours, *usual, *mapping.values(), "human.", "vars", "__expected"])


def parse_mapping(pairs: Iterable[str], ours: Sequence[str]) -> dict[str, str]:
    """Reads each OURS=THEIRS."""
    mapping = {}
    for pair in pairs:
        column, _, theirs = map(column_name, pair.partition("="))
        if not theirs:
            raise WrongColumns(f"'{pair}' should be OURS=THEIRS, as in task=prompt.")
        if column not in ours and not ("human" in ours and column.startswith("human.")):
            raise WrongColumns(
                f"In '{pair}', '{column}' is not a column of ours. {nearest(column, ours)}"
            )
        mapping[column] = theirs
    return mapping


def _fields(path: str, value: object, depth: int = 4) -> Iterator[tuple[str, object]]:
    """Every field inside a value, by its path, such as `data.prompt` or `choices.0.text`."""
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:1])
        if isinstance(value, list)
        else ()
    )
    for key, item in items if depth else ():
        inner = f"{path}.{column_name(str(key))}"
        yield inner, item
        yield from _fields(inner, item, depth - 1)


@dataclass
class Columns:
    """A table whose columns are being read as ours."""

    table: Table
    read_as: dict[str, str] = field(default_factory=dict)  # ours, by their column or path
    mapping: dict[str, str] = field(default_factory=dict)  # the user's own: theirs, by ours
    added: set[str] = field(default_factory=set)  # by us, and not by the user
    passed_over: dict[str, set[str]] = field(default_factory=dict)  # short cells of a stream

    def __post_init__(self) -> None:
        self.digest = self.table.digest
        self.unsampled: Table | None = None

    @cached_property
    def _nested(self) -> dict[str, dict[int, object]]:
        """By path, and then by the row's position."""
        found: dict[str, dict[int, object]] = defaultdict(dict)
        for n, row in enumerate(self.table.rows):
            for column, value in row.values.items():
                for path, item in _fields(column, value):
                    found[path][n] = item
        return found

    def values_by_path(self) -> dict[str, list[str]]:
        """The text of each column and of each nested field, row by row."""
        found = {c: [row.text(c) for row in self.table.rows] for c in self.table.columns}
        return found | {p: list(map(cell_text, v.values())) for p, v in self._nested.items()}

    def keep_rows(self, rows: list[TableRow]) -> None:
        self.unsampled, self.table = self.table, replace(self.table, rows=rows)
        self.digest = self.table.digest
        vars(self).pop("_nested", None)

    def before_sampling(self, column: str) -> list[str]:
        """Its cells in the whole table, as far as they are known."""
        theirs = next((name for name, ours in self.read_as.items() if ours == column), column)
        cells = [row.text(column) for row in (self.unsampled or self.table).rows]
        return cells + sorted(self.passed_over.get(theirs, ()))

    def has(self, column: str) -> bool:
        return any(row.text(column) for row in self.table.rows)

    def find(self, theirs: str) -> str | None:
        """A column, a path to a nested field, or the one nested field with that name."""
        theirs = re.sub(r"\[(\d+)\]", r".\1", theirs)
        if theirs in self.table.columns or theirs in self._nested:
            return theirs
        paths = [path for path in self._nested if path.endswith(f".{theirs}")]
        return paths[0] if len(paths) == 1 else None

    def apply(self, mapping: Mapping[str, str]) -> None:
        """Copies each of their columns to ours. A column that had our name becomes `their_NAME`."""
        found = {
            ours: path
            for ours, theirs in mapping.items()
            if (path := self.find(theirs)) and path != ours
        }
        if not found:
            return
        moved = {
            ours: f"their_{ours}" for ours in found if self.has(ours) and ours not in found.values()
        }
        rows = []
        for n, row in enumerate(self.table.rows):
            cells = {moved.get(column, column): cell for column, cell in row.cells.items()}
            values = {moved.get(column, column): value for column, value in row.values.items()}
            for ours, path in found.items():
                nested = path not in row.cells
                value = (
                    self._nested[path].get(n) if nested else row.values.get(path, row.cells[path])
                )
                cells[ours] = cell_text(value)
                values.pop(ours, None)
                if not isinstance(value, str | None):
                    values[ours] = value
            rows.append(TableRow(row.number, cells, values))
        columns = [*(moved.get(column, column) for column in self.table.columns), *found]
        self.table = Table(self.table.name, tuple(dict.fromkeys(columns)), rows)
        self.read_as = self.read_as | {path: ours for ours, path in found.items()}

    def apply_usual_names(self, ours: Sequence[str], named: Iterable[str] = ()) -> None:
        """Reads a missing column from the one that has its usual name elsewhere, and says so.

        A would-be reference or context that a template has `named` stays the user's own.
        """
        usual = {}
        for column in ours:
            if self.has(column) or column in ("id", "format"):
                continue
            names = USUAL_NAMES.get(column, ())
            inside = [f"{outer}.{name}" for outer in _CONTAINERS for name in (column, *names)]
            found = [name for name in names if self.has(name) and not self._holds_objects(name)]
            found = found or [path for path in inside if path in self._nested]
            found = [path for path in found if path not in self.read_as]
            if column in ("reference", "context", "criteria"):
                found = [path for path in found if path.rpartition(".")[2] not in named]
            if column == "messages":
                found = [
                    path for path in found if path not in names or self._holds_conversations(path)
                ]
            if len(found) == 1:
                usual[column] = found[0]
            elif found and column != "note" and not (column == "task" and set(found) & set(named)):
                raise WrongColumns(
                    f"{self.table.name}: {' and '.join(found)} could each be the {column}.",
                    f"Choose one, as in --column {column}={found[0]}.",
                )
        if "human" in ours:
            usual |= {
                path: path
                for path in self._nested
                if re.fullmatch(r"human\.[^.]+", path) and not path.endswith(".0")
            }
        self.apply({ours: path for ours, path in usual.items() if ours != path})
        self._lift([path for ours, path in usual.items() if ours == path])
        if said := ", ".join(
            f"{path} as {column}" for column, path in usual.items() if column != path
        ):
            note(f"{self.table.name}: reading {said}.")

    def _lift(self, paths: list[str]) -> None:
        """Makes a column of each field of a `human` object."""
        for n, row in enumerate(self.table.rows if paths else ()):
            if isinstance(row.values.get("human"), dict):
                row.cells.update(
                    {path: cell_text(self._nested[path].get(n)) for path in paths}, human=""
                )
        self.table = replace(
            self.table, columns=tuple(dict.fromkeys([*self.table.columns, *paths]))
        )

    def _holds_objects(self, column: str) -> bool:
        values = (row.values.get(column) for row in self.table.rows)
        return any(isinstance(value, dict) and not is_conversation(value) for value in values)

    def _holds_conversations(self, column: str) -> bool:
        return any(conversation_in(row, column) for row in self.table.rows[:20])

    def note_unused(self, used: Iterable[str]) -> None:
        """Names, in one line, the columns that nothing reads."""
        read = {*used, *self.read_as, *self.added}
        unused = []
        for column in self.table.columns:
            if column in read or not self.has(column):
                continue
            inside = [path for path in self._nested if path.rpartition(".")[0] == column]
            left = [
                p
                for p in inside
                if not any(r == p.rpartition(".")[2] or f"{r}.".startswith(f"{p}.") for r in read)
            ]
            unused += left if len(left) < len(inside) else [column]
        if unused:
            note(
                f"{self.table.name}: not used: {one_line(', '.join(unused), 600)}. To use a "
                "column, "
                "map it with --column OURS=THEIRS, or name it as {{column}} in a template or a "
                "question."
            )


def structured(row: TableRow, column: str) -> Any:
    """A cell as a list or an object, also where a spreadsheet holds that as JSON or Python text."""
    if column in row.values or (text := row.text(column))[:1] not in ("[", "{"):
        return row.values.get(column)
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return parse(text)
    return None


def conversation_in(row: TableRow, column: str) -> Conversation | None:
    if is_conversation(value := structured(row, column)):
        return read_conversation(value)
    if column == "task":
        return None
    return read_transcript(row.text(column)) or read_transcript(with_our_roles(row.text(column)))
