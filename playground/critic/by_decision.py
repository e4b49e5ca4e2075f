"""Asks a decision model many closed questions in one call, and reads their probabilities."""

import json
from dataclasses import replace
from functools import cached_property
from typing import Any

from playground.cases.messages import Message
from playground.critic.by_schema import shown_case
from playground.critic.method import Method
from playground.critic.prompts import decisions as prompts
from playground.critic.prompts import large, wording_of
from playground.critic.prose import most_alike
from playground.critic.questions import Material, NoVerdict, Question, Sheet
from playground.engine.calls import call_model
from playground.models.model import DecisionLimits, Model
from playground.models.protocol import Request
from playground.rubric.points import CLAIMS, GRADE, PICK
from playground.session.records import Claim, Opinion
from playground.text import one_line, sentences

MOST_LEVELS = 10  # a longer scale is asked as a choice
WRAPPING = 40  # bytes that a provider's format adds to a question, at most

Asked = dict[str, dict[str, Any]]  # questions by name, as `models.decision_client` describes them
Decided = dict[str, tuple[str, float, int]]  # by name: the likeliest option, its odds, the call


def _shown(material: Material, question: Question) -> str:
    """What this question, and the others of its call, are about."""
    case, whole = material.case, question.scope == "conversation"
    text = prompts.OPENING.format(role=material.persona or large.ROLE)
    text += large.delimited("context", case.context)
    turns = ""
    if whole:
        code = large.tag("", repr(material.conversation))[1:]
        said = (
            large.TURN.format(role=t.role, code=code, text=t.text) for t in material.conversation
        )
        turns = prompts.WHOLE.format(code=code, turns="\n".join(said))
    text += shown_case(material, turns)
    if question.about == PICK:
        text += large.delimited("a", material.draft) + large.delimited("b", material.other)
    elif not whole:
        text += large.delimited("draft", material.draft)
    return text.strip()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _size(value: object) -> int:
    return len(_json(value).encode(errors="replace"))


class ByDecision(Method):
    WORDING = wording_of(prompts) + wording_of(large)

    @staticmethod
    def fits(model: Model) -> bool:
        return model.decides is not None

    @cached_property
    def _limits(self) -> DecisionLimits:
        limits = self.engine.model(self.critic).decides
        assert limits
        return limits

    @cached_property
    def _claims(self) -> dict[str, str]:
        """Each sentence counts as a claim."""
        return {f"claim{n}": text for n, text in enumerate(sentences(self.material.draft), 1)}

    def _worded(self, question: Question) -> Asked:
        """Outside text goes in as JSON, so that it cannot pose as a part of the question."""
        if question.about == CLAIMS:
            return {
                name: {"instructions": prompts.CLAIM.format(sentence=_json(sentence))}
                for name, sentence in self._claims.items()
            }
        if question.about == GRADE:
            kind = "levels" if len(question.scale) <= MOST_LEVELS else "choices"
            grades = {str(grade): meaning or str(grade) for grade, meaning in question.scale}
            return {GRADE: {"instructions": prompts.GRADE, kind: grades}}
        if question.about == PICK:
            by = question.text and prompts.PAIR_STANDARDS.format(questions=question.text)
            return {PICK: {"instructions": prompts.PAIR + by, "choices": prompts.PAIR_CHOICES}}
        text = prompts.CRITERION.format(question=question.text)
        text += prompts.GUIDANCE.format(guidance=question.guidance) if question.guidance else ""
        for example in question.examples:
            text += prompts.EXAMPLE.format(example=_json(example.model_dump(exclude_defaults=True)))
        return {question.about: {"instructions": text}}

    def _room(self, shown: str) -> float:
        """The bytes that a call has left for its questions."""
        images, limits = self.material.images, self._limits
        most = limits.size_with_images if images else limits.size
        return most - _size([self.critic, shown, images]) - 2 * WRAPPING

    def _in_calls(self, questions: list[Question], room: float) -> list[Asked]:
        calls: list[Asked] = []
        left = room
        for name, asked in (each for q in questions for each in self._worded(q).items()):
            size = _size({name: asked}) + WRAPPING
            if not calls or size > left or len(calls[-1]) == self._limits.questions:
                calls.append({})
                left = room
            calls[-1][str(name)], left = asked, left - size
        return calls

    def calls_needed(self, questions: list[Question]) -> int:
        return len(self._in_calls(questions, self._room(_shown(self.material, questions[0]))))

    async def ask(self, questions: list[Question], sheet: Sheet) -> None:
        shown = _shown(self.material, questions[0])
        calls = self._in_calls(questions, room := self._room(shown))
        if any(_size(asked) > room for asked in calls):
            raise NoVerdict(
                f"The prompt is too long for {self.critic}, whose server limits the size of a "
                "request: shorten the context or the draft, or choose a model with more room."
            )
        if any(len(question.scale) > self._limits.choices for question in questions):
            raise NoVerdict(
                f"{self.critic} cannot choose among over {self._limits.choices} grades."
            )
        turn = Message(role="user", text=shown, images=tuple(self.material.images))
        decided: Decided = {}
        try:
            for asked in calls:
                request = Request("", (turn,), asked)
                call = await call_model(self.engine, "critic", self.critic, "decisions", request)
                for name, odds in json.loads(sheet.note(call).reply).items():
                    if odds:
                        best = max(odds, key=odds.__getitem__)
                        decided[name] = best, odds[best], call.id
        finally:  # what was paid for is kept, also after a failure or a stop
            for question in questions:
                if self._worded(question).keys() <= decided.keys():
                    opinion = self._opinion(question, decided)
                    sheet.opinions[question.about] = replace(opinion, key=self.key(question))
        sheet.changed()
        if refused := next((q for q in questions if q.about not in sheet.opinions), None):
            about = f"“{one_line(refused.text)}”" if refused.expect else f"the {refused.about}"
            raise NoVerdict(f"The critic refused to decide {about}.", "refused")

    def _opinion(self, question: Question, decided: Decided) -> Opinion:
        if question.about != CLAIMS:
            value, chance, call = decided[question.about]
            return Opinion(about=question.about, value=value, probability=chance, call=call)
        passages = sentences(self.material.sources) or [self.material.sources]
        opinion = Opinion(about=CLAIMS)
        for name, text in self._claims.items():
            value, chance, call = decided[name]
            passage = most_alike(text, passages)[0] if value == "yes" else ""
            claim = Claim(
                claim=text, supported=value == "yes", evidence=passage, probability=chance
            )
            opinion = replace(opinion, claims=(*opinion.claims, claim), call=call)
        return opinion
