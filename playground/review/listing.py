"""A set as a list of rows, and what one rubric version, critic and run make of each."""

import random
from dataclasses import dataclass, replace

from playground.debugging.grid import flips, judges
from playground.review.ratings import UNRATED, Rating, rating_of
from playground.rubric.points import PASS, PICK, Point
from playground.session.records import (
    TABLE_JUDGE,
    Answer,
    Calibration,
    CaseRecord,
    Collection,
    Critique,
    Label,
    PointCritique,
)
from playground.session.session import Session
from playground.session.verdict import Verdict
from playground.sets.members import alike_answers
from playground.test_sets.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class Row:
    case: CaseRecord
    alike: tuple[Answer, ...] = ()  # none in a test set, where each run has its own answer


@dataclass(frozen=True)
class Side:
    """One of two things that can be compared."""

    version: int
    critic: str
    run: Evaluation | None = None


@dataclass(frozen=True)
class Seen:
    """A row, from one side. A critic that has learned from its rating is seen as if it had not."""

    answer: Answer | None = None
    rating: Rating = UNRATED
    verdict: Verdict | None = None
    alone: PointCritique | None = None  # for a pair or a question of its own, or a table's judge
    error: str = ""
    passing: float | None = None  # the share of its repeats that pass, where it has several

    @property
    def passed(self) -> bool | None:
        if self.verdict:
            return self.verdict.passed
        opinion = next(iter(self.alone.opinions), None) if self.alone else None
        binary = opinion and opinion.ballot in ("yes", "no", "supported", "unsupported")
        return bool(opinion.rating) if opinion and binary else None

    @property
    def is_disputed(self) -> bool:
        """The rating and the critic differ on the answer as a whole, or on the pair."""
        if self.rating.about == PICK and self.alone and self.alone.opinions:
            return self.rating.value not in (None, self.alone.opinions[0].rating)
        return {self.passed, self.rating.passed} == {True, False}


def latest_set(session: Session) -> tuple[int, ...]:
    """The one that was last added to, rated or tested. The user's own drafts are no set."""
    for record in reversed(session.records):
        if isinstance(record, Calibration):
            return record.collections
        if isinstance(record, Label):
            record = session.get(Answer, record.answer)
        if isinstance(record, Answer):
            record = session.case_of(record)
        if isinstance(record, CaseRecord):
            id = record.collection
            while id and (outer := session.get(Collection, id).within):
                id = outer
            return (id,) if id in {each.id for each in session.sets()} else ()
    return ()


class Listing:
    """A log's rows come in a random order that stays, so that the first few are a fair sample."""

    def __init__(self, session: Session, sets: tuple[int, ...]) -> None:
        self.session, self.sets = session, sets
        first = session.get(Collection, sets[0]) if sets else None
        self.test_set = first if first and not first.logged and not sets[1:] else None
        self.logged = bool(first and not self.test_set)
        if self.test_set:
            self.rows = [Row(case) for case in session.of(CaseRecord, self.test_set.id)]
        else:
            alike = alike_answers(session, sets, session.rubric.columns)
            self.rows = [Row(session.case_of(each[0]), tuple(each)) for each in alike]
        if self.logged:  # the first stays first: it is on screen while the rest are read
            self.rows[1:] = random.Random(0).sample(self.rows[1:], len(self.rows[1:]))

    def seen(self, row: Row, side: Side) -> Seen:
        session, alike, error, passing = self.session, row.alike, "", None
        if side.run:
            result = side.run.result(row.case)
            alike, error = (result.draft,) if result.draft else (), result.error
            passing = result.passing if result.repeats else None
        if not alike:
            return Seen(error=error)
        answer, alone, verdict = alike[0], None, None
        if session.own_point(answer):
            alone = session.point_critique(answer, side.version, side.critic)
        else:
            verdict = session.verdict(answer, side.version, side.critic, unseen=True)
        if verdict and verdict.critique.ending == "cancelled":
            verdict = None  # it waits to be judged, like those that the critic had not reached
        if not (alone or verdict):
            alone = session.point_critique(answer, 0, TABLE_JUDGE)
        error = error or (verdict.error if verdict else alone.error if alone else "") or ""
        return Seen(answer, rating_of(session, alike), verdict, alone, error, passing)

    def flips(self, now: Seen, before: Seen) -> dict[Point, int]:
        """The points that differ, each with its earlier value."""
        found = flips(self.session, now.verdict, before.verdict)
        turned = None not in (now.passed, before.passed) and now.passed != before.passed
        return found | {PASS: int(bool(before.passed))} if turned else found

    def earlier(self, now: Side) -> list[Side]:
        """The other rubric versions and critics that have judged some of it, the latest first."""
        session = self.session
        answers = (a for row in self.rows for a in row.alike or session.rounds(row.case.id))
        used = {
            (each.rubric, each.critic)
            for answer in answers
            for each in session.of(Critique, answer.id)
            if not each.error
        }
        others = (j for j in judges(session) if j in used and j != (now.version, now.critic))
        return [replace(now, version=version, critic=critic) for version, critic in others]
