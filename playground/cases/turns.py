"""What the assistant did in a conversation, turn by turn."""

import itertools
from collections.abc import Sequence

from playground.cases.case import Case
from playground.cases.messages import Message
from playground.rubric.checks.base import Turn


def assistant_turns(case: Case, text: str, steps: Sequence[Message] = ()) -> list[Turn]:
    """One for each stretch between the user's turns. The last is the answer, closed by `text`."""
    messages = (*case.turns, *steps, Message(role="assistant", text=text))
    turns: list[Turn] = []
    for _, stretch in itertools.groupby(messages, key=lambda message: message.role == "user"):
        if own := [message for message in stretch if message.role == "assistant"]:
            said = "\n\n".join(message.text for message in own if message.text)
            calls = tuple((c.name, c.arguments) for message in own for c in message.tool_calls)
            turns.append(Turn(len(turns) + 1, said, calls))
    return turns
