"""What a rater is shown of one answer: what led to it, the answer or the pair, and questions."""

from collections.abc import Iterator, Sequence
from typing import Any

from playground.calibration.asking import Choices
from playground.cases.case import Case
from playground.cases.messages import Message
from playground.rubric.points import GRADE, PICK, Point
from playground.rubric.rubric import Rubric
from playground.session.records import Answer
from playground.text import digest
from playground.views.conversation import ToolUse, folded
from playground.web.markdown import as_html, is_embedded

Json = dict[str, Any]


def _images(turn: Message | None) -> list[str]:
    """One that would have to be fetched is empty."""
    return [image if is_embedded(image) else "" for image in turn.images] if turn else []


def _text(role: str, text: str) -> Json:
    return {"role": role, "text": text, "html": as_html(text)}


def _turns(messages: Sequence[Message]) -> Iterator[Json]:
    # Folding puts a word in the place of an image, so each spoken turn is looked up again.
    spoken = (m for m in messages if m.role != "tool" and (m.text or m.images or not m.tool_calls))
    for part in folded(messages):
        if isinstance(part, ToolUse):
            use = {"line": part.line(), "text": part.details, "failed": part.failed}
            yield {"role": "tool", **use, "images": _images(part.result)}
        else:
            turn = next(spoken)
            yield _text(turn.role, turn.text) | {"images": _images(turn)}


def given(case: Case) -> list[Json]:
    parts = [
        *([_text("context", case.context)] if case.context else []),
        *_turns(case.messages),
        *([_text("task", case.task)] if case.task and not case.messages else []),
    ]
    references = filter(None, case.references or [case.reference])
    return parts + [_text("reference", each) for each in references]


def answer_parts(answer: Answer) -> list[Json]:
    return [*_turns(answer.steps), _text("assistant", answer.text or "(empty)")]


def in_order_for(rater: str, pair: Sequence[Answer]) -> list[Answer]:
    """Random, and the same each time that this rater sees it."""
    return sorted(pair, key=lambda answer: digest([rater, answer.id]))


def question(
    about: Point, text: str, choices: Choices, rubric: Rubric, answers: Sequence[Answer]
) -> Json:
    if about == PICK:
        choices = {str(n): (f"answer {n}", int(a.slot == "B")) for n, a in enumerate(answers, 1)}
    listed = [
        {
            "key": key,
            "value": value,
            "words": f"{value}: {said}" if about == GRADE else said.title(),
        }
        for key, (said, value) in choices.items()
    ]
    return {
        "about": about,
        "text": text,
        "guidance": rubric.questions[about].guidance if about.is_criterion else "",
        "choices": [*listed, {"key": "c", "value": None, "words": "Can’t tell"}],
    }
