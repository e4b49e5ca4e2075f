"""What `align` and `improve` share: the search's progress, and its result."""

from argparse import Namespace

from playground.cli.headless import conclude, interrupted, progress_bar, say
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.engine.events import Event
from playground.engine.jobs import approve
from playground.tuning.search import Search
from playground.views.marks import QUIET, WARN
from playground.views.tuning import estimate, result_view, step_line


async def search_shown(search: Search, args: Namespace) -> bool:
    """Runs the search with its steps on stderr, and says whether it was stopped."""
    approve(search, args.budget, author=args.author, critic=args.critic)
    say(estimate(search, await search.plan()), QUIET)
    shown = 0

    def report(event: Event) -> None:
        nonlocal shown
        for step in search.steps[shown:]:
            explains = f" It explains {len(step.fixed)} failed." if step.edit.kind == "add" else ""
            say(step_line(step).append(explains, QUIET))
        shown = len(search.steps)

    search.engine.listeners.append(report)
    with progress_bar(search.engine, "Searching"):
        return await interrupted(search.run())


def finish(args: Namespace, search: Search, stopped: bool) -> int:
    say(result_view(search))
    if stopped:
        say("Stopped. The same command resumes.", WARN)
    elif (
        search.best != search.subject.start and args.session and not search.subject.cross_validated
    ):
        say(f"Go on with --session {args.session}: it knows which rows were tuned on.", QUIET)
    status = (
        INTERRUPTED
        if stopped
        else NO_VERDICT
        if search.error
        else PASS
        if search.improved
        else FAIL
    )
    if (stopped or search.error) and search.best == search.subject.start and not args.json:
        return status  # nothing was found, so an earlier --output stays
    return conclude(search.engine, args, search.best, search.to_dict(), status)
