"""The author: its prompt, and turning its reply into a draft."""

import asyncio
import re
from dataclasses import replace

from playground.cases.conversation import Message
from playground.critic.by_schema import context_repeats
from playground.engine.calls import call_model, without_thinking
from playground.engine.engine import Engine
from playground.engine.events import Writing
from playground.errors import BadInput, nearest
from playground.loop import prompts
from playground.models.protocol import Request
from playground.session.records import Call, Draft, Setup, Task
from playground.session.verdict import Verdict
from playground.text import column_name, encodable

PLACE = re.compile(r"\{\{\s*([^\W\d][\w .-]*?)\s*\}\}")
OPEN_FENCE = re.compile(r"\s*```([\w+-]*)\s*")
THOUGHT_END = re.compile(r"^</think>|(?<! )</think>$", re.MULTILINE)  # elsewhere it is a mention
LANGUAGE = re.compile(r"(python3?|py|json|toml|regexp?|re|text|plaintext|bash|sh)\n", re.IGNORECASE)


def fill(template: str, task: Task) -> str:
    """Puts the task's columns in the template's places, in one pass: their braces stay as is."""
    built_in = {"task": task.text, "id": task.name, "format": task.format}
    built_in |= {"context": task.context, "reference": task.reference}
    # A case offers the columns that its table has; a task of the user's own, all of ours.
    columns = {name: text for name, text in built_in.items() if text or task.collection is None}
    columns |= task.columns

    def value(place: re.Match[str]) -> str:
        if (name := column_name(place[1])) not in columns:
            raise BadInput(f"The prompt's {place[0]} has no column. {nearest(name, columns)}")
        return columns[name] or built_in.get(name, "")

    return PLACE.sub(value, template)


def first_request(engine: Engine, setup: Setup, task: Task) -> Request:
    """The request for a first draft. Raises BadInput for a place that has no column."""
    own = {place.lower() for place in PLACE.findall(setup.template + setup.system)}
    shared = prompts.AUTHOR_CONTEXT.format(context=task.context)
    shared = shared if task.context and "context" not in own else ""
    if not (text := fill(setup.template, task)).strip():
        raise BadInput("There is no task: say what the author should write.")
    system, prefill = fill(setup.system, task) or prompts.AUTHOR, fill(setup.prefill, task)
    fence, author = OPEN_FENCE.fullmatch(prefill), engine.model(setup.author)
    if prefill.strip() and not author.takes_prefill:
        engine.notice(f"{setup.author} is not known to take a prefill, so it gets an instruction.")
        text += "\n\n" + (
            prompts.CODE_ALONE if fence else prompts.BEGIN_WITH.format(prefill=prefill)
        )
        prefill, fence = "", None
    elif fence:
        prefill = f"```{fence[1]}\n"
    elif author.trims_prefill or not prefill.strip():
        prefill = prefill.rstrip()
    return Request(
        system,
        (Message(role="user", text=shared + text),),
        prefill=prefill,
        stop_at="```" if fence else "",
        shared=len(shared) if context_repeats(engine, task) else 0,
        creative=True,
    )


def feedback(verdict: Verdict | None, hint: str = "") -> str:
    """What the author is told about its draft."""
    fixes = [*(verdict.fix_hint.splitlines() if verdict else []), *([hint] if hint else [])]
    listed = "\n".join(f"- {fix}" for fix in fixes or [prompts.IMPROVE])
    if not (verdict and verdict.violations):
        return prompts.REVISE_AS_ASKED.format(fixes=listed)
    violations = "\n".join(f"- {violation}" for violation in verdict.violations)
    return prompts.REVISE.format(violations=violations, fixes=listed)


def _draft_text(request: Request, reply: str) -> str:
    if not request.stop_at:
        return request.prefill + reply
    # The prefill opened a fence. The draft is what stands inside, less the language's name.
    named = LANGUAGE.match(reply) if request.prefill == "```\n" else None
    return reply[named.end() if named else 0 :].partition(request.stop_at)[0].strip("\n")


def _answer_in(call: Call) -> str:
    """Some chat templates open <think> in the prompt, so that the reply only closes it.

    A critic's reply is never read so: it could be quoting a draft that forges a verdict.
    """
    thought, *rest = THOUGHT_END.split(call.reply, maxsplit=1)
    topic = any("think>" in text for text in (thought, call.system, call.messages[0].text))
    return rest[0].lstrip() if rest and not topic else without_thinking(call.reply)


async def write(
    engine: Engine,
    task: Task,
    parent: Draft | None = None,
    instruction: str = "",
    *,
    hint: str = "",
    variant: str = "",
) -> Draft:
    """A first draft or, given a parent and an instruction, a revision. A stopped one is kept."""
    setup = engine.session.setup
    request = first_request(engine, setup, task)
    if parent:
        earlier = parent.text if parent.text.strip() else prompts.EMPTY_DRAFT
        turns = Message(role="assistant", text=earlier), Message(role="user", text=instruction)
        request = replace(request, messages=request.messages + turns)
    draft = Draft(
        task=task.id,
        text="",
        origin="variant" if variant else "author",
        parent=parent.id if parent else None,
        setup=setup.id,
        hint=hint,
        note=variant,
    )
    so_far = ""

    def show(reply: str, thinking: bool) -> None:
        nonlocal so_far
        so_far = _draft_text(request, reply)
        if not variant:
            engine.emit(Writing(task.id, draft.parent, setup.author, so_far, thinking))

    show("", False)
    purpose = "damage" if variant else "revision" if parent else "draft"
    try:
        call = await call_model(engine, "author", setup.author, purpose, request, show)
    except asyncio.CancelledError:
        # A stopped call is recorded with no pause before this line, so it is the last record.
        last = engine.session.records[-1]
        stopped = last.id if isinstance(last, Call) and last.messages is request.messages else None
        text = encodable(so_far)
        engine.add(replace(draft, text=text, call=stopped, ending="cancelled", error="Stopped."))
        raise
    wrote = call.reply or call.ending == "complete"
    text = _draft_text(request, _answer_in(call)) if wrote else ""
    return engine.add(
        replace(draft, text=text, call=call.id or None, ending=call.ending, error=call.error)
    )
