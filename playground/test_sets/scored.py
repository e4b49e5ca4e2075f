"""The results of the answers that a set came with."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from playground.calibration.report import Report
from playground.session.records import Answer, Calibration, CaseRecord, Collection
from playground.session.session import Session
from playground.sets.members import alike_answers
from playground.test_sets.results import CaseResult, Results

NO_ANSWER = "It has no answer to judge."


@dataclass(frozen=True)
class Scored(Results):
    """An answer that several people rated, or several files hold, counts once."""

    session: Session
    collections: tuple[int, ...]

    @property
    def sets(self) -> list[Collection]:
        return [self.session.get(Collection, id) for id in self.collections]

    @cached_property
    def answers(self) -> list[Answer]:
        alike = alike_answers(self.session, self.collections, self.session.rubric.columns)
        return [each for first, *_ in alike for each in self.session.pair_of(first) or [first]]

    @property
    def members(self) -> list[CaseRecord]:
        return list(map(self.session.case_of, self.answers))

    def results(self) -> list[CaseResult]:
        found = list(map(self._result, self.answers))
        if not self.collections[1:] or len({each.name for each in found}) == len(found):
            return found
        files = {each.id: each.name for each in self.sets}
        return [replace(r, name=f"{files[r.case.collection or 0]}: {r.name}") for r in found]

    def _result(self, answer: Answer) -> CaseResult:
        session, last = self.session, self.session.verdict(answer)
        error = (last.error or "") if last else "" if answer.has_text else NO_ANSWER
        name = f"{session.name_of(answer)} {answer.slot}".rstrip()
        verdict = None if error else last
        return CaseResult(
            session.case_of(answer),
            name,
            session.group_of(answer),
            [answer],
            last,
            answer,
            verdict,
            last,
            error,
        )

    @cached_property
    def agreement(self) -> Report | None:
        """With the people who rated these answers, if any did."""
        tests = (
            t for t in reversed(self.session.all(Calibration)) if t.collections == self.collections
        )
        if not (test := next(tests, None)) or test.recorded:
            return None
        report = Report(self.session, test, answers={a.id for a in self.answers if not a.slot})
        return report if report.items and not report.stale else None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"agreement": self.agreement and self.agreement.to_dict()}
