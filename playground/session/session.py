"""A session: a growing list of records, with the indexes that make it quick to ask."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar, cast

from playground.cases.case import parse_own_rubric, rubric_for
from playground.cases.copies import answer_key
from playground.rubric.learned import Learned
from playground.rubric.lineage import Lineage
from playground.rubric.points import CLAIMS, PICK, QUESTION, Point
from playground.rubric.rubric import PER_CASE, Rubric, parse_rubric
from playground.session.features import Features
from playground.session.records import (
    TABLE_JUDGE,
    Answer,
    CaseChosen,
    CaseRecord,
    Collection,
    CollectionEnd,
    Critique,
    Label,
    Learning,
    Meaning,
    Opinion,
    PointCritique,
    Record,
    RubricVersion,
    Setup,
    SignOff,
    Stop,
    UnappliedEdit,
)
from playground.session.taught import log_length, taught_verdict
from playground.session.verdict import SEVERITIES, Verdict, with_evidence_checked
from playground.text import digest

R = TypeVar("R", bound=Record)

# The field by which each kind of record is looked up.
_OWNER: dict[type[Record], str] = {
    Answer: "case",
    Stop: "case",
    Critique: "answer",
    PointCritique: "answer",
    Label: "answer",
    SignOff: "critique",
    CollectionEnd: "collection",
    CaseRecord: "collection",
}


class Session:
    """Everything that happened, in order. Nothing is ever changed or removed."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.opinions: dict[str, Opinion] = {}  # by key: the latest that can be reused
        self._kinds: dict[type[Record], list[Record]] = defaultdict(list)
        self._owned: dict[tuple[type[Record], int | None], list[Record]] = {}
        self._rubrics: dict[int, Rubric] = {}
        self._identities: dict[int, dict[Point, str]] = {}
        self.lineage = Lineage()
        self.migrated = False  # some of its records were stored in an earlier format
        self._first_alike: dict[tuple[str, int], int] = {}  # by content, and which copy in its set
        self._copies: Counter[tuple[int | None, str]] = Counter()
        self._originals: dict[int, int] = {}
        self._copy_keys: dict[int, str] = {}
        self._verdicts: dict[int, Verdict] = {}  # by critique, before learning
        self._taught: dict[tuple[int, bool], Verdict] = {}
        self.features = Features()
        self.taught = False  # the current rubric has learned something that no record holds
        self.run_began = 0  # so many records were there when the latest run of a set began

    def add(self, record: R) -> R:
        if not record.id:
            now = datetime.now(UTC).replace(microsecond=0)
            record = replace(record, id=len(self.records) + 1, at=now)
        if isinstance(record, RubricVersion):
            self.migrated |= record.migrated
            self.taught &= type(record) is not RubricVersion
            rubric = self._rubrics[record.id] = parse_rubric(record.text)
            self._identities[record.id] = self.lineage.follow(
                rubric, record.id, current=type(record) is RubricVersion
            )
        elif isinstance(record, Learning):
            self.teach(parse_rubric(PER_CASE + record.text).learned)
            self.taught = False
        elif isinstance(record, Meaning):
            identity = self._identities[record.rubric][record.about]
            self.lineage.settle(identity, record.earlier, record.rubric, record.opposite)
        elif isinstance(record, CaseRecord) and record.collection:
            self._recognise(record)
        # A stress test's opinions are experiments, and must not stand in for real ones.
        elif isinstance(record, Critique) and self.get(Answer, record.answer).origin != "variant":
            self._keep(record.spare if record.error else record.opinions)
        self.records.append(record)
        self._kinds[type(record)].append(record)
        if field := _OWNER.get(type(record)):
            owner = getattr(record, field)
            self._owned.setdefault((type(record), self.original(owner)), []).append(record)
        return record

    def _keep(self, opinions: tuple[Opinion, ...]) -> None:
        for opinion in opinions:
            for each in opinion.votes or (opinion,):  # a jury's is counted anew from its members'
                if each.key:
                    self.opinions[each.key] = replace(each, critic="") if each.critic else each

    def _recognise(self, case: CaseRecord) -> None:
        """A test case is known by its content. One that a set holds twice stays two cases."""
        if not self.get(Collection, case.collection or 0).logged:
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
        """A case's answers or stops, an answer's critiques or labels, and so on."""
        return cast("list[R]", self._owned.get((kind, owner and self.original(owner)), []))

    @property
    def setup(self) -> Setup:
        return self.all(Setup)[-1]

    @property
    def version(self) -> int:
        """The id of the current rubric version."""
        return self.all(RubricVersion)[-1].id

    @property
    def rubric(self) -> Rubric:
        return self._rubrics[self.version]

    def rubric_at(self, version: int) -> Rubric:
        return self._rubrics[version]

    def version_name(self, version: int) -> str:
        current = [each.id for each in self.all(RubricVersion)]
        return f"v{current.index(version) + 1}" if version in current else "a candidate"

    def rubric_for(self, answer: Answer, version: int = 0) -> Rubric:
        """What an answer is judged by: a rubric version, and its case's own parts."""
        return rubric_for(self._rubrics[version or self.version], self.case_of(answer))

    def identities(self, version: int, answer: Answer | None = None) -> dict[Point, str]:
        """For each point of a rubric version, a name that lasts from one version to the next."""
        shared = self._identities[version]
        if not (answer and self.case_of(answer).has_own_rubric):
            return shared
        own = [about for about in self.rubric_for(answer, version).parts if about not in shared]
        return shared | {about: f"own:{n}" for n, about in enumerate(own)}

    @property
    def tasks(self) -> list[CaseRecord]:
        """The tasks that the user set, without those of a table."""
        return self.of(CaseRecord, None)

    def last_task(self, *, drafted: bool = False) -> CaseRecord | None:
        """The task that the user last turned to. With `drafted`, the last that has a draft."""
        for record in reversed(self.records):
            if isinstance(record, Answer | CaseChosen):
                record = self.get(CaseRecord, record.case)
            own = isinstance(record, CaseRecord) and record.collection is None
            if own and (not drafted or self.of(Answer, record.id)):
                return self.get(CaseRecord, record.id)
        return None

    @property
    def unapplied_edit(self) -> str | None:
        return next((edit.text for edit in reversed(self.all(UnappliedEdit))), None)

    def sets(self, *, logged: bool | None = None) -> list[Collection]:
        """The sets, without any whose saving was cut off."""
        whole = (each for each in self.all(Collection) if self.of(CollectionEnd, each.id))
        return [each for each in whole if logged in (None, each.logged)]

    def name_of(self, answer: Answer) -> str:
        if answer.origin != "log":
            return f"draft #{answer.id}"
        return self.case_of(answer).name

    def copy_key(self, answer: Answer) -> str:
        """The same for near copies of an answer."""
        if answer.id not in self._copy_keys:
            text = " ".join(sorted(each.text for each in self.pair_of(answer))) or answer.text
            key = answer_key(self.case_of(answer), text) if answer.has_text else f"#{answer.id}"
            self._copy_keys[answer.id] = key
        return self._copy_keys[answer.id]

    def group_of(self, answer: Answer) -> str:
        """The table's own group or, where it names none, the answer with its copies."""
        return self.case_of(answer).group or self.copy_key(answer)

    def pair_of(self, answer: Answer) -> list[Answer]:
        """Both answers of a pair, this one first."""
        both = (each for each in self.of(Answer, answer.case) if each.slot)
        return sorted(both, key=lambda each: each is not answer)

    def own_point(self, answer: Answer) -> Point | None:
        """What a logged answer's rating is about, where that needs none of the rubric."""
        if answer.origin != "log":
            return None
        case = self.case_of(answer)
        if answer.slot or case.question:
            return PICK if answer.slot else QUESTION
        return CLAIMS if case.own_rubric and parse_own_rubric(case.own_rubric).grounded else None

    def point_critique(self, answer: Answer, version: int, critic: str) -> PointCritique | None:
        """The latest by this critic and rubric version. A table's judge is of no version."""
        given = (
            each for each in reversed(self.of(PointCritique, answer.id)) if each.critic == critic
        )
        return next((c for c in given if critic == TABLE_JUDGE or c.rubric == version), None)

    def case_of(self, answer: Answer) -> CaseRecord:
        case = self.get(CaseRecord, answer.case)
        return case.until_last_user_turn if answer.by_app else case

    def answer_of(self, verdict: Verdict) -> Answer:
        return self.get(Answer, verdict.critique.answer)

    def rounds(self, case: int) -> list[Answer]:
        return [answer for answer in self.of(Answer, case) if answer.origin != "variant"]

    def ancestors(self, answer: Answer) -> list[Answer]:
        line = []
        while answer.parent is not None:
            answer = self.get(Answer, answer.parent)
            line.append(answer)
        return line

    def teach(self, learned: Iterable[Learned]) -> None:
        """Replaces what the current rubric version has learned. Its verdicts follow."""
        if (rubric := self.rubric.with_learned(learned)) is not self.rubric:
            self._rubrics[self.version], self._taught, self.taught = rubric, {}, True

    def row_key(self, answer: Answer) -> str:
        """How what is learned knows a rated answer: by a digest for its copies, then its own."""
        return self.copy_key(answer)[:8] + digest([self.case_of(answer).task, answer.text])[:4]

    def verdict_of(self, critique: Critique, *, unseen: bool = False) -> Verdict:
        """With `unseen`, it is that of a critic that has not learned from this answer's rating."""
        # A thread may count while the critic learns. Its stale verdict must miss the new cache.
        verdict, known = self.own_verdict(critique), self._taught
        if not (rubric := self._rubrics[critique.rubric]).learned:
            return verdict
        if not (found := known.get((critique.id, unseen))):
            answer = self.get(Answer, critique.answer)
            row = self.row_key(answer) if unseen else ""
            found = taught_verdict(self.features, rubric, verdict, log_length(answer), row)
            if critique.id and not found.critique.error:
                known[critique.id, unseen] = found
        return found

    def own_verdict(self, critique: Critique) -> Verdict:
        """Without what has been learned."""
        if known := self._verdicts.get(critique.id):
            return known
        answer = self.get(Answer, critique.answer)
        rubric = self.rubric_for(answer, critique.rubric)
        if rubric.grounded:
            sources = self.case_of(answer).sources(answer.steps)
            opinions = tuple(with_evidence_checked(each, sources) for each in critique.opinions)
            critique = replace(critique, opinions=opinions)
        empty = not (answer.text.strip() or answer.steps or answer.origin == "variant")
        verdict = Verdict(rubric, critique, empty)
        return self._verdicts.setdefault(critique.id, verdict) if critique.id else verdict

    def verdict(
        self, answer: Answer, version: int = 0, critic: str = "", *, unseen: bool = False
    ) -> Verdict | None:
        """The answer's latest verdict by a rubric version and a critic, or by the current ones."""
        wanted = version or self.version, critic or self.setup.critic
        given = [c for c in self.of(Critique, answer.id) if (c.rubric, c.critic) == wanted]
        # To stop a second asking takes nothing from the first.
        given = [critique for critique in given if critique.ending != "cancelled"] or given
        return self.verdict_of(given[-1], unseen=unseen) if given else None

    def last_verdict(self, answer: Answer) -> Verdict | None:
        """The current verdict, else the latest by the current critic, else the latest of all."""
        critiques = self.of(Critique, answer.id)
        critiques = [each for each in critiques if each.critic == self.setup.critic] or critiques
        return self.verdict(answer) or (self.verdict_of(critiques[-1]) if critiques else None)

    def best(self, answers: list[Answer]) -> Answer | None:
        """The best by the current rubric and critic, and by sign-off; of equals, the first."""
        ranks = []
        for answer in answers:
            if (verdict := self.verdict(answer)) and verdict.severity:
                passed = verdict.passed, not self.rejected(verdict)
                rank = *passed, verdict.exact_score, -SEVERITIES.index(verdict.severity)
                ranks.append((*rank, -len(verdict.misses), -answer.id))
        return self.get(Answer, -max(ranks)[-1]) if ranks else None

    def labels(
        self,
        answer: Answer,
        blind: bool | None = None,
        version: int = 0,
        rater: str = "",
        imported: bool = False,
    ) -> dict[str, Label]:
        """The user's or a rater's labels on an answer, by the lasting identity of each one's point.

        A blind label and one given with the verdict in view do not replace each other. A blind
        label was a yes or a no, so its value is converted to met or missed under `version`.
        """
        own = (x for x in self.of(Label, answer.id) if (x.rater, x.imported) == (rater, imported))
        latest = {(self.identities(x.rubric, answer)[x.about], x.blind): x for x in own}
        current = {}
        for (about, _), label in sorted(latest.items(), key=lambda item: item[1].id):
            if label.value is not None and blind in (None, label.blind):
                reading = self.lineage.reading(
                    about, label.rubric, version or self.version, imported
                )
                flipped = label.blind and reading.flipped
                current[about] = replace(label, value=1 - label.value) if flipped else label
        return current

    def doubts(self, version: int) -> Counter[tuple[Point, str]]:
        """Counts the blind labels that could mean either thing under this rubric version.

        They are counted by the criterion's `about`, and the question that it had when rated.
        """
        abouts = {identity: about for about, identity in self._identities[version].items()}
        found: Counter[tuple[Point, str]] = Counter()
        for id in dict.fromkeys(label.answer for label in self.all(Label) if not label.imported):
            for identity, label in self.labels(self.get(Answer, id), True, version).items():
                if earlier := self.lineage.reading(identity, label.rubric, version).unclear:
                    found[abouts[identity], earlier] += 1
        return found

    def sign_off(self, verdict: Verdict) -> SignOff | None:
        """The user's decision on this answer under this rubric version, if there is one."""
        decisions = [
            decision
            for critique in self.of(Critique, verdict.critique.answer)
            if critique.rubric == verdict.critique.rubric
            for decision in self.of(SignOff, critique.id)
        ]
        return max(decisions, key=lambda decision: decision.id, default=None)

    def awaits_sign_off(self, verdict: Verdict) -> bool:
        return bool(verdict.passed and verdict.rubric.sign_off and not self.sign_off(verdict))

    def rejected(self, verdict: Verdict) -> SignOff | None:
        decision = self.sign_off(verdict)
        return decision if decision and not decision.approved else None
