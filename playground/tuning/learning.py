"""Teaches the local critic from ratings. No model is called."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from playground.calibration.items import Item
from playground.engine.engine import Engine
from playground.review.kinds import kinds_of, point_of
from playground.rubric.learned import Learned, packed, packed_rows, unpacked
from playground.rubric.points import GRADE, PASS, QUESTION, Point
from playground.rubric.rubric import Criterion, Rubric, parse_rubric
from playground.session.records import Answer, Calibration, Critique, RubricVersion
from playground.session.session import Session
from playground.session.taught import Evidence, log_length, on_criterion, on_whole, taught_verdict

MOST_RATINGS = 1000  # the latest, for one criterion
FEWEST_WHOLE = 2  # passes, and fails that no criterion explains, before whole answers are learned
CURVE_STEPS, CURVE_ROWS = 7, 200
_Key = tuple[str, str]  # the reader and the wording


@dataclass(frozen=True)
class _Row:
    evidence: Evidence
    length: float
    yes: bool
    key: str
    group: str


def can_learn(engine: Engine) -> bool:
    return bool(engine.model(engine.session.setup.critic).revision)


def has_one_question(rubric: Rubric) -> bool:
    """Then a rating of the whole answer is a rating of that question."""
    return len(rubric.criteria) == 1 and not (rubric.grounded or rubric.scale)


def _row(session: Session, item: Item, evidence: Evidence | None, yes: bool) -> list[_Row]:
    if not evidence or evidence.features is None:
        return []
    return [_Row(evidence, log_length(item.answer), yes, session.row_key(item.answer), item.group)]


def _on_a_criterion(session: Session, test: Calibration, item: Item) -> list[_Row]:
    rubric, point = session.rubric_at(test.rubric), item.point
    if point == QUESTION:
        alone = session.point_critique(item.answer, test.rubric, test.critic)
        opinion = next(iter(alone.opinions), None) if alone else None
        evidence = on_criterion(session.features, Criterion(question=item.question), opinion)
        return _row(session, item, evidence, bool(item.human))
    if not item.verdict:
        return []
    verdict = session.own_verdict(session.get(Critique, item.verdict.critique.id))
    if (
        point == PASS
        and has_one_question(rubric)
        and not session.case_of(item.answer).has_own_rubric
    ):
        if not item.human and any(miss.check for miss in verdict.misses):
            return []  # a check may be why it failed
        point = Point.criterion(0)
    if not (criterion := rubric.questions.get(point)):
        return []
    yes = bool(item.human) == (criterion.expect == "yes")
    return _row(
        session, item, on_criterion(session.features, criterion, verdict.opinion(point)), yes
    )


def _on_the_whole(session: Session, rubric: Rubric, item: Item) -> list[_Row]:
    if item.point != PASS or not item.verdict or has_one_question(rubric):
        return []
    own = session.own_verdict(session.get(Critique, item.verdict.critique.id))
    length, row = log_length(item.answer), session.row_key(item.answer)
    verdict = replace(taught_verdict(session.features, rubric, own, length, row), whole=None)
    if not item.human and any(
        m.check or m.severity == "critical" or m.about == GRADE for m in verdict.misses
    ):
        return []  # it fails whatever is learned
    return _row(session, item, on_whole(session.features, rubric, verdict), bool(item.human))


def _fit(rows: list[_Row], base: Learned | None) -> Learned:
    """With a `base` that was learned from other ratings, it starts from that."""
    import numpy as np

    from playground import probe

    features = np.array([row.evidence.features for row in rows])
    own = [
        base.lean(r.evidence.own, r.length, x) if base else r.evidence.own
        for r, x in zip(rows, features, strict=True)
    ]
    plain = np.array([own, [row.length for row in rows]]).T
    found = probe.fit(features, plain, [row.yes for row in rows], [row.group for row in rows])
    (odds, length), weights, bias = found.plain, found.weights, found.bias
    unseen = {row.key: float(lean) for row, lean in zip(rows, found.unseen, strict=True)}
    if base:
        weights, bias = weights + odds * base.vector, bias + odds * base.bias
        odds, length = odds * base.odds_weight, length + odds * base.length_weight
        unseen = base.rated | unseen
    text, step = packed(weights)
    bias += float((weights - unpacked(text, step)) @ found.centre)  # what rounding has moved
    centre = (base.centre, base.centre_step) if base else packed(found.centre)
    model, _, prompts = rows[0].evidence.reader.rpartition(" ")
    return Learned(
        model=model,
        prompts=prompts,
        wording=rows[0].evidence.wording,
        ratings=len(rows) + (base.ratings if base else 0),
        odds_weight=round(float(odds), 4),
        length_weight=round(float(length), 4),
        bias=round(bias, 4),
        weights=text,
        weight_step=step,
        centre=centre[0],
        centre_step=centre[1],
        spread=base.spread if base else round(found.spread, 2),
        rows=packed_rows(unseen),
    )


def _agreement(rows: list[_Row], share: float) -> float:
    rows = sorted(rows, key=lambda row: row.key)  # a digest, so the order is random
    leans = [row.evidence.own for row in rows]
    if taken := rows[: round(share * len(rows))]:
        learned, seen = _fit(taken, None), {row.group: row.key for row in taken}
        for n, row in enumerate(rows):
            if row.key in learned.rated:
                leans[n] = learned.rated[row.key]
            elif row.group not in seen and row.evidence.features is not None:
                leans[n] = learned.lean(row.evidence.own, row.length, row.evidence.features)
    right = [(row.yes, (lean > 0) == row.yes) for row, lean in zip(rows, leans, strict=True)]
    return fmean(fmean(ok for yes, ok in right if yes == side) for side in (True, False))


class Learner:
    """Fits again only the criteria whose ratings have changed since it last did."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._fitted: dict[_Key, tuple[object, Learned]] = {}
        self._rows: dict[_Key, list[_Row]] = {}
        self._curve: tuple[object, list[tuple[int, float]]] = None, []

    def curve(self) -> list[tuple[int, float]]:
        """Balanced agreement on all the rated answers, after learning from ever more of them.

        Each is scored by a fit that had not seen it. The figure is the mean over the criteria.
        """
        rubric, learned = self._session.rubric, self._session.rubric.learned
        keys = [each.belongs_to for each in learned if each.wording != rubric.wording]
        sets = [self._rows.get(key, [])[-CURVE_ROWS:] for key in keys or list(self._rows)]
        if self._curve[0] != learned:
            sets = [rows for rows in sets if len({row.yes for row in rows}) > 1]
            shares = [n / CURVE_STEPS for n in range(CURVE_STEPS + 1) if sets]
            most = max(map(len, sets), default=0)
            self._curve = (
                learned,
                [
                    (round(share * most), fmean(_agreement(rows, share) for rows in sets))
                    for share in shares
                ],
            )
        return self._curve[1]

    def rubric(
        self, test: Calibration, items: Sequence[Item], at_hand: Iterable[Answer] = ()
    ) -> Rubric:
        """The tested rubric, with what these ratings teach.

        What its text had learned from the answers `at_hand` is learned anew. The rest is built on.
        """
        session = self._session
        rubric = parse_rubric(session.get(RubricVersion, test.rubric).text)
        here = set(map(session.row_key, (*at_hand, *(item.answer for item in items))))
        rubric = rubric.with_learned(each for each in rubric.learned if not here >= set(each.rated))
        # Of two labels on a point, the later counts: one given in view follows a blind one.
        rated = sorted(
            (i for i in items if i.human is not None and not i.is_example),
            key=lambda i: (i.seen, i.point != PASS),
        )
        # Where criteria have labels of their own, a fail may be for something that none asks.
        apart = any(item.point.is_criterion and not item.seen for item in rated)
        each = [i for i in rated if not (apart and i.point == PASS and not i.human)]
        rubric = self._taught(rubric, [(i, _on_a_criterion(session, test, i)) for i in each])
        if any(point_of(rubric, kind) for kind in kinds_of(session).values()):
            return rubric  # the user's kinds are what fails an answer, and nothing unnamed should
        whole = [(i, _on_the_whole(session, rubric, i)) for i in rated]
        sides = Counter(row.yes for _, rows in whole for row in rows)
        begun = any(each.wording == rubric.wording for each in rubric.learned)
        enough = begun or min(sides[True], sides[False]) >= FEWEST_WHOLE
        return self._taught(rubric, whole if enough else [])

    def _taught(self, rubric: Rubric, found: list[tuple[Item, list[_Row]]]) -> Rubric:
        learned = {each.belongs_to: each for each in rubric.learned}
        rows: dict[_Key, dict[int, _Row]] = defaultdict(dict)
        for item, row in ((item, row) for item, listed in found for row in listed):
            key = row.evidence.reader, row.evidence.wording
            if key not in learned or row.key not in learned[key].rated:
                rows[key][item.answer.id] = row
        for key, by_answer in rows.items():
            listed = self._rows[key] = [by_answer[id] for id in sorted(by_answer)[-MOST_RATINGS:]]
            state = learned.get(key), [(r.key, r.yes, r.group, r.evidence.own) for r in listed]
            if self._fitted.get(key, (None,))[0] != state:
                self._fitted[key] = state, _fit(listed, learned.get(key))
            learned[key] = self._fitted[key][1]
        return rubric.with_learned(learned.values())
