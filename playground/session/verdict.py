"""Code, not the critic, turns a critique into a pass or a fail, a score and a severity."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from playground.rubric.checks.base import CheckResult
from playground.rubric.points import CLAIMS, GRADE, LEARNED, NOT_EMPTY, Point
from playground.rubric.rubric import Criterion, Rubric, Severity
from playground.session.records import Claim, Critique, Opinion
from playground.statistics import log_odds
from playground.text import one_line

SEVERITIES = ("none", "minor", "major", "critical")
LIKE_PASSES = "Would a person pass it? (learned from ratings)"
UNCHECKED = "No criterion or check applies to this case."
GROUNDED = "Every claim is supported by the context"


@dataclass(frozen=True)
class Finding:
    """One line of a verdict: a check, a criterion, grounding or the grade."""

    about: Point
    title: str
    met: bool | None  # None where it was skipped, or has no answer
    severity: Severity
    reason: str = ""
    violations: tuple[str, ...] = ()
    fix: str = ""
    opinion: Opinion | None = None
    check: CheckResult | None = None
    advised: bool = True  # else the fix only repeats the question, for the author's sake


@functools.lru_cache(1024)
def exact(number: float) -> Fraction:
    """The number as it was typed: 0.1 is one tenth."""
    return Fraction(str(number))


def with_evidence_checked(opinion: Opinion, sources: str) -> Opinion:
    """A claim is supported only by evidence that is in the sources. Odds come with no quote."""
    from playground.evidence import is_quoted_from

    claims = tuple(
        replace(claim, supported=False)
        if claim.supported
        and claim.probability is None
        and not is_quoted_from(claim.evidence, sources)
        else claim
        for claim in opinion.claims
    )
    return opinion if claims == opinion.claims else replace(opinion, claims=claims)


def cannot_pass(rubric: Rubric) -> str:
    return (
        f"It cannot pass, since this was left out: {one_line('; '.join(rubric.left_out))}. Put a "
        "check in its place or, to go without it, delete `left_out` or the assertion from the case."
    )


def fixes_for(misses: Iterable[Finding]) -> str:
    """What to change, a line for each different fix."""
    return "\n".join(dict.fromkeys(miss.fix for miss in misses if miss.fix))


@dataclass(frozen=True)
class Verdict:
    """An answer's result. `passed` and `score` are None where there is no verdict."""

    rubric: Rubric
    critique: Critique
    empty: bool = False  # the answer has no text, and so fails whatever the critic says
    whole: Opinion | None = None  # whether it passes, as learned from ratings of whole answers

    @property
    def passed(self) -> bool | None:
        return self.passes_at(exact(self.rubric.pass_score))

    @property
    def score(self) -> float | None:
        return None if self.exact_score is None else float(self.exact_score)

    @property
    def severity(self) -> Literal["none", "minor", "major", "critical"] | None:
        if self.error:
            return None
        misses = [finding.severity for finding in self.misses]
        return max(misses, key=SEVERITIES.index) if misses else "none"

    @property
    def violations(self) -> list[str]:
        return [violation for finding in self.misses for violation in finding.violations]

    @property
    def fix_hint(self) -> str:
        return fixes_for(self.misses)

    @cached_property
    def error(self) -> str | None:
        if self.critique.error or self.vetoed:
            return self.critique.error or None
        unanswered = any(not finding.check and not finding.opinion for finding in self.findings)
        if unanswered:
            return "The critic has not answered every question."
        if self.unchecked:
            return UNCHECKED
        if self.rubric.left_out and self._holds_at(exact(self.rubric.pass_score)):
            return cannot_pass(self.rubric)
        return None

    @cached_property
    def unchecked(self) -> bool:
        """Whether no criterion or check applies to its case."""
        ran = any(result.met is not None or result.cause for result in self.critique.checks)
        return not (ran or self.rubric.asks_critic or self.rubric.left_out or self.critique.error)

    @property
    def grade(self) -> int | None:
        opinion = self._opinions.get(GRADE)
        return int(opinion.value) if opinion else None

    @property
    def claims(self) -> tuple[Claim, ...]:
        opinion = self._opinions.get(CLAIMS)
        return opinion.claims if opinion else ()

    @property
    def vetoed(self) -> bool:
        results = zip(self.rubric.checks, self.critique.checks, strict=True)
        return any(check.veto and result.met is False for check, result in results)

    @cached_property
    def misses(self) -> list[Finding]:
        """What was missed, worst first."""
        missed = [] if self.error else [f for f in self.findings if f.met is False]
        return sorted(missed, key=lambda finding: -SEVERITIES.index(finding.severity))

    def finding(self, about: Point) -> Finding | None:
        return next((finding for finding in self.findings if finding.about == about), None)

    def opinion(self, about: Point) -> Opinion | None:
        return self._opinions.get(about)

    def threshold(self, about: Point) -> float | None:
        part = self.rubric.parts.get(about)
        opinion = self._opinions.get(about)
        learned = opinion and opinion.ratings  # which has taken the threshold in
        return part.threshold if isinstance(part, Criterion) and not learned else None

    def lean(self, about: Point) -> float | None:
        """How far the odds of yes lie above the threshold, in log odds. None without odds."""
        opinion, threshold = self._opinions.get(about), self.threshold(about)
        if not opinion or about not in self.rubric.parts or opinion.odds_of_yes is None:
            return None
        return log_odds(opinion.odds_of_yes) - log_odds(0.5 if threshold is None else threshold)

    def passes_at(self, pass_score: Fraction) -> bool | None:
        return None if self.error else self._holds_at(pass_score)

    def _holds_at(self, pass_score: Fraction) -> bool:
        misses = (finding for finding in self.findings if finding.met is False)
        if any(miss.severity == "critical" or miss.about == GRADE for miss in misses):
            return False
        reaches = self.rubric.scale_alone or self._score >= pass_score
        if not self.whole:
            return reaches
        # Ratings have a say over the criteria, and none over checks.
        checked = all(result.met is not False for result in self.critique.checks)
        return self.whole.value == "yes" and (reaches or checked)

    @property
    def passes_by_score(self) -> bool:
        return self._score >= exact(self.rubric.pass_score)

    @property
    def exact_score(self) -> Fraction | None:
        return None if self.error else self._score

    @cached_property
    def _score(self) -> Fraction:
        if self.vetoed or self.empty:
            return Fraction(0)
        model, code = self.model_score, self.code_score
        if model is None or code is None:
            return next((score for score in (model, code) if score is not None), Fraction(10))
        by_model, by_code = exact(self.rubric.weights.model), exact(self.rubric.weights.code)
        return (model * by_model + code * by_code) / (by_model + by_code)

    @property
    def model_score(self) -> Fraction | None:
        if self.rubric.scale_alone and self.grade is not None:
            low, high = min(self.rubric.scale), max(self.rubric.scale)
            return Fraction(10 * (self.grade - low), high - low)
        weights = {about: exact(c.weight) for about, c in self.rubric.questions.items()}
        weights |= {CLAIMS: Fraction(1)} if self.rubric.grounded else {}
        met = sum(weights.get(f.about, Fraction(0)) for f in self.findings if f.met)
        return Fraction(10 * met, sum(weights.values())) if weights else None

    @property
    def code_score(self) -> Fraction | None:
        results = zip(self.rubric.checks, self.critique.checks, strict=True)
        scored = [(exact(c.weight), r.met) for c, r in results if not c.veto and r.met is not None]
        met = sum(weight for weight, met in scored if met)
        return Fraction(10 * met, sum(weight for weight, _ in scored)) if scored else None

    @cached_property
    def _opinions(self) -> dict[Point, Opinion]:
        return {opinion.about: opinion for opinion in self.critique.opinions}

    @cached_property
    def findings(self) -> list[Finding]:
        rubric, found = self.rubric, []
        for n, (check, result) in enumerate(zip(rubric.checks, self.critique.checks, strict=True)):
            said = result.message
            severity: Severity = "critical" if check.veto else "major"
            violation = f"Failed the check: {check.title}"
            fix = said
            if result.expected is not None:  # the author is never told the expected answer
                where = f" in {check.path}" if check.path else ""
                violation = f"The answer{where} is not the expected one."
                fix = said.partition(" Expected “")[0] if result.cause else "Reconsider the answer."
            found.append(
                Finding(
                    Point.check(n), check.title, result.met, severity, said, (violation,), fix,
                    check=result,
                )
            )  # fmt: skip
        found += [self._criterion(n) for n in range(len(rubric.criteria))]
        found += [self._grounding()] if rubric.grounded else []
        found += [self._grading()] if rubric.scale else []
        if self.whole:
            met, said = self.whole.value == "yes", "It is more like the answers that people failed."
            found.append(Finding(LEARNED, LIKE_PASSES, met, "major", "", (said,), "", self.whole))
        if self.empty and not self.vetoed:
            result = CheckResult(
                met=False, message=(said := "The draft is empty. Write an answer.")
            )
            found.append(
                Finding(
                    NOT_EMPTY, "is not empty", False, "critical", said, (said,), said, check=result
                )
            )
        return found

    def _criterion(self, position: int) -> Finding:
        criterion, about = self.rubric.criteria[position], Point.criterion(position)
        question, expect = criterion.question, criterion.expect
        if not (opinion := self._opinions.get(about)):
            return Finding(about, question, None, criterion.severity)
        opinion = opinion.at(criterion.threshold)
        violation = f"{question} {opinion.value.capitalize()}. {opinion.reason}".strip()
        # A small critic writes its advice without the draft, so the rubric's own replaces it.
        theirs = "" if criterion.fix and opinion.probability is not None else opinion.fix
        advice = " ".join(dict.fromkeys(filter(None, (criterion.fix, theirs))))
        fix = advice or f"Change it so that the answer is {expect} to: {question}"
        met = opinion.value == expect
        return Finding(
            about, question, met, criterion.severity, opinion.reason, (violation,), fix, opinion,
            advised=bool(advice),
        )  # fmt: skip

    def _grounding(self) -> Finding:
        if not (opinion := self._opinions.get(CLAIMS)):
            return Finding(CLAIMS, GROUNDED, None, "critical")
        unsupported = [claim.claim for claim in opinion.claims if not claim.supported]
        supported = f"Supported: {len(opinion.claims) - len(unsupported)} of {len(opinion.claims)}."
        reason = opinion.reason or supported
        violations = tuple(f"Not supported by the context: {claim}" for claim in unsupported)
        fix = "Remove or correct whatever the context does not support."
        return Finding(
            CLAIMS, GROUNDED, not unsupported, "critical", reason, violations, fix, opinion
        )

    def _grading(self) -> Finding:
        scale, lowest, grade = self.rubric.scale, self.rubric.pass_grade, self.grade
        title = "Grade" if lowest is None else f"Grade of {lowest} or more"
        if grade is None:
            return Finding(GRADE, title, None, "major")
        opinion = self._opinions[GRADE]
        reason = f"Grade {grade}: {one_line(scale[grade]).rstrip('.')}. {opinion.reason}".strip()
        if lowest is None:
            return Finding(GRADE, title, True, "major", reason, opinion=opinion)
        fix = opinion.fix or f"Aim for this: {scale[lowest]}"
        return Finding(GRADE, title, grade >= lowest, "major", reason, (reason,), fix, opinion)

    def to_dict(self) -> dict[str, Any]:
        """The verdict as `playground judge --json` prints it."""
        lines = {finding.about: finding for finding in self.findings}
        criteria = []
        for about, criterion in self.rubric.questions.items():
            line = lines[about]
            criteria.append(
                {
                    "id": self.rubric.id_of(about),
                    "question": criterion.question,
                    "answer": line.opinion.value if line.opinion else None,
                    "met": line.met,
                    "reason": line.reason,
                    "quote": line.opinion.quote if line.opinion else "",
                    "fix": line.fix if line.met is False else "",
                    "probability": line.opinion.probability if line.opinion else None,
                    "reused": bool(line.opinion and line.opinion.reused),
                }
            )
        checks = zip(self.rubric.checks, self.critique.checks, strict=True)
        return {
            "pass": self.passed,
            "score": self.score,
            "severity": self.severity,
            "violations": self.violations,
            "fix_hint": self.fix_hint,
            "criteria": criteria,
            "checks": [
                {"id": c.id or f"check-{n}", "type": c.type, "met": r.met, "message": r.message}
                for n, (c, r) in enumerate(checks, 1)
            ],
            "claims": [
                {"claim": claim.claim, "supported": claim.supported, "evidence": claim.evidence}
                for claim in self.claims
            ],
            "grade": self.grade,
            "error": self.error,
        }
