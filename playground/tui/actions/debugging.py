"""Finding out whether a verdict deserves trust."""

import asyncio
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from playground import labels
from playground.critic.judging import judge_draft
from playground.errors import BadInput
from playground.events import Event, Judging, Recorded
from playground.models import names
from playground.records import Critique
from playground.spending import dollars
from playground.stress import most_calls, plan_stress, run_stress
from playground.text import count
from playground.tui.actions import common
from playground.tui.actions.running import finished_draft
from playground.tui.dialogs import Ask, Prompt, Read
from playground.tui.page import Action, Page
from playground.tui.stage_page import StagePage
from playground.verdict import Verdict
from playground.views.marks import WARN, plain, table

if TYPE_CHECKING:
    from playground.tui.main_screen import MainScreen


async def label_verdict(
    page: Page, verdict: Verdict | None, about: str, *, agree: bool = False, note: bool = False
) -> None:
    """Labels one point of a verdict. The same again withdraws the label."""
    if not verdict or (said := labels.said(verdict, about)) is None:
        raise BadInput("Select an answer of the critic's, or the verdict as a whole.")
    if about.startswith("k"):
        raise BadInput("A check is code, not an opinion: change it in the rubric, with ctrl+o.")
    standing = labels.standing(page.session, verdict, about)
    if standing and not standing.blind and (standing.value == said) == agree and not note:
        return labels.label(page.bench, verdict, about, None)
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
        text = await page.app.push_screen_wait(Prompt("I disagree", lead, earlier))
    if text is not None:
        labels.label(page.bench, verdict, about, value, text)


async def label(screen: StagePage, *, agree: bool = False, note: bool = False) -> None:
    verdict = None if screen.view.judging(screen.draft) else screen.view.verdict
    await label_verdict(screen, verdict, screen.stage.critic.selected, agree=agree, note=note)


def open_grid(screen: "MainScreen") -> None:
    from playground.tui.grid_screen import GridScreen

    screen.advice = ""
    screen.app.push_screen(GridScreen(screen))


def kinship(author: str, *critics: str) -> Text:
    kin = [
        names.short(critic) for critic in critics if names.family(critic) == names.family(author)
    ]
    said = f"! {' and '.join(kin)}: of one family with the author, so they share blind spots.\n"
    return plain(said if kin else "", WARN)


async def _watch(screen: "MainScreen", dialog: Read) -> None:
    """Shows a job's dialog. Closing it stops the job."""
    job = asyncio.current_task()

    def closed(_: object) -> None:
        if job and screen.playground.running is job:
            job.cancel()

    await screen.app.push_screen(dialog, closed)


async def second_opinion(screen: "MainScreen") -> None:
    from playground.views.stress import opinions_view

    bench, session, draft = screen.bench, screen.session, finished_draft(screen)
    first = session.setup.critic
    if not (second := await common.pick_model(screen, "A second critic", first)):
        return
    if second == first:
        raise BadInput("That is the critic in force. To see it answer again, stress the rubric.")
    both: dict[str, tuple[Verdict, bool]] = {}

    def follow(event: Event) -> None:
        match event:
            case Judging(critique) | Recorded(Critique() as critique):
                both[critique.critic] = session.verdict_of(critique), isinstance(event, Judging)

    def view() -> RenderableType:
        ordered = {critic: both[critic] for critic in (first, second) if critic in both}
        return Group(kinship(session.setup.author, first, second), opinions_view(session, ordered))

    async with screen.playground.job(first, second):
        await _watch(screen, Read(f"Second opinion on draft {screen.view.number(draft)}", view))
        bench.listeners.append(follow)
        try:
            await bench.each(
                (first, second), lambda name: judge_draft(bench, draft, critic=name), first, second
            )
        finally:
            bench.listeners.remove(follow)


async def stress(screen: "MainScreen") -> None:
    from playground.views.stress import stress_view

    app, setup = screen.playground, screen.session.setup
    test = plan_stress(screen.bench, finished_draft(screen))
    if (calls := most_calls(test.rubric, setup.critic)) > 2 * common.FEW_CALLS:
        await common.confirm(screen, "Stress the rubric", f"This takes about {calls} calls.")

    def view() -> RenderableType:
        return Group(kinship(setup.author, setup.critic), stress_view(test, bool(app.running)))

    async with app.job(setup.author, setup.critic):
        title = f"Stress test of draft {screen.view.number(test.draft)} · about {calls} calls"
        await _watch(screen, Read(title, view))
        await run_stress(screen.bench, test)


def costs(screen: "MainScreen") -> None:
    spending, rows = screen.ledger.spending(), table("", "calls", "cost", right=(1, 2))
    for name in ("author", "critic", "total"):
        part = getattr(spending, name)
        rows.add_row(name.title(), str(part.calls), str(part))
    spared = (
        f"\nReused: {count(spending.reused, 'answer')}. Vetoed before the critic: "
        f"{count(spending.vetoes, 'draft')}. Together they spared about "
        f"{dollars(None if spending.critic.unpriced else spending.saved)}."
    )
    if spending.total.unpriced:
        spared += "\nA model's price is unknown. Give it under [prices] in the config file."
    screen.app.push_screen(Read("Costs", Group(rows, Text(spared))))


ACTIONS = [
    Action("The grid", open_grid, "ctrl+g", help="every draft against the rubric, with the flips"),
    Action("I disagree", label, "d", help="with the selected line; again takes it back"),
    Action("I disagree, with a note", lambda screen: label(screen, note=True), "D"),
    Action("I agree", lambda screen: label(screen, agree=True), "y", help="pins a right answer"),
    Action("Second opinion", second_opinion, "o", help="two critics side by side"),
    Action("Stress the rubric", stress, "s", help="repeats, junk, padding, orders and damage"),
    Action("Costs", costs, "m", help="by author and critic, and what was spared"),
]
