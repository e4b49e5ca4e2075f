"""Has the author write test cases or a rubric, for the user to review."""

from typing import Any

from playground import prompts
from playground.bench import Bench
from playground.calls import call_model
from playground.cases.reading import MODEL_WRITTEN
from playground.critic.structured import TEXT, Malformed, closed, one_of, read_object
from playground.csv_writing import to_csv
from playground.errors import BadInput
from playground.models import names
from playground.models.protocol import Request
from playground.records import Message
from playground.rubric.form import FORMATS
from playground.text import encodable

BATCH = 6  # cases in one call: a small model loses its way in a longer list


async def _ask_for(
    bench: Bench, key: str, item: dict[str, Any], most: int, prompt: str
) -> list[dict[str, str]]:
    """The well-formed items of a list that the author writes under a schema."""
    author = bench.session.setup.author
    listed: dict[str, Any] = {"type": "array", "items": item}
    if names.is_local(author):  # it would never stop; hosted models refuse these keywords
        listed |= {"minItems": min(3, most), "maxItems": most}
    message = Message(role="user", text=prompt)
    request = Request(prompts.AUTHOR, (message,), closed(**{key: listed}), creative=True)
    call = await call_model(bench, "author", author, key, request)
    if call.error:
        raise BadInput(call.error)
    try:
        found = read_object(call.reply).get(key)
    except Malformed as fault:
        raise BadInput(f"The author's reply cannot be used: {fault}. Try again.") from None
    return [
        {name: encodable(each[name]).strip() for name in item["properties"]}
        for each in (found if isinstance(found, list) else [])
        if isinstance(each, dict) and all(isinstance(each.get(n), str) for n in item["properties"])
    ]


async def draft_cases(bench: Bench, description: str, number: int) -> str:
    """Up to so many different cases, as CSV that marks each as model-written."""
    cases: dict[str, tuple[str, str]] = {}
    item = closed(task=TEXT, format=one_of(*FORMATS, "text"))
    for _ in range(number // BATCH + 2):
        if (wanted := min(BATCH, number - len(cases))) <= 0:
            break
        listed = "\n".join(f"- {task}" for task, _ in cases.values())
        existing = prompts.CASES_EXISTING.format(tasks=listed) if cases else ""
        prompt = prompts.CASES.format(number=wanted, description=description, existing=existing)
        try:
            written = await _ask_for(bench, "cases", item, wanted, prompt)
        except BadInput as failure:
            if not cases:
                raise
            bench.notice(str(failure))
            break
        for case in written:
            format = case["format"].lower()
            if gist := "".join(filter(str.isalnum, case["task"].casefold())):
                cases.setdefault(gist, (case["task"], format if format in FORMATS else ""))
    if not cases:
        raise BadInput("The author wrote no case. Try another description, or another author.")
    rows = [(*case, MODEL_WRITTEN) for case in list(cases.values())[:number]]
    return to_csv(("task", "format", "source"), rows, guard=False).replace("\r\n", "\n")


async def draft_questions(bench: Bench, task: str) -> dict[str, str]:
    """Questions for a rubric, each with the answer that passes."""
    item = closed(question=TEXT, expect=one_of("yes", "no"))
    written = await _ask_for(bench, "criteria", item, 5, prompts.RUBRIC.format(task=task))
    questions = {
        c["question"]: "no" if c["expect"].lower() == "no" else "yes"
        for c in written
        if c["question"]
    }
    if not questions:
        raise BadInput("The author wrote no question. Try again, or choose another author.")
    return questions
