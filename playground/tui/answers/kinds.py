"""Grouping the notes into kinds of failure, and accepting a kind as a criterion."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from rich.text import Text

from playground.errors import BadInput
from playground.review import kinds
from playground.review.grouping import can_propose, propose_kinds
from playground.session.records import Kind
from playground.text import count, encodable, one_line
from playground.tui.answers.judging import judge
from playground.tui.answers.layout import AnswersLayout
from playground.tui.answers.rating import change
from playground.tui.common import swap
from playground.tui.widgets.dialogs import Ask, Menu, Pick, Prompt
from playground.views.marks import ACCENT, GOOD, QUIET, plain

Step = Callable[[], Awaitable[object]]
LEAD = "enter gives a note its kind, and accepts, renames or merges a kind."
NO_KIND = "(no kind)"
MOST_NOTES = 300  # listed under one heading


def _notes(screen: AnswersLayout) -> dict[int, str]:
    """By answer. A failed one with no note stands as its own text."""
    now, found = screen.now, {}
    for seen in (screen.seen(row, now) for row in screen.listing.rows):
        if (
            seen.answer
            and not seen.rating.passed
            and (seen.rating.note or seen.rating.passed is False)
        ):
            found[seen.answer.id] = seen.rating.note or f"(no note) {seen.answer.text[:200]}"
    return found


def _menu(screen: AnswersLayout, notes: dict[int, str]) -> list[tuple[Text, Step | None]]:
    session, loose = screen.session, dict(notes)
    listed = [k for k in kinds.kinds_of(session).values() if not notes.keys().isdisjoint(k.answers)]
    waiting = [kind for kind in listed if not kinds.point_of(session.rubric, kind)]
    items: list[tuple[Text, Step | None]] = []

    def under(ids: list[int]) -> None:
        for id in ids[:MOST_NOTES]:
            items.append((plain(f"    {one_line(notes[id])}"), partial(_move, screen, notes, id)))

    for kind in listed:
        here = [id for id in kind.answers if loose.pop(id, None)]
        state = plain("  ✓ a criterion", GOOD) if kind not in waiting else Text()
        written = " (model-written)" if kind.model_written else ""
        about = plain(f"  {count(len(here), 'note')}  {kind.question}{written}", QUIET)
        items.append((plain(kind.name, "bold") + state + about, partial(_edit, screen, kind)))
        under(here)
    if loose:
        items.append((Text(f"In no kind: {len(loose):,}", "bold"), None))
        under(list(loose))
    first: list[tuple[Text, Step | None]] = []
    if waiting:
        said = f"▸ Accept {count(len(waiting), 'kind')}, for the critic to count"
        first.append((plain(said, ACCENT), partial(_accept, screen, waiting)))
    if len(loose) > 1:
        said = "▸ Have the author propose kinds"
        more = (
            " for the notes that have none"
            if can_propose(screen.engine)
            else " (needs a larger model)"
        )
        first.append((plain(said, ACCENT) + plain(more, QUIET), partial(_propose, screen, loose)))
    return first + items


async def group_notes(screen: AnswersLayout) -> None:
    screen.note.action_close(False)
    if not (notes := _notes(screen)):
        raise BadInput("There are no notes yet. Fail an answer with f, and say what is wrong.")
    at, version = 0, screen.session.version
    while items := _menu(screen, notes):
        menu = Menu("Kinds of failure", LEAD, [(text, bool(step)) for text, step in items], at)
        if (chosen := await screen.app.push_screen_wait(menu)) is None:
            break
        try:
            if (step := items[at := chosen][1]) and await step():
                break
            if isinstance(step, partial) and step.func is _move:  # on to the next without a kind
                after = [not step for _, step in _menu(screen, notes)]
                at = after.index(True) if any(after) else 0
        except BadInput as error:
            screen.playground.complain(str(error))
    if screen.session.version != version:
        await judge(screen)


async def _propose(screen: AnswersLayout, notes: dict[int, str]) -> None:
    app, session = screen.playground, screen.session
    if not can_propose(screen.engine):
        screen.notify("Sorting notes takes a larger model. Or press esc, and sort them by hand.")
        if not (await swap(screen, "author") and can_propose(screen.engine)):
            return
    await app.stop()
    async with app.job(session.setup.author, doing="The author is sorting the notes."):
        written = {id: note for id, note in notes.items() if not note.startswith("(no note)")}
        proposed = await propose_kinds(screen.engine, written)
    if not proposed:
        raise BadInput("The author found no kind. Give the notes their kinds by hand.")
    joined = (
        replace(old, id=0, at=None, answers=old.answers + new.answers)
        if (old := kinds.named(session, new.name)).answers
        else new
        for new in proposed
    )
    change(screen, screen.row, list(joined))


async def _move(screen: AnswersLayout, notes: dict[int, str], answer: int) -> None:
    session = screen.session
    choices = {k.name: count(len(k.answers), "note") for k in kinds.kinds_of(session).values()}
    title = f"The kind of “{one_line(notes[answer], 55)}”"
    picker = Pick(title, choices | {NO_KIND: ""}, typed="the name of a new kind")
    if name := await screen.app.push_screen_wait(picker):
        same = [id for id, note in notes.items() if note.casefold() == notes[answer].casefold()]
        kind = None if name == NO_KIND else kinds.named(session, name)
        change(screen, screen.row, list(kinds.moved(session, same, kind)))


def _is_a_question(text: str) -> None:
    if len(text.split()) < 2 and text.isascii():
        raise BadInput("Write a question that can be answered with yes or no.")


async def _worded(screen: AnswersLayout, kind: Kind) -> Kind | None:
    """With the question that the critic will be asked."""
    lead = (
        f"Which yes-or-no question finds “{kind.name}” in any answer? For example: Does the reply "
        "blame the customer?"
    )
    lead = screen.lesson().plain.strip() or lead  # the dialog would hide the lesson's step
    asked = Prompt(f"A question for “{kind.name}”", lead, kind.question, _is_a_question)
    if not (question := await screen.app.push_screen_wait(asked)):
        return None
    ask = Ask("When does an answer fail?", question, "It fails on a yes", "It fails on a no")
    if (chosen := await screen.app.push_screen_wait(ask)) is None:
        return None
    kind = replace(kind, id=0, at=None, question=encodable(question), model_written=False)
    kind = replace(kind, expect="yes" if chosen else "no")
    change(screen, screen.row, [kind])
    return kind


async def _accept(screen: AnswersLayout, waiting: list[Kind]) -> bool:
    ready = []
    for kind in waiting:
        if not (worded := kind if kind.question else await _worded(screen, kind)):
            return False
        ready.append(worded)
    await screen.playground.stop()
    kinds.accept(screen.engine, ready)
    screen.history.clear()
    return True


async def _edit(screen: AnswersLayout, kind: Kind) -> None:
    session, app = screen.session, screen.app
    choices = ["Rename it, or merge it into another", "Dissolve it: its notes get no kind"]
    if not kinds.point_of(session.rubric, kind):
        choices += ["Word its question", "Accept it as a criterion"]
    lead = (
        (kind.question or "It has no question yet.")
        if choices[2:]
        else "Its question is in the rubric: ctrl+o edits it."
    )
    chosen = await app.push_screen_wait(Ask(kind.name, lead, *reversed(choices)))
    match None if chosen is None else len(choices) - 1 - chosen:
        case 0:
            others = {name: "merge" for name in kinds.kinds_of(session) if name != kind.name}
            picker = Pick(f"Rename “{kind.name}”", others, typed="a new name")
            if name := await app.push_screen_wait(picker):
                change(screen, screen.row, list(kinds.renamed(session, kind, name)))
        case 1:
            change(screen, screen.row, list(kinds.moved(session, kind.answers, None)))
        case 2:
            await _worded(screen, kind)
        case 3:
            await _accept(screen, [kind])
