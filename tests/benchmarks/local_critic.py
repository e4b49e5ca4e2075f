"""Measures a critic on seeded samples of public sets that people rated.

    python -m tests.benchmarks.local_critic DATA_FOLDER [CRITIC [SET…]]

Rows are grouped by their source. The third of the groups whose checksum is divisible by 3 is for
tuning prompts, and is never sampled here. A sample has as many yeses as noes, if the set allows.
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
from playground.rubric.rubric import parse_rubric

TUTOR = "conversations_tutor"
QUESTIONS = ("finds_mistake", "reveals_answer", "next_step", "encouraging")
# For each set: its file, how its rows are grouped, and how many are taken.
SETS = {
    "realsumm": ("criteria_realsumm", lambda row: row["id"].split("-")[1], 120),
    "nq301": ("yesno_nq301_gpt4", lambda row: row["task"], 200),
    "begin": ("grounded_begin", lambda row: row["context"], 150),
    "summedits": ("grounded_summedits_sales_call", lambda row: row["context"], 44),
} | dict.fromkeys(QUESTIONS, (TUTOR, lambda row: row["group"], 80))


def sample(folder, name, size=0):
    """The rows, and for a tutor question a rubric that asks only that."""
    file, group, usual = SETS[name]
    size = size or usual
    column = f"human.{name}" if file == TUTOR else "human"
    rows = map(json.loads, Path(folder, f"{file}.jsonl").read_bytes().splitlines())
    rows = [row for row in rows if zlib.crc32(group(row).encode()) % 3 and row[column]]
    random.Random(0).shuffle(rows)
    if name == "summedits":  # whole calls, since their summaries share most sentences
        rows = sorted(rows, key=group)[:size]
    few, many = sorted(
        ([row for row in rows if (row[column] in ("yes", "supported")) == side] for side in (0, 1)),
        key=len,
    )
    rows = few[: size // 2] + many[: size - len(few[: size // 2])]
    kept = (
        "id",
        "task",
        "messages",
        "context",
        "reference",
        "answer",
        "criterion",
        "judge",
        column,
    )
    rows = [{key: row[key] for key in kept if key in row} | {"group": group(row)} for row in rows]
    rubric = None
    if file == TUTOR:
        whole = playground.load_rubric(Path(folder, f"{TUTOR}.toml"))
        own = tuple(criterion for criterion in whole.criteria if criterion.id == name)
        rubric = parse_rubric(whole.model_copy(update={"criteria": own}).text)
    return sorted(rows, key=lambda row: row["id"]), rubric


def figure(report, name):
    low, high = report["intervals"][name]
    return f"{name} {report[name]:.2f} ({low:.2f} to {high:.2f})"


def main(folder, critic="local", *names):
    for name in names or SETS:
        (rows, rubric), started = sample(folder, name), time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, "rows.json")).write_text(json.dumps(rows), encoding="utf-8")
            for model in (critic, None) if "judge" in rows[0] else (critic,):
                found = asyncio.run(
                    playground.calibrate(path, rubric=rubric, critic=model)
                ).to_dict()
                print(
                    f"{name} {model or 'recorded'}: n {found['n']}, unjudged {found['unjudged']},",
                    f"{figure(found, 'balanced_accuracy')}, {figure(found, 'recall')},",
                    f"{time.monotonic() - started:.0f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
