"""What the user can say about a verdict, on any screen that shows one."""

from rich.console import Group, RenderableType
from rich.text import Text

from playground.debugging import labels
from playground.errors import BadInput
from playground.review import kinds
from playground.rubric.points import LEARNED, PASS, Point
from playground.session.records import Critique, Kind, Label, SignOff
from playground.session.verdict import Verdict
from playground.text import encodable, one_line
from playground.tui.page import Page
from playground.tui.round_page import RoundPage
from playground.tui.widgets.dialogs import Ask, Prompt
from playground.views.marks import plain
from playground.views.verdict import verdict_view


def _keep(
    page: Page, verdict: Verdict, about: Point, value: int | None, note: str = ""
) -> list[Kind | Label]:
    """A pass of the whole answer also takes it out of its kind of failure."""
    answer, session = verdict.critique.answer, page.session
    version = verdict.critique.rubric
    label = Label(answer=answer, rubric=version, about=about, value=value, note=encodable(note))
    moves = kinds.moved(session, [answer], None) if (about, value) == (PASS, 1) else []
    undoing = kinds.undoing(session, [label, *moves])
    kinds.keep(page.engine, [label, *moves])
    return undoing


async def label_verdict(
    page: Page, verdict: Verdict | None, about: Point, *, agree: bool = False, note: bool = False
) -> list[Kind | Label]:
    """Labels one point of a verdict, and returns what undoes that. The same again withdraws it."""
    about = PASS if about == LEARNED else about
    if not verdict or (said := labels.said(verdict, about)) is None:
        raise BadInput("Select an answer of the critic's, or the verdict as a whole.")
    if about.is_check:
        raise BadInput("A check is code, not an opinion: change it in the rubric, with ctrl+o.")
    standing = labels.label_on(page.session, verdict, about)
    # The label may have turned the verdict since, so it is compared with the one that it answered.
    unseen = page.session.verdict_of(page.session.get(Critique, verdict.critique.id), unseen=True)
    said = labels.said(unseen, about) or 0 if standing else said
    if standing and not standing.blind and (standing.value == said) == agree and not note:
        return _keep(page, verdict, about, None)
    value = said if agree else int(not said)
    if about == "grade" and not agree:
        grades = sorted(verdict.rubric.scale.items())
        ask = Ask("Your grade", "Which grade is right?", *(f"{n}: {text}" for n, text in grades))
        if (chosen := await page.app.push_screen_wait(ask)) is None:
            return []
        value = grades[chosen][0]
    text: str | None = ""
    if note:
        lead, earlier = "Why? The note stays with the draft.", standing.note if standing else ""
        text = await page.app.push_screen_wait(Prompt("Your note", lead, earlier))
    return [] if text is None else _keep(page, verdict, about, value, text)


async def label(screen: RoundPage, *, agree: bool = False, note: bool = False) -> None:
    verdict = None if screen.view.judging(screen.draft) else screen.view.verdict
    about = screen.panes.critic.selected
    if undoing := await label_verdict(screen, verdict, about, agree=agree, note=note):
        screen.history.append(undoing)


def undo(screen: RoundPage) -> None:
    if not screen.history:
        raise BadInput("There is no label to undo.")
    kinds.keep(screen.engine, screen.history.pop())


async def rate(screen: RoundPage, *, passes: bool) -> None:
    """Labels the draft as a whole. Where the rubric asks for a sign-off, this is that."""
    if not (verdict := screen.session.verdict(screen.draft)) or verdict.passed is None:
        raise BadInput("This draft has no verdict yet. ctrl+n judges it.")
    signing = verdict.passed and verdict.rubric.sign_off
    lead = "What is wrong? This is optional." + " The author gets it when you run on." * signing
    title = "Reject the draft" if signing else "Your note"
    if (note := "" if passes else await screen.app.push_screen_wait(Prompt(title, lead))) is None:
        return
    if signing:
        screen.view.stop = None
        screen.engine.add(SignOff(critique=verdict.critique.id, approved=passes, note=note))
    else:
        screen.history.append(_keep(screen, verdict, PASS, int(passes), note))


def in_question(page: RoundPage) -> tuple[RenderableType | None, str]:
    """For the rubric editor: the draft on view with its verdict, and the selected question."""
    if not (page.view.draft and (verdict := page.view.verdict)):
        return None, ""
    draft = plain(one_line(page.view.draft.text, 600))
    finding = verdict.finding(page.panes.critic.selected)
    beside = Group(draft, Text(), verdict_view(page.session, verdict))
    return beside, finding.title if finding else ""
