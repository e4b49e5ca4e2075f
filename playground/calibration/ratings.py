"""Takes people's ratings into a session, from a table or from another session."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from playground.calibration.items import own_row
from playground.calibration.rows import RatedRow, rated_rows
from playground.cases.columns import RATINGS, Columns
from playground.cases.reading import read_tables, typed_table
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, note, notes_to
from playground.rubric.rubric import Rubric
from playground.session.reading import load_session
from playground.session.records import (
    Calibration,
    CaseChosen,
    CaseRecord,
    Collection,
    Draft,
    Label,
    LessonStart,
    ProviderBatch,
    Row,
    RubricVersion,
    UnappliedEdit,
)
from playground.session.references import renumbered
from playground.session.session import Session


@dataclass(frozen=True)
class Source:
    """A table of ratings or a session, and the file that it came from, if any."""

    content: Columns | Session
    name: str
    path: Path | None = None


def read_sources(paths: Sequence[Path], pairs: Sequence[str] = ()) -> list[Source]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadInput("A file is named twice, which would count its rows twice.")
    is_session = {path: path.suffix.lower() == ".toml" for path in paths}
    tables = iter(read_tables([path for path in paths if not is_session[path]], RATINGS, pairs))
    return [
        Source(load_session(path) if is_session[path] else next(tables), path.name, path)
        for path in paths
    ]


def typed_ratings(text: str, name: str, rubric: Rubric) -> Source:
    """A table given as text, with every cell checked."""
    with notes_to(str):  # the notes come when it is added
        rated_rows(typed_table(text, name, RATINGS), rubric)
    return Source(typed_table(text, name, RATINGS), name)


def add_ratings(
    opened: OpenSession, source: Source, *, beside: Iterable[int] = (), replaces: Iterable[int] = ()
) -> Collection:
    """Adds the source as a set. The same content from the same file is the same set.

    It replaces the sets in `replaces`, and an earlier set from the same file. It never replaces
    one of `beside`, the sets that it is tested with.
    """
    session, beside = opened.session, set(beside)
    folder = opened.file.path.parent if opened.file else Path()
    new = Collection(kind="ratings", name=source.name, digest="", source=_relative(source, folder))
    current = current_sets(session)
    # Sets of format 1 have a name and no source.
    earlier = [
        c
        for c in current
        if c.id not in beside
        and (
            c.source == new.source
            or (not c.source and c.name.partition(", without ")[0] == new.name)
        )
    ]
    if any(c.name == new.name and c not in earlier for c in current):
        new = replace(new, name=str(source.path or source.name))
    if isinstance(source.content, Session):
        return _add_session(session, source.content, new, earlier, beside)
    rows = rated_rows(source.content, session.rubric)  # first, so a bad cell leaves nothing behind
    new = replace(new, digest=source.content.digest, size=len(rows))
    for old in earlier:
        if old.digest == new.digest and _read_alike(session, old, rows):
            return old
    corrected = [old.id for old in earlier if source.path and _share_a_row(session, old, rows)]
    if corrected:
        note(f"{new.name} has changed, and replaces its earlier copy in the session.")
    return _add_table(session, replace(new, replaces=tuple({*corrected, *replaces})), rows)


def _relative(source: Source, folder: Path) -> str:
    """From the session's folder, so that it holds when both move, and names no home folder."""
    if source.path is None:
        return source.name
    try:
        return Path(os.path.relpath(source.path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return source.path.resolve().as_posix()


def current_sets(session: Session) -> list[Collection]:
    """The sets of ratings that count: not replaced, and not part of another set."""
    sets = session.sets("ratings")
    replaced = {id for each in sets for id in each.replaces}
    return [each for each in sets if each.id not in replaced and not each.within]


def _material(session: Session, row: Row) -> tuple[str, ...]:
    drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
    return (session.case_of(drafts[0]).request, *(d.text for d in drafts)) if drafts else ()


def _read_alike(session: Session, old: Collection, rows: list[RatedRow]) -> bool:
    """The same cells can be read in another way: under another rubric, 1 and 0 may be grades."""
    before = [
        (r.kind, r.judge, r.ratings, r.rater, _material(session, r))
        for r in session.of(Row, old.id)
    ]
    now = [
        (
            r.row.kind,
            r.row.judge,
            r.row.ratings,
            r.row.rater,
            (r.case.request, *r.answers) if r.answers else (),
        )
        for r in rows
    ]
    return before == now


def _share_a_row(session: Session, old: Collection, rows: list[RatedRow]) -> bool:
    """A file that was overwritten with other answers altogether corrects nothing."""
    before = session.of(Row, old.id)
    answers = {_material(session, row)[1:] for row in before}
    ids = {row.name for row in before if not row.name.startswith("row ")}
    return any(tuple(each.answers) in answers or each.row.name in ids for each in rows)


def _add_table(session: Session, new: Collection, rows: list[RatedRow]) -> Collection:
    # An answer that the corrected copy still holds keeps its draft, with its labels and verdicts.
    kept: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in (row for id in new.replaces for row in reversed(session.of(Row, id))):
        for draft in (session.get(Draft, id) for id in (row.other, row.draft) if id):
            kept[session.case_of(draft).content, draft.text].append(draft.id)
    collection = session.add(new)
    cases: dict[str, CaseRecord] = {}
    for each in rows:
        content, ids = each.case.content, []
        for answer in each.answers:
            if kept[content, answer]:
                ids.append(kept[content, answer].pop())
                continue
            if content not in cases:
                cases[content] = session.add(
                    CaseRecord(**each.case.fields(), collection=collection.id)
                )
            ids.append(session.add(Draft(case=cases[content].id, text=answer, origin="table")).id)
        first, other, *_ = *ids, None, None
        session.add(replace(each.row, collection=collection.id, draft=first, other=other))
    return collection


def _rated_in(other: Session) -> list[Row]:
    """A session's ratings: those of its current tables, and its labels on any other draft."""
    current = {each.id for each in current_sets(other)}
    counted = set(current)
    for each in other.sets("ratings"):
        if each.within in counted and not any(each.id in c.replaces for c in other.all(Collection)):
            counted.add(each.id)
    rows = {row.draft: row for row in other.all(Row)}
    rated = [
        r
        for r in other.all(Row)
        if r.collection in current and (r.human is not None or r.recorded or r.ratings)
    ]
    in_rows = {row.draft for row in rated}
    for draft in (other.get(Draft, id) for id in dict.fromkeys(x.draft for x in other.all(Label))):
        row = rows.get(draft.id) or own_row(draft)
        labelled = other.labels(draft) or any(label.rater for label in other.of(Label, draft.id))
        if draft.id not in in_rows and row.collection in {0, *counted} and labelled:
            rated.append(row)
    return rated


def _add_session(
    session: Session, other: Session, new: Collection, earlier: list[Collection], beside: set[int]
) -> Collection:
    """Copies another session's records, so its labels keep their rubric and its answers count."""
    if not (rated := _rated_in(other)):
        raise BadInput(f"{new.name} holds no ratings: rate its drafts in the app first.")
    digest = hashlib.sha256("".join(map(repr, other.records)).encode()).hexdigest()[:24]
    if same := [old for old in earlier if old.digest == digest]:
        return same[0]
    # It replaces an earlier state of itself, and a table of ours of which it holds the same copy.
    theirs = {(each.name, each.digest) for each in other.sets("ratings")}
    copies = [
        c for c in current_sets(session) if (c.name, c.digest) in theirs and c.id not in beside
    ]
    replaced = {id for each in other.sets("ratings") for id in each.replaces}
    if left_out := dict.fromkeys(other.get(Collection, id).name for id in sorted(replaced)):
        new = replace(new, name=f"{new.name}, without its earlier {' and '.join(left_out)}")
    rubric, setup = session.rubric, session.setup
    replaces = tuple(each.id for each in (*earlier, *copies))
    collection = session.add(replace(new, digest=digest, size=len(rated), replaces=replaces))
    ids = {0: 0}  # theirs to ours; a draft's own row is in collection 0
    for record in other.records:
        if not isinstance(
            record, Calibration | LessonStart | UnappliedEdit | CaseChosen | ProviderBatch
        ):
            copy = renumbered(record, ids)
            if isinstance(copy, CaseRecord):
                copy = replace(copy, collection=copy.collection or collection.id)
            elif isinstance(copy, Collection):
                copy = replace(copy, within=copy.within or collection.id)
            ids[record.id] = session.add(replace(copy, id=len(session.records) + 1)).id
    if session.rubric.text != rubric.text:
        session.add(RubricVersion(text=rubric.text))
    session.add(replace(setup, id=0, at=None))
    for row in rated:
        session.add(replace(renumbered(row, ids), id=0, collection=collection.id))
    return collection
