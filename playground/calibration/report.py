"""How far a judge agrees with people, and where it goes wrong. Pure functions of the records."""

import math
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

from playground import statistics
from playground.calibration.holdout import holdout_of, tuned_on
from playground.calibration.items import (
    Item,
    critique_alone,
    entries_of,
    items_of,
    picks_of,
    recorded_on,
)
from playground.calibration.raters import Raters
from playground.calibration.signals import BIASED, SIGNALS, cells_of, is_weak_on_pairs, signals_in
from playground.comparison import Comparison, Paired
from playground.errors import BadInput
from playground.models import names
from playground.rubric.points import GRADE, PASS, PICK
from playground.session.records import Calibration, Setup
from playground.session.session import Session
from playground.session.verdict import exact
from playground.sets.members import set_name
from playground.statistics import Figure, grouped_mean, grouped_share, resampled, share


@dataclass(frozen=True)
class Pairs:
    n: int  # with a pick in both orders
    always: tuple[int, int]  # how many got slot A twice, and slot B twice
    rated: int
    picked: tuple[int, int]  # of those rated, in the first order and the second
    correct: tuple[int, int]
    unjudged: int

    @property
    def same_slot(self) -> int:
        return sum(self.always)


def agreement(items: list[Item]) -> Figure:
    return grouped_share([(item.group, item.gap == 0) for item in items])


