"""What a session holds. Records are frozen, and name each other by id.

These classes are the session format: a kind of record, or a field with a default, can be added.
Any other change needs a new format and a migration.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from playground.cases.case import Case
from playground.cases.messages import Message
from playground.files.toml import Part
from playground.rubric.checks.base import CheckResult
from playground.rubric.points import Point
from playground.text import countable_words

Origin = Literal["author", "log", "pasted", "edited", "variant"]
StopReason = Literal["passed", "revisions", "stalled", "budget", "cancelled", "error"]
# How a call ended. Only a reply that is `complete` is ever used.
Ending = Literal[
    "complete", "cut off", "refused", "cancelled", "budget", "too complex", "out of reach", "error"
]
TABLE_JUDGE = "table"  # the critic whose opinions a table has recorded


@dataclass(frozen=True, kw_only=True, slots=True)
class Record(Part):
    id: int = 0  # its place in the session, from 1; 0 until it is added
    at: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class RubricVersion(Record):
    text: str
    migrated: bool = False  # from format 1 or 2, whose opinions have other keys


@dataclass(frozen=True, kw_only=True, slots=True)
class CandidateRubric(RubricVersion):
    """A proposed edit of a rubric. It can be judged by, and is never the current one."""

    reason: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Learning(Record):
    """Replaces what the current rubric version had learned."""

    text: str = ""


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
    """The models and the author's prompt, current until the next one."""

    author: str
    critic: str
    system: str = ""
    template: str = "{{task}}"
    prefill: str = ""
    author_settings: Settings | None = None
    critic_settings: Settings | None = None
    # Before format 3, a test set got our system prompt where it had none. Its session keeps that.
    our_system: bool = False
    learns: bool = True  # in the app, a critic that can learns from each label


@dataclass(frozen=True, kw_only=True, slots=True)
class CandidateSetup(Setup):
    """A proposed prompt for the author. It can be drafted with, and is never the current one."""

    reason: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Collection(Record):
    """A set: cases, each with any number of answers."""

    name: str
    digest: str  # of the table or the session that it was read from
    logged: bool = False  # its answers came with it
    model_written: bool = False
    source: str = ""  # the file that it was read from, relative to the session's folder
    from_session: bool = False
    replaces: tuple[int, ...] = ()  # the earlier sets that this one corrects
    within: int | None = None  # for a set of another session's, the set that brought it in


@dataclass(frozen=True, kw_only=True, slots=True)
class CollectionEnd(Record):
    """Follows all that a set came with. A set that lacks it was cut off while being saved."""

    collection: int


@dataclass(frozen=True, kw_only=True)
class CaseRecord(Case, Record):
    """A case in a session: the user's own task, or a row of a set."""

    collection: int | None = None

    @cached_property
    def until_last_user_turn(self) -> "CaseRecord":
        """As an app gets it, which takes its own steps from there."""
        end = max((n for n, turn in enumerate(self.messages, 1) if turn.role == "user"), default=0)
        return self if end == len(self.messages) else replace(self, messages=self.messages[:end])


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
    steps: tuple[Message, ...] = ()  # an app's tool calls and their results, before its reply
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
    job: str = ""  # the same for all the calls of one job, however often it was resumed


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer(Record):
    """An answer to a case: an author's draft, one from a log, or one that a person gave."""

    case: int
    text: str  # the closing text
    steps: tuple[Message, ...] = ()  # the tool calls and their results before it
    later: tuple[Message, ...] = ()  # the turns with which its log ends
    origin: Origin = "author"
    slot: Literal["", "A", "B"] = ""  # in a pair
    has_text: bool = True  # a table may hold only the ratings of an answer
    words: int | None = None  # its length, where a table gives that
    parent: int | None = None
    setup: int | None = None
    call: int | None = None
    ending: Ending = "complete"
    error: str = ""
    hint: str = ""  # what the user told the author
    note: str = ""  # for a variant, what it tests
    # Where a case is drafted several times by one prompt: which time, from 0. A gate's tries to
    # confirm a failure count down from -1, and are no part of any run.
    repeat: int = 0
    by_app: bool = False  # it follows the user's last turn, and no step that was logged after that

    @property
    def length(self) -> int | None:
        """In words, where they can be counted."""
        return countable_words(self.text) if self.words is None and self.has_text else self.words


