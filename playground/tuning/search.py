"""Tries small edits one at a time, keeps those that help, and then tests the result once."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from playground.engine.calls import NO_CALLS_LEFT
from playground.engine.events import Status
from playground.engine.jobs import Identity, Price
from playground.errors import BadInput
from playground.loop.suggestions import CallFailed
from playground.session.records import Call
from playground.session.spending import dollars
from playground.tuning.proof import Proof, proof_of
from playground.tuning.subject import (
    AUTHOR_ROUNDS,
    Edit,
    Outcome,
    Outcomes,
    Subject,
    compared,
    score,
)

CANDIDATES = 8  # the default limit pays for so many calls on each tuning row
FIRST_LOOK = 40  # a candidate that is behind on so many rows is not tried on the rest
MARGIN = 0.02  # a smaller gain is not worth a longer text
SEEN = 100  # the latest calls, by which the cost of the next is judged
SLACK = 1.1  # the final test keeps room for retries


@dataclass
class Step:
    edit: Edit
    base: str
    text: str
    before: float
    after: float
    fixed: list[str]
    broken: list[str]
    rows: int
    why_not: str  # empty where the search kept it
    taken: bool  # the user may overrule the search


class _Halt(Exception):
    """Ends the search."""


class Search:
    """Call `plan`, `explore` and `prove`. After a stop, each goes on where it was."""

    def __init__(self, subject: Subject, calls: int | None = None) -> None:
        self.subject, self.engine = subject, subject.engine
        self.limit = calls
        self.steps: list[Step] = []
        self.scores: list[float] = []  # the best on the tuning side, at first and after each step
        self.proof: Proof | None = None
        self.doing = self.ended = self.error = self._limited = ""
        self._first_call = len(self.engine.session.all(Call))
        self._round = 0
        self._for_examples = Price()  # what the author's edits may not use
        self._waiting: list[Edit] = []
        self._known: dict[tuple[str, tuple[int, ...]], Outcomes] = {}

    @property
    def models(self) -> dict[str, list[str]]:
        return self.subject.models

    @property
    def calls(self) -> int:
        return len(self.engine.session.all(Call)) - self._first_call

    @property
    def best(self) -> str:
        """The first text with each taken edit, but for one that builds on a refused edit."""
        text = self.subject.start
        for step in self.steps:
            if step.taken:
                with contextlib.suppress(BadInput):
                    text = step.text if text == step.base else step.edit.apply(text)
        return text

    @property
    def improved(self) -> bool:
        return bool(self.proof and self.proof.text == self.best and self.proof.improved)

    @property
    def identity(self) -> Identity:
        subject = self.subject
        return Identity((), [subject.start, subject.holdout.held, subject.holdout.tuning])

    async def plan(self) -> Price:
        """About the most that it will cost. Refuses limits that leave no room for the test."""
        subject, budget = self.subject, self.engine.budget
        tuning = subject.tuning
        least = await subject.price(subject.start, tuning) + await self._reserve(subject.start)
        one = await subject.price_of_candidate()
        if self.limit is None:
            held = len(subject.holdout.held) / len(tuning)
            self.limit = least.calls + subject.ROUNDS + math.ceil((CANDIDATES + held) * one.calls)
        cure = "to score the starting point and to test the result"
        if self.limit < least.calls:
            raise BadInput(f"It takes {least.calls:,} calls {cure}: raise --calls.")
        if budget and budget.dollars - budget.spent < least.dollars:
            raise BadInput(f"It takes about {dollars(least.dollars)} {cure}: raise --budget.")
        if self.limit < least.calls + one.calls:
            wanted = least.calls + 2 * one.calls
            self.engine.notice(
                f"{self.limit:,} calls leave no room to try an edit: allow {wanted:,} or more."
            )
        left = budget.dollars - budget.spent if budget else math.inf
        if self.limit >= least.calls + 3 * one.calls and left >= least.dollars + 3 * one.dollars:
            self._for_examples = one
        most = least.dollars + (self.limit - least.calls) * one.dollars / max(1, one.calls)
        return Price(self.limit, min(most, left), (least + one).unknown)

    def _as_seen(self, price: Price) -> Price:
        """An estimate guesses the length of replies, so the latest calls may show it too low."""
        latest, models = self.engine.session.all(Call)[-SEEN:], self.subject.model_names
        costs = [call.cost or 0 for call in latest if call.model in models]
        return replace(price, dollars=max(price.dollars, price.calls * fmean(costs or [0])))

    async def _reserve(self, *candidates: str) -> Price:
        """What the final test would cost, for the dearest of these."""
        subject, held = self.subject, self.subject.holdout.held
        if subject.cross_validated:
            return Price()
        prices = [await subject.price(text, held) for text in candidates if text != subject.start]
        total = await subject.price(subject.start, held)
        total += max(prices, key=lambda price: price.calls, default=Price())
        if self.scores and self._round <= AUTHOR_ROUNDS + 1:
            total += self._for_examples
        return Price(math.ceil(total.calls * SLACK), self._as_seen(total).dollars * SLACK)

    def _require_room(self, price: Price, reserve: Price) -> None:
        budget = self.engine.budget
        if price.calls and self.calls + price.calls + reserve.calls > (self.limit or 0):
            raise _Halt(NO_CALLS_LEFT)
        # The starting point and the final test go on until the budget itself refuses a call.
        cost = self._as_seen(price).dollars if self.scores and reserve.calls else 0
        if budget and cost and budget.spent + cost + reserve.dollars > budget.dollars:
            raise _Halt(budget.refusal)

    @contextlib.contextmanager
    def _leaving(self, reserve: Price) -> Iterator[None]:
        """Inside, the engine refuses any call that would take from the reserve."""
        engine, budget = self.engine, self.engine.budget
        engine.calls_left = (self.limit or 0) - self.calls - reserve.calls
        if budget:
            budget.reserved = reserve.dollars
        try:
            yield
        finally:
            engine.calls_left = None
            if budget:
                budget.reserved = 0

    def _say(self, doing: str) -> None:
        self.doing = doing
        self.engine.emit(Status(""))

    async def _outcomes(
        self, text: str, units: Sequence[int], reserve: Price | None = None
    ) -> Outcomes:
        if (key := (text, tuple(units))) not in self._known:
            reserve = reserve or await self._reserve(self.best, text)
            self._require_room(await self.subject.price(text, units), reserve)
            with self._leaving(reserve):
                found = await self.subject.outcomes(text, units)
            if halt := self.engine.halt:
                self.error = "" if halt.ending == "budget" else halt.error
                raise _Halt(halt.error)
            self._known[key] = found
        return self._known[key]

    async def explore(self) -> None:
        subject, tuning = self.subject, self.subject.tuning
        self.ended = self.error = ""
        if not (self.scores or subject.cross_validated):
            subject.holdout = self.engine.add(replace(subject.holdout, searched=True))
        try:
            self._say(f"Scoring the {subject.NOUN} as it is.")
            first = await self._outcomes(subject.start, tuning)
            if 2 * sum(outcome.right is None for outcome in first.values()) > len(first):
                self.error = f"Most rows got no verdict. {subject.last_error}"
                raise _Halt(self.error)
            self.scores = self.scores or [score(first)]
            while score(await self._outcomes(self.best, tuning)) < 1:
                if not self._waiting and self._round == subject.ROUNDS:
                    raise _Halt(self._limited or "No more edits are proposed.")
                await self._step()
            self.ended = "No tuning row is left to fix."
        except _Halt as halt:
            self.ended = str(halt)
        finally:
            self._say("")

    async def _step(self) -> None:
        """Tries the next edit, or gets more. At a limit it goes on, since later edits cost less."""
        trying = bool(self._waiting)
        try:
            if trying:
                await self._try(self._waiting[0])
            elif not (self._limited and 0 < self._round <= AUTHOR_ROUNDS):
                self._waiting = await self._propose()
        except _Halt as halt:
            if self.error:
                raise
            self._limited = str(halt)
        if trying:
            del self._waiting[0]
        else:
            self._round += 1

    async def _propose(self) -> list[Edit]:
        self._say("Looking for edits.")
        tried = [step.edit.summary for step in self.steps if not step.taken]
        try:
            with self._leaving(await self._reserve(self.best)):
                return await self.subject.propose(self._round, self.best, tried)
        except BadInput as failure:
            ending = failure.ending if isinstance(failure, CallFailed) else ""
            if ending == "error":
                self.error = str(failure)
            if ending in ("error", "budget"):
                raise _Halt(str(failure)) from None
            self.engine.notice(str(failure))
            return []

    async def _try(self, edit: Edit) -> None:
        subject, base, tuning = self.subject, self.best, self.subject.tuning
        try:
            subject.admit(base, raw := edit.apply(base), edit)
        except BadInput:
            return
        self._say(f"Trying: {edit.summary}")
        cheap = len(tuning) < 2 * FIRST_LOOK or not (await subject.price(raw, tuning)).calls
        for units in [tuning] if cheap else [subject.first_look(FIRST_LOOK), tuning]:
            await self._outcomes(raw, units)
            fitted = subject.fitted(edit, base, units)
            text = fitted.apply(base)
            if text == base or any(step.text == text for step in self.steps):
                return
            step = _compared(
                fitted,
                base,
                text,
                await self._outcomes(base, units),
                await self._outcomes(text, units),
            )
            if step.after < step.before - MARGIN:
                break
        if subject.cross_validated:  # to choose by these rows would leave none to prove it on
            step.taken, step.why_not = True, ""
        self.steps.append(step)
        self.scores.append(step.after if step.taken else self.scores[-1])

    async def prove(self) -> None:
        """Tests the best text, unless that has been done."""
        subject, text = self.subject, self.best
        if self.proof and self.proof.text == text:
            return
        self._say("Testing on the held-out rows.")
        try:
            before, after = [
                await self._outcomes(each, subject.holdout.held, Price())
                for each in (subject.start, text)
            ]
        except _Halt as halt:
            self.error = f"The held-out rows were not all judged. {halt}"
        else:
            self.proof = proof_of(subject, text, before, after)
            if self.proof.incomplete:
                self.error = (
                    f"Over a tenth of the held-out rows got no verdict. {subject.last_error}"
                )
        finally:
            self._say("")

    async def run(self) -> None:
        await self.plan()
        await self.explore()
        if not self.error:
            await self.prove()

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        subject = self.subject
        return {
            "improved": self.improved,
            subject.KEY: self.best,
            "before": subject.figures(subject.start) if self.proof else None,
            "after": subject.figures(self.proof.text) if self.proof else None,
            "held_out": [name for unit in subject.holdout.held for name in subject.names_of(unit)],
            "calls": self.calls,
            "error": self.error or (None if self.proof else "The search was stopped."),
        }


def _compared(edit: Edit, base: str, text: str, before: Outcomes, after: Outcomes) -> Step:
    both, after = compared(before, after), {key: after[key] for key in after if key in before}
    fixed, broken, was, now, why_not = both.better, both.worse, both.before, both.after, ""
    if not fixed or now < was + MARGIN * _share_touched(after, fixed + broken):
        why_not = "It does not help enough."
    elif len({outcome.unit for outcome in fixed}) < 2:
        why_not = "It fixes only one row."
    names = (list(dict.fromkeys(o.name for o in changed)) for changed in (fixed, broken))
    rows = len({outcome.unit for outcome in after.values()})
    return Step(edit, base, text, was, now, next(names), next(names), rows, why_not, not why_not)


def _share_touched(every: Outcomes, changed: list[Outcome]) -> float:
    """An edit to one of four rated criteria can move the score only a quarter as far."""
    return len({o.side for o in changed}) / max(1, len({o.side for o in every.values()}))
