"""The one reader of tables of cases, for test sets and for ratings."""

import copy
import heapq
import json
import re
import string
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.case import Case, parse_own_rubric
from playground.cases.columns import (
    CASE,
    TEST_SET,
    USUAL_NAMES,
    Columns,
    conversation_in,
    known_headings,
    structured,
)
from playground.cases.conversation import Conversation, is_conversation, read_transcript
from playground.cases.messages import Reply
from playground.cases.own_rubric import own_rubric
from playground.cases.ratings import pass_or_fail
from playground.errors import BadInput, nearest, note, notes_to
from playground.files.objects import parse_objects, table_of_objects
from playground.files.reading import read_text
from playground.files.table import Table, TableRow, WrongColumns
from playground.files.tables import parse_table
from playground.rubric.checks.base import format_named
from playground.templates import cell_text
from playground.text import digest, encodable, one_line

MODEL_WRITTEN = "model-written"
FOLLOWS = (
    "the closing assistant turn is not the answer, so the answer is judged as the turn after it"
)
_OURS = ("id", "task", "format", "context", "reference")  # which a case keeps in fields of its own


def map_columns(tables: list[Columns], mapping: Mapping[str, str]) -> None:
    for column, theirs in mapping.items():
        # The closing turn of a conversation is its answer, though no column has that name.
        if not any(table.find(theirs) for table in tables) and (column, theirs) != (
            "reference",
            "answer",
        ):
            found = [name for each in tables for name in each.table.columns]
            raise WrongColumns(
                f"There is no column '{theirs}' to read as {column}. {nearest(theirs, found)}"
            )
    for table in tables:
        table.apply(mapping)
        table.mapping |= mapping


def typed_table(text: str, name: str, ours: Sequence[str]) -> Columns:
    return Columns(parse_table(text, name, known_headings(ours, {})))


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

    def read(self, row: TableRow) -> Case:
        """The row's case, with all of its conversation."""
        case = Case(
            task=row.text("task"),
            context=row.text("context"),
            reference=row.text("reference"),
            references=_several(row),
            group=row.text("group"),
        )
        spent: set[str] = set()
        for column in ("task", "messages"):
            if conversation := self._conversation(row, column):
                if column == "task":
                    case = replace(case, task="")
                system = conversation.system or row.text("system")
                case = case.with_conversation(replace(conversation, system=system))
                spent |= {
                    column,
                    *(path for path, ours in self.columns.read_as.items() if ours == column),
                }
                self.used |= {column, "system"}
                break
        if not case.messages:
            case = self._with_choices(row, case)
        if isinstance(turns := row.values.get("task"), list) and len(turns) > 1 and not spent:
            self.remark(
                row,
                "the task is a list, whose items are sent as one message. For a conversation, "
                "give each a role",
            )
        try:
            own = own_rubric(row, self.named, as_question="human" in self.ours)
        except BadInput as error:
            raise BadInput(f"{self.table.name}, row {row.number}, {error}") from None
        self.used |= own.columns
        for kind in sorted(conversation.left_out) if conversation else ():
            own.lose(f"content of the type {kind}", "no model is sent it")
        for column in {"task", "context", "reference", *self.named}.intersection(row.cells):
            if re.fullmatch(r"file://\S+", row.text(column)):
                cure = "put the file's text in the cell, or use `playground import`"
                own.lose(f"the file:// in column {column}", cure)
        for text in own.left_out:
            self.remark(row, f"left out: {text}")
        return replace(
            case,
            own_rubric=own.text,
            **self._own_columns(row, spent | own.columns),
        )

    def _conversation(self, row: TableRow, column: str) -> Conversation | None:
        try:
            conversation = conversation_in(row, column)
        except BadInput as error:
            raise self.table.refusal(row, column, str(error)) from None

        return conversation

    def split_off_answer(self, row: TableRow, case: Case) -> tuple[Case, Reply | None]:
        """The column `answer`, or else the assistant's last stretch in the conversation."""
        text = row.cells.get("answer")
        if not row.text("answer") and (found := case.without_answer())[1]:
            return found
        case, reply = case.without_answer(text)
        if case.without_closing_turn()[1] is not None:
            self.remark(row, FOLLOWS)
        return case, reply

    def _with_choices(self, row: TableRow, case: Case) -> Case:
        """Adds a multiple-choice question's options to the task, with the letters of its answer."""
        choices, marks = structured(row, "choices"), list(string.ascii_uppercase)
        labelled = isinstance(choices, dict) and {"text", "label"} <= set(choices)
        if labelled:
            choices, marks = choices["text"], choices["label"]
        elif isinstance(choices, list) and all(
            isinstance(c, dict) and {"text", "label"} <= set(c) for c in choices
        ):
            labelled, marks, choices = (
                True,
                [c["label"] for c in choices],
                [c["text"] for c in choices],
            )
        listed = isinstance(choices, list) and all(
            isinstance(c, str | int | float) for c in choices
        )
        if (
            not (listed and isinstance(marks, list) and 1 < len(choices) <= len(marks))
            or "choices" in self.named
        ):
            return case
        self.used.add("choices")
        self.remark(row, "the choices are added to the task, with letters")
        options = dict(zip(map(cell_text, marks), map(cell_text, choices), strict=False))
        task = case.task + "\n" + "".join(f"\n{mark}. {text}" for mark, text in options.items())
        right = case.reference
        if (
            right.isdecimal()
            and not labelled
            and (isinstance(row.values.get("reference"), int) or right not in options.values())
        ):
            if not 0 <= (position := int(right[:9]) - self._first_choice(row)) < len(options):
                raise self.table.refusal(
                    row, "reference", f"there is no choice number {right[:9]}."
                )
            right = marks[position]
            self.remark(
                row,
                f"the reference is read as a choice's number, from {self._first_choice(row)}",
            )
        return replace(case, task=task, reference=right)

    def _first_choice(self, row: TableRow) -> int:
        """Programs count from 0. A table whose numbers reach the last choice counts from 1."""
        return int(
            "0" not in self._references and str(len(structured(row, "choices"))) in self._references
        )

    @cached_property
    def _references(self) -> set[str]:
        whole = self.columns.unsampled or self.table
        theirs = [name for name, ours in self.columns.read_as.items() if ours == "reference"]
        return {row.text(name) for row in whole.rows for name in ("reference", *theirs)}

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
        marked = any(row.text("source") == MODEL_WRITTEN for row in self.table.rows[:1])
        self.columns.note_unused([*self.used, *self.named, *named, *["source"] * marked])


