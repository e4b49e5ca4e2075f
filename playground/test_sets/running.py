"""Runs the author's prompt over a test set."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from playground.cases.case import rubric_for
from playground.cases.columns import USUAL_NAMES, Columns
from playground.cases.reading import cases_in, holds_answers
from playground.critic.judging import current_verdict, price_of_asking, price_of_judging
from playground.critic.questions import Material, questions_of
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.engine.jobs import Identity, Price
from playground.errors import BadInput
from playground.loop.author import check_cases, first_request, named_by
from playground.loop.rounds import models_for, run_loop
from playground.models.protocol import Request, Usage
from playground.rubric.rubric import PER_CASE, Rubric, parse_rubric
from playground.session.records import (
    Answer,
    Call,
    CaseRecord,
    Collection,
    ProviderBatch,
    Setup,
    Stop,
)
from playground.session.session import Session
from playground.sets.adding import add_test_set
from playground.test_sets.baseline import Baseline
from playground.test_sets.evaluation import Evaluation, drafts_for, prompt_of
from playground.test_sets.gate import Gate
from playground.test_sets.renewing import renewing, starts_anew
from playground.test_sets.results import CaseResult
from playground.text import digest

DRAFT = 300  # tokens that one is expected to have
_A_DRAFT = f"{'word ' * 45}end. " * 4


def _named(rubric: Rubric, setups: Sequence[Setup]) -> set[str]:
    """The columns that the prompts and the rubric read."""
    return rubric.columns.union(*map(named_by, setups), ["reference"] * rubric.reads_reference)


def add_cases(
    session: Session,
    columns: Columns,
    setups: Sequence[Setup] = (),
    *,
    needs_task: bool = True,
    **defaults: str | None,
) -> Collection:
    """Without `needs_task`, a table with no task is taken too: its template may come later."""
    setups = setups or [session.setup]
    needs_task = needs_task and any("task" in named_by(setup) for setup in setups)
    cases = cases_in(columns, _named(session.rubric, setups), needs_task, **defaults)
    return add_test_set(session, columns, cases)


def require_a_wish_to_draft(session: Session, columns: Columns) -> None:
    """For when the user names no author and no prompt. They may mean the answers that they have."""
    setup = session.setup
    named = setup.system or setup.prefill or setup.template != Setup(author="", critic="").template
    drafted = any(each.setup for each in session.all(Answer)) or session.all(ProviderBatch)
    if not (named or drafted) and holds_answers(columns, session.rubric.columns):
        raise BadInput(
            f"{columns.table.name} holds answers. To judge those, use `playground score`. To have "
            "new ones drafted, name an author with --author."
        )


def require_checks(rubric: Rubric, cases: Sequence[CaseRecord]) -> None:
    if not any(rubric_for(rubric, case).applies(case.format) for case in cases):
        raise BadInput("No criterion or check applies to any of the cases, so nothing could pass.")


def _sent(model: str, sent: Call | Request, repeat: int) -> str:
    return digest([model, sent.system, sent.messages, sent.prefill, repeat])


class _Reuse:
    """Finds the drafts that need not be written again."""

    def __init__(self, engine: Engine, runs: Sequence[Evaluation]) -> None:
        self._engine, session = engine, engine.session
        ours = {session.original(case.id) for run in runs for case in run.members}
        self._others: dict[object, list[Answer]] = defaultdict(list)  # of other sets' cases
        for draft in session.all(Answer):
            first = draft.ending == "complete" and not draft.parent and session.case_of(draft).name
            if first and draft.call and draft.setup and session.original(draft.case) not in ours:
                call, setup = session.get(Call, draft.call), session.get(Setup, draft.setup)
                self._others[prompt_of(setup), _sent(call.model, call, draft.repeat)].append(draft)

    def drafts(self, run: Evaluation, case: CaseRecord, repeat: int) -> list[Answer]:
        """Its own, if their request is the one that would be sent now. Else another case's."""
        engine, setup = self._engine, run.setup
        drafts = drafts_for(engine.session, case, setup, repeat)[: run.revisions + 1]
        if not (drafts or self._others):
            return []
        request = first_request(engine, setup, case)
        if (
            drafts
            and drafts[0].call
            and engine.session.get(Call, drafts[0].call).system == request.system
        ):
            return [draft for draft in drafts if draft.ending == "complete"]
        if not engine.model(setup.author).reuses_drafts:
            return []
        same = self._others.get((prompt_of(setup), _sent(setup.author, request, repeat)))
        return [engine.add(replace(same.pop(), id=0, case=case.id))] if same else []


async def _finish(
    engine: Engine,
    run: Evaluation,
    case: CaseRecord,
    repeat: int,
    drafts: list[Answer],
    fresh: bool,
) -> None:
    """Goes on from these drafts. With `fresh`, one with no verdict gets no stored opinion."""
    session, revisions, settled = engine.session, run.revisions, False
    loop = partial(run_loop, engine, case, setup=run.setup)
    for draft in drafts:
        anew = fresh and not ((known := session.verdict(draft)) and not known.error)
        verdict = await current_verdict(
            engine, draft, fresh=anew, advice=bool(revisions), quotes=True
        )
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


