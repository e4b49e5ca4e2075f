"""Runs the author's prompt over a test set."""

from dataclasses import replace
from pathlib import Path

from playground.critic.judging import verdict_in_force
from playground.critic.questions import require_context
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.files.tables import Table
from playground.loop.author import first_request
from playground.loop.rounds import run_loop
from playground.session.records import Collection, Stop, Task
from playground.session.session import Session
from playground.test_sets.evaluation import Evaluation, drafts_for
from playground.test_sets.reading import MODEL_WRITTEN, cases_in


def add_cases(session: Session, table: Table) -> Collection:
    """The table as a test set of the session's. The same content again is the same set."""
    cases = cases_in(table)
    for earlier in session.sets("cases"):
        if earlier.digest == table.digest:
            return earlier
    by_model = any(case.columns.get("source") == MODEL_WRITTEN for case in cases)
    name = Path(table.name).name
    made = session.add(
        Collection(kind="cases", name=name, digest=table.digest, model_written=by_model)
    )
    for case in cases:
        session.add(replace(case, collection=made.id))
    return made


def check_cases(engine: Engine, collection: Collection) -> None:
    """Refuses, before any call, a prompt or a rubric that does not fit every case."""
    for task in engine.session.of(Task, collection.id):
        first_request(engine, engine.session.setup, task)
        require_context(engine.session.rubric, task)


async def run_cases(
    engine: Engine,
    collection: Collection,
    revisions: int = 0,
    *,
    fresh: bool = False,
) -> None:
    """Drafts and judges each case. A draft that this prompt has already made is reused."""
    check_cases(engine, collection)
    session = engine.session
    tasks = session.of(Task, collection.id)

    async def run(task: Task) -> None:
        drafts = [] if fresh else drafts_for(session, task, session.setup)[: revisions + 1]
        drafts = [draft for draft in drafts if draft.ending == "complete"]
        settled = False
        for draft in drafts:
            verdict = await verdict_in_force(engine, draft, advice=bool(revisions))
            if settled := verdict.passed is not False:
                break
        stalled = any(
            s.reason == "stalled" and [s.draft] == [d.id for d in drafts[-1:]]
            for s in session.of(Stop, task.id)
        )
        if not drafts:
            await run_loop(engine, task, revisions=revisions, fresh=fresh)
        elif not (settled or stalled) and len(drafts) <= revisions:
            await run_loop(engine, task, drafts[-1], revisions=revisions + 1 - len(drafts))

    await run_batch(engine, tasks, run, engine.session.setup.author, engine.session.setup.critic)


async def rescore(engine: Engine, evaluation: Evaluation) -> None:
    """Judges the existing drafts by the rubric and the critic in force, without the author."""
    drafts = (d for case in evaluation.cases for d in case.drafts if d.ending == "complete")
    await run_batch(engine, drafts, lambda draft: verdict_in_force(engine, draft, advice=False))
