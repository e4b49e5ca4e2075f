"""Asks a small critic one question at a time, and reads the odds of its first token."""

import re
import string
from collections.abc import Sequence
from dataclasses import replace

from playground.cases.messages import Message
from playground.critic import by_turns
from playground.critic.method import Method
from playground.critic.prompts import small as prompts
from playground.critic.prompts import wording_of
from playground.critic.prompts.small import Script
from playground.critic.prose import most_alike
from playground.critic.questions import NoVerdict, Question, Sheet
from playground.engine.calls import call_model
from playground.models.model import Model
from playground.models.protocol import Request
from playground.rubric.points import CLAIMS, GRADE, PICK
from playground.session.records import Call, Claim, Opinion
from playground.text import sentences

LEAST_ODDS = 0.01  # with less than this on all the allowed replies together, it gave none of them


def _defused(text: str) -> str:
    """Text that cannot close our quotes, or be read as one of the model's control tokens."""
    return re.sub(r'"{3,}', "'", text.strip()).replace("<|", "‹|")


def odds_among(call: Call, options: list[str]) -> dict[str, float]:
    odds = dict.fromkeys(options, 0.0)
    for token, chance in call.odds.items():
        if (word := token.strip().lower()) in odds:
            odds[word] += chance
    if sum(odds.values()) < LEAST_ODDS:
        raise NoVerdict(f"The critic answered with none of: {', '.join(options)}.")
    return odds


def build_request(
    script: Script, persona: str, *values: str, turns: Sequence[Message] = ()
) -> Request:
    messages = []
    for *shown, reply in script.examples:
        messages.append(Message(role="user", text=script.turn.format(*shown)))
        messages.append(Message(role="assistant", text=reply))
    said = (prompts.ODDS_TURN.format(role=t.role.title(), text=_defused(t.text)) for t in turns)
    before = prompts.ODDS_CONVERSATION.format(turns="\n".join(said)) if turns else ""
    defused = map(_defused, values)
    messages.append(Message(role="user", text=before + script.turn.format(*defused)))
    system = f"{persona or script.role} {script.rules}"
    return Request(system, tuple(messages), max_tokens=1, odds=True)


def advice_request(question: str, expect: str) -> Request:
    """Asks a small model to word a rubric's question as an instruction to the author."""
    request = build_request(prompts.ADVICE, "", question, expect)
    return replace(request, max_tokens=40, odds=False, stop_at="\n")


