"""Aligns each tutor question with the local models, and says what each kind of edit gave.

    python -m tests.benchmarks.align_tutor DATA_FOLDER [ROWS [QUESTION…]]

The rows are sampled as in `local_critic`, so none is from the groups that prompts were tuned on.
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

from playground.calibration.running import calibration_from
from playground.engine.opening import open_session
from playground.sets.adding import read_sources
from playground.tuning import fitting
from playground.tuning.alignment import Alignment
from playground.tuning.search import Search
from playground.tuning.subject import score
from playground.views.tuning import result_view, step_line
from tests.benchmarks.local_critic import QUESTIONS, sample


async def measure(rows, rubric, scratch):
    (path := Path(scratch, "rows.json")).write_text(json.dumps(rows), encoding="utf-8")
    engine = open_session(None, rubric, save=False, author="local", critic="local")
    subject = Alignment(engine, calibration_from(engine, read_sources([path]), "local", None))
    search, started = Search(subject), time.monotonic()
    await search.plan()
    await search.run()
    print(f"{len(subject.tuning)} to learn from, {time.monotonic() - started:.0f} s")
    print(*(step_line(step) for step in search.steps), result_view(search), sep="\n")
    # For the report alone: the first rubric with a threshold, and each edit that was taken.
    alone = subject.fitted(fitting.THRESHOLDS, subject.start, subject.tuning).apply(subject.start)
    texts = [("threshold alone", alone), *((s.edit.kind, s.text) for s in search.steps if s.taken)]
    for kind, text in texts:
        print(
            f"  held out, {kind}: {score(await subject.outcomes(text, subject.holdout.held)):.2f}"
        )
    await engine.close()
    return search.proof


def main(folder, size="120", *names):
    proofs = []
    for name in names or QUESTIONS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            proofs.append(asyncio.run(measure(*sample(folder, name, int(size)), scratch)))
    before, after = (
        sum(getattr(p, side) for p in proofs) / len(proofs) for side in ("before", "after")
    )
    print(f"\nMean held-out balanced accuracy: {before:.3f} before, {after:.3f} after")


if __name__ == "__main__":
    main(*sys.argv[1:])
