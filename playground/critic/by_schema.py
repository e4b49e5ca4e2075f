"""Asks a capable critic every question in one call, under a JSON schema."""

import contextlib
import functools
import json
from dataclasses import replace
from typing import Any

import jiter

from playground.cases.messages import Message
from playground.critic.by_turns import with_turn_named
from playground.critic.method import Method
from playground.critic.prompts import conversation, wording_of
from playground.critic.prompts import large as prompts
from playground.critic.questions import Material, NoVerdict, Question, Sheet
from playground.critic.replies import Malformed, objects_in
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.models.model import Model
from playground.models.protocol import Request
from playground.rubric.points import CLAIMS, GRADE, PICK
from playground.session.records import Call, CaseRecord, Claim, Opinion
from playground.text import encodable

WORTH_CACHING = 2000  # characters: providers do not cache less than about 500 tokens
TEXT, BOOLEAN = {"type": "string"}, {"type": "boolean"}


class _NoClaims(Malformed):
    pass


def closed(**properties: Any) -> dict[str, Any]:
    """An object that requires every key, which also fixes their order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(*words: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def context_repeats(engine: Engine, case: CaseRecord) -> bool:
    """Whether to pay for caching the context: only if it is long, and will be sent again."""
    if len(case.context) < WORTH_CACHING:
        return False
    near = engine.session.records[max(0, case.id - 12) : case.id + 12]
    twins = [
        other for other in near if isinstance(other, CaseRecord) and other.context == case.context
    ]
    return case.collection is None or len(twins) > 1


def _wording(question: Question) -> tuple[str, dict[str, Any], object]:
    """A question's line in the prompt, its schema, and its shape in words."""
    if question.about == CLAIMS:
        claim = closed(claim=TEXT, evidence=TEXT, supported=BOOLEAN)
        return prompts.CLAIMS, {"type": "array", "items": claim}, [prompts.CLAIM_SHAPE]
    if question.about == GRADE:
        levels = "\n".join(f"  {grade}: {meaning}" for grade, meaning in question.scale)
        grades = {"type": "integer", "enum": [grade for grade, _ in question.scale]}
        schema = closed(reason=TEXT, grade=grades, fix=TEXT)
        return prompts.GRADE.format(levels=levels), schema, prompts.GRADE_SHAPE
    line = prompts.CRITERION.format(
        key=question.about, question=question.text, expect=question.expect
    )
    if question.guidance:
        guidance = " ".join(question.guidance.split())
        line += "\n" + prompts.GUIDANCE.format(key=question.about, guidance=guidance)
    for example in question.examples:  # as JSON, so that its text cannot pose as a question
        shown = json.dumps(example.model_dump(exclude_defaults=True), ensure_ascii=False)
        line += "\n" + prompts.EXAMPLE.format(key=question.about, example=shown)
    schema = closed(reason=TEXT, quote=TEXT, answer=one_of("yes", "no"), fix=TEXT)
    return line, schema | {"description": question.text}, prompts.CRITERION_SHAPE


@functools.lru_cache(64)
def _worded(questions: tuple[Question, ...]) -> tuple[str, dict[str, Any], str]:
    """The same for all the questions together. Each row of a batch asks for the same."""
    lines, schemas, shapes = zip(*map(_wording, questions), strict=True)
    abouts = [str(question.about) for question in questions]
    schema = closed(**dict(zip(abouts, schemas, strict=True)))
    return "\n".join(lines), schema, json.dumps(dict(zip(abouts, shapes, strict=True)))


def _whole_tag(material: Material) -> str:
    return prompts.tag(prompts.TAGS["draft"], repr(material.conversation))


def _whole_conversation(material: Material) -> str:
    code = (tag := _whole_tag(material)).rpartition("-")[2]
    turns = (
        prompts.TURN.format(role=t.role, code=code, text=t.text) for t in material.conversation
    )
    return conversation.WHOLE.format(code=code, tag=tag, turns="\n".join(turns))


def shown_case(material: Material, whole: str) -> str:
    """What was asked, and the reference. `whole` replaces the former with a whole conversation."""
    case = material.case
    if whole:
        text = whole
    elif case.messages:
        text = prompts.conversation(case.messages, material.draft, material.other)
        text += prompts.STEPS if material.steps else ""
        text += prompts.TOOLS_ARE_CONTEXT if material.sources != case.context else ""
    else:
        text = prompts.delimited("task", case.task)
    listed = "\n".join(f"- {each}" for each in case.references)
    reference = prompts.ANY_REFERENCE.format(listed=listed) if listed else case.reference
    return text + prompts.delimited("reference", reference)


def build_request(material: Material, questions: list[Question], cache: bool = False) -> Request:
    case = material.case
    # The context comes first, so that calls which share it share a prefix.
    text = shared = prompts.delimited("context", case.context)
    whole = questions[0].scope == "conversation"
    text += shown_case(material, _whole_conversation(material) if whole else "")
    if questions[0].about == PICK:
        text += prompts.delimited("a", material.draft)
        text += prompts.delimited("b", material.other)
        standards = questions[0].text and prompts.PAIR_STANDARDS.format(questions=questions[0].text)
        text += prompts.PAIR.format(standards=standards, shape=json.dumps(prompts.PAIR_SHAPE))
        schema = closed(reason=TEXT, pick=one_of("A", "B"))
    else:
        lines, schema, shape = _worded(tuple(questions))
        text += "" if whole else prompts.delimited("draft", material.draft)
        tag = _whole_tag(material) if whole else prompts.tag(prompts.TAGS["draft"], material.draft)
        text += prompts.QUESTIONS.format(tag=tag, questions=lines, shape=shape)
    system = prompts.CRITIC.format(role=material.persona or prompts.ROLE)
    cached = len(shared) if cache else 0
    turn = Message(role="user", text=text, images=tuple(material.images))
    return Request(system, (turn,), schema, shared=cached)


