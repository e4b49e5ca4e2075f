"""Takes a table, or another session, into a session as a set."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from playground.cases.case import Case
from playground.cases.columns import RATINGS, Columns
from playground.cases.reading import MODEL_WRITTEN, typed_table
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, note, notes_to
from playground.logs.reading import read_tables
from playground.rubric.rubric import NO_RUBRIC, Rubric, parse_rubric
from playground.session.reading import load_session
from playground.session.records import (
    TABLE_JUDGE,
    Answer,
    Calibration,
    CaseChosen,
    CaseRecord,
    Collection,
    CollectionEnd,
    Critique,
    Label,
    Learning,
    LessonStart,
    ProviderBatch,
    Rater,
    RubricVersion,
    ScoreRun,
    UnappliedEdit,
)
from playground.session.references import renumbered
from playground.session.session import Session
from playground.sets.members import answers_of, current_sets, is_rated
from playground.sets.rows import Entry, entries_in


@dataclass(frozen=True)
class Source:
    """A table or a session, and the file that it came from, if any."""

    content: Columns | Session
    name: str
    path: Path | None = None


def read_sources(
    paths: Sequence[Path],
    pairs: Sequence[str] = (),
    sample: int | None = None,
    seed: int | None = None,
) -> list[Source]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise BadInput("A file is named twice, which would count its rows twice.")
    sessions = [path for path in paths if path.suffix.lower() == ".toml"]
    tables = read_tables([p for p in paths if p not in sessions], RATINGS, pairs, sample, seed)
    return [
        Source(
            load_session(path) if path in sessions else tables[path], path.name or str(path), path
        )
        for path in paths
        if path in sessions or path in tables
    ]


def typed_ratings(text: str, name: str, rubric: Rubric) -> Source:
    """A table given as text, with every cell checked."""
    with notes_to(str):  # the notes come when it is added
        entries_in(typed_table(text, name, RATINGS), rubric)
    return Source(typed_table(text, name, RATINGS), name)


def add_test_set(session: Session, columns: Columns, cases: list[Case]) -> Collection:
    """The same cases again are the same set."""
    contents = [(case.name, case.content) for case in cases]
    for earlier in session.sets(logged=False):
        if [(case.name, case.content) for case in session.of(CaseRecord, earlier.id)] == contents:
            return earlier
    new = Collection(name=Path(columns.table.name).name, digest=columns.digest)
    return _add(session, new, list(map(Entry, cases)))


def add_answers(
    opened: OpenSession,
    source: Source,
    *,
    beside: Iterable[int] = (),
    replaces: Iterable[int] = (),
    **defaults: str | None,
) -> Collection:
    """Adds the source as a set. The same content from the same file is the same set.

    It replaces the sets in `replaces`, and an earlier set from the same file. It never replaces
    one of `beside`, the sets that it is tested with.
    """
    session, beside = opened.session, set(beside)
    folder = opened.file.path.parent if opened.file else Path()
    new = Collection(name=source.name, digest="", logged=True, source=_relative(source, folder))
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
    earlier = earlier or _moved(source, [c for c in current if c.id not in beside], folder)
    if any(c.name == new.name and c not in earlier for c in current):
        new = replace(new, name=str(source.path or source.name))
    if isinstance(source.content, Session):
        return _add_session(session, source.content, new, earlier, beside)
    entries = entries_in(
        source.content, session.rubric, **defaults
    )  # a bad cell leaves nothing behind
    new = replace(new, digest=source.content.digest)
    before = {old: list(_entries_of(session, old)) for old in earlier}
    for old in earlier:
        # The same cells can be read in another way: under another rubric, 1 and 0 may be grades.
        both = zip(before[old], entries, strict=False)
        if len(before[old]) == len(entries) and all(
            _as_read(session, a) == _as_read(session, b) for a, b in both
        ):
            return old
    corrected = [old for old in earlier if source.path and _share_a_row(before[old], entries)]
    if any(old.digest != new.digest for old in corrected):
        note(f"{new.name} has changed, and replaces its earlier copy in the session.")
    return _add(
        session, replace(new, replaces=tuple({*(old.id for old in corrected), *replaces})), entries
    )


def _moved(source: Source, sets: list[Collection], folder: Path) -> list[Collection]:
    """The sets that were read from this file before it was moved. It may have grown since.

    While the old file exists, the new one is a copy, which may be another rater's.
    """
    left = [c for c in sets if c.source and not c.name.startswith("a sample of ")]
    left = [c for c in left if not os.path.exists(folder / c.source)]
    if not (source.path and left and isinstance(source.content, Columns)):
        return []
    digests = set(source.content.table.digests_as_it_grew())
    return [c for c in left if c.digest in digests]


def add_sources(
    opened: OpenSession, sources: list[Source], **defaults: str | None
) -> tuple[int, ...]:
    """Adds each as a set. The session's own file stands for the sets that it has."""
    session = opened.session
    here = opened.file.path.resolve() if opened.file else None
    if any(source.path and source.path.resolve() == here for source in sources):
        if len(sources) > 1:
            raise BadInput("The session being continued cannot be mixed with other files.")
        last = session.all(Calibration)[-1:]
        rated = tuple(each.id for each in current_sets(session)) if session.all(Rater) else ()
        return last[0].collections if last else rated
    sets: tuple[int, ...] = ()
    for source in sources:
        sets += (add_answers(opened, source, beside=sets, replaces=(), **defaults).id,)
    return sets


