"""Records the lessons' answers and the demos again, with the real local models.

    python -m tests.record [lessons] [features] [demos]

Both models must be downloaded already. Watch the demos afterwards: the author's drafts vary.
"""

import asyncio
import base64
import contextlib
import csv
import os
import sys
import tempfile
from dataclasses import replace

import tomli_w

from playground import load_rubric
from playground.cases.case import Case
from playground.critic.judging import judge_answer
from playground.debugging.labels import label
from playground.engine.calls import call_model
from playground.engine.opening import open_session
from playground.loop.from_user import paste_draft, set_case
from playground.loop.rounds import run_loop
from playground.models.protocol import Request
from playground.models.recorded import features_key
from playground.rubric.rubric import parse_rubric
from playground.session.reading import load_session
from playground.session.records import Call, Critique
from playground.teaching.lessons import parse_lesson, read_lesson
from tests import kit
from tests.kit import ROOT, use
from tests.tui import driver
from tests.tui.test_lessons import LEARNERS

LOCAL = {"author": "local", "critic": "local"}
CODE = """\
name = "Bare Python"
task = "How do I check in Python whether a number is even? Give me a function."

[[checks]]
type = "python"
allow_fence = true  # a code fence is fine here, but prose around it is not
"""


async def keep(session, path):
    path.unlink(missing_ok=True)
    engine = open_session(None, session.rubric, save=False, **LOCAL)
    engine.session = session
    engine.save_as(path)
    await engine.close()
    path.with_name(f".{path.name}.lock").unlink(missing_ok=True)


async def lessons():
    driver.until = lambda condition, *_: kit.until(condition, 1800)  # real models are slow
    answers = open_session(
        None, parse_rubric('name = "Lessons"\nper_case = true'), save=False, **LOCAL
    )
    for number, learner in enumerate(LEARNERS, 1):
        async with driver.started(f"--lesson {number} --author local --critic local") as user:
            async for _ in learner(user):
                print(f"lesson {number}: {len(user.session.all(Call))} calls", flush=True)
            for call in user.session.all(Call):
                odds = dict(list(call.odds.items())[:6])
                answers.session.add(replace(call, id=0, odds=odds))
    await keep(answers.session, ROOT / "lessons" / "recorded" / "answers.toml")


async def features():
    """For the last lesson, whose critic learns."""
    engine = open_session(None, parse_rubric("per_case = true"), save=False, **LOCAL)
    lesson, found = parse_lesson(read_lesson("6")), {}
    (table,), (criterion,) = lesson.tables.values(), parse_rubric(lesson.rubric).criteria
    replies = [row["answer"] for row in csv.DictReader(table.splitlines())]
    recorded = load_session(ROOT / "lessons" / "recorded" / "answers.toml").all(Call)
    for call in recorded:
        prompt = call.messages[0].text
        if criterion.question in prompt and any(f": {reply}\n" in prompt for reply in replies):
            request = Request("", call.messages, max_tokens=1, odds=True)
            again = await call_model(
                engine, "critic", engine.session.setup.critic, "question", request
            )
            key = features_key(call.model.partition(":")[2], call)
            found[key] = base64.b64encode(engine.features[again.id]).decode()
    (ROOT / "lessons" / "recorded" / "features.toml").write_text(tomli_w.dumps(found), "ascii")
    await engine.close()


async def run_until(name, rubric, good, **setup):
    """Keeps the first of several runs that shows what the demo is about."""
    for _ in range(5):
        engine = open_session(None, rubric, save=False, **LOCAL, **setup)
        stop = await run_loop(
            engine, set_case(engine, Case(task=rubric.task, context=rubric.context))
        )
        await engine.close()
        verdicts = list(map(engine.session.verdict_of, engine.session.all(Critique)))
        print(name, stop.reason, [verdict.fix_hint for verdict in verdicts], flush=True)
        if stop.reason == "passed" and good(verdicts[0]):
            return await keep(engine.session, ROOT / "sessions" / f"demo-{name}.toml")


async def demos():
    reply = load_rubric("support-reply")
    await run_until("mended-draft", reply, lambda first: not first.passed)
    question, statement = "Does the reply refuse the refund?", reply.criteria[0].question
    engine = open_session(
        None, parse_rubric(reply.text.replace(statement, question)), save=False, **LOCAL
    )
    case = set_case(engine, Case(task=reply.task, context=reply.context))
    draft = paste_draft(engine, case, "Sorry for the trouble. We can offer store credit.")
    label(engine, await judge_answer(engine, draft), "c1", 0, "It never says no.")
    use(engine, reply.text)
    await judge_answer(engine, draft)
    await engine.close()
    await keep(engine.session, ROOT / "sessions" / "demo-rubric-edit.toml")
    helpful = "You are a helpful assistant."
    await run_until(
        "code-in-prose", parse_rubric(CODE), lambda v: "prose" in v.fix_hint, system=helpful
    )


if __name__ == "__main__":
    os.environ["PLAYGROUND_CONFIG"] = "none.toml"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or ("lessons", "features", "demos"):
            asyncio.run({"lessons": lessons, "features": features, "demos": demos}[name]())
