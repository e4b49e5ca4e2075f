"""The results of one prompt and author over a test set, derived from the session."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from playground.loop.author import named_by
from playground.session.records import Call, CaseRecord, Collection, Critique, Draft, Setup
from playground.session.session import Session
from playground.session.spending import Cost
from playground.session.verdict import Finding, Verdict
from playground.statistics import Figure, grouped_mean, grouped_share, share

WRAPPED = "Prose or a fence around good code"
UNPARSED = "The code does not parse"


def prompt_of(setup: Setup) -> tuple[str, ...]:
    """All of a setup that shapes a draft."""
    return setup.author, setup.system, setup.template, setup.prefill


def drafts_for(session: Session, case: CaseRecord, setup: Setup) -> list[Draft]:
    """The latest first draft by this prompt, then the revisions that it led to."""
    line: list[Draft] = []
    by_name = "id" in named_by(setup)  # then the same case under another name is another request
    for draft in session.rounds(case.id):
        if by_name and session.case_of(draft).name != case.name:
            continue
        if draft.setup is None or prompt_of(session.get(Setup, draft.setup)) != prompt_of(setup):
            continue
        if draft.parent is None:
            line = [draft]
        elif (parent := session.get(Draft, draft.parent)) in line:
            line = [*line[: line.index(parent) + 1], draft]
    return line


@dataclass(frozen=True)
class CaseResult:
    case: CaseRecord
    drafts: list[Draft]
    first: Verdict | None
    draft: Draft | None  # the passing draft, else the best
    verdict: Verdict | None  # None where the case is unjudged
    last: Verdict | None
    error: str

    @property
    def score(self) -> float | None:
        return self.verdict.score if self.verdict else None


def _result(session: Session, case: CaseRecord, setup: Setup, revisions: int) -> CaseResult:
    drafts = drafts_for(session, case, setup)[: revisions + 1]
    verdicts = [session.verdict(draft) for draft in drafts]
    if passing := [n for n, verdict in enumerate(verdicts) if verdict and verdict.passed]:
        drafts, verdicts = drafts[: passing[0] + 1], verdicts[: passing[0] + 1]
    errors = [draft.error for draft in drafts] + [v.error or "" for v in verdicts if v]
    error = next(filter(None, errors), "")
    best = None if error or None in verdicts else session.best(drafts)
    verdict = session.verdict(best) if best else None
    first, last = (verdicts[0], verdicts[-1]) if verdicts else (None, None)
    return CaseResult(
        case, drafts, first, best or next(reversed(drafts), None), verdict, last, error
    )


def scores(cases: Iterable[CaseResult]) -> tuple[Figure, Figure]:
    """The mean score and the pass rate. An unjudged case is in neither."""
    judged = [(result.case.group, result.verdict) for result in cases if result.verdict]
    mean = grouped_mean([(group, verdict.score or 0) for group, verdict in judged], (0, 10))
    return mean, grouped_share([(group, bool(verdict.passed)) for group, verdict in judged])


@dataclass(frozen=True)
class Evaluation:
    """One prompt's results on a test set, by the rubric and the critic in force."""

    session: Session
    collection: Collection
    setup: Setup
    revisions: int = 0

    @cached_property
    def cases(self) -> list[CaseResult]:
        cases = self.session.of(CaseRecord, self.collection.id)
        return [_result(self.session, case, self.setup, self.revisions) for case in cases]

    @cached_property
    def judged(self) -> list[CaseResult]:
        return [result for result in self.cases if result.verdict]

    @property
    def others(self) -> list["Evaluation"]:
        """This set's results under other prompts or authors, in the order of their first use."""
        tried = prompts_tried(self.session, self.collection)
        return [replace(self, setup=s) for s in tried if prompt_of(s) != prompt_of(self.setup)]

    @property
    def by_format(self) -> dict[str, list[CaseResult]]:
        groups = defaultdict(list)
        for result in self.cases:
            groups[result.case.format or "none"].append(result)
        return dict(sorted(groups.items())) if set(groups) != {"none"} else {}

    def _point(self, finding: Finding) -> tuple[str, str]:
        """The finding's `about` and title in the shared rubric. The cases' own count as one."""
        if part := self.session.rubric.parts.get(finding.about):
            return finding.about, part.title
        if finding.about in ("claims", "grade"):
            return finding.about, finding.title
        return "", "the case's own checks" if finding.check else "the case's own criteria"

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
                    found[self._point(finding)[1]][
                        check.expected, check.expected if check.met else check.got
                    ] += 1
        return found

    @property
    def by_criterion(self) -> dict[str, Figure]:
        """How often each check and criterion was met, of the times that it was tried."""
        found: dict[tuple[str, str], list[bool | None]] = defaultdict(list)
        for result in self.judged:
            for finding in result.verdict.findings if result.verdict else ():
                if finding.met is not None:
                    found[self._point(finding)].append(finding.met)
        titles = Counter(title for _, title in found)
        return {
            (f"{about[1:]}. " if titles[title] > 1 else "") + title: share(
                met.count(True), len(met)
            )
            for (about, title), met in found.items()
        }

    @property
    def causes(self) -> dict[str, list[CaseResult]]:
        """The failed cases by their worst miss, the commonest first."""
        groups = defaultdict(list)
        for result in self.judged:
            if result.verdict and not result.verdict.passed:
                named = {"wrapped": WRAPPED, "syntax": UNPARSED}
                misses = result.verdict.misses
                syntax = [
                    named[m.check.cause] for m in misses if m.check and m.check.cause in named
                ]
                groups[syntax[0] if syntax else f"Missed: {self._point(misses[0])[1]}"].append(
                    result
                )
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    @property
    def revising(self) -> tuple[int, int, Cost]:
        """Cases mended, cases whose last revision scored below their first draft, and its cost."""
        session, mended, worse, calls = self.session, 0, 0, set()
        for result in self.cases:
            if result.verdict and result.first and result.last:
                mended += bool(result.verdict.passed and not result.first.passed)
                worse += (result.last.score or 0) < (result.first.score or 0)
            for draft in result.drafts[1:]:
                calls |= {draft.call, *(c for x in session.of(Critique, draft.id) for c in x.calls)}
        return mended, worse, Cost.of(session.get(Call, call) for call in calls if call)

    @property
    def pass_rate(self) -> float | None:
        return scores(self.cases)[1].value

    @property
    def mean_score(self) -> float | None:
        return scores(self.cases)[0].value

    @property
    def error(self) -> str | None:
        if len(self.judged) == len(self.cases):
            return None
        cause = next(
            (result.error for result in self.cases if result.error), "The run was stopped."
        )
        return (
            f"{len(self.cases) - len(self.judged)} of {len(self.cases)} cases are unjudged. {cause}"
        )

    def to_dict(self) -> dict[str, Any]:
        mean, passed = scores(self.cases)
        cases = [
            {
                "id": result.case.name,
                "task": result.case.task,
                "draft": result.draft.text
                if result.draft and (result.draft.text or not result.error)
                else None,
                "verdict": (verdict := result.verdict or self._failed(result))
                and verdict.to_dict(),
                "error": None if result.verdict else result.error or "Not run.",
            }
            for result in self.cases
        ]
        unjudged = len(self.cases) - len(self.judged)
        figures = {"mean_score": mean.value, "pass_rate": passed.value}
        return {
            "n": len(self.cases),
            "unjudged": unjudged,
            **figures,
            "cases": cases,
            "error": self.error,
        }

    def _failed(self, result: CaseResult) -> Verdict | None:
        return result.last if result.last and result.last.error else None


