"""Asks a checker, such as flan-t5, which writes nothing and gives the odds of yes and no."""

import math
import string
from dataclasses import replace
from functools import cached_property

from playground.cases.messages import Message
from playground.critic import by_turns
from playground.critic.by_odds import odds_among
from playground.critic.method import Method, together
from playground.critic.prompts import checker as prompts
from playground.critic.prompts import wording_of
from playground.critic.prose import (
    Unreadable,
    as_prose,
    most_alike,
    pieces,
    require_latin,
    size_of,
    turns_on_code,
)
from playground.critic.questions import NoVerdict, Question, Sheet
from playground.engine.calls import call_model
from playground.models.model import Model
from playground.models.protocol import Request
from playground.rubric.points import CLAIMS, GRADE, PICK, Point
from playground.session.features import vector_of
from playground.session.records import Claim, Opinion
from playground.text import sentences

PASSAGES = 3  # so many of a piece's sentences are tried as a claim's evidence
Lean = tuple[float, int]  # the log odds of yes, and the call


def _certainty(lean: float) -> float:
    return round(1 / (1 + math.exp(-abs(lean))), 3)


def _in_pieces(text: str) -> list[str]:
    """The text or, if it is long, its pieces."""
    is_long = size_of(as_prose(text)) > prompts.LONGEST_DRAFT
    return pieces(as_prose(text), prompts.PIECE) if is_long else [text]


def _wants_quote(question: Question, value: str) -> bool:
    return question.wants_why == "always" or (
        question.wants_why == "misses" and value != question.expect
    )


