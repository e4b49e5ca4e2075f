"""Runs each starter rubric's sample ten times on the local models, and prints every last draft.

    python -m tests.benchmarks.starters [RUBRIC…]

Read the drafts: a pass counts only if a reader would agree with it.
"""

import asyncio
import sys

from playground import load_rubric
from playground.cases.case import Case
from playground.engine.opening import open_session
from playground.files.reading import shipped
from playground.loop.from_user import set_case
from playground.loop.rounds import run_loop, run_of

RUNS = 10


async def main(names):
    engine = open_session(None, load_rubric(names[0]), save=False, author="local", critic="local")
    for name in names:
        engine.use_rubric(rubric := load_rubric(name))
        case, runs = set_case(engine, Case(task=rubric.task, context=rubric.context)), []
        for _ in range(RUNS):
            runs.append(run := run_of(engine, await run_loop(engine, case)))
            print(f"  {run.stop} after {len(run.rounds)}: {run.final or run.error!r}", flush=True)
        print(f"{name}: {sum(bool(run.passed) for run in runs)} of {RUNS} pass", flush=True)
    await engine.close()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or list(shipped("rubrics"))))
