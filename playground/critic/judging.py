"""Judges an answer: checks first, then whatever the critic has not been asked before."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from playground.cases.turns import assistant_turns
from playground.critic import by_schema
from playground.critic.by_checker import ByChecker
from playground.critic.by_decision import ByDecision
from playground.critic.by_jury import ByJury
from playground.critic.by_odds import ByOdds
from playground.critic.by_schema import BySchema
from playground.critic.method import Method
from playground.critic.questions import (
    Material,
    NoVerdict,
    Question,
    Sheet,
    Why,
    material_of,
    questions_of,
    require_fit,
)
from playground.engine.engine import Engine
from playground.engine.events import Judging
from playground.engine.jobs import Price
from playground.models import names
from playground.models.protocol import ModelError, Usage
from playground.rubric.checks.base import CheckResult
from playground.rubric.points import CLAIMS, PICK, QUESTION, Point
from playground.rubric.rubric import NO_RUBRIC, Rubric
from playground.session.records import Answer, CaseRecord, Critique, Ending, PointCritique
from playground.session.session import Session
from playground.session.verdict import Verdict

OPINION = 100  # tokens that a critic is expected to write on a question
# The first that fits is used.
METHODS: tuple[type[Method], ...] = (ByDecision, ByChecker, ByOdds, BySchema)


async def run_checks(rubric: Rubric, answer: Answer, case: CaseRecord) -> tuple[CheckResult, ...]:
    def run() -> tuple[CheckResult, ...]:
        turns = assistant_turns(case, answer.text, answer.steps)
        return tuple(check.run_on(turns, answer.text, case.format) for check in rubric.checks)

    return await asyncio.to_thread(run) if rubric.checks else ()


def method_for(engine: Engine, critic: str, material: Material) -> Method:
    model = engine.model(critic)
    if model.members:
        return ByJury(engine, critic, material, partial(method_for, engine, material=material))
    return next(kind for kind in METHODS if kind.fits(model))(engine, critic, material)


async def ask_critic(
    engine: Engine,
    critic: str,
    material: Material,
    questions: list[Question],
    sheet: Sheet,
    fresh: bool = False,
) -> None:
    """Fills the sheet, or raises NoAnswer."""
    await engine.pool.look_up(critic)
    method = method_for(engine, critic, material)
    if engine.model(critic).size_is_unknown and not all(map(method.stored, questions)):
        try:  # how it is asked depends on its size, which the download shows
            await engine.pool.fetch(critic)
        except ModelError as error:
            raise NoVerdict(str(error)) from None
        method = method_for(engine, critic, material)
    await method.fill(questions, sheet, fresh)
    opinions = (sheet.opinions[q.about] for q in questions if q.threshold is not None)
    if any(opinion.probability is None and not opinion.votes for opinion in opinions):
        engine.notice(f"{names.short(critic)} gives no odds, so a threshold has no effect.")


class _Live(Sheet):
    def __init__(self, engine: Engine, critique: Critique) -> None:
        super().__init__()
        self._engine, self._start = engine, critique
        self._shown: Judging | None = None

    @property
    def critique(self) -> Critique:
        return replace(self._start, opinions=tuple(self.opinions.values()), calls=tuple(self.calls))

    def changed(self, thinking: bool = False) -> None:
        if isinstance(self._start, PointCritique):  # no screen shows it as it comes
            return
        if (event := Judging(self.critique, thinking)) != self._shown:
            self._shown = event
            self._engine.emit(event)


async def _fill(
    engine: Engine, found: _Live, material: Material, questions: list[Question], fresh: bool
) -> Critique:
    """Asks, and records the critique however that ends."""

    def record(ending: Ending = "complete", error: str = "") -> Critique:
        # Half a critique is no verdict. Its opinions are kept apart, to be reused.
        critique = replace(found.critique, ending=ending, error=error)
        if error:
            spare = tuple(a for a in critique.opinions if a.key and (a.votes or not a.reused))
            critique = replace(critique, opinions=(), spare=spare)
        return engine.add(critique)

    try:
        await ask_critic(engine, found.critique.critic, material, questions, found, fresh)
    except NoVerdict as failure:
        return record(failure.ending, str(failure))
    except asyncio.CancelledError:
        record("cancelled", "Stopped before the critic finished.")
        raise
    return record()


async def judge_answer(
    engine: Engine,
    answer: Answer,
    *,
    critic: str = "",
    version: int = 0,
    fresh: bool = False,
    advice: bool = True,
    quotes: bool = False,
) -> Verdict:
    """Judges by the current rubric and critic as it starts, unless others are named.

    Advice, which comes with quotes, costs a small critic more calls. So do `quotes` for misses.
    """
    session = engine.session
    version, critic = version or session.version, critic or session.setup.critic
    rubric, case = session.rubric_at(version), session.case_of(answer)
    require_fit(rubric, case, steps=answer.steps)
    if rubric.text == NO_RUBRIC:
        engine.notice("This session has no rubric, so only the claims are checked.")
    rubric = session.rubric_for(answer, version)
    checks = await run_checks(rubric, answer, case)
    start = Critique(answer=answer.id, rubric=version, critic=critic, checks=checks)
    # A variant is there to test the critic, so the critic sees it even after a veto.
    vetoed = Verdict(rubric, start).vetoed and answer.origin != "variant"
    error = next((check.message for check in checks if check.cause == "not run"), "")
    if error and not vetoed:
        return session.verdict_of(engine.add(replace(start, ending="error", error=error)))
    if vetoed or not rubric.asks_critic:
        return session.verdict_of(engine.add(start))
    wanted: Why = "always" if advice else "misses" if quotes else "never"
    questions = [
        replace(q, wants_advice=advice and q.wants_advice, wants_why=wanted)
        for q in questions_of(rubric)
    ]
    material = material_of(session, answer, rubric)
    verdict = session.verdict_of(
        await _fill(engine, _Live(engine, start), material, questions, fresh)
    )
    if rubric.learned and not (
        verdict.error or verdict.whole or any(each.ratings for each in verdict.critique.opinions)
    ):
        engine.notice(
            "What the rubric has learned is not used: it belongs to another critic or another "
            "wording. `playground align` learns it again from the ratings."
        )
    return verdict


def own_question(session: Session, answer: Answer, version: int) -> tuple[Material, Question]:
    """What is asked of an answer whose rating needs none of the rubric. In a pair it is slot A."""
    rubric, about = session.rubric_for(answer, version), session.own_point(answer)
    material = material_of(session, answer, rubric)
    if about == QUESTION:
        return material, Question(
            Point.criterion(0), material.record.question, "yes", wants_why="never"
        )
    if about == CLAIMS:
        return material, Question(CLAIMS, wants_why="never")
    standards = (f"- {c.question} (A good answer gets {c.expect}.)" for c in rubric.criteria)
    asked = material.record.columns.get("criterion", "").strip() or "\n".join(standards)
    return replace(material, other=session.pair_of(answer)[1].text), Question(PICK, asked)


async def judge_own_point(
    engine: Engine, answer: Answer, critic: str, version: int, fresh: bool = False
) -> None:
    material, question = own_question(engine.session, answer, version)
    about = engine.session.own_point(answer) or question.about
    start = PointCritique(answer=answer.id, rubric=version, critic=critic, about=about)
    await _fill(engine, _Live(engine, start), material, [question], fresh)


def is_current(engine: Engine, critique: Critique) -> bool:
    """Whether its critic, asked again, would get the same prompt at the same address."""
    session, answer = engine.session, engine.session.get(Answer, critique.answer)
    if critique.error or not critique.opinions:
        return not critique.error
    if isinstance(critique, PointCritique):
        material, *questions = own_question(session, answer, critique.rubric)
    else:
        rubric = session.verdict_of(critique).rubric
        material, questions = material_of(session, answer, rubric), [*questions_of(rubric)]
    method = method_for(engine, critique.critic, material)
    keys = {opinion.about: opinion.key for opinion in critique.opinions}

    def holds(question: Question) -> bool:
        key = keys.get(question.about)
        return key == method.key(question) or (
            session.migrated and method.holds_earlier(question, key)
        )

    return all(holds(each) and not method.lacks_features(each) for each in questions)


async def current_verdict(
    engine: Engine,
    answer: Answer,
    *,
    fresh: bool = False,
    advice: bool = True,
    quotes: bool = False,
) -> Verdict:
    """The answer's verdict by the current rubric and critic, judged only if it has none."""
    verdict = engine.session.verdict(answer)
    if fresh or verdict is None or not is_current(engine, verdict.critique):
        verdict = await judge_answer(engine, answer, fresh=fresh, advice=advice, quotes=quotes)
    while not verdict.error and engine.session.verdict(answer) is not verdict:
        verdict = await judge_answer(engine, answer, advice=advice)  # one of them changed meanwhile
    return verdict


def price_of_asking(
    engine: Engine, material: Material, questions: list[Question], fresh: bool = False
) -> Price:
    """About what the current critic costs for those of the questions that are not stored."""
    critic = engine.model(engine.session.setup.critic)
    method = method_for(engine, engine.session.setup.critic, material)
    if not (asking := [q for q in questions if fresh or not method.stored(q)]):
        return Price()
    tokens = by_schema.build_request(material, asking).estimated_tokens
    return Price.of(critic, method.calls_for(asking), Usage(tokens, OPINION * len(asking)))


async def price_of_judging(
    engine: Engine, answers: Iterable[Answer], version: int = 0, fresh: bool = False
) -> Price:
    session, total = engine.session, Price()
    for answer in answers:
        if not (rubric := session.rubric_for(answer, version)).asks_critic:
            continue
        material = material_of(session, answer, rubric)
        if (price := price_of_asking(engine, material, questions_of(rubric), fresh)).calls:
            checks = await run_checks(rubric, answer, material.record)
            if not Verdict(rubric, Critique(answer=0, rubric=0, critic="", checks=checks)).vetoed:
                total += price
    return total