def _several(row: TableRow) -> tuple[str, ...]:
    """The right answers, where the reference is a list of texts."""
    listed = row.values.get("reference")
    if isinstance(listed, list) and listed[1:] and all(isinstance(each, str) for each in listed):
        return tuple(map(cell_text, listed))
    return ()


def with_defaults(case: Case, row: TableRow, defaults: Mapping[str, str | None]) -> Case:
    """Names a case of a set, and fills its empty `context` or `format`."""
    given: dict[str, Any] = {
        name: text for name, text in defaults.items() if text and not getattr(case, name)
    }
    return replace(case, name=row.text("id") or f"row {row.number}", **given)


def _answer_column(columns: Columns, named: Iterable[str]) -> str:
    """The column with a test set's old answers, unless the user has given it another use."""
    taken = {*named, *columns.mapping.values(), *columns.read_as}
    found = (name for name in ("answer", *USUAL_NAMES["answer"], "answer_a") if name not in taken)
    return next(filter(columns.has, found), "")


def holds_answers(columns: Columns, named: Iterable[str]) -> bool:
    """Whether the table has answers, other than those that the user takes as its references."""
    with notes_to(str):  # they come when it is read
        reader = CaseReader(copy.copy(columns), (*TEST_SET, "answer"), named)
    if _answer_column(columns, named) or any(
        "." in path for path, ours in reader.columns.read_as.items() if ours == "answer"
    ):
        return True
    # A conversation that ends on the user is a case to continue, unless somebody has rated it.
    split = Case.without_answer if reader.columns.has("human") else Case.without_closing_turn
    closing = (split(reader.read(row))[1] for row in reader.table.rows)
    return columns.mapping.get("reference") != "answer" and any(
        text is not None for text in closing
    )


