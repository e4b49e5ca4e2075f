"""A session that is in use: each new record is saved, and told to the listeners."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from playground.engine.events import Event, Recorded, Saved
from playground.errors import note
from playground.models.config import Config
from playground.models.providers import canonical, stored_model
from playground.models.settings import given, parse_settings
from playground.rubric.learned import section_of
from playground.rubric.rubric import Rubric, keeping_learned
from playground.session.file import SessionFile
from playground.session.records import Learning, Record, RubricVersion, Settings, Setup
from playground.session.session import Session
from playground.text import encodable

R = TypeVar("R", bound=Record)


class OpenSession:
    def __init__(self, session: Session, file: SessionFile | None, config: Config) -> None:
        self.session, self.file, self.config = session, file, config
        self.listeners: list[Callable[[Event], None]] = []
        self.continued = False  # its rubric and setup were read from a file
        self.watched = True  # someone sees a verdict as it streams, so it is parsed as it comes
        self._noticed: set[str] = set()

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def notice(self, text: str) -> None:
        """A note that is given once in a session, however many calls it concerns."""
        if text not in self._noticed:
            self._noticed.add(text)
            note(text)

    def add(self, record: R) -> R:
        record = self.session.add(record)
        self.save()
        self.emit(Recorded(record))
        return record

    def announce(self, records: Sequence[Record]) -> None:
        """Saves records that were added to the session together, and tells of the last."""
        if records:
            self.save()
            self.emit(Recorded(records[-1]))

    def save(self) -> None:
        if self.file:
            self.file.save_soon(self.session, self._saved, self.watched)

    def _saved(self, records: int, error: str) -> None:
        self.emit(Saved(records, error))
        while self.file and self.file.notes and not error:
            self.notice(self.file.notes.pop(0))

    async def flush(self) -> None:
        """Waits for saving to end, and tries once more if it had failed."""
        if self.file:
            if self.file.error:
                self.save()
            await self.file.flush()

    async def secure(self, more: int = 0) -> str:
        """Waits until all is on disk. Says why no calls that add `more` bytes may start, if so."""
        if not self.file:
            return ""
        if self.file.saved < (records := len(self.session.records)):
            self.save()
            await self.file.flush(records)
        return self.file.trouble or self.file.lacks_room(more)

    def save_as(self, path: Path) -> None:
        """Saves to another file from now on."""
        file = SessionFile(path)
        file.hold()
        if self.file:
            self.file.release()
        self.file = file
        self.save()

    def use_rubric(self, rubric: Rubric) -> None:
        if rubric.text != self.session.rubric.text:
            self.keep_learned()
            self.add(RubricVersion(text=rubric.text))

    def use_edit(self, rubric: Rubric) -> None:
        """An editor does not show what was learned. It stays for each unchanged criterion."""
        self.use_rubric(keeping_learned(rubric, self.session.rubric))

    def keep_learned(self) -> None:
        """A refit is not stored each time, since the labels can give it again."""
        if self.session.taught:
            self.add(Learning(text=section_of(self.session.rubric.learned)))

    def configure(self, settings: Sequence[str] = (), /, **changes: str | None) -> None:
        if (
            setup := changed_setup(self.session.setup, self.config, changes, settings)
        ) is not self.session.setup:
            self.add(setup)


def changed_setup(
    setup: Setup,
    config: Config,
    changes: dict[str, str | None],
    settings: Sequence[str] = (),
    opening: bool = False,
) -> Setup:
    """A new record with these changes, or the same one if they change nothing.

    A role gets the config file's settings with a new model, and when `opening` the session.
    """
    values: dict[str, Any] = {
        field: canonical(value, config, field)
        if field in ("author", "critic")
        else encodable(value)
        for field, value in changes.items()
        if value is not None
    }
    for role in {"author", "critic"} & set(values):
        if values[role] == stored_model(getattr(setup, role), config).name:
            del values[role]  # a session may have stored the same model under another spelling
    for role in ("author", "critic"):
        swapped = role in values or not setup.id
        kept = {} if role in values else given(getattr(setup, f"{role}_settings"))
        if swapped or opening:
            kept |= stored_model(values.get(role, getattr(setup, role)), config).configured
        wanted = Settings(**kept | parse_settings(settings)[role])
        values[f"{role}_settings"] = None if wanted == Settings() else wanted
    if all(getattr(setup, field) == value for field, value in values.items()):
        return setup
    return replace(setup, id=0, at=None, **values)
