"""A way of asking a critic, and the key by which its answers are reused."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from playground.critic import prompts
from playground.critic.questions import AnswerSheet, Material, Question
from playground.engine.engine import Engine
from playground.models.model import Model
from playground.session.records import Answer


@dataclass(frozen=True)
class Method:
    """Asks one critic about one draft. A subclass is listed in `judging.METHODS`."""

    engine: Engine
    critic: str
    material: Material

    WORDING: ClassVar[str]  # all of its prompts: after a change, no stored answer is reused

    @staticmethod
    def fits(model: Model) -> bool:
        raise NotImplementedError

    async def ask(self, questions: list[Question], sheet: AnswerSheet) -> None:
        """Writes an answer to each question on the sheet, or raises NoAnswer."""
        raise NotImplementedError

    def calls_needed(self, questions: list[Question]) -> int:
        return 1

    @cached_property
    def _digests(self) -> list[bytes]:
        material, task = self.material, self.material.task
        seen = [self.WORDING, material.persona or prompts.ROLE, task.text, task.context]
        seen += [task.reference, material.draft.strip(), material.other.strip()]
        return [
            hashlib.sha256(json.dumps([self.critic, address, *seen]).encode()).digest()
            for address in self.engine.model(self.critic).addresses
        ]

    def keys(self, question: Question) -> list[str]:
        """The keys under which a stored answer counts. A new answer gets the first."""
        kind = question.about.rstrip("0123456789")
        asked = json.dumps([kind, question.text, question.expect, question.scale]).encode()
        return [hashlib.sha256(digest + asked).hexdigest()[:24] for digest in self._digests]

    def stored(self, question: Question) -> Answer | None:
        return next(filter(None, map(self.engine.session.answers.get, self.keys(question))), None)

    async def answer(
        self, questions: list[Question], sheet: AnswerSheet, fresh: bool = False
    ) -> None:
        """Fills the sheet: from the session where it has the answer, else from the critic."""
        asking = []
        for question in questions:
            if not fresh and (earlier := self.stored(question)):
                sheet.answers[question.about] = replace(earlier, about=question.about, reused=True)
            else:
                asking.append(question)
        if asking:
            sheet.changed()
            await self.ask(asking, sheet)
        for question in asking:
            answer = sheet.answers[question.about]
            sheet.answers[question.about] = replace(answer, key=self.keys(question)[0])
