"""Where the learner stands in a lesson."""

from rich.text import Text

from playground.errors import BadInput
from playground.session.records import LessonStart
from playground.session.session import Session
from playground.teaching.lessons import parse_lesson
from playground.views.marks import ACCENT, GOOD, WARN, plain


def lesson_view(session: Session) -> Text:
    try:
        lesson = parse_lesson(session.all(LessonStart)[-1].text)
        step = lesson.step(session)
    except BadInput as error:
        return plain(f"! {error}", WARN)
    if step == len(lesson.steps):
        return plain(" ✓ Lesson complete ", f"bold reverse {GOOD}") + plain(f" {lesson.moral}")
    place = f" {lesson.title} · {step + 1} of {len(lesson.steps)} "
    return plain(place, f"bold reverse {ACCENT}") + plain(f" {lesson.steps[step].say}")
