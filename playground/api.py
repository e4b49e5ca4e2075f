"""The functions of the Python API. Each raises BadInput before any call, and no model's error."""

import contextlib
import os
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from playground import drafts
from playground.bench import Bench
from playground.calibration.comparing import judge_rows, rows_to_judge
from playground.calibration.ratings import read_sources
from playground.calibration.report import Report
from playground.calibration.testing import defaults_of, prepare
from playground.critic.judging import judge_draft
from playground.errors import BadInput
from playground.loop import REVISIONS, Run, run_loop, run_of
from playground.rubric.form import Rubric
from playground.verdict import Verdict


@contextlib.asynccontextmanager
async def _bench(
    session: str | Path | None, rubric: Rubric | None, **setup: str | None
) -> AsyncIterator[Bench]:
    path = Path(session) if session else None
    bench = Bench.open(path, rubric, save=path is not None, **setup)
    try:
        bench.require_trusted(**setup)
        yield bench
    finally:
        await bench.close()
    if bench.file and bench.file.error:
        raise BadInput(bench.file.error)


async def judge(
    draft: str,
    rubric: Rubric,
    *,
    task: str | None = None,
    context: str | None = None,
    format: str | None = None,
    critic: str | None = None,
    session: str | Path | None = None,
) -> Verdict:
    """One verdict on an existing answer. A `session` file keeps it, and lends its answers."""
    async with _bench(session, rubric, critic=critic) as bench:
        chosen = drafts.choose_task(bench, task, context, format, new_rubric=True)
        return await judge_draft(bench, drafts.paste(bench, chosen, draft))


async def run(
    task: str,
    rubric: Rubric,
    *,
    context: str | None = None,
    format: str | None = None,
    author: str | None = None,
    critic: str | None = None,
    system: str | None = None,
    revisions: int = REVISIONS,
    session: str | Path | None = None,
) -> Run:
    """Drafts, judges and revises until the draft passes or the revisions run out."""
    async with _bench(session, rubric, author=author, critic=critic) as bench:
        bench.configure(system=system)
        chosen = drafts.choose_task(bench, task, context, format, new_rubric=True)
        return run_of(bench, await run_loop(bench, chosen, revisions=revisions))


async def calibrate(
    *files: str | Path,
    rubric: Rubric | None = None,
    critic: str | None = None,
    columns: Mapping[str, str] | None = None,
    long_words: int | None = None,
    session: str | Path | None = None,
) -> Report:
    """Tests a critic, or the judge recorded in the files, against their people's ratings."""
    if not files:
        raise BadInput("Name at least one file of ratings.")
    renames = [f"{ours}={theirs}" for ours, theirs in (columns or {}).items()]
    sources = read_sources([Path(file) for file in files], renames)
    continuing = bool(session and os.path.exists(session))
    rubric = rubric or (None if continuing else defaults_of(sources)[0])
    async with _bench(session, rubric, critic=critic) as bench:
        test = prepare(bench, sources, continuing, critic, long_words)
        bench.require_trusted(critic=critic)
        await judge_rows(bench, test, rows_to_judge(bench, test))
        return Report(bench.session, bench.add(test))
