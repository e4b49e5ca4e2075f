"""Runs the author's prompt over a test set."""

from collections.abc import Sequence
from pathlib import Path

from playground.cases.columns import USUAL_NAMES, Columns
from playground.cases.reading import MODEL_WRITTEN, cases_in
from playground.critic.judging import verdict_in_force
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.engine.opening import prepare_calls
from playground.loop.author import check_cases, named_by
from playground.loop.rounds import models_for, run_loop
from playground.rubric.rubric import Rubric, parse_rubric
from playground.session.records import CaseRecord, Collection, Stop
from playground.session.session import Session
from playground.test_sets.evaluation import Evaluation, drafts_for


def add_cases(
    session: Session, columns: Columns, *, needs_task: bool = True, **defaults: str | None
) -> Collection:
    """Adds the table as a test set. The same cases again are the same set.

    Without `needs_task`, a table with no task is taken too, since its template may come later.
    """
    named = named_by(session.setup) | session.rubric.columns
    cases = cases_in(columns, named, needs_task and "task" in named_by(session.setup), **defaults)
    contents = [(case.name, case.content) for case in cases]
    for earlier in session.sets("cases"):
        if [(case.name, case.content) for case in session.of(CaseRecord, earlier.id)] == contents:
            return earlier
    by_model = any(case.columns.get("source") == MODEL_WRITTEN for case in cases)
    name = Path(columns.table.name).name
    made = session.add(
        Collection(
            kind="cases", name=name, digest=columns.digest, model_written=by_model, size=len(cases)
        )
    )
    for case in cases:
        session.add(CaseRecord(**case.fields(), collection=made.id))
    return made


async def run_cases(
    engine: Engine,
    cases: Sequence[CaseRecord],
    revisions: int = 0,
    *,
    fresh: bool = False,
) -> None:
    """Drafts and judges each case. A draft that this prompt has already made is reused."""
    session = engine.session
    check_cases(engine, cases)

    async def run(case: CaseRecord) -> None:
        drafts = [] if fresh else drafts_for(session, case, session.setup)[: revisions + 1]
        drafts = [draft for draft in drafts if draft.ending == "complete"]
        settled = False
        for draft in drafts:
            verdict = await verdict_in_force(engine, draft, advice=bool(revisions))
            if settled := verdict.passed is not False:
                break
        stalled = any(
            s.reason == "stalled" and [s.draft] == [d.id for d in drafts[-1:]]
            for s in session.of(Stop, case.id)
        )
        if not drafts:
            await run_loop(engine, case, revisions=revisions, fresh=fresh)
        elif not (settled or stalled) and len(drafts) <= revisions:
            await run_loop(engine, case, drafts[-1], revisions=revisions + 1 - len(drafts))

    await run_batch(engine, cases, run, *models_for(session, cases))


async def rescore(engine: Engine, evaluation: Evaluation) -> None:
    """Judges the existing drafts by the rubric and the critic in force, without the author."""
    drafts = (d for case in evaluation.cases for d in case.drafts if d.ending == "complete")
    await run_batch(engine, drafts, lambda draft: verdict_in_force(engine, draft, advice=False))


def own_rubrics_only(columns: Columns) -> Rubric | None:
    """A rubric that adds nothing, if none is given and the table has criteria or checks."""
    own = {"criteria", "criterion", "checks", "assert", *USUAL_NAMES["criteria"]}
    if any(column in own or column.startswith("__expected") for column in columns.table.columns):
        return parse_rubric('name = "The cases\' own"\nper_case = true\n')
    return None


def prepare_test_set(
    engine: Engine, collection: Collection, budget: float | None = None, **named: str | None
) -> None:
    """As `prepare_calls`, but without the critic where only checks judge the cases."""
    session = engine.session
    cases = session.of(CaseRecord, collection.id)
    check_cases(engine, cases)
    if len(models_for(session, cases)) == 1:
        del named["critic"]
    prepare_calls(engine, budget, **named)
    engine.save()
