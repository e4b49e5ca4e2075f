"""The counts of a set: how common each fault is, and how far the critic agrees with people."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from playground.calibration.holdout import tuned_on
from playground.calibration.items import items_of
from playground.debugging.labels import said
from playground.review.kinds import kinds_of, point_of
from playground.review.listing import Listing, Row, Side
from playground.rubric.points import CLAIMS, GRADE, LEARNED, PASS, Point
from playground.session.records import Calibration, Kind, Label
from playground.session.verdict import GROUNDED, LIKE_PASSES
from playground.statistics import Figure, grouped_share
from playground.test_sets.true_rate import true_rate
from playground.text import count


@dataclass(frozen=True)
class Bar:
    """A point of the rubric, a kind of failure, or both."""

    title: str
    point: Point | None
    kind: Kind | None
    failing: Figure  # of the answers judged or, for a kind that is not accepted, of those rated
    agreed: tuple[int, int] = (0, 0)  # with so many of so many labels
    found: tuple[int, int] = (0, 0)  # the same, of the labels that say it fails
    was: float | None = None  # the share that fails on the other side

    @property
    def doubts(self) -> list[str]:
        """Where the critic gets half of one side wrong, which the agreement alone could hide."""
        if self.point == GRADE:
            return []
        (agreed, labels), (found, fails) = self.agreed, self.found
        missed, passes = fails - found, labels - fails
        harsh = labels - agreed - missed
        said = [f"misses {missed:,} of {count(fails, 'fail')}"] * (0 < fails <= 2 * missed)
        return said + [f"fails {harsh:,} of {passes:,} good ones"] * (0 < passes <= 2 * harsh)


class Tally:
    """With a `previous` one, it also knows which verdicts the labels since then have turned."""

    def __init__(
        self, listing: Listing, now: Side, other: Side | None, previous: "Tally | None" = None
    ) -> None:
        session, rubric = listing.session, listing.session.rubric_at(now.version)
        self.listing, self.now, self.other = listing, now, other
        self.labels = len(session.all(Label))
        titles = {point: part.title for point, part in rubric.parts.items()}
        titles |= {CLAIMS: GROUNDED} if rubric.grounded else {}
        titles |= {GRADE: "The grade"} if rubric.scale else {}
        if any(each.wording == rubric.wording for each in rubric.learned):
            titles[LEARNED] = LIKE_PASSES
        self.rated = self.failed = 0
        self.ungrouped = 0  # the fails that are of no kind
        grouped = {id for kind in kinds_of(session).values() for id in kind.answers}
        self.compared: set[Row] = set()  # those on which the two sides differ
        self._said: dict[Row, tuple[int | None, ...]] = {}
        misses: dict[Point, list[tuple[str, float]]] = defaultdict(list)
        agreed: dict[Point, list[bool]] = defaultdict(list)
        found: dict[Point, list[bool]] = defaultdict(list)
        missed_before: dict[str, list[bool]] = defaultdict(list)  # by the point's identity
        ours, theirs = (session.identities(side.version) for side in (now, other or now))
        test, here = Calibration(rubric=now.version, critic=now.critic), {}
        for row in listing.rows:
            if not (seen := listing.seen(row, now)).answer:
                continue
            self.rated += seen.rating.value is not None
            self.failed += seen.rating.passed is False
            self.ungrouped += seen.rating.passed is False and seen.answer.id not in grouped
            if seen.rating.value is not None or seen.rating.note:
                here[seen.answer.id] = session.group_of(seen.answer)
            if seen.passed is not None:
                group = session.group_of(seen.answer)
                misses[PASS].append((group, 1 - (seen.passing or seen.passed)))
                for finding in seen.verdict.findings if seen.verdict else ():
                    if finding.met is not None:
                        misses[finding.about].append((group, not finding.met))
            if verdict := seen.verdict:
                self._said[row] = tuple(said(verdict, point) for point in (PASS, *titles))
            if other:
                before = listing.seen(row, other)
                self.compared |= {row} if listing.flips(seen, before) else set()
                for finding in before.verdict.findings if before.verdict and verdict else ():
                    if finding.met is not None and (same := theirs.get(finding.about)):
                        missed_before[same].append(not finding.met)
            if session.of(Label, seen.answer.id):
                items = items_of(session, test, list(row.alike or [seen.answer]))
                # Of two labels on a point, the later counts: one given in view follows a blind one.
                for item in {i.point: i for i in sorted(items, key=lambda i: i.seen)}.values():
                    if item.human is not None and item.judge is not None and not item.is_example:
                        point = item.point if item.by_rubric else PASS
                        agreed[point].append(item.human == item.judge)
                        found[point] += [not item.judge] if item.human == 0 else []
        self.tuned = len(tuned_on(session, now.version, here))  # their agreement flatters it
        self.taught = self._turned(previous)
        answers = (row.alike[0] for row in listing.rows if row.alike)
        self.true_rate = true_rate(session, answers, now.version, now.critic)

        def bar(point: Point, title: str, kind: Kind | None = None) -> Bar:
            agreement = sum(agreed[point]), len(agreed[point])
            earlier = missed_before[ours.get(point, "")]
            return Bar(
                title,
                point,
                kind,
                grouped_share(misses[point]),
                agreement,
                (sum(found[point]), len(found[point])),
                fmean(earlier) if earlier and len(earlier) == len(misses[point]) else None,
            )

        kinds = [k for k in kinds_of(session).values() if not here.keys().isdisjoint(k.answers)]
        accepted = {own: kind for kind in kinds if (own := point_of(rubric, kind))}
        self.whole = bar(PASS, "All")
        self.bars = [
            bar(point, accepted[point].name if point in accepted else title, accepted.get(point))
            for point, title in titles.items()
        ]
        self.bars += [
            Bar(k.name, None, k, grouped_share([(g, id in k.answers) for id, g in here.items()]))
            for k in kinds
            if k not in accepted.values()
        ]
        self.bars.sort(key=lambda each: -(each.failing.value or 0))

    def _turned(self, previous: "Tally | None") -> set[Row]:
        if not previous or (previous.listing, previous.now) != (self.listing, self.now):
            return set()
        if previous.labels == self.labels:
            return previous.taught
        before = previous._said
        return {
            row
            for row, said_now in self._said.items()
            if before.get(row, said_now) != said_now and before[row][0] is not None
        }

    @property
    def flipped(self) -> set[Row]:
        return self.compared | self.taught
