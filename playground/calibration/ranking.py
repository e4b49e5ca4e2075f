"""Several critics on the same ratings: which is the cheapest that is good enough."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from playground.calibration.items import critique_alone, picks_of
from playground.calibration.report import Report, agreement
from playground.calibration.running import Calibrating
from playground.engine.engine import Engine
from playground.engine.jobs import Identity, Price
from playground.engine.open_session import changed_setup
from playground.session.records import Calibration, Call, Critique, PointCritique
from playground.statistics import Figure, grouped_share


class CalibratingEach:
    """The job of testing each critic in turn, under one budget. The last stays current."""

    def __init__(
        self,
        engine: Engine,
        test: Calibration,
        critics: Iterable[str],
        settings: Sequence[str] = (),
        fresh: bool = False,
    ) -> None:
        self.engine, self._fresh = engine, fresh
        base = engine.session.setup
        wanted = [changed_setup(base, engine.config, {"critic": c}, settings) for c in critics]
        self._setups = [*{setup.critic: setup for setup in reversed(wanted)}.values()][::-1]
        if len(self._setups) < len(wanted):
            engine.notice("Some critics are the same, and are tested once.")
        self.tests = [replace(test, critic=setup.critic) for setup in self._setups]
        for each in self.tests:  # bad input is refused before the first critic is paid
            Calibrating(engine, each, fresh)

    @property
    def models(self) -> dict[str, list[str]]:
        return {"critic": [test.critic for test in self.tests]}

    @property
    def identity(self) -> Identity:
        return Identity(self.tests[-1].collections, ["calibrate", self.models], self._fresh)

    async def plan(self) -> Price:
        total = Price()
        for n in range(len(self.tests)):
            total += await self._turn_to(n).plan()
        return total

    def _turn_to(self, n: int) -> Calibrating:
        if self._setups[n].critic != self.engine.session.setup.critic:
            self.engine.add(replace(self._setups[n], id=0, at=None))
        return Calibrating(self.engine, self.tests[n], self._fresh)

    async def run(self) -> None:
        for n in range(len(self.tests)):
            job = self._turn_to(n)
            try:
                await job.run()
            finally:
                self.tests[n] = job.test


@dataclass(frozen=True)
class Standing:
    """One critic's agreement, and what it takes to judge an answer."""

    report: Report

    @cached_property
    def agreement(self) -> Figure:
        """Where people rated only pairs, it is that of the picks in both orders."""
        report = self.report
        if report.items:
            return agreement(report.items)
        return grouped_share(
            [
                (item.group, pick == right)
                for item in report.pair_items
                if item.human is not None
                for pick, right in zip(
                    picks_of(report.session, report.test, item.answer),
                    (item.human, 1 - item.human),
                    strict=True,
                )
                if pick is not None
            ]
        )

    @cached_property
    def _calls(self) -> list[list[Call]]:
        """For each judged answer. A reused opinion counts as what it took when it was given."""
        session, test = self.report.session, self.report.test
        every = (*session.all(Critique), *session.all(PointCritique))
        given_with = {id: critique.calls for critique in every for id in critique.calls}
        judged: list[Critique | None] = []
        for item in (*self.report.every, *self.report.pair_items):
            if item.verdict:
                judged.append(item.verdict.critique)
            elif not item.by_rubric:
                both = session.pair_of(item.answer) or [item.answer]
                judged += (critique_alone(session, test, answer) for answer in both)

        def behind(critique: Critique) -> list[Call]:
            votes = (vote for each in critique.opinions for vote in each.votes or [each])
            own = {vote.call for vote in votes if vote.call}
            models = {session.get(Call, id).model for id in own}
            ids = own.union(critique.calls, *(given_with.get(id, ()) for id in own))
            calls = (session.get(Call, id) for id in sorted(ids))
            return [call for call in calls if call.model in models and call.purpose != "advice"]

        return [behind(c) for c in {c.id: c for c in judged if c and not c.error}.values()]

    @cached_property
    def cost_per_1000(self) -> float | None:
        """In dollars. None where a price is unknown, or nothing was judged."""
        costs = [call.cost for calls in self._calls for call in calls]
        if not self._calls or None in costs:
            return None
        return round(1000 * sum(filter(None, costs)) / len(self._calls), 9)

    @cached_property
    def seconds_per_answer(self) -> float | None:
        """The time of its calls, added up."""
        each = [sum(call.seconds for call in calls) for calls in self._calls]
        return round(fmean(each), 3) if each else None

    @property
    def good_enough(self) -> bool:
        report = self.report
        return bool(self.agreement.n) and not (report.error or report.incomplete or report.signals)


class Ranking:
    def __init__(self, reports: Iterable[Report]) -> None:
        self.runs = [Standing(report) for report in reports]

    @cached_property
    def ranked(self) -> list[Standing]:
        """By agreement, and then by cost. A critic that left much unjudged comes last."""

        def place(run: Standing) -> tuple[bool, float, float]:
            cost = math.inf if run.cost_per_1000 is None else run.cost_per_1000
            return run.report.incomplete, -(run.agreement.value or 0), cost

        return sorted(self.runs, key=place)

    @property
    def cheapest(self) -> Standing | None:
        """Of those that are good enough, and whose price is known."""
        priced = (run for run in self.ranked if run.good_enough and run.cost_per_1000 is not None)
        return min(priced, key=lambda run: run.cost_per_1000 or 0, default=None)

    def to_dict(self) -> dict[str, Any]:
        """As `calibrate --json` prints it. The keys at the top are the last critic's."""
        runs = [
            run.report.to_dict()
            | {
                "critic": run.report.test.critic,
                "rank": self.ranked.index(run) + 1,
                "agreement": run.agreement.value,
                "agreement_interval": run.agreement.interval and list(run.agreement.interval),
                "cost_per_1000": run.cost_per_1000,
                "seconds_per_answer": run.seconds_per_answer,
                "good_enough": run.good_enough,
            }
            for run in self.runs
        ]
        cheapest = self.cheapest and self.cheapest.report.test.critic
        return self.runs[-1].report.to_dict() | {"runs": runs, "cheapest_good_enough": cheapest}
