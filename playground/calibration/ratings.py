"""Takes people's ratings into a session, from a table or from another session."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from playground.errors import BadInput, nearest
from playground.files.tables import Columns, Table, parse_table, read_table
from playground.rubric.checks import format_named
from playground.rubric.rubric import Rubric
from playground.session.format import dump_record, load_session, renumbered
from playground.session.records import (
    Calibration,
    Collection,
    Draft,
    Label,
    LessonStart,
    Row,
    RubricVersion,
    Task,
)
from playground.session.session import Session
from playground.text import one_line, word_count

COLUMNS = (
    "id", "task", "context", "reference", "answer", "criterion", "human", "judge", "words",
    "answer_a", "answer_b", "first", "second", "format",
)  # fmt: skip
_WORDS = {
    **dict.fromkeys(("pass", "passed", "yes", "y", "true", "supported"), 1),
    **dict.fromkeys(("fail", "failed", "no", "n", "false", "unsupported"), 0),
}
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|average|mean):?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,6}([.,]\d+)?")
_WITHOUT = ", without its earlier "
Source = Table | tuple[str, Session]


def read_sources(paths: Sequence[Path], renames: Sequence[str] = ()) -> list[Source]:
    columns = Columns.mapped(COLUMNS, renames)
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadInput("A file is named twice, which would count its rows twice.")
    sources: list[Source] = [
        (str(path), load_session(path))
        if path.suffix.lower() == ".toml"
        else read_table(path, columns)
        for path in paths
    ]
    columns.require_renamed([source for source in sources if isinstance(source, Table)])
    return sources


def typed_ratings(text: str, name: str, rubric: Rubric) -> Table:
    """A table given as text, with every cell checked."""
    table = parse_table(text, name, Columns(COLUMNS, {}))
    list(parse_ratings(table, rubric))
    return table


def add_ratings(session: Session, source: Source) -> Collection:
    """The source as a set of the session's. The same content again is the same set."""
    if isinstance(source, Table):
        name, digest = Path(source.name).name, source.digest
    else:
        dumped = b"".join(map(dump_record, source[1].records))
        name, digest = Path(source[0]).name, hashlib.sha256(dumped).hexdigest()[:24]
        if left_out := dict.fromkeys(each.name for each in _superseded(source[1])):
            name += _WITHOUT + " and ".join(left_out)
    wanted = Collection(kind="ratings", name=name, digest=digest)
    known = [c for c in session.sets("ratings") if (c.name, c.digest) == (wanted.name, digest)]
    if not isinstance(source, Table):
        return known[0] if known else _merge(session, source[1], wanted)
    parsed = list(parse_ratings(source, session.rubric))  # so a bad cell leaves nothing behind
    for earlier in known:  # under another rubric, 1 and 0 may have been read in another way
        if [row.kind for row in session.of(Row, earlier.id)] == [row.kind for row, *_ in parsed]:
            return earlier
    collection = session.add(wanted)
    tasks: dict[tuple[str, ...], Task] = {}
    for row, task, answers in parsed:
        key = task.text, task.context, task.reference, task.format
        if answers and key not in tasks:
            tasks[key] = session.add(replace(task, collection=collection.id))
        ids = [session.add(Draft(task=tasks[key].id, text=a, origin="table")).id for a in answers]
        draft, other, *_ = *ids, None, None
        session.add(replace(row, collection=collection.id, draft=draft, other=other))
    return collection


def _holders(session: Session) -> dict[int, set[int]]:
    """For each set, those of the sessions that it came in with, which repeat its rated rows."""
    sets = session.sets("ratings")
    spans = [(c.id, row.id) for c in sets for row in session.of(Row, c.id)[:1]]
    return {c.id: {start for start, end in spans if start < c.id < end} for c in sets}


def _superseded(session: Session) -> list[Collection]:
    """The sets that have a corrected copy: later, of the same name, and most answers the same."""
    sets, tests, holders = session.sets("ratings"), session.all(Calibration), _holders(session)

    def material(row: Row) -> tuple[object, ...]:
        drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
        return row.criterion, *(text for d in drafts for text in (session.task_of(d).text, d.text))

    def contents(rows: list[Row]) -> set[tuple[object, ...]]:
        """Without answers, only the same rows with the same judge's ratings make a copy."""
        recorded = tuple((row.name, row.judge, row.first, row.second) for row in rows)
        return {material(row) for row in rows if row.draft} or {recorded}

    def rivals(old: int, new: int) -> bool:
        """Sets that were tested together, or came in with different sessions, both count."""
        ends = {new, *holders[new]}
        together = any(old in t.collections and ends & set(t.collections) for t in tests)
        return not together and holders[old] in (set(), holders[new])

    held = {c.id: contents(session.of(Row, c.id)) for c in sets}
    return [
        old
        for old, new in itertools.combinations(sets, 2)
        if old.name.partition(_WITHOUT)[0] == new.name.partition(_WITHOUT)[0]
        if 2 * len(held[old.id] & held[new.id]) > len(held[old.id]) and rivals(old.id, new.id)
    ]


