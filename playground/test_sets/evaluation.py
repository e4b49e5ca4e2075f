"""The results of one prompt and author over a test set, derived from the session."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from playground.cases.copies import case_key
from playground.loop.author import named_by
from playground.models.settings import settings_words
from playground.session.records import (
    Answer,
    Call,
    CaseRecord,
    Collection,
    Critique,
    DraftRun,
    Setup,
)
from playground.session.session import Session
from playground.session.spending import Cost
from playground.test_sets.results import CaseResult, Results


def prompt_of(setup: Setup) -> tuple[str, ...]:
    """All of a setup that shapes a draft."""
    settings = settings_words(setup.author_settings)
    return setup.author, setup.system, setup.template, setup.prefill, settings


def marks_of(session: Session, collection: int | None, setup: Setup) -> Iterator[DraftRun]:
    """Where this prompt's runs over the set began and ended, latest first."""
    for mark in reversed(session.all(DraftRun)):
        its_setup = session.get(Setup, mark.setup)
        if mark.collection == collection and prompt_of(its_setup) == prompt_of(setup):
            yield mark


def drafts_for(session: Session, case: CaseRecord, setup: Setup, repeat: int = 0) -> list[Answer]:
    """The latest first draft by this prompt, then the revisions that it led to."""
    line: list[Answer] = []
    by_name = "id" in named_by(setup)  # then the same case under another name is another request
    since = next((m.id for m in marks_of(session, case.collection, setup) if not m.ended), 0)
    for draft in (each for each in session.rounds(case.id) if each.id > since):
        if draft.repeat != repeat or (by_name and session.case_of(draft).name != case.name):
            continue
        if draft.setup is None or prompt_of(session.get(Setup, draft.setup)) != prompt_of(setup):
            continue
        if draft.parent is None:
            line = [draft]
        elif (parent := session.get(Answer, draft.parent)) in line:
            line = [*line[: line.index(parent) + 1], draft]
    return line


def group_of(case: CaseRecord, setup: Setup) -> str:
    return case.group or case_key(case, named_by(setup))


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
        case,
        case.name,
        group_of(case, setup),
        drafts,
        first,
        best or next(reversed(drafts), None),
        verdict,
        last,
        error,
    )


@dataclass(frozen=True)
class Evaluation(Results):
    """One prompt's results on a test set, by the current rubric and critic."""

    session: Session
    collection: Collection
    setup: Setup
    revisions: int = 0
    repeats: int = 1
    only: tuple[int, ...] = ()  # the ids of some cases, where it is not of all

    @property
    def sets(self) -> list[Collection]:
        return [self.collection]

    @property
    def prompt(self) -> dict[str, str | None]:
        return {part: getattr(self.setup, part) for part in super().prompt}

    @property
    def named(self) -> frozenset[str]:
        return named_by(self.setup)

    @property
    def members(self) -> list[CaseRecord]:
        some = [self.session.get(CaseRecord, id) for id in self.only]
        return some or self.session.of(CaseRecord, self.collection.id)

    def each_repeat(self, case: CaseRecord) -> list[CaseResult]:
        return [self.one_repeat(case, n) for n in range(self.repeats)]

    def one_repeat(self, case: CaseRecord, repeat: int) -> CaseResult:
        return _result(self.session, case, self.setup, self.revisions, repeat)

    def result(self, case: CaseRecord) -> CaseResult:
        """A repeated case is judged once all its repeats are, and passes if they all do."""
        if len(each := self.each_repeat(case)) == 1:
            return each[0]
        worst = min(each, key=lambda r: (not r.error, bool(r.verdict), r.passing))
        every = tuple(r.verdict for r in each if r.verdict)
        return replace(worst, repeats=every) if worst.verdict else worst

    def results(self) -> list[CaseResult]:
        return list(map(self.result, self.members))

    @cached_property
    def drafts(self) -> list[Answer]:
        each = self.cases
        if self.repeats > 1:
            each = [result for case in self.members for result in self.each_repeat(case)]
        return [draft for result in each for draft in result.drafts]

    @property
    def reused(self) -> int:
        written = (draft.call for draft in self.drafts if draft.ending == "complete")
        return sum(call <= self.session.run_began for call in written if call)

    @cached_property
    def calls(self) -> list[Call]:
        """Those that wrote its drafts, and those that gave their verdicts."""
        ids = {draft.call for draft in self.drafts}
        for verdict in filter(None, map(self.session.verdict, self.drafts)):
            ids.update(verdict.critique.calls, (a.call for a in verdict.critique.opinions))
        return [self.session.get(Call, id) for id in sorted(filter(None, ids))]

    @property
    def others(self) -> list["Evaluation"]:
        """This set's results under other prompts or authors, in the order of their first use."""
        tried = prompts_tried(self.session, self.collection)
        return [replace(self, setup=s) for s in tried if prompt_of(s) != prompt_of(self.setup)]

    @property
    def revising(self) -> tuple[int, int, Cost]:
        """Cases fixed, cases whose last revision scored below their first draft, and its cost."""
        session, fixed, worse, calls = self.session, 0, 0, set()
        for result in self.cases:
            if result.verdict and result.first and result.last:
                fixed += bool(result.verdict.passed and not result.first.passed)
                worse += (result.last.score or 0) < (result.first.score or 0)
            for draft in result.drafts[1:]:
                calls |= {draft.call, *(c for x in session.of(Critique, draft.id) for c in x.calls)}
        return fixed, worse, Cost.of(session.get(Call, call) for call in calls if call)


def prompts_tried(session: Session, collection: Collection) -> list[Setup]:
    """One setup for each prompt that has drafted on this set, in the order of their first use."""
    cases = session.of(CaseRecord, collection.id)
    drafts = sorted((d.id, d.setup) for case in cases for d in session.rounds(case.id) if d.setup)
    used = (prompt_of(session.get(Setup, id)) for id in dict.fromkeys(id for _, id in drafts))
    # Without a search's candidates, unless one was applied.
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
