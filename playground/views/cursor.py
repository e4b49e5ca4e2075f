"""Tracks which round is on view, and what is streaming into it, from the events alone."""

from typing import Literal

from playground.engine.events import Event, Judging, Recorded, Writing
from playground.session.records import (
    Answer,
    CandidateRubric,
    CandidateSetup,
    CaseChosen,
    CaseRecord,
    Critique,
    Label,
    RubricVersion,
    Setup,
    Stop,
)
from playground.session.session import Session
from playground.session.verdict import Verdict

Pane = Literal["author", "critic", "revision"]


class Cursor:
    def __init__(
        self, session: Session, *, live: bool = False, case: CaseRecord | None = None
    ) -> None:
        self.session = session
        self.case: CaseRecord | None = None
        self.draft: Answer | None = None
        self.pane: Pane = "author"
        self.following = True  # false once the user has moved away from the stream
        self.stop: Stop | None = None
        self._writing: Writing | None = None
        self._judging: dict[tuple[int, str], Judging] = {}
        self._expecting = False  # the next critique is of the draft that the user has on view
        self._live = False  # a record only hints at what was on view, while a live view knows
        for record in () if case else session.records:
            self.take(Recorded(record))
        if case:
            self.show_case(case)
        self._live = live

    def show(self, draft: Answer) -> None:
        self.case, self.draft = self.session.case_of(draft), draft
        self.following = draft is self.rounds[-1] and not self._writing

    def show_case(self, case: CaseRecord | None) -> None:
        self.case, self.stop, self.following = case, None, True
        self.draft = self.rounds[-1] if self.rounds else None

    def take(self, event: Event) -> None:
        match event:
            case Writing() if self._is_ours(event.case):
                self._writing, self.stop = event, None
                parent = self.session.get(Answer, event.parent) if event.parent else None
                self._follow(event.case, parent, "revision" if parent else "author")
            case Judging(critique):
                self._judging[critique.answer, critique.critic] = event
                self._attend(critique)
            case Recorded(Critique() as critique):
                self._judging.pop((critique.answer, critique.critic), None)
                self._attend(critique)
            case Recorded(Answer() as draft) if draft.origin != "variant" and self._is_ours(
                draft.case
            ):
                self._writing, self.stop, self._expecting = None, None, True
                self._follow(draft.case, draft, "revision" if draft.parent else "author")
                if draft.ending != "complete" and self.following:
                    self.pane = "author"
            case Recorded(CaseRecord(collection=None) as case):
                self.show_case(case)
            case Recorded(CaseChosen() as chosen):
                self.show_case(self.session.get(CaseRecord, chosen.case))
            case Recorded(CandidateRubric() | CandidateSetup()):
                pass
            case Recorded(RubricVersion() | Setup()):
                self._expecting, self.stop = True, None
            case Recorded(Label(blind=False) as label) if not self._live:
                if self._is_ours((draft := self.session.get(Answer, label.answer)).case):
                    self._follow(draft.case, draft, "critic")
            case Recorded(Stop() as stop) if self._is_ours(stop.case):
                self.stop = stop

    def _is_ours(self, case: int) -> bool:
        """Whether this view follows the case. The main screen follows no case of a test set."""
        if self.case and self.case.collection:
            return self.session.original(case) == self.session.original(self.case.id)
        return self.session.get(CaseRecord, case).collection is None

    def _follow(self, case: int, draft: Answer | None, pane: Pane) -> None:
        if self.following:
            self.case, self.draft, self.pane = self.session.get(CaseRecord, case), draft, pane

    def _attend(self, critique: Critique) -> None:
        draft = self.session.get(Answer, critique.answer)
        if self._live and draft is not self.draft:
            return
        if self._expecting and draft.origin != "variant" and self._is_ours(draft.case):
            self._expecting = False
            self._follow(draft.case, draft, "critic")

    @property
    def rounds(self) -> list[Answer]:
        return self.session.rounds(self.case.id) if self.case else []

    def number(self, draft: Answer) -> int:
        return [each.id for each in self.session.rounds(draft.case)].index(draft.id) + 1

    @property
    def runs(self) -> dict[int, str]:
        """For a test case that several prompts or authors drafted, each draft's run by name."""
        if not (self.case and self.case.collection):
            return {}
        from playground.test_sets.evaluation import prompt_of  # slow to import, and seldom needed
        from playground.test_sets.matrix import run_names

        setups = {d.id: self.session.get(Setup, d.setup) for d in self.rounds if d.setup}
        distinct = {prompt_of(setup): setup for setup in setups.values()}
        named = dict(zip(distinct, run_names(list(distinct.values()), 16), strict=True))
        return {id: named[prompt_of(s)] for id, s in setups.items()} if len(named) > 1 else {}

    @property
    def writing(self) -> Writing | None:
        """The text that is streaming for this task, whichever round is on view."""
        ours = (
            self._writing
            and self.case
            and self.session.original(self._writing.case) == self.session.original(self.case.id)
        )
        return self._writing if ours else None

    def judging(self, draft: Answer | None) -> Judging | None:
        live = (event for key, event in self._judging.items() if draft and key[0] == draft.id)
        return next(live, None)

    @property
    def verdict(self) -> Verdict | None:
        if live := self.judging(self.draft):
            return self.session.verdict_of(live.critique)
        return self.session.last_verdict(self.draft) if self.draft else None

    @property
    def revision(self) -> Answer | None:
        """The draft's latest revision or, where it has none, the draft itself if it is one."""
        if not (draft := self.draft):
            return None
        children = (each for each in reversed(self.rounds) if each.parent == draft.id)
        return next(children, draft if draft.parent else None)

    @property
    def caption(self) -> str:
        """One line on what is happening, for an audience."""
        verdict = self.verdict
        if writing := self.writing:
            if writing.parent:
                return "The author revises, with the critic's findings in hand."
            return "The author writes a draft. It has not seen the rubric."
        if not self.draft:
            return "One model drafts, another judges by a rubric, and the first revises."
        if self.draft.error:
            return self.draft.error
        if self.judging(self.draft):
            return (
                "The critic answers each question of the rubric. It never sees the author's prompt."
            )
        if verdict is None or self.session.verdict(self.draft) is None:
            return f"Draft {self.number(self.draft)} is ready for the critic."
        if verdict.error:
            return "The critic failed, so there is no verdict: neither a pass nor a fail."
        if verdict.vetoed:
            return "A check in code failed, so the critic was not even asked."
        if verdict.passed:
            return "The draft passes. Code worked that out from the critic's answers."
        return f"The draft fails on: {verdict.misses[0].title}"
