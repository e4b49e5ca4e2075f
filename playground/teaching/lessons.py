"""Guided exercises. A lesson is a TOML file, and its progress is read from the session."""

import os
from dataclasses import replace
from pathlib import Path

from pydantic import Field, field_validator

from playground import limits
from playground.calibration.report import Report
from playground.calibration.signals import SIGNALS
from playground.cases.case import Case
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, nearest
from playground.files.reading import read_text, shipped
from playground.files.toml import Form, parse_form
from playground.loop.from_user import paste_draft, set_case
from playground.models.providers import stored_model
from playground.models.recorded import RECORDED
from playground.review.kinds import kinds_of
from playground.rubric.hints import hints_for
from playground.rubric.learned import SECTION
from playground.rubric.rubric import Filled, Rubric, parse_rubric
from playground.session.records import (
    Answer,
    Calibration,
    CandidateRubric,
    Critique,
    Holdout,
    Label,
    LessonStart,
    Setup,
)
from playground.session.session import Session
from playground.session.verdict import Verdict
from playground.sets.adding import Source, add_answers, typed_ratings


class Goal(Form):
    """What the session must show. No goal depends on what a model happened to answer."""

    judged: int = 0  # so many drafts have a verdict, under a rubric that meets the next two
    clear_criteria: int = 0
    grounded: bool = False
    written: int = 0  # so many drafts by the author, under a setup that meets the next two
    instruction: bool = False
    prefill: bool = False
    labels: int = 0
    blind_labels: int = 0
    logged: int = 0  # so many answers have come from a log or a table
    kinds: int = 0
    stressed: bool = False
    held_back: bool = False
    searched: bool = False
    report_on: str = ""  # a calibration whose name holds this, and that meets the next two
    pairs: int = 0
    without_signal: str = ""

    @field_validator("without_signal")
    @classmethod
    def _is_a_signal(cls, name: str) -> str:
        if name not in SIGNALS:
            raise ValueError(f"unknown signal '{name}'. {nearest(name, SIGNALS)}")
        return name

    def reached(self, session: Session) -> bool:
        verdicts = [session.verdict_of(critique) for critique in session.all(Critique)]
        sound = [(session.get(Answer, v.critique.answer), v) for v in verdicts if not v.error]
        judged = {d.id for d, verdict in sound if d.origin != "variant" and self._fits(verdict)}
        labelled = [
            session.get(Answer, id) for id in {label.answer for label in session.all(Label)}
        ]
        wants_report = self.report_on or self.pairs or self.without_signal
        return (
            len(judged) >= (self.judged or bool(self.clear_criteria or self.grounded))
            and self._written(session) >= (self.written or self.instruction or self.prefill)
            and sum(bool(session.labels(draft)) for draft in labelled) >= self.labels
            and sum(bool(session.labels(draft, True)) for draft in labelled) >= self.blind_labels
            and sum(each.origin == "log" for each in session.all(Answer)) >= self.logged
            and len(kinds_of(session)) >= self.kinds
            and (not self.stressed or any(draft.note == "injected" for draft, _ in sound))
            and (not self.held_back or any(holdout.held for holdout in session.all(Holdout)))
            and (not self.searched or _has_searched(session))
            and (not wants_report or any(self._shows(session, t) for t in session.all(Calibration)))
        )

    def _fits(self, verdict: Verdict) -> bool:
        criteria = verdict.rubric.criteria
        vague = any(hint.kind == "vague" for criterion in criteria for hint in hints_for(criterion))
        clear = 0 if vague else len({criterion.question for criterion in criteria})
        return clear >= self.clear_criteria and verdict.rubric.grounded >= self.grounded

    def _written(self, session: Session) -> int:
        made = [d for d in session.all(Answer) if d.origin == "author" and d.ending == "complete"]
        setups = [session.get(Setup, draft.setup) for draft in made if draft.setup]
        return sum(
            bool(setup.system or setup.template != "{{task}}") >= self.instruction
            and bool(setup.prefill) >= self.prefill
            for setup in setups
        )

    def _shows(self, session: Session, test: Calibration) -> bool:
        report = Report(session, test)
        fits = self.report_on in report.name and report.pairs.n >= self.pairs
        return fits and not report.error and self.without_signal not in report.signals


class Step(Form):
    say: Filled
    until: Goal

    @field_validator("until")
    @classmethod
    def _asks_something(cls, goal: Goal) -> Goal:
        if not any(goal.model_dump().values()):
            raise ValueError("it needs a goal, such as judged = 1")
        return goal


class Lesson(Form):
    title: Filled
    rubric: Filled  # its sample task is the lesson's
    answers: tuple[str, ...] = ()
    tables: dict[str, str] = Field(default_factory=dict)  # ratings as CSV, by name
    steps: tuple[Step, ...] = Field(min_length=1)
    moral: Filled
    learns: bool = False  # the recording has the features for this lesson's question

    def ratings(self, rubric: Rubric) -> list[Source]:
        return [typed_ratings(text, name, rubric) for name, text in self.tables.items()]

    def step(self, session: Session) -> int:
        """The position of the first step not done, or their number when all are."""
        waiting = (n for n, step in enumerate(self.steps) if not step.until.reached(session))
        return next(waiting, len(self.steps))


def parse_lesson(text: str, source: str = "The lesson") -> Lesson:
    lesson = parse_form(Lesson, text, source)
    lesson.ratings(parse_rubric(lesson.rubric, f"{source}, in its rubric"))
    return lesson


def lesson_files() -> dict[str, Path]:
    """The shipped lessons by number."""
    return {name.split("-")[0]: path for name, path in shipped("lessons").items()}


def read_lesson(name: str) -> str:
    path = lesson_files().get(name) or Path(name)
    if not os.path.isfile(path):
        raise BadInput(f"'{name}' is neither a file nor a lesson. {nearest(name, lesson_files())}")
    parse_lesson(text := read_text(path, limits.RUBRIC), str(path))
    return text


def set_up(opened: OpenSession, text: str) -> None:
    """Lays a lesson out in a new session whose rubric is the lesson's. No model is called.

    In one of our own lessons, a model that is not downloaded gives way to its recording.
    """
    setup = opened.session.setup
    ours = text in map(read_lesson, lesson_files())
    if ours and any(
        stored_model(name, opened.config).download for name in (setup.author, setup.critic)
    ):
        opened.configure(**RECORDED)
    lesson, rubric = parse_lesson(text), opened.session.rubric
    if opened.session.setup.critic == RECORDED["critic"]:
        opened.add(replace(opened.session.setup, id=0, at=None, learns=lesson.learns))
    opened.add(LessonStart(text=text))
    for table in lesson.ratings(rubric):  # first, so that Answers opens on the lesson's drafts
        add_answers(opened, table)
    if rubric.task or lesson.answers:
        case = set_case(opened, Case(task=rubric.task, context=rubric.context))
        for answer in lesson.answers:
            paste_draft(opened, case, answer.strip())


def _has_searched(session: Session) -> bool:
    """Learning alone holds no rows back."""
    taught = any(SECTION.search(each.text) for each in session.all(CandidateRubric))
    return taught or any(holdout.searched for holdout in session.all(Holdout))
