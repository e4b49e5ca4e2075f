"""Has the author suggest a list of things, such as the questions of a rubric."""

from typing import Any

from playground.cases.messages import Message
from playground.critic.by_schema import TEXT, closed, one_of
from playground.critic.replies import Malformed, objects_in
from playground.engine.calls import call_model
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.loop import prompts
from playground.models.protocol import Request
from playground.rubric.pasted import Pasted
from playground.rubric.rubric import Rubric
from playground.session.records import Call
from playground.text import encodable


class CallFailed(BadInput):
    def __init__(self, call: Call) -> None:
        super().__init__(call.error)
        self.ending = call.ending


async def ask_for_list(
    engine: Engine,
    key: str,
    item: dict[str, Any],
    most: int,
    prompt: str,
    *,
    reuse: bool = False,
    all_of_them: bool = False,
) -> list[dict[str, str]]:
    """The well-formed items of a list that the author writes under a schema.

    With `reuse`, a reply that the session has to the same prompt is taken.
    """
    author = engine.session.setup.author
    listed: dict[str, Any] = {"type": "array", "items": item}
    if engine.model(author).bounds_lists:  # a small model would never end the list
        listed |= {"minItems": most if all_of_them else min(3, most), "maxItems": most}
    message = Message(role="user", text=prompt)
    request = Request(prompts.AUTHOR, (message,), closed(**{key: listed}), creative=True)
    earlier = (
        call
        for call in (engine.session.all(Call) if reuse else ())
        if (call.purpose, call.model, call.messages, call.error) == (key, author, (message,), "")
    )
    call = next(earlier, None) or await call_model(engine, "author", author, key, request)
    if call.error:
        raise CallFailed(call)
    try:
        found = objects_in(call, key)[-1][key]
    except Malformed as fault:
        raise BadInput(f"The author's reply cannot be used: {fault}. Try again.") from None
    return [
        {name: encodable(each[name]).strip() for name in item["properties"]}
        for each in (found if isinstance(found, list) else [])
        if isinstance(each, dict) and all(isinstance(each.get(n), str) for n in item["properties"])
    ]


async def _questions(engine: Engine, prompt: str, most: int, name: str = "") -> Pasted:
    item = closed(question=TEXT, expect=one_of("yes", "no"))
    written = await ask_for_list(engine, "criteria", item, most, prompt)
    questions = {
        c["question"]: "no" if c["expect"].lower() == "no" else "yes"
        for c in written
        if c["question"]
    }
    if not questions:
        raise BadInput("The author wrote no question. Try again, or choose another author.")
    remark = f"Drafted by the model {engine.session.setup.author}."
    return Pasted(questions, name=name, remarks=[remark])


async def draft_rubric(engine: Engine, task: str) -> Pasted:
    return await _questions(engine, prompts.RUBRIC.format(task=task), 5)


async def split_judge_prompt(engine: Engine, rubric: Rubric) -> Pasted:
    """The criteria that the author finds in a rubric's judge prompt."""
    prompt = "\n\n".join(criterion.prompt for criterion in rubric.criteria if criterion.prompt)
    return await _questions(
        engine, prompts.SPLIT.format(prompt=prompt), 10, f"{rubric.name}, split"
    )
