"""Has the author write test cases, for the user to review."""

from playground.cases.reading import MODEL_WRITTEN
from playground.critic.by_schema import TEXT, closed, one_of
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.files.writing import to_csv
from playground.loop.suggestions import ask_for_list
from playground.rubric.checks.base import FORMATS
from playground.test_sets import prompts

BATCH = 6  # cases in one call: a small model loses its way in a longer list


async def draft_cases(engine: Engine, description: str, number: int) -> str:
    """Has the author write up to `number` cases, as CSV that marks each as model-written."""
    cases: dict[str, tuple[str, str]] = {}
    item = closed(task=TEXT, format=one_of(*FORMATS, "text"))
    for _ in range(number // BATCH + 2):
        if (wanted := min(BATCH, number - len(cases))) <= 0:
            break
        listed = "\n".join(f"- {task}" for task, _ in cases.values())
        existing = prompts.CASES_EXISTING.format(tasks=listed) if cases else ""
        prompt = prompts.CASES.format(number=wanted, description=description, existing=existing)
        try:
            written = await ask_for_list(engine, "cases", item, wanted, prompt)
        except BadInput as failure:
            if not cases:
                raise
            engine.notice(str(failure))
            break
        for case in written:
            format = case["format"].lower()
            if gist := "".join(filter(str.isalnum, case["task"].casefold())):
                cases.setdefault(gist, (case["task"], format if format in FORMATS else ""))
    if not cases:
        raise BadInput("The author wrote no case. Try another description, or another author.")
    rows = [(*case, MODEL_WRITTEN) for case in list(cases.values())[:number]]
    return to_csv(("task", "format", "source"), rows, guard=False).replace("\r\n", "\n")
