"""A span, in the terms that all formats of traces share, and the tree that spans form."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from playground.logs.fields import present
from playground.logs.format import Json

Kind = Literal["model", "tool", "check", "retriever", ""]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat_model", "generation"), "model"),
    **dict.fromkeys(("chat", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("guardrail", "evaluator"), "check"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
}


def kind_named(name: object) -> Kind:
    return _KINDS.get(str(name).lower(), "")


@dataclass(frozen=True, kw_only=True, slots=True)
class Span:
    trace: str
    id: str = ""
    parent: str = ""
    name: str = ""  # for a tool's span, the tool's
    kind: Kind = ""
    start: float = 0  # in seconds
    end: float = 0
    input: Any = None  # as it was logged
    output: Any = None
    system: Any = None
    events: tuple[Json, ...] = ()  # the input's messages, where each was logged as an event
    call_id: str = ""
    model: str = ""
    cost: float | None = None
    error: str = ""
    session: str = ""
    columns: Json = field(default_factory=dict)  # which go into the row as they are

    def joined(self, more: "Span") -> "Span":
        """With what a later record says of the same span."""
        empty = [
            each.name
            for each in fields(self)
            if not (present(value := getattr(self, each.name)) and value != 0)
        ]
        filled: Json = {name: getattr(more, name) for name in empty}
        if more.parent:  # the span itself, whose times are better than those of its events
            filled |= {"start": more.start, "end": more.end}
        repeated = more.events[1:] and more.events == self.events
        filled["events"] = self.events + (() if repeated else more.events)
        return replace(self, **filled)


class Trace:
    def __init__(self, by_id: dict[str, Span]) -> None:
        self._by_id = by_id
        self.spans = sorted(by_id.values(), key=lambda span: span.start)

    def above(self, span: Span) -> list[Span]:
        """Its parent, and that one's parent, as far as the log has them."""
        found: dict[str, Span] = {}
        while span.parent in self._by_id and span.parent not in found:
            found[span.parent] = self._by_id[span.parent]
            span = found[span.parent]
        return list(found.values())

    @property
    def cost(self) -> float | None:
        """A parent's cost may include its children's, so only the innermost costs are added."""
        paid = [span for span in self.spans if span.cost]
        outer = {parent.id for span in paid for parent in self.above(span)}
        return round(sum(span.cost or 0 for span in paid if span.id not in outer), 9) or None
