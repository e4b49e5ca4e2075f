"""Puts each person's rating beside what the judge said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from playground.calibration.raters import Vote, alike_rows, latest, majority, rater_of
from playground.debugging.labels import said
from playground.rubric.rubric import Criterion
from playground.session.records import (
    Answer,
    Calibration,
    CaseRecord,
    Collection,
    Draft,
    Label,
    Row,
    RowAnswer,
)
from playground.session.session import Session
from playground.session.verdict import GROUNDED, Verdict
from playground.text import column_name, countable_words


@dataclass(frozen=True)
class Item:
    """A person's rating and the judge's. Either may be missing."""

    row: Row
    about: str  # `pass`, `grade`, or the identity of a criterion
    question: str  # empty for a rating of the whole answer
    human: float | None
    judge: float | None
    words: int | None
    seen: bool = False  # the person had the verdict in view
    verdict: Verdict | None = None
    answer: Answer | None = None
    error: str = ""
    group: str = ""
    expect: str = ""  # for a criterion of the rubric's, where 1 means met
    votes: tuple[Vote, ...] = ()  # `human` is their majority
    is_example: bool = False  # the rubric holds this answer as an example, so it is not scored

    @property
    def gap(self) -> float:
        return (self.judge or 0) - (self.human or 0)

    @property
    def key(self) -> tuple[object, ...]:
        return self.row.id, self.row.draft, self.about, self.seen


def own_row(draft: Draft) -> Row:
    """Treats one of the session's drafts as a row. Its ratings are its labels."""
    return Row(collection=0, name=f"draft #{draft.id}", kind="pass", draft=draft.id)


def rows_of(session: Session, collections: tuple[int, ...]) -> list[Row]:
    """The rows of these sets. For a test set, or for no set, each draft is a row."""
    rows: list[Row] = []
    for collection in collections or (None,):
        if collection and session.get(Collection, collection).kind == "ratings":
            rows += session.of(Row, collection)
        else:
            drafts = (
                d for case in session.of(CaseRecord, collection) for d in session.rounds(case.id)
            )
            rows += (own_row(draft) for draft in drafts if draft.ending == "complete")
    return rows


def set_name(session: Session, collections: tuple[int, ...]) -> str:
    return (
        " + ".join(session.get(Collection, c).name for c in collections) or "this session's drafts"
    )


def calibration_of(
    session: Session, collections: tuple[int, ...], recorded: bool, long_words: int | None = None
) -> Calibration:
    """The test of a set against the rubric and the critic in force, not yet recorded."""
    return Calibration(
        collections=collections,
        rubric=session.version,
        critic=session.setup.critic,
        recorded=recorded and any(row.recorded for row in rows_of(session, collections)),
        long_words=long_words,
    )


def row_answer_of(
    session: Session, test: Calibration, row: Row, swapped: bool = False
) -> RowAnswer | None:
    wanted = test.rubric, test.critic, swapped
    found = (
        a
        for a in reversed(session.of(RowAnswer, row.id))
        if (a.rubric, a.critic, a.swapped) == wanted
    )
    return next(found, None)


def entries_of(session: Session, test: Calibration) -> list[list[Row]]:
    """For each answer of the test, the rows that rate it. The first of them is the one judged."""
    named = session.rubric_at(test.rubric).columns
    return alike_rows(session, rows_of(session, test.collections), named)


def _votes_in(
    session: Session, test: Calibration, row: Row
) -> Iterator[tuple[tuple[str, bool], Vote]]:
    """A row's ratings and its draft's labels: by the point's identity, and whether seen."""
    draft, rater = session.get(Draft, row.draft) if row.draft else None, rater_of(session, row)
    givers = ((x.rater, x.blind) for x in (session.of(Label, draft.id) if draft else ()))
    for name, blind in sorted(set(givers), key=lambda giver: (not giver[1], giver[0])):
        assert draft
        for identity, label in session.labels(draft, blind, test.rubric, name).items():
            note = label.note if name else label.note or row.note
            yield (identity, not blind), Vote(name or rater, label.value or 0, note)
    rubric, identities = session.rubric_at(test.rubric), session.identities(test.rubric)
    for id, point in rubric.criterion_ids.items() if row.ratings else ():
        if (yes := row.ratings.get(column_name(id))) is not None:
            met = yes == (rubric.criteria[int(point[1:]) - 1].expect == "yes")
            yield (identities[point], False), Vote(rater, int(met), row.note)
    if row.human is not None:
        yield ("grade" if row.kind == "grade" else "pass", False), Vote(rater, row.human, row.note)


def items_of(session: Session, test: Calibration, rows: list[Row]) -> Iterator[Item]:
    """An item for each rated point of one entry. An unrated entry gives one with no rating."""
    row = rows[0]
    draft = session.get(Draft, row.draft) if row.draft else None
    words = countable_words(draft.text) if draft and row.words is None else row.words
    about = "grade" if row.kind == "grade" else "pass"
    given: dict[tuple[str, bool], list[Vote]] = {}
    for each in rows:
        for key, vote in _votes_in(session, test, each):
            given.setdefault(key, []).append(vote)
    rubric, identities = session.rubric_at(test.rubric), session.identities(test.rubric, draft)
    group = session.case_of(draft).group if draft else row.group
    abouts = {identity: about for about, identity in identities.items()}
    for (identity, seen), cast in (given or {(about, False): []}).items():
        question = {"criterion": row.criterion, "claims": GROUNDED}.get(row.kind, "")
        votes = latest(cast)
        human = majority([vote.value for vote in votes], identity == "grade")
        item = Item(row, identity, question, human, None, words, seen, group=group, votes=votes)
        if test.recorded and row.recorded:
            yield replace(item, judge=row.judge if identity == about else None)
        elif question:
            found = row_answer_of(session, test, row)
            answer = found.answer if found else None
            met = answer and (
                answer.value == "yes" if answer.value else all(c.supported for c in answer.claims)
            )
            yield replace(
                item,
                judge=None if met is None else int(bool(met)),
                answer=answer,
                error=found.error if found else "",
            )
        elif identity in abouts:  # a label on a criterion that is gone says nothing of this rubric
            point = abouts[identity]
            verdict = session.verdict(draft, test.rubric, test.critic) if draft else None
            part = rubric.parts.get(point) or (verdict.rubric.parts.get(point) if verdict else None)
            error = verdict and (
                verdict.error or ("A check vetoed it first." if verdict.vetoed else "")
            )
            yield replace(
                item,
                question=part.title if part else (GROUNDED if point == "claims" else ""),
                judge=said(verdict, point) if verdict else None,
                verdict=verdict,
                expect=part.expect if isinstance(part, Criterion) else "",
                error=error or "",
                is_example=bool(draft and rubric.holds_example(draft.text)),
            )


def pair_votes(session: Session, rows: list[Row]) -> tuple[Vote, ...]:
    rated = ((row, row.human) for row in rows)
    return latest(Vote(rater_of(session, row), slot) for row, slot in rated if slot is not None)


def picks_of(session: Session, test: Calibration, row: Row) -> tuple[int | None, int | None]:
    """The slot picked in the first order, and in the swapped one."""
    if test.recorded and row.recorded:
        return row.first, row.second
    found = [row_answer_of(session, test, row, swapped) for swapped in (False, True)]
    first, second = (int(a.answer.value == "b") if a and a.answer else None for a in found)
    return first, second
