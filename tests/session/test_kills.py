"""Kills real runs at random moments."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from playground import load_session
from tests.kit import RUBRIC, write

# Imports once, then forks one run for each line of input, so that a hundred runs are quick.
RUNNER = """
import os, sys
import playground.cli.run, playground.models.claude, anthropic.resources.messages, genai_prices
from playground.engine.engine import Engine
from playground.cli.main import main
from playground.engine.events import Saved

emit = Engine.emit
def report(engine, event):
    if isinstance(event, Saved):
        os.write(1, b"saved %d\\n" % event.records)
    emit(engine, event)
Engine.emit = report

for line in sys.stdin:
    if not (child := os.fork()):
        os.write(1, b"started %d\\n" % os.getpid())
        os._exit(main(line.split()))
    os.waitpid(child, 0)
    os.write(1, b"ended 0\\n")
"""


def children_of(pid):
    listed = subprocess.run(["ps", "-Ao", "ppid=,pid="], capture_output=True, text=True).stdout
    return [int(line.split()[1]) for line in listed.splitlines() if int(line.split()[0]) == pid]


def wait_until_gone(pid):
    for _ in range(1000):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        if state.strip()[:1] in (b"", b"Z"):
            return True
        time.sleep(0.02)
    return False


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork and ps")
def test_a_hundred_kills_lose_no_saved_step_and_leave_no_process(server):
    write("rubric.toml", RUBRIC + '[[checks]]\ntype = "matches"\nvalue = "No"')
    server.author = lambda seen: f"No, for the {len(server.requests)}th time."
    chance, orphans = random.Random(0), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", RUNNER], text=True, **pipes) as runner:

        def read():
            word, number = runner.stdout.readline().split()
            return word, int(number)

        for n in range(100):
            path = f"s{n // 5}.toml"  # so that most runs continue the file of a killed one
            line = f"run --rubric rubric.toml --revisions 9999 --session {path}"
            print(line, file=runner.stdin, flush=True)
            (_, pid), (word, saved) = read(), read()
            assert word == "saved"
            time.sleep(chance.random() * 0.15)
            orphans += children_of(pid)
            os.kill(pid, signal.SIGKILL)
            while (said := read())[0] == "saved":
                saved = said[1]
            assert len(load_session(path).records) >= saved
    assert orphans
    assert all(map(wait_until_gone, orphans))
