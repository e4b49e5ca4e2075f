"""What people have said of an answer as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

from playground.calibration.raters import majority
from playground.rubric.points import GRADE, PASS, PICK, Point
from playground.session.records import Answer, Label
from playground.session.session import Session


@dataclass(frozen=True)
class Rating:
    """The user's own or, where they gave none, what most other people said."""

    about: Point = PASS
    value: float | None = None
    passed: bool | None = None  # None for a pair, and for a grade where none is set to pass
    note: str = ""
    label: Label | None = None  # the user's own
    raters: int = 0
    agreeing: int = 0  # of those, how many gave this value


UNRATED = Rating()


def whole_point(session: Session, answer: Answer) -> Point:
    return session.own_point(answer) or PASS


def rating_of(session: Session, alike: Sequence[Answer]) -> Rating:
    given = [x for answer in alike for x in session.of(Label, answer.id) if not x.implied]
    if not given:
        return UNRATED
    latest = {(x.rater, x.imported, x.blind, x.about): x for x in given}
    standing = [x for x in latest.values() if x.value is not None or x.imported or x.rater]
    standing.sort(key=lambda x: (not (x.rater or x.imported), x.id))
    # One note for each person: their latest, with the user's own first.
    notes = {x.rater: x.note for x in standing if x.note}
    note = " / ".join(dict.fromkeys(reversed(notes.values())))
    points = whole_point(session, alike[0]), GRADE
    if not (whole := [x for x in standing if x.about in points and x.value is not None]):
        return Rating(note=note)
    last = whole[-1]
    own = None if last.rater or last.imported else last
    values = [x.value or 0 for x in whole if x.about == last.about]
    value = own.value if own else majority(values, last.about == GRADE)
    lowest = {GRADE: session.rubric.pass_grade, PICK: None}.get(last.about, 1)
    passed = None if value is None or lowest is None else value >= lowest
    note = own.note if own and (passed or own.note) else note
    return Rating(last.about, value, passed, note, own, len(values), values.count(value or 0))
