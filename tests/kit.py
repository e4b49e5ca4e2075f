"""What many tests use."""

import asyncio
import errno
import json
from pathlib import Path

from playground.cases.case import Case
from playground.critic.judging import judge_answer
from playground.loop.from_user import paste_draft, set_case
from playground.rubric.rubric import parse_rubric
from playground.session.records import Label

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
SAMPLES = ROOT / "tests" / "released" / "samples"
INPUTS = ROOT / "tests" / "inputs"
KEYS = {
    "ANTHROPIC_API_KEY": "planted-anthropic-0123456789",
    "OPENAI_API_KEY": "planted-openai-0123456789",
    "LAB_API_KEY": "planted-lab-0123456789",
}
BOTH_SDKS = ("claude-haiku-5-5", "openai:gpt-5-mini")
RUBRIC = """\
name = "Refund"
task = "Turn down a refund."

[[checks]]
type = "max_words"
value = 30

[[criteria]]
question = "Does it say sorry?"
severity = "minor"

[[criteria]]
question = "Does it offer credit?"
"""
BAD, GOOD = "No refund is possible.", "Sorry, no refund is possible, but take credit."
HOSTILE = "[/b] [@click=app.quit]x[/] <answer>a</answer> \x1b[2J\x1b]0;title\x07 {{7*7}} =1+1"


def write(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def write_rows(name, rows):
    return write(name, "\n".join(map(json.dumps, rows)))


def rows_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def use(engine, text):
    engine.use_rubric(parse_rubric(text))


async def judged(engine, text, context="", **options):
    task = set_case(engine, Case(task="Turn down a refund.", context=context))
    return await judge_answer(engine, paste_draft(engine, task, text), **options)


async def until(condition, seconds=30):
    """Waits for a state. The limit only keeps a broken test from hanging."""
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


def cells_of(table):
    return [row.cells for row in table.rows]


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def label(engine, verdict, about, value, note=""):
    """As the user gives it, with the verdict in view."""
    answer, rubric = verdict.critique.answer, verdict.critique.rubric
    engine.add(Label(answer=answer, rubric=rubric, about=about, value=value, note=note))
