"""Keeps a session on disk: by appending, and by one running copy at a time."""

import asyncio
import math
import os
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from playground import limits
from playground.errors import BadInput
from playground.files.writing import append_to_file, keep_beside, make_ignored_folder, write_file
from playground.session.records import Record
from playground.session.session import Session
from playground.session.texts import Texts
from playground.session.writing import FORMAT, HEADER, dump_record

if TYPE_CHECKING:
    from playground.session.reading import Stored

if TYPE_CHECKING:
    import filelock

FOLDER = Path("sessions")
FEW_RECORDS = 200  # up to this many, writing at once is quicker than waiting for a thread
OnSaved = Callable[[int, str], None]  # how many records are on disk, and the error if any


def new_path(title: str) -> Path:
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:30].strip("-") or "session"
    return FOLDER / f"{datetime.now():%Y-%m-%d-%H%M%S}-{slug}-{os.urandom(2).hex()}.toml"


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = 0  # how many records are on disk
        self.error = ""
        self.notes: list[str] = []  # for the user, about files that were put beside this one
        self._size = 0  # the bytes that those records take, or 0 if the file must be written anew
        self._stored: Stored | None = None  # what was read, until the first write
        self._texts = Texts()
        self._unwritten: list[bytes] = []  # the records after those saved, as TOML
        self._lock: filelock.BaseFileLock | None = None
        self._saving: asyncio.Task[None] | None = None
        self._written = asyncio.Event()

    def continue_from(self, stored: "Stored") -> None:
        self.saved, self._stored = len(stored.session.records), stored

    def hold(self) -> None:
        """Takes the file for this copy. The system lets go of it if the process dies."""
        import filelock

        if self._lock:
            return
        target = self.path.resolve()
        lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), thread_local=False)
        try:
            if target.parent.name == FOLDER.name:
                make_ignored_folder(target.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() and not os.access(target, os.W_OK):
                raise BadInput(f"{self.path} is read-only: copy it, and continue the copy.")
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise BadInput(
                f"{self.path} is open in another running copy: close that one first."
            ) from None
        except OSError as error:
            raise BadInput(f"Cannot save the session as {self.path}: {error.strerror}.") from None
        self._lock = lock

    @property
    def trouble(self) -> str:
        """Why the answer to another call might not be kept, if there is a reason."""
        if self.error:
            return f"The session cannot be saved, so no model is called. {self.error}"
        for limit, size in ((limits.SESSION, self._size), (limits.PROMPTS, self._texts.joined)):
            if size > limit.size * 0.9:
                return f"The session is nearly at {limit}, so no model is called: start a new one."
        return ""

    def lacks_room(self, more: int) -> str:
        if self._size + more > limits.SESSION.size:
            return f"The answers would pass {limits.SESSION}, so nothing was sent: send fewer rows."
        return ""

    @property
    def saving(self) -> bool:
        return self._saving is not None and not self._saving.done()

    def save_soon(self, session: Session, done: OnSaved, watched: bool) -> None:
        """`watched` says that a stream may be on screen, which must never wait for the disk."""
        if not self.saving and self.saved < len(session.records):
            self._saving = asyncio.create_task(self._save(session, done, watched))

    async def _save(self, session: Session, done: OnSaved, watched: bool) -> None:
        while self.saved < (wanted := len(session.records)):
            try:
                if watched or self._stored or wanted - self.saved > FEW_RECORDS:
                    await asyncio.to_thread(self._write, session.records, wanted)
                else:
                    self._write(session.records, wanted)
            except BadInput as error:
                self.error = str(error)
            except Exception as error:  # a fault of ours must not leave `flush` waiting
                self.error = f"Cannot write {self.path}: {error!r}."
            else:
                self.saved, self.error = wanted, ""
            written, self._written = self._written, asyncio.Event()
            written.set()
            done(self.saved, self.error)
            if self.error:
                return

    def _write(self, records: list[Record], wanted: int) -> None:
        self.hold()
        try:
            if self._stored:
                self._prepare(self._stored)
                self._stored = None
            if not (self._size and self.path.is_file() and self.path.stat().st_size == self._size):
                self._size, self._texts, self._unwritten = 0, Texts(), []
            first = len(self._unwritten) + (self.saved if self._size else 0)
            self._unwritten += (dump_record(each, self._texts) for each in records[first:wanted])
            data = b"".join(self._unwritten if self._size else [HEADER, *self._unwritten])
            for limit, size in (
                (limits.SESSION, self._size + len(data)),
                (limits.PROMPTS, self._texts.joined),
            ):
                if size > limit.size:
                    raise limit.refusal(str(self.path))
            if self._size:
                append_to_file(self.path, data)
            else:
                write_file(self.path, data, private=True)
        except OSError as error:
            raise BadInput(f"Cannot write {self.path}: {error.strerror}.") from None
        self._size, self._unwritten = self._size + len(data), []

    def _prepare(self, stored: "Stored") -> None:
        """Before the first write to a file that was read: keeps what that write would replace."""
        if stored.format < FORMAT:
            copy = keep_beside(self.path, f"format-{stored.format}", self.path.read_bytes())
            self.notes.append(
                f"The session moves to format {FORMAT}. The old file is kept as {copy}."
            )
            return
        if stored.torn:
            copy = keep_beside(self.path, "torn", stored.torn)
            self.notes.append(f"The record that was cut off is kept in {copy}.")
            os.truncate(self.path, stored.size)
        self._size, self._texts = stored.size, Texts(stored.texts)
        self._texts.joined = stored.joined

    async def flush(self, records: float = math.inf) -> None:
        """Waits until so many records are on disk, or all of them, or until saving has failed."""
        while self.saving and self.saved < records:
            await self._written.wait()

    def release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None
