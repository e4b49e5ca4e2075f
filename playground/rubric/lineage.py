"""Recognises a criterion or a check across rubric versions."""

from playground.rubric.rubric import Criterion, Rubric


class Lineage:
    """Gives each a lasting identity: by its id, else by its text, else by its position."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, str], str] = {}
        self._last: tuple[Rubric, dict[str, str]] | None = None
        self._criteria: dict[str, dict[int, Criterion]] = {}  # by identity, then by version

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
        # Any two rubrics may share a check, so that counts for criteria only with the same task.
        if self._last:
            last, identities = self._last
            akin = {about[0] for about in found}
            if rubric.name == last.name or (found and rubric.task and rubric.task == last.task):
                akin.add("c")
            for about, was in last.parts.items():
                if about in parts and akin & {"c", about[0]} and not (was.id and parts[about].id):
                    claim(about, identities[about])
        for about, part in parts.items():
            claim(about, f"{version}:{about}")
            for field in ("id", "title"):
                if name := getattr(part, field):
                    self._known[about[0], field, name] = found[about]
        self._last = rubric, found
        for n, criterion in enumerate(rubric.criteria, 1):
            self._criteria.setdefault(found[f"c{n}"], {})[version] = criterion
        whole = ("pass", "grade", "claims")
        return {about: found.get(about, about) for about in (*parts, *whole)}

    def turned(self, identity: str, given: int, now: int) -> bool:
        """Whether the question that a criterion had in one version has a new `expect` now."""
        last = self._last_expect(identity, given, now)
        return bool(last) and last != self._criteria[identity][given].expect

    def in_doubt(self, identity: str, given: int, now: int) -> bool:
        """Whether it has a new wording and a new `expect`: it may ask the opposite, or the same."""
        current = self._criteria.get(identity, {}).get(now)
        return bool(current and self._last_expect(identity, given, now) not in ("", current.expect))

    def _last_expect(self, identity: str, given: int, now: int) -> str:
        """That of the latest version, up to `now`, with the question of the version `given`."""
        asked = self._criteria.get(identity, {})
        if not (then := asked.get(given)):
            return ""
        same = [c for version, c in asked.items() if version <= now and c.question == then.question]
        return same[-1].expect if same else ""
