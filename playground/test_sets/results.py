"""The verdicts on a set's answers, whether an author drafted them or they came with the set."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from playground.cases.messages import in_openai_shape
from playground.comparison import Comparison, Paired
from playground.rubric.points import CLAIMS, GRADE, LEARNED, NOT_EMPTY, Point
from playground.session.records import Answer, CaseRecord, Collection
from playground.session.session import Session
from playground.session.verdict import UNCHECKED, Finding, Verdict
from playground.statistics import Figure, grouped_mean, grouped_share


@dataclass(frozen=True)
class CaseResult:
    case: CaseRecord
    name: str
    group: str
    drafts: list[Answer]
    first: Verdict | None
    draft: Answer | None  # the passing draft, else the best
    verdict: Verdict | None  # None where the case is unjudged
    last: Verdict | None
    error: str
    # Where a case is repeated, this is its first failure, and these are all its verdicts.
    repeats: tuple[Verdict, ...] = ()

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return self.repeats or ((self.verdict,) if self.verdict else ())

    @property
    def unchecked(self) -> bool:
        """Whether no criterion or check applies to the case. It is then in no rate."""
        return bool(self.last and self.last.unchecked)

    @property
    def score(self) -> float | None:
        return fmean(v.score or 0 for v in self.verdicts) if self.verdict else None

    @property
    def passing(self) -> float:
        """The share of its repeats that pass."""
        return sum(bool(v.passed) for v in self.verdicts) / max(1, len(self.verdicts))

    @property
    def unstable(self) -> bool:
        return 0 < self.passing < 1


def scores(cases: Iterable[CaseResult]) -> tuple[Figure, Figure]:
    """The mean score and the pass rate. An unjudged case is in neither."""
    judged = [result for result in cases if result.verdict]
    mean = grouped_mean([(result.group, result.score or 0) for result in judged], (0, 10))
    return mean, grouped_share([(result.group, result.passing) for result in judged])


@dataclass(frozen=True)
class Aspect:
    """A check or a criterion over a whole set. The cases' own count as one."""

    id: str
    title: str
    met: Figure  # of the cases for which it was tried
    misses: list[tuple[CaseResult, Finding]]


