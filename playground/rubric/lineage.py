"""Recognises a criterion or a check across rubric versions."""

from playground.rubric.form import Rubric


class Lineage:
    """Gives each a lasting identity: by its id, else by its text, else by its position."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, str], str] = {}
        self._last: tuple[Rubric, dict[str, str]] | None = None
        self._senses: dict[str, dict[int, bool]] = {}  # by identity, then by version
        self._wordings: dict[tuple[str, str], tuple[str, bool]] = {}  # the first expect and sense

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
        # Any two rubrics may share a check, so that says nothing of their criteria.
        if self._last:
            last, identities = self._last
            akin = {about[0] for about in found} | set("ck" * (rubric.name == last.name))
            for about, was in last.parts.items():
                if about in parts and akin & {"c", about[0]} and not (was.id and parts[about].id):
                    claim(about, identities[about])
        for about, part in parts.items():
            claim(about, f"{version}:{about}")
            for field in ("id", "title"):
                if name := getattr(part, field):
                    self._known[about[0], field, name] = found[about]
        self._last = rubric, found
        self._note_senses(rubric, found, version)
        whole = ("pass", "grade", "claims")
        return {about: found.get(about, about) for about in (*parts, *whole)}

    def _note_senses(self, rubric: Rubric, identities: dict[str, str], version: int) -> None:
        for n, criterion in enumerate(rubric.criteria, 1):
            senses = self._senses.setdefault(identity := identities[f"c{n}"], {})
            latest = next(reversed(senses.values()), False)
            wording = identity, criterion.question
            expect, sense = self._wordings.setdefault(wording, (criterion.expect, latest))
            senses[version] = sense != (expect != criterion.expect)

    def turned(self, identity: str, one: int, other: int) -> bool:
        """Whether the answer that meets a criterion in one version misses it in the other.

        It does where `expect` alone has changed. A question reworded with it keeps its sense.
        """
        senses = self._senses.get(identity, {})
        return one in senses and other in senses and senses[one] != senses[other]
