"""A run beside its baseline: the cases that have regressed, and the rates that have fallen."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import harmonic_mean

from playground.cases.messages import Reply
from playground.critic.judging import current_verdict
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.loop.from_user import paste_draft
from playground.loop.rounds import models_for
from playground.models.settings import given
from playground.session.records import CaseRecord
from playground.statistics import chance_of_fall
from playground.test_sets import luck
from playground.test_sets.baseline import Baseline, Earlier
from playground.test_sets.results import CaseResult, Results
from playground.text import count, digest

# Tries a failed case once more, and says if it passed. Text says why there is no verdict.
Again = Callable[[CaseResult, int], Awaitable[bool | str]]


def _format_2_digests(case: CaseRecord, named: frozenset[str]) -> tuple[str, str]:
    """As `Results.digests` was in that release. They are longer than today's."""
    repeated = "", case.task, case.context, case.reference
    fields = "task messages system context reference format own_rubric name group columns values"
    own = sorted(item for item in case.columns.items() if item[1].strip() not in repeated)
    whole = {name: getattr(case, name) for name in fields.split()}
    whole |= {"name": "", "group": "", "values": "", "columns": own}
    cells = [case.variables.text(name) for name in sorted(named - {"task", "context"})]
    return digest(whole)[:16], digest([case.request, case.system, case.context, *cells])[:16]


@dataclass(frozen=True)
class Fall:
    """A rate that is lower than the baseline's by more than chance."""

    title: str
    before: float
    now: float
    chance: float  # allowing for how many rates were compared
    criterion: str = ""  # its id. Empty for the pass rate


