"""The author: its prompt, and turning its reply into a draft."""

import asyncio
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from playground.cases.case import Case
from playground.cases.messages import Message, as_text_turns
from playground.critic.by_schema import context_repeats
from playground.critic.questions import require_fit, require_variables
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.engine.events import Writing
from playground.engine.thinking import answer_in
from playground.errors import BadInput
from playground.loop import prompts
from playground.loop.for_app import app_request, with_turns
from playground.loop.tool_history import joined, with_instruction, with_real_calls
from playground.models.model import Model
from playground.models.protocol import Request
from playground.session.records import Answer, Call, CaseRecord, Settings, Setup
from playground.templates import names_in, render, require_double_braces
from playground.text import encodable

OPEN_FENCE = re.compile(r"\s*```([\w+-]*)\s*")
LANGUAGE = re.compile(r"(python3?|py|json|toml|regexp?|re|text|plaintext|bash|sh)\n", re.IGNORECASE)


def named_by(setup: Setup) -> frozenset[str]:
    """The columns that the author's prompts name."""
    return names_in(setup.template) | names_in(setup.system) | names_in(setup.prefill)


def opening(setup: Setup, case: Case) -> tuple[str, list[Message], str]:
    """The system prompt and the turns for a first draft, and the context that opens the turns."""
    variables, named = case.variables, names_in(setup.template) | names_in(setup.system)
    text = render(setup.template, variables)
    if not (text.strip() or case.messages):
        raise BadInput("There is no task: say what the author should write.")
    # A test set measures the user's own prompt, so it gets no system prompt of ours.
    ours, case = setup.our_system or not case.name, case.seen_by("author")
    system = render(setup.system, variables) if setup.system or "system" in named else case.system
    context = "" if "context" in named else case.context
    if not case.messages or "messages" in named:
        shared = prompts.AUTHOR_CONTEXT.format(context=context) if context else ""
        images = tuple(image for turn in case.messages for image in turn.images)
        whole = Message(role="user", text=shared + text, images=images)
        return system or prompts.AUTHOR * ours, [whole], shared
    # The template stands for the user's last turn.
    turns = list(case.messages)
    asked = [n for n, turn in enumerate(turns) if turn.role == "user"]
    if asked and text.strip():
        turns[asked[-1]] = replace(turns[asked[-1]], text=text)
    system = system or prompts.ASSISTANT * ours
    return (
        (system + prompts.ASSISTANT_CONTEXT.format(context=context)).lstrip()
        if context
        else system,
        turns,
        "",
    )


def alternating(turns: Sequence[Message], author: Model) -> list[Message]:
    """The turns as a provider takes them: the user's and the assistant's in turn, the user last."""
    spoken = []
    for given, turn in zip(turns, as_text_turns(turns), strict=True):
        if turn.role == "assistant":  # providers take images only from the user
            spoken += [turn, Message(role="user", text="", images=given.images)]
        else:
            text = (
                prompts.TOOL_RESULT.format(result=turn.text) if turn.role == "tool" else turn.text
            )
            spoken.append(Message(role="user", text=text, images=given.images))
    said = (turn for turn in spoken if turn.text.strip() or turn.images)
    merged = [
        functools.reduce(joined, same)
        for _, same in itertools.groupby(said, key=lambda turn: turn.role)
    ]
    if merged and merged[0].role == "assistant" and not author.lets_assistant_open:
        merged.insert(0, Message(role="user", text=prompts.BEGIN))
    if not merged or merged[-1].role == "assistant":
        merged.append(Message(role="user", text=prompts.GO_ON))
    return merged


