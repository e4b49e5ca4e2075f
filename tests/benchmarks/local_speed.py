"""Questions a second for the local critic, in this checkout and in another. Loading is left out.

git worktree add ../release ddf498d
python -m tests.benchmarks.local_speed DATA_FOLDER ../release
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from playground import load_session
from playground.session.records import Call
from tests.benchmarks.local_critic import sample
from tests.kit import ROOT

WARM_UP, ROWS = 8, 24  # for each set


def speed(checkout, rows, folder):
    """From the times of the calls, once the first few are done."""
    Path(folder, "rows.json").write_text(json.dumps(rows), encoding="utf-8")
    Path(folder, "s.toml").unlink(missing_ok=True)
    line = "-m playground calibrate rows.json --critic local --session s.toml"
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).resolve())}
    subprocess.run(
        [sys.executable, *line.split()], cwd=folder, env=environment, capture_output=True
    )
    calls = load_session(Path(folder, "s.toml")).all(Call)
    return (len(calls) - WARM_UP) / (calls[-1].at - calls[WARM_UP - 1].at).total_seconds()


def main(data, other):
    rows = [row for name in ("realsumm", "nq301") for row in sample(data, name)[0][::5][:ROWS]]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (speed(checkout, rows, folder) for checkout in (ROOT, other))
    print(f"{ours:.2f} questions a second against {theirs:.2f}: {ours / theirs:.1f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
