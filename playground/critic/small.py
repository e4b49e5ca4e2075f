"""Asks a small local critic one question at a time, and reads the odds of its first token."""

import re
import string
from dataclasses import replace

from playground import small_prompts as scripts
from playground.bench import Bench
from playground.calls import call_model
from playground.critic.questions import Findings, Hearing, NoAnswer, Question
from playground.models.protocol import Request
from playground.records import Answer, Call, Claim, Message
from playground.small_prompts import Script
from playground.text import sentences

LEAST_ODDS = 0.01  # with less than this on all the allowed replies together, it gave none of them


def _defused(text: str) -> str:
    """Text that cannot close our quotes, or be read as one of the model's control tokens."""
    return re.sub(r'"{3,}', lambda quotes: "'" * len(quotes[0]), text.strip()).replace("<|", "‹|")


def build_request(script: Script, persona: str, *values: str) -> Request:
    messages = []
    for *shown, reply in script.examples:
        messages.append(Message(role="user", text=script.turn.format(*shown)))
        messages.append(Message(role="assistant", text=reply))
    defused = map(_defused, values)
    messages.append(Message(role="user", text=script.turn.format(*defused)))
    system = f"{persona or script.role} {script.rules}"
    return Request(system, tuple(messages), max_tokens=1, odds=True)


def calls_needed(hearing: Hearing, questions: list[Question]) -> int:
    return sum(len(sentences(hearing.draft)) if q.about == "claims" else 1 for q in questions)


async def ask(bench: Bench, hearing: Hearing, questions: list[Question], found: Findings) -> None:
    asker = _Asker(bench, hearing, found)
    for question in questions:
        method = {"claims": asker.claims, "grade": asker.grade, "pick": asker.pick}
        found.answers[question.about] = await method.get(question.about, asker.criterion)(question)
        found.changed()
    # Advice comes last, because its prompt would push the draft out of the prefix cache.
    for question in questions:
        if (
            question.wants_advice
            and (answer := found.answers[question.about]).value != question.expect
        ):
            found.answers[question.about] = replace(answer, fix=await asker.advice(question))
            found.changed()


class _Asker:
    def __init__(self, bench: Bench, hearing: Hearing, found: Findings) -> None:
        self.bench, self.hearing, self.found = bench, hearing, found

    async def _call(self, purpose: str, request: Request) -> Call:
        return await call_model(self.bench, "critic", self.hearing.critic, purpose, request)

    async def _choose(
        self, script: Script, options: list[str], *values: str
    ) -> tuple[str, float, int]:
        """The likeliest option, its probability among the options, and the call."""
        request = build_request(script, self.hearing.persona, *values)
        call = self.found.note(await self._call("question", request))
        odds = dict.fromkeys(options, 0.0)
        for token, chance in call.odds.items():
            if (word := token.strip().lower()) in odds:
                odds[word] += chance
        if sum(odds.values()) < LEAST_ODDS:
            raise NoAnswer(f"The critic answered with none of: {', '.join(options)}.")
        if "yes" in odds:
            odds["yes"] *= (1 - script.even) / script.even
        best = max(options, key=odds.__getitem__)
        return best, round(odds[best] / sum(odds.values()), 3), call.id

    async def criterion(self, question: Question) -> Answer:
        task, draft, asked = self.hearing.task, self.hearing.draft, question.text

        def has(words: str) -> bool:
            return bool(re.search(words, question.text, re.IGNORECASE))

        script, values = scripts.QUESTION, [draft, asked]
        if task.reference and has(scripts.REFERENCE_WORDS):
            reference = " / ".join(task.reference.splitlines())
            script, values = scripts.AGAINST_REFERENCE, [task.text, reference, draft, asked]
        elif has(scripts.STATEMENT_WORDS):
            script = scripts.STATEMENT
        else:
            if task.text and has(scripts.TASK_WORDS):
                values[1] = scripts.BACKGROUND.format("task", task.text) + values[1]
            if task.context and has(scripts.CONTEXT_WORDS):
                values[1] = scripts.BACKGROUND.format("context", task.context) + values[1]
        value, chance, call = await self._choose(script, ["yes", "no"], *values)
        return Answer(about=question.about, value=value, probability=chance, call=call)

    async def claims(self, question: Question) -> Answer:
        """Each sentence counts as a claim. Its passage is the one with most words in common."""
        context, answer = self.hearing.task.context, Answer(about="claims")
        for sentence in sentences(self.hearing.draft):
            value, chance, call = await self._choose(
                scripts.CLAIM, ["yes", "no"], context, sentence
            )
            supported = value == "yes"
            passage = _closest(sentence, context) if supported else ""
            claim = Claim(claim=sentence, supported=supported, evidence=passage, probability=chance)
            answer = replace(answer, claims=(*answer.claims, claim), call=call)
            self.found.answers["claims"] = answer
            self.found.changed()
        return answer

    async def grade(self, question: Question) -> Answer:
        grades = [str(grade) for grade, _ in question.scale]
        # A mark has to be one token, which a number of two digits is not.
        marks = grades if all(len(g) == 1 for g in grades) else list(string.ascii_lowercase)
        if len(grades) > len(marks):
            raise NoAnswer("A local critic cannot choose among more than 26 grades.")
        marks = marks[: len(grades)]
        levels = [
            f"{m.upper()}: {text}" for m, (_, text) in zip(marks, question.scale, strict=True)
        ]
        task = self.hearing.task
        shown = "\n".join(filter(None, (task.text, task.context, task.reference)))
        mark, chance, call = await self._choose(
            scripts.GRADE, marks, "\n".join(levels), shown, self.hearing.draft
        )
        return Answer(about="grade", value=grades[marks.index(mark)], probability=chance, call=call)

    async def pick(self, question: Question) -> Answer:
        hearing = self.hearing
        values = hearing.task.text, hearing.draft, hearing.other, question.text
        value, chance, call = await self._choose(scripts.PAIR, ["a", "b"], *values)
        return Answer(about="pick", value=value, probability=chance, call=call)

    async def advice(self, question: Question) -> str:
        """The answer stands without advice, so a failure here costs no verdict."""
        request = build_request(scripts.ADVICE, "", question.text, question.expect)
        call = await self._call("advice", replace(request, max_tokens=40, odds=False, stop_at="\n"))
        self.found.calls += [call.id] if call.id else []
        return call.reply.strip() if call.ending == "complete" else ""


def _closest(claim: str, context: str) -> str:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{3,}", text.lower()))

    wanted = words(claim)
    return max(sentences(context), key=lambda passage: len(wanted & words(passage)), default="")
