"""`playground eval` and `playground score`: one report, on new drafts or on existing answers."""

import asyncio
import itertools
from argparse import Namespace
from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType

from playground.cases.reading import take_sample
from playground.cli.arguments import MATRIX
from playground.cli.finding import with_own_session
from playground.cli.headless import (
    check_output,
    conclude,
    how_to_resume,
    perform,
    say,
    working,
)
from playground.cli.opening import case_defaults, text_of
from playground.cli.statuses import FAIL, INTERRUPTED, NO_VERDICT, PASS, WANTS_SIGN_OFF
from playground.exchange.junit import junit
from playground.exchange.pull_request import summary_in_markdown
from playground.files.writing import write_file
from playground.logs.reading import read_test_set
from playground.sets.adding import read_sources
from playground.test_sets.baseline import Baseline, baseline_text, read_baseline
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.matrix import Matrix, add_setups, json_of
from playground.test_sets.outcome import State, outcomes_of, worst
from playground.test_sets.running import (
    Evaluating,
    add_cases,
    own_rubrics_only,
    require_a_wish_to_draft,
)
from playground.test_sets.scoring import Scoring, rubric_of, sampled
from playground.views.evaluation import results_view, summary
from playground.views.marks import COLOUR, QUIET, WARN, heading, plain
from playground.views.matrix import comparison_view, gate_view, matrix_view

CURES = "Two cures: ask for the code alone in a --template, or open a fence with --prefill '```'."
STATUSES: dict[State, int] = {
    "passed": PASS,
    "wants sign-off": WANTS_SIGN_OFF,
    "failed": FAIL,
    "no verdict": NO_VERDICT,
}


def command(args: Namespace) -> int:
    files = args.files if args.command == "score" else [args.cases]
    with_own_session(args, *files)
    check_output(args, *files)
    baseline = read_baseline(args.baseline) if args.baseline else None
    return asyncio.run((_score if args.command == "score" else _eval)(args, baseline))


async def _eval(args: Namespace, baseline: Baseline | None) -> int:
    table = read_test_set(args.cases, args.column, args.sample, args.seed)
    if args.sample:
        take_sample([table], args.sample, args.seed or 0)
    async with working(args, fallback=own_rubrics_only(table)) as engine:
        session = engine.session
        if not (args.author or args.system or args.template or args.prefill):
            require_a_wish_to_draft(session, table)
        setups = add_setups(engine, _combinations(args), args.set or ())
        collection = add_cases(session, table, setups, **case_defaults(args))
        runs = [
            Evaluation(session, collection, s, args.revisions or 0, args.repeat or 1)
            for s in setups
        ]
        job = Evaluating(engine, runs, baseline, args.fresh, bool(args.sample))
        stopped = await perform(job, args, "Cases")
    matrix = Matrix(runs)
    return _report(args, job, matrix.names, _views(matrix), stopped)


async def _score(args: Namespace, baseline: Baseline | None) -> int:
    sources = read_sources(args.files, args.column, args.sample, args.seed)
    sources = sampled(sources, args.sample, args.seed)
    async with working(args, fallback=rubric_of(sources)) as engine:
        job = Scoring(engine, sources, baseline, args.fresh, **case_defaults(args))
        stopped = await perform(job, args, "Judging")
    return _report(args, job, ["answers"], (results_view(run, "") for run in job.runs), stopped)


def _combinations(args: Namespace) -> Iterator[dict[str, str | None]]:
    """Every author by every system prompt by every template."""
    given = [args.repeated.get(flag, [None]) for flag in MATRIX]
    prompts = ([text_of(path) for path in paths] for paths in given[1:])
    for values in itertools.product(given[0], *prompts):
        yield dict(zip(MATRIX, values, strict=True))


def _views(matrix: Matrix) -> Iterator[RenderableType]:
    last = matrix.runs[-1]
    if matrix.runs[1:]:
        yield matrix_view(matrix)
        yield heading(f"The last run, {matrix.names[-1]}")
        yield summary(last, CURES)
        return
    yield results_view(last, CURES)
    if (earlier := last.others) and earlier[-1].judged:
        yield comparison_view(
            Matrix([*earlier, last]), len(earlier) - 1, len(earlier), drafts=False
        )


def _report(
    args: Namespace,
    job: Evaluating | Scoring,
    names: list[str],
    views: Iterable[RenderableType],
    stopped: bool,
) -> int:
    outcomes = outcomes_of(job.runs, job.gates, args.min_score, args.min_pass_rate)
    named, deciding = dict(zip(names, outcomes, strict=True)), worst(outcomes)
    if args.junit:
        write_file(args.junit, junit(named))
    if args.markdown:
        write_file(args.markdown, summary_in_markdown(named))
    if args.save_baseline and (stopped or any(run.error for run in job.runs)):
        say(f"{args.save_baseline} is not written, since the run is not complete.", WARN)
    elif args.save_baseline:
        write_file(args.save_baseline, baseline_text(job.runs))
        say(f"Wrote {args.save_baseline}", QUIET)
    if stopped:
        say(how_to_resume(args), WARN)
    closing: list[RenderableType] = []
    for name, outcome in named.items():
        lead = f"{name}: " if names[1:] else ""
        if outcome.error and not stopped:
            say(lead + outcome.error, WARN)
        if outcome.state == "wants sign-off":
            say(lead + outcome.why, WARN)
        elif args.output and not outcome.error:  # a CI log should say why
            say(lead + outcome.why)
        if outcome.gate:
            closing.append(gate_view(outcome.gate, name if names[1:] else ""))
        closing.append(plain(f"\n{lead}{outcome.why}", f"bold {COLOUR[outcome.passed]}"))
    status = INTERRUPTED if stopped else STATUSES[deciding.state]
    if args.json:
        return conclude(job.engine, args, "", json_of(outcomes), status)
    return conclude(job.engine, args, Group(*views, *closing), {}, status)
