"""Judges a draft: checks first, then whatever the critic has not been asked before."""

import asyncio
from dataclasses import replace
from functools import partial

from playground.critic import by_schema
from playground.critic.by_checker import ByChecker
from playground.critic.by_jury import ByJury
from playground.critic.by_odds import ByOdds
from playground.critic.by_schema import BySchema
from playground.critic.method import Method
from playground.critic.questions import (
    AnswerSheet,
    Material,
    NoAnswer,
    Question,
    questions_of,
    require_fit,
)
from playground.engine.engine import Engine
from playground.engine.events import Judging
from playground.models import names
from playground.models.protocol import ModelError
from playground.rubric.checks.base import CheckResult
from playground.rubric.rubric import NO_RUBRIC, Rubric
from playground.session.records import CaseRecord, Critique, Draft, Ending
from playground.session.verdict import Verdict

METHODS: tuple[type[Method], ...] = (ByChecker, ByOdds, BySchema)  # the first that fits is used


async def run_checks(rubric: Rubric, draft: Draft, case: CaseRecord) -> tuple[CheckResult, ...]:
    def run() -> tuple[CheckResult, ...]:
        return tuple(check.run(draft.text, case.format) for check in rubric.checks)

    return await asyncio.to_thread(run) if rubric.checks else ()


def method_for(engine: Engine, critic: str, material: Material) -> Method:
    """The way to ask this critic or, for what it cannot read, a stand-in that needs no download."""
    model = engine.model(critic)
    if model.members:
        return ByJury(engine, critic, material, partial(method_for, engine, material=material))
    method = next(kind for kind in METHODS if kind.fits(model))(engine, critic, material)
    if method.needs_stand_in and not engine.model(model.stand_in).download:
        return method_for(engine, model.stand_in, material)
    return method


async def ask_critic(
    engine: Engine,
    critic: str,
    material: Material,
    questions: list[Question],
    sheet: AnswerSheet,
    fresh: bool = False,
) -> None:
    """Fills the sheet, or raises NoAnswer."""
    method = method_for(engine, critic, material)
    if engine.model(critic).size_is_unknown and not all(map(method.stored, questions)):
        try:  # how it is asked depends on its size, which the download shows
            await engine.pool.fetch(critic)
        except ModelError as error:
            raise NoAnswer(str(error)) from None
        method = method_for(engine, critic, material)
    if method.critic != critic and questions:
        engine.notice(
            f"{names.short(critic)} cannot read code or a long draft, so "
            f"{names.short(method.critic)} "
            "judges those. It says yes too easily: prefer checks, or a larger critic."
        )
    await method.answer(questions, sheet, fresh)
    answers = (sheet.answers[q.about] for q in questions if q.threshold is not None)
    if any(answer.probability is None and not answer.votes for answer in answers):
        engine.notice(f"{names.short(critic)} gives no odds, so a threshold has no effect.")


class _Live(AnswerSheet):
    def __init__(self, engine: Engine, critique: Critique) -> None:
        super().__init__()
        self._engine, self._start = engine, critique
        self._shown: Judging | None = None

    @property
    def critique(self) -> Critique:
        return replace(self._start, answers=tuple(self.answers.values()), calls=tuple(self.calls))

    def changed(self, thinking: bool = False) -> None:
        if (event := Judging(self.critique, thinking)) != self._shown:
            self._shown = event
            self._engine.emit(event)


async def judge_draft(
    engine: Engine,
    draft: Draft,
    *,
    critic: str = "",
    version: int = 0,
    fresh: bool = False,
    advice: bool = True,
) -> Verdict:
    """Judges by the rubric and the critic in force as it starts, unless others are named."""
    session = engine.session
    version, critic = version or session.version, critic or session.setup.critic
    rubric, case = session.rubric_at(version), session.case_of(draft)
    require_fit(rubric, case)
    if rubric.text == NO_RUBRIC:
        engine.notice("This session has no rubric, so only the claims are checked.")
    rubric = session.rubric_for(draft, version)
    checks = await run_checks(rubric, draft, case)
    found = _Live(engine, Critique(draft=draft.id, rubric=version, critic=critic, checks=checks))

    def record(ending: Ending = "complete", error: str = "") -> Verdict:
        # Half a critique is no verdict. Its answers are kept apart, to be reused.
        critique = replace(found.critique, ending=ending, error=error)
        if error:
            spare = tuple(a for a in critique.answers if a.key and (a.votes or not a.reused))
            critique = replace(critique, answers=(), spare=spare)
        return session.verdict_of(engine.add(critique))

    # A variant is there to test the critic, so the critic sees it even after a veto.
    if Verdict(rubric, found.critique).vetoed and draft.origin != "variant":
        return record()
    if unchecked := [check.message for check in checks if check.cause == "unchecked"]:
        return record("error", unchecked[0])
    questions = [
        q if advice else replace(q, wants_advice=False, wants_why=False)
        for q in questions_of(rubric)
    ]
    try:
        await ask_critic(
            engine, critic, Material(rubric.persona, case, draft.text), questions, found, fresh
        )
    except NoAnswer as failure:
        return record(failure.ending, str(failure))
    except asyncio.CancelledError:
        record("cancelled", "Stopped before the critic finished.")
        raise
    return record()


def is_current(engine: Engine, verdict: Verdict) -> bool:
    """Whether its critic, asked again, would get the same prompt at the same address."""
    critique, rubric = verdict.critique, verdict.rubric
    draft = engine.session.get(Draft, critique.draft)
    material = Material(rubric.persona, engine.session.case_of(draft), draft.text)
    method = method_for(engine, critique.critic, material)
    keys = {answer.about: answer.key for answer in critique.answers}
    asked = (question for question in questions_of(rubric) if question.about in keys)
    return not verdict.error and all(keys[q.about] in method.keys(q) for q in asked)


async def verdict_in_force(
    engine: Engine, draft: Draft, *, fresh: bool = False, advice: bool = True
) -> Verdict:
    """The draft's verdict by the rubric and the critic in force, judged only if it has none."""
    verdict = engine.session.verdict(draft)
    if fresh or verdict is None or not is_current(engine, verdict):
        verdict = await judge_draft(engine, draft, fresh=fresh, advice=advice)
    while not verdict.error and engine.session.verdict(draft) is not verdict:
        verdict = await judge_draft(engine, draft, advice=advice)  # one of them changed meanwhile
    return verdict


async def calls_needed(engine: Engine, drafts: list[Draft], version: int = 0) -> tuple[int, int]:
    """How many calls it would take to judge these drafts now, and about how many prompt tokens."""
    session, calls, tokens = engine.session, 0, 0
    critic = session.setup.critic
    for draft in drafts:
        case, rubric = session.case_of(draft), session.rubric_for(draft, version)
        method = method_for(engine, critic, Material(rubric.persona, case, draft.text))
        if not (asking := [q for q in questions_of(rubric) if not method.stored(q)]):
            continue
        checks = await run_checks(rubric, draft, case)
        if not Verdict(rubric, Critique(draft=0, rubric=0, critic="", checks=checks)).vetoed:
            calls += method.calls_for(asking)
            tokens += by_schema.build_request(method.material, asking).estimated_tokens
    return calls, tokens
