"""`playground eval`: a prompt over a test set."""

import asyncio
from argparse import Namespace
from fractions import Fraction

from rich.console import Group

from playground.cases.reading import cases_in, read_cases, take_cases, with_defaults
from playground.cases.trial import Trial, check_cases, run_cases
from playground.cli.headless import (
    RESUME,
    check_output,
    deliver,
    interrupted,
    progress_bar,
    say,
    status_of,
    working,
)
from playground.cli.main import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.cli.setting_up import text_of
from playground.rubric.form import format_named
from playground.verdict import exact
from playground.views.marks import WARN
from playground.views.trial import comparison_view, trial_view

CURES = "Two cures: ask for the code alone in a --template, or open a fence with --prefill '```'."


def command(args: Namespace) -> int:
    check_output(args, args.cases)
    return asyncio.run(_eval(args))


async def _eval(args: Namespace) -> int:
    table, revisions = read_cases(args.cases, args.column), args.revisions or 0
    table = with_defaults(
        table, context=text_of(args.context), format=args.format and format_named(args.format)
    )
    cases_in(table)
    async with working(args, "author", "critic") as bench:
        session = bench.session
        collection = take_cases(session, table)
        check_cases(bench, collection)
        bench.save()
        with progress_bar("Cases") as progress:
            work = run_cases(bench, collection, revisions, fresh=args.fresh, progress=progress)
            stopped = await interrupted(work)
    trial = Trial(session, collection, session.setup, revisions)
    earlier = [before for before in trial.others[-1:] if before.judged]
    compared = (comparison_view(before, trial, drafts=False) for before in earlier)
    deliver(args, Group(trial_view(trial, CURES), *compared), trial.to_dict())
    if stopped:
        say(RESUME, WARN)
        return INTERRUPTED
    if trial.error:
        say(trial.error, WARN)
        return NO_VERDICT
    verdicts = [case.verdict for case in trial.cases if case.verdict]
    if args.min_score is not None:
        total = sum((verdict.exact_score or 0 for verdict in verdicts), Fraction(0))
        return PASS if total >= exact(args.min_score) * len(verdicts) else FAIL
    if not all(verdict.passed and not session.rejected(verdict) for verdict in verdicts):
        return FAIL
    waiting = next(filter(session.awaits_sign_off, verdicts), None)
    return status_of(session, waiting) if waiting else PASS
