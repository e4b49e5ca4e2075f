"""The edits to a rubric that need no author: thresholds, examples, weights and the pass score."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from statistics import pstdev
from typing import Literal

from playground.calibration.items import Item
from playground.debugging.labels import said
from playground.engine.engine import Engine
from playground.rubric import editing
from playground.rubric.points import GRADE, PASS, Point
from playground.rubric.rubric import Criterion, Example, Rubric, parse_rubric
from playground.session.session import Session
from playground.session.verdict import Verdict, exact
from playground.statistics import balanced_mean, log_odds
from playground.text import count, one_line
from playground.tuning.subject import Edit

LONGEST_EXAMPLE, MOST_EXAMPLES = 400, 4  # characters, and examples of one criterion
SMOOTHING = 0.25  # of the odds' spread: a threshold should not hang on the few rows beside it
THRESHOLDS = Edit(
    "threshold", "Set the thresholds", "The critic's odds lean one way on these questions.", str
)


def change(kind: str, summary: str, reason: str, apply: Callable[[Rubric], Rubric]) -> Edit:
    return Edit(kind, summary, reason, lambda text: apply(parse_rubric(text)).text)


@dataclass(frozen=True)
class Rated:
    """Tuning rows, as one version of the rubric judged them."""

    session: Session
    version: int
    items: list[Item]
    is_right: Callable[[Item], bool | None]
    side: Callable[[Item], Hashable]

    @property
    def rubric(self) -> Rubric:
        return self.session.rubric_at(self.version)

    @property
    def criteria(self) -> dict[Point, Criterion]:
        """By `about`, without judge prompts, which stay as typed."""
        return {about: c for about, c in self.rubric.questions.items() if not c.prompt}

    @property
    def judged(self) -> list[tuple[Item, Verdict]]:
        return [(item, item.verdict) for item in self.items if item.verdict and not item.error]

    def right_by(self, item: Item, verdict: Verdict) -> bool:
        return bool(self.is_right(replace(item, judge=said(verdict, item.point))))


def _changed(verdict: Verdict, position: int, **values: object) -> Verdict:
    """The same answers, under a rubric in which one criterion has other values."""
    criteria = list(verdict.rubric.criteria)
    criteria[position] = criteria[position].model_copy(update=values)
    return replace(verdict, rubric=verdict.rubric.model_copy(update={"criteria": tuple(criteria)}))


def _threshold(rated: Rated, about: Point) -> float | None:
    """The one that agrees best, where each row counts less the nearer it lies."""
    sides, stakes = Counter(map(rated.side, rated.items)), []
    for item, verdict in rated.judged:
        answer = next((a for a in verdict.critique.opinions if a.about == about), None)
        if answer and (odds := answer.odds_of_yes) is not None:
            yes, no = (_changed(verdict, about.position, threshold=t) for t in (0, math.inf))
            if stake := rated.right_by(item, yes) - rated.right_by(item, no):
                stakes.append((log_odds(odds), stake / sides[rated.side(item)]))
    if len({stake > 0 for _, stake in stakes}) < 2:
        return None
    width = SMOOTHING * pstdev(odds for odds, _ in stakes) or 1

    def agreement(threshold: float) -> float:
        cut = log_odds(threshold)
        return sum(stake * math.tanh((odds - cut) / width / 2) for odds, stake in stakes)

    return max((n / 100 for n in range(1, 100)), key=agreement)


def with_thresholds(edit: Edit, base: Rubric, rated: Rated) -> Edit:
    """Adds a threshold to each criterion that the edit made or changed, since its odds are new."""
    fitted = {
        criterion.question: threshold
        for about, criterion in rated.criteria.items()
        if (edit is THRESHOLDS or criterion not in base.criteria)
        and edit.kind != "scoring"
        and (threshold := _threshold(rated, about)) is not None
    }

    def apply(text: str) -> str:
        rubric = parse_rubric(edit.apply(text))
        for question, threshold in fitted.items():
            rubric = editing.with_values(rubric, question, {"threshold": threshold})
        return rubric.text

    return replace(edit, apply=apply)


def is_distracted(engine: Engine, rated: Rated) -> bool:
    """Whether the critic is a checker with a long text beside each draft.

    It is then slow, and takes what that text says for the draft's.
    """
    critic = engine.model(engine.session.setup.critic)
    cases = [rated.session.case_of(item.answer) for item in rated.items]
    long = any(case.messages or (case.context and not case.reference) for case in cases)
    return not (critic.writes or critic.decides or critic.members) and long


def without_the_case(engine: Engine, rated: Rated) -> list[Edit]:
    return [
        change(
            "draft only",
            f"Ask about the draft alone: {c.question}",
            "A small critic can take what the conversation or the context says for the draft's.",
            partial(editing.with_values, question=c.question, values={"draft_only": True}),
        )
        for c in rated.criteria.values()
        if not c.draft_only and c.scope == "answer" and is_distracted(engine, rated)
    ]


def corrections(session: Session, version: int, item: Item) -> dict[str, Example]:
    """The examples that a disagreement could become, by the question that each would join."""
    if not item.verdict or item.point == GRADE:
        return {}
    draft, found = item.answer, {}
    why = next((vote.note for vote in item.votes if vote.note and vote.value == item.human), "")
    for about, criterion in session.rubric_at(version).questions.items():
        finding = item.verdict.finding(about)
        concerned = item.point in (PASS, about) and not criterion.prompt
        if concerned and finding and finding.opinion and finding.met != bool(item.human):
            answer: Literal["yes", "no"] = "no" if finding.opinion.value == "yes" else "yes"
            found[criterion.question] = Example(draft=draft.text.strip(), answer=answer, why=why)
    return found


def examples(rated: Rated) -> list[Edit]:
    """For each criterion, a typical short draft for each answer that the critic got wrong."""
    found: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for item, _ in rated.judged:
        possible = {} if rated.is_right(item) else corrections(rated.session, rated.version, item)
        if item.human or len(possible) == 1:  # a fail does not say which of several was missed
            for question, example in possible.items():
                if 0 < len(example.draft) + len(example.why) <= LONGEST_EXAMPLE:
                    found[question][example.answer].append(example)

    def add(question: str, chosen: list[Example], rubric: Rubric) -> Rubric:
        for example in chosen:
            rubric = editing.with_example(rubric, question, example)
        return rubric

    edits = []
    for criterion in rated.criteria.values():
        chosen = list(map(_typical, found[criterion.question].values()))
        if chosen and len(criterion.examples) + len(chosen) <= MOST_EXAMPLES:
            summary = f"Add {count(len(chosen), 'example')} to: {criterion.question}"
            reason = "People corrected the critic on these drafts, which are no longer scored."
            edits.append(
                change("examples", summary, reason, partial(add, criterion.question, chosen))
            )
    return edits


def _typical(examples: list[Example]) -> Example:
    """The one whose words the others use most. One with a reason comes first."""
    used = Counter(word for each in examples for word in set(each.draft.lower().split()))

    def commonness(example: Example) -> tuple[bool, float]:
        words = set(example.draft.lower().split())
        return bool(example.why), sum(map(used.__getitem__, words)) / max(1, len(words))

    return max(examples, key=commonness)


def scoring(rated: Rated) -> list[Edit]:
    """The best pass score, with the weights as they are or with one of them doubled or halved."""
    judged = [(item, verdict) for item, verdict in rated.judged if item.about == "pass"]
    if not judged or rated.rubric.scale_alone:
        return []

    def best_bar(verdicts: list[Verdict]) -> tuple[float, float]:
        def agreement(bar: float) -> float:
            both = zip(judged, verdicts, strict=True)
            hits = ((i.human, float(v.passes_at(exact(bar)) == i.human)) for (i, _), v in both)
            return balanced_mean(Counter(hits)) or 0

        bars = {math.floor((verdict.exact_score or 0) * 10) / 10 for verdict in verdicts}
        return max((agreement(bar), bar) for bar in bars)

    best, weight = best_bar([verdict for _, verdict in judged]), {}
    for n, criterion in enumerate(rated.rubric.criteria):
        for value in (criterion.weight * 2, criterion.weight / 2):
            found = best_bar([_changed(verdict, n, weight=value) for _, verdict in judged])
            if found[0] > best[0] + 0.01:
                best, weight = found, {criterion.question: value}

    def apply(rubric: Rubric) -> Rubric:
        for question, value in weight.items():
            rubric = editing.with_values(rubric, question, {"weight": value})
        same = rubric.pass_score == best[1]
        return rubric if same else editing.with_pass_score(rubric, best[1])

    summary = f"Pass from a score of {best[1]:g}"
    summary += "".join(f", with weight {v:g} for: {one_line(q)}" for q, v in weight.items())
    return [change("scoring", summary, "People pass drafts that miss some of the rubric.", apply)]
