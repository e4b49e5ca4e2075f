"""Takes a table of cases into a session."""

import os
from dataclasses import replace
from pathlib import Path

from playground.errors import BadInput, nearest
from playground.files.reading import shipped
from playground.files.tables import Columns, Table, read_table
from playground.rubric.checks import format_named
from playground.session.records import Task

COLUMNS = ("id", "task", "format", "context", "reference", "source")
MODEL_WRITTEN = "model-written"


def read_cases(name: str | Path, renames: list[str] | None = None) -> Table:
    """The cases in a file, or those of a shipped test set."""
    path, starters = Path(name), shipped("cases", ".csv")
    if not os.path.exists(path) and not path.suffix and str(path) != "-":
        if path.name not in starters:
            raise BadInput(
                f"'{name}' is neither a file nor a shipped test set. {nearest(path.name, starters)}"
            )
        path = starters[path.name]
    columns = Columns.mapped(COLUMNS, renames or [])
    columns.require_renamed([table := read_table(path, columns)])
    return table


def cases_in(table: Table) -> list[Task]:
    if "task" not in table.columns:
        raise BadInput(
            f"{table.name} has no column task, only: {', '.join(table.columns)}. "
            "Map one with --column task=NAME."
        )
    cases = []
    for number, cells in table.rows:
        text = {column: cells.get(column, "").strip() for column in COLUMNS}
        if not text["task"]:
            raise table.refusal(number, "task", "it is empty.")
        try:
            format = format_named(text["format"])
        except BadInput as error:
            raise table.refusal(number, "format", str(error)) from None
        # A column of ours is kept here only while it is empty, to show that the table has it.
        own = {name: cell for name, cell in cells.items() if name == "source" or not text.get(name)}
        cases.append(
            Task(
                text=text["task"],
                context=text["context"],
                reference=text["reference"],
                format=format,
                name=text["id"] or f"row {number}",
                columns=own,
            )
        )
    return cases


def with_defaults(table: Table, **defaults: str | None) -> Table:
    """Fills a column's empty cells, or adds the column, for each default that is given."""
    given = {column: text for column, text in defaults.items() if text}
    rows = [
        (number, cells | {c: text for c, text in given.items() if not cells.get(c, "").strip()})
        for number, cells in table.rows
    ]
    return replace(table, rows=rows, columns=tuple(dict.fromkeys([*table.columns, *given])))
