"""What the user can say about a verdict, on any screen that shows one."""

from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text

from playground.debugging import labels
from playground.errors import BadInput
from playground.rubric.points import LEARNED, PASS, Point
from playground.session.records import Critique, SignOff
from playground.session.verdict import Verdict
from playground.text import one_line
from playground.tui.page import Page
from playground.tui.round_page import RoundPage
from playground.tui.widgets.dialogs import Ask, Prompt
from playground.views.marks import plain
from playground.views.verdict import verdict_view


async def label_verdict(
    page: Page, verdict: Verdict | None, about: Point, *, agree: bool = False, note: bool = False
) -> None:
    """Labels one point of a verdict. The same again withdraws the label."""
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
        return labels.label(page.engine, verdict, about, None)
    value = said if agree else int(not said)
    if about == "grade" and not agree:
        grades = sorted(verdict.rubric.scale.items())
        ask = Ask("Your grade", "Which grade is right?", *(f"{n}: {text}" for n, text in grades))
        if (chosen := await page.app.push_screen_wait(ask)) is None:
            return
        value = grades[chosen][0]
    text: str | None = ""
    if note:
        lead, earlier = "Why? The note stays with the draft.", standing.note if standing else ""
        text = await page.app.push_screen_wait(Prompt("Your note", lead, earlier))
    if text is not None:
        labels.label(page.engine, verdict, about, value, text)


async def label(screen: RoundPage, *, agree: bool = False, note: bool = False) -> None:
    verdict = None if screen.view.judging(screen.draft) else screen.view.verdict
    await label_verdict(screen, verdict, screen.panes.critic.selected, agree=agree, note=note)


def undo(screen: RoundPage) -> None:
    """Takes back the user's last label on the draft on view."""
    session, draft = screen.session, screen.draft
    standing = (*session.labels(draft).values(), *session.labels(draft, True).values())
    if not (own := [x for x in standing if not (x.imported or x.rater or x.implied)]):
        raise BadInput("You have not labelled this draft, so there is nothing to undo.")
    last = max(own, key=lambda each: each.id)
    screen.engine.add(replace(last, id=0, at=None, value=None, note=""))


async def rate(screen: RoundPage, *, passes: bool) -> None:
    """Labels the draft as a whole. Where the rubric asks for a sign-off, this is that."""
    if not (verdict := screen.session.verdict(screen.draft)) or verdict.passed is None:
        raise BadInput("This draft has no verdict yet. ctrl+n judges it.")
    if not (verdict.passed and verdict.rubric.sign_off):
        agree = verdict.passed == passes
        return await label_verdict(screen, verdict, PASS, agree=agree, note=not passes)
    note: str | None = ""
    if not passes:
        lead = "Why? This is optional, and the author gets it when you run on."
        note = await screen.app.push_screen_wait(Prompt("Reject the draft", lead))
    if note is not None:
        screen.view.stop = None
        screen.engine.add(SignOff(critique=verdict.critique.id, approved=passes, note=note))
    return None


def in_question(page: RoundPage) -> tuple[RenderableType | None, str]:
    """For the rubric editor: the draft on view with its verdict, and the selected question."""
    if not (page.view.draft and (verdict := page.view.verdict)):
        return None, ""
    draft = plain(one_line(page.view.draft.text, 600))
    finding = verdict.finding(page.panes.critic.selected)
    beside = Group(draft, Text(), verdict_view(page.session, verdict))
    return beside, finding.title if finding else ""
