"""The functions of the Python API. Each raises BadInput before any call, and no model's error."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from playground.calibration.ratings import read_sources
from playground.calibration.report import Report
from playground.calibration.running import (
    calibration_from,
    defaults_of,
    rows_to_judge,
    run_calibration,
)
from playground.critic.judging import judge_draft
from playground.engine.engine import Engine
from playground.engine.opening import open_session, prepare_calls
from playground.errors import BadInput
from playground.loop import from_user
from playground.loop.rounds import REVISIONS, Run, run_loop, run_of
from playground.rubric.rubric import Rubric
from playground.session.verdict import Verdict


@contextlib.asynccontextmanager
async def _engine(
    session: str | Path | None,
    rubric: Rubric | None,
    fallback: Rubric | None = None,
    **models: str | None,
) -> AsyncIterator[Engine]:
    path = Path(session) if session else None
    engine = open_session(path, rubric, fallback=fallback, save=path is not None, **models)
    try:
        yield engine
    finally:
        await engine.close()
    if engine.file and engine.file.error:
        raise BadInput(engine.file.error)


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
    """Judges an existing answer. A `session` file keeps the verdict, and its answers are reused."""
    async with _engine(session, rubric, critic=critic) as engine:
        prepare_calls(engine, critic=critic)
        chosen = from_user.choose_task(engine, task, context, format, new_rubric=True)
        return await judge_draft(engine, from_user.paste(engine, chosen, draft))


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
    async with _engine(session, rubric, author=author, critic=critic) as engine:
        prepare_calls(engine, author=author, critic=critic)
        engine.configure(system=system)
        chosen = from_user.choose_task(engine, task, context, format, new_rubric=True)
        return run_of(engine, await run_loop(engine, chosen, revisions=revisions))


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
    async with _engine(session, rubric, defaults_of(sources)[0], critic=critic) as engine:
        test = calibration_from(engine, sources, critic, long_words)
        if rows := rows_to_judge(engine, test):
            prepare_calls(engine, critic=critic)
        return await run_calibration(engine, test, rows)
