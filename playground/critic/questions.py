"""What the critic is asked about a draft, and the key by which an answer is reused."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from playground import prompts, small_prompts
from playground.config import Config
from playground.models import names
from playground.records import Answer, Call, Ending, Task
from playground.rubric.form import Rubric
from playground.session import Session


@dataclass(frozen=True)
class Question:
    about: str  # as in `Answer`
    text: str = ""
    expect: str = ""
    scale: tuple[tuple[int, str], ...] = ()
    wants_advice: bool = False  # no part of the key: advice does not change an answer


@dataclass(frozen=True)
class Hearing:
    """All that a critic sees beside the questions. The author's prompt is not in it."""

    critic: str
    persona: str
    task: Task
    draft: str
    config: Config
    other: str = ""  # in a pair, the answer in slot B

    @cached_property
    def _digests(self) -> list[bytes]:
        addresses = [names.address(self.critic, self.config)]
        if names.split(self.critic)[0] == "openai":
            # Stored answers may name no address; and with no API key set, OpenAI's still count.
            addresses.append("" if addresses[0] else names.OPENAI)
        rest = [
            small_prompts.WORDING if names.is_local(self.critic) else prompts.CRITIC_WORDING,
            self.persona or prompts.ROLE,
            *(self.task.text, self.task.context, self.task.reference),
            *(self.draft.strip(), self.other.strip()),
        ]
        return [
            hashlib.sha256(json.dumps([self.critic, address, *rest]).encode()).digest()
            for address in addresses
        ]

    def keys(self, question: Question) -> list[str]:
        """Those under which an answer counts. A new one gets the first."""
        kind = question.about.rstrip("0123456789")
        asked = json.dumps([kind, question.text, question.expect, question.scale]).encode()
        return [hashlib.sha256(digest + asked).hexdigest()[:24] for digest in self._digests]

    def earlier(self, session: Session, question: Question) -> Answer | None:
        return next(filter(None, map(session.answers.get, self.keys(question))), None)

    def outdates(self, answer: Answer, question: Question) -> bool:
        """Whether the answer may be that of another server, which had the critic's name then."""
        addressed = bool(names.address(self.critic, self.config))
        return addressed and answer.key not in self.keys(question)

    def unanswered(self, session: Session, questions: list[Question]) -> list[Question]:
        return [question for question in questions if not self.earlier(session, question)]


def questions_of(rubric: Rubric) -> list[Question]:
    questions = [
        Question(f"c{n}", criterion.question, criterion.expect, wants_advice=not criterion.fix)
        for n, criterion in enumerate(rubric.criteria, 1)
    ]
    if rubric.grounded:
        questions.append(Question("claims"))
    if rubric.scale:
        questions.append(Question("grade", scale=tuple(sorted(rubric.scale.items()))))
    return questions


class NoAnswer(Exception):
    """The critic failed, so there is no verdict."""

    def __init__(self, error: str, ending: Ending = "error") -> None:
        super().__init__(error)
        self.ending = ending


class Findings:
    """Where an asker puts what it learns, as it learns it."""

    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        self.calls: list[int] = []

    def changed(self, thinking: bool = False) -> None:
        """Called when there is something new to show."""

    def note(self, call: Call) -> Call:
        self.calls += [call.id] if call.id else []
        if call.ending != "complete":
            raise NoAnswer(call.error, call.ending)
        return call
