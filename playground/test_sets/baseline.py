"""An earlier run, and the cases that have regressed or been mended since."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from playground import limits
from playground.critic.judging import verdict_in_force
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.loop.from_user import paste_draft
from playground.loop.rounds import models_for
from playground.models.settings import given
from playground.session.reading import load_session
from playground.session.records import CaseRecord
from playground.test_sets.evaluation import (
    CaseResult,
    Evaluation,
    as_it_was_run,
    prompt_of,
    prompts_tried,
)
from playground.text import encodable


@dataclass(frozen=True)
class Earlier:
    name: str
    task: str
    whole: str  # a digest of the case. Empty in the JSON of the first release
    shown: str  # a digest of what the author saw of it. Empty there too
    draft: str | None = None
    passed: bool | None = None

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


def read_baseline(path: Path) -> Baseline:
    """From a session's last run, or from what `eval --json` printed."""
    text = read_text(path, limits.SESSION)
    try:
        data = json.loads(text) if text.lstrip().startswith("{") else _last_run(path)
        cases = [
            Earlier(
                str(case["id"]),
                str(case["task"]),
                *str(case.get("digest", "")).partition("-")[::2],
                case["draft"] if case["draft"] is None else encodable(case["draft"]),
                {True: True, False: False, None: None}[(case["verdict"] or {}).get("pass")],
            )
            for case in data["cases"]
        ]
    except BadInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadInput(f"{path} is neither a session nor what `eval --json` prints.") from None
    if all(case.passed is None for case in cases):
        raise BadInput(f"{path} holds no verdict, so it cannot be a baseline.")
    return Baseline(
        str(path),
        cases,
        str(data.get("rubric", "")),
        str(data.get("critic", "")),
        data.get("critic_settings", {}),
    )


def _last_run(path: Path) -> dict[str, Any]:
    session = load_session(path)
    runs = [
        as_it_was_run(session, collection, setup)
        for collection in session.sets("cases")
        for setup in prompts_tried(session, collection)
    ]
    if not runs:
        raise BadInput(f"{path} holds no run over a test set, so it cannot be a baseline.")

    def lateness(run: Evaluation) -> tuple[int, ...]:
        """Sets share the drafts of the cases that they share, so the larger one wins a tie."""
        in_force = prompt_of(run.setup) == prompt_of(session.setup)
        last = max((draft.id for draft in run.drafts), default=0)
        return in_force, last, len(run.members), run.collection.id

    judge = {"rubric": session.rubric.text, "critic": session.setup.critic}
    settings = {"critic_settings": given(session.setup.critic_settings)}
    return max(runs, key=lateness).to_dict() | judge | settings


@dataclass
class Gate:
    """A run beside its baseline. Making it matches the cases, and refuses if none match."""

    baseline: Baseline
    run: Evaluation
    matched: dict[int, Earlier] = field(default_factory=dict)  # by the id of our case
    missing: list[Earlier] = field(default_factory=list)
    judged_again: int = 0
    error: str = ""  # why a draft of the baseline could not be judged again

    def __post_init__(self) -> None:
        session = self.run.session
        self._same_judge = self.baseline.rubric == session.rubric.text and (
            (self.baseline.critic, self.baseline.settings)
            == (session.setup.critic, given(session.setup.critic_settings))
            or not models_for(session, self.run.members)[1:]
        )
        self.missing = list(self.baseline.cases)
        self._now = {
            case.id: Earlier(case.name, case.task, *self.run.digests(case))
            for case in self.run.members
        }
        self._match(lambda case: (case.name, case.whole) if case.whole else None)
        self._match(lambda case: None if re.fullmatch(r"row \d+", case.name) else case.name)
        self._match(lambda case: case.whole)
        by_digest = any(case.whole for case in self.missing)
        self._match(lambda case: case.shown if by_digest else case.task)
        if not self.matched:
            raise BadInput(f"{self.baseline.name} has none of these cases, by id or by content.")

    def _match(self, key: Callable[[Earlier], object]) -> None:
        waiting: dict[object, list[Earlier]] = defaultdict(list)
        for old in reversed(self.missing):
            waiting[key(old) or id(old)].append(old)
        for case, now in self._now.items():
            alike = waiting.get(key(now)) if case not in self.matched else None
            # An answer to another task cannot be judged again, so that case is a new one.
            if alike and (self._same_judge or alike[-1].same_input(now)):
                self.matched[case] = alike.pop()
        taken = set(map(id, self.matched.values()))
        self.missing = [old for old in self.missing if id(old) not in taken]

    async def judge_again(self, engine: Engine) -> None:
        """Judges each draft of the baseline that another rubric, critic or reference judged."""

        async def judge(case: CaseRecord) -> None:
            old = self.matched[case.id]
            draft = paste_draft(engine, case, old.draft or "")
            verdict = await verdict_in_force(engine, draft, advice=False)
            self.matched[case.id] = replace(old, passed=verdict.passed)
            self.error = self.error or verdict.error or ""

        stale = [
            case
            for case in self.run.members
            if (old := self.matched.get(case.id))
            and old.passed is not None
            and old.same_input(self._now[case.id])
            and not (self._same_judge and old.whole == self._now[case.id].whole)
        ]
        self.judged_again = len(stale)
        for case in stale:  # so that a stop leaves no old verdict to be compared
            self.matched[case.id] = replace(self.matched[case.id], passed=None)
        await run_batch(engine, stale, judge)

    def _changed(self, before: bool | None, now: tuple[bool, ...]) -> list[CaseResult]:
        return [
            result
            for result in self.run.cases
            if (old := self.matched.get(result.case.id))
            and old.passed is before
            and result.verdict
            and result.verdict.passed in now
        ]

    @property
    def regressions(self) -> list[CaseResult]:
        return self._changed(True, (False,))

    @property
    def mended(self) -> list[CaseResult]:
        return self._changed(False, (True,))

    @property
    def uncompared(self) -> list[CaseResult]:
        return self._changed(None, (True, False))

    @property
    def new(self) -> list[CaseResult]:
        return [result for result in self.run.cases if result.case.id not in self.matched]
