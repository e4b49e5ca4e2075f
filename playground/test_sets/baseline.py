"""An earlier run that later ones are compared with: reading it, and writing its file."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.conversation import read_conversation
from playground.cases.messages import Message
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.models.settings import given
from playground.session.reading import load_session
from playground.session.records import Answer, ScoreRun
from playground.session.session import Session
from playground.test_sets.evaluation import Evaluation, as_it_was_run, prompt_of, prompts_tried
from playground.test_sets.results import Results
from playground.test_sets.scored import Scored
from playground.text import encodable


@dataclass(frozen=True)
class Earlier:
    name: str
    task: str
    whole: str  # a digest of the case. Empty in the JSON of the first release
    shown: str  # a digest of what the author saw of it. Empty there too
    draft: str | None = None
    passed: bool | None = None
    steps: tuple[Message, ...] = ()
    repeats: tuple[bool, ...] = ()  # whether each passed, where it was drafted several times

    @property
    def passes(self) -> tuple[bool, ...]:
        return () if self.passed is None else self.repeats or (self.passed,)

    def same_input(self, now: "Earlier") -> bool:
        """Whether this draft answers the case as it is now."""
        if self.whole:
            return self.whole == now.whole or self.shown == now.shown
        return self.task == now.task


@dataclass(frozen=True)
class Baseline:
    name: str
    cases: list[Earlier]
    rubric: str
    critic: str
    settings: object  # the critic's
    rates: dict[str, tuple[int, int]]  # by aspect: how many cases met it, and of how many
    prompt: dict[str, object] = field(default_factory=dict)
    runs: tuple["Baseline", ...] = ()  # all of them, where it is a matrix

    @property
    def passes(self) -> tuple[int, int]:
        """How many cases passed, and of how many. A repeated case counts by its share."""
        shares = [sum(case.passes) / len(case.passes) for case in self.cases if case.passes]
        return round(sum(shares)), len(shares)

    def for_runs(self, runs: Sequence[Results]) -> list["Baseline"]:
        """In a matrix, each run meets the one with its prompt, else in its place, else the last."""
        if not runs[1:]:
            return [self]
        same = [next((old for old in self.runs if old.prompt == r.prompt), None) for r in runs]
        rest = [old for old in self.runs if not any(old is each for each in same)]
        in_place = iter(rest if len(self.runs) == len(runs) else ())
        return [old or next(in_place, self) for old in same]


def _baseline(name: str, run: dict[str, Any], whole: dict[str, Any]) -> Baseline:
    cases = [
        Earlier(
            str(case["id"]),
            str(case["task"]),
            *str(case.get("digest", "")).partition("-")[::2],
            case["draft"] if case["draft"] is None else encodable(case["draft"]),
            {True: True, False: False, None: None}[(case["verdict"] or {}).get("pass")],
            read_conversation(case["steps"]).messages if case.get("steps") else (),
            tuple(map(bool, case.get("repeats", ()))),
        )
        for case in run["cases"]
    ]
    rates = {
        str(id): (round(each["pass_rate"] * each["n"]), int(each["n"]))
        for id, each in run.get("criteria", {}).items()
        if 0 <= each["pass_rate"] <= 1 <= each["n"] <= len(cases)
    }
    return Baseline(
        name,
        cases,
        str(whole.get("rubric", "")),
        str(whole.get("critic", "")),
        whole.get("critic_settings", {}),
        rates,
        {part: run.get(part) for part in ("author", "system", "template")},
    )


def read_baseline(path: Path) -> Baseline:
    """From a session's last run, from `--save-baseline`, or from what `eval --json` printed."""
    text = read_text(path, limits.SESSION)
    try:
        data = json.loads(text) if text.lstrip().startswith("{") else _last_run(path)
        last = _baseline(str(path), data if "cases" in data else data["runs"][-1], data)
        several = data["runs"] if data.get("runs", [])[1:] else []
        runs = [_baseline(str(path), run, data) for run in several]
    except BadInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise BadInput(
            f"{path} is neither a session nor what `eval --json` or `score --json` prints."
        ) from None
    if not last.passes[1]:
        raise BadInput(f"{path} holds no verdict, so it cannot be a baseline.")
    return replace(last, runs=tuple(run for run in runs if run.passes[1]))


def judge_of(session: Session) -> dict[str, Any]:
    """What gave the verdicts, as JSON has it."""
    return {
        "rubric": session.rubric.text,
        "critic": session.setup.critic,
        "critic_settings": given(session.setup.critic_settings),
    }


def baseline_text(runs: Sequence[Results]) -> str:
    """Only what a gate reads, in the order of the ids, so that a diff shows only what changed."""

    def in_order(case: dict[str, Any]) -> tuple[str, str]:
        return re.sub(r"\d+", lambda number: number[0].zfill(12), case["id"]), case["digest"]

    found = []
    for run in runs:
        data, cases = run.to_dict(), []
        for result, case in zip(run.cases, data["cases"], strict=True):
            verdict = result.verdict and {
                "pass": result.verdict.passed,
                "missed": sorted({run.point(miss)[0] for miss in result.verdict.misses}),
            }
            cases.append({k: v for k, v in case.items() if k != "error"} | {"verdict": verdict})
        found.append(
            run.prompt | {"criteria": data["criteria"], "cases": sorted(cases, key=in_order)}
        )
    whole = judge_of(runs[0].session) | {"runs": found}
    return encodable(json.dumps(whole, indent=2, ensure_ascii=False)) + "\n"


def _last_run(path: Path) -> dict[str, Any]:
    session = load_session(path)
    runs = [
        as_it_was_run(session, collection, setup)
        for collection in session.sets(logged=False)
        for setup in prompts_tried(session, collection)
    ]
    drafted = max((each.id for each in session.all(Answer) if each.setup), default=0)
    if (scored := session.all(ScoreRun)) and scored[-1].id > drafted:
        return Scored(session, scored[-1].collections).to_dict() | judge_of(session)
    if not runs:
        raise BadInput(f"{path} holds no run over a test set, so it cannot be a baseline.")

    def lateness(run: Evaluation) -> tuple[int, ...]:
        """Sets share the drafts of the cases that they share, so the larger one wins a tie."""
        current = prompt_of(run.setup) == prompt_of(session.setup)
        last = max((draft.id for draft in run.drafts), default=0)
        return current, last, len(run.members), run.collection.id

    last = max(runs, key=lateness)
    beside = [run.prompt | run.to_dict() for run in runs if run.collection is last.collection]
    return last.to_dict() | judge_of(session) | {"runs": beside}
