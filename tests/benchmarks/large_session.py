"""Rates 10,000 rows of 300 words on five criteria, with this checkout and with another.

    git worktree add ../release ddf498d
    python -m tests.benchmarks.large_session ../release [ROWS]

It needs Linux, which counts the bytes that a process writes.
"""

import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.kit import KEYS, ROOT, write
from tests.server import Server

WORDS = "refund we sorry the customer of order credit a parcel today thanks"
CRITERIA = [
    f"Does the reply to the customer use the word {word}?"
    for word in ("sorry", "credit", "today", "thanks", "voucher")
]
MEASURED = """
import json, sys, time
import playground
from playground.cli.main import program
if sys.argv[1] == "open":
    playground.load_session("s.toml")
else:
    assert program() in (0, 1)
written = dict(line.split(": ") for line in open("/proc/self/io"))["wchar"]
json.dump([time.process_time(), int(written)], open("measured.json", "w"))
"""


def measured(checkout, line):
    """The CPU seconds, and the bytes written to files. What goes to a socket is not counted."""
    command = [sys.executable, "-c", MEASURED, *line.split()]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return json.loads(Path("measured.json").read_bytes())


def figures(checkout, server):
    Path("s.toml").unlink(missing_ok=True)
    server.requests.clear()
    seconds, written = measured(
        checkout, "calibrate rows.csv --rubric rubric.toml --session s.toml"
    )
    size = Path("s.toml").stat().st_size
    return {
        "MB kept": size / 1e6,
        "bytes written for each kept": written / size,
        "CPU seconds to run": seconds,
        "CPU seconds to reopen": min(measured(checkout, "open")[0] for _ in range(2)),
    }


def main(other, rows="10000"):
    other, chance = Path(other).resolve(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Server() as server:
        os.environ.update(
            KEYS, ANTHROPIC_BASE_URL=server.url, NO_PROXY="127.0.0.1", PLAYGROUND_CONFIG="none.toml"
        )
        write("rubric.toml", f"criteria = {json.dumps(CRITERIA)}")
        answers = (" ".join(chance.choices(WORDS.split(), k=300)) for _ in range(int(rows)))
        lines = (f"Answer customer {n}.,{answer},{n % 2}" for n, answer in enumerate(answers))
        write("rows.csv", "\n".join(["task,answer,human", *lines]))
        ours, theirs = figures(ROOT, server), figures(other, server)
    for name in ours:
        print(
            f"{name:<30}{ours[name]:8.2f} against {theirs[name]:8.2f}  "
            f"{ours[name] / theirs[name]:.2f}×"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
