"""Runs the author's prompt over a test set."""

from collections.abc import Iterable, Sequence
from functools import partial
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
from playground.session.records import CaseRecord, Collection, Setup, Stop
from playground.session.session import Session
from playground.test_sets.evaluation import Evaluation, drafts_for


def add_cases(
    session: Session,
    columns: Columns,
    setups: Sequence[Setup] = (),
    *,
    needs_task: bool = True,
    **defaults: str | None,
) -> Collection:
    """Adds the table as a test set. The same cases again are the same set.

    Without `needs_task`, a table with no task is taken too, since its template may come later.
    """
    named = frozenset[str]().union(*map(named_by, setups or [session.setup]))
    cases = cases_in(
        columns, named | session.rubric.columns, needs_task and "task" in named, **defaults
    )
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


async def run_cases(engine: Engine, *runs: Evaluation, fresh: bool = False) -> None:
    """Drafts and judges each case of each run. A draft that its prompt has made is reused."""
    session = engine.session

    async def run_one(run: Evaluation, case: CaseRecord, repeat: int) -> None:
        revisions, loop = run.revisions, partial(run_loop, engine, case, setup=run.setup)
        drafts = [] if fresh else drafts_for(session, case, run.setup, repeat)[: revisions + 1]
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
            await loop(revisions=revisions, fresh=fresh, repeat=repeat)
        elif not (settled or stalled) and len(drafts) <= revisions:
            await loop(drafts[-1], revisions=revisions + 1 - len(drafts))

    work = [(run, case, n) for run in runs for case in run.members for n in range(run.repeats)]
    await run_batch(engine, work, lambda each: run_one(*each), *models_of(runs))


def models_of(runs: Iterable[Evaluation]) -> list[str]:
    used = (models_for(run.session, run.members, run.setup) for run in runs)
    return list(dict.fromkeys(name for names in used for name in names))


async def rescore(engine: Engine, *runs: Evaluation) -> None:
    """Judges the existing drafts by the rubric and the critic in force, without the author."""
    drafts = (draft for run in runs for draft in run.drafts if draft.ending == "complete")
    await run_batch(engine, drafts, lambda draft: verdict_in_force(engine, draft, advice=False))


def own_rubrics_only(columns: Columns) -> Rubric | None:
    """A rubric that adds nothing, if none is given and the table has criteria or checks."""
    own = {"criteria", "criterion", "checks", "assert", *USUAL_NAMES["criteria"]}
    if any(column in own or column.startswith("__expected") for column in columns.table.columns):
        return parse_rubric('name = "The cases\' own"\nper_case = true\n')
    return None


def prepare_test_set(
    engine: Engine, runs: Sequence[Evaluation], budget: float | None = None, **named: str | None
) -> None:
    """As `prepare_calls`, but without the critic where only checks judge the cases."""
    for run in runs:
        check_cases(engine, run.members, setup=run.setup)
        engine.set_budget(budget, run.setup.author)
    if len(models_for(engine.session, runs[0].members)) == 1:
        del named["critic"]
    prepare_calls(engine, budget, **named)
    engine.save()
