"""`playground calibrate`: a critic against people's ratings."""

import asyncio
import importlib
from argparse import Namespace

from playground.calibration.csv_export import report_csv
from playground.calibration.report import Report
from playground.calibration.running import Calibrating, calibration_from
from playground.cli.finding import with_own_session
from playground.cli.headless import (
    check_output,
    conclude,
    how_to_resume,
    perform,
    say,
    working,
)
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.engine.events import Event, Progress
from playground.session.records import Calibration
from playground.sets.adding import defaults_of, read_sources
from playground.views.marks import QUIET, WARN
from playground.views.report import report_view


def command(args: Namespace) -> int:
    with_own_session(args, *args.files)
    check_output(args, *args.files)
    return asyncio.run(_calibrate(args))


def _prepare_report(event: Event) -> None:
    """The report needs numpy, which is slow to load, so it loads while replies are awaited."""
    if isinstance(event, Progress) and event.done == 1:
        asyncio.get_running_loop().call_later(0.1, importlib.import_module, "numpy")


async def _calibrate(args: Namespace) -> int:
    sources = read_sources(args.files, args.column)
    async with working(args, fallback=defaults_of(sources)[0]) as engine:
        test = calibration_from(engine, sources, args.critic, args.long_words)
        engine.listeners.append(_prepare_report)
        stopped = await perform(Calibrating(engine, test, args.fresh), args, "Judging")
    report = Report(engine.session, engine.session.all(Calibration)[-1])
    as_csv = args.output and args.output.suffix.lower() == ".csv"
    status = (
        INTERRUPTED if stopped else NO_VERDICT if report.error else FAIL if report.signals else PASS
    )
    if said := how_to_resume(args) if stopped else report.error:
        say(said, WARN)
    elif report.signals and len(report.disagreements) > 1 and report.by_critic:
        say("Next: `playground align` fixes the rubric from the same ratings.", QUIET)
    shown = report_csv(report) if as_csv else report_view(report)
    return conclude(engine, args, shown, report.to_dict(), status)
