"""A system prompt as the subject of a search: it is scored by the cases that pass."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from playground.calibration.report import agreement
from playground.cases.copies import case_key
from playground.engine.engine import Engine
from playground.engine.jobs import Price
from playground.errors import BadInput
from playground.loop.author import check_cases, first_request, named_by
from playground.loop.prompts import ASSISTANT, AUTHOR
from playground.loop.rounds import models_for
from playground.session.records import CandidateSetup, CaseRecord, Collection, Setup
from playground.templates import names_in
from playground.test_sets.correction import current_calibration
from playground.test_sets.evaluation import Evaluation, group_of
from playground.test_sets.renewing import set_aside_drafts
from playground.test_sets.results import CaseResult
from playground.test_sets.running import price_of_run, require_checks, run_cases
from playground.text import count
from playground.tuning import rules
from playground.tuning.subject import (
    AUTHOR_ROUNDS,
    Edit,
    Outcome,
    Outcomes,
    Subject,
    quotes_one_row,
)

FEWEST = 20


class Improvement(Subject):
    NOUN, KEY, MEASURE, UNIT = "system prompt", "system", "pass rate", "cases"
    FILE = "system.txt"
    ROUNDS = AUTHOR_ROUNDS + 2

    def __init__(self, engine: Engine, collection: Collection, seed: int | None = None) -> None:
        session = engine.session
        self.engine, self._collection, self._base = engine, collection, session.setup
        self._cases = cases = session.of(CaseRecord, collection.id)
        # A rule must add to the system prompt that the author gets, and not replace it.
        ours = {ASSISTANT if c.messages else AUTHOR for c in cases if session.setup.our_system}
        given = (
            "{{system}}"
            if any(c.system for c in cases)
            else "".join(ours)
            if len(ours) == 1
            else ""
        )
        self.start = session.setup.system or given
        self._setups: dict[str, Setup] = {self.start: session.setup}
        self._drafted: set[str] = set()
        if engine.model(session.setup.author).is_app:
            raise BadInput("An app cannot propose prompts. Compare yours with `eval --system`.")
        check_cases(engine, cases)
        require_checks(session.rubric, cases)
        different = len({case_key(case, named_by(session.setup)) for case in cases})
        if different < FEWEST:
            raise BadInput(
                f"{count(different, 'different case')}: too few to learn from some and prove a "
                f"gain on the others. It takes at least {FEWEST}, and 60 or more are better."
            )
        labelled = len({case.reference for case in cases}) <= different / 5
        self.units = {
            case.id: (group_of(case, session.setup), [case.reference if labelled else ""])
            for case in cases
        }
        self.divide(seed)
        if not (self.holdout.held and self.tuning):
            raise BadInput("The cases have too few groups to hold some out.")

    @property
    def models(self) -> dict[str, list[str]]:
        used = zip(("author", "critic"), models_for(self.engine.session, self._cases), strict=False)
        return {role: [name] for role, name in used}

    @property
    def caution(self) -> str:
        session = self.engine.session
        if "critic" not in self.models:
            return "Checks alone judge these cases, so there is no critic to calibrate."
        if not (report := current_calibration(session)):
            return (
                "The critic has not been calibrated under this rubric, so a gain may only please "
                "it. To test it against people, calibrate it in this session first."
            )
        agrees = agreement(report.items)
        return f"The critic is calibrated: it agrees on {agrees.value:.0%} of {agrees.n:,} ratings."

    def run(self, text: str, units: Sequence[int] = (), reason: str = "") -> Evaluation:
        session = self.engine.session
        if text not in self._setups:
            values = {f.name: getattr(self._base, f.name) for f in dataclasses.fields(Setup)}
            values |= {"id": 0, "at": None, "system": text}
            self._setups[text] = session.add(CandidateSetup(**values, reason=reason))
        return Evaluation(session, self._collection, self._setups[text], only=tuple(units))

    def admit(self, base: str, text: str, edit: Edit) -> None:
        rows = [(case.name, case.request) for case in self.run(base, self.tuning).members]
        if edit.kind != "examples" and quotes_one_row(text, base, rows):
            raise BadInput("It is a rule for one case.")
        if names_in(text) != names_in(base):
            raise BadInput("It names a column, which could be the expected answer.")
        first_request(self.engine, self.run(text, reason=edit.reason).setup, self._cases[0])

    async def outcomes(self, text: str, units: Sequence[int]) -> Outcomes:
        run = self.run(text, units)
        if text not in self._drafted:
            self._drafted.add(text)
            set_aside_drafts(self.engine, run)
        await run_cases(self.engine, run)
        return {
            r.case.id: Outcome(
                r.case.id,
                r.case.name,
                self.units[r.case.id][0],
                "",
                r.verdict.passed if r.verdict else None,
            )
            for r in run.cases
            if not (rules.is_example(r.case, text) or r.unchecked)
        }

    async def price(self, text: str, units: Sequence[int]) -> Price:
        return await price_of_run(self.engine, self.run(text, units))

    async def price_of_candidate(self) -> Price:
        return await price_of_run(self.engine, self.run(self.start, self.tuning), fresh=True)

    async def propose(self, round: int, best: str, tried: list[str]) -> list[Edit]:
        """Code makes the first edits and the last, and the author those in between."""
        results = self.run(best, self.tuning).judged
        if round == 0:
            return rules.from_complaints(results)
        if round == self.ROUNDS - 1:
            held = {case.request for case in self.run(best, self.holdout.held).members}
            return rules.examples([r for r in results if r.case.request not in held])
        return await rules.from_author(self.engine, best, results, round - 1, tried)

    def names_of(self, unit: int) -> list[str]:
        return [self.engine.session.get(CaseRecord, unit).name]

    def figures(self, text: str) -> dict[str, Any]:
        return self.run(text, self.holdout.held).to_dict()

    def before_and_after(self, text: str) -> list[tuple[CaseResult, CaseResult]]:
        """The held-out cases that both prompts drafted."""
        before, after = (self.run(each, self.holdout.held).cases for each in (self.start, text))
        return [(a, b) for a, b in zip(before, after, strict=True) if a.verdict and b.verdict]
