"""The functions of the Python API. Each raises BadInput before any call, and no model's error."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from playground import drafts
from playground.bench import Bench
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
