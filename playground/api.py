"""The functions of the Python API. Each raises BadInput before any call, and no model's error."""

import contextlib
import os
import warnings
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from playground.blocking import blocking
from playground.calibration.report import Report
from playground.calibration.running import Calibrating, calibration_from
from playground.cases.columns import RATINGS, TEST_SET, Columns, parse_mapping
from playground.cases.reading import map_columns
from playground.critic.judging import judge_answer
from playground.engine.engine import Engine
from playground.engine.jobs import Resumable, approve
from playground.engine.opening import open_session, prepare_calls
from playground.errors import BadInput
from playground.files.objects import table_of_objects
from playground.limits import REVISIONS
from playground.logs.reading import read_test_set
from playground.loop.author import check_cases
from playground.loop.from_user import (
    answer_to_judge,
    case_given,
    case_to_draft,
    choose_case,
    paste_draft,
)
from playground.loop.rounds import Run, run_loop, run_of
from playground.models.apps.model import AppFunction, Function
from playground.rubric.rubric import Rubric, load_rubric
from playground.session.verdict import Verdict
from playground.sets.adding import Source, defaults_of, read_sources
from playground.test_sets.baseline import Baseline, read_baseline
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.outcome import EvalResult, ScoreResult, outcomes_of
from playground.test_sets.running import (
    Evaluating,
    add_cases,
    own_rubrics_only,
    require_a_wish_to_draft,
)
from playground.test_sets.scoring import Scoring, rubric_of, sampled
from playground.tuning.alignment import alignment_of
from playground.tuning.improvement import Improvement
from playground.tuning.results import Aligned, Improved
from playground.tuning.search import Search
from playground.views.verdict import verdict_in_words


def _name_of(author: str | AppFunction | None) -> str | None:
    return Function.name_of(author) if callable(author) else author


def _loaded(rubric: Rubric | str | Path) -> Rubric:
    return rubric if isinstance(rubric, Rubric) else load_rubric(rubric)


@contextlib.asynccontextmanager
async def _engine(
    session: str | Path | None,
    rubric: Rubric | str | Path | None,
    fallback: Rubric | None = None,
    *,
    author: str | AppFunction | None = None,
    **setup: str | None,
) -> AsyncIterator[Engine]:
    path = Path(session) if session else None
    rubric = None if rubric is None else _loaded(rubric)
    setup["author"] = _name_of(author)
    engine = open_session(
        path, rubric, fallback=fallback, save=path is not None, afresh=False, settings=(), **setup
    )
    engine.watched = False
    try:
        if author:
            engine.pool.allow(author)
        yield engine
    finally:
        await engine.close()
    if engine.file and engine.file.error:
        warnings.warn(
            f"The session was not saved. {engine.file.error}", RuntimeWarning, stacklevel=2
        )


async def _perform(job: Resumable, budget: float | None, **named: str | None) -> None:
    approve(job, budget, False, **named)
    await job.run()