class Results:
    """By the current rubric and critic."""

    session: Session
    revisions = 0
    repeats = 1

    @property
    def sets(self) -> list[Collection]:
        raise NotImplementedError

    @property
    def members(self) -> list[CaseRecord]:
        raise NotImplementedError

    @property
    def prompt(self) -> dict[str, str | None]:
        """What wrote its answers, as JSON gives it."""
        return dict.fromkeys(("author", "system", "template"))

    @property
    def named(self) -> frozenset[str]:
        """The columns that the author's prompts name."""
        return frozenset()

    @property
    def reused(self) -> int:
        """How many of its drafts an earlier run wrote."""
        return 0

    def results(self) -> list[CaseResult]:
        """One for each member, as the session stands now."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return " + ".join(each.name for each in self.sets)

    @cached_property
    def cases(self) -> list[CaseResult]:
        return self.results()

    @cached_property
    def figures(self) -> tuple[Figure, Figure]:
        return scores(self.cases)

    @cached_property
    def judged(self) -> list[CaseResult]:
        return [result for result in self.cases if result.verdict]

    @property
    def copies(self) -> int:
        """How many of the judged cases are copies of another."""
        groups = [result.group for result in self.judged if not result.case.group]
        return len(groups) - len(set(groups))

    @cached_property
    def unchecked(self) -> list[CaseResult]:
        return [result for result in self.cases if result.unchecked]

    @cached_property
    def unjudged(self) -> list[CaseResult]:
        return [result for result in self.cases if not (result.verdict or result.unchecked)]

    @property
    def by_format(self) -> dict[str, list[CaseResult]]:
        groups = defaultdict(list)
        for result in self.cases:
            groups[result.case.format or "none"].append(result)
        return dict(sorted(groups.items())) if set(groups) != {"none"} else {}

    @cached_property
    def _shared(self) -> dict[Point, tuple[str, str]]:
        rubric = self.session.rubric
        return {about: (rubric.id_of(about), part.title) for about, part in rubric.parts.items()}

    def point(self, finding: Finding) -> tuple[str, str]:
        """The id and the title of the finding's aspect."""
        if shared := self._shared.get(finding.about):
            return shared
        if finding.about in (CLAIMS, GRADE, LEARNED, NOT_EMPTY):
            return "not-empty" if finding.check else str(finding.about), finding.title
        kind = "checks" if finding.check else "criteria"
        return f"own-{kind}", f"the case's own {kind}"

    @cached_property
    def aspects(self) -> list[Aspect]:
        """Worst first. A repeated case counts once, by its share."""
        shares: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
        misses = defaultdict(list)
        for result in self.judged:
            tried = defaultdict(list)
            for verdict in result.verdicts:
                found: dict[tuple[str, str], list[Finding]] = defaultdict(list)
                for finding in (each for each in verdict.findings if each.met is not None):
                    found[self.point(finding)].append(finding)
                for point, findings in found.items():
                    tried[point].append(missed := [each for each in findings if not each.met])
                    if missed and verdict is result.verdict:
                        misses[point].append((result, missed[0]))
            for point, repeats in tried.items():
                shares[point].append((result.group, repeats.count([]) / len(repeats)))
        for point in (each for each in shares if each[0] == "not-empty"):  # only a miss shows it
            shares[point] += [("", 1)] * (len(self.judged) - len(shares[point]))
        aspects = (
            Aspect(*point, grouped_share(met), misses[point]) for point, met in shares.items()
        )
        return sorted(aspects, key=lambda aspect: aspect.met.value or 0)

    @property
    def confusions(self) -> dict[str, Counter[tuple[str, str]]]:
        """For each check against an expected value: how often each (expected, got) came up."""
        found: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for result in self.judged:
            for finding in result.verdict.findings if result.verdict else ():
                if (
                    (check := finding.check)
                    and check.got is not None
                    and check.expected is not None
                ):
                    found[self.point(finding)[1]][
                        check.expected, check.expected if check.met else check.got
                    ] += 1
        return found

    @property
    def pass_rate(self) -> float | None:
        return self.figures[1].value

    @property
    def error(self) -> str | None:
        if not self.unjudged:
            return None if self.judged else f"Nothing was checked. {UNCHECKED}"
        cause = next((r.error for r in self.unjudged if r.error), "The run was stopped.")
        return f"{len(self.unjudged):,} of {len(self.cases):,} cases are unjudged. {cause}"

    def digests(self, case: CaseRecord) -> tuple[str, str]:
        """Of the whole case, and of what an author sees of it."""
        return case.content[:14], case.shown(self.named)[:14]

    def to_dict(self) -> dict[str, Any]:
        mean, passed = self.figures
        cases = [
            {
                "id": result.name,
                "task": result.case.task,
                "digest": "-".join(self.digests(result.case)),
                "draft": result.draft.text
                if result.draft and (result.draft.text or not result.error)
                else None,
                "verdict": (verdict := result.verdict or self._failed(result))
                and verdict.to_dict(),
                "error": None if result.verdict else result.error or "Not run.",
            }
            | _steps_of(result.draft)
            | ({"repeats": [v.passed for v in result.repeats]} if result.repeats else {})
            for result in self.cases
        ]
        by_id = sorted(self.aspects, key=lambda aspect: aspect.id)
        figures = {"mean_score": mean.value, "pass_rate": passed.value}
        return {
            "n": len(self.cases),
            "unjudged": len(self.unjudged),
            "unchecked": len(self.unchecked),
            "reused_drafts": self.reused,
            **figures,
            "criteria": {a.id: {"n": a.met.n, "pass_rate": a.met.value} for a in by_id},
            "cases": cases,
            "unstable": [result.name for result in self.cases if result.unstable],
            "error": self.error,
        }

    def _failed(self, result: CaseResult) -> Verdict | None:
        return result.last if result.last and result.last.error else None


def _steps_of(draft: Answer | None) -> dict[str, Any]:
    """A baseline needs its tool calls, to be judged again."""
    return {"steps": list(map(in_openai_shape, draft.steps))} if draft and draft.steps else {}


def compare(
    before: Results, after: Results, *, by_score: bool = False
) -> Comparison[tuple[CaseResult, CaseResult]]:
    """By their passes or their scores, on the cases that both judged."""

    def value(result: CaseResult) -> float:
        return (result.score or 0) / 10 if by_score else result.passing

    both = (
        pair for pair in zip(before.cases, after.cases, strict=True) if all(r.verdict for r in pair)
    )
    return Comparison([Paired((a, b), value(a), value(b), a.group) for a, b in both])
