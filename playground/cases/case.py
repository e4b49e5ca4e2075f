"""A case: what the author is given, and what a draft is judged against."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from playground.cases.conversation import Conversation, Message, transcript
from playground.files.toml import Part
from playground.rubric.rubric import Rubric, parse_rubric
from playground.templates import Places, fill_known


@dataclass(frozen=True, kw_only=True)
class Case(Part):
    task: str = ""  # in a conversation, the user's last turn
    messages: tuple[Message, ...] = ()  # the conversation that a draft continues, if there is one
    system: str = ""  # the conversation's own system prompt
    context: str = ""
    reference: str = ""
    format: str = ""
    own_rubric: str = ""  # its own criteria and checks, as a rubric's TOML
    name: str = ""  # only a case of a test set has one
    group: str = ""  # shared by the cases that have one source
    columns: dict[str, str] = field(default_factory=dict)  # the user's own, for templates
    values: str = ""  # as JSON: those columns that were not plain text, such as lists

    def fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(Case)}

    @property
    def content(self) -> str:
        """What the case is known by. Its name, and columns that repeat a field, are no part."""
        repeated = ("", self.task, self.context, self.reference)
        own = sorted(item for item in self.columns.items() if item[1].strip() not in repeated)
        content = repr(self.fields() | {"name": "", "group": "", "values": "", "columns": own})
        return hashlib.sha256(content.encode()).hexdigest()

    def shown(self, named: Iterable[str]) -> str:
        """A digest of what the author sees, where its prompts name these columns."""
        places = self.places
        cells = [places.text(name) for name in sorted(set(named) - {"task", "context"})]
        seen = [self.request, self.system, self.context, *cells]
        return hashlib.sha256(repr(seen).encode()).hexdigest()

    @property
    def request(self) -> str:
        """All that the draft answers, as one text: the task, or the whole conversation."""
        return transcript(self.messages) if self.messages else self.task

    @property
    def places(self) -> Places:
        """A case of a test set offers the columns that its table has. Any other, all of ours."""
        ours = {"task": self.task, "id": self.name, "format": self.format, "context": self.context}
        ours |= {"reference": self.reference, "system": self.system, "group": self.group}
        ours["messages"] = transcript(self.messages)
        texts = {name: text for name, text in ours.items() if text or not self.name}
        texts |= {name: cell or ours.get(name, "") for name, cell in self.columns.items()}
        return Places(texts, json.loads(self.values or "{}"))

    def with_conversation(self, conversation: Conversation) -> Self:
        """A task that the case already has is the user's next turn. One turn alone is a task."""
        messages = conversation.messages
        if self.task and messages[-1:] != (Message(role="user", text=self.task),):
            messages += (Message(role="user", text=self.task),)
        task = next((turn.text for turn in reversed(messages) if turn.role == "user"), "")
        if [turn.role for turn in messages] == ["user"]:
            messages = ()
        return replace(
            self, task=task, messages=messages, system=conversation.system or self.system
        )


def rubric_for(rubric: Rubric, case: Case) -> Rubric:
    """The rubric with the case's own criteria and checks after its own, and its places filled."""
    if case.own_rubric:
        own = parse_own_rubric(case.own_rubric)
        added = {
            name: getattr(own, name) for name in own.model_fields_set & {"pass_score", "weights"}
        }
        added |= {"criteria": rubric.criteria + own.criteria, "checks": rubric.checks + own.checks}
        rubric = rubric.model_copy(update=added)
    if not rubric.columns:
        return rubric
    places = case.places
    criteria = (
        c.model_copy(
            update={k: fill_known(getattr(c, k), places) for k in ("question", "guidance")}
        )
        for c in rubric.criteria
    )
    checks = (check.for_case(places) for check in rubric.checks)
    return rubric.model_copy(update={"criteria": tuple(criteria), "checks": tuple(checks)})


parse_own_rubric = functools.lru_cache(4096)(partial(parse_rubric, source="A case's own rubric"))


def messages_json(case: Case) -> str:
    """The case's conversation in OpenAI's shape, or nothing if it has none."""
    turns = [{"role": "system", "content": case.system}] if case.system else []
    turns += [{"role": turn.role, "content": turn.text} for turn in case.messages]
    if case.system and not case.messages:
        turns.append({"role": "user", "content": case.task})
    return json.dumps(turns, ensure_ascii=False) if turns else ""
