"""`playground judge`: one verdict on an existing answer."""

import asyncio
from argparse import Namespace
from typing import Any

from playground import limits
from playground.cases.messages import Reply
from playground.cli.headless import (
    check_output,
    conclude,
    interrupted,
    say,
    status_of,
    working,
)
from playground.cli.opening import case_in_flags
from playground.cli.statuses import INTERRUPTED
from playground.critic.judging import judge_answer
from playground.files.reading import read_text
from playground.loop.from_user import answer_to_judge, choose_case, paste_draft
from playground.session.records import Call, Critique
from playground.views.marks import QUIET, WARN
from playground.views.verdict import unlike_warning, verdict_view


def command(args: Namespace) -> int:
    check_output(args, args.file)
    draft = read_text(args.file, limits.TEXT) if args.file else None
    return asyncio.run(_judge(args, *answer_to_judge(*case_in_flags(args), draft)))


async def _judge(args: Namespace, given: dict[str, Any], reply: Reply) -> int:
    async with working(args, "critic") as engine:
        session = engine.session
        case = choose_case(engine, given, new_rubric=bool(args.rubric), steps=reply.steps)
        draft = paste_draft(engine, case, reply)
        before = len(session.of(Critique, draft.id))
        stopped = await interrupted(judge_answer(engine, draft, fresh=args.fresh))
    if len(session.of(Critique, draft.id)) == before:
        return INTERRUPTED
    verdict = session.verdict_of(session.of(Critique, draft.id)[-1])
    if verdict.error:
        say(f"No verdict. {verdict.error}", WARN)
        for call in verdict.critique.calls[-1:]:
            if said := session.get(Call, call).reply:
                say(f"The critic's reply:\n{said}", QUIET)
    for warning in unlike_warning(session, session.version, [verdict]):
        say(warning.plain, WARN)
    status = INTERRUPTED if stopped else status_of(session, verdict)
    return conclude(engine, args, verdict_view(session, verdict), verdict.to_dict(), status)
