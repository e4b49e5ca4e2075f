"""A way of asking a critic, and the key by which its answers are reused."""

import asyncio
import hashlib
import json
import sys
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, TypeVar

from playground.cases.conversation import Message
from playground.critic import prompts
from playground.critic.questions import AnswerSheet, Material, NoAnswer, Question, judge_prompt
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.engine.thinking import answer_in
from playground.errors import BadInput
from playground.models.model import Model
from playground.models.protocol import Request
from playground.models.settings import settings_words
from playground.rubric import child_process
from playground.rubric.checks.base import TOO_SLOW, find_pattern
from playground.rubric.rubric import Criterion
from playground.session.records import Answer, CaseRecord
from playground.session.verdict import with_evidence_checked

T = TypeVar("T")


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Lets all of the work end before it raises a failure, so that nothing paid for is lost."""
    if len(work := list(work)) == 1:
        return [await work[0]]
    found = await asyncio.gather(*work, return_exceptions=True)
    if failures := [each for each in found if isinstance(each, BaseException)]:
        raise failures[0]
    return [each for each in found if not isinstance(each, BaseException)]


@dataclass(frozen=True)
class Method:
    """Asks one critic about one draft. A subclass is listed in `judging.METHODS`."""

    engine: Engine
    critic: str
    material: Material

    WORDING: ClassVar[str]  # all of its prompts: after a change, no stored answer is reused

    AT_ONCE: ClassVar[int] = sys.maxsize  # questions

    @staticmethod
    def fits(model: Model) -> bool:
        raise NotImplementedError

    async def ask(self, questions: list[Question], sheet: AnswerSheet) -> None:
        """Writes an answer to each question on the sheet, or raises NoAnswer."""
        raise NotImplementedError

    @property
    def needs_stand_in(self) -> bool:
        """Whether the critic cannot read this material, and its stand-in could."""
        return False

    def calls_needed(self, questions: list[Question]) -> int:
        return 1

    @cached_property
    def _digests(self) -> list[bytes]:
        material, case = self.material, self.material.case
        seen = [self.WORDING, material.persona or prompts.ROLE, case.task, case.context]
        seen += [case.reference, material.draft.strip(), material.other.strip()]
        if case.messages:
            seen += [prompts.CONVERSATION_WORDING, case.request]
        return self._digests_of(seen)

    def _digests_of(self, seen: list[str]) -> list[bytes]:
        model = self.engine.model(self.critic)
        settings = self.engine.settings("critic", self.critic)
        usual = replace(settings, temperature=settings.temperature or None)  # 0 is the default
        seen = [*seen, *filter(None, [settings_words(usual)])]
        return [
            hashlib.sha256(json.dumps([model.name_in_keys, address, *seen]).encode()).digest()
            for address in model.addresses
        ]

    @cached_property
    def _blind(self) -> "Method":
        """The same way of asking, with nothing of the case."""
        return replace(self, material=replace(self.material, case=CaseRecord()))

    def _in_parts(self, questions: list[Question]) -> list[tuple["Method", list[Question]]]:
        """Our own questions: those on the whole case, and those on the draft alone."""
        whole = [q for q in questions if not (q.own or q.draft_only)]
        alone = [q for q in questions if q.draft_only]
        return [
            (self._blind if part is alone else self, part[start : start + self.AT_ONCE])
            for part in (whole, alone)
            for start in range(0, len(part), self.AT_ONCE)
        ]

    def keys(self, question: Question) -> list[str]:
        """The keys under which a stored answer counts. A new answer gets the first."""
        if question.own:
            prompt = judge_prompt(question.own.prompt, self.material.case, self.material.draft)
            return [digest.hex()[:24] for digest in self._digests_of([prompt])]
        kind = question.about.rstrip("0123456789")
        parts: list[object] = [kind, question.text, question.expect, question.scale]
        if question.guidance or question.examples:
            examples = [example.model_dump() for example in question.examples]
            parts += [prompts.HELP_WORDING, question.guidance, examples]
        asked = json.dumps(parts).encode()
        digests = (self._blind if question.draft_only else self)._digests
        return [hashlib.sha256(digest + asked).hexdigest()[:24] for digest in digests]

    def stored(self, question: Question) -> Answer | None:
        return next(filter(None, map(self.engine.session.answers.get, self.keys(question))), None)

    async def answer(
        self, questions: list[Question], sheet: AnswerSheet, fresh: bool = False
    ) -> None:
        """Fills the sheet: from the session where it has the answer, else from the critic."""
        asking = []
        for question in questions:
            if not fresh and (earlier := self.stored(question)):
                key = self.keys(question)[0]
                sheet.answers[question.about] = replace(
                    earlier, about=question.about, key=key, reused=True
                )
            else:
                asking.append(question)
        if asking:
            sheet.changed()

        async def ask_part(method: Method, part: list[Question]) -> None:
            await method.ask(part, sheet)
            for question in part:
                answer = sheet.answers[question.about]
                sheet.answers[question.about] = replace(answer, key=self.keys(question)[0])

        await together([ask_part(*each) for each in self._in_parts(asking)])
        if claims := sheet.answers.get("claims"):
            sheet.answers["claims"] = with_evidence_checked(claims, self.material.case.context)
        for question in questions:
            if question.own:
                await self._ask_as_typed(question, question.own, sheet)

    async def _ask_as_typed(self, question: Question, own: Criterion, sheet: AnswerSheet) -> None:
        """The reply is kept as the reason, so a corrected pattern needs no new call."""
        try:
            self.engine.model(self.critic).require_writing()
        except BadInput as error:
            raise NoAnswer(str(error)) from None
        if not (answer := sheet.answers.get(question.about)):
            prompt = judge_prompt(own.prompt, self.material.case, self.material.draft)
            request = Request("", (Message(role="user", text=prompt),))
            call = sheet.note(
                await call_model(self.engine, "critic", self.critic, "judge prompt", request)
            )
            reply = answer_in(call).strip()
            answer = Answer(
                about=question.about, key=self.keys(question)[0], reason=reply, call=call.id
            )
        sheet.answers[question.about] = replace(answer, value="")
        try:
            yes, no = [
                await asyncio.to_thread(find_pattern, pattern, answer.reason) is not None
                for pattern in (own.yes_pattern, own.no_pattern)
            ]
        except (child_process.TooSlow, child_process.Failed):
            raise NoAnswer(f"A pattern of the judge prompt {TOO_SLOW}.") from None
        if yes == no:
            matched = (
                "both yes_pattern and no_pattern" if yes else "neither yes_pattern nor no_pattern"
            )
            raise NoAnswer(f"The reply to the judge prompt matches {matched}.")
        sheet.answers[question.about] = replace(answer, value="yes" if yes else "no")
        sheet.changed()

    def calls_for(self, questions: list[Question]) -> int:
        ours = sum(method.calls_needed(part) for method, part in self._in_parts(questions))
        return ours + sum(bool(question.own) for question in questions)
