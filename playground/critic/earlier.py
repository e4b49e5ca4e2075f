"""Finds the opinions that sessions stored in formats 1 and 2, under the keys of that time."""

import hashlib
import json
from dataclasses import replace

from playground.critic.prompts import checker, large, small
from playground.critic.questions import Material, Question
from playground.engine.engine import Engine
from playground.models.local.weights import SMOLLM2
from playground.models.model import Model
from playground.models.settings import settings_words
from playground.session.records import Address, Answer, Call, Critique, Opinion
from playground.text import digest

_LARGE = "CRITIC QUESTIONS CRITERION CRITERION_SHAPE CLAIMS CLAIM_SHAPE GRADE GRADE_SHAPE PAIR"
_SMALL = "QUESTION STATEMENT AGAINST_REFERENCE CLAIM GRADE_SCRIPT PAIR_SCRIPT BACKGROUND"
_CHECKER = "CHECK_REPLY CHECK_TURN CHECK_ANSWER CHECK_STATEMENT CHECK_CLAIM CHECK_GRADE CHECK_PAIR"
_HELP = repr([large.GUIDANCE, large.EXAMPLE, small.NOTE])
_TURNS = repr([large.CONVERSATION, large.TURN, small.ODDS_CONVERSATION, small.ODDS_TURN])


def _wording(model: Model) -> str:
    way = (small, _SMALL) if model.is_small else (large, _LARGE)
    prompts, names = way if model.writes else (checker, _CHECKER)
    return repr([getattr(prompts, name) for name in names.split()])


def earlier_opinion(
    engine: Engine, critic: str, material: Material, question: Question
) -> Opinion | None:
    """Some of those keys name no address. Such an opinion counts at the first that asks for it."""
    if not engine.session.migrated or question.scope != "answer":
        return None
    model, settings = engine.model(critic), engine.settings("critic", critic)
    material = material.without_case() if question.draft_only else material
    case, asked = material.case, b""
    if question.own:
        seen = [material.judge_prompt(question.own.prompt)]
    else:
        seen = [_wording(model), material.persona or large.ROLE, case.task, case.context]
        seen += [case.reference, material.draft.strip(), material.other.strip()]
        seen += [_TURNS, case.request] if case.messages else []
        parts = [
            question.about.rstrip("0123456789"),
            question.text,
            question.expect,
            question.scale,
        ]
        helped = [_HELP, question.guidance, [example.model_dump() for example in question.examples]]
        asked = json.dumps([*parts, *(helped if any(helped[1:]) else ())]).encode()
    seen += filter(
        None, [settings_words(replace(settings, temperature=settings.temperature or None))]
    )
    name = "local" if model.name == f"local:{SMOLLM2}" else model.name
    for address in (model.address, ""):
        key = hashlib.sha256(json.dumps([name, address, *seen]).encode())
        key = hashlib.sha256(key.digest() + asked) if asked else key
        if found := engine.session.opinions.get(key.hexdigest()[:24]):
            return found if address or _is_first_address(engine, model) else None
    return _without_background(engine, model, material, question) if model.is_small else None


def _is_first_address(engine: Engine, model: Model) -> bool:
    if model.on_this_machine:
        return True
    here = Address(model=model.name, digest=digest(model.address)[:12])
    known = (each for each in engine.session.all(Address) if each.model == model.name)
    return (next(known, None) or engine.add(here)).digest == here.digest


def _without_background(
    engine: Engine, model: Model, material: Material, question: Question
) -> Opinion | None:
    """In format 1, a small critic was shown the draft and the question alone."""
    session, asked = (
        engine.session,
        small.QUESTION.turn.format(material.draft.strip(), question.text),
    )
    if material.case.messages or question.guidance or question.examples or not material.record.id:
        return None
    role = material.persona or small.ODDS_ROLE
    answers = session.of(Answer, material.record.id)
    for opinion in (o for a in answers for c in session.of(Critique, a.id) for o in c.opinions):
        call = session.get(Call, opinion.call) if opinion.call else None
        same = (
            call
            and call.messages[-1].text == asked
            and call.system == f"{role} {small.QUESTION.rules}"
        )
        if call and same and engine.model(call.model).name == model.name:
            return opinion
    return None
