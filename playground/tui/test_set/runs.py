"""Running several prompts over a test set, narrowing the table, and searching for a better one."""

from dataclasses import replace

from playground.errors import BadInput
from playground.models import names
from playground.session.records import Setup
from playground.test_sets.evaluation import Evaluation, prompt_of
from playground.test_sets.matrix import add_setups, run_names
from playground.test_sets.running import Evaluating
from playground.text import one_line
from playground.tui import common
from playground.tui.test_set.layout import TestSetLayout
from playground.tui.widgets.dialogs import Ask, Tick
from playground.tuning.improvement import Improvement
from playground.tuning.search import Search


async def run_all(screen: TestSetLayout, runs: list[Evaluation], *, fresh: bool = False) -> None:
    job = Evaluating(screen.engine, runs, fresh=fresh)
    screen.setups += [run.setup for run in runs]
    await common.perform(screen, job, "Run the cases", times=4)


async def run_matrix(screen: TestSetLayout) -> None:
    """Offers each author and each prompt that has been in force in the session."""
    screen.playground.require_idle()
    now, used = screen.evaluation, screen.session.all(Setup)
    authors = list(dict.fromkeys(setup.author for setup in used))
    prompts = list(
        {prompt_of(s)[1:4]: replace(s, author="", author_settings=None) for s in used}.values()
    )
    if len(authors) == len(prompts) == 1:
        raise BadInput(
            "First swap the author (T), or edit a prompt (s or t). Each joins the choice."
        )
    titles = run_names(prompts, 50) if prompts[1:] else ["as it is"]
    choices = [f"author {names.short(a)}" for a in authors] + [f"prompt: {t}" for t in titles]
    lead = "Every ticked author runs every ticked prompt. space changes a tick."
    if not (ticked := await screen.app.push_screen_wait(Tick("Run a matrix", lead, *choices))):
        return
    changes: list[dict[str, str | None]] = [
        {"author": author, "system": s.system, "template": s.template, "prefill": s.prefill}
        for a, author in enumerate(authors)
        for p, s in enumerate(prompts, len(authors))
        if a in ticked and p in ticked
    ]
    if not changes:
        raise BadInput("Tick at least one author and one prompt.")
    await run_all(screen, [replace(now, setup=s) for s in add_setups(screen.engine, changes)])


async def choose_filter(screen: TestSetLayout) -> None:
    filters = screen.matrix.filters if screen.matrix else {}
    if not (filters or screen.filter):
        raise BadInput("No case has failed, so there is nothing to filter by.")
    choices = (f"{one_line(name, 55)} ({len(cases):,})" for name, cases in filters.items())
    ask = Ask("Filter the cases", "Show only:", *choices, "All cases")
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        screen.filter, screen.table.row = [*filters, ""][chosen], 0


async def improve(screen: TestSetLayout) -> None:
    from playground.tui.tuning.screen import begin

    search = Search(Improvement(screen.engine, screen.evaluation.collection))
    await begin(screen, search, lambda text: screen.engine.configure(system=text))
