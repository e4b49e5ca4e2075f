"""The errors that users see, each with a sentence that says what to do."""

import difflib
from collections.abc import Iterable


class BadInput(ValueError):
    """A file, a name or a value that is refused before any model is called."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name closest to a wrong one."""
    names = list(valid)
    if close := difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}."
