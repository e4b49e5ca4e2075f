"""`playground calibrate`: a critic against people's ratings."""

import asyncio
import importlib
from argparse import Namespace

from playground.calibration.csv_export import report_csv
from playground.calibration.ranking import CalibratingEach, Ranking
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
from playground.views.ranking import ranking_view
from playground.views.report import report_view

UNTAUGHT = "Next: `playground align` improves the rubric from the same ratings."
TAUGHT = "The critic has already learned from ratings. Next: align on more, or try a larger critic."


def command(args: Namespace) -> int:
    with_own_session(args, *args.files)
    check_output(args, *args.files)
    return asyncio.run(_calibrate(args))


def _prepare_report(event: Event) -> None:
    """The report needs numpy, which is slow to load, so it loads while replies are awaited."""
    if isinstance(event, Progress) and event.done == 1:
        for name in ("numpy", "numpy.ma", "numpy.random"):
            asyncio.get_running_loop().call_later(0.1, importlib.import_module, name)


async def _calibrate(args: Namespace) -> int:
    job: Calibrating | CalibratingEach
    sources = read_sources(args.files, args.column)
    async with working(args, fallback=defaults_of(sources)[0]) as engine:
        test = calibration_from(engine, sources, args.critic, args.long_words)
        engine.listeners.append(_prepare_report)
        if len(critics := args.repeated.get("critic", ())) > 1:
            job = CalibratingEach(engine, test, critics, args.set or (), args.fresh)
        else:
            job = Calibrating(engine, test, args.fresh)
        stopped = await perform(job, args, "Judging")
    if isinstance(job, CalibratingEach):
        return _rank(args, job, stopped)
    report = Report(engine.session, engine.session.all(Calibration)[-1])
    if said := how_to_resume(args) if stopped else report.error:
        say(said, WARN)
    elif report.signals and len(report.disagreements) > 1 and report.by_critic:
        say(TAUGHT if engine.session.rubric.learned else UNTAUGHT, QUIET)
    shown = report_csv(report) if _wants_csv(args) else report_view(report)
    return conclude(engine, args, shown, report.to_dict(), _status([report], stopped))


def _rank(args: Namespace, job: CalibratingEach, stopped: bool) -> int:
    reports = [Report(job.engine.session, test) for test in job.tests]
    errors = [f"{report.test.critic}: {report.error}" for report in reports if report.error]
    for said in [how_to_resume(args)] if stopped else errors:
        say(said, WARN)
    ranking = Ranking(reports)
    shown = report_csv(reports[-1]) if _wants_csv(args) else ranking_view(ranking)
    return conclude(job.engine, args, shown, ranking.to_dict(), _status(reports, stopped))


def _wants_csv(args: Namespace) -> bool:
    return bool(args.output and args.output.suffix.lower() == ".csv")


def _status(reports: list[Report], stopped: bool) -> int:
    """That of the worst."""
    if stopped:
        return INTERRUPTED
    if any(report.error or report.mostly_unjudged for report in reports):
        return NO_VERDICT
    return FAIL if any(report.signals for report in reports) else PASS
