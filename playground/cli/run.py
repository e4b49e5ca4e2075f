"""`playground run`: the loop, with the result on stdout and its progress on stderr."""

import asyncio
from argparse import Namespace

from rich.console import Console

from playground.cli.headless import check_output, deliver, interrupted, say, status_of, working
from playground.cli.opening import text_of
from playground.cli.statuses import INTERRUPTED, NO_VERDICT
from playground.engine.events import Event, Recorded
from playground.loop import from_user
from playground.loop.rounds import REVISIONS, drafts_until, run_loop, run_of
from playground.session.records import Call, Critique, Draft, Stop
from playground.session.spending import Cost
from playground.text import count, one_line
from playground.views.marks import QUIET, WARN
from playground.views.verdict import stop_words, verdict_view


def command(args: Namespace) -> int:
    check_output(args)
    return asyncio.run(_run(args, text_of(args.context)))


async def _run(args: Namespace, context: str | None) -> int:
    async with working(args, "author", "critic") as engine:
        session = engine.session
        task = from_user.choose_task(
            engine, args.task, context, args.format, new_rubric=bool(args.rubric)
        )

        def report(event: Event) -> None:
            match event:
                case Recorded(Draft(text=text) as draft) if text:
                    say(f"Draft {len(session.ancestors(draft)) + 1}: {one_line(text, 160)}", "bold")
                case Recorded(Critique() as critique):
                    Console(stderr=True).print(verdict_view(session, session.verdict_of(critique)))

        engine.listeners.append(report)
        revisions = REVISIONS if args.revisions is None else args.revisions
        stopped = await interrupted(run_loop(engine, task, revisions=revisions, fresh=args.fresh))
        if not (stops := session.of(Stop, task.id)):
            return INTERRUPTED
        stop = stops[-1]
        run = run_of(engine, stop)
        cost = Cost.of(session.all(Call))
        say(stop_words(stop), WARN if run.error else "")
        say(f"The session has made {count(cost.calls, 'call')}, costing {cost}.", QUIET)
    deliver(args, run.final or "", run.to_dict())
    if run.passed is None:
        return INTERRUPTED if stopped else NO_VERDICT
    best = session.best(drafts_until(session, stop))
    return status_of(session, session.verdict(best) if best else None)
