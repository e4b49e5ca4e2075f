"""One answer of a set in an outline, with what people and the critic said. Long texts are cut."""

from collections.abc import Collection, Iterator

from playground.exchange.pieces import Block, Diff, Heading, Line, Piece
from playground.review.listing import Row, Seen
from playground.rubric.points import Point
from playground.session.records import Answer, Label
from playground.session.session import Session
from playground.text import line_diff, one_line, shared_start, word_diff
from playground.views.answers import in_turn, rating_words

LONGEST_ANSWER, LONGEST_REMARK = 800, 300  # characters
MOST_REMARKS = 5  # on one answer


def name_of(row: Row) -> str:
    return one_line(row.case.name or row.case.task, 60)


def _cut(text: str, start: int = 0) -> str:
    end = start + LONGEST_ANSWER
    return "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)


def shown(session: Session, row: Row, seen: Seen, earlier: Answer | None = None) -> Iterator[Piece]:
    """What was last asked, and the answer. Where an `earlier` one differs, it is a diff."""
    yield Heading(4, name_of(row))
    asked = [turn.text for turn in row.case.messages if turn.role == "user"] or [row.case.task]
    if asked[-1]:
        yield Line(f"Asked: {one_line(asked[-1], LONGEST_REMARK)}")
    if not (answer := seen.answer):
        return
    if earlier and earlier.text != answer.text:
        start = max(0, shared_start([earlier.text, answer.text]) - LONGEST_ANSWER // 2)
        old, new = _cut(earlier.text, start), _cut(answer.text, start)
        yield Diff(word_diff(old, new), line_diff(old, new))
    else:
        yield from (Block(_cut(a.text)) for a in in_turn(session, answer) or [answer] if a.text)


def notes_on(session: Session, row: Row, seen: Seen) -> list[str]:
    """Each person's latest note on each point."""
    answers = row.alike or filter(None, [seen.answer])
    given = (x for answer in answers for x in session.of(Label, answer.id) if not x.implied)
    latest = {(x.rater, x.imported, x.blind, x.about): x for x in given}.values()
    notes = (
        f"{one_line(x.rater, 40) or 'Note'}: {one_line(x.note, LONGEST_REMARK)}"
        for x in latest
        if x.note and (x.value is not None or x.imported)
    )
    return list(dict.fromkeys(notes))[:MOST_REMARKS]


def rated_as(session: Session, seen: Seen) -> str:
    words, raters = rating_words(session, seen), seen.rating.raters
    return words and f"Rated {words}" + (f" ({raters} ratings)" if raters > 1 else "")


def remarks(session: Session, row: Row, seen: Seen, points: Collection[Point]) -> Iterator[Piece]:
    """People's rating and notes, then the critic's reason and quote on these points."""
    if rated := rated_as(session, seen):
        yield Line(rated, seen.rating.passed)
    yield from map(Line, notes_on(session, row, seen))
    findings = [f for f in seen.verdict.findings if f.about in points] if seen.verdict else []
    for finding in findings[:MOST_REMARKS]:
        if finding.reason:
            yield Line(f"The critic: {one_line(finding.reason, LONGEST_REMARK)}")
        if finding.opinion and finding.opinion.quote:
            yield Line(f"The critic quotes: “{one_line(finding.opinion.quote, LONGEST_REMARK)}”")