class ByOdds(Method):
    WORDING = wording_of(prompts)

    @staticmethod
    def fits(model: Model) -> bool:
        return model.is_small

    def calls_needed(self, questions: list[Question]) -> int:
        claims = len(sentences(self.material.draft))
        calls = {"answer": 1, "conversation": len(by_turns.short_turns(self.material))}
        return sum(claims if q.about == CLAIMS else calls[q.scope] for q in questions)

    async def ask(self, questions: list[Question], sheet: Sheet) -> None:
        ways = {CLAIMS: self.claims, GRADE: self.grade, PICK: self.pick}
        for question in questions:
            sheet.opinions[question.about] = await ways.get(question.about, self.criterion)(
                question, sheet
            )
            sheet.changed()
        # Advice comes last, because its prompt would push the draft out of the prefix cache.
        for question in questions:
            opinion = sheet.opinions[question.about]
            if question.wants_advice and opinion.value != question.expect:
                sheet.opinions[question.about] = replace(
                    opinion, fix=await self.advice(question, sheet)
                )
                sheet.changed()

    async def _call(self, purpose: str, request: Request) -> Call:
        return await call_model(self.engine, "critic", self.critic, purpose, request)

    async def _choose(
        self, sheet: Sheet, script: Script, options: list[str], *values: str
    ) -> tuple[str, float, int]:
        """The likeliest option, its probability among the options, and the call."""
        turns = () if script is prompts.CLAIM else self.material.case.messages
        request = build_request(script, self.material.persona, *values, turns=turns)
        call = sheet.note(await self._call("question", request))
        odds = odds_among(call, options)
        if "yes" in odds:
            odds["yes"] *= (1 - script.even) / script.even
        best = max(options, key=odds.__getitem__)
        return best, round(odds[best] / sum(odds.values()), 3), call.id

    async def _turn_by_turn(self, question: Question, sheet: Sheet) -> Opinion:
        turns, found = by_turns.short_turns(self.material), []
        for _, text in turns:
            alone = replace(self, material=replace(self.material.without_case(), draft=text))
            found.append(await alone.criterion(replace(question, scope="answer"), sheet))
        at = by_turns.deciding(question, [opinion.odds_of_yes or 0 for opinion in found])
        decides = by_turns.one_turn_decides(question, found[at])
        return by_turns.quoting(found[at], *turns[at]) if decides else found[at]

    async def criterion(self, question: Question, sheet: Sheet) -> Opinion:
        if question.scope == "conversation":
            return await self._turn_by_turn(question, sheet)
        case, draft = self.material.case, self.material.draft
        against = case.reference and not case.messages
        texts = (
            case.context,
            "" if case.messages or against else case.task,
            "" if against else case.reference,
        )
        given = zip(prompts.BACKGROUND_NAMES, texts, strict=True)
        asked = "".join(prompts.BACKGROUND.format(*each) for each in given if each[1])
        note = prompts.NOTE.format(guidance=question.guidance) if question.guidance else ""
        script, values = prompts.QUESTION, [draft, asked + note + question.text]
        if "?" not in question.text:
            script, values = prompts.STATEMENT, [draft, f"{question.text}\n{note}"]
        elif against:
            reference = " / ".join(case.reference.splitlines())
            script, values = prompts.AGAINST_REFERENCE, [case.task, reference, *values]
        unknown = ["…"] * (len(values) - 2)  # an example has no task and no reference
        examples = [
            (*unknown, _defused(each.draft), _defused(question.text), each.answer.title())
            for each in question.examples
        ]
        script = replace(script, examples=(*script.examples, *examples))
        value, chance, call = await self._choose(sheet, script, ["yes", "no"], *values)
        return Opinion(about=question.about, value=value, probability=chance, call=call)

    async def claims(self, question: Question, sheet: Sheet) -> Opinion:
        """Each sentence counts as a claim. Its passage is the one with most words in common."""
        context, opinion = self.material.sources, Opinion(about=CLAIMS)
        for sentence in sentences(self.material.draft):
            value, chance, call = await self._choose(
                sheet, prompts.CLAIM, ["yes", "no"], context, sentence
            )
            supported = value == "yes"
            passage = most_alike(sentence, sentences(context) or [context])[0] if supported else ""
            claim = Claim(claim=sentence, supported=supported, evidence=passage, probability=chance)
            opinion = replace(opinion, claims=(*opinion.claims, claim), call=call)
            sheet.opinions[CLAIMS] = opinion
            sheet.changed()
        return opinion

    async def grade(self, question: Question, sheet: Sheet) -> Opinion:
        grades = [str(grade) for grade, _ in question.scale]
        # A mark has to be one token, which a number of two digits is not.
        marks = grades if all(len(g) == 1 for g in grades) else list(string.ascii_lowercase)
        if len(grades) > len(marks):
            raise NoVerdict("A local critic cannot choose among more than 26 grades.")
        marks = marks[: len(grades)]
        levels = [
            f"{m.upper()}: {text}" for m, (_, text) in zip(marks, question.scale, strict=True)
        ]
        case = self.material.case
        shown = "\n".join(filter(None, (case.task, case.context, case.reference)))
        mark, chance, call = await self._choose(
            sheet, prompts.GRADE_SCRIPT, marks, "\n".join(levels), shown, self.material.draft
        )
        return Opinion(about=GRADE, value=grades[marks.index(mark)], probability=chance, call=call)

    async def pick(self, question: Question, sheet: Sheet) -> Opinion:
        material = self.material
        values = material.case.task, material.draft, material.other, question.text
        value, chance, call = await self._choose(sheet, prompts.PAIR_SCRIPT, ["a", "b"], *values)
        return Opinion(about=PICK, value=value, probability=chance, call=call)

    async def advice(self, question: Question, sheet: Sheet) -> str:
        """Asks what the author should change. If this fails, the verdict still counts."""
        call = await self._call("advice", advice_request(question.text, question.expect))
        sheet.calls += [call.id] if call.id else []
        return call.reply.strip() if call.ending == "complete" else ""
