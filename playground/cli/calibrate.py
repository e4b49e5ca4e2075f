"""`playground calibrate`: a critic against people's ratings."""

import asyncio
from argparse import Namespace

from playground.calibration.comparing import judge_rows, rows_to_judge
from playground.calibration.ratings import read_sources
from playground.calibration.report import Report
from playground.calibration.sheets import report_csv
from playground.calibration.testing import defaults_of, prepare
from playground.cli.headless import (
    RESUME,
    check_output,
    deliver,
    interrupted,
    progress_bar,
    ready,
    say,
    working,
)
from playground.cli.main import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.views.marks import WARN
from playground.views.report import report_view


def command(args: Namespace) -> int:
    check_output(args, *args.files)
    return asyncio.run(_calibrate(args))


async def _calibrate(args: Namespace) -> int:
    sources, stopped = read_sources(args.files, args.column), False
    continuing = bool(args.session and args.session.exists())
    async with working(args, fallback=defaults_of(sources)[0]) as bench:
        test = prepare(bench, sources, continuing, args.critic, args.long_words)
        if rows := rows_to_judge(bench, test, args.fresh):
            ready(bench, args, "critic")
            with progress_bar("Judging") as progress:
                work = judge_rows(bench, test, rows, fresh=args.fresh, progress=progress)
                stopped = await interrupted(work)
        test = bench.add(test) if rows or args.session else test
    report = Report(bench.session, test)
    as_csv = args.output and args.output.suffix.lower() == ".csv"
    deliver(args, report_csv(report) if as_csv else report_view(report), report.to_dict())
    if stopped:
        say(RESUME, WARN)
        return INTERRUPTED
    if report.error:
        say(report.error, WARN)
    return NO_VERDICT if report.error else FAIL if report.signals else PASS
