"""What the author is told about a draft that must change."""

from collections.abc import Sequence
from dataclasses import replace

from playground.critic.by_odds import advice_request
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.loop import prompts
from playground.loop.author import write
from playground.session.records import Answer, Call, CaseRecord, Setup
from playground.session.verdict import Finding, Verdict, fixes_for


async def revise(
    engine: Engine,
    case: CaseRecord,
    draft: Answer,
    verdict: Verdict,
    hint: str,
    setup: Setup | None,
) -> Answer:
    session, author = engine.session, (setup or engine.session.setup).author
    if not engine.model(author).is_small:
        return await write(
            engine, case, draft, _feedback(verdict.misses, hint), hint=hint, setup=setup
        )
    misses = await _as_instructions(engine, author, verdict)
    if hint or not (case.messages and misses):
        return await write(engine, case, draft, _feedback(misses, hint), hint=hint, setup=setup)
    # In a conversation, a small author answers a review instead of acting on it. So it replies
    # afresh, with all that its drafts have missed noted under the user's last turn.
    wishes = [miss.fix for miss in misses]
    for earlier in session.ancestors(draft):
        wishes.append(earlier.hint)
        if its_verdict := session.verdict(earlier):
            wishes += [miss.fix for miss in await _as_instructions(engine, author, its_verdict)]
    listed = " ".join(dict.fromkeys(filter(None, [*wishes, draft.hint])))
    note = prompts.IN_YOUR_REPLY.format(fixes=listed or prompts.IMPROVE)
    return await write(engine, case, draft, note, setup=setup, afresh=True)


def _feedback(misses: Sequence[Finding], hint: str) -> str:
    fixes = fixes_for(misses).splitlines() + ([hint] if hint else [])
    listed = "\n".join(f"- {fix}" for fix in fixes or [prompts.IMPROVE])
    violations = "\n".join(f"- {violation}" for miss in misses for violation in miss.violations)
    if not violations:
        return prompts.REVISE_AS_ASKED.format(fixes=listed)
    return prompts.REVISE.format(violations=violations, fixes=listed)


async def _as_instructions(engine: Engine, author: str, verdict: Verdict) -> list[Finding]:
    """The misses, with an instruction in place of each question that has no advice.

    Shown a question, a small author writes "Yes, the reply does that", and a weak critic passes it.
    """
    criteria, misses = verdict.rubric.questions, []
    for miss in verdict.misses:
        criterion = criteria.get(miss.about)
        if criterion and miss.opinion and not (criterion.fix or miss.opinion.fix):
            fix = await _instruction(engine, author, criterion.question, criterion.expect)
            miss = replace(miss, fix=fix, violations=()) if fix else miss
        misses.append(miss)
    return misses


async def _instruction(engine: Engine, author: str, question: str, expect: str) -> str:
    """The author's own wording of a question as an instruction. Empty if it gave none."""
    request = advice_request(question, expect)
    earlier = (
        call
        for call in engine.session.all(Call)
        if (call.model, call.ending, call.messages) == (author, "complete", request.messages)
    )
    call = next(earlier, None) or await call_model(engine, "author", author, "advice", request)
    return call.reply.strip() if call.ending == "complete" else ""
