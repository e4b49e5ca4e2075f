"""A session: a growing list of records, with the indexes that make it quick to ask."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, TypeVar, cast

from playground.cases.case import rubric_for
from playground.rubric.lineage import Lineage
from playground.rubric.rubric import Rubric, parse_rubric
from playground.session.records import (
    Answer,
    CaseChosen,
    CaseRecord,
    Collection,
    Critique,
    Draft,
    Label,
    Meaning,
    Record,
    Row,
    RowAnswer,
    RubricVersion,
    Setup,
    SignOff,
    Stop,
    UnappliedEdit,
)
from playground.session.verdict import SEVERITIES, Verdict, with_evidence_checked

R = TypeVar("R", bound=Record)

# The field by which each kind of record is looked up.
_OWNER: dict[type[Record], str] = {
    Draft: "case",
    Stop: "case",
    Critique: "draft",
    Label: "draft",
    SignOff: "critique",
    RowAnswer: "row",
    Row: "collection",
    CaseRecord: "collection",
}


class Session:
    """Everything that happened, in order. Nothing is ever changed or removed."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.answers: dict[str, Answer] = {}  # by key: the latest that can be reused
        self._kinds: dict[type[Record], list[Record]] = defaultdict(list)
        self._owned: dict[tuple[type[Record], int | None], list[Record]] = {}
        self._rubrics: dict[int, Rubric] = {}
        self._identities: dict[int, dict[str, str]] = {}
        self.lineage = Lineage()
        self._first_alike: dict[tuple[str, int], int] = {}  # by content, and which copy in its set
        self._copies: Counter[tuple[int | None, str]] = Counter()
        self._originals: dict[int, int] = {}
        self._verdicts: dict[int, Verdict] = {}

    def add(self, record: R) -> R:
        if not record.id:
            now = datetime.now(UTC).replace(microsecond=0)
            record = replace(record, id=len(self.records) + 1, at=now)
        if isinstance(record, RubricVersion):
            rubric = self._rubrics[record.id] = parse_rubric(record.text)
            self._identities[record.id] = self.lineage.follow(
                rubric, record.id, in_force=type(record) is RubricVersion
            )
        elif isinstance(record, Meaning):
            identity = self._identities[record.rubric][record.about]
            self.lineage.settle(identity, record.earlier, record.rubric, record.opposite)
        elif isinstance(record, CaseRecord) and record.collection:
            self._recognise(record)
        elif isinstance(record, Critique):
            # A stress test's answers are experiments, and must not stand in for real ones.
            if self.get(Draft, record.draft).origin != "variant":
                self._keep_answers(record.spare if record.error else record.answers)
        elif isinstance(record, RowAnswer):
            self._keep_answers((record.answer,) if record.answer else record.spare)
        self.records.append(record)
        self._kinds[type(record)].append(record)
        if field := _OWNER.get(type(record)):
            owner = getattr(record, field)
            self._owned.setdefault((type(record), self.original(owner)), []).append(record)
        return record

    def _keep_answers(self, answers: tuple[Answer, ...]) -> None:
        for answer in answers:
            if answer.votes:  # a jury's answer is counted anew from its members'
                self.answers.update({vote.key: replace(vote, critic="") for vote in answer.votes})
            else:
                self.answers[answer.key] = answer

    def _recognise(self, case: CaseRecord) -> None:
        """A test case is known by its content. One that a set holds twice stays two cases."""
        if self.get(Collection, case.collection or 0).kind == "cases":
            content = case.content
            self._copies[case.collection, content] += 1
            copy = self._copies[case.collection, content]
            self._originals[case.id] = self._first_alike.setdefault((content, copy), case.id)

    def original(self, id: int) -> int:
        """For a test case, the same case in the first set that held it, whose drafts it shares."""
        return self._originals.get(id, id)

    def get(self, kind: type[R], id: int) -> R:
        if not (0 < id <= len(self.records) and isinstance(found := self.records[id - 1], kind)):
            raise LookupError(f"record {id} is not a {kind.__name__.lower()}")
        return found

    def all(self, kind: type[R]) -> list[R]:
        return cast("list[R]", self._kinds[kind])

    def of(self, kind: type[R], owner: int | None) -> list[R]:
        """A task's drafts or stops, a draft's critiques or labels, and so on."""
        return cast("list[R]", self._owned.get((kind, owner and self.original(owner)), []))

    @property
    def setup(self) -> Setup:
        return self.all(Setup)[-1]

    @property
    def version(self) -> int:
        """The id of the rubric version in force."""
        return self.all(RubricVersion)[-1].id

    @property
    def rubric(self) -> Rubric:
        return self._rubrics[self.version]

    def rubric_at(self, version: int) -> Rubric:
        return self._rubrics[version]

    def version_name(self, version: int) -> str:
        in_force = [each.id for each in self.all(RubricVersion)]
        return f"v{in_force.index(version) + 1}" if version in in_force else "a candidate"

    def rubric_for(self, draft: Draft, version: int = 0) -> Rubric:
        """What a draft is judged by: a rubric version, with its case's own criteria and checks."""
        return rubric_for(self._rubrics[version or self.version], self.case_of(draft))

    def identities(self, version: int, draft: Draft | None = None) -> dict[str, str]:
        """For each point of a rubric version, a name that lasts from one version to the next."""
        shared = self._identities[version]
        if not (draft and self.case_of(draft).own_rubric):
            return shared
        own = [about for about in self.rubric_for(draft, version).parts if about not in shared]
        return shared | {about: f"own:{n}" for n, about in enumerate(own)}

    @property
    def tasks(self) -> list[CaseRecord]:
        """The tasks that the user set, without those of a table."""
        return self.of(CaseRecord, None)

    def last_task(self, *, drafted: bool = False) -> CaseRecord | None:
        """The task that the user last turned to. With `drafted`, the last that has a draft."""
        for record in reversed(self.records):
            if isinstance(record, Draft | CaseChosen):
                record = self.get(CaseRecord, record.case)
            own = isinstance(record, CaseRecord) and record.collection is None
            if own and (not drafted or self.of(Draft, record.id)):
                return self.get(CaseRecord, record.id)
        return None

    @property
    def unapplied_edit(self) -> str | None:
        return next((edit.text for edit in reversed(self.all(UnappliedEdit))), None)

    def sets(self, kind: Literal["ratings", "cases"]) -> list[Collection]:
        """The sets of this kind, without any whose saving was cut off."""
        member: type[Record] = Row if kind == "ratings" else CaseRecord
        sets = (each for each in self.all(Collection) if each.kind == kind)
        return [each for each in sets if len(self.of(member, each.id)) >= each.size]

    def case_of(self, draft: Draft) -> CaseRecord:
        return self.get(CaseRecord, draft.case)

    def draft_of(self, verdict: Verdict) -> Draft:
        return self.get(Draft, verdict.critique.draft)

    def rounds(self, case: int) -> list[Draft]:
        return [draft for draft in self.of(Draft, case) if draft.origin != "variant"]

    def ancestors(self, draft: Draft) -> list[Draft]:
        line = []
        while draft.parent is not None:
            draft = self.get(Draft, draft.parent)
            line.append(draft)
        return line

    def verdict_of(self, critique: Critique) -> Verdict:
        return self._verdicts.get(critique.id) or self._derive(critique)

    def _derive(self, critique: Critique) -> Verdict:
        draft = self.get(Draft, critique.draft)
        rubric = self.rubric_for(draft, critique.rubric)
        if rubric.grounded:
            context = self.case_of(draft).context
            answers = tuple(with_evidence_checked(answer, context) for answer in critique.answers)
            critique = replace(critique, answers=answers)
        verdict = Verdict(rubric, critique, not draft.text.strip() and draft.origin != "variant")
        return self._verdicts.setdefault(critique.id, verdict) if critique.id else verdict

    def verdict(self, draft: Draft, version: int = 0, critic: str = "") -> Verdict | None:
        """The draft's latest verdict by a rubric version and a critic, or by those in force."""
        wanted = version or self.version, critic or self.setup.critic
        given = [c for c in self.of(Critique, draft.id) if (c.rubric, c.critic) == wanted]
        # To stop a second asking takes nothing from the first.
        given = [critique for critique in given if critique.ending != "cancelled"] or given
        return self.verdict_of(given[-1]) if given else None

    def last_verdict(self, draft: Draft) -> Verdict | None:
        """The verdict in force, else the latest by the critic in force, else the latest of all."""
        critiques = self.of(Critique, draft.id)
        critiques = [each for each in critiques if each.critic == self.setup.critic] or critiques
        return self.verdict(draft) or (self.verdict_of(critiques[-1]) if critiques else None)

    def best(self, drafts: list[Draft]) -> Draft | None:
        """The best by the rubric and critic in force, and by sign-off; of equals, the first."""
        ranks = []
        for draft in drafts:
            if (verdict := self.verdict(draft)) and verdict.severity:
                passed = verdict.passed, not self.rejected(verdict)
                rank = *passed, verdict.exact_score, -SEVERITIES.index(verdict.severity)
                ranks.append((*rank, -len(verdict.misses), -draft.id))
        return self.get(Draft, -max(ranks)[-1]) if ranks else None

    def labels(
        self, draft: Draft, blind: bool | None = None, version: int = 0, rater: str = ""
    ) -> dict[str, Label]:
        """The user's or a rater's labels on a draft, by the lasting identity of each one's point.

        A blind label and one given with the verdict in view do not replace each other. A blind
        label was a yes or a no, so its value is converted to met or missed under `version`.
        """
        own = (label for label in self.of(Label, draft.id) if label.rater == rater)
        latest = {(self.identities(x.rubric, draft)[x.about], x.blind): x for x in own}
        current = {}
        for (about, _), label in sorted(latest.items(), key=lambda item: item[1].id):
            if label.value is not None and blind in (None, label.blind):
                reading = self.lineage.reading(about, label.rubric, version or self.version)
                flipped = label.blind and reading.flipped
                current[about] = replace(label, value=1 - label.value) if flipped else label
        return current

    def doubts(self, version: int) -> Counter[tuple[str, str]]:
        """Counts the blind labels that could mean either thing under this rubric version.

        They are counted by the criterion's `about`, and the question that it had when rated.
        """
        abouts = {identity: about for about, identity in self._identities[version].items()}
        found: Counter[tuple[str, str]] = Counter()
        for id in dict.fromkeys(label.draft for label in self.all(Label) if label.blind):
            for identity, label in self.labels(self.get(Draft, id), True, version).items():
                if earlier := self.lineage.reading(identity, label.rubric, version).unclear:
                    found[abouts[identity], earlier] += 1
        return found

    def sign_off(self, verdict: Verdict) -> SignOff | None:
        """The user's decision on this draft under this rubric version, if there is one."""
        decisions = [
            decision
            for critique in self.of(Critique, verdict.critique.draft)
            if critique.rubric == verdict.critique.rubric
            for decision in self.of(SignOff, critique.id)
        ]
        return max(decisions, key=lambda decision: decision.id, default=None)

    def awaits_sign_off(self, verdict: Verdict) -> bool:
        return bool(verdict.passed and verdict.rubric.sign_off and not self.sign_off(verdict))

    def rejected(self, verdict: Verdict) -> SignOff | None:
        decision = self.sign_off(verdict)
        return decision if decision and not decision.approved else None
