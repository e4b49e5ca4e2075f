"""What the core tells whoever listens: the app, a command, or a test. A replay says the same."""

from dataclasses import dataclass

from playground.session.records import Critique, Record


@dataclass(frozen=True)
class Recorded:
    record: Record


@dataclass(frozen=True)
class Writing:
    """The author's text so far. It starts again if the call is retried."""

    case: int
    parent: int | None
    model: str
    text: str = ""
    thinking: bool = False


@dataclass(frozen=True)
class Judging:
    """A critique so far, not yet in the session."""

    critique: Critique
    thinking: bool = False


@dataclass(frozen=True)
class Status:
    """A passing state, such as a download or a countdown. Empty text ends it."""

    text: str


@dataclass(frozen=True)
class Progress:
    """How many items of a batch are done."""

    done: int
    total: int


@dataclass(frozen=True)
class Saved:
    records: int
    error: str = ""


Event = Recorded | Writing | Judging | Status | Progress | Saved
