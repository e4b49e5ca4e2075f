"""Runs a calibration: takes in the ratings, and asks the critic for what is missing."""

from collections.abc import Container
from dataclasses import replace
from functools import partial

from playground.calibration.items import (
    Item,
    calibration_of,
    entries_of,
    items_of,
    picks_of,
    row_answer_of,
    set_name,
)
from playground.calibration.ratings import Source, add_ratings, current_sets
from playground.calibration.report import Report
from playground.calibration.rows import rating_columns
from playground.cases.columns import USUAL_NAMES, Columns
from playground.critic.judging import ask_critic, is_current, judge_draft, method_for
from playground.critic.method import Method
from playground.critic.questions import AnswerSheet, Material, NoAnswer, Question, require_fit
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.rubric.rubric import NO_RUBRIC, Rubric, parse_rubric
from playground.session.records import Calibration, Draft, Label, Rater, Row, RowAnswer
from playground.session.session import Session
from playground.text import one_line


def defaults_of(sources: list[Source]) -> tuple[Rubric, str | None]:
    """The rubric and critic to use if none is given: those of the first session file."""
    sessions = [each.content for each in sources if isinstance(each.content, Session)]
    if not sessions:
        return parse_rubric(NO_RUBRIC), None
    return sessions[0].rubric, sessions[0].setup.critic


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


def sets_from(engine: Engine, sources: list[Source]) -> tuple[int, ...]:
    """Adds the sources as sets. The session's own file stands for the sets that it has."""
    session = engine.session
    here = engine.file.path.resolve() if engine.file else None
    if any(source.path and source.path.resolve() == here for source in sources):
        if len(sources) > 1:
            raise BadInput("The session being continued cannot be mixed with other files.")
        last = session.all(Calibration)[-1:]
        rated = tuple(each.id for each in current_sets(session)) if session.all(Rater) else ()
        collections = last[0].collections if last else rated
    else:
        collections = ()
        for source in sources:
            collections += (add_ratings(engine, source, beside=collections).id,)
    return collections


def calibration_from(
    engine: Engine,
    sources: list[Source],
    critic: str | None,
    long_words: int | None,
) -> Calibration:
    session = engine.session
    for source in sources:
        if isinstance(source.content, Columns) and not session.all(Label):
            require_ratings(source.content)
    if not (critic or engine.continued) and (theirs := defaults_of(sources)[1]):
        session.add(replace(session.setup, id=0, at=None, critic=theirs))
    collections = sets_from(engine, sources)
    test = calibration_of(session, collections, recorded=not critic, long_words=long_words)
    report = Report(session, test)
    if not any(item.votes for item in report.every) and not report.pair_rows:
        raise BadInput(
            f"There is no rating in {report.name}: its human columns are empty, or unused."
        )
    return test


def _own_questions(engine: Engine, test: Calibration, row: Row) -> list[tuple[Method, Question]]:
    """What is asked of a row that has a question of its own. A pair is asked in both orders."""
    session = engine.session
    if row.by_rubric or row.draft is None:
        return []
    rubric = session.rubric_at(test.rubric)
    drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
    first = Material(rubric.persona, session.case_of(drafts[0]), drafts[0].text)
    method = partial(method_for, engine, test.critic)
    if row.kind == "criterion":
        return [(method(first), Question("c1", row.criterion, "yes"))]
    if row.kind == "claims":
        return [(method(first), Question("claims"))]
    standards = [
        f"- {c.question} (A good answer gets {c.expect}.)"
        for c in session.rubric_for(drafts[0], test.rubric).criteria
    ]
    question = Question("pick", row.criterion or "\n".join(standards))
    orders = drafts, drafts[::-1]
    return [(method(replace(first, draft=a.text, other=b.text)), question) for a, b in orders]


def _outdated(engine: Engine, test: Calibration, row: Row) -> bool:
    for swapped, (method, question) in enumerate(_own_questions(engine, test, row)):
        found = row_answer_of(engine.session, test, row, bool(swapped))
        if found and found.answer and found.answer.key not in method.keys(question):
            return True
    return False


