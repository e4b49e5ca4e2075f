"""Plays a session back as the events of a live run, with no model."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from playground.engine.events import Event, Judging, Recorded, Writing
from playground.errors import BadInput, nearest
from playground.files.reading import shipped
from playground.models import names
from playground.session.reading import load_session
from playground.session.records import (
    Answer,
    Call,
    CaseChosen,
    CaseRecord,
    Critique,
    Label,
    Record,
    RubricVersion,
    Setup,
    SignOff,
    Stop,
)
from playground.session.session import Session

PREFIX = "demo-"  # in a checkout, the user's own sessions lie beside the shipped ones
FIRST = "mended-draft"  # the one to offer first
LONGEST_WAIT, LONGEST_STREAM = 1.0, 6.0  # seconds
Cue = tuple[float, Event]  # how long to wait, and then what happens


def recordings() -> dict[str, Path]:
    found = sorted(shipped("sessions").items(), key=lambda each: each[0] != PREFIX + FIRST)
    return {name.removeprefix(PREFIX): path for name, path in found if name.startswith(PREFIX)}


def open_recording(name: str | Path) -> Session:
    """A session by its path, or a shipped recording by its name."""
    if os.path.isfile(name) or Path(name).suffix:
        return load_session(name)
    if not (path := recordings().get(str(name).lower().removeprefix(PREFIX))):
        advice = nearest(str(name), recordings())
        raise BadInput(f"'{name}' is neither a file nor a shipped recording. {advice}")
    return load_session(path)


def models_in(session: Session) -> str:
    called = [call.model for call in session.all(Call)]
    full = (names.short(name).removeprefix("local:") for name in called)
    return " and ".join(dict.fromkeys(full)) or "no model"


def describe(session: Session) -> str:
    return f"{session.rubric.name}, recorded with {models_in(session)}"


class Recording:
    """A session cut into steps, each of which ends on something that shows in the panes."""

    def __init__(self, session: Session) -> None:
        self.session = session
        opening = max(session.all(RubricVersion)[0].id, session.all(Setup)[0].id)
        self.ends = [opening]  # how many records there are after each step
        for record in session.records[opening:]:
            if self._shows(record):
                self.ends.append(record.id)
            elif record.id == self.ends[-1] + 1 and isinstance(
                record, Stop if self.steps else CaseRecord
            ):
                self.ends[-1] = record.id
        # A task that was typed last and never run would end it on empty panes.
        end = next(
            r.id for r in reversed(session.records) if not isinstance(r, CaseRecord | CaseChosen)
        )
        self.ends[-1 if self.steps else len(self.ends) :] = [max(end, self.ends[-1])]

    @property
    def steps(self) -> int:
        return len(self.ends) - 1

    def _shows(self, record: Record) -> bool:
        if type(record) is Critique or isinstance(record, Label):
            blind = isinstance(record, Label) and record.blind
            return not blind and self._shows(self.session.get(Answer, record.answer))
        if isinstance(record, Answer):
            return record.origin != "variant" and self.session.case_of(record).collection is None
        return type(record) in (RubricVersion, Setup, SignOff)

    def after(self, step: int) -> Session:
        """A new session with the records up to the end of this step."""
        return self.until(self.ends[step])

    def until(self, records: int) -> Session:
        session = Session()
        for record in self.session.records[:records]:
            session.add(record)
        return session

    def cues(self, step: int) -> Iterator[Cue]:
        """The events that lead from the step before to this one."""
        for record in self.session.records[self.ends[step - 1] : self.ends[step]]:
            if isinstance(record, Answer) and record.call and self._shows(record):
                yield from _writing(record, self.session.get(Call, record.call))
            elif type(record) is Critique and self._shows(record):
                yield from self._judging(record)
            yield 0, Recorded(record)

    def _judging(self, critique: Critique) -> Iterator[Cue]:
        asked = [opinion for opinion in critique.opinions if not opinion.reused]
        seconds = sum(self.session.get(Call, call).seconds for call in critique.calls)
        each = min(LONGEST_WAIT, LONGEST_STREAM / max(1, len(asked)), seconds / max(1, len(asked)))
        known = tuple(opinion for opinion in critique.opinions if opinion.reused)
        for n in range(len(asked) + 1) if asked else ():
            yield each if n else 0, Judging(replace(critique, id=0, opinions=(*known, *asked[:n])))


def _writing(draft: Answer, call: Call) -> Iterator[Cue]:
    start = Writing(draft.case, draft.parent, call.model, thinking=bool(call.thinking))
    yield 0, start
    waited = max(0, call.first_token or 0)
    ends = [word.end() for word in re.finditer(r"\S+", draft.text)]
    ends = ends[:: len(ends) // 150 + 1]
    each = min(LONGEST_STREAM, max(0, call.seconds - waited)) / max(1, len(ends))
    for n, end in enumerate(ends):
        yield each if n else min(waited, LONGEST_WAIT), replace(start, text=draft.text[:end])