async def judge(
    draft: str | None,
    rubric: Rubric | str | Path,
    *,
    task: str | None = None,
    context: str | None = None,
    format: str | None = None,
    critic: str | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    reference: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> Verdict:
    """Judges an existing answer. With no `draft`, that is the closing turn of `messages`.

    `columns` fill the rubric's variables. A `session` file keeps the verdict for reuse.
    """
    case = case_given(
        task=task,
        context=context,
        format=format,
        reference=reference,
        messages=messages,
        columns=columns,
    )
    given, reply = answer_to_judge(*case, draft)
    async with _engine(session, rubric, critic=critic) as engine:
        prepare_calls(engine, budget, critic=critic)
        chosen = choose_case(engine, given, new_rubric=True, steps=reply.steps)
        return await judge_answer(engine, paste_draft(engine, chosen, reply))


def assert_passes(draft: str | None, rubric: Rubric | str | Path, **options: Any) -> Verdict:
    """For tests: raises AssertionError, with the verdict, unless the draft passes.

    It is not async, and takes `judge`'s keyword arguments.
    """
    __tracebackhide__ = True  # pytest then shows the user's own line
    verdict = judge_sync(draft, rubric, **options)
    if not verdict.passed:
        raise AssertionError(verdict_in_words(verdict))
    return verdict


async def run(
    task: str | None,
    rubric: Rubric | str | Path,
    *,
    context: str | None = None,
    format: str | None = None,
    author: str | AppFunction | None = None,
    critic: str | None = None,
    system: str | None = None,
    revisions: int = REVISIONS,
    session: str | Path | None = None,
    budget: float | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    reference: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> Run:
    """Drafts, judges and revises until the draft passes or the revisions run out.

    With `messages`, the author continues that conversation, and a `task` is the user's next turn.
    """
    rubric = _loaded(rubric)
    case = case_given(
        task=task,
        context=context,
        format=format,
        reference=reference,
        messages=messages,
        columns=columns,
    )
    async with _engine(session, rubric, author=author, critic=critic) as engine:
        prepare_calls(engine, budget, author=_name_of(author), critic=critic)
        engine.configure(system=system)
        chosen = choose_case(engine, case_to_draft(*case, rubric), new_rubric=True)
        check_cases(engine, [chosen])
        return run_of(engine, await run_loop(engine, chosen, revisions=revisions))


def _table(
    cases: str | Path | Iterable[Mapping[str, Any]],
    columns: Mapping[str, str] | None,
    ours: Sequence[str] = TEST_SET,
) -> Columns:
    pairs = [f"{ours}={theirs}" for ours, theirs in (columns or {}).items()]
    if isinstance(cases, str | os.PathLike):
        return read_test_set(cases, pairs)
    table = Columns(table_of_objects(list(enumerate(map(dict, cases), 1)), "The cases"))
    map_columns([table], parse_mapping(pairs, ours))
    return table


def _baseline(path: str | Path | None, min_pass_rate: float | None) -> Baseline | None:
    if min_pass_rate is not None and not 0 <= min_pass_rate <= 1:
        raise BadInput("min_pass_rate should be a number from 0 to 1.")
    return None if path is None else read_baseline(Path(path))


async def evaluate(
    cases: str | Path | Iterable[Mapping[str, Any]],
    rubric: Rubric | str | Path | None = None,
    *,
    author: str | AppFunction | None = None,
    critic: str | None = None,
    system: str | None = None,
    template: str | None = None,
    prefill: str | None = None,
    revisions: int = 0,
    columns: Mapping[str, str] | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
    baseline: str | Path | None = None,
    min_pass_rate: float | None = None,
) -> EvalResult:
    """Runs a prompt over a test set: a file, or its rows. `columns` maps our names to theirs."""
    table, earlier = _table(cases, columns), _baseline(baseline, min_pass_rate)
    async with _engine(
        session,
        rubric,
        own_rubrics_only(table),
        author=author,
        critic=critic,
        system=system,
        template=template,
        prefill=prefill,
    ) as engine:
        if not (author or system or template or prefill):
            require_a_wish_to_draft(engine.session, table)
        collection = add_cases(engine.session, table)
        evaluation = Evaluation(engine.session, collection, engine.session.setup, revisions)
        job = Evaluating(engine, [evaluation], earlier)
        await _perform(job, budget, author=_name_of(author), critic=critic)
        (outcome,) = outcomes_of(job.runs, job.gates, min_pass_rate=min_pass_rate)
        return EvalResult(engine.session, collection, evaluation.setup, revisions, outcome=outcome)


def _sources(
    files: Sequence[str | Path],
    columns: Mapping[str, str] | None,
    sample: int | None = None,
    seed: int | None = None,
) -> list[Source]:
    if not files:
        raise BadInput("Name at least one file.")
    renames = [f"{ours}={theirs}" for ours, theirs in (columns or {}).items()]
    return read_sources([Path(file) for file in files], renames, sample, seed)


async def score(
    answers: str | Path | Iterable[str | Path] | Iterable[Mapping[str, Any]],
    rubric: Rubric | str | Path | None = None,
    *,
    critic: str | None = None,
    columns: Mapping[str, str] | None = None,
    sample: int | None = None,
    seed: int | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
    baseline: str | Path | None = None,
    min_pass_rate: float | None = None,
) -> ScoreResult:
    """Judges answers that exist: those in a file or several, or a list of rows."""
    given: list[Any] = [answers] if isinstance(answers, str | os.PathLike) else list(answers)
    if given and isinstance(given[0], Mapping):
        sources = [Source(_table(given, columns, RATINGS), "The cases")]
    else:
        sources = _sources(given, columns, sample, seed)
    sources, earlier = sampled(sources, sample, seed), _baseline(baseline, min_pass_rate)
    async with _engine(session, rubric, rubric_of(sources), critic=critic) as engine:
        await _perform(job := Scoring(engine, sources, earlier), budget, critic=critic)
        (outcome,) = outcomes_of(job.runs, job.gates, min_pass_rate=min_pass_rate)
        return ScoreResult(engine.session, job.runs[0].collections, outcome=outcome)


async def calibrate(
    *files: str | Path,
    rubric: Rubric | str | Path | None = None,
    critic: str | None = None,
    columns: Mapping[str, str] | None = None,
    long_words: int | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
) -> Report:
    """Tests a critic, or the judge recorded in the files, against their people's ratings."""
    sources = _sources(files, columns)
    async with _engine(session, rubric, defaults_of(sources)[0], critic=critic) as engine:
        test = calibration_from(engine, sources, critic, long_words)
        await _perform(job := Calibrating(engine, test), budget, critic=critic)
        return Report(engine.session, job.test)


async def align(
    *files: str | Path,
    rubric: Rubric | str | Path | None = None,
    author: str | None = None,
    critic: str | None = None,
    columns: Mapping[str, str] | None = None,
    calls: int | None = None,
    seed: int | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
) -> Aligned:
    """Searches for a rubric that agrees better with the ratings, and tests it on held-out ones."""
    sources = _sources(files, columns)
    async with _engine(
        session, rubric, defaults_of(sources)[0], author=author, critic=critic
    ) as engine:
        search = Search(
            alignment_of(engine, calibration_from(engine, sources, critic, None), seed, author),
            calls,
        )
        await _perform(search, budget, author=author, critic=critic)
        return Aligned(search)


async def improve(
    cases: str | Path | Iterable[Mapping[str, Any]],
    rubric: Rubric | str | Path | None = None,
    *,
    author: str | None = None,
    critic: str | None = None,
    system: str | None = None,
    template: str | None = None,
    prefill: str | None = None,
    columns: Mapping[str, str] | None = None,
    calls: int | None = None,
    seed: int | None = None,
    session: str | Path | None = None,
    budget: float | None = None,
) -> Improved:
    """Searches for a system prompt that passes more cases, and tests it on held-out ones."""
    table = _table(cases, columns)
    prompt = {"system": system, "template": template, "prefill": prefill}
    async with _engine(
        session, rubric, own_rubrics_only(table), author=author, critic=critic, **prompt
    ) as engine:
        search = Search(Improvement(engine, add_cases(engine.session, table), seed), calls)
        await _perform(search, budget, author=author, critic=critic)
        return Improved(search)


judge_sync = blocking(judge)
run_sync = blocking(run)
score_sync = blocking(score)
evaluate_sync = blocking(evaluate)
calibrate_sync = blocking(calibrate)
align_sync = blocking(align)
improve_sync = blocking(improve)
