"""The one reader of tables of cases, for test sets and for ratings."""

import json
import os
import string
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.case import Case, parse_own_rubric
from playground.cases.columns import (
    CASE,
    TEST_SET,
    Columns,
    conversation_in,
    known_headings,
    parse_mapping,
    structured,
)
from playground.cases.conversation import Conversation, is_conversation, read_transcript
from playground.cases.own_rubric import own_rubric
from playground.errors import BadInput, nearest, note
from playground.files.objects import parse_objects, table_of_objects
from playground.files.reading import read_text, shipped
from playground.files.table import TableRow, WrongColumns
from playground.files.tables import parse_table, read_table
from playground.rubric.checks.base import format_named
from playground.text import encodable, one_line

MODEL_WRITTEN = "model-written"
_OURS = ("id", "task", "format", "context", "reference")  # which a case keeps in fields of its own


def read_tables(
    paths: Sequence[Path], ours: Sequence[str], pairs: Iterable[str] = ()
) -> list[Columns]:
    """Reads the files, and applies each OURS=THEIRS to those that have the column."""
    mapping = parse_mapping(pairs, ours)
    tables = [Columns(read_table(path, known_headings(ours, mapping))) for path in paths]
    map_columns(tables, mapping)
    return tables


def map_columns(tables: list[Columns], mapping: Mapping[str, str]) -> None:
    for column, theirs in mapping.items():
        if not any(table.find(theirs) for table in tables):
            found = [name for each in tables for name in each.table.columns]
            raise WrongColumns(
                f"There is no column '{theirs}' to read as {column}. {nearest(theirs, found)}"
            )
    for table in tables:
        table.apply(mapping)


def typed_table(text: str, name: str, ours: Sequence[str]) -> Columns:
    return Columns(parse_table(text, name, known_headings(ours, {})))


def read_test_set(name: str | Path, pairs: Iterable[str] = ()) -> Columns:
    """The table in a file, or that of a shipped test set."""
    path, starters = Path(name), shipped("cases", ".csv")
    if not os.path.exists(path) and not path.suffix and str(path) != "-":
        if path.name not in starters:
            raise BadInput(
                f"'{name}' is neither a file nor a shipped test set. {nearest(path.name, starters)}"
            )
        path = starters[path.name]
    return read_tables([path], TEST_SET, pairs)[0]


class CaseReader:
    """Makes a case of each row, and at the end says what it did not use."""

    def __init__(self, columns: Columns, ours: Sequence[str], named: Iterable[str] = ()) -> None:
        """`named` are the columns that the templates and the rubric name."""
        self.named = set(named)
        columns.apply_usual_names(ours, self.named)
        self.columns, self.table, self.ours = columns, columns.table, ours
        self.used = set(ours) - {"messages", "criteria", "checks"}  # those count if in our shape
        self._notes: dict[str, list[int]] = defaultdict(list)  # with the rows that each concerns

    def remark(self, row: TableRow, text: str) -> None:
        self._notes[text].append(row.number)

    def read(self, row: TableRow, *, reply_is: str) -> tuple[Case, str | None]:
        """The row's case, and its conversation's closing assistant turn if it has one.

        `reply_is` names the column that such a turn stands in for.
        """
        case = Case(
            task=row.text("task"),
            context=row.text("context"),
            reference=row.text("reference"),
            group=row.text("group"),
        )
        spent, reply = set(), None
        for column in ("task", "messages"):
            if conversation := self._conversation(row, column):
                if column == "task":
                    case = replace(case, task="")
                if not case.task:
                    conversation, reply = self._without_reply(row, conversation, reply_is)
                system = conversation.system or row.text("system")
                case = case.with_conversation(replace(conversation, system=system))
                spent |= {
                    column,
                    *(path for path, ours in self.columns.read_as.items() if ours == column),
                }
                self.used |= {column, "system"}
                break
        if not case.messages:
            case = replace(case, task=case.task + self._choices(row))
        if isinstance(turns := row.values.get("task"), list) and len(turns) > 1 and not spent:
            self.remark(
                row,
                "the task is a list, whose items are sent as one message. For a conversation, "
                "give each a role",
            )
        try:
            own = own_rubric(row, self.named, as_question="answer" in self.ours)
        except BadInput as error:
            raise BadInput(f"{self.table.name}, row {row.number}, {error}") from None
        self.used |= own.columns
        for text in own.left_out:
            self.remark(row, f"left out: {text}")
        for column, cell in row.cells.items():
            if cell.lstrip().startswith("file://") and column not in self.columns.read_as:
                self.remark(
                    row,
                    f"the file:// in column {column} is not followed, and stays text. Put the "
                    "file's text in the cell, or use `playground import`",
                )
        return replace(
            case, own_rubric=own.text, **self._own_columns(row, spent | own.columns)
        ), reply

    def _conversation(self, row: TableRow, column: str) -> Conversation | None:
        try:
            conversation = conversation_in(row, column)
        except BadInput as error:
            raise self.table.refusal(row, column, str(error)) from None
        for kind in sorted(conversation.left_out) if conversation else ():
            self.remark(row, f"content of the type {kind} is left out, since models get only text")
        return conversation

    def _without_reply(
        self, row: TableRow, whole: Conversation, column: str
    ) -> tuple[Conversation, str | None]:
        conversation, reply = whole.without_reply()
        if reply is None or row.text(column) in ("", reply):
            return conversation, reply
        if column == "answer":
            self.remark(
                row,
                "the closing assistant turn is not the answer, so the answer is judged as the "
                "turn after it",
            )
            return whole, None
        self.remark(
            row, f"the closing assistant turn is not used, since the row has its own {column}"
        )
        return conversation, None

    def _choices(self, row: TableRow) -> str:
        """A multiple-choice question's options, with the letters that its answer uses."""
        choices = structured(row, "choices")
        listed = isinstance(choices, list) and all(
            isinstance(c, str | int | float) for c in choices
        )
        if not listed or not 1 < len(choices) <= 26 or "choices" in self.named:
            return ""
        self.used.add("choices")
        self.remark(row, "the choices are added to the task, with letters")
        return "\n" + "".join(
            f"\n{letter}. {c}" for letter, c in zip(string.ascii_uppercase, choices, strict=False)
        )

    def _own_columns(self, row: TableRow, spent: set[str]) -> dict[str, Any]:
        """The cells that templates and checks may name. A rating is never one of them."""
        hidden = set(self.ours) - set(TEST_SET) | (spent - self.named)
        hidden |= {path for path, ours in self.columns.read_as.items() if ours in hidden}
        if "human" in self.ours:
            hidden |= {
                "id",
                "criterion",
                *(name for name in row.cells if name.startswith("human.")),
            }
        # A column of ours is kept here only while it is empty, to show that the table has it.
        cells = {
            n: cell
            for n, cell in row.cells.items()
            if n not in hidden and not (n in _OURS and cell.strip())
        }
        values = {name: value for name, value in row.values.items() if name not in hidden | {"id"}}
        return {
            "columns": cells,
            "values": encodable(json.dumps(values, ensure_ascii=False)) if values else "",
        }

    def finish(self, cases: Iterable[Case]) -> None:
        for text, rows in self._notes.items():
            where = f"row {rows[0]}" + (f" and {len(rows) - 1:,} more" if rows[1:] else "")
            note(f"{self.table.name}, {where}: {text}.")
        own = {text for case in cases if (text := case.own_rubric)}
        named = (name for text in own for name in parse_own_rubric(text).columns)
        self.columns.note_unused([*self.used, *self.named, *named])


