"""Who is in the room. A name belongs to whoever holds the code with which it was first given."""

import hashlib
import unicodedata

from playground.calibration.raters import rater_of
from playground.engine.open_session import OpenSession
from playground.errors import BadInput
from playground.session.records import Label, Rater
from playground.text import plain_marks

MOST_RATERS, LONGEST_NAME = 1000, 40
# Joiners and marks of direction: Persian, Indic scripts and emoji are written with them.
_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d\u200e\u200f"))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _as_seen(name: str) -> str:
    return " ".join(plain_marks(name).casefold().split())


class Names:
    def __init__(self, opened: OpenSession) -> None:
        self._opened = opened
        self._names = {rater.digest: rater.name for rater in opened.session.all(Rater)}

    @property
    def all(self) -> list[str]:
        return list(self._names.values())

    def of(self, key: str) -> str:
        return self._names.get(_digest(key), "")

    def add(self, key: str, name: str) -> None:
        name, session = unicodedata.normalize("NFKC", " ".join(name.split())), self._opened.session
        plain = name.translate(_JOINERS).isprintable() and _as_seen(name)
        if len(name) > LONGEST_NAME or not plain:
            raise BadInput(f"A name is up to {LONGEST_NAME} plain characters.")
        imported = {rater_of(session, label) for label in session.all(Label) if label.imported}
        if _as_seen(name) in map(_as_seen, [*self.all, *imported]):
            raise BadInput(
                "Someone has that name. If it is you, use your code. If not, add an initial."
            )
        if len(self._names) >= MOST_RATERS:
            raise BadInput("The room is full.")
        self._names[_digest(key)] = self._opened.add(Rater(name=name, digest=_digest(key))).name
