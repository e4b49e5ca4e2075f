"""Asks each member of a jury in its own way, and takes the majority on each question."""

import asyncio
import contextlib
import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from playground.critic.method import Method
from playground.critic.questions import AnswerSheet, NoAnswer, Question
from playground.models import names
from playground.session.records import Answer, Ending


@dataclass(frozen=True)
class ByJury(Method):
    method_of: Callable[[str], Method]

    @cached_property
    def _members(self) -> dict[str, Method]:
        return {name: self.method_of(name) for name in self.engine.model(self.critic).members}

    def keys(self, question: Question) -> list[str]:
        theirs = [method.keys(question)[0] for method in self._members.values()]
        return [hashlib.sha256(repr([theirs, question.threshold]).encode()).hexdigest()[:24]]

    def stored(self, question: Question) -> Answer | None:
        """Any member's answer, if they all have one."""
        found = [method.stored(question) for method in self._members.values()]
        return found[0] if all(found) else None

    def calls_for(self, questions: list[Question]) -> int:
        return sum(
            method.calls_for([question for question in questions if not method.stored(question)])
            for method in self._members.values()
        )

    async def answer(
        self, questions: list[Question], sheet: AnswerSheet, fresh: bool = False
    ) -> None:
        sheets = {name: AnswerSheet() for name in self._members}
        failures: dict[str, NoAnswer] = {}

        async def ask(name: str) -> None:
            try:
                await self._members[name].answer(questions, sheets[name], fresh)
            except NoAnswer as failure:
                failures[name] = failure

        sheet.changed()
        try:
            await asyncio.gather(*map(ask, sheets))
        finally:  # what was paid for is kept, also after a stop
            for own in sheets.values():
                sheet.calls += own.calls
            for question in questions:
                with contextlib.suppress(LookupError):
                    sheet.answers[question.about] = self._count(question, sheets)
        for question in questions:
            answer = sheet.answers.get(question.about)
            if not answer or not self._majority(question, answer.votes):
                raise self._no_majority(question, answer, failures)

    def _majority(self, question: Question, votes: tuple[Answer, ...]) -> Answer | None:
        """A vote that over half of all the members share."""
        cast = [vote.at(question.threshold) for vote in votes]
        ballot, times = Counter(vote.ballot for vote in cast).most_common(1)[0]
        alike = sorted((vote for vote in cast if vote.ballot == ballot), key=lambda v: not v.reason)
        return alike[0] if 2 * times > len(self._members) else None

    def _count(self, question: Question, sheets: dict[str, AnswerSheet]) -> Answer:
        """Raises LookupError where nobody voted."""
        given = ((name, own.answers.get(question.about)) for name, own in sheets.items())
        votes = tuple(
            replace(answer, critic=name)
            for name, answer in given
            if answer and answer.key and (answer.value or question.about == "claims")
        )
        return replace(
            self._majority(question, votes) or Answer(about=question.about),
            key=self.keys(question)[0],
            probability=None,
            critic="",
            votes=votes,
            reused=all(vote.reused for vote in votes),
        )

    def _no_majority(
        self, question: Question, answer: Answer | None, failures: dict[str, NoAnswer]
    ) -> NoAnswer:
        said = [
            f"{names.short(vote.critic)} says {vote.at(question.threshold).ballot}."
            for vote in (answer.votes if answer else ())
        ]
        said += [f"{names.short(name)}: {failure}" for name, failure in failures.items()]
        ending: Ending = next((failure.ending for failure in failures.values()), "error")
        about = f"“{question.text}”" if question.text else f"the {question.about}"
        return NoAnswer(f"The jury has no majority on {about} {' '.join(said)}", ending)