@dataclass
class Gate:
    """A run beside its baseline. Making it matches the cases, and refuses what it cannot compare.

    With `by_rates`, cases come and go. Unless they are all the same, the rates are compared too.
    """

    baseline: Baseline
    run: Results
    by_rates: bool = False
    runs: int = 1  # in its matrix. They share one allowance for chance
    matched: dict[int, Earlier] = field(default_factory=dict)  # by the position of our case
    missing: list[Earlier] = field(default_factory=list)
    judged_again: int = 0
    trouble: str = ""  # why a draft of the baseline could not be judged again
    confirmations: luck.Confirmations = field(default_factory=luck.Confirmations)
    _cause: str = ""  # why a flipped case could not be tried again

    def __post_init__(self) -> None:
        session, self._members = self.run.session, self.run.members
        self.same_judge = self.baseline.rubric == session.rubric.text and (
            (self.baseline.critic, self.baseline.settings)
            == (session.setup.critic, given(session.setup.critic_settings))
            or not models_for(session, self._members)[1:]
        )
        self.missing = list(self.baseline.cases)
        old = len(self.missing[0].whole) == 16
        digests = partial(_format_2_digests, named=self.run.named) if old else self.run.digests
        self._now = [Earlier(r.name, r.case.task, *digests(r.case)) for r in self.run.results()]
        self._match(lambda case: (case.name, case.whole) if case.whole else None)
        self._match(lambda case: None if re.fullmatch(r"row \d+", case.name) else case.name)
        self._match(lambda case: case.whole)
        by_digest = any(case.whole for case in self.missing)
        self._match(lambda case: case.shown if by_digest else case.task)
        self.by_rates &= bool(self.missing) or len(self.matched) < len(self._now)
        if self.by_rates and not self.same_judge:
            raise BadInput(
                f"{self.baseline.name} has other cases, and another rubric or critic, so its rates "
                "say nothing of these. Make the baseline again."
            )
        if self.by_rates:
            self.missing = []
        elif not self.matched:
            raise BadInput(f"{self.baseline.name} has none of these cases, by id or by content.")

    def _match(self, key: Callable[[Earlier], object]) -> None:
        waiting: dict[object, list[Earlier]] = defaultdict(list)
        for old in reversed(self.missing):
            waiting[key(old) or id(old)].append(old)
        for n, now in enumerate(self._now):
            alike = waiting.get(key(now)) if n not in self.matched else None
            # An answer to another task cannot be judged again, and a log uses an id again.
            if alike and ((self.same_judge and not self.by_rates) or alike[-1].same_input(now)):
                self.matched[n] = alike.pop()
        taken = set(map(id, self.matched.values()))
        self.missing = [old for old in self.missing if id(old) not in taken]

    async def judge_again(self, engine: Engine) -> None:
        """Judges each draft of the baseline that another rubric, critic or reference judged."""

        async def judge(n: int) -> None:
            old = self.matched[n]
            draft = paste_draft(engine, self._members[n], Reply(old.draft or "", old.steps))
            verdict = await current_verdict(engine, draft, advice=False)
            self.matched[n] = replace(old, passed=verdict.passed, repeats=())
            if verdict.error and not (verdict.unchecked or self.trouble):
                self.trouble = f"The baseline could not be judged again. {verdict.error}"

        stale = [
            n
            for n, old in sorted(self.matched.items())
            if old.passed is not None
            and old.same_input(self._now[n])
            and not (self.same_judge and old.whole == self._now[n].whole)
        ]
        self.judged_again = len(stale)
        for n in stale:  # so that a stop leaves no old verdict to be compared
            self.matched[n] = replace(self.matched[n], passed=None)
        await run_batch(engine, stale, judge)

    @cached_property
    def histories(self) -> dict[int, luck.History]:
        """Of the cases that both judged, by their positions."""
        both = ((n, self.matched[n], self.run.cases[n]) for n in sorted(self.matched))
        return {
            n: luck.History(old.passes, [bool(v.passed) for v in now.verdicts], now.group)
            for n, old, now in both
            if old.passes and now.verdict
        }

    async def confirm(self, engine: Engine, again: Again, *models: str) -> None:
        """Tries each case that passed and now fails again, until luck is ruled out."""

        async def passes(n: int, attempt: int) -> bool | None:
            if isinstance(found := await again(self.run.cases[n], attempt), bool):
                return found
            self._cause = self._cause or found
            return None

        async def settle(n: int) -> None:
            await self.confirmations.settle(n, self.histories[n], partial(passes, n))

        if engine.cut_short:
            self._cause = engine.cut_short
        elif flipped := [n for n, case in self.histories.items() if case.flipped]:
            await run_batch(engine, flipped, settle, *models)

    @property
    def regressions(self) -> list[CaseResult]:
        return [self.run.cases[n] for n in sorted(self.confirmations.regressed)]

    @property
    def unstable(self) -> list[CaseResult]:
        """They failed, and then passed."""
        return [self.run.cases[n] for n in sorted(self.confirmations.unstable)]

    @property
    def tries(self) -> list[int]:
        """How many each unstable case took to pass."""
        found = self.confirmations
        return [found.tries(n, self.histories[n]) for n in sorted(found.unstable)]

    @property
    def unconfirmed(self) -> list[CaseResult]:
        settled = self.confirmations.regressed | self.confirmations.unstable
        flipped = (n for n, case in self.histories.items() if case.flipped)
        return [self.run.cases[n] for n in flipped if n not in settled]

    @property
    def error(self) -> str | None:
        """One confirmed regression makes it red, whatever the other flipped cases would show."""
        if self.trouble or self.regressions or not (left := self.unconfirmed):
            return self.trouble or None
        cause = self._cause or "The run was stopped."
        return f"Luck is not ruled out for {count(len(left), 'case')} that failed. {cause}"

    @property
    def fixed(self) -> list[CaseResult]:
        cases = self.histories.items()
        return [self.run.cases[n] for n, case in cases if all(case.now) and not all(case.before)]

    @property
    def uncompared(self) -> list[CaseResult]:
        both = ((self.matched[n].passed, self.run.cases[n]) for n in sorted(self.matched))
        return [now for was, now in both if was is None and now.verdict]

    @property
    def new(self) -> list[CaseResult]:
        return [
            r for n, r in enumerate(self.run.cases) if n not in self.matched and not self.by_rates
        ]

    @cached_property
    def _tests(self) -> list[Fall]:
        """Each rate that is compared, with its own chance. The run's first drafts alone count."""
        if not self.by_rates:
            both = luck.paired(list(self.histories.values()))
            chance = luck.chance_of_fall_in(self.histories, self.confirmations)
            return [Fall("All cases", both.before, both.after, chance)]
        rates = [("", "All cases", self.baseline.passes, self.run.figures[1])]
        rates += [
            (a.id, a.title, self.baseline.rates[a.id], a.met)
            for a in self.run.aspects
            if a.id in self.baseline.rates
        ]
        return [
            Fall(
                title,
                was[0] / was[1],
                now.value,
                chance_of_fall(was, (round(now.value * now.n), now.n)),
                id,
            )
            for id, title, was, now in rates
            if now.value is not None
        ]

    @cached_property
    def falls(self) -> list[Fall]:
        chances = luck.with_one_allowance([test.chance for test in self._tests], self.runs)
        return [replace(self._tests[n], chance=chance) for n, chance in chances.items()]

    @property
    def smallest_fall_seen(self) -> float | None:
        if not self._tests:
            return None
        cases: float = len({case.group or n for n, case in self.histories.items()})
        if self.by_rates:
            cases = harmonic_mean([self.baseline.passes[1], self.run.figures[1].n])
        return luck.smallest_fall_seen(self._tests[0].before, cases, len(self._tests) * self.runs)
