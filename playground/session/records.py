"""What a session holds. Records are frozen, and name each other by id.

These classes are the session format: a kind of record, or a field with a default, can be added.
Any other change needs a new format and a migration.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from playground.cases.case import Case
from playground.cases.conversation import Message
from playground.files.toml import Part
from playground.rubric.checks.base import CheckResult

Origin = Literal["author", "pasted", "edited", "table", "variant"]
StopReason = Literal["passed", "revisions", "stalled", "budget", "cancelled", "error"]
# How a call ended. Only a reply that is `complete` is ever used.
Ending = Literal["complete", "cut off", "refused", "cancelled", "budget", "error"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Record(Part):
    id: int = 0  # its place in the session, from 1; 0 until it is added
    at: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class RubricVersion(Record):
    text: str


@dataclass(frozen=True, kw_only=True, slots=True)
class CandidateRubric(RubricVersion):
    """A proposed edit of a rubric. It can be judged by, and is never in force."""

    reason: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class UnappliedEdit(Record):
    """What stands in the rubric editor. It may have mistakes."""

    text: str | None = None  # absent once it is applied or undone


@dataclass(frozen=True, kw_only=True, slots=True)
class Settings(Part):
    """How a model is asked to sample. What is absent is left to the model."""

    temperature: float | None = None
    seed: int | None = None
    effort: str = ""
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Setup(Record):
    """The models and the author's prompt, in force until the next one."""

    author: str
    critic: str
    system: str = ""
    template: str = "{{task}}"
    prefill: str = ""
    author_settings: Settings | None = None
    critic_settings: Settings | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class CandidateSetup(Setup):
    """A proposed prompt for the author. It can be drafted with, and is never in force."""

    reason: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Collection(Record):
    """A set of rated answers, or a test set."""

    kind: Literal["ratings", "cases"]
    name: str
    digest: str  # of its content, so that the same table is recognised again
    model_written: bool = False
    size: int = 0  # its rows or cases: a set with fewer was cut off while it was being saved
    source: str = ""  # the file that it was read from, relative to the session's folder
    replaces: tuple[int, ...] = ()  # the earlier sets that this one corrects
    within: int | None = None  # for a set of another session's, the set that brought it in


@dataclass(frozen=True, kw_only=True)
class CaseRecord(Case, Record):
    """A case in a session: the user's own task, or a row of a set."""

    collection: int | None = None

    @property
    def text(self) -> str:
        """The task, under the name that programs know from the first release."""
        return self.task


@dataclass(frozen=True, kw_only=True, slots=True)
class CaseChosen(Record):
    """The user went back to an earlier task."""

    case: int


@dataclass(frozen=True, kw_only=True, slots=True)
class Call(Record):
    """One request to a model and what came of it. Each attempt is a call of its own."""

    role: Literal["author", "critic"]
    purpose: str
    model: str
    system: str = ""
    messages: tuple[Message, ...] = ()
    schema: str = ""
    prefill: str = ""
    stop_at: str = ""
    settings: Settings | None = None
    reply: str = ""
    thinking: str = ""
    odds: dict[str, float] = field(default_factory=dict)  # of the first token
    ending: Ending = "complete"
    error: str = ""
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # the server did not report the tokens
    cost: float | None = None  # dollars; absent where the price is unknown
    first_token: float | None = None
    seconds: float = 0
    batch_item: str = ""  # its id in a provider's batch


@dataclass(frozen=True, kw_only=True, slots=True)
class Draft(Record):
    case: int
    text: str
    origin: Origin = "author"
    parent: int | None = None
    setup: int | None = None
    call: int | None = None
    ending: Ending = "complete"
    error: str = ""
    hint: str = ""  # what the user told the author
    note: str = ""  # for a variant, what it tests
    repeat: int = 0  # where a case is drafted several times by one prompt, which time, from 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Claim(Part):
    claim: str
    supported: bool
    evidence: str = ""
    probability: float | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer(Part):
    """What the critic said on one question: `c1`, `c2`… by position, `grade` or `claims`."""

    about: str
    key: str = ""  # a digest of everything that the answer depends on
    value: str = ""  # yes, no, or the grade
    reason: str = ""
    quote: str = ""
    fix: str = ""
    claims: tuple[Claim, ...] = ()
    probability: float | None = None  # of `value`, where the model gives one
    call: int | None = None
    reused: bool = False
    votes: "tuple[Answer, ...]" = ()  # for a jury, the answer of each member that gave one
    critic: str = ""  # for a vote, whose it is

    @property
    def odds_of_yes(self) -> float | None:
        if self.probability is None:
            return None
        return self.probability if self.value == "yes" else round(1 - self.probability, 6)

    @property
    def ballot(self) -> str:
        """The answer in a word, also where it is a list of claims."""
        supported = all(claim.supported for claim in self.claims)
        return self.value or ("supported" if supported else "unsupported")

    def at(self, threshold: float | None) -> "Answer":
        """The answer where `threshold` is the least probability that counts as yes."""
        if threshold is None or (odds := self.odds_of_yes) is None:
            return self
        if (value := "yes" if odds >= threshold else "no") == self.value:
            return self
        chance = odds if value == "yes" else round(1 - odds, 6)
        return replace(self, value=value, probability=chance, quote="")


