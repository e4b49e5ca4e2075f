"""Which conversation a trace holds: that of the model call which answered the user."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from playground.cases.conversation import Conversation, turns_in
from playground.cases.messages import Message, Role
from playground.cases.spellings import messages_in
from playground.logs.fields import decoded, present
from playground.logs.span import Span, Trace
from playground.logs.tool_spans import with_tool_spans

_ASIDE = re.compile(r"guard_?rail|moderation|llm.?judge", re.IGNORECASE)


class NoCase(Exception):
    """Says why, as in "3 had no model call"."""


@dataclass(frozen=True)
class _Exchange:
    """What went into a span, and what came out."""

    span: Span
    asked: tuple[Message, ...] = ()
    said: tuple[Message, ...] = ()
    system: str = ""
    left_out: frozenset[str] = frozenset()

    @property
    def question(self) -> str:
        return next((turn.text for turn in reversed(self.asked) if turn.role == "user"), "")

    @property
    def answer(self) -> str:
        return self.said[-1].text if self.said and self.said[-1].role == "assistant" else ""


def conversation_of(trace: Trace) -> tuple[Conversation, Span]:
    """The whole conversation with its answer, and the span that it was taken from."""
    models = [span for span in trace.spans if span.kind == "model"]
    main = [span for span in models if not _is_aside(span, trace)]
    root = _root(trace)
    calls = [call for call in map(_exchange, main if root else main or models) if call.asked]
    if not (found := _answering(calls, root)):
        raise NoCase("had no messages recorded" if models else "had no model call")
    if not any(turn.text or turn.tool_calls or turn.images for turn in found.said):
        raise NoCase("had no answer")
    tools = [span for span in trace.spans if span.kind == "tool" and not _is_aside(span, trace)]
    messages = with_tool_spans([*found.asked, *found.said], tools)
    systems = (call.system for call in (found, *calls) if call.asked[:1] == found.asked[:1])
    return Conversation(messages, next(filter(None, systems), ""), found.left_out), found.span


def _is_aside(span: Span, trace: Trace) -> bool:
    """Whether it is part of a guardrail, or of a sub-agent that was called as a tool."""
    above = trace.above(span)
    named = [span, *above[:-1]] if span.kind == "model" else []
    return any(each.kind in ("tool", "check") for each in above) or any(
        _ASIDE.search(each.name) for each in named
    )


def _root(trace: Trace) -> _Exchange | None:
    """What the app as a whole was asked, and what it replied."""
    plain = [s for s in trace.spans if not s.kind and (present(s.input) or s.events)]
    outer = {each.id for s in trace.spans if s.kind == "model" for each in trace.above(s)}
    roots = [s for s in plain if s.id in outer or not trace.above(s)]
    roots.sort(key=lambda span: (not present(span.output), len(trace.above(span)), -span.start))
    if not roots or any(each.kind for each in trace.above(roots[0])):
        return None
    return found if (found := _exchange(roots[0])).asked else None


def _exchange(span: Span) -> _Exchange:
    given = _turns(span.input if present(span.input) else list(span.events), "user")
    out = _turns(span.output, "assistant")
    asked, said = given.messages, out.messages
    if users := [n for n, turn in enumerate(said) if turn.role == "user"]:  # it repeats the input
        asked, said = said[: users[-1] + 1], said[users[-1] + 1 :]
    apart = _turns(span.system, "user")
    system = given.system or apart.system or "\n".join(turn.text for turn in apart.messages)
    return _Exchange(span, asked, said, system or out.system, given.left_out | out.left_out)


def _turns(logged: Any, role: Role) -> Conversation:
    value = decoded(logged)
    # An app's own function logs its arguments and its result under names of its own.
    while isinstance(value, dict) and not messages_in(value, role):
        given = [each for each in value.values() if present(each)]
        if len(given) != 1 or "role" in value:
            break
        value = given[0]
    return turns_in(value, role) if present(value) else Conversation(())


def _answering(calls: list[_Exchange], root: _Exchange | None) -> _Exchange | None:
    calls = [call for n, call in enumerate(calls) if not _is_verdict(call, calls[:n], root)]
    for n, call in enumerate(calls):
        # A service that keeps the history itself is sent only the new turns.
        if n and not any(turn.role == "user" for turn in call.asked):
            calls[n] = replace(call, asked=(*calls[n - 1].asked, *calls[n - 1].said, *call.asked))
    if not (root and calls):
        return calls[-1] if calls else root
    on_topic = [call for call in calls if call.question == root.question]
    on_topic = on_topic or [call for call in calls if root.question in call.question]
    if isinstance(decoded(root.question), dict | list):  # the app's arguments, and not a question
        on_topic = calls
    if not root.answer:
        return (on_topic or calls)[-1]
    same = [call for call in calls if call.answer == root.answer]
    if same:
        return ([call for call in same if call in on_topic] or same)[-1]
    if isinstance(decoded(root.answer), dict | list):  # the app's state, and not its words
        inside = [call for call in calls if call.answer and call.answer in root.answer]
        return (inside or on_topic or calls)[-1]
    if not on_topic or len(root.said) > 1:
        return root
    # The app changed the model's answer, and the user saw the app's.
    last = on_topic[-1]
    return replace(last, said=(*(turn for turn in last.said if turn.tool_calls), *root.said))


def _is_verdict(call: _Exchange, earlier: Sequence[_Exchange], root: _Exchange | None) -> bool:
    """Whether it is a check with no such name: it is shown an answer, and gives a word or JSON."""
    if not call.answer or (root and root.answer == call.answer):
        return False
    short = len(call.answer.split()) <= 2 or isinstance(decoded(call.answer), dict)
    return short and any(
        len(each.answer) > len("unsafe")
        and each.answer in call.question
        and each.asked != call.asked[: len(each.asked)]
        for each in earlier
    )
