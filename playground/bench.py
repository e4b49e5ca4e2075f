"""The workbench: one session, its file, the models, and whoever listens."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from playground import limits
from playground.budget import Budget
from playground.config import Config, load_config
from playground.errors import BadInput
from playground.events import Event, Notice, Recorded, Status
from playground.models import names
from playground.models.local.weights import Weights
from playground.models.pool import Pool
from playground.records import Record, RubricVersion, Setup, Task
from playground.rubric.form import NO_RUBRIC, Rubric, format_named
from playground.session import Session
from playground.session_file import SessionFile, new_path
from playground.session_format import load_session
from playground.text import encodable

R = TypeVar("R", bound=Record)
T = TypeVar("T")
JOBS = 8


@dataclass
class Pace:
    """How hard one model may be pressed, learnt from its refusals."""

    allowed: float = float("inf")
    running: int = 0
    not_before: float = 0
    shut_out: int = 0
    given_up: str = ""  # why a batch stopped calling it


class Bench:
    def __init__(self, session: Session, file: SessionFile | None, config: Config) -> None:
        self.session, self.file, self.config = session, file, config
        self.pool = Pool(config)
        self.pool.status = lambda text: self.emit(Status(text))
        self.listeners: list[Callable[[Event], None]] = []
        self.budget: Budget | None = None
        self.jobs = JOBS
        self.paces: dict[str, Pace] = {}  # only while a batch runs
        self.batches = 0
        self._noticed: set[str] = set()

    @classmethod
    def open(
        cls,
        path: Path | None = None,
        rubric: Rubric | None = None,
        *,
        save: bool = True,
        **setup: str | None,
    ) -> Self:
        """Continues the session at the path, or starts one. Nothing is written until a step."""
        config = load_config()
        continuing = path is not None and os.path.exists(path)
        if not continuing and rubric is None:
            raise BadInput(
                "There is no rubric: give --rubric NAME or FILE, or a --session with one."
            )
        file = SessionFile(path or new_path(rubric.name if rubric else "")) if save else None
        try:
            if file and path:
                file.hold()
            session = load_session(path) if path and continuing else Session()
            if file and path:
                file.saved = len(session.records)
            if rubric and (not continuing or rubric.text != session.rubric.text):
                session.add(RubricVersion(text=rubric.text))
            base = session.setup if continuing else _first_setup(config, setup)
            if (wanted := _changed(base, config, setup)) is not base or not continuing:
                session.add(wanted)
        except BadInput:
            if file:
                file.release()
            raise
        return cls(session, file, config)

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def notice(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            self.emit(Notice(text))

    def add(self, record: R) -> R:
        record = self.session.add(record)
        self.save()
        self.emit(Recorded(record))
        return record

    def save(self) -> None:
        if self.file:
            self.file.save_soon(self.session, self.emit)

    def save_as(self, path: Path) -> None:
        """Goes on in another file, as when this one cannot be written."""
        file = SessionFile(path)
        file.hold()
        if self.file:
            self.file.release()
        self.file = file
        self.save()

    def use_rubric(self, rubric: Rubric) -> None:
        if rubric.text != self.session.rubric.text:
            self.add(RubricVersion(text=rubric.text))

    def configure(self, **changes: str | None) -> None:
        if (setup := _changed(self.session.setup, self.config, changes)) is not self.session.setup:
            self.add(setup)

    def require_trusted(self, **named: str | None) -> None:
        """Where nobody is asked first, a session alone cannot pick weights to fetch or load."""
        configured = self.config.author, self.config.critic
        for role, given in named.items():
            name = getattr(self.session.setup, role)
            if given or not name.startswith("local:") or name in configured:
                continue
            if (weights := Weights.named(name)).needs_download or not weights.repo:
                raise BadInput(f"The session's {role} is {name}: to use it, name it with --{role}.")

    def set_budget(self, dollars: float | None, *models: str) -> None:
        budget = None if dollars is None else Budget(dollars, self.config)
        if budget:
            for model in models:
                budget.require_price(model)
        self.budget = budget

    def set_task(self, text: str, context: str = "", format: str = "") -> Task:
        """The task to judge by the rubric in force, which is refused if it could not be."""
        limits.TEXT.check(encodable(text).strip(), "The task")
        limits.TEXT.check(context := encodable(context).strip(), "The context")
        require_context(self.session.rubric, Task(text=text, context=context))
        known = len(self.session.records)
        if (task := self.keep_task(text, context, format)).id > known:
            self.emit(Recorded(task))
        return task

    def keep_task(self, text: str, context: str, format: str) -> Task:
        """The session's task with this content, added if it is new. No view moves to it."""
        task = Task(
            text=encodable(text).strip(),
            context=encodable(context).strip(),
            format=format_named(format),
        )
        same = (t for t in reversed(self.session.tasks) if replace(t, id=0, at=None) == task)
        if not (kept := next(same, None)):
            kept = self.session.add(task)
            self.save()
        return kept

    async def each(
        self, items: Iterable[T], work: Callable[[T], Awaitable[object]], *models: str
    ) -> None:
        """Works through the items, `jobs` at a time, on these models or else the critic."""
        queue = iter(items)
        # A local model takes one call at a time, so items begun together would all finish late.
        serial = all(map(names.is_local, models or [self.session.setup.critic]))

        async def worker() -> None:
            for item in queue:
                await work(item)
                await asyncio.sleep(0)  # reused answers never wait, and the screen must not starve

        self.batches += 1
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(1 if serial else self.jobs):
                    group.create_task(worker())
        except* BadInput as errors:
            raise errors.exceptions[0] from None
        finally:
            self.batches -= 1
            if not self.batches:
                self.paces.clear()

    async def close(self) -> None:
        try:
            if self.file:
                if self.file.error:
                    self.save()
                await self.file.flush()
                self.file.release()
        finally:
            await self.pool.close()


def require_context(rubric: Rubric, task: Task) -> None:
    """Refuses a task that the rubric could not judge."""
    if rubric.text == NO_RUBRIC and not task.context:
        raise BadInput("This session has no rubric yet: give --rubric, or press r in the app.")
    if rubric.grounded and not task.context:
        whose = f"'{task.name}'" if task.name else "The task"
        raise BadInput(
            f"{whose} has no context, and the rubric is grounded: add a context to check "
            "the claims against."
        )


def _first_setup(config: Config, given: dict[str, str | None]) -> Setup:
    named = {role: name for role in ("author", "critic") if (name := given.get(role))}
    author, critic = names.defaults(config.model_copy(update=named))
    return Setup(author=author, critic=critic)


def _changed(setup: Setup, config: Config, changes: dict[str, str | None]) -> Setup:
    """The same setup where nothing changes, else a new record."""
    values = {
        field: names.canonical(value, config) if field in ("author", "critic") else encodable(value)
        for field, value in changes.items()
        if value is not None
    }
    if all(getattr(setup, field) == value for field, value in values.items()):
        return setup
    return replace(setup, id=0, at=None, **values)
