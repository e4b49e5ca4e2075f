"""Recognises a criterion or a check across rubric versions."""

from playground.rubric.form import Rubric


class Lineage:
    """Gives each a lasting identity: by its id, else by its text, else by its position."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, str], str] = {}
        self._last: tuple[Rubric, dict[str, str]] | None = None

    def follow(self, rubric: Rubric, version: int) -> dict[str, str]:
        """The identity of each finding of the next version, by its `about`."""
        parts = rubric.parts
        found: dict[str, str] = {}

        def claim(about: str, identity: str | None) -> None:
            if identity and about not in found and identity not in found.values():
                found[about] = identity

        for field in ("id", "title"):
            for about, part in parts.items():
                claim(about, self._known.get((about[0], field, getattr(part, field))))
        # Position means nothing in another rubric altogether: a new name, and nothing in common.
        if self._last and (found or rubric.name == self._last[0].name):
            for about, was in self._last[0].parts.items():
                if about in parts and not (was.id and parts[about].id):
                    claim(about, self._last[1][about])
        for about, part in parts.items():
            claim(about, f"{version}:{about}")
            for field in ("id", "title"):
                if name := getattr(part, field):
                    self._known[about[0], field, name] = found[about]
        self._last = rubric, found
        return found | {about: about for about in ("pass", "grade", "claims")}
