"""The results of one prompt and author over a test set, derived from the session."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from statistics import fmean
from typing import Any

from playground.loop.author import named_by
from playground.models.settings import settings_words
from playground.session.records import Call, CaseRecord, Collection, Critique, Draft, Setup
from playground.session.session import Session
from playground.session.spending import Cost
from playground.session.verdict import Finding, Verdict
from playground.statistics import Figure, grouped_mean, grouped_share, share

WRAPPED = "Prose or a fence around good code"
UNPARSED = "The code does not parse"


def prompt_of(setup: Setup) -> tuple[str, ...]:
    """All of a setup that shapes a draft."""
    settings = settings_words(setup.author_settings)
    return setup.author, setup.system, setup.template, setup.prefill, settings


def drafts_for(session: Session, case: CaseRecord, setup: Setup, repeat: int = 0) -> list[Draft]:
    """The latest first draft by this prompt, then the revisions that it led to."""
    line: list[Draft] = []
    by_name = "id" in named_by(setup)  # then the same case under another name is another request
    for draft in session.rounds(case.id):
        if draft.repeat != repeat or (by_name and session.case_of(draft).name != case.name):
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
    # Where a case is repeated, this is its first failure, and these are all its verdicts.
    repeats: tuple[Verdict, ...] = ()

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return self.repeats or ((self.verdict,) if self.verdict else ())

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


def _result(
    session: Session, case: CaseRecord, setup: Setup, revisions: int, repeat: int
) -> CaseResult:
    drafts = drafts_for(session, case, setup, repeat)[: revisions + 1]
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
    judged = [result for result in cases if result.verdict]
    mean = grouped_mean([(result.case.group, result.score or 0) for result in judged], (0, 10))
    return mean, grouped_share([(result.case.group, result.passing) for result in judged])


@dataclass(frozen=True)
class Evaluation:
    """One prompt's results on a test set, by the rubric and the critic in force."""

    session: Session
    collection: Collection
    setup: Setup
    revisions: int = 0
    repeats: int = 1
    only: tuple[int, ...] = ()  # the ids of some cases, where it is not of all

    @property
    def members(self) -> list[CaseRecord]:
        some = [self.session.get(CaseRecord, id) for id in self.only]
        return some or self.session.of(CaseRecord, self.collection.id)

    def each_repeat(self, case: CaseRecord) -> list[CaseResult]:
        return [
            _result(self.session, case, self.setup, self.revisions, n) for n in range(self.repeats)
        ]

    def result(self, case: CaseRecord) -> CaseResult:
        """A repeated case is judged once all its repeats are, and passes if they all do."""
        if len(each := self.each_repeat(case)) == 1:
            return each[0]
        worst = min(each, key=lambda r: (not r.error, bool(r.verdict), r.passing))
        every = tuple(r.verdict for r in each if r.verdict)
        return replace(worst, repeats=every) if worst.verdict else worst

    @cached_property
    def cases(self) -> list[CaseResult]:
        return list(map(self.result, self.members))

    @cached_property
    def figures(self) -> tuple[Figure, Figure]:
        return scores(self.cases)

    @cached_property
    def drafts(self) -> list[Draft]:
        each = self.cases
        if self.repeats > 1:
            each = [result for case in self.members for result in self.each_repeat(case)]
        return [draft for result in each for draft in result.drafts]

    @cached_property
    def calls(self) -> list[Call]:
        """Those that wrote its drafts, and those that gave their verdicts."""
        ids = {draft.call for draft in self.drafts}
        for verdict in filter(None, map(self.session.verdict, self.drafts)):
            ids.update(verdict.critique.calls, (a.call for a in verdict.critique.answers))
        return [self.session.get(Call, id) for id in sorted(filter(None, ids))]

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

    def point(self, finding: Finding) -> tuple[str, str]:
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
                    found[self.point(finding)[1]][
                        check.expected, check.expected if check.met else check.got
                    ] += 1
        return found

    @property
    def by_criterion(self) -> dict[str, Figure]:
        """How often each check and criterion was met, of the times that it was tried."""
        found: dict[tuple[str, str], list[float]] = defaultdict(list)
        for result in self.judged:
            repeats = zip(*(verdict.findings for verdict in result.verdicts), strict=False)
            for same in repeats:  # a repeated case counts once, by its share
                if tried := [finding.met for finding in same if finding.met is not None]:
                    found[self.point(same[0])].append(fmean(tried))
        titles = Counter(title for _, title in found)
        return {
            (f"{about[1:]}. " if titles[title] > 1 else "") + title: share(sum(met), len(met))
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
                groups[syntax[0] if syntax else f"Missed: {self.point(misses[0])[1]}"].append(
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
        return self.figures[1].value

    @property
    def mean_score(self) -> float | None:
        return self.figures[0].value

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

    def digests(self, case: CaseRecord) -> tuple[str, str]:
        """Of the whole case, and of what the author sees of it."""
        return case.content[:16], case.shown(named_by(self.setup))[:16]

    def to_dict(self) -> dict[str, Any]:
        mean, passed = self.figures
        cases = [
            {
                "id": result.case.name,
                "task": result.case.task,
                "digest": "-".join(self.digests(result.case)),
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
            "unstable": [result.case.name for result in self.cases if result.unstable],
            "error": self.error,
        }

    def _failed(self, result: CaseResult) -> Verdict | None:
        return result.last if result.last and result.last.error else None


def prompts_tried(session: Session, collection: Collection) -> list[Setup]:
    """One setup for each prompt that has drafted on this set, in the order of their first use."""
    cases = session.of(CaseRecord, collection.id)
    drafts = sorted((d.id, d.setup) for case in cases for d in session.rounds(case.id) if d.setup)
    used = (prompt_of(session.get(Setup, id)) for id in dict.fromkeys(id for _, id in drafts))
    # Without a search's candidates, unless one was put in force.
    setups = {prompt_of(setup): setup for setup in reversed(session.all(Setup))}
    return [setups[prompt] for prompt in dict.fromkeys(used) if prompt in setups]


def as_it_was_run(session: Session, collection: Collection, setup: Setup) -> Evaluation:
    """With as many revisions and repeats as the session holds verdicts for."""
    cases = session.of(CaseRecord, collection.id)
    lines = (drafts_for(session, case, setup) for case in cases)
    judged = ([*takewhile(lambda d: d.error or session.verdict(d), line)] for line in lines)
    revisions, repeats = max(1, *map(len, judged)) - 1, 1
    while all(drafts_for(session, case, setup, repeats) for case in cases):
        repeats += 1
    return Evaluation(session, collection, setup, revisions, repeats)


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
