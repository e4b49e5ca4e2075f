"""`playground eval`: a prompt over a test set."""

import asyncio
import itertools
from argparse import Namespace
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from rich.console import Group, RenderableType

from playground.cases.reading import read_test_set
from playground.cli.arguments import MATRIX
from playground.cli.headless import (
    check_output,
    conclude,
    how_to_resume,
    interrupted,
    progress_bar,
    say,
    status_of,
    working,
)
from playground.cli.opening import case_defaults, text_of, with_own_session
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS
from playground.engine.engine import Engine
from playground.exchange.junit import junit
from playground.files.writing import write_file
from playground.session.verdict import exact
from playground.test_sets.baseline import Gate, read_baseline
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.matrix import Matrix, add_setups
from playground.test_sets.running import (
    add_cases,
    models_of,
    own_rubrics_only,
    prepare_test_set,
    run_cases,
)
from playground.views.evaluation import evaluation_view, summary
from playground.views.marks import WARN, heading
from playground.views.matrix import comparison_view, gate_view, matrix_view

CURES = "Two cures: ask for the code alone in a --template, or open a fence with --prefill '```'."


def command(args: Namespace) -> int:
    if args.batch:
        with_own_session(args, args.cases)
    check_output(args, args.cases)
    return asyncio.run(_eval(args))


async def _eval(args: Namespace) -> int:
    table = read_test_set(args.cases, args.column)
    baseline = read_baseline(args.baseline) if args.baseline else None
    async with working(args, fallback=own_rubrics_only(table)) as engine:
        session = engine.session
        setups = add_setups(engine, _combinations(args), args.set or ())
        collection = add_cases(session, table, setups, **case_defaults(args))
        runs = [
            Evaluation(session, collection, setup, args.revisions or 0, args.repeat or 1)
            for setup in setups
        ]
        gate = Gate(baseline, runs[-1]) if baseline else None
        prepare_test_set(engine, runs, args.budget, author=args.author, critic=args.critic)
        if args.batch:
            engine.use_batches(*models_of(runs))
        with progress_bar(engine, "Cases"):
            stopped = await interrupted(_run(engine, runs, gate, args.fresh))
    matrix = Matrix(runs)
    data: dict[str, Any] = matrix.to_dict() | {
        key: [result.case.name for result in getattr(gate, key)] if gate else None
        for key in ("regressions", "mended")
    }
    if args.junit:
        write_file(args.junit, junit(matrix, gate))
    if gate and gate.error:
        data["error"] = data["error"] or f"The baseline could not be judged again. {gate.error}"
    if runs[1:] and matrix.error and not data["error"]:
        say(matrix.error, WARN)
    status = _status(args, runs[-1], gate, stopped, data["error"] or "")
    shown = Group(*_views(matrix), *([gate_view(gate)] if gate else []))
    return conclude(engine, args, shown, data, status)


def _combinations(args: Namespace) -> Iterator[dict[str, str | None]]:
    """Every author by every system prompt by every template."""
    given = [args.repeated.get(flag, [None]) for flag in MATRIX]
    prompts = ([text_of(path) for path in paths] for paths in given[1:])
    for values in itertools.product(given[0], *prompts):
        yield dict(zip(MATRIX, values, strict=True))


async def _run(engine: Engine, runs: list[Evaluation], gate: Gate | None, fresh: bool) -> None:
    if gate:
        await gate.judge_again(engine)
    await run_cases(engine, *runs, fresh=fresh)


def _views(matrix: Matrix) -> Iterator[RenderableType]:
    last = matrix.runs[-1]
    if matrix.runs[1:]:
        yield matrix_view(matrix)
        yield heading(f"The last run, {matrix.names[-1]}")
        yield summary(last, CURES)
        return
    yield evaluation_view(last, CURES)
    if (earlier := last.others) and earlier[-1].judged:
        yield comparison_view(
            Matrix([*earlier, last]), len(earlier) - 1, len(earlier), drafts=False
        )


def _status(
    args: Namespace, evaluation: Evaluation, gate: Gate | None, stopped: bool, error: str
) -> int:
    session = evaluation.session
    if stopped:
        say(how_to_resume(args), WARN)
        return INTERRUPTED
    if error:
        say(error, WARN)
        return NO_VERDICT
    verdicts = [verdict for case in evaluation.cases for verdict in case.verdicts]
    if gate and gate.regressions:
        return FAIL
    if args.min_score is not None:
        total = sum((verdict.exact_score or 0 for verdict in verdicts), Fraction(0))
        return PASS if total >= exact(args.min_score) * len(verdicts) else FAIL
    if not gate and not all(v.passed and not session.rejected(v) for v in verdicts):
        return FAIL
    waiting = next(filter(session.awaits_sign_off, verdicts), None)
    return status_of(session, waiting) if waiting else PASS
