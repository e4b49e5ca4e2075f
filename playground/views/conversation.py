"""A conversation, turn by turn."""

from rich.text import Text

from playground.cases.case import Case
from playground.cases.messages import as_text_turns
from playground.views.marks import ACCENT, QUIET, WARN, plain

_COLOURS = {"user": "blue", "assistant": ACCENT, "tool": WARN, "system": QUIET}


def conversation_view(case: Case) -> Text:
    """The turns before the draft, and the heading of the draft's own. Empty for a plain task."""
    text = Text()
    if case.messages:
        turns = [("system", case.system)] if case.system else []
        for role, said in turns + [(turn.role, turn.text) for turn in as_text_turns(case.messages)]:
            text.append(f"▍{role.title()}\n", f"bold {_COLOURS[role]}")
            text.append_text(plain(f"{said}\n\n", QUIET))
        text.append(" Assistant: the reply to judge ", f"bold reverse {ACCENT}").append("\n")
    return text
