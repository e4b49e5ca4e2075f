"""A session: a growing list of records, with the indexes that make it quick to ask."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, TypeVar, cast

from playground.rubric.lineage import Lineage
from playground.rubric.rubric import Rubric, parse_rubric
from playground.session.records import (
    Answer,
    Collection,
    Critique,
    Draft,
    Label,
    Record,
    Row,
    RowAnswer,
    RubricVersion,
    Setup,
    SignOff,
    Stop,
    Task,
)
from playground.session.verdict import SEVERITIES, Verdict

R = TypeVar("R", bound=Record)

# The field by which each kind of record is looked up.
_OWNER: dict[type[Record], str] = {
    Draft: "task",
    Stop: "task",
    Critique: "draft",
    Label: "draft",
    SignOff: "critique",
    RowAnswer: "row",
    Row: "collection",
    Task: "collection",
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
        self._lineage = Lineage()
        self._verdicts: dict[int, Verdict] = {}

    def add(self, record: R) -> R:
        if not record.id:
            now = datetime.now(UTC).replace(microsecond=0)
            record = replace(record, id=len(self.records) + 1, at=now)
        if isinstance(record, RubricVersion):
            rubric = self._rubrics[record.id] = parse_rubric(record.text)
            self._identities[record.id] = self._lineage.follow(rubric, record.id)
        elif isinstance(record, Critique):
            self._verdicts[record.id] = Verdict(self._rubrics[record.rubric], record)
            # A stress test's answers are experiments, and must not stand in for real ones.
            if not record.error and self.get(Draft, record.draft).origin != "variant":
                self.answers.update({answer.key: answer for answer in record.answers})
        elif isinstance(record, RowAnswer) and record.answer:
            self.answers[record.answer.key] = record.answer
        self.records.append(record)
        self._kinds[type(record)].append(record)
        if field := _OWNER.get(type(record)):
            self._owned.setdefault((type(record), getattr(record, field)), []).append(record)
        return record

    def get(self, kind: type[R], id: int) -> R:
        if not (0 < id <= len(self.records) and isinstance(found := self.records[id - 1], kind)):
            raise LookupError(f"record {id} is not a {kind.__name__.lower()}")
        return found

    def all(self, kind: type[R]) -> list[R]:
        return cast("list[R]", self._kinds[kind])

    def of(self, kind: type[R], owner: int | None) -> list[R]:
        """A task's drafts or stops, a draft's critiques or labels, and so on."""
        return cast("list[R]", self._owned.get((kind, owner), []))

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
        return f"v{list(self._rubrics).index(version) + 1}"

    def identities(self, version: int) -> dict[str, str]:
        return self._identities[version]

    @property
    def tasks(self) -> list[Task]:
        """The tasks that the user set, without those of a table."""
        return self.of(Task, None)

    def sets(self, kind: Literal["ratings", "cases"]) -> list[Collection]:
        return [each for each in self.all(Collection) if each.kind == kind]

    def task_of(self, draft: Draft) -> Task:
        return self.get(Task, draft.task)

    def rounds(self, task: int) -> list[Draft]:
        return [draft for draft in self.of(Draft, task) if draft.origin != "variant"]

    def ancestors(self, draft: Draft) -> list[Draft]:
        line = []
        while draft.parent is not None:
            draft = self.get(Draft, draft.parent)
            line.append(draft)
        return line

    def verdict_of(self, critique: Critique) -> Verdict:
        return self._verdicts.get(critique.id) or Verdict(self._rubrics[critique.rubric], critique)

    def verdict(self, draft: Draft, version: int = 0, critic: str = "") -> Verdict | None:
        """The draft's latest verdict by a rubric version and a critic, or by those in force."""
        wanted = version or self.version, critic or self.setup.critic
        given = [c for c in self.of(Critique, draft.id) if (c.rubric, c.critic) == wanted]
        # To stop a second asking takes nothing from the first.
        given = [critique for critique in given if critique.ending != "cancelled"] or given
        return self._verdicts[given[-1].id] if given else None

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

    def labels(self, draft: Draft, blind: bool | None = None, version: int = 0) -> dict[str, Label]:
        """The labels that stand on a draft, by the lasting identity of what each is about.

        A blind label and one given with the verdict in view do not replace each other. A blind
        one was a yes or a no, so it is given as met or missed under the version, or that in force.
        """
        latest = {
            (self._identities[x.rubric][x.about], x.blind): x for x in self.of(Label, draft.id)
        }
        standing = {}
        for (about, _), label in sorted(latest.items(), key=lambda item: item[1].id):
            if label.value is not None and blind in (None, label.blind):
                turned = self._lineage.turned(about, label.rubric, version or self.version)
                flipped = replace(label, value=1 - label.value)
                standing[about] = flipped if label.blind and turned else label
        return standing

    def in_doubt(self, draft: Draft, version: int) -> int:
        """How many blind labels on the draft could count either way under this version."""
        given = self.labels(draft, True, version).items()
        return sum(self._lineage.in_doubt(about, label.rubric, version) for about, label in given)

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
