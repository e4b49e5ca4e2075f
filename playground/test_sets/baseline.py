"""An earlier run, and the cases that have regressed or been mended since."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.conversation import read_conversation
from playground.cases.messages import Message, Reply
from playground.comparison import CHANCE, Comparison, Paired
from playground.critic.judging import verdict_in_force
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.loop.from_user import paste_draft
from playground.loop.rounds import models_for
from playground.models.settings import given
from playground.session.reading import load_session
from playground.session.records import Answer, CaseRecord, ScoreRun
from playground.statistics import chance_of_fall, holm
from playground.test_sets.evaluation import Evaluation, as_it_was_run, prompt_of, prompts_tried
from playground.test_sets.results import CaseResult, Results
from playground.test_sets.scored import Scored
from playground.text import digest, encodable


@dataclass(frozen=True)
class Earlier:
    name: str
    task: str
    whole: str  # a digest of the case. Empty in the JSON of the first release
    shown: str  # a digest of what the author saw of it. Empty there too
    draft: str | None = None
    passed: bool | None = None
    steps: tuple[Message, ...] = ()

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
                read_conversation(case["steps"]).messages if case.get("steps") else (),
            )
            for case in data["cases"]
        ]
        rates = {
            str(id): (round(each["pass_rate"] * each["n"]), int(each["n"]))
            for id, each in data.get("criteria", {}).items()
            if 0 <= each["pass_rate"] <= 1 <= each["n"] <= len(cases)
        }
    except BadInput:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise BadInput(
            f"{path} is neither a session nor what `eval --json` or `score --json` prints."
        ) from None
    if all(case.passed is None for case in cases):
        raise BadInput(f"{path} holds no verdict, so it cannot be a baseline.")
    return Baseline(
        str(path),
        cases,
        str(data.get("rubric", "")),
        str(data.get("critic", "")),
        data.get("critic_settings", {}),
        rates,
    )


def _last_run(path: Path) -> dict[str, Any]:
    session = load_session(path)
    runs = [
        as_it_was_run(session, collection, setup)
        for collection in session.sets(logged=False)
        for setup in prompts_tried(session, collection)
    ]
    judge = {"rubric": session.rubric.text, "critic": session.setup.critic}
    settings = {"critic_settings": given(session.setup.critic_settings)}
    drafted = max((each.id for each in session.all(Answer) if each.setup), default=0)
    if (scored := session.all(ScoreRun)) and scored[-1].id > drafted:
        return Scored(session, scored[-1].collections).to_dict() | judge | settings
    if not runs:
        raise BadInput(f"{path} holds no run over a test set, so it cannot be a baseline.")

    def lateness(run: Evaluation) -> tuple[int, ...]:
        """Sets share the drafts of the cases that they share, so the larger one wins a tie."""
        in_force = prompt_of(run.setup) == prompt_of(session.setup)
        last = max((draft.id for draft in run.drafts), default=0)
        return in_force, last, len(run.members), run.collection.id

    return max(runs, key=lateness).to_dict() | judge | settings


def _format_2_digests(case: CaseRecord, named: frozenset[str]) -> tuple[str, str]:
    """As `Results.digests` was in that release. They are longer than today's."""
    repeated = "", case.task, case.context, case.reference
    fields = "task messages system context reference format own_rubric name group columns values"
    own = sorted(item for item in case.columns.items() if item[1].strip() not in repeated)
    whole = {name: getattr(case, name) for name in fields.split()}
    whole |= {"name": "", "group": "", "values": "", "columns": own}
    cells = [case.places.text(name) for name in sorted(named - {"task", "context"})]
    return digest(whole)[:16], digest([case.request, case.system, case.context, *cells])[:16]


@dataclass(frozen=True)
class Fall:
    """A rate that is lower than the baseline's by more than chance."""

    title: str
    before: float
    now: float
    chance: float  # allowing for how many rates were compared


