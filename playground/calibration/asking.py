"""What a person is asked about an answer, in the app and on the rating page."""

from playground.rubric.points import GRADE, PASS, PICK, Point
from playground.rubric.rubric import NO_RUBRIC, Rubric
from playground.session.records import Answer
from playground.session.session import Session
from playground.session.verdict import GROUNDED

Choices = dict[str, tuple[str, int]]  # by the key to press: the words, and the label's value


def ways_to_rate(rubric: Rubric) -> dict[str, str]:
    ways = {"pass": "Pass or fail"}
    ways |= {"grade": "A grade"} if rubric.scale else {}
    return ways | ({"criteria": "Yes or no for each criterion"} if rubric.criteria else {})


def points_of(session: Session, answer: Answer, version: int, how: str) -> list[Point]:
    """An answer whose case brings the question has only that one."""
    if own := session.own_point(answer):
        return [own]
    return list(session.rubric_at(version).questions) if how == "criteria" else [Point(how)]


def question_on(
    session: Session, answer: Answer, version: int, about: Point
) -> tuple[str, Choices]:
    rubric = session.rubric_for(answer, version)
    if about == GRADE:
        digits = all(0 <= grade <= 9 for grade in rubric.scale)
        grades = sorted(rubric.scale.items())
        return "Which grade?", {str(n) if digits else f"({n})": (text, n) for n, text in grades}
    if about == PASS:
        return "Does it pass?", {"p": ("pass", 1), "f": ("fail", 0)}
    if about == PICK:
        asked = session.case_of(answer).columns.get("criterion") or "Which answer is better?"
        return asked, {"a": ("A", 0), "b": ("B", 1)}
    if not about.is_criterion:
        return session.case_of(answer).question or f"{GROUNDED}?", {"y": ("yes", 1), "n": ("no", 0)}
    criterion = rubric.questions[about]
    yes = int(criterion.expect == "yes")
    return criterion.question, {"y": ("yes", yes), "n": ("no", 1 - yes)}


def standards(rubric: Rubric) -> list[str]:
    """The rubric in words, for someone who rates a whole answer."""
    if rubric.text == NO_RUBRIC:
        return []
    listed = [check.title for check in rubric.checks]
    listed += [f"{c.question} (A good answer gets {c.expect}.)" for c in rubric.criteria]
    return listed + ([f"{GROUNDED}."] if rubric.grounded else [])
