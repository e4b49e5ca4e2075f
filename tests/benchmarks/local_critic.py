"""Measures a critic on a seeded sample of three public sets that people rated.

    python -m tests.benchmarks.local_critic DATA_FOLDER [CRITIC]

Rows are grouped by article, context or question. The third of the groups whose checksum is
divisible by 3 is for tuning prompts, and is never sampled here.
"""

import asyncio
import json
import random
import sys
import tempfile
import time
import zlib
from pathlib import Path

import playground

ROWS = 150
GROUPS = {
    "criteria_realsumm.jsonl": lambda row: row["id"].split("-")[1],
    "grounded_begin.jsonl": lambda row: row["context"],
    "yesno_nq301_gpt4.jsonl": lambda row: row["task"],
}


def sample(path):
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    held_out = [row for row in rows if zlib.crc32(GROUPS[path.name](row).encode()) % 3]
    return sorted(random.Random(0).sample(held_out, ROWS), key=lambda row: row["id"])


def figure(report, name):
    low, high = report["intervals"][name]
    return f"{report[name]:.2f} ({low:.2f} to {high:.2f})"


def main(folder, critic="local"):
    for name in GROUPS:
        rows, started = sample(Path(folder, name)), time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, name)
            path.write_text(json.dumps(rows), encoding="utf-8")
            judges = {critic: critic} | ({"recorded": None} if "judge" in rows[0] else {})
            for label, model in judges.items():
                report = asyncio.run(playground.calibrate(path, critic=model)).to_dict()
                print(
                    f"{name} {label}: n {report['n']}, unjudged {report['unjudged']},",
                    *(
                        f"{key} {figure(report, key)},"
                        for key in ("balanced_accuracy", "exact", "kappa")
                    ),
                    f"{time.monotonic() - started:.0f} s",
                    flush=True,
                )
        yes = sum(row["human"] in ("yes", "supported") for row in rows) / len(rows)
        print(f"{name} always yes: balanced_accuracy 0.50, exact {yes:.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
