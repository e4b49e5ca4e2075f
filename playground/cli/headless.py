"""What the commands that call models share: progress on stderr, stopping, and the result."""

import asyncio
import contextlib
import json
import os
import sys
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from playground.cli.opening import open_engine
from playground.cli.statuses import FAIL, NO_VERDICT, PASS, WANTS_SIGN_OFF
from playground.engine.engine import Engine
from playground.engine.events import Event, Progress, Status
from playground.engine.jobs import Resumable, approve, estimate_if_large
from playground.engine.opening import prepare_calls
from playground.engine.signals import on_signals
from playground.errors import BadInput
from playground.files.writing import write_file
from playground.rubric.rubric import Rubric, find_rubric
from playground.session.session import Session
from playground.session.verdict import Verdict
from playground.text import encodable, printable
from playground.views.marks import QUIET, WARN, plain
from playground.views.verdict import as_text

_with_a_bar: list[Console] = []  # only its own console prints above a progress bar


def say(text: str | Text, style: str = "") -> None:
    console = _with_a_bar[-1] if _with_a_bar else Console(stderr=True)
    with contextlib.suppress(OSError):  # the terminal may be gone, and saving must go on
        console.print(text if isinstance(text, Text) else plain(text, style), soft_wrap=True)


def how_to_resume(args: Namespace) -> str:
    said = "Stopped. To resume, run the same command with --session and that file."
    return f"{said} Leave out --fresh." if args.fresh else said


def check_output(args: Namespace, *inputs: Path | None) -> None:
    """Refuses, before any call, an output that cannot be written or would destroy an input."""
    rubric = find_rubric(args.rubric) if args.rubric else None
    prompts = [path for flag in ("system", "template") for path in args.repeated.get(flag, ())]
    read = [*inputs, rubric, args.session, args.context, args.messages, args.baseline, *prompts]
    for flag in ("output", "junit", "markdown", "save-baseline"):
        if path := getattr(args, flag.replace("-", "_")):
            _check_file(f"--{flag}", path, read)
            read.append(path)


def _check_file(flag: str, output: Path, read: list[Path | None]) -> None:
    if any(path and path.resolve() == output.resolve() for path in read):
        raise BadInput(f"{flag} would overwrite {output}, which is an input: name another file.")
    nearest = next(path for path in (output, *output.resolve().parents) if path.exists())
    if (
        output.is_dir()
        or (nearest != output and not nearest.is_dir())
        or not os.access(nearest, os.W_OK)
    ):
        raise BadInput(f"Cannot write {output}: name a file in a folder that can be written.")


@contextlib.asynccontextmanager
async def working(
    args: Namespace, *roles: str, fallback: Rubric | None = None
) -> AsyncIterator[Engine]:
    """An engine for the models in these roles. At the end its session is on disk."""
    engine = open_engine(args, args.session, fallback)
    engine.watched, last = False, ""

    def report(event: Event) -> None:
        nonlocal last
        if isinstance(event, Status) and event.text:
            # A download or a countdown ticks often, so only a change of a tenth or of kind shows.
            kind, _, rest = event.text.partition(": ")
            step = kind.partition(" in ")[0] + rest.partition(" ")[0][:-2]
            if step != last:
                say(event.text, QUIET)
            last = step

    engine.listeners.append(report)
    try:
        if roles:
            prepare_calls(engine, args.budget, **{role: getattr(args, role) for role in roles})
        yield engine
    finally:
        await engine.close()
        if engine.file and engine.file.error:
            say(f"The session was not saved. {engine.file.error}", WARN)
        elif engine.file and engine.file.saved:
            say(f"Session: {engine.file.path}", QUIET)


async def interrupted(work: Awaitable[object]) -> bool:
    """Does the work, and says whether ctrl+c or a signal stopped it. Finished steps are kept."""
    task = asyncio.ensure_future(work)
    on_signals(lambda number: task.cancel())
    try:
        await task
    except asyncio.CancelledError:
        if current := asyncio.current_task():
            current.uncancel()
        return True
    return False


async def perform(job: Resumable, args: Namespace, what: str) -> bool:
    """Runs the job under the flags' limits, with a progress bar, and says if it was stopped."""
    if not (job.models or args.session):
        job.engine.file = None  # no model is called, so there is nothing to keep
    approve(job, args.budget, args.batch, author=args.author, critic=args.critic)

    async def run() -> None:
        if estimate := await estimate_if_large(job):
            say(estimate, QUIET)
        await job.run()

    with progress_bar(job.engine, what):
        return await interrupted(run())


@contextlib.contextmanager
def progress_bar(engine: Engine, what: str) -> Iterator[None]:
    from rich import progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=4)
    line = bar.add_task(what, total=None)

    def advance(event: Event) -> None:
        if isinstance(event, Progress) and event.total:
            bar.update(line, completed=event.done, total=event.total)
            bar.start()

    engine.listeners.append(advance)
    _with_a_bar.append(bar.console)
    try:
        yield
    finally:
        _with_a_bar.pop()
        if bar.live.is_started:
            bar.stop()


def deliver(args: Namespace, result: RenderableType, data: dict[str, Any] | None = None) -> None:
    """Prints or writes the result. A `str` is the user's own text, and goes out exactly."""
    if args.json:
        result = encodable(json.dumps(data, indent=2, ensure_ascii=not args.output))
    if not isinstance(result, str):
        if not args.output:
            Console(width=None if sys.stdout.isatty() else 100).print(result)
            return
        result = as_text(result)
    result += "" if result.endswith("\n") or not result else "\n"
    if args.output:
        write_file(args.output, result)
        say(f"Wrote {args.output}", QUIET)
    else:
        print(printable(result) if sys.stdout.isatty() else result, end="", flush=True)


def status_of(session: Session, verdict: Verdict | None) -> int:
    if verdict is None or verdict.passed is None:
        return NO_VERDICT
    if session.awaits_sign_off(verdict):
        say("Passed, but the rubric wants a sign-off: open the session in the app.", WARN)
        return WANTS_SIGN_OFF
    return PASS if verdict.passed and not session.rejected(verdict) else FAIL


def conclude(
    engine: Engine, args: Namespace, result: RenderableType, data: dict[str, Any], status: int
) -> int:
    """Delivers a command's result. A session that could not be saved makes the status 3."""
    if engine.file and engine.file.error:
        data = data | {
            "error": data.get("error") or f"The session was not saved. {engine.file.error}"
        }
        status = NO_VERDICT
    deliver(args, result, data)
    return status
