"""Puts each person's rating beside what the judge said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from playground.calibration.raters import Vote, latest, majority, rater_of
from playground.debugging.labels import said
from playground.rubric.points import CLAIMS, GRADE, PASS, QUESTION, Point
from playground.rubric.rubric import Criterion
from playground.session.records import (
    TABLE_JUDGE,
    Answer,
    Calibration,
    Label,
    Opinion,
    PointCritique,
)
from playground.session.session import Session
from playground.session.taught import log_length, on_criterion, taught
from playground.session.verdict import GROUNDED, Verdict
from playground.sets.members import Alike, alike_answers, answers_of


@dataclass(frozen=True)
class Item:
    """A person's rating and the judge's. Either may be missing."""

    answer: Answer
    name: str
    about: str  # the point's identity
    point: Point  # in the rubric that is tested
    human: float | None
    judge: float | None = None
    question: str = ""  # empty for a rating of the whole answer
    by_rubric: bool = True  # false where its case brings the question
    seen: bool = False  # the person had the verdict in view
    verdict: Verdict | None = None
    opinion: Opinion | None = None  # where the point was asked alone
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
        return self.answer.id, self.about, self.seen

    @cached_property
    def words(self) -> int | None:
        return self.answer.length


def calibration_of(
    session: Session, collections: tuple[int, ...], recorded: bool, long_words: int | None = None
) -> Calibration:
    """The test of a set against the current rubric and critic, not yet recorded."""
    answers = answers_of(session, collections) if recorded else []
    return Calibration(
        collections=collections,
        rubric=session.version,
        critic=session.setup.critic,
        recorded=any(session.point_critique(each, 0, TABLE_JUDGE) for each in answers),
        long_words=long_words,
    )


def entries_of(session: Session, test: Calibration) -> list[Alike]:
    return alike_answers(session, test.collections, session.rubric_at(test.rubric).columns)


def recorded_on(session: Session, test: Calibration, answer: Answer) -> PointCritique | None:
    """What the table's judge said, where that stands in for the critic."""
    return session.point_critique(answer, 0, TABLE_JUDGE) if test.recorded else None


def critique_alone(session: Session, test: Calibration, answer: Answer) -> PointCritique | None:
    return recorded_on(session, test, answer) or session.point_critique(
        answer, test.rubric, test.critic
    )


def _votes_on(
    session: Session, test: Calibration, answer: Answer
) -> Iterator[tuple[tuple[str, bool], Vote]]:
    """Its labels, by the point's identity and whether the verdict was seen."""
    labels = session.of(Label, answer.id)
    noted = next((label.note for label in labels if label.imported), "")
    for seen, imported, rater in sorted({(not x.blind, x.imported, x.rater) for x in labels}):
        for identity, label in session.labels(
            answer, not seen, test.rubric, rater, imported
        ).items():
            reading = session.lineage.reading(identity, label.rubric, test.rubric, imported)
            if reading.unclear and not seen:
                continue  # it may now mean either thing
            note = label.note or ("" if rater else noted)
            yield (identity, seen), Vote(rater_of(session, label), label.value or 0, note, imported)


def items_of(session: Session, test: Calibration, alike: Alike) -> Iterator[Item]:
    """An item for each rated point of one answer. An unrated one gives an item with no rating."""
    answer = alike[0]
    case, own, recorded = (
        session.case_of(answer),
        session.own_point(answer),
        recorded_on(session, test, answer),
    )
    given: dict[tuple[str, bool], list[Vote]] = {}
    for each in alike:
        for key, vote in _votes_on(session, test, each):
            given.setdefault(key, []).append(vote)
    points = {
        identity: point for point, identity in session.identities(test.rubric, answer).items()
    }
    unrated = own or (recorded.about if recorded else PASS)
    for (identity, seen), cast in (given or {(unrated, False): []}).items():
        if not (point := points.get(identity)):
            continue  # a label on a criterion that is gone says nothing of this rubric
        votes = latest(cast)
        human = majority([vote.value for vote in votes], point == GRADE)
        question = {QUESTION: case.question, CLAIMS: GROUNDED}.get(point, "")
        item = Item(
            answer,
            session.name_of(answer),
            identity,
            point,
            human,
            None,
            question,
            point != own,
            seen,
            group=session.group_of(answer),
            votes=votes,
        )
        if recorded or point == own:
            found = critique_alone(session, test, answer)
            opinion = next(iter(found.opinions), None) if found and found.about == point else None
            if opinion and point == QUESTION:
                evidence = on_criterion(session.features, Criterion(question=question), opinion)
                opinion = taught(
                    session.rubric_at(test.rubric),
                    evidence,
                    opinion,
                    log_length(answer),
                    session.row_key(answer),
                )
            yield replace(
                item,
                judge=opinion.rating if opinion else None,
                opinion=None if recorded else opinion,
                error=found.error if found else "",
            )
            continue
        verdict = session.verdict(answer, test.rubric, test.critic, unseen=True)
        rubric = session.rubric_at(test.rubric)
        part = rubric.parts.get(point) or (verdict.rubric.parts.get(point) if verdict else None)
        error = verdict and (
            verdict.error or ("A check vetoed it first." if verdict.vetoed else "")
        )
        yield replace(
            item,
            question=part.title if part else question,
            judge=said(verdict, point) if verdict else None,
            verdict=verdict,
            expect=part.expect if isinstance(part, Criterion) else "",
            error=error or "",
            is_example=answer.has_text and rubric.holds_example(answer.text),
        )


def picks_of(session: Session, test: Calibration, answer: Answer) -> tuple[int | None, int | None]:
    """The slot picked in a pair's first order, and in the swapped one."""
    found = (critique_alone(session, test, each) for each in session.pair_of(answer))
    first, second = (int(c.opinions[0].rating) if c and c.opinions else None for c in found)
    return first, second
