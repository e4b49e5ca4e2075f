"""Records the lessons' answers and the demos again, with the real local models.

    python -m tests.record [lessons] [mended-draft] [rubric-edit] [code-in-prose]

Both models must be downloaded already. Watch the demos afterwards: the author's drafts vary.
"""

import asyncio
import base64
import contextlib
import os
import sys
import tempfile
from dataclasses import replace
from functools import partial

import tomli_w

from playground import load_rubric
from playground.cases.case import Case
from playground.critic.by_checker import ByChecker
from playground.critic.judging import judge_answer
from playground.engine.opening import open_session
from playground.loop.from_user import paste_draft, set_case
from playground.loop.rounds import run_loop
from playground.models import recorded
from playground.models.local.weights import BEST
from playground.rubric.rubric import parse_rubric
from playground.session.records import Call, Critique
from tests import kit
from tests.kit import ROOT, label, use
from tests.tui import driver
from tests.tui.test_lessons import LEARNERS, from_a_log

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
    """Plays each lesson. A real model is asked only what the recording lacks."""
    driver.until = lambda condition, *_: kit.until(condition, 1800)  # real models are slow
    kept = open_session(
        None, parse_rubric('name = "Lessons"\nper_case = true'), save=False, **LOCAL
    )
    old, calls, features, clients = recorded._answers(), {}, {}, {}
    play, keep_features = recorded._Player.stream, ByChecker._keep_features

    def stream(player, request):
        if recorded._gist(player.model, request) in old:
            return play(player, request)
        if player.model not in clients:
            clients[player.model] = kept.model(f"local:{player.model}").connect(lambda *_: None)
        return clients[player.model].stream(request)

    def note_features(checker, question, ids):
        session = checker.engine.session
        for id in ids if session.setup.learns else ():
            key = recorded.features_key(BEST["critic"], session.get(Call, id))
            if vector := checker._features.get(id):
                features[key] = base64.b64encode(vector).decode()
        return keep_features(checker, question, ids)

    recorded._Player.stream, ByChecker._keep_features = stream, note_features
    models = " ".join(f"--{role} {name}" for role, name in recorded.RECORDED.items())
    # A rated answer is also searched for a quote, and a learner may rate any of them.
    for number, learner in enumerate([*LEARNERS[:-1], partial(from_a_log, first=60)], 1):
        async with driver.started(f"--lesson {number} {models}") as user:
            async for _ in learner(user):
                print(f"lesson {number}: {len(user.session.all(Call))} calls", flush=True)
            for call in user.session.all(Call):
                assert not call.error, call.error
                repo, odds = call.model.partition(":")[2], dict(list(call.odds.items())[:6])
                gist = recorded._gist(repo, call)
                calls[gist] = old.get(gist) or replace(call, model=f"local:{repo}", odds=odds)
    recorded._Player.stream, ByChecker._keep_features = play, keep_features
    for call in calls.values():
        kept.session.add(replace(call, id=0))
    folder = ROOT / "lessons" / "recorded"
    await keep(kept.session, folder / "answers.toml")
    (folder / "features.toml").write_text(tomli_w.dumps(features), "ascii")
    for client in clients.values():
        await client.close()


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


async def mended_draft():
    reply = load_rubric("support-reply")
    await run_until("mended-draft", reply, lambda first: not first.passed)


async def rubric_edit():
    reply = load_rubric("support-reply")
    question = "Does the reply refuse the refund?"
    statement = "The reply says that they cannot offer a refund."
    sample = tomli_w.dumps({"name": "Refusal", "task": reply.task, "context": reply.context})
    text = f'{sample}criteria = ["{question}"]\n'
    engine = open_session(None, parse_rubric(text), save=False, **LOCAL)
    case = set_case(engine, Case(task=reply.task, context=reply.context))
    draft = paste_draft(engine, case, "Sorry for the trouble. We can offer store credit.")
    label(engine, await judge_answer(engine, draft), "c1", 0, "It never says no.")
    use(engine, text.replace(question, statement))
    await judge_answer(engine, draft)
    await engine.close()
    await keep(engine.session, ROOT / "sessions" / "demo-rubric-edit.toml")


async def code_in_prose():
    helpful = "You are a helpful assistant."
    await run_until(
        "code-in-prose", parse_rubric(CODE), lambda v: "prose" in v.fix_hint, system=helpful
    )


PARTS = {
    each.__name__.replace("_", "-"): each
    for each in (lessons, mended_draft, rubric_edit, code_in_prose)
}

if __name__ == "__main__":
    os.environ["PLAYGROUND_CONFIG"] = "none.toml"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or PARTS:
            asyncio.run(PARTS[name]())