def defaults_of(sources: list[Source]) -> tuple[Rubric, str | None]:
    """The rubric and critic to use if none is given: those of the first session file."""
    sessions = [each.content for each in sources if isinstance(each.content, Session)]
    if not sessions:
        return parse_rubric(NO_RUBRIC), None
    return sessions[0].rubric, sessions[0].setup.critic


def _relative(source: Source, folder: Path) -> str:
    """From the session's folder, so that it holds when both move, and names no home folder."""
    if source.path is None:
        return source.name
    try:
        return Path(os.path.relpath(source.path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return source.path.resolve().as_posix()


def _entries_of(session: Session, collection: Collection) -> Iterator[Entry]:
    for case in session.of(CaseRecord, collection.id):
        if answers := tuple(a for a in session.of(Answer, case.id) if a.origin == "log"):
            labels = tuple(x for x in session.of(Label, answers[0].id) if x.imported)
            recorded = (session.point_critique(answer, 0, TABLE_JUDGE) for answer in answers)
            yield Entry(case, answers, labels, tuple(filter(None, recorded)))


def _as_read(session: Session, entry: Entry) -> object:
    """What an entry says, whichever rubric version it was read under."""

    def rating(label: Label) -> object:
        version = label.rubric or session.version
        criterion = session.rubric_at(version).questions.get(label.about)
        value = (label.value == 1) == (criterion.expect == "yes") if criterion else label.value
        return session.identities(version)[label.about], value, label.rater, label.note

    case, said = entry.case, [critique.opinions for critique in entry.recorded]
    answers = [(a.text, a.steps, a.has_text, None if a.slot else a.length) for a in entry.answers]
    return case.name, case.group, case.content, answers, set(map(rating, entry.labels)), said


def _share_a_row(before: list[Entry], now: list[Entry]) -> bool:
    """A file that was overwritten with other answers altogether corrects nothing."""

    def marks(entries: list[Entry]) -> set[object]:
        names = {each.case.name for each in entries if not each.case.name.startswith("row ")}
        return {*names, *(tuple(answer.text for answer in each.answers) for each in entries)}

    return not marks(before).isdisjoint(marks(now))


def _add(session: Session, new: Collection, entries: list[Entry]) -> Collection:
    # An answer that a corrected table still holds keeps the labels that it was given here.
    kept: dict[object, list[Answer]] = defaultdict(list)
    for answer in reversed(answers_of(session, new.replaces) if new.replaces else []):
        kept[session.case_of(answer).content, answer.text].append(answer)
    by_model = any(each.case.columns.get("source") == MODEL_WRITTEN for each in entries)
    collection, version = session.add(replace(new, model_written=by_model)), session.version
    for entry in entries:
        case = session.add(CaseRecord(**entry.case.fields(), collection=collection.id))
        ids = [session.add(replace(answer, case=case.id)).id for answer in entry.answers]
        for label in entry.labels:
            session.add(replace(label, answer=ids[0], rubric=version))
        for id, critique in zip(ids, entry.recorded, strict=False):
            session.add(replace(critique, answer=id, rubric=version))
        if kept and ids and (same := kept.get((case.content, entry.answers[0].text))):
            old = same.pop().id
            given: list[Label | Critique] = [x for x in session.of(Label, old) if not x.imported]
            for record in [*given, *session.of(Critique, old)]:
                session.add(replace(record, id=0, answer=ids[0]))
    session.add(CollectionEnd(collection=collection.id))
    return collection


def _add_session(
    session: Session, other: Session, new: Collection, earlier: list[Collection], beside: set[int]
) -> Collection:
    """Copies another session's records, so its labels keep their rubric and its opinions count."""
    if not any(is_rated(other, answer) for answer in other.all(Answer)):
        raise BadInput(f"{new.name} holds no ratings: rate its drafts in the app first.")
    digest = hashlib.sha256("".join(map(repr, other.records)).encode()).hexdigest()[:24]
    if same := [old for old in earlier if old.digest == digest]:
        return same[0]
    # It replaces an earlier state of itself, and a table of ours of which it holds the same copy.
    theirs = {(each.name, each.digest) for each in other.sets(logged=True)}
    copies = [
        c for c in current_sets(session) if (c.name, c.digest) in theirs and c.id not in beside
    ]
    replaced = {id for each in other.sets(logged=True) for id in each.replaces}
    if left_out := dict.fromkeys(other.get(Collection, id).name for id in sorted(replaced)):
        new = replace(new, name=f"{new.name}, without its earlier {' and '.join(left_out)}")
    rubric, setup = session.rubric, session.setup
    replaces = tuple(each.id for each in (*earlier, *copies))
    collection = session.add(replace(new, digest=digest, from_session=True, replaces=replaces))
    ids: dict[int, int] = {}  # theirs to ours
    for record in other.records:
        if not isinstance(
            record,
            Calibration
            | ScoreRun
            | Learning
            | LessonStart
            | UnappliedEdit
            | CaseChosen
            | ProviderBatch,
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
    session.add(CollectionEnd(collection=collection.id))
    return collection
