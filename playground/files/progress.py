"""Tells whoever watches how far a large file has been read."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

from playground.limits import MB

Advance = Callable[[float], object]  # takes the share that is done, from 0 to 1
Watcher = Callable[[str], AbstractContextManager[Advance]]  # takes the file's name
_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def reading_shown_by(watcher: Watcher | None) -> Iterator[None]:
    token = _WATCHER.set(watcher)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def watched(name: str, size: int) -> AbstractContextManager[Advance]:
    watcher = _WATCHER.get()
    return watcher(name) if watcher and size > 10 * MB else contextlib.nullcontext(lambda _: None)
