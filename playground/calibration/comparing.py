"""Puts each rating beside what a judge said, and asks the critic for what is missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from playground.bench import Bench
from playground.calibration.ratings import own_row
from playground.critic.judging import hear, judge_draft, stands
from playground.critic.questions import Findings, Hearing, NoAnswer, Question
from playground.errors import BadInput
from playground.labels import said
from playground.records import Answer, Calibration, Collection, Draft, Row, RowAnswer, Task
from playground.rubric.form import NO_RUBRIC, Criterion
from playground.session import Session
from playground.text import word_count
from playground.verdict import GROUNDED, Verdict


@dataclass(frozen=True)
class Item:
    """A person's rating and the judge's. Either may be missing."""

    row: Row
    about: str  # `pass`, `grade`, or the identity of a criterion
    question: str  # empty for a rating of the whole answer
    human: float | None
    judge: float | None
    words: int | None
    seen: bool = False  # the person had the verdict in view
    verdict: Verdict | None = None
    answer: Answer | None = None
    error: str = ""
    expect: str = ""  # for a criterion of the rubric's, where 1 means met

    @property
    def gap(self) -> float:
        return (self.judge or 0) - (self.human or 0)

    @property
    def key(self) -> tuple[object, ...]:
        return self.row.id, self.row.draft, self.about, self.seen


def rows_of(session: Session, collections: tuple[int, ...]) -> list[Row]:
    """The rows of these sets. Those of a test set, or of none, are the drafts that were written."""
    rows: list[Row] = []
    for collection in collections or (None,):
        if collection and session.get(Collection, collection).kind == "ratings":
            rows += session.of(Row, collection)
        else:
            drafts = (d for task in session.of(Task, collection) for d in session.rounds(task.id))
            rows += (own_row(draft) for draft in drafts if draft.ending == "complete")
    return rows


def set_name(session: Session, collections: tuple[int, ...]) -> str:
    return (
        " + ".join(session.get(Collection, c).name for c in collections) or "this session's drafts"
    )


def now(
    session: Session, collections: tuple[int, ...], recorded: bool, long_words: int | None = None
) -> Calibration:
    """The test of a set against the rubric and the critic in force, not yet recorded."""
    return Calibration(
        collections=collections,
        rubric=session.version,
        critic=session.setup.critic,
        recorded=recorded and any(row.recorded for row in rows_of(session, collections)),
        long_words=long_words,
    )


def _row_answer(
    session: Session, test: Calibration, row: Row, swapped: bool = False
) -> RowAnswer | None:
    wanted = test.rubric, test.critic, swapped
    found = (
        a
        for a in reversed(session.of(RowAnswer, row.id))
        if (a.rubric, a.critic, a.swapped) == wanted
    )
    return next(found, None)


def items_of(session: Session, test: Calibration, row: Row) -> Iterator[Item]:
    """A row's own rating and the labels on its draft. With neither, one item with no rating."""
    draft = session.get(Draft, row.draft) if row.draft else None
    words = word_count(draft.text) if draft and row.words is None else row.words
    about = "grade" if row.kind == "grade" else "pass"
    given: dict[tuple[str, bool], float | None] = {}  # by identity, and whether seen
    if draft:
        for blind in (True, False):
            labels = session.labels(draft, blind, test.rubric)
            given |= {(identity, not blind): label.value for identity, label in labels.items()}
    if row.human is not None or not given:
        given[about, False] = row.human
    rubric = session.rubric_at(test.rubric)
    abouts = {identity: about for about, identity in session.identities(test.rubric).items()}
    for (identity, seen), human in given.items():
        question = {"criterion": row.criterion, "claims": GROUNDED}.get(row.kind, "")
        item = Item(row, identity, question, human, None, words, seen)
        if test.recorded and row.recorded:
            yield replace(item, judge=row.judge if identity == about else None)
        elif question:
            found = _row_answer(session, test, row)
            answer = found.answer if found else None
            met = answer and (
                answer.value == "yes" if answer.value else all(c.supported for c in answer.claims)
            )
            yield replace(
                item,
                judge=None if met is None else int(bool(met)),
                answer=answer,
                error=found.error if found else "",
            )
        elif identity in abouts:  # a label on a criterion that is gone says nothing of this rubric
            point = abouts[identity]
            verdict = session.verdict(draft, test.rubric, test.critic) if draft else None
            part = rubric.parts.get(point)
            error = verdict and (verdict.error or "A check vetoed it first." * verdict.vetoed)
            yield replace(
                item,
                question=part.title if part else GROUNDED * (point == "claims"),
                judge=said(verdict, point) if verdict else None,
                verdict=verdict,
                expect=part.expect if isinstance(part, Criterion) else "",
                error=error or "",
            )


