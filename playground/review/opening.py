"""Takes a file into a session: as a log if it holds answers, and else as a test set."""

import itertools
from pathlib import Path

from playground.cases.columns import RATINGS, Columns
from playground.cases.reading import holds_answers, typed_table
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, notes_to
from playground.rubric.rubric import Rubric
from playground.session.records import Collection
from playground.sets.adding import Source, add_answers
from playground.sets.rows import Entry, entries_in
from playground.test_sets.running import add_cases

_RATED = {"human", "judge", "first", "answer_a"}
LONGEST_LINE = 2**20


def add_set(opened: OpenSession, source: Source, beside: tuple[int, ...] = ()) -> Collection:
    table, session = source.content, opened.session
    unrated = isinstance(table, Columns) and not (beside or _RATED & set(table.table.columns))
    if unrated and isinstance(table, Columns) and not holds_answers(table, session.rubric.columns):
        return add_cases(session, table, needs_task=False)
    return add_answers(opened, source, beside=beside)


def first_entry(path: Path, rubric: Rubric) -> Entry | None:
    """That of a file with one conversation to a line, to show while the rest is read."""
    if path.suffix.lower() not in (".jsonl", ".ndjson") or not path.is_file():
        return None
    try:
        with path.open(encoding="utf-8-sig") as file, notes_to(str):
            lines = itertools.islice(iter(lambda: file.readline(LONGEST_LINE), ""), 2)
            entries = entries_in(typed_table("".join(lines), path.name, RATINGS), rubric)
    except (OSError, UnicodeError, BadInput):  # reading it whole says what is wrong
        return None
    return entries[0] if entries[1:] and entries[0].answers[0].has_text else None
