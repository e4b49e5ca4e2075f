"""Several runs over one test set: what tells them apart, and which is proved to be better."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from playground.comparison import CHANCE
from playground.engine.open_session import OpenSession, changed_setup
from playground.models import names
from playground.session.records import Setup
from playground.statistics import holm
from playground.test_sets.baseline import judge_of
from playground.test_sets.correction import correction
from playground.test_sets.evaluation import Evaluation, prompt_of
from playground.test_sets.outcome import Outcome
from playground.test_sets.results import compare
from playground.text import one_line, shared_start


def add_setups(
    opened: OpenSession, changes: Iterable[dict[str, str | None]], settings: Sequence[str] = ()
) -> list[Setup]:
    """A setup for each change to the current one, without repeats. The last stays current."""
    base = opened.session.setup
    wanted = [changed_setup(base, opened.config, change, settings) for change in changes]
    distinct = {prompt_of(setup): setup for setup in reversed(wanted)}
    if len(distinct) < len(wanted):
        opened.notice("Some authors or prompts are the same, and are run once.")
    return [
        setup
        if setup is opened.session.setup
        else opened.session.add(replace(setup, id=0, at=None))
        for setup in reversed(distinct.values())
    ]


def run_names(setups: Sequence[Setup], width: int = 24) -> list[str]:
    """Names each by what differs between them."""
    parts: list[list[str]] = [[] for _ in setups]
    for n, field in enumerate(("author", "system", "template", "prefill", "settings")):
        texts = [" ".join(prompt_of(setup)[n].split()) for setup in setups]
        if len(set(texts)) < 2:
            continue
        shared = shared_start([text for text in texts if text])
        for own, text in zip(parts, texts, strict=True):
            rest = f"…{text[shared:]}" if 0 < shared < len(text) else text
            own.append(
                names.short(text)
                if field == "author"
                else f"{field} “{one_line(rest, width)}”"
                if text
                else f"no {field}"
            )
    found = [" · ".join(own) or names.short(s.author) for own, s in zip(parts, setups, strict=True)]
    times = Counter(found)
    return [name if times[name] == 1 else f"{name} ({n})" for n, name in enumerate(found, 1)]


@dataclass(frozen=True)
class Contest:
    """Two runs by their positions, and the cases or groups that each did better on."""

    ahead: int
    behind: int
    won: int
    lost: int
    chance: float  # allowing for how many pairs of runs there are

    @property
    def proved(self) -> bool:
        return self.chance < CHANCE


@dataclass(frozen=True)
class Matrix:
    runs: list[Evaluation]

    @cached_property
    def names(self) -> list[str]:
        return run_names([run.setup for run in self.runs])

    @cached_property
    def contests(self) -> list[Contest]:
        """One for each pair of runs."""
        found = []
        for a, b in itertools.combinations(range(len(self.runs)), 2):
            both = compare(self.runs[b], self.runs[a])
            won, lost = (sum(lead * side > 0 for lead in both.leads) for side in (1, -1))
            ahead = (a, b, won, lost) if both.after >= both.before else (b, a, lost, won)
            found.append((*ahead, both.chance))
        raised = holm([each[-1] for each in found])
        return [Contest(*each[:-1], chance) for each, chance in zip(found, raised, strict=True)]

    @cached_property
    def misses(self) -> list[dict[str, set[int]]]:
        """For each run and each point of the rubric, the positions of the cases that missed it."""
        found: list[dict[str, set[int]]] = [defaultdict(set) for _ in self.runs]
        for own, run in zip(found, self.runs, strict=True):
            for n, result in enumerate(run.cases):
                for miss in (miss for verdict in result.verdicts for miss in verdict.misses):
                    own[run.point(miss)[1]].add(n)
        return found

    @cached_property
    def filters(self) -> dict[str, list[int]]:
        """The positions of the cases that each filter leaves."""
        rows = [
            [r for r in row if r.verdict]
            for row in zip(*(run.cases for run in self.runs), strict=True)
        ]
        found = {
            "Failures": [n for n, row in enumerate(rows) if any(r.passing < 1 for r in row)],
            "Disagreements between runs": [
                n for n, row in enumerate(rows) if len({r.passing for r in row}) > 1
            ],
            "Unstable cases": [n for n, row in enumerate(rows) if any(r.unstable for r in row)],
        }
        for title in dict.fromkeys(title for own in self.misses for title in own):
            found[f"Fails on: {title}"] = sorted(
                {n for own in self.misses for n in own.get(title, ())}
            )
        return {name: positions for name, positions in found.items() if positions}

    @property
    def error(self) -> str | None:
        errors = ((name, run.error) for name, run in zip(self.names, self.runs, strict=True))
        return " ".join(f"{name}: {error}" for name, error in errors if error) or None


def json_of(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """As `eval --json` and `score --json` print it. The keys at the top are the last run's."""
    each = []
    for outcome in outcomes:
        corrected = correction(outcome.run)
        rate = {"corrected_pass_rate": corrected and corrected.figure.value}
        each.append(outcome.run.to_dict() | rate | outcome.to_dict())
    runs = [outcome.run.prompt | found for outcome, found in zip(outcomes, each, strict=True)]
    return each[-1] | {"runs": runs} | judge_of(outcomes[0].run.session)
