"""Finding out whether a verdict deserves trust."""

import asyncio

from rich.console import Group, RenderableType
from rich.text import Text

from playground.critic.judging import judge_answer
from playground.engine.batches import run_batch
from playground.engine.events import Event, Judging, Recorded
from playground.errors import BadInput
from playground.models import names
from playground.session.records import Critique
from playground.session.spending import dollars
from playground.session.verdict import Verdict
from playground.text import count
from playground.tui import common
from playground.tui.main.layout import MainLayout
from playground.tui.main.running import finished_draft
from playground.tui.widgets.dialogs import Read
from playground.views.marks import WARN, plain, table


def family_warning(author: str, *critics: str) -> Text:
    kin = [
        names.short(critic) for critic in critics if names.family(critic) == names.family(author)
    ]
    said = f"! {' and '.join(kin)}: of one family with the author, so they share blind spots.\n"
    return plain(said if kin else "", WARN)


async def _watch(screen: MainLayout, dialog: Read) -> None:
    """Shows a job's dialog. Closing it stops the job."""
    job = asyncio.current_task()

    def closed(_: object) -> None:
        if job and screen.playground.running is job:
            job.cancel()

    await screen.app.push_screen(dialog, closed)


async def second_opinion(screen: MainLayout) -> None:
    from playground.views.stress import opinions_view

    engine, session, draft = screen.engine, screen.session, finished_draft(screen)
    first = session.setup.critic
    if not (second := await common.pick_model(screen, "A second critic", "critic")):
        return
    if second == engine.model(first).name:
        raise BadInput("That is the current critic. To see it answer again, stress the rubric.")
    both: dict[str, tuple[Verdict, bool]] = {}

    def follow(event: Event) -> None:
        match event:
            case Judging(critique) | Recorded(Critique() as critique):
                both[critique.critic] = session.verdict_of(critique), isinstance(event, Judging)

    def view() -> RenderableType:
        ordered = {critic: both[critic] for critic in (first, second) if critic in both}
        return Group(
            family_warning(session.setup.author, first, second), opinions_view(session, ordered)
        )

    async with screen.playground.job(first, second):
        await _watch(screen, Read(f"Second opinion on draft {screen.view.number(draft)}", view))
        engine.listeners.append(follow)
        try:
            await run_batch(
                engine,
                (first, second),
                lambda name: judge_answer(engine, draft, critic=name),
                first,
                second,
            )
        finally:
            engine.listeners.remove(follow)


async def stress(screen: MainLayout) -> None:
    from playground.debugging.stress import most_calls, plan_stress, run_stress
    from playground.views.stress import stress_view

    app, setup = screen.playground, screen.session.setup
    test = plan_stress(screen.engine, finished_draft(screen))
    if (calls := most_calls(screen.engine, test)) > 2 * common.FEW_CALLS:
        await common.confirm(screen, "Stress the rubric", f"This takes about {calls} calls.")

    def view() -> RenderableType:
        return Group(
            family_warning(setup.author, setup.critic), stress_view(test, bool(app.running))
        )

    async with app.job(setup.author, setup.critic):
        title = f"Stress test of draft {screen.view.number(test.draft)} · about {calls} calls"
        await _watch(screen, Read(title, view))
        await run_stress(screen.engine, test)


def costs(screen: MainLayout) -> None:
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
