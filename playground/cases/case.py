"""A case: what the author is given, and what a draft is judged against."""

import dataclasses
import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

from playground.cases.conversation import Conversation
from playground.cases.messages import Message, Reply, in_openai_shape, last_reply, transcript
from playground.files.toml import Part
from playground.rubric.rubric import Criterion, Rubric, parse_rubric
from playground.templates import Variables, fill_known
from playground.text import digest

Viewer = Literal["author", "critic"]


def _seen_by(*viewers: Viewer, default: Any = "") -> Any:
    return field(default=default, metadata={"seen by": viewers})


@dataclass(frozen=True, kw_only=True)
class Case(Part):
    """Each field says who sees it. Prompts, and the keys of what is stored, follow from that."""

    task: str = _seen_by("author", "critic")  # in a conversation, the user's last turn
    messages: tuple[Message, ...] = _seen_by("author", "critic", default=())  # before the answer
    system: str = _seen_by("author")  # the conversation's own system prompt
    context: str = _seen_by("author", "critic")
    reference: str = _seen_by("critic")
    references: tuple[str, ...] = _seen_by("critic", default=())  # where any of several is right
    format: str = ""
    question: str = ""  # the yes-or-no question that its logged answer was rated on
    own_rubric: str = ""  # its own criteria and checks, as a rubric's TOML
    name: str = ""  # only a case of a set has one
    group: str = ""  # shared by the cases that have one source
    columns: dict[str, str] = field(default_factory=dict)  # the user's own, for templates
    values: str = ""  # as JSON: those columns that were not plain text, such as lists

    def fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in _FIELDS}

    def seen_by(self, viewer: Viewer) -> "Case":
        seen = (each.name for each in _FIELDS if viewer in each.metadata.get("seen by", ()))
        return Case(**{name: getattr(self, name) for name in seen})

    @cached_property
    def content(self) -> str:
        """A digest of what the case is known by. An empty field is no part, so one can be added.

        Nor are its name, its group, or columns that repeat a field.
        """
        repeated = ("", self.task, self.context, self.reference)
        own = sorted(item for item in self.columns.items() if item[1].strip() not in repeated)
        fields = self.fields() | {"name": "", "group": "", "values": "", "columns": own}
        return digest({name: value for name, value in fields.items() if value})

    def shown(self, named: Iterable[str]) -> str:
        """A digest of what the author sees, where its prompts name these columns."""
        variables = self.variables
        cells = [
            variables.text(name) for name in sorted(set(named) - {"task", "context", "system"})
        ]
        return digest([self.seen_by("author").content, cells])

    @property
    def has_own_rubric(self) -> bool:
        return bool(self.own_rubric or self.question)

    def sources(self, steps: Iterable[Message] = ()) -> str:
        """What may support a claim: the context, and what tools returned."""
        turns = (*self.messages, *steps)
        results = (turn.text for turn in turns if turn.role == "tool" and not turn.failed)
        return "\n\n".join(filter(None, (self.context, *results)))

    @property
    def turns(self) -> tuple[Message, ...]:
        """What an answer follows, also where that is a plain task."""
        return self.messages or ((Message(role="user", text=self.task),) if self.task else ())

    @property
    def request(self) -> str:
        """The same as one text."""
        return transcript(self.messages) if self.messages else self.task

    @property
    def variables(self) -> Variables:
        """A case of a set offers the columns that its table has. Any other, all of ours."""
        ours = {"task": self.task, "id": self.name, "format": self.format, "context": self.context}
        ours |= {"reference": self.reference, "system": self.system, "group": self.group}
        ours["messages"] = transcript(self.messages)
        texts = {n: text for n, text in ours.items() if text or not self.name or n == "system"}
        texts |= {name: cell or ours.get(name, "") for name, cell in self.columns.items()}
        several = {"reference": list(self.references)} if self.references else {}
        return Variables(texts, json.loads(self.values or "{}") | several)

    @property
    def column_names(self) -> set[str]:
        return {name for name, text in self.variables.texts.items() if text} | set(self.columns)

    def without_closing_turn(self) -> tuple[Self, str | None]:
        """For an author to go on: takes off the reply with which the conversation ends."""
        if not self.messages or (last := self.messages[-1]).role != "assistant":
            return self, None
        return self._with_turns(self.messages[:-1]), last.text

    def without_answer(self, text: str | None = None) -> tuple[Self, Reply | None]:
        """For a critic: takes off the assistant's last stretch of turns.

        A `text` that differs from its closing text is the assistant's next turn.
        """
        before, reply = last_reply(self.messages)
        if reply and (text is None or text.strip() == reply.text):
            return self._with_turns(before), reply
        if reply and text is not None and self.messages[-1].role == "tool":
            return self._with_turns(before), Reply(text, self.messages[len(before) :])
        return self, None if text is None else Reply(text)

    def _with_turns(self, messages: tuple[Message, ...]) -> Self:
        return replace(self, task="").with_conversation(Conversation(messages))

    def with_conversation(self, conversation: Conversation) -> Self:
        """A task that the case already has is the user's next turn. One turn alone is a task."""
        messages = conversation.messages
        if self.task and [(turn.role, turn.text) for turn in messages[-1:]] != [
            ("user", self.task)
        ]:
            messages += (Message(role="user", text=self.task),)
        task = next((turn.text for turn in reversed(messages) if turn.role == "user"), "")
        if messages == (Message(role="user", text=task),):
            messages = ()
        return replace(
            self, task=task, messages=messages, system=conversation.system or self.system
        )


_FIELDS = dataclasses.fields(Case)


def rubric_for(rubric: Rubric, case: Case) -> Rubric:
    """The rubric with its variables filled, followed by the case's own criteria and checks."""
    if case.own_rubric:
        own = parse_own_rubric(case.own_rubric)
        settings = own.model_fields_set & {"pass_score", "weights"}
        added = {name: getattr(own, name) for name in settings}
        added["left_out"] = rubric.left_out + own.left_out
        added |= {"criteria": rubric.criteria + own.criteria, "checks": rubric.checks + own.checks}
        rubric = rubric.model_copy(update=added)
    if case.question:
        asked = (*rubric.criteria, Criterion(question=case.question))
        rubric = rubric.model_copy(update={"criteria": asked})
    if not rubric.columns:
        return rubric
    variables = case.variables
    criteria = (
        c.model_copy(
            update={k: fill_known(getattr(c, k), variables) for k in ("question", "guidance")}
        )
        for c in rubric.criteria
    )
    checks = (check.for_case(variables) for check in rubric.checks)
    return rubric.model_copy(update={"criteria": tuple(criteria), "checks": tuple(checks)})


parse_own_rubric = functools.lru_cache(4096)(partial(parse_rubric, source="A case's own rubric"))


def messages_json(case: Case) -> str:
    """The case's conversation in OpenAI's shape, or nothing if it has none."""
    turns: list[dict[str, Any]] = (
        [{"role": "system", "content": case.system}] if case.system else []
    )
    turns += map(in_openai_shape, case.messages)
    if case.system and not case.messages:
        turns.append({"role": "user", "content": case.task})
    return json.dumps(turns, ensure_ascii=False) if turns else ""
