"""A way of asking a critic, and the key by which its opinions are reused."""

import asyncio
import sys
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, TypeVar

from playground.cases.messages import Message
from playground.critic.earlier import earlier_opinion
from playground.critic.questions import Material, NoVerdict, Question, Sheet
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.engine.thinking import answer_in
from playground.errors import BadInput
from playground.models.model import Model
from playground.models.protocol import Request
from playground.models.settings import settings_words
from playground.rubric import child_process
from playground.rubric.checks.base import TOO_SLOW, find_pattern
from playground.rubric.points import CLAIMS
from playground.rubric.rubric import Criterion
from playground.session.records import Opinion
from playground.session.verdict import with_evidence_checked
from playground.text import digest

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

    WORDING: ClassVar[str]  # all of its prompts: after a change, no stored opinion is reused

    AT_ONCE: ClassVar[int] = sys.maxsize  # questions

    @staticmethod
    def fits(model: Model) -> bool:
        raise NotImplementedError

    async def ask(self, questions: list[Question], sheet: Sheet) -> None:
        """Writes an opinion on each question on the sheet, or raises NoAnswer."""
        raise NotImplementedError

    def lacks_features(self, question: Question) -> bool:
        """Whether a stored opinion must be asked for again, so that it can be learned from."""
        return False

    def calls_needed(self, questions: list[Question]) -> int:
        return 1

    @cached_property
    def _who(self) -> str:
        """The critic, where it is, and how it is set. A temperature of 0 is the default."""
        model, settings = (
            self.engine.model(self.critic),
            self.engine.settings("critic", self.critic),
        )
        usual = replace(settings, temperature=settings.temperature or None)
        return repr([model.name, model.address, settings_words(usual)])

    @cached_property
    def _seen(self) -> str:
        return digest([self._who, self.WORDING, self.material.content])

    @cached_property
    def _blind(self) -> "Method":
        """The same way of asking, with nothing of the case."""
        return replace(self, material=self.material.without_case())

    def _in_parts(self, questions: list[Question]) -> list[tuple["Method", list[Question]]]:
        """Our own questions: those on the draft in its case, on it alone, and on all turns."""
        ours = [q for q in questions if not (q.own or q.draft_only)]
        whole = [q for q in ours if q.scope == "answer"]
        turns = [q for q in ours if q.scope == "conversation"]
        alone = [q for q in questions if q.draft_only]
        return [
            (self._blind if part is alone else self, part[start : start + self.AT_ONCE])
            for part in (whole, alone, turns)
            for start in range(0, len(part), self.AT_ONCE)
        ]

    def _images_for(self, question: Question) -> tuple[str, ...]:
        return () if question.draft_only else tuple(self.material.images)

    def key(self, question: Question) -> str:
        """A digest of all that an opinion on the question depends on."""
        if question.own:
            prompt = self.material.judge_prompt(question.own.prompt, question.scope)
            return digest([self._who, prompt, *self._images_for(question)])[:24]
        return digest([(self._blind if question.draft_only else self)._seen, question.content])[:24]

    def stored(self, question: Question) -> Opinion | None:
        if self.lacks_features(question):
            return None
        if found := self.engine.session.opinions.get(self.key(question)):
            return found
        return earlier_opinion(self.engine, self.critic, self.material, question)

    def holds_earlier(self, question: Question, key: str | None) -> bool:
        """Whether this key, of an earlier format, is that of an opinion that still counts."""
        found = earlier_opinion(self.engine, self.critic, self.material, question)
        return bool(found and found.key == key)

    async def fill(self, questions: list[Question], sheet: Sheet, fresh: bool = False) -> None:
        """Fills the sheet: from the session where it has the opinion, else from the critic."""
        asking = []
        for question in questions:
            if not fresh and (earlier := self.stored(question)):
                key = self.key(question)
                sheet.opinions[question.about] = replace(
                    earlier, about=question.about, key=key, reused=True
                )
            else:
                asking.append(question)
        unseen = self.engine.model(self.critic).cannot_see(self.material.images)
        if unseen and any(not q.draft_only for q in asking):
            raise NoVerdict(unseen)
        if asking:
            sheet.changed()

        async def ask_part(method: Method, part: list[Question]) -> None:
            await method.ask(part, sheet)
            for question in part:
                opinion = sheet.opinions[question.about]
                sheet.opinions[question.about] = replace(opinion, key=self.key(question))

        await together([ask_part(*each) for each in self._in_parts(asking)])
        if claims := sheet.opinions.get(CLAIMS):
            sheet.opinions[CLAIMS] = with_evidence_checked(claims, self.material.sources)
        for question in questions:
            if question.own:
                await self._ask_as_typed(question, question.own, sheet)

    async def _ask_as_typed(self, question: Question, own: Criterion, sheet: Sheet) -> None:
        """The reply is kept as the reason, so a corrected pattern needs no new call."""
        try:
            self.engine.model(self.critic).require_writing()
        except BadInput as error:
            raise NoVerdict(str(error)) from None
        if not (opinion := sheet.opinions.get(question.about)):
            prompt = self.material.judge_prompt(own.prompt, own.scope)
            turn = Message(role="user", text=prompt, images=self._images_for(question))
            request = Request("", (turn,))
            call = sheet.note(
                await call_model(self.engine, "critic", self.critic, "judge prompt", request)
            )
            reply = answer_in(call).strip()
            opinion = Opinion(
                about=question.about, key=self.key(question), reason=reply, call=call.id
            )
        sheet.opinions[question.about] = replace(opinion, value="")
        try:
            yes, no = [
                await asyncio.to_thread(find_pattern, pattern, opinion.reason) is not None
                for pattern in (own.yes_pattern, own.no_pattern)
            ]
        except (child_process.TooSlow, child_process.Failed):
            raise NoVerdict(f"A pattern of the judge prompt {TOO_SLOW}.") from None
        if yes == no:
            matched = (
                "both yes_pattern and no_pattern" if yes else "neither yes_pattern nor no_pattern"
            )
            raise NoVerdict(f"The reply to the judge prompt matches {matched}.")
        sheet.opinions[question.about] = replace(opinion, value="yes" if yes else "no")
        sheet.changed()

    def calls_for(self, questions: list[Question]) -> int:
        ours = sum(method.calls_needed(part) for method, part in self._in_parts(questions))
        return ours + sum(bool(question.own) for question in questions)