def cases_in(
    columns: Columns, named: Iterable[str] = (), needs_task: bool = True, **defaults: str | None
) -> list[Case]:
    """The cases of a table, for an author to answer anew.

    An old answer is the reference if a person passed it, or if the user asks for one and nobody
    failed it.
    """
    reader = CaseReader(columns, TEST_SET, named)
    table, cases = reader.table, []
    answers, mapped = _answer_column(columns, named), columns.mapping.get("reference", "")
    rated = filter(None, columns.before_sampling("human"))
    graded = any(pass_or_fail(text) is None and text[0].isdigit() for text in rated)
    for row in table.rows:
        case, closing = reader.read(row).without_closing_turn()
        if needs_task and not case.request:
            raise _no_task(table, row)
        try:
            case = replace(case, format=format_named(row.text("format")))
        except BadInput as error:
            raise table.refusal(row, "format", str(error)) from None
        own = parse_own_rubric(case.own_rubric) if case.own_rubric else None
        asked = "reference" in reader.named or mapped == "answer" or (own and own.reads_reference)
        rating = None if graded else pass_or_fail(row.text("human"))
        if rating == 0 and mapped in ("answer", *USUAL_NAMES["answer"]):
            case = replace(
                case, reference="", references=(), columns=case.columns | {"reference": ""}
            )
        elif not case.reference and (old := closing or row.text(answers)) and (rating or asked):
            if rating != 0:
                reader.remark(row, "the old answer is the reference")
                reader.used |= {answers, "human"}
            case = replace(
                case, reference="" if rating == 0 else old, columns=case.columns | {"reference": ""}
            )
        cases.append(with_defaults(case, row, defaults))
    reader.finish(cases)
    return cases


def _no_task(table: Table, row: TableRow) -> BadInput:
    if "task" in table.columns:
        return table.refusal(row, "task", "it is empty.")
    if "messages" in table.columns:
        return table.refusal(
            row, "messages", "it should be a list of messages, each with a role and its content."
        )
    return WrongColumns(
        f"{table.name} has no column task, only: {one_line(', '.join(table.columns))}.",
        "Map one with --column task=NAME, or name the columns in a --template.",
    )


def typed_case(text: str, name: str = "The conversation") -> tuple[Case, str | None] | None:
    """A conversation as JSON or as typed turns, and its closing reply. None for any other text."""
    value = structured(TableRow(1, {"text": text}), "text")
    if isinstance(value, dict) and any(map(is_conversation, value.values())):
        row = value
    elif is_conversation(value) or read_transcript(text):
        row = {"messages": value or text}
    else:
        return None
    case, answer = case_of_object(row, name)
    return (case, answer) if answer else case.without_closing_turn()


def case_of_object(
    given: dict[str, Any], name: str, named: Iterable[str] = ()
) -> tuple[Case, str | None]:
    """The case that one row makes, with all of its conversation, and its column `answer`."""
    reader = CaseReader(Columns(table_of_objects([(1, given)], name)), (*CASE, "answer"), named)
    row = reader.table.rows[0]
    case = reader.read(row)
    if row.text("messages") and not case.request:
        raise BadInput(f"{name} should be a list of messages, each with a role and its content.")
    reader.finish([case])
    return replace(case, format=format_named(row.text("format"))), row.text("answer") or None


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


def take_sample(tables: Sequence[Columns], size: int, seed: int = 0) -> None:
    """Keeps so many rows of the tables, at random. Rows added later change little of it."""

    def lot(table: int, row: TableRow) -> str:
        """An answer is drawn with all of its raters' rows."""
        rated = ("id", "rater", "human", "note", *USUAL_NAMES["note"])
        cells = [cell for name, cell in row.cells.items() if name.partition(".")[0] not in rated]
        return digest([seed, table, cells if row.text("rater") and any(cells) else row.number])

    lots = [[lot(n, row) for row in each.table.rows] for n, each in enumerate(tables)]
    drawn = set(heapq.nsmallest(size, set().union(*lots)))
    for each, own in zip(tables, lots, strict=True):
        each.keep_rows([row for row, its in zip(each.table.rows, own, strict=True) if its in drawn])