@dataclass(frozen=True, kw_only=True, slots=True)
class Critique(Record):
    """The raw findings on a draft. The verdict is derived from them."""

    draft: int
    rubric: int
    critic: str
    checks: tuple[CheckResult, ...] = ()
    answers: tuple[Answer, ...] = ()
    spare: tuple[Answer, ...] = ()  # those that came before a failure, kept only for reuse
    calls: tuple[int, ...] = ()
    ending: Ending = "complete"
    error: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Label(Record):
    """A person's own judgment of a draft. A later one on the same point replaces it."""

    draft: int
    about: str  # `pass`, `grade`, `claims`, or `c1`, `c2`… in the rubric version named
    rubric: int
    value: int | None = None  # 1 for met and 0 for missed, or the grade; absent to withdraw
    note: str = ""
    blind: bool = False
    picked: bool = False  # the draft was offered for being hard, and so is no random sample
    rater: str = ""  # empty for the session's own user


@dataclass(frozen=True, kw_only=True, slots=True)
class Rater(Record):
    """Someone who joined the rating page. Only their browser can rate under the name."""

    name: str
    digest: str  # of the browser's key


@dataclass(frozen=True, kw_only=True, slots=True)
class Meaning(Record):
    """The user's word on whether a reworded criterion asks the same as before, or the opposite."""

    rubric: int
    about: str  # the criterion in that version
    earlier: str  # the question as it stood when it was rated
    opposite: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class SignOff(Record):
    critique: int
    approved: bool
    note: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Stop(Record):
    """The end of one run of the loop."""

    case: int
    reason: StopReason
    draft: int | None = None  # the last one
    error: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Row(Record):
    """One row of a table of ratings: an answer, or a pair of them."""

    collection: int
    name: str
    kind: Literal["pass", "grade", "criterion", "claims", "pair"]
    draft: int | None = None
    other: int | None = None  # a pair's answer B
    criterion: str = ""
    words: int | None = None
    # 1 or 0 for pass and fail, or a grade. In a pair 0 is A and 1 is B.
    human: float | None = None
    recorded: bool = False  # the table has the judge's columns, even if these cells are empty
    judge: float | None = None
    first: int | None = None
    second: int | None = None
    ratings: dict[str, float] = field(default_factory=dict)  # by a criterion's id: 1 yes, 0 no
    rater: str = ""
    note: str = ""
    group: str = ""  # for a row with no answer, which has no case to hold it

    @property
    def by_rubric(self) -> bool:
        """Whether the rubric judges it. The other kinds bring a question of their own."""
        return self.kind in ("pass", "grade")


@dataclass(frozen=True, kw_only=True, slots=True)
class RowAnswer(Record):
    """The critic's answer to a row's own question, or its pick in one order of a pair."""

    row: int
    rubric: int
    critic: str
    swapped: bool = False
    answer: Answer | None = None
    spare: tuple[Answer, ...] = ()  # a jury's votes that made no majority, kept for reuse
    calls: tuple[int, ...] = ()  # after a failure
    error: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Calibration(Record):
    """Says that a set was tested against one rubric version and one critic."""

    collections: tuple[int, ...] = ()  # none means the session's own drafts
    rubric: int
    critic: str
    recorded: bool = False  # a table's own judge columns stand, where it has them
    long_words: int | None = None
    error: str = ""  # why it was cut short


@dataclass(frozen=True, kw_only=True, slots=True)
class Holdout(Record):
    """Divides drafts or cases into those to tune on, and those kept back to prove a gain on."""

    held: tuple[int, ...] = ()
    tuning: tuple[int, ...] = ()
    seed: int = 0
    searched: bool = False  # a search for a better rubric or prompt began on the tuning ones
    tested: str = ""  # a digest of the candidate that met the held ones, if one did


@dataclass(frozen=True, kw_only=True, slots=True)
class ProviderBatch(Record):
    """A step of a batch at a provider. The latest record with the same `nonce` is its state."""

    model: str
    nonce: str  # ours: it is saved before submitting, so the batch can be found after a kill
    state: Literal["submitting", "submitted", "abandoned"]
    batch_id: str = ""  # the provider's
    requests: tuple[str, ...] = ()  # in the first record: a digest of each request, in order


@dataclass(frozen=True, kw_only=True, slots=True)
class LessonStart(Record):
    text: str  # the lesson's file, so that the session can be checked against it anywhere


KINDS: dict[str, type[Record]] = {
    "rubric": RubricVersion,
    "candidate_rubric": CandidateRubric,
    "unapplied_edit": UnappliedEdit,
    "setup": Setup,
    "candidate_setup": CandidateSetup,
    "collection": Collection,
    "case": CaseRecord,
    "case_chosen": CaseChosen,
    "call": Call,
    "draft": Draft,
    "critique": Critique,
    "label": Label,
    "rater": Rater,
    "meaning": Meaning,
    "sign_off": SignOff,
    "stop": Stop,
    "row": Row,
    "row_answer": RowAnswer,
    "calibration": Calibration,
    "holdout": Holdout,
    "provider_batch": ProviderBatch,
    "lesson": LessonStart,
}
