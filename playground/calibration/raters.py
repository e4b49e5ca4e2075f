"""Several people's ratings of the same answer: their majority, and how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

from playground.session.records import Collection, Draft, Row
from playground.session.session import Session
from playground.statistics import Figure, krippendorff_alpha, share


@dataclass(frozen=True)
class Vote:
    rater: str
    value: float
    note: str = ""


def alike_rows(session: Session, rows: list[Row], named: set[str]) -> list[list[Row]]:
    """Gathers the rows that rate the same answer: by several raters, or in several files.

    Of the user's own columns, only those that the rubric has `named` tell two answers apart.
    """
    if not any(row.rater for row in rows) and len({row.collection for row in rows}) < 2:
        return [[row] for row in rows]
    found: dict[object, list[Row]] = defaultdict(list)
    copies: Counter[object] = Counter()
    for n, row in enumerate(rows):
        content = _content(session, row, named) or n
        if row.rater:
            found[content, (None, None, None), 1].append(row)
        else:  # an answer that one file holds twice stays two items
            judged = row.judge, row.first, row.second
            copies[copy := (row.collection, content, judged)] += 1
            found[content, judged, copies[copy]].append(row)
    return [sorted(same, key=lambda row: row.judge is None) for same in found.values()]


def _content(session: Session, row: Row, named: set[str]) -> tuple[object, ...]:
    drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
    if not drafts:  # a table of ratings alone has only its ids to go by
        return (row.name, row.criterion) if row.rater and not row.name.startswith("row ") else ()
    case = session.case_of(drafts[0])
    given = case.request, case.system, case.context, case.reference, case.own_rubric
    own = tuple(case.columns.get(name) for name in sorted(named))
    return row.kind, row.criterion, given, own, *(draft.text.strip() for draft in drafts)


def rater_of(session: Session, row: Row) -> str:
    """The row's own rater, or else its file."""
    return row.rater or (session.get(Collection, row.collection).name if row.collection else "")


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