async def _draft_again(
    engine: Engine, run: Evaluation, failed: CaseResult, attempt: int
) -> bool | str:
    """A try that followed this failure is reused. The critic is asked anew, as it may waver."""
    drafts = drafts_for(engine.session, failed.case, run.setup, -attempt)[: run.revisions + 1]
    if drafts and drafts[0].id < failed.drafts[0].id:
        drafts = []
    complete = [draft for draft in drafts if draft.ending == "complete"]
    await _finish(engine, run, failed.case, -attempt, complete, fresh=True)
    result = run.one_repeat(failed.case, -attempt)
    return bool(result.verdict.passed) if result.verdict else result.error


async def run_cases(engine: Engine, *runs: Evaluation, fresh: bool = False) -> None:
    """Drafts and judges each case of each run. A draft that its prompt has made is reused."""
    reuse = _Reuse(engine, runs)

    async def run_one(run: Evaluation, case: CaseRecord, repeat: int) -> None:
        drafts = [] if fresh else reuse.drafts(run, case, repeat)
        await _finish(engine, run, case, repeat, drafts, fresh)

    work = [(run, case, n) for run in runs for case in run.members for n in range(run.repeats)]
    await run_batch(engine, work, lambda each: run_one(*each), *models_of(runs))


def models_of(runs: Iterable[Evaluation]) -> list[str]:
    used = (models_for(run.session, run.members, run.setup) for run in runs)
    return list(dict.fromkeys(name for names in used for name in names))


async def rescore(engine: Engine, *runs: Evaluation) -> None:
    """Judges the existing drafts by the current rubric and critic, without the author."""
    drafts = (draft for run in runs for draft in run.drafts if draft.ending == "complete")
    await run_batch(
        engine, drafts, lambda draft: current_verdict(engine, draft, advice=False, quotes=True)
    )


def own_rubrics_only(columns: Columns) -> Rubric | None:
    """A rubric that adds nothing, if none is given and the table has criteria or checks."""
    own = {"criteria", "criterion", "checks", "assert", "left_out", *USUAL_NAMES["criteria"]}
    if any(column in own or column.startswith("__expected") for column in columns.table.columns):
        return parse_rubric(PER_CASE)
    return None


async def price_of_run(engine: Engine, run: Evaluation, fresh: bool = False) -> Price:
    """Of first drafts and their verdicts."""
    session, total, written = engine.session, Price(), []
    for case, repeat in itertools.product(run.members, range(run.repeats)):
        drafts = [] if fresh else drafts_for(session, case, run.setup, repeat)
        if drafts and not drafts[0].error:
            written.append(drafts[0])
            continue
        tokens = first_request(engine, run.setup, case).estimated_tokens
        rubric = rubric_for(session.rubric, case)
        total += Price.of(engine.model(run.setup.author), 1, Usage(tokens, DRAFT))
        total += price_of_asking(
            engine, Material(rubric.persona, case, _A_DRAFT), questions_of(rubric), True
        )
    return total + await price_of_judging(engine, written)


class Evaluating:
    """The job of running these prompts. Each is compared with the baseline, if there is one."""

    def __init__(
        self,
        engine: Engine,
        runs: list[Evaluation],
        baseline: Baseline | None = None,
        fresh: bool = False,
        sampled: bool = False,
    ) -> None:
        self.engine, self.runs, self._fresh = engine, runs, fresh
        for run in runs:
            check_cases(engine, run.members, setup=run.setup)
        require_checks(engine.session.rubric, runs[0].members)
        earlier = baseline.for_runs(runs) if baseline else []
        self.gates = [Gate(old, runs[n], sampled, len(runs)) for n, old in enumerate(earlier)]

    @property
    def models(self) -> dict[str, list[str]]:
        critic = models_for(self.engine.session, self.runs[0].members)[1:]
        authors = {"author": list(dict.fromkeys(run.setup.author for run in self.runs))}
        return authors | ({"critic": critic} if critic else {})

    @property
    def identity(self) -> Identity:
        anew = self._fresh or any(starts_anew(self.engine, run) for run in self.runs)
        prompts = [prompt_of(run.setup) for run in self.runs]
        return Identity([self.runs[0].collection.id], prompts, anew)

    async def plan(self) -> Price:
        engine, total = self.engine, Price()
        for run in self.runs:
            total += await price_of_run(engine, run, self._fresh or starts_anew(engine, run))
        return total

    async def run(self) -> None:
        self.engine.save()
        for gate in self.gates:
            await gate.judge_again(self.engine)
        with renewing(self.engine, self.runs, self._fresh):
            await run_cases(self.engine, *self.runs, fresh=self._fresh)
            for gate, run in zip(self.gates, self.runs, strict=False):
                again = partial(_draft_again, self.engine, run)
                await gate.confirm(self.engine, again, *models_of([run]))
