"""What `align` and `improve` share: the search's progress, and its result."""

import contextlib
import hashlib
from argparse import Namespace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from playground.cli.headless import conclude, interrupted, progress_bar, say
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.engine.events import Event
from playground.models.config import load_config
from playground.models.providers import default_models
from playground.session.file import FOLDER
from playground.tuning.search import Search
from playground.views.marks import QUIET, WARN
from playground.views.tuning import estimate, result_view, step_line


def with_own_session(args: Namespace, *inputs: Path) -> None:
    """Without --session, the session is named by the command, so that the same one resumes."""
    if not (args.session or args.no_save):
        given = [args.rubric, args.author, args.critic, args.system, args.template, args.prefill]
        given += [default_models(load_config()), *(path.resolve() for path in inputs)]
        digest = hashlib.sha256(repr(given).encode()).hexdigest()[:8]
        args.session = FOLDER / f"{args.command}-{digest}.toml"


def show(text: Text) -> None:
    with contextlib.suppress(OSError):
        Console(stderr=True).print(text, soft_wrap=True)


async def search_shown(search: Search) -> bool:
    """Runs the search with its steps on stderr, and says whether it was stopped."""
    say(estimate(search, await search.plan()), QUIET)
    shown = 0

    def report(event: Event) -> None:
        nonlocal shown
        for step in search.steps[shown:]:
            explains = f" It explains {len(step.mended)} failed." if step.edit.kind == "add" else ""
            show(step_line(step).append(explains, QUIET))
        shown = len(search.steps)

    search.engine.listeners.append(report)
    with progress_bar(search.engine, "Searching"):
        return await interrupted(search.run())


def finish(args: Namespace, search: Search, stopped: bool) -> int:
    show(result_view(search))
    if stopped:
        say("Stopped. The same command resumes.", WARN)
    status = (
        INTERRUPTED
        if stopped
        else NO_VERDICT
        if search.error
        else PASS
        if search.improved
        else FAIL
    )
    return conclude(search.engine, args, search.best, search.to_dict(), status)
