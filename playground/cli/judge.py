"""`playground judge`: one verdict on an existing answer."""

import asyncio
from argparse import Namespace

from playground import limits
from playground.cli.headless import check_output, deliver, interrupted, say, status_of, working
from playground.cli.opening import text_of
from playground.cli.statuses import INTERRUPTED
from playground.critic.judging import judge_draft
from playground.files.reading import read_text
from playground.loop import from_user
from playground.session.records import Call, Critique
from playground.views.marks import QUIET, WARN
from playground.views.verdict import verdict_view


def command(args: Namespace) -> int:
    check_output(args, args.file)
    return asyncio.run(_judge(args, read_text(args.file, limits.TEXT), text_of(args.context)))


async def _judge(args: Namespace, text: str, context: str | None) -> int:
    async with working(args, "critic") as engine:
        session = engine.session
        task = from_user.choose_task(
            engine, args.task, context, args.format, new_rubric=bool(args.rubric)
        )
        draft = from_user.paste(engine, task, text)
        before = len(session.of(Critique, draft.id))
        stopped = await interrupted(judge_draft(engine, draft, fresh=args.fresh))
    if len(session.of(Critique, draft.id)) == before:
        return INTERRUPTED
    verdict = session.verdict_of(session.of(Critique, draft.id)[-1])
    deliver(args, verdict_view(session, verdict), verdict.to_dict())
    if verdict.error:
        say(f"No verdict. {verdict.error}", WARN)
        for call in verdict.critique.calls[-1:]:
            if reply := session.get(Call, call).reply:
                say(f"The critic's reply:\n{reply}", QUIET)
    return INTERRUPTED if stopped else status_of(session, verdict)
