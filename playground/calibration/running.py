"""Runs a calibration: takes in the ratings, and asks the critic for what is missing."""

from collections.abc import Awaitable, Callable, Container
from dataclasses import replace
from functools import partial

from playground.calibration.items import (
    Item,
    calibration_of,
    critique_alone,
    entries_of,
    items_of,
    recorded_on,
)
from playground.calibration.report import Report
from playground.cases.columns import USUAL_NAMES, Columns
from playground.critic.judging import (
    is_current,
    judge_answer,
    judge_own_point,
    own_question,
    price_of_asking,
    price_of_judging,
)
from playground.critic.questions import require_fit, require_variables
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.engine.jobs import Identity, Price
from playground.errors import BadInput
from playground.rubric.points import CLAIMS, GRADE, PICK
from playground.rubric.rubric import NO_RUBRIC
from playground.session.records import Answer, Calibration, Critique, Label
from playground.session.session import Session
from playground.sets.adding import Source, add_sources, defaults_of
from playground.sets.members import set_name
from playground.sets.rows import rating_columns
from playground.text import one_line


def require_ratings(columns: Columns) -> None:
    table, known = columns.table, {"human", "first", "answer_a", *USUAL_NAMES["answer_a"]}
    if not any(column in known or column.startswith("human.") for column in table.columns):
        likely = [column for column in rating_columns(columns) if column != "judge"]
        raise BadInput(
            f"{table.name} has no column human, only: {one_line(', '.join(table.columns))}. Map "
            "one "
            f"with --column human={likely[0] if len(likely) == 1 else 'NAME'}, or rate the "
            "answers in the app."
        )


def calibration_from(
    engine: Engine,
    sources: list[Source],
    critic: str | None,
    long_words: int | None,
) -> Calibration:
    session = engine.session
    for source in sources:
        if isinstance(source.content, Columns) and all(x.imported for x in session.all(Label)):
            require_ratings(source.content)
    if not (critic or engine.continued) and (theirs := defaults_of(sources)[1]):
        session.add(replace(session.setup, id=0, at=None, critic=theirs))
    collections = add_sources(engine, sources)
    test = calibration_of(session, collections, recorded=not critic, long_words=long_words)
    report = Report(session, test)
    if not any(item.votes for item in report.every) and not report.pair_items:
        raise BadInput(
            f"There is no rating in {report.name}: its human columns are empty, or unused."
        )
    return test


class Calibrating:
    """The job of judging the rated answers that still need the critic, or only some `answers`."""

    def __init__(
        self,
        engine: Engine,
        test: Calibration,
        fresh: bool = False,
        answers: Container[int] | None = None,
    ) -> None:
        self.engine, self.test, self._fresh = engine, test, fresh
        self.whole: list[Answer] = []  # to be judged by the rubric
        self.alone: list[Answer] = []  # to be asked their own question
        session = engine.session
        for alike in entries_of(session, test):
            answer = alike[0]
            if recorded_on(session, test, answer) or not (answers is None or answer.id in answers):
                continue
            items = items_of(session, test, alike)
            rated = [i for i in items if (i.votes or i.point == PICK) and not i.is_example]
            for item in rated:
                _require_scale(session, test, item)
            if any(
                i.by_rubric and self._due(i.verdict.critique if i.verdict else None) for i in rated
            ):
                _require_material(session, test, answer, by_rubric=True)
                self.whole.append(answer)
            both = (
                session.pair_of(answer) or [answer] if any(not i.by_rubric for i in rated) else []
            )
            if due := [each for each in both if self._due(critique_alone(session, test, each))]:
                _require_material(session, test, answer, by_rubric=False)
                self.alone += due
        if self.whole:
            require_variables(
                session.rubric_at(test.rubric), list(map(session.case_of, self.whole))
            )

    def _due(self, critique: Critique | None) -> bool:
        return self._fresh or not (critique and is_current(self.engine, critique))

    @property
    def models(self) -> dict[str, list[str]]:
        rubrics = (self.engine.session.rubric_for(each, self.test.rubric) for each in self.whole)
        asks = self.alone or any(rubric.asks_critic for rubric in rubrics)
        return {"critic": [self.test.critic]} if asks else {}

    @property
    def identity(self) -> Identity:
        return Identity(self.test.collections, "calibrate", self._fresh)

    async def plan(self) -> Price:
        price = await price_of_judging(self.engine, self.whole, self.test.rubric, self._fresh)
        for answer in self.alone:
            material, question = own_question(self.engine.session, answer, self.test.rubric)
            price += price_of_asking(self.engine, material, [question], self._fresh)
        return price

    async def judge(self) -> None:
        engine, critic, version = self.engine, self.test.critic, self.test.rubric
        whole = partial(
            judge_answer, engine, critic=critic, version=version, fresh=self._fresh, advice=False
        )
        work: list[Callable[[], Awaitable[object]]] = [partial(whole, each) for each in self.whole]
        work += (
            partial(judge_own_point, engine, each, critic, version, self._fresh)
            for each in self.alone
        )
        await run_batch(engine, work, lambda step: step(), critic)

    async def run(self) -> None:
        """The test is recorded even if it is stopped."""
        try:
            await self.judge()
        finally:
            self.test = self.engine.add(replace(self.test, error=self.engine.cut_short))


def where_is(session: Session, answer: Answer) -> str:
    collection = session.case_of(answer).collection
    return f"{set_name(session, [collection] if collection else [])}, {session.name_of(answer)}"


def _require_scale(session: Session, test: Calibration, item: Item) -> None:
    if item.point != GRADE:
        return
    scale, where = session.rubric_at(test.rubric).scale, where_is(session, item.answer)
    if not scale:
        raise BadInput(f"{where}: the ratings are grades, so they need a rubric with a [scale].")
    if outside := [v.value for v in item.votes if not min(scale) <= v.value <= max(scale)]:
        raise BadInput(
            f"{where}, column human: {outside[0]:g} is outside the rubric's scale of "
            f"{min(scale)} to {max(scale)}."
        )


def _require_material(session: Session, test: Calibration, answer: Answer, by_rubric: bool) -> None:
    rubric, case, where = (
        session.rubric_at(test.rubric),
        session.case_of(answer),
        where_is(session, answer),
    )
    if not answer.has_text:
        wanted = "columns answer_a and answer_b" if answer.slot else "column answer"
        raise BadInput(f"{where}: the critic has nothing to judge without the {wanted}.")
    if by_rubric and rubric.text == NO_RUBRIC:
        raise BadInput(
            f"{where}: a pass or a fail needs a rubric. Give --rubric, or have `playground align` "
            "make one from these ratings."
        )
    if by_rubric:
        require_fit(rubric, case, where, answer.steps)
    elif session.own_point(answer) == CLAIMS and not case.sources(answer.steps):
        raise BadInput(f"{where}, column context: it is empty, and grounding needs it.")