def rows_to_judge(
    engine: Engine,
    test: Calibration,
    fresh: bool = False,
    drafts: Container[int | None] | None = None,
) -> list[Row]:
    """The rated rows that still need the critic. Refuses a row that cannot be judged."""
    session, waiting = engine.session, []
    for rows in entries_of(session, test):
        row = rows[0]
        if (test.recorded and row.recorded) or (drafts is not None and row.draft not in drafts):
            continue
        if row.kind == "pair":
            due = fresh or None in picks_of(session, test, row)
        else:
            rated = [i for i in items_of(session, test, rows) if i.votes and not i.is_example]
            _require_scale(session, test, rated)
            due = any(
                fresh
                or (not is_current(engine, item.verdict) if item.verdict else item.judge is None)
                for item in rated
            )
        if due or _outdated(engine, test, row):
            _require_material(session, test, row)
            waiting.append(row)
    return waiting


def _where(session: Session, row: Row) -> str:
    return f"{set_name(session, (row.collection,) if row.collection else ())}, {row.name}"


def _require_scale(session: Session, test: Calibration, items: list[Item]) -> None:
    scale = session.rubric_at(test.rubric).scale
    for item in items:
        if item.about != "grade":
            continue
        if not scale:
            raise BadInput(
                f"{_where(session, item.row)}: the ratings are grades, "
                "so they need a rubric with a [scale]."
            )
        if outside := [v.value for v in item.votes if not min(scale) <= v.value <= max(scale)]:
            raise BadInput(
                f"{_where(session, item.row)}, column human: {outside[0]:g} is outside "
                f"the rubric's scale of {min(scale)} to {max(scale)}."
            )


def _require_material(session: Session, test: Calibration, row: Row) -> None:
    rubric, whole = session.rubric_at(test.rubric), row.by_rubric
    if row.draft is None:
        wanted = "columns answer_a and answer_b" if row.kind == "pair" else "column answer"
        raise BadInput(
            f"{_where(session, row)}: the critic has nothing to judge without the {wanted}."
        )
    if whole and rubric.text == NO_RUBRIC:
        raise BadInput(f"{_where(session, row)}: a pass or a fail needs a rubric. Give --rubric.")
    if whole:
        require_fit(rubric, session.case_of(session.get(Draft, row.draft)), _where(session, row))
    needs_context = row.kind == "claims"
    if needs_context and not session.case_of(session.get(Draft, row.draft)).context:
        raise BadInput(
            f"{_where(session, row)}, column context: it is empty, and grounding needs it."
        )


async def judge_rows(
    engine: Engine, test: Calibration, rows: list[Row], fresh: bool = False
) -> None:
    async def judge(row: Row) -> None:
        if row.by_rubric and row.draft:
            draft = engine.session.get(Draft, row.draft)
            await judge_draft(
                engine, draft, critic=test.critic, version=test.rubric, fresh=fresh, advice=False
            )
        asked = RowAnswer(row=row.id, rubric=test.rubric, critic=test.critic)
        for swapped, (method, question) in enumerate(_own_questions(engine, test, row)):
            record, sheet = replace(asked, swapped=bool(swapped)), AnswerSheet()
            try:
                await ask_critic(
                    engine,
                    test.critic,
                    method.material,
                    [replace(question, wants_why=False)],
                    sheet,
                    fresh,
                )
            except NoAnswer as failure:
                votes = tuple(answer for answer in sheet.answers.values() if answer.votes)
                engine.add(
                    replace(record, error=str(failure), spare=votes, calls=tuple(sheet.calls))
                )
            else:
                engine.add(replace(record, answer=sheet.answers[question.about]))

    await run_batch(engine, rows, judge, test.critic)


async def run_calibration(
    engine: Engine, test: Calibration, rows: list[Row], fresh: bool = False
) -> Calibration:
    """Judges the rows from `rows_to_judge`. The test is recorded even if it is stopped."""
    try:
        await judge_rows(engine, test, rows, fresh)
    finally:
        test = engine.add(replace(test, error=engine.cut_short))
    return test