def prompts_tried(session: Session, collection: Collection) -> list[Setup]:
    """One setup for each prompt that has drafted on this set, in the order of their first use."""
    used = {
        d.setup for case in session.of(CaseRecord, collection.id) for d in session.rounds(case.id)
    }
    distinct: dict[tuple[str, ...], Setup] = {}
    for setup in session.all(Setup):
        if setup.id in used:
            distinct.setdefault(prompt_of(setup), setup)
    return list(distinct.values())


@dataclass(frozen=True)
class Comparison:
    """The cases that two evaluations both judged, as (before, after)."""

    better: list[tuple[CaseResult, CaseResult]]
    worse: list[tuple[CaseResult, CaseResult]]
    unchanged: list[tuple[CaseResult, CaseResult]]
    difference: Figure  # in the mean score, case by case

    @classmethod
    def of(cls, before: Evaluation, after: Evaluation) -> "Comparison":
        both = zip(before.cases, after.cases, strict=True)
        gains = [
            ((b.score or 0) - (a.score or 0), (a, b)) for a, b in both if a.verdict and b.verdict
        ]
        return cls(
            [pair for gain, pair in gains if gain > 0],
            [pair for gain, pair in gains if gain < 0],
            [pair for gain, pair in gains if gain == 0],
            grouped_mean([(pair[0].case.group, gain) for gain, pair in gains]),
        )