def _merge(session: Session, other: Session, wanted: Collection) -> Collection:
    """Takes in another session, so that its labels keep their rubric and its answers count."""
    holders, replaced = _holders(other), {each.id for each in _superseded(other)}
    gone = {id for id, above in holders.items() if replaced & {id, *above}}
    rows = {row.draft: row for row in other.all(Row)}
    current = (r for r in other.all(Row) if r.collection not in gone and not holders[r.collection])
    rated = [row for row in current if row.human is not None or row.recorded]
    in_rows = {row.draft for row in rated}
    for id in dict.fromkeys(label.draft for label in other.all(Label)):
        row = rows.get(id) or own_row(other.get(Draft, id))
        if id not in in_rows and row.collection not in gone and other.labels(other.get(Draft, id)):
            rated.append(row)
    if not rated:
        raise BadInput(f"{wanted.name} holds no ratings: rate its drafts in the app first.")
    rubric, setup, collection = session.rubric, session.setup, session.add(wanted)
    ids = {0: 0}  # theirs to ours; a draft's own row is in collection 0
    for record in other.records:
        if not isinstance(record, Calibration | LessonStart):  # those would pass for our own
            copy = renumbered(record, ids)
            if isinstance(copy, Task):
                copy = replace(copy, collection=copy.collection or collection.id)
            ids[record.id] = session.add(replace(copy, id=len(session.records) + 1)).id
    if session.rubric.text != rubric.text:
        session.add(RubricVersion(text=rubric.text))
    session.add(replace(setup, id=0, at=None))
    for row in rated:
        session.add(replace(renumbered(row, ids), id=0, collection=collection.id))
    return collection


def own_row(draft: Draft) -> Row:
    """Treats one of the session's drafts as a row. Its ratings are its labels."""
    return Row(collection=0, name=f"draft #{draft.id}", kind="pass", draft=draft.id)


def parse_ratings(table: Table, rubric: Rubric) -> Iterator[tuple[Row, Task, list[str]]]:
    columns = set(table.columns)
    pairs = bool(columns & {"answer_a", "answer_b", "first", "second"})
    for both in ({"answer_a", "answer_b"}, {"first", "second"}):
        if len(both & columns) == 1:
            raise BadInput(
                f"{table.name} has the column {min(both & columns)}, but not {min(both - columns)}."
            )
    if pairs and columns & {"answer", "judge"}:
        raise BadInput(f"{table.name} mixes pairs and single answers: put them in two files.")
    graded = not pairs and _is_graded(table, rubric)
    grounded = any(
        cells.get(column, "").strip().lower().endswith("supported")
        for _, cells in table.rows
        for column in ("human", "judge")
    )
    for number, cells in table.rows:
        cell = _Cells(table, number, cells)
        if _SUMMARY.fullmatch(cell.text("id")):
            raise table.refusal(
                number, "id", f"'{cell.text('id')}' reads as a summary. Remove or rename the row."
            )
        row = Row(
            collection=0,
            name=cell.text("id") or f"row {number}",
            kind="pass",
            criterion=cell.text("criterion"),
            recorded=bool(columns & {"judge", "first"}),
        )
        if pairs:
            picks = {column: cell.slot(column) for column in ("human", "first", "second")}
            row = replace(
                row, kind="pair", human=picks["human"], first=picks["first"], second=picks["second"]
            )
        else:
            row = replace(
                row,
                kind="grade" if graded else cell.kind(grounded),
                human=cell.rating("human", graded),
                judge=cell.rating("judge", graded),
                words=cell.words(),
            )
        task = Task(
            text=cell.text("task"),
            context=cell.text("context"),
            reference=cell.text("reference"),
            format=cell.format(),
        )
        yield row, task, [cells[c] for c in ("answer", "answer_a", "answer_b") if c in columns]


def _is_graded(table: Table, rubric: Rubric) -> bool:
    """Whether most ratings are numbers other than 0 and 1, or fit the rubric's scale alone."""
    given = [
        cells.get(c, "").strip().lower() for _, cells in table.rows for c in ("human", "judge")
    ]
    numbers = [float(text.replace(",", ".")) for text in given if _NUMBER.fullmatch(text)]
    if len(numbers) <= sum(text in _WORDS for text in given):
        return False
    return not set(numbers) <= {0, 1} or (bool(rubric.scale) and set(numbers) <= set(rubric.scale))


class _Cells:
    def __init__(self, table: Table, number: int, cells: dict[str, str]) -> None:
        self._table, self._number, self._cells = table, number, cells

    def text(self, column: str) -> str:
        return self._cells.get(column, "").strip()

    def _refusal(self, column: str, wanted: str) -> BadInput:
        return self._table.refusal(
            self._number, column, f"'{one_line(self.text(column), 40)}' is not {wanted}"
        )

    def kind(self, grounded: bool) -> Literal["pass", "criterion", "claims"]:
        """What the row's yes or no is about. If the row does not say, the table decides."""
        said = f"{self.text('human')} {self.text('judge')}".lower()
        if "supported" in said:
            return "claims"
        if self.text("criterion"):
            return "criterion"
        return "claims" if grounded and "pass" not in said and "fail" not in said else "pass"

    def rating(self, column: str, graded: bool) -> float | None:
        if not (text := self.text(column).lower()):
            return None
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
        if graded and number is None:
            raise self._refusal(column, "a number, and the other ratings are grades.")
        if graded or number in (0, 1):
            return number
        if text not in _WORDS and any(map(str.isdigit, text)) and number is None:
            raise self._refusal(column, "a rating. Write a grade as its number alone.")
        if text not in _WORDS:
            raise self._refusal(column, f"a pass or a fail. {nearest(text, [*_WORDS, '1', '0'])}")
        return _WORDS[text]

    def slot(self, column: str) -> int | None:
        text = self.text(column).lower()
        if not text or (column == "human" and text == "tie"):
            return None
        if text not in ("a", "b"):
            raise self._refusal(column, "A or B.")
        return "ab".index(text)

    def words(self) -> int | None:
        if not (text := self.text("words")):
            return word_count(self._cells["answer"]) if "answer" in self._cells else None
        if not (whole := re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", text)):
            raise self._refusal("words", "a whole number.")
        return int(whole[1])

    def format(self) -> str:
        try:
            return format_named(self.text("format"))
        except BadInput:
            return ""  # in a table of ratings, a column of this name may mean anything
