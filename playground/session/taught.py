"""Applies what a critic has learned to its opinions on one answer."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from playground.rubric.learned import Learned, unpacked
from playground.rubric.points import LEARNED
from playground.rubric.rubric import Criterion, Rubric
from playground.session.features import Features
from playground.session.records import Answer, Opinion
from playground.session.verdict import LIKE_PASSES, Verdict
from playground.statistics import log_odds

if TYPE_CHECKING:
    from playground.probe import Vector

FEATURES_GONE = "What the critic has learned needs this answer to be read again: judge it again."
# Answers are unlike if their mean is so far off, as a share of the rated answers' squared spread.
FAR, FEWEST = 0.05, 10
SUREST = 6.0  # the critic's own log odds count up to here


@dataclass(frozen=True)
class Evidence:
    """What learning goes by, for one point of one answer."""

    reader: str
    wording: str
    own: float  # the log odds of yes before learning
    features: "Vector | None"  # None where the cache has lost them


def log_length(answer: Answer) -> float:
    return math.log1p(len(answer.text.split()))


def on_criterion(
    features: Features, criterion: Criterion, opinion: Opinion | None
) -> Evidence | None:
    """`criterion` is as the rubric words it, with its variables unfilled."""
    if not (opinion and opinion.reader) or (odds := opinion.odds_of_yes) is None:
        return None
    own = log_odds(odds) - (log_odds(criterion.threshold) if criterion.threshold is not None else 0)
    return Evidence(
        opinion.reader, criterion.wording, max(-SUREST, min(SUREST, own)), features.get(opinion.key)
    )


def on_whole(features: Features, rubric: Rubric, verdict: Verdict) -> Evidence | None:
    """The features of all the rubric's criteria, and how near the verdict is to turning."""
    import numpy as np

    findings = [
        f
        for f in verdict.findings
        if f.about in rubric.questions and f.opinion and f.opinion.reader
    ]
    if verdict.error or not findings or len(findings) < len(rubric.criteria):
        return None
    opinions = [finding.opinion for finding in findings if finding.opinion]
    passed = verdict.passes_by_score
    leans = [abs(verdict.lean(f.about) or 0) for f in findings if f.met == passed] or [1]
    parts = [part for each in opinions if (part := features.get(each.key)) is not None]
    joined = np.concatenate(parts) if len(parts) == len(opinions) else None
    return Evidence(
        opinions[0].reader, rubric.wording, min(leans) if passed else -max(leans), joined
    )


def learned_for(rubric: Rubric, evidence: Evidence | None) -> Learned | None:
    """Never what was fitted for another model, or for another wording."""
    wanted = evidence and (evidence.reader, evidence.wording)
    return next((each for each in rubric.learned if each.belongs_to == wanted), None)


def taught(
    rubric: Rubric, evidence: Evidence | None, opinion: Opinion, length: float, row: str
) -> Opinion | None:
    """The opinion after learning, or None if that needs features that are gone.

    With a `row`, a rated answer gets the opinion of a fit that had not seen it.
    """
    if not (evidence and (learned := learned_for(rubric, evidence))):
        return opinion
    lean = learned.unseen.get(row, learned.unseen.get(row[:8])) if row else None
    if lean is None:
        if evidence.features is None or len(evidence.features) != len(learned.vector):
            return None
        lean = learned.lean(evidence.own, length, evidence.features)
    value, chance = "yes" if lean > 0 else "no", round(1 / (1 + math.exp(-abs(lean))), 3)
    quote = opinion.quote if value == opinion.value else ""
    return replace(
        opinion, value=value, probability=chance, quote=quote, ratings=max(1, learned.ratings)
    )


def taught_verdict(
    features: Features, rubric: Rubric, verdict: Verdict, length: float, row: str
) -> Verdict:
    """`rubric` is the shared one. The verdict's own also has the case's criteria."""
    criteria, opinions = verdict.rubric.questions | rubric.questions, []
    for opinion in verdict.critique.opinions:
        criterion = criteria.get(opinion.about)
        evidence = on_criterion(features, criterion, opinion) if criterion else None
        opinions.append(taught(rubric, evidence, opinion, length, row))
    verdict = replace(
        verdict, critique=replace(verdict.critique, opinions=tuple(filter(None, opinions)))
    )
    if rubric.wording in (each.wording for each in rubric.learned) and all(opinions):
        whole = taught(
            rubric, on_whole(features, rubric, verdict), Opinion(about=LEARNED), length, row
        )
        opinions.append(whole)
        verdict = replace(verdict, whole=whole if whole and whole.value else None)
    if not all(opinions):
        return replace(verdict, critique=replace(verdict.critique, error=FEATURES_GONE))
    return verdict


def is_far(learned: Learned, seen: list["Vector"]) -> bool:
    import numpy as np

    shift = np.mean(seen, 0) - unpacked(learned.centre, learned.centre_step)
    allowed = FAR + 3 * (1 / len(seen) + 1 / max(1, learned.ratings))  # the rest is chance
    return learned.ratings >= FEWEST and float(shift @ shift) > learned.spread * allowed


def unlike_rated(features: Features, rubric: Rubric, verdicts: Iterable[Verdict]) -> list[str]:
    """The criteria on which these answers lie, as a whole, far from those that were rated."""
    shifts: dict[tuple[str, Learned], list[Vector]] = defaultdict(list)
    for verdict in itertools.islice(verdicts, 1000):
        found = [
            (c.question, on_criterion(features, c, verdict.opinion(about)))
            for about, c in rubric.questions.items()
        ]
        found += [(LIKE_PASSES, on_whole(features, rubric, verdict))] if verdict.whole else []
        for title, evidence in found:
            learned = learned_for(rubric, evidence)
            if (
                learned
                and evidence
                and evidence.features is not None
                and len(evidence.features) == len(learned.vector)
            ):
                shifts[title, learned].append(evidence.features)

    return [title for (title, learned), seen in shifts.items() if is_far(learned, seen)]
