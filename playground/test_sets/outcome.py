"""Whether a run is red or green, and why. The exit status and every report follow from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, get_args

from playground.session.verdict import exact
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.gate import Gate
from playground.test_sets.luck import FAILS
from playground.test_sets.results import CaseResult, Results
from playground.test_sets.scored import Scored
from playground.text import count

State = Literal["passed", "wants sign-off", "failed", "no verdict"]  # the worst is last


@dataclass(frozen=True)
class Outcome:
    """Every limit that is given must hold. With none, every case must pass."""

    run: Results
    gate: Gate | None = None
    min_score: float | None = None
    min_pass_rate: float | None = None

    @property
    def error(self) -> str | None:
        return self.run.error or (self.gate.error if self.gate else None)

    @cached_property
    def _limits(self) -> list[tuple[bool, str]]:
        """Whether each minimum is reached, and that in words."""
        found, verdicts = [], [v for case in self.run.cases for v in case.verdicts]
        if self.min_score is not None and verdicts:
            mean = sum((v.exact_score or 0 for v in verdicts), Fraction(0)) / len(verdicts)
            said = f"the mean score of {float(mean):.4g}"
            found.append((mean >= exact(self.min_score), said, f"{self.min_score:g}"))
        if self.min_pass_rate is not None and (rate := self.run.pass_rate) is not None:
            said, least = f"the pass rate of {rate * 100:.4g}%", f"{self.min_pass_rate * 100:g}%"
            found.append((rate >= self.min_pass_rate - 1e-12, said, least))
        return [(met, f"{a} {'reaches' if met else 'is below'} {b}") for met, a, b in found]

    @cached_property
    def failing(self) -> list[CaseResult]:
        """The cases that make it red."""
        if all(met for met, _ in self._limits) and (self.gate or self._limits):
            return self.gate.regressions if self.gate else []
        rejected = self.run.session.rejected
        return [r for r in self.run.judged if any(not v.passed or rejected(v) for v in r.verdicts)]

    @property
    def shortfalls(self) -> list[str]:
        """What makes it red that is no one case's fault."""
        found = [said for met, said in self._limits if not met]
        for fall in self.gate.falls if self.gate else ():
            what = "a criterion's rate" if fall.criterion else "the pass rate"
            found.append(
                f"{what} fell from {fall.before:.0%} to {fall.now:.0%}, which is more than chance "
                f"(p = {fall.chance:.2g})"
            )
        return found

    def _faults(self) -> Iterator[str]:
        if self.gate and (regressed := self.gate.regressions):
            how = "" if isinstance(self.run, Scored) else f", failing {FAILS} times in a row"
            yield f"{count(len(regressed), 'case')} regressed{how}"
        if self.gate and (gone := len(self.gate.missing)):
            yield f"it lacks {count(gone, 'case')} of the baseline (if that is meant, renew it)"
        yield from self.shortfalls
        if not (self.gate or self._limits) and self.failing:
            yield f"{len(self.failing):,} of {count(len(self.run.judged), 'case')} failed"

    @cached_property
    def state(self) -> State:
        if self.error:
            return "no verdict"
        if any(self._faults()):
            return "failed"
        verdicts = (verdict for case in self.run.cases for verdict in case.verdicts)
        waits = self.min_score is None and any(map(self.run.session.awaits_sign_off, verdicts))
        return "wants sign-off" if waits else "passed"

    @property
    def passed(self) -> bool | None:
        return None if self.error else self.state == "passed"

    @property
    def why(self) -> str:
        """It holds no text of a user's or a model's."""
        if self.state == "no verdict":
            return "No verdict: not every case could be judged."
        if self.state == "wants sign-off":
            return "Passed, but the rubric wants a sign-off: open the session in the app."
        if self.state == "failed":
            return f"Red: {'; '.join(self._faults())}.{self._blind_spot}"
        held = ["no case regressed, and no rate fell by more than chance"] * bool(self.gate)
        held += [said for _, said in self._limits]
        return f"Green: {'; '.join(held) or 'every case passed'}.{self._blind_spot}"

    @property
    def _blind_spot(self) -> str:
        if not self.gate or self.gate.falls:
            return ""
        cases = count(len(self.run.judged if self.gate.by_rates else self.gate.histories), "case")
        if (fall := self.gate.smallest_fall_seen) is None:
            return f" With only {cases}, a fall of any size in the pass rate could be missed."
        points = count(round(fall * 100), "point")
        return f" With {cases}, a fall of less than about {points} could be missed."

    def to_dict(self) -> dict[str, Any]:
        """The keys that it adds to the run's."""
        said = {"pass": self.passed, "why": self.why, "error": self.error}
        if not (gate := self.gate):
            return said | dict.fromkeys(("regressions", "mended", "missing", "unconfirmed"))
        lucky = set(map(id, gate.unstable))
        return said | {
            "unstable": [r.name for r in self.run.cases if r.unstable or id(r) in lucky],
            "regressions": [result.name for result in gate.regressions],
            "mended": [result.name for result in gate.fixed],
            "missing": [old.name for old in gate.missing],
            "unconfirmed": [result.name for result in gate.unconfirmed],
        }


def outcomes_of(
    runs: Sequence[Results],
    gates: Sequence[Gate],
    min_score: float | None = None,
    min_pass_rate: float | None = None,
) -> list[Outcome]:
    return [
        Outcome(run, gates[n] if gates else None, min_score, min_pass_rate)
        for n, run in enumerate(runs)
    ]


def worst(outcomes: Sequence[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: get_args(State).index(outcome.state))


@dataclass(frozen=True)
class EvalResult(Evaluation):
    """What the API's `evaluate` returns."""

    outcome: Outcome = field(kw_only=True, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self.outcome.to_dict()


@dataclass(frozen=True)
class ScoreResult(Scored):
    """What the API's `score` returns."""

    outcome: Outcome = field(kw_only=True, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self.outcome.to_dict()
