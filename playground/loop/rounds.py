"""The loop: draft, judge, revise, until there is a reason to stop."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from playground.cases.case import Case, rubric_for
from playground.critic.judging import current_verdict
from playground.critic.questions import require_fit
from playground.engine.engine import Engine
from playground.limits import REVISIONS
from playground.loop.author import write
from playground.loop.revising import revise
from playground.session.records import Answer, CaseRecord, Ending, Setup, Stop, StopReason
from playground.session.session import Session
from playground.session.verdict import Verdict


async def run_loop(
    engine: Engine,
    case: CaseRecord,
    start: Answer | None = None,
    *,
    revisions: int = REVISIONS,
    hint: str = "",
    fresh: bool = False,
    setup: Setup | None = None,
    repeat: int = 0,
    pause: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0),
) -> Stop:
    """Runs from a new draft, or on from `start`, awaiting `pause` between the stages.

    A hint gets a revision even of a draft that passes.
    """
    session, draft = engine.session, start
    require_fit(session.rubric, case)

    def stop(reason: StopReason, error: str = "") -> Stop:
        last = draft.id if draft else None
        return engine.add(Stop(case=case.id, reason=reason, draft=last, error=error))

    def fail(ending: Ending, error: str) -> Stop:
        return stop("budget" if ending == "budget" else "error", error)

    try:
        draft = draft or await write(engine, case, setup=setup, repeat=repeat)
        while True:
            if draft.ending != "complete":
                return fail(draft.ending, draft.error)
            if draft is not start:
                await pause()
            earlier = {(each.text.strip(), each.steps) for each in session.ancestors(draft)}
            repeats = draft is not start and (draft.text.strip(), draft.steps) in earlier
            # A test set's last draft is not revised, so advice on it would be a wasted call.
            advice = revisions > 0 or case.collection is None
            verdict = await current_verdict(
                engine, draft, fresh=fresh and not repeats, advice=advice, quotes=True
            )
            if verdict.error:
                return fail(verdict.critique.ending, verdict.error)
            if repeats:
                return stop("stalled")
            rejection = session.rejected(verdict)
            if verdict.passed and not (hint or rejection):
                return stop("passed")
            if revisions <= 0:
                return stop("revisions")
            if draft is not start:
                await pause()
            hint = hint or (rejection.note if rejection else "")
            draft = await revise(engine, case, draft, verdict, hint, setup)
            revisions, hint = revisions - 1, ""
    except asyncio.CancelledError:
        newest = session.rounds(case.id)[-1:]
        draft = newest[0] if newest and newest[0].ending == "cancelled" else draft
        stop("cancelled")
        raise


@dataclass(frozen=True)
class Round:
    """A draft's text and its verdict, which is None if it was never judged."""

    draft: str
    verdict: Verdict | None


@dataclass(frozen=True)
class Run:
    """What a run of the loop came to. `final` is the passing draft, or else the best."""

    stop: StopReason
    rounds: tuple[Round, ...]
    final: str | None
    passed: bool | None
    error: str | None
    session: str | None

    def to_dict(self) -> dict[str, Any]:
        """The run as `playground run --json` prints it."""
        return {
            "pass": self.passed,
            "stop": self.stop,
            "final": self.final,
            "rounds": [
                {"draft": each.draft, "verdict": each.verdict and each.verdict.to_dict()}
                for each in self.rounds
            ],
            "session": self.session,
            "error": self.error,
        }


def drafts_until(session: Session, stop: Stop) -> list[Answer]:
    """The drafts that led to this stop, oldest first, without any that was never begun."""
    if stop.draft is None:
        return []
    last = session.get(Answer, stop.draft)
    line = [*reversed(session.ancestors(last)), last]
    return [
        draft for draft in line if draft.text or draft.ending in ("complete", "refused", "cut off")
    ]


def run_of(engine: Engine, stop: Stop) -> Run:
    session = engine.session
    drafts = drafts_until(session, stop)
    best = session.best(drafts)
    verdict = session.verdict(best) if best else None
    broke = stop.reason in ("error", "cancelled") or verdict is None
    return Run(
        stop=stop.reason,
        rounds=tuple(Round(draft.text, session.last_verdict(draft)) for draft in drafts),
        final=best.text if best else None,
        passed=verdict.passed if verdict and not broke else None,
        error=(stop.error or "Stopped.") if broke else None,
        session=str(engine.file.path) if engine.file else None,
    )


def models_for(session: Session, cases: Sequence[Case], setup: Setup | None = None) -> list[str]:
    """The author, and the critic unless checks alone judge the cases."""
    asks = session.rubric.asks_critic or any(
        rubric_for(session.rubric, case).asks_critic for case in cases if case.has_own_rubric
    )
    author = (setup or session.setup).author
    return [author, session.setup.critic] if asks else [author]
