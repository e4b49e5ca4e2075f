"""The ways to narrow a list of answers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from playground.calibration.holdout import holdout_of
from playground.debugging.labels import against_labels, label_on, said
from playground.review.kinds import kinds_of, point_of
from playground.review.listing import Listing, Row, Seen
from playground.review.tally import Tally
from playground.rubric.points import GRADE, PICK, Point
from playground.session.records import Answer, Kind
from playground.session.session import Session
from playground.text import one_line

MOST_VALUES = 12  # a column with more is filtered by typing NAME=VALUE


@dataclass(frozen=True)
class Filter:
    name: str
    keeps: Callable[[Row, Seen], object]
    reveals: bool = False  # it tells the critic's verdict, so a rating made under it is not blind
    point: Point | None = None
    order: Callable[[Seen], float] | None = None  # the highest come first


def disagrees(session: Session, seen: Seen) -> bool:
    rating = seen.rating
    if seen.verdict:
        pairs = against_labels(session, seen.verdict).values()
        value = said(seen.verdict, rating.about)
        whole = None not in (value, rating.value) and value != rating.value
        return whole or any(label.value != ours for label, ours in pairs)
    opinion = next(iter(seen.alone.opinions), None) if seen.alone else None
    same_point = seen.alone and seen.alone.about in (rating.about, PICK)
    return bool(opinion and same_point and rating.value not in (None, opinion.rating))


def how_wrong(session: Session, seen: Seen) -> float:
    """From 0 to 1: how far a grade or a score is off, or how sure the critic was."""
    rating, verdict = seen.rating, seen.verdict
    if not verdict:
        opinions = seen.alone.opinions if seen.alone else ()
        return max((each.probability or 1 for each in opinions), default=0)
    scale = verdict.rubric.scale
    if rating.about == GRADE and rating.value is not None and verdict.grade is not None:
        return abs(verdict.grade - rating.value) / max(1, max(scale) - min(scale))
    wrong = (
        finding.opinion.probability or 1
        for finding in verdict.findings
        if finding.opinion
        and (label := label_on(session, verdict, finding.about))
        and label.value != said(verdict, finding.about)
    )
    return max(wrong, default=abs((verdict.score or 0) / 10 - (rating.value or 0)))


def missing(point: Point, title: str) -> Filter:
    def keeps(_: Row, seen: Seen) -> bool:
        return bool(seen.verdict and said(seen.verdict, point) == 0)

    return Filter(f"Fails: {one_line(title, 60)}", keeps, True, point)


def of_kind(kind: Kind) -> Filter:
    return Filter(f"Noted as: {kind.name}", lambda _, s: s.answer and s.answer.id in kind.answers)


def _cells(row: Row) -> dict[str, str]:
    return {"id": row.case.name, "group": row.case.group, **row.case.columns}


def by_column(name: str, value: str) -> Filter:
    wanted = value.strip().casefold()
    return Filter(
        f"{name}={one_line(value, 40)}",
        lambda row, _: _cells(row).get(name, "").strip().casefold() == wanted,
    )


def typed(listing: Listing, text: str) -> Filter:
    """NAME=VALUE for a column, or else words to search for."""
    name, equals, value = text.partition("=")
    if equals and any(name.strip().lower() in _cells(row) for row in listing.rows):
        return by_column(name.strip().lower(), value)

    def keeps(row: Row, seen: Seen) -> bool:
        answers: list[Answer] = [seen.answer] if seen.answer else []
        answers = listing.session.pair_of(answers[0]) or answers if answers else []
        turns = [*row.case.turns, *(t for each in answers for t in (*each.steps, *each.later))]
        texts = [row.case.name, seen.rating.note, *(each.text for each in answers)]
        texts += [turn.text for turn in turns]
        texts += [f"{c.name} {c.arguments}" for turn in turns for c in turn.tool_calls]
        return text.casefold() in "\n".join(texts).casefold()

    return Filter(f"“{one_line(text, 40)}”", keeps)


def offered(listing: Listing, tally: Tally | None) -> list[Filter]:
    session, flipped = listing.session, tally.flipped if tally else set()
    holdout = holdout_of(session, {answer.id for row in listing.rows for answer in row.alike})
    held = set(holdout.held if holdout else ())  # an edit made for these is not tested by them

    def open_disagreement(_: Row, seen: Seen) -> bool:
        return bool(seen.answer and seen.answer.id not in held and disagrees(session, seen))

    found = [
        Filter("Unrated", lambda _, seen: seen.rating.value is None),
        Filter("Rated a fail", lambda _, seen: seen.rating.passed is False),
        Filter("Failed by the critic", lambda _, seen: seen.passed is False, True),
        Filter("Disagreeing", open_disagreement, True, order=partial(how_wrong, session)),
        Filter("Flipped", lambda row, _: row in flipped, True),
        Filter("With no verdict", lambda _, seen: seen.error),
    ]
    if listing.test_set:
        found.append(Filter("Unstable", lambda _, seen: 0 < (seen.passing or 0) < 1, True))
    found += [missing(bar.point, bar.title) for bar in (tally.bars if tally else ()) if bar.point]
    found += [of_kind(k) for k in kinds_of(session).values() if not point_of(session.rubric, k)]
    cells = Counter(pair for row in listing.rows for pair in row.case.columns.items() if pair[1])
    values = Counter(name for name, _ in cells)
    return found + [by_column(*pair) for pair in sorted(cells) if values[pair[0]] <= MOST_VALUES]
