"""Judges the answers that a set came with. No author is called."""

from dataclasses import replace
from functools import partial

from playground.calibration.items import calibration_of
from playground.calibration.report import Report
from playground.calibration.running import Calibrating, where_is
from playground.cases.columns import Columns
from playground.cases.reading import take_sample
from playground.critic.judging import current_verdict, price_of_judging
from playground.critic.questions import require_fit, require_variables
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.engine.jobs import Identity, Price
from playground.errors import BadInput
from playground.loop.rounds import models_for
from playground.rubric.points import CLAIMS, PICK
from playground.rubric.rubric import Rubric
from playground.session.records import Answer, Label, ScoreRun
from playground.session.session import Session
from playground.sets.adding import Source, add_sources
from playground.test_sets.baseline import Baseline
from playground.test_sets.gate import Gate
from playground.test_sets.results import CaseResult
from playground.test_sets.running import own_rubrics_only, require_checks
from playground.test_sets.scored import Scored


def _tables(sources: list[Source]) -> list[Columns]:
    for source in sources:
        if isinstance(source.content, Session):
            raise BadInput(
                f"{source.name} is a session, and `score` takes tables and logs. To reuse its "
                "verdicts, name the table, and the session with --session."
            )
    return [each.content for each in sources if isinstance(each.content, Columns)]


def rubric_of(sources: list[Source]) -> Rubric | None:
    """For when none is given, and the cases bring criteria or checks."""
    return next(filter(None, map(own_rubrics_only, _tables(sources))), None)


def sampled(sources: list[Source], size: int | None, seed: int | None) -> list[Source]:
    """A sample is a set of its own, and no correction of the file's earlier copy."""
    if not size:
        return sources
    take_sample(tables := _tables(sources), size, seed or 0)
    return [
        Source(table, f"a sample of {source.name} (seed {seed or 0})")
        for source, table in zip(sources, tables, strict=True)
        if table.table.rows
    ]


class Scoring:
    """The job of judging the answers in these sources."""

    def __init__(
        self,
        engine: Engine,
        sources: list[Source],
        baseline: Baseline | None = None,
        fresh: bool = False,
        **defaults: str | None,
    ) -> None:
        self.engine, self._fresh, session = engine, fresh, engine.session
        self.runs = [scored := Scored(session, add_sources(engine, sources, **defaults))]
        self._answers = [answer for answer in scored.answers if answer.has_text]
        if not self._answers:
            raise BadInput(
                f"{scored.name} holds no answers: map their column with --column answer=NAME. To "
                "have an author write them, use `playground eval`."
            )
        for answer in self._answers:
            require_fit(
                session.rubric, session.case_of(answer), where_is(session, answer), answer.steps
            )
        require_checks(session.rubric, scored.members)
        require_variables(session.rubric, scored.members)
        self.gates = [Gate(baseline, scored, by_rates=True)] if baseline else []

    @property
    def models(self) -> dict[str, list[str]]:
        critic = models_for(self.engine.session, self.runs[0].members)[1:]
        return {"critic": critic} if critic else {}

    @property
    def identity(self) -> Identity:
        return Identity(self.runs[0].collections, "score", self._fresh)

    async def plan(self) -> Price:
        return await price_of_judging(self.engine, self._answers, fresh=self._fresh)

    async def run(self) -> None:
        engine, session = self.engine, self.engine.session
        engine.add(ScoreRun(collections=self.runs[0].collections))
        for gate in self.gates:
            await gate.judge_again(engine)
        judge = partial(current_verdict, engine, fresh=self._fresh, advice=False, quotes=True)
        await run_batch(engine, self._answers, judge)
        unasked = (PICK,) if session.rubric.grounded else (PICK, CLAIMS)
        rated = {
            a.id
            for a in self._answers
            if session.of(Label, a.id) and session.own_point(a) not in unasked
        }
        if rated and not engine.cut_short:  # its questions have been asked, but for vetoed answers
            try:
                test = calibration_of(session, self.runs[0].collections, recorded=False)
                Report(session, test)
                await Calibrating(engine, test, answers=rated).run()
            except BadInput as error:
                engine.notice(f"The ratings are not compared with the verdicts. {error}")
        for gate in self.gates:
            await gate.confirm(engine, self._judge_again)

    async def _judge_again(self, failed: CaseResult, attempt: int) -> bool | str:
        """Only the critic can waver here. It judges a copy, so the answer keeps its verdict."""
        engine, session, answer = self.engine, self.engine.session, failed.drafts[0]
        asked = failed.verdict and failed.verdict.critique
        if not (asked and asked.opinions and engine.model(session.setup.critic).writes):
            return False
        wanted = replace(answer, id=0, at=None, origin="pasted", slot="", repeat=-attempt)
        later = (each for each in session.of(Answer, answer.case) if each.id > asked.id)
        copy = next((a for a in later if (a.repeat, a.text) == (-attempt, answer.text)), None)
        copy = copy or engine.add(wanted)
        fresh = not (known := session.verdict(copy)) or bool(known.error)
        verdict = await current_verdict(engine, copy, fresh=fresh, advice=False)
        return verdict.error or bool(verdict.passed)