def picks_of(session: Session, test: Calibration, row: Row) -> tuple[int | None, int | None]:
    """The slot picked in the first order, and in the swapped one."""
    if test.recorded and row.recorded:
        return row.first, row.second
    found = [_row_answer(session, test, row, swapped) for swapped in (False, True)]
    first, second = (int(a.answer.value == "b") if a and a.answer else None for a in found)
    return first, second


def _hearings(bench: Bench, test: Calibration, row: Row) -> list[tuple[Hearing, Question]]:
    """What is asked of a row that has a question of its own. A pair is heard in both orders."""
    session = bench.session
    if row.by_rubric or row.draft is None:
        return []
    rubric = session.rubric_at(test.rubric)
    drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
    first = Hearing(
        test.critic, rubric.persona, session.task_of(drafts[0]), drafts[0].text, bench.config
    )
    if row.kind == "criterion":
        return [(first, Question("c1", row.criterion, "yes"))]
    if row.kind == "claims":
        return [(first, Question("claims"))]
    standards = [f"- {c.question} (A good answer gets {c.expect}.)" for c in rubric.criteria]
    question = Question("pick", row.criterion or "\n".join(standards))
    orders = drafts, drafts[::-1]
    return [(replace(first, draft=a.text, other=b.text), question) for a, b in orders]


def _outdated(bench: Bench, test: Calibration, row: Row) -> bool:
    for swapped, (hearing, question) in enumerate(_hearings(bench, test, row)):
        found = _row_answer(bench.session, test, row, bool(swapped))
        if found and found.answer and hearing.outdates(found.answer, question):
            return True
    return False


def rows_to_judge(bench: Bench, test: Calibration, fresh: bool = False) -> list[Row]:
    """The rated rows that the critic has yet to judge. Refuses any that it could not."""
    session, waiting = bench.session, []
    for row in rows_of(session, test.collections):
        if test.recorded and row.recorded:
            continue
        if row.kind == "pair":
            due = fresh or None in picks_of(session, test, row)
        else:
            rated = [item for item in items_of(session, test, row) if item.human is not None]
            _require_scale(session, test, rated)
            due = any(
                fresh or (not stands(bench, item.verdict) if item.verdict else item.judge is None)
                for item in rated
            )
        if due or _outdated(bench, test, row):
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
        if not min(scale) <= (item.human or 0) <= max(scale):
            raise BadInput(
                f"{_where(session, item.row)}, column human: {item.human:g} is outside "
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
    needs_context = row.kind == "claims" or (whole and rubric.grounded)
    if needs_context and not session.task_of(session.get(Draft, row.draft)).context:
        raise BadInput(
            f"{_where(session, row)}, column context: it is empty, and grounding needs it."
        )


async def judge_rows(
    bench: Bench,
    test: Calibration,
    rows: list[Row],
    *,
    fresh: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    session, done = bench.session, 0

    async def judge(row: Row) -> None:
        nonlocal done
        if row.by_rubric and row.draft:
            draft = session.get(Draft, row.draft)
            await judge_draft(
                bench, draft, critic=test.critic, version=test.rubric, fresh=fresh, advice=False
            )
        asked = RowAnswer(row=row.id, rubric=test.rubric, critic=test.critic)
        for swapped, (hearing, question) in enumerate(_hearings(bench, test, row)):
            record, found = replace(asked, swapped=bool(swapped)), Findings()
            try:
                await hear(bench, hearing, [question], found, fresh)
            except NoAnswer as failure:
                bench.add(replace(record, error=str(failure)))
            else:
                bench.add(replace(record, answer=found.answers[question.about]))
        progress(done := done + 1, len(rows))

    progress(0, len(rows))
    await bench.each(rows, judge)
