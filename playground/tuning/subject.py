"""What a search can improve: a text, which is scored on rated drafts or on cases."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from playground.calibration.holdout import Units, split_in
from playground.cases.case import Case
from playground.comparison import Comparison, Paired
from playground.engine.engine import Engine
from playground.engine.jobs import Price
from playground.session.records import Answer, Critique, Holdout, Record
from playground.statistics import balanced_mean
from playground.tuning import prompts

T = TypeVar("T")
QUOTE = 7  # words in a row
AUTHOR_ROUNDS = 3  # code proposes in the round before them, and in those after
MOST_TUNING = 200  # rows: more would only make each candidate dearer


@dataclass(frozen=True)
class Outcome:
    unit: int  # the id of the draft or the case
    name: str
    group: str
    side: Hashable  # each side counts the same in a score, however many outcomes it has
    right: bool | None  # None where there is no verdict


Outcomes = dict[Hashable, Outcome]


def compared(before: Outcomes, after: Outcomes) -> Comparison[Outcome]:
    """On the rows that both were scored on: an example of either is in neither."""
    shared = ((before[key], now) for key, now in after.items() if key in before)
    return Comparison([Paired(b, bool(a.right), bool(b.right), b.group, b.side) for a, b in shared])


def score(outcomes: Outcomes) -> float:
    """No verdict counts as wrong, so that a candidate never gains by failing."""
    return balanced_mean(Counter((o.side, float(bool(o.right))) for o in outcomes.values())) or 0


@dataclass(frozen=True)
class Edit:
    kind: str
    summary: str
    reason: str
    apply: Callable[[str], str]  # raises BadInput for a text that it does not fit


class Subject:
    NOUN: ClassVar[str]  # what is improved
    KEY: ClassVar[str]  # its key in JSON
    FILE: ClassVar[str]  # the name offered for saving it
    MEASURE: ClassVar[str]
    UNIT: ClassVar[str]  # what more of would settle a doubt
    ROUNDS: ClassVar[int]

    engine: Engine
    start: str
    units: Units
    holdout: Holdout
    cross_validated = False  # then every row is both tuned on and scored unseen

    @property
    def models(self) -> dict[str, list[str]]:
        """Those that it calls, by role."""
        raise NotImplementedError

    @property
    def model_names(self) -> list[str]:
        return [name for role in sorted(self.models) for name in self.models[role]]

    @property
    def caution(self) -> str:
        """What the user should know before the search starts."""
        return ""

    @property
    def last_error(self) -> str:
        failed = (
            r.error
            for r in reversed(self.engine.session.records)
            if isinstance(r, Critique | Answer)
        )
        return next(filter(None, failed), "")

    def tell_of_copies(self) -> None:
        session = self.engine.session
        records = ((id, session.get(Record, id)) for id in self.units)
        cases = ((id, session.case_of(r) if isinstance(r, Answer) else r) for id, r in records)
        groups = [
            self.units[id][0] for id, case in cases if isinstance(case, Case) and not case.group
        ]
        if copies := len(groups) - len(set(groups)):
            self.engine.notice(
                f"Copies of other rows: {copies:,}. Each counts as one with its original."
            )

    def first_look(self, size: int) -> tuple[int, ...]:
        """So many of the tuning units, with as many of each kind as there can be."""
        turns: Counter[object] = Counter()
        ranks = {}
        for unit in self.holdout.tuning:
            turns[kind := tuple(self.units[unit][1])] += 1
            ranks[unit] = turns[kind]
        return tuple(sorted(ranks, key=ranks.__getitem__)[:size])

    def divide(self, seed: int | None) -> None:
        self.holdout = split_in(self.engine.session, self.units, seed)
        if seed not in (None, self.holdout.seed):
            self.engine.notice(
                "The split stays as it was, since a search has learned from its tuning rows, and "
                "they would prove nothing. For new evidence, add new rows."
            )
        self.tell_of_copies()

    @cached_property
    def tuning(self) -> tuple[int, ...]:
        return self.first_look(MOST_TUNING)

    def admit(self, base: str, text: str, edit: Edit) -> None:
        """Keeps a candidate in the session. Raises BadInput for one that may not be tried."""
        raise NotImplementedError

    async def outcomes(self, text: str, units: Sequence[int]) -> Outcomes:
        """Calls the models for what the session lacks."""
        raise NotImplementedError

    async def price(self, text: str, units: Sequence[int]) -> Price:
        """What `outcomes` would cost now."""
        raise NotImplementedError

    async def price_of_candidate(self) -> Price:
        """What a typical edit costs on the tuning side."""
        raise NotImplementedError

    async def propose(self, round: int, best: str, tried: list[str]) -> list[Edit]:
        """Edits to the best text so far, from the tuning side alone."""
        raise NotImplementedError

    def fitted(self, edit: Edit, base: str, units: Sequence[int]) -> Edit:
        """The edit, with any numbers fitted to the outcomes that it just gave."""
        return edit

    def names_of(self, unit: int) -> list[str]:
        raise NotImplementedError

    def figures(self, text: str) -> dict[str, Any]:
        """The JSON report of a text, on the held-out side."""
        raise NotImplementedError


def quotes_one_row(new: str, old: str, rows: Iterable[tuple[str, str]]) -> bool:
    """Whether what a text adds names a row, or has words in a row that only one of them has.

    Each row is its name and its text.
    """

    def runs(text: str) -> set[tuple[str, ...]]:
        words = re.findall(r"\w+", text.lower())
        return {tuple(words[n : n + QUOTE]) for n in range(len(words) - QUOTE + 1)}

    added, holders = runs(new) - runs(old), Counter[tuple[str, ...]]()
    for name, text in rows:
        holders.update(added & runs(text))
        named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        is_id = any(map(str.isdigit, name)) and any(map(str.isalpha, name))
        if is_id and named.search(new) and not named.search(old):
            return True
    return 1 in holders.values()


def in_turn(items: Sequence[T], size: int, round: int) -> list[T]:
    """So many of the items, and others in each round."""
    start = round * size % max(1, len(items))
    return [*items[start:], *items[:start]][:size]


def json_lines(values: Iterable[object]) -> str:
    return "\n".join(json.dumps(value, ensure_ascii=False) for value in values) or prompts.NOTHING