def first_request(engine: Engine, setup: Setup, case: CaseRecord) -> Request:
    """The request for a first draft. Raises BadInput for a variable that has no column."""
    author = engine.model(setup.author)
    if author.is_app:
        if setup.prefill:
            engine.notice(f"{setup.author} takes no prefill, so none is sent.")
        return app_request(engine.session, setup, case)
    system, turns, shared = opening(setup, case)
    turns = with_real_calls(turns, author) or alternating(turns, author)
    prefill = render(setup.prefill, case.variables)
    fence = OPEN_FENCE.fullmatch(prefill)
    if prefill.strip() and not author.takes_prefill:
        engine.notice(f"{setup.author} is not known to take a prefill, so it gets an instruction.")
        instruction = prompts.CODE_ALONE if fence else prompts.BEGIN_WITH.format(prefill=prefill)
        turns = with_instruction(turns, instruction)
        prefill, fence = "", None
    elif fence:
        prefill = f"```{fence[1]}\n"
    elif author.trims_prefill or not prefill.strip():
        prefill = prefill.rstrip()
    return Request(
        system,
        tuple(turns),
        prefill=prefill,
        stop_at="```" if fence else "",
        shared=len(shared) if context_repeats(engine, case) else 0,
        creative=True,
        settings=setup.author_settings or Settings(),
    )


def check_cases(
    engine: Engine,
    cases: Sequence[CaseRecord],
    *,
    drafting: bool = True,
    setup: Setup | None = None,
) -> None:
    """Before any call: refuses a prompt or a rubric that does not fit a case."""
    setup, rubric = setup or engine.session.setup, engine.session.rubric
    for case in cases:
        require_fit(rubric, case)
        if drafting:
            first_request(engine, setup, case)
    require_variables(rubric, cases)
    if drafting:
        require_double_braces(f"{setup.template}\n{setup.system}", {"task", *cases[0].column_names})
        if setup.system and "system" not in named_by(setup) and any(c.system for c in cases):
            engine.notice("Your system prompt replaces the logged one. {{system}} brings that in.")


def _draft_text(request: Request, reply: str) -> str:
    if not request.stop_at:
        return request.prefill + reply
    # The prefill opened a fence. The draft is what stands inside, less the language's name.
    named = LANGUAGE.match(reply) if request.prefill == "```\n" else None
    return reply[named.end() if named else 0 :].partition(request.stop_at)[0].strip("\n")


async def write(
    engine: Engine,
    case: CaseRecord,
    parent: Answer | None = None,
    instruction: str = "",
    *,
    hint: str = "",
    variant: str = "",
    setup: Setup | None = None,
    repeat: int = 0,
    afresh: bool = False,
) -> Answer:
    """A first draft or, given a parent and an instruction, a revision. A stopped one is kept.

    With `afresh`, the author does not see the parent, and the instruction ends the last turn.
    """
    setup = setup or engine.session.setup
    request = first_request(engine, setup, case)
    if (by_app := bool(request.for_app)) and variant:
        raise BadInput("Your app only answers cases: choose a model as the author for this.")
    if afresh:
        request = replace(request, messages=tuple(with_instruction(request.messages, instruction)))
    elif parent:
        earlier = parent.text if parent.text.strip() else prompts.EMPTY_DRAFT
        if case.messages:
            instruction += prompts.STAY_IN_ROLE
        turns = Message(role="assistant", text=earlier), Message(role="user", text=instruction)
        if by_app:
            request = with_turns(request, (*parent.steps, *turns))
        else:
            request = replace(request, messages=request.messages + turns)
    draft = Answer(
        case=case.id,
        text="",
        origin="variant" if variant else "author",
        parent=parent.id if parent else None,
        setup=setup.id,
        hint=hint,
        note=variant,
        repeat=parent.repeat if parent else repeat,
        by_app=by_app,
    )
    so_far = ""

    def show(reply: str, thinking: bool) -> None:
        nonlocal so_far
        so_far = _draft_text(request, reply)
        if not variant:
            engine.emit(Writing(case.id, draft.parent, setup.author, so_far, thinking))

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
    answer, ending, error = answer_in(call), call.ending, call.error
    if not (error or answer.strip()) and (call.thinking or call.reply.strip()):
        ending, error = "error", "The author only thought, and gave no answer."
    text = _draft_text(request, answer) if answer or not error else ""
    draft = replace(draft, steps=call.steps)
    return engine.add(replace(draft, text=text, call=call.id or None, ending=ending, error=error))
