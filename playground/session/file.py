"""Keeps a session on disk: whole, off the event loop, and by one running copy at a time."""

import asyncio
import os
import re
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from playground import limits
from playground.errors import BadInput
from playground.files.writing import write_file
from playground.session.format import HEADER, dump_record
from playground.session.session import Session

if TYPE_CHECKING:
    import filelock

FOLDER = Path("sessions")


def new_path(title: str) -> Path:
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:30].strip("-") or "session"
    return FOLDER / f"{datetime.now():%Y-%m-%d-%H%M%S}-{slug}-{os.urandom(2).hex()}.toml"


class SessionFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = 0  # how many records are on disk
        self.error = ""
        self._size = 0
        self._dumped: list[bytes] = []
        self._lock: filelock.BaseFileLock | None = None
        self._saving: asyncio.Task[None] | None = None
        self._hurry = asyncio.Event()

    def hold(self) -> None:
        """Takes the file for this copy. The system lets go of it if the process dies."""
        import filelock

        if self._lock:
            return
        target = self.path.resolve()
        lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), thread_local=False)
        try:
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
    def full(self) -> bool:
        """Whether a few more steps could take the file past the size that can be opened."""
        return self._size > limits.SESSION.size * 0.9

    @property
    def saving(self) -> bool:
        return self._saving is not None and not self._saving.done()

    def save_soon(self, session: Session, done: Callable[[int, str], None]) -> None:
        if not self.saving:
            self._saving = asyncio.create_task(self._save(session, done))

    async def _save(self, session: Session, done: Callable[[int, str], None]) -> None:
        while self.saved < (wanted := len(session.records)):
            started = time.monotonic()
            try:
                await asyncio.to_thread(self._write, session, wanted)
            except BadInput as error:
                self.error = str(error)
                done(self.saved, self.error)
                return
            self.saved, self.error = wanted, ""
            done(wanted, "")
            if wanted < len(session.records):
                # In a batch, steps pile up meanwhile, so saving takes a fixed share of the time.
                rest = asyncio.create_task(self._hurry.wait())
                await asyncio.wait([rest], timeout=min(2, 4 * (time.monotonic() - started)))
                rest.cancel()

    def _write(self, session: Session, records: int) -> None:
        self.hold()
        for record in session.records[len(self._dumped) : records]:
            self._dumped.append(dump_record(record))
            self._size += len(self._dumped[-1])
        if self._size + len(HEADER) > limits.SESSION.size:
            raise limits.SESSION.refusal(str(self.path))
        write_file(self.path, HEADER, *self._dumped)

    async def flush(self) -> None:
        """Waits until everything is on disk, or saving has failed."""
        if self._saving:
            self._hurry.set()
            await asyncio.shield(self._saving)
            self._hurry.clear()

    def release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None
