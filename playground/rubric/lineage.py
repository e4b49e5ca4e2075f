"""Recognises a criterion or a check across rubric versions."""

from dataclasses import dataclass

from playground.rubric.points import (
    UNNUMBERED,
    Point,
)
from playground.rubric.rubric import Criterion, Rubric


@dataclass(frozen=True)
class Reading:
    """How a yes or a no that was given under one rubric version counts under another."""

    flipped: bool = False  # what was met is now missed
    unclear: str = ""  # the question as it was, if the new one may ask the same or the opposite


class Lineage:
    """Gives each a lasting identity: by its id, else by its text, else by its position."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, str], str] = {}
        self._last: tuple[Rubric, dict[Point, str]] | None = None
        self._criteria: dict[str, dict[int, Criterion]] = {}  # by identity, then by version
        self._settled: dict[tuple[str, str], list[tuple[int, bool]]] = {}

    def follow(self, rubric: Rubric, version: int, current: bool = True) -> dict[Point, str]:
        """The identity of each finding of the next version, by its `about`."""
        parts = rubric.parts
        found: dict[Point, str] = {}

        def claim(about: Point, identity: str | None) -> None:
            if identity and about not in found and identity not in found.values():
                found[about] = identity

        for field in ("id", "title"):
            for about, part in parts.items():
                claim(about, self._known.get((about.kind, field, getattr(part, field))))
        # Position means nothing in another rubric altogether: a new name, and nothing in common.
        # Any two rubrics may share a check, so that counts for criteria only with the same task.
        if self._last:
            last, identities = self._last
            akin = {about.kind for about in found}
            if rubric.name == last.name or (found and rubric.task and rubric.task == last.task):
                akin.add("criterion")
            for about, was in last.parts.items():
                if (
                    about in parts
                    and akin & {"criterion", about.kind}
                    and not (was.id and parts[about].id)
                ):
                    claim(about, identities[about])
        for about, part in parts.items():
            claim(about, f"{version}:{about}")
            for field in ("id", "title"):
                if current and (name := getattr(part, field)):
                    self._known[about.kind, field, name] = found[about]
        if current:
            self._last = rubric, found
        for about, criterion in rubric.questions.items():
            self._criteria.setdefault(found[about], {})[version] = criterion
        return {about: found.get(about, about) for about in (*parts, *UNNUMBERED)}

    def settle(self, identity: str, earlier: str, version: int, opposite: bool) -> None:
        """Notes whether the criterion in this version asks the opposite of an earlier question."""
        self._settled.setdefault((identity, earlier), []).append((version, opposite))

    def reading(self, identity: str, given: int, now: int, as_worded: bool = False) -> Reading:
        """A new `expect` alone flips a rating. With a new wording too, only the user can say.

        Until they do, it is taken to ask the opposite, as "Is it rude?" does after "Is it polite?".
        A table's rating answers the question `as_worded`, whatever the words are.
        """
        versions = self._criteria.get(identity, {})
        if not ((then := versions.get(given)) and (current := versions.get(now))):
            return Reading()
        if as_worded:
            return Reading(then.expect != current.expect)
        same_words = [
            c for version, c in versions.items() if version <= now and c.question == then.question
        ]
        expect = same_words[-1].expect if same_words else current.expect
        flipped = bool(same_words) and expect != then.expect
        if expect == current.expect:
            return Reading(flipped)
        for version, opposite in reversed(self._settled.get((identity, then.question), [])):
            if given < version <= now:
                flipped = (then.expect != versions[version].expect) != opposite
                onward = self.reading(identity, version, now)
                return Reading(flipped != onward.flipped, onward.unclear)
        return Reading(flipped, then.question)