class Report:
    """A judge against people, on one set. `to_dict` has the figures."""

    def __init__(
        self,
        session: Session,
        test: Calibration,
        only: list[Item] | None = None,
        answers: Container[int] | None = None,
    ) -> None:
        """With `only`, it is a report on those items of the test, and with `answers` on those."""
        self.session, self.test, self._whole = session, test, only is None
        self.name = set_name(session, test.collections)
        entries = entries_of(session, test) if only is None else []
        entries = [alike for alike in entries if answers is None or alike[0].id in answers]
        self.by_critic = not all(recorded_on(session, test, answer) for answer, *_ in entries)
        every = only or [item for alike in entries for item in items_of(session, test, alike)]
        self.pair_items = [item for item in every if item.point == PICK]
        self.every = [item for item in every if item.point != PICK]
        in_tables = (i for i in self.every if not i.expect and any(v.imported for v in i.votes))
        if len({item.point == GRADE for item in in_tables}) > 1:
            raise BadInput(
                "Grades and pass/fail ratings cannot share a report: calibrate them apart."
            )
        rated = [item for item in self.every if item.human is not None]
        self.unrated = len(self.every) - len(rated)
        self.ties = sum(item.human is None and bool(item.votes) for item in self.every)
        self.examples = len({item.answer.id for item in rated if item.is_example})
        rated = [item for item in rated if not item.is_example]
        # The headline is of one kind of rating: blind before seen, whole answers before criteria.
        self.counted = [item for item in rated if not item.seen] or rated
        whole = [i for i in self.counted if i.point in (PASS, GRADE) or not i.by_rubric]
        self.graded = 2 * sum(item.point == GRADE for item in whole) > len(whole)
        headline = [i for i in whole if (i.point == GRADE) == self.graded] or self.counted
        self.pooled = len({item.about for item in headline if item.expect}) > 1
        self.items = [item for item in headline if item.judge is not None]
        self.missing = [item for item in headline if item.judge is None]
        self.other_kind = sum((item.point == GRADE) != self.graded for item in whole)
        self.seen = [item for item in rated if item.seen and item.judge is not None]
        self.only_seen = bool(rated) and all(item.seen for item in rated)

    @property
    def judge(self) -> str:
        critic = (
            f"{self.session.version_name(self.test.rubric)} with {names.short(self.test.critic)}"
        )
        judges = (["the recorded judge"] if self.test.recorded else []) + (
            [critic] if self.by_critic else []
        )
        return " and ".join(judges)

    @property
    def stale(self) -> bool:
        session, rubric = self.session, self.session.rubric_at(self.test.rubric)
        current = rubric.text == session.rubric.text and self.test.critic == session.setup.critic
        then = next((s for s in reversed(session.all(Setup)) if s.id < self.test.id), session.setup)
        return self.by_critic and not (
            current and then.critic_settings == session.setup.critic_settings
        )

    @cached_property
    def in_doubt(self) -> int:
        """How many blind ratings are of a criterion whose meaning the user has yet to settle."""
        return self.session.doubts(self.test.rubric).total()

    @cached_property
    def raters(self) -> Raters:
        counted = {(item.about, item.seen) for item in self.items + self.missing}
        answers = [(i.votes, i.judge) for i in self.every if (i.about, i.seen) in counted]
        return Raters(answers or [(i.votes, i.judge) for i in self.pair_items], self.graded)

    @cached_property
    def held(self) -> set[int]:
        """The answers that are kept out of tuning."""
        answers = {item.answer.id for item in self.every if item.answer.has_text}
        holdout = holdout_of(self.session, answers)
        return answers.intersection(holdout.held if holdout else ())

    @property
    def rubrics_tested(self) -> int:
        tests = (t for t in self.session.all(Calibration) if t.collections == self.test.collections)
        return len({self.session.rubric_at(test.rubric).text for test in tests})

    @cached_property
    def tuned(self) -> list[Item]:
        """The items that had a part in shaping the rubric, and so flatter it."""
        rated = (item.answer.id for item in self.items if item.answer.has_text and self.by_critic)
        drafts = tuned_on(self.session, self.test.rubric, rated)
        return [item for item in self.items if item.answer.id in drafts]

    @property
    def copies(self) -> int:
        """How many of the answers are copies of another."""
        groups = {
            i.answer.id: i.group for i in self.items if not self.session.case_of(i.answer).group
        }
        return len(groups) - len(set(groups.values()))

    @property
    def unjudged(self) -> int:
        return len(self.missing) + self.pairs.unjudged

    @property
    def incomplete(self) -> bool:
        """Whether over a tenth of the ratings have no verdict to be compared with."""
        return self.unjudged * 10 > self.unjudged + len(self.items) + self.pairs.n

    @property
    def mostly_unjudged(self) -> bool:
        return self.unjudged > len(self.items) + self.pairs.n

    @cached_property
    def cells(self) -> Counter[tuple[float, float]]:
        return cells_of(self.items)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        rows = [(item.group, (item.human or 0, item.judge or 0)) for item in self.items]
        lowest = self.session.rubric_at(self.test.rubric).pass_grade if self.graded else 1
        passes = [] if lowest is None else [(g, (h >= lowest, j >= lowest)) for g, (h, j) in rows]
        gaps = (-math.inf, math.inf) if self.graded else (-1, 1)
        long, short = ([(item.group, item.gap) for item in items] for items in self.by_length)
        near = [(group, abs(exact(h) - exact(j)) <= 1) for group, (h, j) in rows if self.graded]
        return {
            "exact": agreement(self.items),
            "within_one": grouped_share(near),
            "kappa": resampled(statistics.kappa, rows),
            "weighted_kappa": resampled(statistics.quadratic_kappa, rows),
            "spearman": resampled(statistics.spearman, rows),
            "precision": grouped_share([(group, h) for group, (h, j) in passes if j]),
            "recall": grouped_share([(group, j) for group, (h, j) in passes if h]),
            "balanced_accuracy": resampled(statistics.balanced_accuracy, passes, (0, 1)),
            "gap_long": grouped_mean(long, gaps),
            "gap_short": grouped_mean(short, gaps),
        }

    @cached_property
    def long_from(self) -> int:
        lengths = [item.words for item in self.items if item.words is not None]
        return self.test.long_words or math.floor(median(lengths or [0])) + 1

    @cached_property
    def by_length(self) -> tuple[list[Item], list[Item]]:
        known = [
            (item, item.words >= self.long_from) for item in self.items if item.words is not None
        ]
        return [item for item, long in known if long], [item for item, long in known if not long]

    @cached_property
    def pairs(self) -> Pairs:
        picks = [(i.human, *picks_of(self.session, self.test, i.answer)) for i in self.pair_items]
        both = Counter((first, second) for _, first, second in picks if None not in (first, second))
        rated = [(human, first, second) for human, first, second in picks if human is not None]
        correct = (
            sum(first == h for h, first, _ in rated),
            sum(second == 1 - h for h, _, second in rated),
        )
        picked = sum(x[1] is not None for x in rated), sum(x[2] is not None for x in rated)
        n = both.total()
        return Pairs(n, (both[0, 0], both[1, 1]), len(rated), picked, correct, len(picks) - n)

    @cached_property
    def signals(self) -> list[str]:
        """The names of the warning signs raised. A pool could hide those of one criterion."""
        raised = signals_in(self.items, self.by_length, self.graded)
        if self.pairs.same_slot > BIASED * self.pairs.n:
            raised.add("position-bias")
        if is_weak_on_pairs(sum(self.pairs.correct), sum(self.pairs.picked)):
            raised.add("weak-agreement")
        for report in self.criteria.values() if self.pooled else ():
            raised.update(report.signals)
        return [name for name in SIGNALS if name in raised]

    @cached_property
    def by_criterion(self) -> dict[str, Figure]:
        """Worst first."""
        groups = defaultdict(list)
        for item in self.counted:
            if item.question and item.judge is not None:
                groups[item.question].append(item)
        figures = {question: agreement(items) for question, items in groups.items()}
        return dict(sorted(figures.items(), key=lambda each: (each[1].value, -each[1].n)))

    @cached_property
    def criteria(self) -> dict[str, "Report"]:
        """A report of its own for each rated criterion of the rubric, by the criterion's id."""
        rubric, identities = (
            self.session.rubric_at(self.test.rubric),
            self.session.identities(self.test.rubric),
        )
        rated = defaultdict(list)
        for item in self.every if self._whole else ():
            rated[item.about].append(item)
        rows = len({item.answer.id for item in self.every})
        reports = {}
        for id, about in rubric.criterion_ids.items():
            if items := rated[identities[about]]:
                report = reports[id] = Report(self.session, self.test, items)
                report.unrated = rows - len({item.answer.id for item in items})
        return reports

    @cached_property
    def disagreements(self) -> list[Item]:
        """Worst first: by the size of the gap, then the judge's certainty, then leniency."""

        def badness(item: Item) -> tuple[float, ...]:
            sure = item.opinion.probability if item.opinion else None
            if item.verdict and item.verdict.score is not None and item.point == PASS:
                sure = abs(item.verdict.score / 10 - (item.human or 0))
            return abs(item.gap), sure or 0, item.gap

        wrong = [i for i in self.every if None not in (i.human, i.judge) and i.gap]
        wrong = [item for item in wrong if item.answer.id not in self.held]
        return sorted(wrong, key=badness, reverse=True)

    @cached_property
    def by_pass_score(self) -> dict[float, Figure]:
        """Agreement at each pass score that would give other verdicts than its neighbours."""
        shown = (item for item in self.items if item.answer.id not in self.held)
        judged = [(i.human, i.verdict) for i in shown if i.verdict and i.point == PASS]
        if not judged or self.session.rubric_at(self.test.rubric).scale_alone:
            return {}
        scores = {math.floor((verdict.exact_score or 0) * 100) / 100 for _, verdict in judged}
        return {
            bar: share(sum(v.passes_at(exact(bar)) == human for human, v in judged), len(judged))
            for bar in sorted(scores | {10, self.session.rubric_at(self.test.rubric).pass_score})
        }

    @cached_property
    def errors(self) -> Counter[str]:
        causes = [item.error for item in self.missing]
        for item in self.pair_items:
            both = (
                critique_alone(self.session, self.test, a)
                for a in self.session.pair_of(item.answer)
            )
            causes += [critique.error for critique in both if critique and critique.error][-1:]
        return Counter(filter(None, causes))

    @cached_property
    def earlier(self) -> "Report | None":
        """The last test of the same set by another judge."""
        for test in reversed(self.session.all(Calibration)):
            if test.collections != self.test.collections or 0 < self.test.id <= test.id:
                continue
            if (report := Report(self.session, test)).judge != self.judge and report.items:
                return report
        return None

    def against_earlier(self, *, held: bool) -> Comparison[Item]:
        """On the rows that are held back, by balanced accuracy, or on the others."""
        was = {item.key: item for item in self.earlier.items} if self.earlier else {}
        items = (i for i in self.items if (i.answer.id in self.held) == held and i.key in was)
        return Comparison(
            [
                Paired(
                    i, not was[i.key].gap, not i.gap, i.group, (i.about, i.human) if held else ""
                )
                for i in items
            ]
        )

    @property
    def error(self) -> str | None:
        if self.items or self.pairs.n:
            return f"The run was cut short. {self.test.error}" if self.test.error else None
        return " ".join(["No row was judged.", *(cause for cause, _ in self.errors.most_common(1))])

    def to_dict(self) -> dict[str, Any]:
        """The report as `playground calibrate --json` prints it."""
        criteria = {id: report._figures_dict() for id, report in self.criteria.items()}
        return self._figures_dict() | {"criteria": criteria}

    def _figures_dict(self) -> dict[str, Any]:
        pairs = self.pairs
        return {
            "n": len(self.items),
            "unjudged": self.unjudged,
            "unrated": self.unrated,
            **{name: figure.value for name, figure in self.figures.items()},
            "intervals": {
                name: f.interval and list(f.interval) for name, f in self.figures.items()
            },
            "pairs": {
                "n": pairs.n,
                "same_slot": pairs.same_slot,
                "correct_first": pairs.correct[0] if pairs.rated else None,
                "correct_second": pairs.correct[1] if pairs.rated else None,
            },
            "raters": {"n": len(self.raters.names), "alpha": self.raters.alpha},
            "signals": self.signals,
            "error": self.error,
        }