def cases_in(
    columns: Columns, named: Iterable[str] = (), needs_task: bool = True, **defaults: str | None
) -> list[Case]:
    """The cases of a test set. `defaults` fill a case's empty `context` or `format`."""
    reader = CaseReader(columns, TEST_SET, named)
    table, cases = reader.table, []
    for row in table.rows:
        case, reply = reader.read(row, reply_is="reference")
        if needs_task and not case.request:
            if not {"task", "messages"} & set(table.columns):
                raise WrongColumns(
                    f"{table.name} has no column task, only: {one_line(', '.join(table.columns))}.",
                    "Map one with --column task=NAME, or name the columns in a --template.",
                )
            if "task" not in table.columns:
                raise table.refusal(
                    row,
                    "messages",
                    "it should be a list of messages, each with a role and its content.",
                )
            raise table.refusal(row, "task", "it is empty.")
        try:
            format = format_named(row.text("format") or defaults.get("format") or "")
        except BadInput as error:
            raise table.refusal(row, "format", str(error)) from None
        cases.append(
            replace(
                case,
                name=row.text("id") or f"row {row.number}",
                format=format,
                context=case.context or defaults.get("context") or "",
                reference=case.reference or reply or "",
            )
        )
    reader.finish(cases)
    return cases


def typed_case(text: str, name: str = "The conversation") -> tuple[Case, str | None] | None:
    """A conversation as JSON or as typed turns, and its closing reply. None for any other text."""
    value = structured(TableRow(1, {"text": text}), "text")
    if isinstance(value, dict) and any(map(is_conversation, value.values())):
        row = value
    elif is_conversation(value) or read_transcript(text):
        row = {"messages": value or text}
    else:
        return None
    return case_of_object(row, name)


def case_of_object(
    given: dict[str, Any], name: str, named: Iterable[str] = ()
) -> tuple[Case, str | None]:
    """The case that one row makes, and the answer that comes with it."""
    reader = CaseReader(Columns(table_of_objects([(1, given)], name)), (*CASE, "answer"), named)
    row = reader.table.rows[0]
    case, reply = reader.read(row, reply_is="answer")
    if row.text("messages") and not (case.request or reply):
        raise BadInput(f"{name} should be a list of messages, each with a role and its content.")
    reader.finish([case])
    return replace(case, format=format_named(row.text("format"))), row.text("answer") or reply


def read_messages(path: Path) -> Any:
    """What a file with one conversation holds: JSON, YAML, or typed turns."""
    text = read_text(path, limits.TEXT).strip()
    if read_transcript(text):
        return text
    table = parse_objects(text, str(path), known_headings(CASE, {}))
    if "role" in table.columns or "from" in table.columns:  # each row is a turn
        return [row.cells | row.values for row in table.rows]
    if table.rows[1:]:
        raise BadInput(
            f"{path} holds {len(table.rows):,} rows, and --messages takes one conversation. Use "
            "`eval` or `calibrate`."
        )
    return table.rows[0].cells | table.rows[0].values
