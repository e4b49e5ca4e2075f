"""Rating the selected answer, and taking that back."""

from dataclasses import replace

from playground.calibration.asking import points_of, question_on, ways_to_rate
from playground.debugging.labels import said
from playground.errors import BadInput
from playground.review import kinds
from playground.review.listing import Row, Seen
from playground.review.ratings import whole_point
from playground.rubric.points import LEARNED, PASS, PICK, Point
from playground.session.records import Answer, Kind, Label
from playground.session.verdict import Verdict
from playground.text import encodable
from playground.tui.answers.layout import AnswersLayout
from playground.tui.verdict_actions import label_verdict
from playground.tui.widgets.dialogs import Ask
from playground.views.answers import in_turn


def _selected(screen: AnswersLayout) -> tuple[Seen, Answer]:
    screen.note.action_close(False)
    if not (seen := screen.seen(screen.row)).answer:
        raise BadInput("This case has no answer yet. ctrl+r runs the cases.")
    return seen, seen.answer


def _label(screen: AnswersLayout, about: Point, value: float, note: str = "") -> Label:
    """It is blind if no verdict on the answer was on the screen, here or under the last rating."""
    seen, answer = _selected(screen)
    unjudged = not (seen.verdict or seen.alone)
    earlier = seen.rating.label
    blind = screen.hides(seen) or (unjudged and (not earlier or earlier.blind))
    blind = blind and answer.id not in screen.playground.revealed
    drawn = screen.listing.logged and not (screen.filter or screen.other)
    return Label(
        answer=answer.id,
        rubric=screen.session.version,
        about=about,
        value=value,
        note=encodable(note),
        blind=blind,
        chosen="random" if drawn else "",
    )


def change(
    screen: AnswersLayout, row: Row, records: list[Kind | Label], *, more: bool = False
) -> None:
    """One step that undo takes back or, with `more`, the rest of the last step."""
    undoing = kinds.undoing(screen.session, records)
    screen.history.append((row, undoing + (screen.history.pop()[1] if more else [])))
    kinds.keep(screen.engine, records)


def undo(screen: AnswersLayout) -> None:
    screen.note.action_close(False)
    if not screen.history:
        raise BadInput("There is nothing to undo.")
    row, records = screen.history.pop()
    kinds.keep(screen.engine, records)
    if row in screen.shown:
        screen.table.row = screen.shown.index(row)


def _whole(screen: AnswersLayout) -> Point:
    if (point := whole_point(screen.session, _selected(screen)[1])) == PICK:
        raise BadInput("This is a pair: press 1 or 2 for the better answer.")
    return point


def rate_pass(screen: AnswersLayout) -> None:
    label = _label(screen, _whole(screen), 1)
    change(screen, screen.row, [label, *kinds.moved(screen.session, [label.answer], None)])
    screen.move_on(screen.table.row)
    screen.draw()


def rate_fail(screen: AnswersLayout) -> None:
    session, (seen, answer), row, at = (
        screen.session,
        _selected(screen),
        screen.row,
        screen.table.row,
    )
    label = _label(screen, _whole(screen), 0, seen.rating.note)
    old = kinds.kind_of(session, answer)

    def done(note: str, name: str, go_on: bool) -> None:
        kind = kinds.named(session, name) if name else None
        moves = kinds.moved(session, [answer.id], kind) if kind != old else []
        change(screen, row, [replace(label, note=encodable(note)), *moves])
        screen.set_focus(screen.table)
        if go_on:
            screen.move_on(at)
        screen.draw()

    # The rating is made when the note is done, so that the verdict stays hidden until then.
    screen.note.open(seen.rating.note, old.name if old else "", kinds.kinds_of(session), done)


def prefer(screen: AnswersLayout, place: int) -> None:
    if not (answer := _selected(screen)[1]).slot:
        raise BadInput("This is no pair: press p for pass, or f for fail.")
    slot = in_turn(screen.session, answer)[place].slot
    change(screen, screen.row, [_label(screen, PICK, "AB".index(slot))])
    screen.move_on(screen.table.row)


async def rate_in_detail(screen: AnswersLayout) -> None:
    """A grade, or a yes or no for each criterion."""
    session, answer, labels = screen.session, _selected(screen)[1], list[Kind | Label]()
    ways = {how: words for how, words in ways_to_rate(session.rubric).items() if how != "pass"}
    if not ways or session.own_point(answer):
        raise BadInput("This takes a rubric with criteria or a scale.")
    ask = Ask("Rate in detail", "How?", *ways.values())
    if (chosen := await screen.app.push_screen_wait(ask) if len(ways) > 1 else 0) is None:
        return
    for point in points_of(session, answer, session.version, list(ways)[chosen]):
        question, choices = question_on(session, answer, session.version, point)
        words = (w if key in "yn" else f"{key}: {w}" for key, (w, _) in choices.items())
        if (n := await screen.app.push_screen_wait(Ask("Your rating", question, *words))) is None:
            break
        labels.append(_label(screen, point, list(choices.values())[n][1]))
    if labels:
        change(screen, screen.row, labels)
        screen.move_on(screen.table.row)


async def answer_the_critic(screen: AnswersLayout, agree: bool) -> None:
    """On the filter's criterion, or the only one, or else on one that the user picks."""
    session, (seen, _), row = screen.session, _selected(screen), screen.row
    if screen.hides(seen) or not (verdict := seen.verdict):
        raise BadInput("No verdict is on view. Rate the answer with p or f.")
    found = {f.about: f for f in verdict.findings if not f.check and f.met is not None}
    found.pop(LEARNED, None)  # that is the verdict as a whole
    point = screen.filter and screen.filter.point
    if not point and len(found) > 1:
        choices = (f"{'Passes' if f.met else 'Fails'}: {f.title}" for f in found.values())
        lead = f"Where is the critic {'right' if agree else 'wrong'}?"
        ask = Ask("I agree" if agree else "I disagree", lead, *choices, "The verdict as a whole")
        if (chosen := await screen.app.push_screen_wait(ask)) is None:
            return
        point = [*found, PASS][chosen]
    point = point or next(iter(found), PASS)
    if undoing := await label_verdict(screen, verdict, point, agree=agree):
        screen.history.append((row, undoing))
        if session.rubric.learned and not agree:
            screen.notify(_what_was_learned(screen, verdict, point))


def _what_was_learned(screen: AnswersLayout, before: Verdict, point: Point) -> str:
    now = screen.session.verdict(screen.session.answer_of(before))
    if now and said(now, point) != said(before, point):
        return (
            "The critic now agrees with you. To keep its agreement honest, this row goes on "
            "showing what it says without your label."
        )
    return (
        "Your label is kept, but has not changed the critic's mind yet. Rate more answers of this "
        "kind, or reword the question with ctrl+o."
    )


def toggle_blind(screen: AnswersLayout) -> None:
    screen.blind = not screen.blind