@dataclass(frozen=True, kw_only=True, slots=True)
class Claim(Part):
    claim: str
    supported: bool
    evidence: str = ""
    probability: float | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Opinion(Part):
    """What a critic said on one point."""

    about: Point
    key: str = ""  # a digest of everything that the opinion depends on
    reader: str = (
        ""  # where features are cached under that key: the weights and prompts that gave them
    )
    value: str = ""  # yes, no, the grade, or the slot that it picked
    reason: str = ""
    quote: str = ""
    turn: int = 0  # in a whole conversation: the assistant's turn that has the quote, and opens it
    fix: str = ""
    claims: tuple[Claim, ...] = ()
    probability: float | None = None  # of `value`, where the model gives one
    call: int | None = None
    reused: bool = False
    votes: "tuple[Opinion, ...]" = ()  # for a jury, the opinion of each member that gave one
    critic: str = ""  # for a vote, whose it is
    ratings: int = 0  # in a verdict: so many ratings have changed it from the critic's own

    @property
    def odds_of_yes(self) -> float | None:
        if self.probability is None:
            return None
        return self.probability if self.value == "yes" else round(1 - self.probability, 6)

    @property
    def ballot(self) -> str:
        """The opinion in a word, also where it is a list of claims."""
        supported = all(claim.supported for claim in self.claims)
        return self.value or ("supported" if supported else "unsupported")

    @property
    def rating(self) -> float:
        """The opinion as a label's value, where the question passes on yes."""
        named = {"yes": 1, "supported": 1, "b": 1, "no": 0, "unsupported": 0, "a": 0}
        return named[self.ballot] if self.ballot in named else float(self.ballot)

    def at(self, threshold: float | None) -> "Opinion":
        """The opinion where `threshold` is the least probability that counts as yes."""
        if threshold is None or self.ratings or (odds := self.odds_of_yes) is None:
            return self
        if (value := "yes" if odds >= threshold else "no") == self.value:
            return self
        chance = odds if value == "yes" else round(1 - odds, 6)
        return replace(self, value=value, probability=chance, quote="")


@dataclass(frozen=True, kw_only=True, slots=True)
class Critique(Record):
    """The raw findings on an answer. The verdict is derived from them."""

    answer: int
    rubric: int
    critic: str
    checks: tuple[CheckResult, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    spare: tuple[Opinion, ...] = ()  # those that came before a failure, kept only for reuse
    calls: tuple[int, ...] = ()
    ending: Ending = "complete"
    error: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class PointCritique(Critique):
    """A critique of one point alone, which makes no verdict. In a pair, its answer is in slot A."""

    about: Point


@dataclass(frozen=True, kw_only=True, slots=True)
class Label(Record):
    """A person's judgment of an answer. Their later one on the same point replaces it."""

    answer: int
    about: Point  # in the rubric version named
    rubric: int
    # 1 for met and 0 for missed, a grade, or for a pair 0 for A and 1 for B. Absent for no rating.
    value: int | float | None = None
    note: str = ""
    blind: bool = False
    chosen: Literal["", "random", "hard"] = ""  # how the answer came to be rated, if that is known
    rater: str = ""  # empty for the session's own user, or where a table names nobody
    imported: bool = False  # it came with its table
    implied: bool = False  # by a pass, or by a kind of failure
    unsure: bool = False  # it has no value, since the rater could not tell


@dataclass(frozen=True, kw_only=True, slots=True)
class Kind(Record):
    """A kind of failure. The latest of a name is its state, and one with no answers is gone."""

    name: str
    answers: tuple[int, ...] = ()
    question: str = ""
    expect: Literal["yes", "no"] = "no"
    model_written: bool = False
    criterion: str = ""  # once it is accepted, that one's id


@dataclass(frozen=True, kw_only=True, slots=True)
class Rater(Record):
    """Someone who joined the rating page. Only their code can rate under the name."""

    name: str
    digest: str  # of their code


@dataclass(frozen=True, kw_only=True, slots=True)
class Meaning(Record):
    """The user's word on whether a reworded criterion asks the same as before, or the opposite."""

    rubric: int
    about: Point  # the criterion in that version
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
class Calibration(Record):
    """Says that a set was tested against one rubric version and one critic."""

    collections: tuple[int, ...] = ()  # none means the session's own drafts
    rubric: int
    critic: str
    recorded: bool = False  # a table's own judge columns stand, where it has them
    long_words: int | None = None
    error: str = ""  # why it was cut short


@dataclass(frozen=True, kw_only=True, slots=True)
class ScoreRun(Record):
    """Says that `score` was run on these sets."""

    collections: tuple[int, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class DraftRun(Record):
    """A run over a set begins or has ended, by an author whose earlier drafts do not count."""

    collection: int
    setup: int
    ended: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Holdout(Record):
    """Divides answers or cases into those to tune on, and those kept back to prove a gain on."""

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
class Address(Record):
    """Where a model was when its opinions that name no address were first reused."""

    model: str
    digest: str


@dataclass(frozen=True, kw_only=True, slots=True)
class LessonStart(Record):
    text: str  # the lesson's file, so that the session can be checked against it anywhere


KINDS: dict[str, type[Record]] = {
    "rubric": RubricVersion,
    "candidate_rubric": CandidateRubric,
    "learning": Learning,
    "unapplied_edit": UnappliedEdit,
    "setup": Setup,
    "candidate_setup": CandidateSetup,
    "collection": Collection,
    "collection_end": CollectionEnd,
    "case": CaseRecord,
    "case_chosen": CaseChosen,
    "call": Call,
    "answer": Answer,
    "critique": Critique,
    "point_critique": PointCritique,
    "label": Label,
    "kind": Kind,
    "rater": Rater,
    "meaning": Meaning,
    "sign_off": SignOff,
    "stop": Stop,
    "calibration": Calibration,
    "score_run": ScoreRun,
    "draft_run": DraftRun,
    "holdout": Holdout,
    "provider_batch": ProviderBatch,
    "address": Address,
    "lesson": LessonStart,
}