class BySchema(Method):
    WORDING = wording_of(prompts)

    AT_ONCE = 12  # Anthropic compiles a schema of some 68 properties, and a question has five

    @staticmethod
    def fits(model: Model) -> bool:
        return True  # the prompt also describes the reply's shape, for a server without schemas

    def stored(self, question: Question) -> Opinion | None:
        """An empty list of claims counts only where the critic confirmed it."""
        found = super().stored(question)
        bare = found and question.about == CLAIMS and not (found.claims or found.reason)
        return None if bare and self.material.draft.strip() else found

    async def ask(self, questions: list[Question], sheet: Sheet) -> None:
        engine, material = self.engine, self.material
        request = build_request(material, questions, context_repeats(engine, material.record))

        def forget() -> None:
            for question in questions:
                sheet.opinions.pop(question.about, None)

        def show(reply: str, thinking: bool) -> None:
            forget()
            with contextlib.suppress(ValueError):
                start = reply[max(0, reply.find("{")) :]
                so_far = jiter.from_json(start.encode(errors="replace"), partial_mode="on")
                for question in questions:
                    with contextlib.suppress(Malformed):
                        sheet.opinions[question.about] = _opinion(so_far, question, partial=True)
            sheet.changed(thinking)

        on_reply = show if engine.watched else None
        for purpose in ("verdict", "repair"):
            try:
                call = await call_model(engine, "critic", self.critic, purpose, request, on_reply)
            finally:
                forget()
            if call.ending == "too complex" and questions[1:]:
                for half in (questions[: len(questions) // 2], questions[len(questions) // 2 :]):
                    await self.ask(half, sheet)
                return
            sheet.note(call)
            try:
                opinions = _read(call, material, questions)
            except Malformed as error:
                fault = str(error)
                if isinstance(error, _NoClaims) and request.schema:
                    asked = {**request.schema["properties"], prompts.CLAIMS_NOTHING: BOOLEAN}
                    request = replace(request, schema=closed(**asked))
                said = Message(role="assistant", text=call.reply.strip() or prompts.EMPTY_REPLY)
                again = Message(role="user", text=prompts.REPAIR.format(fault=fault))
                request = replace(request, messages=(*request.messages, said, again))
            else:
                sheet.opinions |= {
                    opinion.about: replace(opinion, call=call.id) for opinion in opinions
                }
                return
        raise NoVerdict(f"The critic's reply was malformed, even after a repair: {fault}.")


def _read(call: Call, material: Material, questions: list[Question]) -> list[Opinion]:
    case = material.case
    quotable = material.draft, material.other, case.request, case.context, case.reference
    replies = objects_in(call, questions[0].about, *quotable)
    found = [[_opinion(reply, question) for question in questions] for reply in replies]
    if len({tuple(opinion.ballot for opinion in opinions) for opinions in found}) > 1:
        raise Malformed("it is given twice, with different answers")
    for n, opinion in enumerate(opinions := found[-1]):
        if opinion.about == CLAIMS and not opinion.claims and material.draft.strip():
            if str(replies[-1].get(prompts.CLAIMS_NOTHING)).lower() != "true":
                raise _NoClaims(prompts.NO_CLAIMS)
            opinions[n] = replace(opinion, reason="The critic says that the draft claims nothing.")
        elif questions[n].scope == "conversation":
            opinions[n] = with_turn_named(opinion, material)
    return opinions


def _opinion(reply: Any, question: Question, *, partial: bool = False) -> Opinion:
    about = question.about
    given = reply if about == PICK else reply.get(about) if isinstance(reply, dict) else None
    if not isinstance(given, list if about == CLAIMS else dict):
        raise Malformed(f"it has no answer for {about}")
    if isinstance(given, list):
        claims = list(filter(None, map(_claim, given)))
        if (len(claims) < len(given) and not partial) or (partial and not claims):
            raise Malformed("each claim needs its text, and supported as true or false")
        return Opinion(about=about, claims=tuple(claims))
    field, allowed = {
        GRADE: ("grade", [str(grade) for grade, _ in question.scale]),
        PICK: ("pick", ["a", "b"]),
    }.get(about, ("answer", ["yes", "no"]))
    assert isinstance(given, dict)
    if (value := str(given.get(field)).strip().lower().removesuffix(".0")) not in allowed:
        raise Malformed(f"the {field} for {about} is not one of {', '.join(allowed)}")
    return Opinion(
        about=about,
        value=value,
        reason=_text(given, "reason"),
        quote=_text(given, "quote"),
        fix=_text(given, "fix"),
    )


def _claim(given: object) -> Claim | None:
    if not (isinstance(given, dict) and isinstance(given.get("claim"), str)):
        return None
    # A server that ignores the schema may give the word in quotes.
    if (word := str(given.get("supported")).strip().lower()) not in ("true", "false"):
        return None
    text, evidence = _text(given, "claim"), _text(given, "evidence")
    return Claim(claim=text, supported=word == "true", evidence=evidence)


def _text(given: dict[str, Any], key: str) -> str:
    return encodable(text).strip() if isinstance(text := given.get(key), str) else ""
