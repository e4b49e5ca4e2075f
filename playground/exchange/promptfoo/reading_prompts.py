"""A promptfoo config's prompts, each split into what our author's prompt is made of."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playground.cases.conversation import is_conversation
from playground.errors import BadInput
from playground.exchange.promptfoo.project import LeftOut, Project, is_file, listed
from playground.files.objects import parse_yaml
from playground.templates import cell_text

_PATH = re.compile(
    r"(file://|exec:|\w+://).*|\S+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s)(:\w+)?"
)


@dataclass(frozen=True)
class Prompt:
    template: str  # the user's last turn
    system: str = ""
    earlier: tuple[tuple[str, str], ...] = ()  # the role and the template of each turn before it
    prefill: str = ""

    @property
    def text(self) -> str:
        return "\n".join([self.system, *(t for _, t in self.earlier), self.template, self.prefill])


def read_prompts(project: Project, given: object) -> list[Prompt]:
    prompts = []
    # As a mapping, `prompts` gives each prompt a label.
    for each in list(given) if isinstance(given, dict) else listed(given):
        if isinstance(each, dict):
            project.leave_out_keys(each, ("id", "raw", "label"), "a prompt")
            each = each.get("raw") or each.get("id")
        with project.leaving_out("a prompt"):
            if not isinstance(each, str):
                raise LeftOut("it should be text, or name a file")
            if _PATH.fullmatch(each):
                texts = [text for path in project.find(each) for text in _in_file(project, path)]
            else:
                texts = [each]
            prompts += [_prompt(project, text) for text in texts]
    return prompts


def _in_file(project: Project, path: Path) -> Iterator[str]:
    text = project.text(path)
    if path.suffix == ".csv":
        raise LeftOut(f"{path.name} is a table. Put its prompts in a .txt file, between --- lines")
    if path.suffix in (".txt", ".jsonl"):
        parts = re.split(r"(?m)^[ \t]*---[ \t]*$" if path.suffix == ".txt" else "\n", text)
        yield from filter(None, map(str.strip, parts))
        return
    if path.suffix in (".json", ".yaml", ".yml"):
        with contextlib.suppress(BadInput):  # it may be valid only once it is filled in
            text = json.dumps(project.data(path), ensure_ascii=False, separators=(",", ":"))
    yield text


def chat_in(text: str) -> list[dict[str, Any]] | None:
    """The turns of a prompt that is a chat in JSON or YAML."""
    with contextlib.suppress(ValueError, RecursionError):
        turns = parse_yaml(text, "") if text.lstrip().startswith("- role:") else json.loads(text)
        if isinstance(turns, list) and is_conversation(turns):
            return turns
    return None


def _prompt(project: Project, text: str) -> Prompt:
    if not (chat := chat_in(text)):
        return Prompt(text)
    turns = [(str(turn.get("role")), _content(project, turn)) for turn in chat]
    system = "\n\n".join(text for role, text in turns if role in ("system", "developer"))
    turns = [turn for turn in turns if turn[0] not in ("system", "developer")]
    prefill = turns.pop()[1] if turns and turns[-1][0] == "assistant" else ""
    if not turns or turns[-1][0] != "user":
        raise LeftOut("a chat should end with the user's turn")
    return Prompt(turns[-1][1], system, tuple(turns[:-1]), prefill)


def _content(project: Project, turn: dict[str, Any]) -> str:
    project.leave_out_keys(turn, ("role", "content"), "a chat's turn")
    texts = []
    for block in listed(turn.get("content")):
        if is_file(block):
            texts.append(project.text(project.find(block)[0]))
        elif isinstance(block, dict) and "text" not in block:
            project.leave_out(f"content of the type {block.get('type')}: models get only text")
        else:
            texts.append(cell_text(block["text"] if isinstance(block, dict) else block))
    return "\n".join(texts)
