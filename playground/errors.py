"""What users are told about their input: refusals, and notes on how it was read."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Iterator


class BadInput(ValueError):
    """A file, a name or a value that is refused before any model is called."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name closest to a wrong one."""
    names = list(valid)
    if close := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}."


_listeners: list[Callable[[str], object]] = []


def note(text: str) -> None:
    """Tells the user how something was read, or that it is not used. The work goes on."""
    if _listeners:
        _listeners[-1](text)
    else:
        import logging

        logging.getLogger("playground").warning(text)


@contextlib.contextmanager
def notes_to(listener: Callable[[str], object]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
