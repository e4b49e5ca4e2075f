"""`playground run`: the loop, with the result on stdout and its progress on stderr."""

import asyncio
from argparse import Namespace
from typing import Any

from rich.console import Console

from playground.cli.headless import (
    check_output,
    conclude,
    interrupted,
    say,
    status_of,
    working,
)
from playground.cli.opening import case_in_flags
from playground.cli.statuses import INTERRUPTED, NO_VERDICT
from playground.engine.events import Event, Recorded
from playground.limits import REVISIONS
from playground.loop.author import check_cases
from playground.loop.from_user import case_to_draft, choose_case
from playground.loop.rounds import drafts_until, run_loop, run_of
from playground.session.records import Answer, Call, Critique, Stop
from playground.session.spending import Cost
from playground.text import count, one_line
from playground.views.marks import QUIET, WARN
from playground.views.verdict import stop_words, verdict_view


def command(args: Namespace) -> int:
    check_output(args)
    return asyncio.run(_run(args, *case_in_flags(args)))


async def _run(args: Namespace, given: dict[str, Any], answer: str | None) -> int:
    async with working(args, "author", "critic") as engine:
        session = engine.session
        given = case_to_draft(given, answer, session.rubric)
        case = choose_case(engine, given, new_rubric=bool(args.rubric))
        check_cases(engine, [case])

        def report(event: Event) -> None:
            match event:
                case Recorded(Answer(text=text) as draft) if text:
                    say(f"Draft {len(session.ancestors(draft)) + 1}: {one_line(text, 160)}", "bold")
                case Recorded(Critique() as critique):
                    Console(stderr=True).print(verdict_view(session, session.verdict_of(critique)))

        engine.listeners.append(report)
        revisions = REVISIONS if args.revisions is None else args.revisions
        stopped = await interrupted(run_loop(engine, case, revisions=revisions, fresh=args.fresh))
        if not (stops := session.of(Stop, case.id)):
            return INTERRUPTED
        stop = stops[-1]
        run = run_of(engine, stop)
        cost = Cost.of(session.all(Call))
        say(stop_words(stop), WARN if run.error else "")
        say(f"The session has made {count(cost.calls, 'call')}, costing {cost}.", QUIET)
    if run.passed is None:
        status = INTERRUPTED if stopped else NO_VERDICT
    else:
        best = session.best(drafts_until(session, stop))
        status = status_of(session, session.verdict(best) if best else None)
    return conclude(engine, args, run.final or "", run.to_dict(), status)
