"""Questions a second for the local critic, in this checkout and in another. Loading is left out.

git worktree add ../release ddf498d
python -m tests.benchmarks.local_speed DATA_FOLDER ../release
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playground import load_session
from playground.session.records import Call
from tests.benchmarks.local_critic import sample
from tests.kit import ROOT

FEW, ROWS = 2, 24  # rows that stand for loading, and rows of each set


def seconds(checkout, rows, folder):
    """The whole command's time. Each row is one question, and each must get its answer."""
    Path(folder, "rows.json").write_text(json.dumps(rows), encoding="utf-8")
    Path(folder, "s.toml").unlink(missing_ok=True)
    line = "-m playground calibrate rows.json --critic local --session s.toml"
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).resolve())}
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, *line.split()], cwd=folder, env=environment, capture_output=True
    )
    took = time.perf_counter() - began
    calls = load_session(Path(folder, "s.toml")).all(Call)
    assert sum(bool(call.odds) for call in calls) >= len(rows)
    return took


def speed(checkout, rows, folder):
    seconds(checkout, rows[:FEW], folder)  # fetches the model, and fills the disk's cache
    extra = seconds(checkout, rows, folder) - seconds(checkout, rows[:FEW], folder)
    return (len(rows) - FEW) / extra


def main(data, other):
    rows = [row for name in ("realsumm", "nq301") for row in sample(data, name)[0][::5][:ROWS]]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (speed(checkout, rows, folder) for checkout in (ROOT, other))
    print(f"{ours:.2f} questions a second against {theirs:.2f}: {ours / theirs:.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
