"""Several people's ratings of the same answer: their majority, and how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

from playground.session.records import Answer, Collection, Label
from playground.session.session import Session
from playground.statistics import Figure, krippendorff_alpha, share


@dataclass(frozen=True)
class Vote:
    rater: str
    value: float
    note: str = ""
    imported: bool = False


def rater_of(session: Session, label: Label) -> str:
    """Its own rater, or else the file that its answer came in."""
    if label.rater or not (id := session.case_of(session.get(Answer, label.answer)).collection):
        return label.rater
    while (collection := session.get(Collection, id)).within:
        id = collection.within or 0
    return collection.name if collection.logged else ""


def latest(votes: Iterable[Vote]) -> tuple[Vote, ...]:
    """One vote for each rater."""
    return tuple({vote.rater: vote for vote in votes}.values())


def majority(values: Sequence[float], graded: bool = False) -> float | None:
    """What over half said. Grades that have no majority count at their median."""
    if len(values) < 2:
        return values[0] if values else None
    value, times = Counter(values).most_common(1)[0]
    return value if 2 * times > len(values) else median_low(values) if graded else None


@dataclass(frozen=True)
class Raters:
    """Holds, for each answer, the votes and what the judge said."""

    answers: list[tuple[tuple[Vote, ...], float | None]]
    graded: bool

    @cached_property
    def names(self) -> list[str]:
        return sorted({vote.rater for votes, _ in self.answers for vote in votes})

    @cached_property
    def alpha(self) -> float | None:
        return krippendorff_alpha([vote.value for vote in votes] for votes, _ in self.answers)

    @cached_property
    def against_the_rest(self) -> dict[str, tuple[Figure, Figure]]:
        """How often each rater sides with the others' majority, and the judge with that one."""
        found: dict[str, list[tuple[bool, bool | None]]] = defaultdict(list)
        for votes, judge in self.answers:
            for vote in votes if votes[1:] else ():
                rest = majority([other.value for other in votes if other is not vote], self.graded)
                if rest is not None:
                    found[vote.rater].append(
                        (vote.value == rest, None if judge is None else judge == rest)
                    )

        def agreement(hits: list[bool | None]) -> Figure:
            return share(hits.count(True), len(hits) - hits.count(None))

        return {
            name: (agreement([own for own, _ in hits]), agreement([judge for _, judge in hits]))
            for name, hits in sorted(found.items())
        }
