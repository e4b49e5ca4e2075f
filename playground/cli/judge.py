"""`playground judge`: one verdict on an existing answer."""

import asyncio
from argparse import Namespace

from playground import drafts, limits
from playground.cli.headless import check_output, deliver, interrupted, say, status_of, working
from playground.cli.main import INTERRUPTED
from playground.cli.setting_up import text_of
from playground.critic.judging import judge_draft
from playground.files import read_text
from playground.records import Call, Critique
from playground.views.marks import QUIET, WARN
from playground.views.verdict import verdict_view


def command(args: Namespace) -> int:
    check_output(args, args.file)
    return asyncio.run(_judge(args, read_text(args.file, limits.TEXT), text_of(args.context)))


async def _judge(args: Namespace, text: str, context: str | None) -> int:
    async with working(args, "critic") as bench:
        session = bench.session
        task = drafts.choose_task(
            bench, args.task, context, args.format, new_rubric=bool(args.rubric)
        )
        draft = drafts.paste(bench, task, text)
        before = len(session.of(Critique, draft.id))
        stopped = await interrupted(judge_draft(bench, draft, fresh=args.fresh))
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
