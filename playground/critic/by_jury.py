"""Asks each member of a jury in its own way, and takes the majority on each question."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from playground.critic.method import Method
from playground.critic.questions import NoVerdict, Question, Sheet
from playground.models import names
from playground.rubric.points import CLAIMS
from playground.session.records import Ending, Opinion
from playground.text import digest


@dataclass(frozen=True)
class ByJury(Method):
    method_of: Callable[[str], Method]

    @cached_property
    def _members(self) -> dict[str, Method]:
        return {name: self.method_of(name) for name in self.engine.model(self.critic).members}

    def key(self, question: Question) -> str:
        theirs = [method.key(question) for method in self._members.values()]
        return digest([theirs, question.threshold])[:24]

    def stored(self, question: Question) -> Opinion | None:
        """Any member's opinion, if they all have one."""
        found = [method.stored(question) for method in self._members.values()]
        return found[0] if all(found) else None

    def calls_for(self, questions: list[Question]) -> int:
        return sum(
            method.calls_for([question for question in questions if not method.stored(question)])
            for method in self._members.values()
        )

    async def fill(self, questions: list[Question], sheet: Sheet, fresh: bool = False) -> None:
        sheets = {name: Sheet() for name in self._members}
        failures: dict[str, NoVerdict] = {}

        async def ask(name: str) -> None:
            try:
                await self._members[name].fill(questions, sheets[name], fresh)
            except NoVerdict as failure:
                failures[name] = failure

        sheet.changed()
        try:
            await asyncio.gather(*map(ask, sheets))
        finally:  # what was paid for is kept, also after a stop
            for own in sheets.values():
                sheet.calls += own.calls
            for question in questions:
                with contextlib.suppress(LookupError):
                    sheet.opinions[question.about] = self._count(question, sheets)
        for question in questions:
            opinion = sheet.opinions.get(question.about)
            if not opinion or not self._majority(question, opinion.votes):
                raise self._no_majority(question, opinion, failures)

    def _majority(self, question: Question, votes: tuple[Opinion, ...]) -> Opinion | None:
        """A vote that over half of all the members share."""
        cast = [vote.at(question.threshold) for vote in votes]
        ballot, times = Counter(vote.ballot for vote in cast).most_common(1)[0]
        alike = sorted((vote for vote in cast if vote.ballot == ballot), key=lambda v: not v.reason)
        return alike[0] if 2 * times > len(self._members) else None

    def _count(self, question: Question, sheets: dict[str, Sheet]) -> Opinion:
        """Raises LookupError where nobody voted."""
        given = ((name, own.opinions.get(question.about)) for name, own in sheets.items())
        votes = tuple(
            replace(opinion, critic=name)
            for name, opinion in given
            if opinion and opinion.key and (opinion.value or question.about == CLAIMS)
        )
        return replace(
            self._majority(question, votes) or Opinion(about=question.about),
            key=self.key(question),
            probability=None,
            critic="",
            reader="",
            votes=votes,
            reused=all(vote.reused for vote in votes),
        )

    def _no_majority(
        self, question: Question, opinion: Opinion | None, failures: dict[str, NoVerdict]
    ) -> NoVerdict:
        said = [
            f"{names.short(vote.critic)} says {vote.at(question.threshold).ballot}."
            for vote in (opinion.votes if opinion else ())
        ]
        said += [f"{names.short(name)}: {failure}" for name, failure in failures.items()]
        ending: Ending = next((failure.ending for failure in failures.values()), "error")
        about = f"“{question.text}”" if question.text else f"the {question.about}"
        return NoVerdict(f"The jury has no majority on {about} {' '.join(said)}", ending)
