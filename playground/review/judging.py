"""Judges a whole set while the user reads it."""

from collections.abc import Sequence

from playground.calibration.running import Calibrating
from playground.critic.judging import is_current, judge_answer, price_of_judging
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.engine.jobs import Price
from playground.session.records import Answer, Calibration, Label


class Reviewing:
    """The rated answers come first, so that the critic has learned before it judges the rest."""

    def __init__(self, engine: Engine, test: Calibration, answers: Sequence[Answer]) -> None:
        self.engine, session = engine, engine.session
        blank, self._version = session.rubric_at(test.rubric).is_blank, test.rubric
        own = {a.id for a in answers if session.own_point(a)}
        judged = {a.id for a in answers if not blank or session.case_of(a).has_own_rubric} - own
        rated = {a.id for a in answers if session.of(Label, a.id) and a.id in judged}
        self._rated = Calibrating(engine, test, answers=rated | own) if rated or own else None
        first = {each.id for each in self._rated.whole} if self._rated else set()
        self._rest = [a for a in answers if a.id in judged and a.id not in first and a.has_text]
        self._is_free = engine.model(test.critic).on_this_machine

    @property
    def is_empty(self) -> bool:
        return not (self._rated or self._rest)

    @property
    def models(self) -> dict[str, list[str]]:
        session = self.engine.session
        if any(session.rubric_for(each, self._version).asks_critic for each in self._rest):
            return {"critic": [session.setup.critic]}
        return self._rated.models if self._rated else {}

    async def plan(self) -> Price:
        """A critic on this machine costs nothing, and can be stopped at any time."""
        if self._is_free:
            return Price()
        price = await price_of_judging(self.engine, self._rest, self._version)
        return price + await self._rated.plan() if self._rated else price

    async def run(self) -> None:
        if self._rated:
            await self._rated.run()
        await run_batch(self.engine, self._rest, self._judge)

    async def _judge(self, answer: Answer) -> None:
        engine, version = self.engine, self._version
        verdict = engine.session.verdict(answer, version)
        if not (verdict and is_current(engine, verdict.critique)):
            quotes = not self._is_free  # a small critic takes a call for each sentence to find one
            await judge_answer(engine, answer, version=version, advice=False, quotes=quotes)
