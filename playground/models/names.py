"""Models' names as they are shown."""

import re
from pathlib import Path

from playground.models.local.weights import SMOLLM2

_FAMILIES = r"claude|gpt|gemini|gemma|smollm|flan|deepseek|qwen|llama|mi[sx]tral|phi|grok|command"


def short(name: str) -> str:
    if name.startswith("jury:"):
        return "jury:" + ",".join(map(short, name.removeprefix("jury:").split(",")))
    name = f"local:{SMOLLM2}" if name == "local" else name
    kind, _, rest = name.partition(":")
    if kind in ("local", "recorded"):
        return f"{kind}:{Path(rest).name.removesuffix('-Instruct')}"
    return name


def family(name: str) -> str:
    model = (SMOLLM2 if name == "local" else name.partition(":")[2] or name).lower()
    if found := re.search(rf"(?<![a-z])({_FAMILIES})", model):
        return found[0]
    return "gpt" if re.match(r"o\d", model) else model
