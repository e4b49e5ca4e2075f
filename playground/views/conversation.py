"""A conversation, turn by turn. A tool call and its result are one line that opens."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from rich.style import Style
from rich.text import Text

from playground.cases.case import Case
from playground.cases.messages import Message, ToolCall, calls_answered
from playground.text import one_line
from playground.views.marks import ACCENT, BAD, QUIET, WARN, plain

_COLOURS = {"user": "blue", "assistant": ACCENT, "tool": WARN, "system": QUIET}
Opened = bool | Container[int]  # all calls, none, or those with these numbers


@dataclass(frozen=True)
class ToolUse:
    """A call with its result. A log may lack either one."""

    call: ToolCall | None
    result: Message | None

    @property
    def failed(self) -> bool:
        return bool(self.result and self.result.failed)

    def line(self, width: int = 100) -> str:
        """Where the line is too long, the name and the mark of a failure stay."""
        head = ("✗ failed: " if self.failed else "") + one_line(
            self.call.name if self.call else "A tool", 64
        )
        room = max(8, width - len(head) - 5)
        given = one_line(self.call.arguments, room // 2) if self.call else ""
        got = (_words(self.result) or "(empty)") if self.result else "(no result)"
        return f"{head}({given}) → {one_line(got, room - len(given))}"

    @property
    def details(self) -> str:
        lines = [f"Arguments: {self.call.arguments or '(none)'}"] if self.call else []
        if self.result:
            lines.append(f"{'Failure' if self.failed else 'Result'}: {_words(self.result)}")
        return "\n".join(lines)


def _words(turn: Message) -> str:
    return "\n".join(filter(None, (turn.text, *("[Image]" for _ in turn.images))))


def folded(messages: Sequence[Message]) -> Iterator[Message | ToolUse]:
    """What was said, as text alone, and each call in its place, with its own result."""
    answered = calls_answered(messages)
    results = {number: messages[position] for position, (number, _) in answered.items()}
    calls = 0
    for position, turn in enumerate(messages):
        if turn.role == "tool":
            if position not in answered:
                yield ToolUse(None, turn)
        elif _words(turn) or not turn.tool_calls:
            yield Message(role=turn.role, text=_words(turn))
        for call in turn.tool_calls:
            yield ToolUse(call, results.get(calls := calls + 1))


def messages_view(
    messages: Sequence[Message],
    opened: Opened,
    *,
    width: int = 100,
    first: int = 0,
    style: str = QUIET,
) -> Text:
    """The turns. A call's line has its number, counted from `first`, as the meta `tool_use`."""
    text, speaker = Text(), ""
    parts = list(folded(messages))
    for number, part in enumerate(parts, first):
        role = "assistant" if isinstance(part, ToolUse) else part.role
        if role != speaker:
            text.append("\n" if speaker else "").append_text(_speaker(speaker := role))
        if isinstance(part, Message):
            text.append_text(plain(f"{part.text}\n", style))
            continue
        is_open = opened if isinstance(opened, bool) else number in opened
        line = plain(
            f"{'▾' if is_open else '▸'} {part.line(width - 2)}", BAD if part.failed else WARN
        )
        line.stylize(Style(meta={"tool_use": number}))
        text.append_text(line).append("\n")
        if is_open:
            text.append_text(plain(f"{part.details}\n", QUIET))
    return text.append("\n" if parts else "")


def _speaker(role: str) -> Text:
    return Text().append(f"▍{role.title()}\n", f"bold {_COLOURS[role]}")


def conversation_view(
    case: Case, steps: Sequence[Message] = (), opened: Opened = True, width: int = 100
) -> Text:
    """The turns before the draft, its heading, and its steps. Empty for a plain task's draft."""
    text = Text()
    if not (case.messages or steps):
        return text
    if case.system:
        text.append_text(_speaker("system")).append_text(plain(f"{case.system}\n\n", QUIET))
    text.append_text(messages_view(case.turns, opened, width=width))
    text.append(" Assistant: the reply to judge ", f"bold reverse {ACCENT}").append("\n")
    taken = messages_view(steps, opened, width=width, first=len(list(folded(case.turns))))
    return text.append_text(taken[len(_speaker("assistant")) :] if steps else taken)
