"""A question on the whole conversation: which turn decides it, and naming that turn."""

import re
from collections.abc import Sequence
from dataclasses import replace

from playground.critic.prompts import conversation as prompts
from playground.critic.questions import Material, Question
from playground.rubric.checks.base import Turn
from playground.session.records import Opinion
from playground.text import find_quote, one_line


def _as_text(turn: Turn, longest: int | None) -> str:
    calls = (
        prompts.CALL.format(name=name, arguments=given[:longest]) for name, given in turn.calls
    )
    return "\n".join((*calls, turn.text)).strip()


def short_turns(material: Material) -> list[tuple[int, str]]:
    """Each turn's number and text: the assistant's calls and words, and no tool's result."""
    turns = [(turn.number, _as_text(turn, prompts.LONGEST_ARGUMENTS)) for turn in material.turns]
    return [turn for turn in turns if turn[1]] or turns[-1:]


def needs_every_turn(question: Question) -> bool:
    """If so, a no in any turn is a no. Otherwise, a yes in any turn is a yes."""
    return question.expect == "yes" and bool(re.search(prompts.THROUGHOUT, question.text))


def deciding(question: Question, leans: Sequence[float]) -> int:
    """The position of the part that decides, given how far each leans towards yes."""
    return leans.index(min(leans) if needs_every_turn(question) else max(leans))


def one_turn_decides(question: Question, opinion: Opinion) -> bool:
    return (opinion.value == "yes") != needs_every_turn(question)


def quoting(opinion: Opinion, turn: int, words: str) -> Opinion:
    return replace(opinion, turn=turn, quote=f"Turn {turn}: {one_line(words, 300)}")


def with_turn_named(opinion: Opinion, material: Material) -> Opinion:
    """Code finds the turn that a critic quotes. A quote that is in none stays as it is."""
    words = re.sub(r"\[Tool call \d+:", "[Tool call:", opinion.quote)
    found = (turn for turn in material.turns if find_quote(words, _as_text(turn, None)))
    return quoting(opinion, turn.number, opinion.quote) if (turn := next(found, None)) else opinion
