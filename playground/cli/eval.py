"""`playground eval`: a prompt over a test set."""

import asyncio
from argparse import Namespace
from fractions import Fraction

from rich.console import Group

from playground.cases.reading import read_test_set
from playground.cli.headless import (
    RESUME,
    check_output,
    conclude,
    interrupted,
    progress_bar,
    say,
    status_of,
    working,
)
from playground.cli.opening import text_of
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.rubric.checks.base import format_named
from playground.session.records import CaseRecord
from playground.session.verdict import exact
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.running import add_cases, own_rubrics_only, prepare_test_set, run_cases
from playground.views.evaluation import comparison_view, evaluation_view
from playground.views.marks import WARN

CURES = "Two cures: ask for the code alone in a --template, or open a fence with --prefill '```'."


def command(args: Namespace) -> int:
    check_output(args, args.cases)
    return asyncio.run(_eval(args))


async def _eval(args: Namespace) -> int:
    table, revisions = read_test_set(args.cases, args.column), args.revisions or 0
    async with working(args, fallback=own_rubrics_only(table)) as engine:
        session = engine.session
        collection = add_cases(
            session,
            table,
            context=text_of(args.context),
            format=args.format and format_named(args.format),
        )
        prepare_test_set(engine, collection, args.budget, author=args.author, critic=args.critic)
        with progress_bar(engine, "Cases"):
            cases = session.of(CaseRecord, collection.id)
            stopped = await interrupted(run_cases(engine, cases, revisions, fresh=args.fresh))
    evaluation = Evaluation(session, collection, session.setup, revisions)
    earlier = [before for before in evaluation.others[-1:] if before.judged]
    compared = (comparison_view(before, evaluation, drafts=False) for before in earlier)
    shown = Group(evaluation_view(evaluation, CURES), *compared)
    return conclude(engine, args, shown, evaluation.to_dict(), _status(args, evaluation, stopped))


def _status(args: Namespace, evaluation: Evaluation, stopped: bool) -> int:
    session = evaluation.session
    if stopped:
        say(RESUME, WARN)
        return INTERRUPTED
    if evaluation.error:
        say(evaluation.error, WARN)
        return NO_VERDICT
    verdicts = [case.verdict for case in evaluation.cases if case.verdict]
    if args.min_score is not None:
        total = sum((verdict.exact_score or 0 for verdict in verdicts), Fraction(0))
        return PASS if total >= exact(args.min_score) * len(verdicts) else FAIL
    if not all(verdict.passed and not session.rejected(verdict) for verdict in verdicts):
        return FAIL
    waiting = next(filter(session.awaits_sign_off, verdicts), None)
    return status_of(session, waiting) if waiting else PASS