class ByChecker(Method):
    WORDING = wording_of(prompts)

    @staticmethod
    def fits(model: Model) -> bool:
        return not model.writes

    def _require_readable(self, question: Question) -> None:
        material, case = self.material, self.material.case
        if question.scope == "conversation":
            for text in (question.text, *(turn.text for turn in material.turns)):
                require_latin(text)
            if any(turns_on_code(question.text, turn.text, "") for turn in material.turns):
                raise Unreadable("code, and this question turns on it")
            return
        for text in (
            material.draft,
            material.other,
            case.request,
            case.context,
            case.reference,
            question.text,
        ):
            require_latin(text)
        asked = question.text or " ".join(text for _, text in question.scale)
        both = f"{material.draft}\n{material.other}"
        if question.about != CLAIMS and turns_on_code(asked, both, material.record.format):
            raise Unreadable("code, and this question turns on it")
        if question.about in (GRADE, PICK) and size_of(as_prose(both)) > prompts.LONGEST_WHOLE:
            raise Unreadable("so long an answer in one piece, as a grade or a pair needs")

    def lacks_features(self, question: Question) -> bool:
        engine = self.engine
        wanted = (engine.learning or engine.session.rubric.learned) and engine.model(
            self.critic
        ).revision
        return (
            bool(wanted and question.about.is_criterion)
            and engine.session.features.get(self.key(question)) is None
        )

    def calls_needed(self, questions: list[Question]) -> int:
        parts = len(self._background[1])
        claims = len(sentences(self.material.draft)) * max(1, parts)
        most = {CLAIMS: claims, GRADE: max(1, parts), PICK: max(1, parts)}
        return sum(
            most.get(q.about, len(self._draft) + parts) if q.scope == "answer" else len(self._turns)
            for q in questions
        )

    @cached_property
    def _turns(self) -> list[tuple[int, str]]:
        """The assistant's turns, a long one in pieces, each with its number."""
        turns = by_turns.short_turns(self.material)
        return [(number, piece) for number, text in turns for piece in _in_pieces(text)]

    @cached_property
    def _draft(self) -> list[str]:
        return _in_pieces(self.material.draft)

    async def ask(self, questions: list[Question], sheet: Sheet) -> None:
        ways = {CLAIMS: self.claims, GRADE: self.grade, PICK: self.pick}

        async def ask_one(question: Question) -> None:
            usual = self.criterion if question.scope == "answer" else self.turn_by_turn
            way = ways.get(question.about, usual)
            sheet.opinions[question.about] = await way(question, sheet)
            sheet.changed()

        try:
            for question in questions:
                self._require_readable(question)
            await together(map(ask_one, questions))
        except Unreadable as cause:
            raise NoVerdict(
                f"{self.critic} cannot read {cause}: use a check, or a larger critic."
            ) from None

    @cached_property
    def _features(self) -> dict[int, bytes]:
        """By call."""
        return {}

    async def _odds(
        self, sheet: Sheet, prompt: str, options: list[str]
    ) -> tuple[dict[str, float], int]:
        request = Request("", (Message(role="user", text=prompt),), max_tokens=1, odds=True)
        call = sheet.note(await call_model(self.engine, "critic", self.critic, "question", request))
        self._features[call.id] = self.engine.features.pop(call.id, b"")
        return odds_among(call, options), call.id

    async def _lean(self, sheet: Sheet, prompt: str, even: float) -> Lean:
        odds, call = await self._odds(sheet, prompt, ["yes", "no"])
        return math.log((odds["yes"] + 1e-6) / (odds["no"] + 1e-6)) - even, call

    @cached_property
    def _background(self) -> tuple[str, list[str]]:
        """What every prompt opens with, and the pieces of the rest: a context or a conversation."""
        case = self.material.case
        asked = "conversation" if case.messages else "question" if case.reference else "task"
        reference = " / ".join(case.reference.splitlines())
        given = {"context": case.context, asked: case.request, "reference": reference}
        lines = {
            name: f"{prompts.HEADINGS[name]}: {as_prose(text)}\n"
            for name, text in given.items()
            if text
        }
        near = "".join(line for name, line in lines.items() if name != "context")
        if case.messages or size_of(near) > prompts.PIECE // 2:
            near, rest = "", "".join(lines.values())
        else:
            rest = lines.get("context", "")
        return near, [
            f"{piece.rstrip()}\n" for piece in pieces(rest, prompts.PIECE)
        ] if rest else []

    async def _ask_about(
        self, sheet: Sheet, question: Question, text: str, piece: str = ""
    ) -> Lean:
        case, near = self.material.case, self._background[0]
        wording = prompts.CHECK_REPLY
        if "?" not in question.text:
            wording, near = prompts.CHECK_STATEMENT, near if piece else ""
        elif case.messages or not near:
            wording = prompts.CHECK_TURN
        elif case.reference:
            wording = prompts.CHECK_ANSWER

        def asked(draft: str) -> str:
            words = as_prose(question.text.replace("`", '"'))
            return wording.text.format(text=as_prose(draft) or prompts.NO_TEXT, question=words)

        lead = "".join(f"{asked(each.draft)} {each.answer}\n\n" for each in question.examples)
        if question.guidance:
            lead += prompts.NOTE.format(guidance=as_prose(question.guidance))
        return await self._lean(sheet, lead + piece + near + asked(text), wording.even)

    async def criterion(self, question: Question, sheet: Sheet) -> Opinion:
        """Shown a context, the checker credits the draft with whatever the context says.

        So it is asked without it too, and that answer is only moved by what the context adds.
        """
        alone = await together(self._ask_about(sheet, question, part) for part in self._draft)
        (lean, call), draft = max(
            zip(alone, self._draft, strict=True)
        )  # a yes in any piece is a yes
        reader = self._keep_features(question, [call for _, call in alone])
        asked = (self._ask_about(sheet, question, draft, piece) for piece in self._background[1])
        if informed := await together(
            asked
        ):  # the piece that leaves the least doubt is the one that bears on the question
            surest, call = max(informed, key=lambda each: abs(each[0]))
            lean += min((surest - lean) * prompts.BACKGROUND_WEIGHT, prompts.MOST_CREDIT)
        value = "yes" if lean > 0 else "no"
        why = _wants_quote(question, value)
        quote = await self._deciding(sheet, question, draft, lean > 0) if why else ""
        return Opinion(
            about=question.about,
            value=value,
            probability=_certainty(lean),
            quote=quote,
            call=call,
            reader=reader,
        )

    async def turn_by_turn(self, question: Question, sheet: Sheet) -> Opinion:
        """Each turn is read alone, since the checker would credit it with what others said."""
        found = await together(self._ask_about(sheet, question, text) for _, text in self._turns)
        at = by_turns.deciding(question, [lean for lean, _ in found])
        (lean, call), (number, text) = found[at], self._turns[at]
        opinion = Opinion(
            about=question.about,
            value="yes" if lean > 0 else "no",
            probability=_certainty(lean),
            call=call,
            reader=self._keep_features(question, [call for _, call in found]),
        )
        if not by_turns.one_turn_decides(question, opinion):
            return opinion
        if _wants_quote(question, opinion.value):
            text = await self._deciding(sheet, question, text, lean > 0) or text
        return by_turns.quoting(opinion, number, text)

    def _keep_features(self, question: Question, calls: list[int]) -> str:
        """Caches their mean over the draft's pieces, and names what gave them."""
        if not all(parts := [self._features[call] for call in calls]):
            return ""
        mean = sum(map(vector_of, parts[1:]), vector_of(parts[0])) / len(parts)
        self.engine.session.features.put(self.key(question), mean.astype("<f2").tobytes())
        model = self.engine.model(self.critic)
        return f"{model.name}@{model.revision[:7]} {self.WORDING[:8]}"

    async def _deciding(self, sheet: Sheet, question: Question, draft: str, yes: bool) -> str:
        """The sentence that gives the answer by itself. A no has none if no sentence gives yes."""
        if len(parts := sentences(draft)) < 2:
            return "".join(parts) if yes else ""
        found = await together(self._ask_about(sheet, question, part) for part in parts)
        (low, worst), *_, (high, best) = sorted(
            zip((lean for lean, _ in found), parts, strict=True)
        )
        return "" if high <= 0 else best if yes else worst if low < 0 else ""

    async def claims(self, question: Question, sheet: Sheet) -> Opinion:
        """Each sentence counts as a claim."""
        parts = pieces(self.material.sources, prompts.PIECE)
        checked = (
            self._claim(sheet, claim, parts, question.wants_why == "always")
            for claim in sentences(self.material.draft)
        )
        claims = tuple(await together(checked))
        return Opinion(about=CLAIMS, claims=claims, call=sheet.calls[-1] if claims else None)

    async def _claim(self, sheet: Sheet, claim: str, parts: list[str], why: bool) -> Claim:
        async def support(passage: str) -> tuple[float, str]:
            prompt = prompts.CHECK_CLAIM.text.format(
                text=as_prose(passage), question=as_prose(claim)
            )
            return (await self._lean(sheet, prompt, prompts.CHECK_CLAIM.even))[0], passage

        lean, evidence = -math.inf, ""
        for part in most_alike(claim, parts):
            lean, evidence = max((lean, evidence), await support(part))
            if lean > 0:
                break
        if lean > 0 and why and (passages := sentences(evidence))[1:]:
            best = max(await together(map(support, most_alike(claim, passages)[:PASSAGES])))
            evidence = best[1] if best[0] > 0 else evidence  # else it takes several sentences
        return Claim(
            claim=claim,
            supported=lean > 0,
            evidence=evidence if lean > 0 else "",
            probability=_certainty(lean),
        )

    async def _choose(self, sheet: Sheet, about: Point, prompt: str, options: int) -> Opinion:
        marks = list(string.ascii_lowercase[:options])
        near, parts = self._background
        found = await together(
            self._odds(sheet, piece + near + prompt, marks) for piece in parts or [""]
        )
        odds = {mark: sum(each[mark] for each, _ in found) for mark in marks}
        best = max(marks, key=odds.__getitem__)
        return Opinion(
            about=about,
            value=best,
            probability=round(odds[best] / sum(odds.values()), 3),
            call=found[-1][1],
        )

    async def grade(self, question: Question, sheet: Sheet) -> Opinion:
        if len(question.scale) > 10:
            raise NoVerdict(f"{self.critic} cannot choose among more than 10 grades.")
        marked = zip(string.ascii_uppercase, question.scale, strict=False)
        levels = "\n".join(f"{mark}. {as_prose(text)}" for mark, (_, text) in marked)
        prompt = prompts.CHECK_GRADE.format(
            text=as_prose(self.material.draft) or prompts.NO_TEXT, levels=levels
        )
        opinion = await self._choose(sheet, GRADE, prompt, len(question.scale))
        return replace(opinion, value=str(question.scale[ord(opinion.value) - ord("a")][0]))

    async def pick(self, question: Question, sheet: Sheet) -> Opinion:
        a, b, standards = map(as_prose, (self.material.draft, self.material.other, question.text))
        return await self._choose(
            sheet, PICK, prompts.CHECK_PAIR.format(a=a, b=b, standards=standards), 2
        )
