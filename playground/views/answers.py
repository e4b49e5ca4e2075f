"""A set's answers: their lines in a list, one in full, and what people and the critic say of it."""

from rich.console import Group, RenderableType
from rich.text import Text

from playground.cases.case import Case
from playground.review.kinds import kind_of
from playground.review.listing import Row, Seen
from playground.review.ratings import Rating
from playground.rubric.points import GRADE, PICK, QUESTION
from playground.session.records import TABLE_JUDGE, Answer
from playground.session.session import Session
from playground.text import digest, one_line, word_diff
from playground.views.conversation import Opened, folded, messages_view
from playground.views.markdown import markdown_view
from playground.views.marks import (
    ACCENT,
    COLOUR,
    QUIET,
    SYMBOL,
    WARN,
    diff_words,
    gist,
    lines,
    outcome,
    plain,
)
from playground.views.verdict import short_verdict, source

_WORDS = {True: "pass", False: "fail"}


def in_turn(session: Session, answer: Answer) -> list[Answer]:
    """A pair in the order that it is shown in, which is random, so that no slot is favoured."""
    return sorted(session.pair_of(answer), key=lambda each: digest([answer.case, each.text]))


def rating_words(session: Session, seen: Seen) -> str:
    rating, value = seen.rating, seen.rating.value
    if value is None or not seen.answer:
        return ""
    if rating.about == PICK:
        return _place(session, seen.answer, value)
    if rating.about == QUESTION:
        return ("no", "yes")[bool(value)]
    return f"{value:g}" if rating.about == GRADE else _WORDS[bool(value)]


def _place(session: Session, answer: Answer, slot: float) -> str:
    first = in_turn(session, answer)[0].slot == "AB"[int(slot)]
    return "1st" if first else "2nd"


def rating_cell(session: Session, seen: Seen) -> Text:
    passed = seen.rating.passed
    words = rating_words(session, seen)
    return (
        Text(words, "magenta" if passed is None else COLOUR[passed]) if words else Text("·", QUIET)
    )


def verdict_cell(session: Session, seen: Seen) -> Text:
    if seen.passing is not None and 0 < seen.passing < 1:
        return Text(f"~ {seen.passing:.0%}", WARN)
    if (passed := seen.passed) is not None:
        return Text(f"{SYMBOL[passed]} {_WORDS[passed]}", COLOUR[passed])
    if seen.alone and seen.alone.opinions and seen.answer:
        value = seen.alone.opinions[0].rating
        return Text(_place(session, seen.answer, value) if seen.answer.slot else f"{value:g}")
    return Text("?", WARN) if seen.error else Text("·", QUIET)


def gist_cell(row: Row, seen: Seen, width: int) -> Text:
    """The note if there is one, and else what tells the row from the others."""
    if seen.rating.note:
        return plain(one_line(seen.rating.note, width), "magenta")
    text = seen.answer.text if seen.answer else ""
    opening = next((turn.text for turn in row.case.messages if turn.role == "user"), "")
    said = opening or gist(row.case) if row.case.collection else text
    return plain(one_line((said or text or row.case.name)[: 4 * width], width))


def _heading(title: str, colour: str = QUIET) -> Text:
    return Text().append(f"▍{title}", f"bold {colour}")


def given_view(case: Case, opened: Opened, width: int) -> RenderableType:
    """All that came before the answer. Long texts other than the turns are one line that opens."""
    parts: list[RenderableType] = []
    texts = {"System": case.system, "Context": case.context, "Reference": case.reference}
    for number, (title, text) in enumerate(texts.items(), -3):
        is_open = opened if isinstance(opened, bool) else number in opened
        if text and (is_open or len(text) <= 3 * width):
            parts += [_heading(title), plain(f"{text}\n", QUIET)]
        elif text:
            line = plain(f"▸ {one_line(text, width - 2)}\n", QUIET)
            line.apply_meta({"tool_use": number})
            parts += [_heading(title), line]
    if case.task or case.messages:
        parts.append(messages_view(case.turns, opened, width=width, style="")[:-1])
    elif case.columns:
        parts.append(plain("".join(f"{name}: {cell}\n" for name, cell in case.columns.items())))
    return Group(*parts)


def answer_view(
    case: Case, answers: list[Answer], opened: Opened, width: int, other: Answer | None = None
) -> RenderableType:
    """One answer, or a pair. Where an `other` answer differs, it is shown as a word diff."""
    parts: list[RenderableType] = []
    for n, answer in enumerate(answers, 1):
        title = f" Answer {n} " if answers[1:] else " The answer "
        parts.append(Text("\n" * (n - 1)).append(title, f"bold reverse {ACCENT}"))
        if answer.steps:
            first = len(list(folded(case.turns)))
            steps = messages_view(answer.steps, opened, width=width, first=first, style="")
            parts.append(steps[steps.plain.index("\n") + 1 : -2])
        if other and other.text != answer.text:
            parts.append(diff_words(word_diff(other.text, answer.text)))
        elif answer.text.strip():
            parts.append(markdown_view(answer.text))
        else:
            parts.append(Text("(empty)" if answer.has_text else "(not in the file)", QUIET))
        if answer.later:
            parts += [Text(), messages_view(answer.later, False, width=width)[:-2]]
    return Group(*parts)


def rating_line(session: Session, seen: Seen) -> Text | None:
    rating: Rating = seen.rating
    if rating.value is None and not rating.note:
        return None
    most = f"{rating.agreeing} of {rating.raters} people" if rating.raters > 1 else "A person"
    who = "You" if rating.label else most
    said = ": ".join(filter(None, (rating_words(session, seen), rating.note)))
    kind = kind_of(session, seen.answer) if seen.answer else None
    return plain(f"⚑ {who} said {said}", "magenta") + plain(
        f" (kind: {kind.name})" if kind else "", QUIET
    )


def judged_view(session: Session, seen: Seen, *, roomy: bool = True) -> RenderableType:
    if seen.verdict:
        return short_verdict(session, seen.verdict, roomy=roomy)
    if not (seen.alone and seen.alone.opinions):
        return plain(seen.error, WARN) if seen.error else Text("Not judged yet.", QUIET)
    opinion = seen.alone.opinions[0]
    who = "The file's own judge" if seen.alone.critic == TABLE_JUDGE else "The critic"
    said = [plain(f"{'✗✓'[claim.supported]} {claim.claim}", QUIET) for claim in opinion.claims]
    reason = plain(opinion.reason, QUIET) if opinion.reason else None
    return lines(Text(f"{who}: ") + verdict_cell(session, seen), reason, *said)


def judged_title(session: Session, seen: Seen) -> Text:
    if not seen.verdict:
        return Text()
    by = plain(f" · {source(session, seen.verdict)}", f"not bold {QUIET}")
    return Text.assemble(outcome(seen.verdict), by)