@dataclass
class Gate:
    """A run beside its baseline. Making it matches the cases, and refuses what it cannot compare.

    With `by_rates`, cases come and go. Unless they are all the same, the rates are compared too.
    """

    baseline: Baseline
    run: Results
    by_rates: bool = False
    matched: dict[int, Earlier] = field(default_factory=dict)  # by the position of our case
    missing: list[Earlier] = field(default_factory=list)
    judged_again: int = 0
    trouble: str = ""  # why a draft of the baseline could not be judged again

    def __post_init__(self) -> None:
        session, self._members = self.run.session, self.run.members
        self._same_judge = self.baseline.rubric == session.rubric.text and (
            (self.baseline.critic, self.baseline.settings)
            == (session.setup.critic, given(session.setup.critic_settings))
            or not models_for(session, self._members)[1:]
        )
        self.missing = list(self.baseline.cases)
        old = len(self.missing[0].whole) == 16
        digests = partial(_format_2_digests, named=self.run.named) if old else self.run.digests
        self._now = [Earlier(r.name, r.case.task, *digests(r.case)) for r in self.run.results()]
        self._match(lambda case: (case.name, case.whole) if case.whole else None)
        self._match(lambda case: None if re.fullmatch(r"row \d+", case.name) else case.name)
        self._match(lambda case: case.whole)
        by_digest = any(case.whole for case in self.missing)
        self._match(lambda case: case.shown if by_digest else case.task)
        self.by_rates &= bool(self.missing) or len(self.matched) < len(self._now)
        if self.by_rates and not self._same_judge:
            raise BadInput(
                f"{self.baseline.name} has other cases, and another rubric or critic, so its rates "
                "say nothing of these. Make the baseline again."
            )
        if self.by_rates:
            self.missing = []
        elif not self.matched:
            raise BadInput(f"{self.baseline.name} has none of these cases, by id or by content.")

    def _match(self, key: Callable[[Earlier], object]) -> None:
        waiting: dict[object, list[Earlier]] = defaultdict(list)
        for old in reversed(self.missing):
            waiting[key(old) or id(old)].append(old)
        for n, now in enumerate(self._now):
            alike = waiting.get(key(now)) if n not in self.matched else None
            # An answer to another task cannot be judged again, and a log uses an id again.
            if alike and ((self._same_judge and not self.by_rates) or alike[-1].same_input(now)):
                self.matched[n] = alike.pop()
        taken = set(map(id, self.matched.values()))
        self.missing = [old for old in self.missing if id(old) not in taken]

    async def judge_again(self, engine: Engine) -> None:
        """Judges each draft of the baseline that another rubric, critic or reference judged."""

        async def judge(n: int) -> None:
            old = self.matched[n]
            draft = paste_draft(engine, self._members[n], Reply(old.draft or "", old.steps))
            verdict = await verdict_in_force(engine, draft, advice=False)
            self.matched[n] = replace(old, passed=verdict.passed)
            if verdict.error and not (verdict.unchecked or self.trouble):
                self.trouble = f"The baseline could not be judged again. {verdict.error}"

        stale = [
            n
            for n, old in sorted(self.matched.items())
            if old.passed is not None
            and old.same_input(self._now[n])
            and not (self._same_judge and old.whole == self._now[n].whole)
        ]
        self.judged_again = len(stale)
        for n in stale:  # so that a stop leaves no old verdict to be compared
            self.matched[n] = replace(self.matched[n], passed=None)
        await run_batch(engine, stale, judge)

    @cached_property
    def comparison(self) -> Comparison[CaseResult]:
        both = ((self.matched[n].passed, self.run.cases[n]) for n in sorted(self.matched))
        return Comparison(
            [
                Paired(now, was, now.passing == 1, now.group)
                for was, now in both
                if was is not None and now.verdict
            ]
        )

    @property
    def regressions(self) -> list[CaseResult]:
        return self.comparison.worse

    @property
    def mended(self) -> list[CaseResult]:
        return self.comparison.better

    @property
    def uncompared(self) -> list[CaseResult]:
        both = ((self.matched[n].passed, self.run.cases[n]) for n in sorted(self.matched))
        return [now for was, now in both if was is None and now.verdict]

    @property
    def new(self) -> list[CaseResult]:
        return [
            r for n, r in enumerate(self.run.cases) if n not in self.matched and not self.by_rates
        ]

    @cached_property
    def falls(self) -> list[Fall]:
        if not (self.by_rates and self.run.judged):
            return []
        passed = [case.passed for case in self.baseline.cases if case.passed is not None]
        rates = [("All cases", (sum(passed), len(passed)), self.run.figures[1])]
        rates += [
            (a.title, self.baseline.rates[a.id], a.met)
            for a in self.run.aspects
            if a.id in self.baseline.rates
        ]
        chances = [
            chance_of_fall(was, (round((now.value or 0) * now.n), now.n)) for _, was, now in rates
        ]
        return [
            Fall(title, was[0] / was[1], now.value or 0, chance)
            for (title, was, now), chance in zip(rates, holm(chances), strict=True)
            if chance < CHANCE
        ]
