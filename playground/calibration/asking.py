"""What a person is asked about an answer, in the app and on the rating page."""

from playground.rubric.rubric import NO_RUBRIC, Rubric
from playground.session.records import Row
from playground.session.verdict import GROUNDED

Choices = dict[str, tuple[str, int]]  # by the key to press: the words, and the label's value


def ways_to_rate(rubric: Rubric) -> dict[str, str]:
    ways = {"pass": "Pass or fail"}
    ways |= {"grade": "A grade"} if rubric.scale else {}
    return ways | ({"criteria": "Yes or no for each criterion"} if rubric.criteria else {})


def points_of(rubric: Rubric, row: Row, how: str) -> list[str]:
    """The `about` of each question. A row with a question of its own has only that one."""
    if not row.by_rubric:
        return ["pass"]
    return list(rubric.criterion_ids.values()) if how == "criteria" else [how]


def question_on(rubric: Rubric, row: Row, about: str) -> tuple[str, Choices]:
    if about == "grade":
        digits = all(0 <= grade <= 9 for grade in rubric.scale)
        grades = sorted(rubric.scale.items())
        return "Which grade?", {str(n) if digits else f"({n})": (text, n) for n, text in grades}
    if about == "pass" and row.by_rubric:
        return "Does it pass?", {"p": ("pass", 1), "f": ("fail", 0)}
    if about == "pass":
        return row.criterion or f"{GROUNDED}?", {"y": ("yes", 1), "n": ("no", 0)}
    criterion = rubric.criteria[int(about[1:]) - 1]
    yes = int(criterion.expect == "yes")
    return criterion.question, {"y": ("yes", yes), "n": ("no", 1 - yes)}


def standards(rubric: Rubric) -> list[str]:
    """The rubric in words, for someone who rates a whole answer."""
    if rubric.text == NO_RUBRIC:
        return []
    listed = [check.title for check in rubric.checks]
    listed += [f"{c.question} (A good answer gets {c.expect}.)" for c in rubric.criteria]
    return listed + ([f"{GROUNDED}."] if rubric.grounded else [])
