"""Takes a model's thinking out of its reply, where a server leaves it in."""

import re

from playground.session.records import Call

_TAGS = {
    **{f"<{n}>": f"</{n}>" for n in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
    "<|channel>thought": "<channel|>",
}
_OPENING = re.compile(rf"\s*({'|'.join(map(re.escape, _TAGS))})", re.IGNORECASE)
# Some chat templates open <think> in the prompt, so that the reply only closes it.
_LONE_CLOSE = re.compile(r"^</think>|(?<! )</think>$", re.MULTILINE)


def without_thinking(reply: str, prompt: str = "") -> str:
    """Thinking that is never closed leaves nothing. A tag that the prompt names is wanted."""
    while (opened := _OPENING.match(reply)) and (
        (tag := opened[1].lower()) == "<think>" or tag not in prompt.lower()
    ):
        closes = list(re.finditer(re.escape(_TAGS[tag]), reply, re.IGNORECASE))
        if not closes:
            return ""
        reply = reply[min(closes, key=_is_mention).end() :].lstrip()
    return reply


def leaves_thinking_open(prose: str) -> bool:
    prose = prose.lower()
    return any(prose.rfind(opening) > prose.rfind(close) for opening, close in _TAGS.items())


def _is_mention(tag: re.Match[str]) -> bool:
    """As in "I will close with </think> when ready"."""
    before, after = tag.string[tag.start() - 1], tag.string[tag.end() : tag.end() + 1]
    return before in " `'\"" and after in tuple(" `'\".,")


def answer_in(call: Call) -> str:
    """A lone closing tag ends the thinking, unless the reply may be quoting it from the prompt."""
    prompt = "\n".join([call.system, *(turn.text for turn in call.messages if turn.role == "user")])
    thought, *rest = _LONE_CLOSE.split(call.reply, maxsplit=1)
    if rest and "think>" not in thought + prompt:
        return rest[0].lstrip()
    return without_thinking(call.reply, prompt)
