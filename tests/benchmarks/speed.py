"""Prints each speed ratio, as medians of alternating runs against a loopback server.

    python -m tests.benchmarks.speed [start] [batch] [stream] [round] [scale] [read] …

The app runs in a real pseudo-terminal of 140 by 40. It needs Linux or macOS.
"""

import contextlib
import itertools
import json
import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks.processes import PLAYGROUND, Terminal, whole
from tests.kit import BAD, GOOD, KEYS, RUBRIC, write, write_rows
from tests.server import Reply, Server, verdict

HERE = Path(__file__).parent
DELAY = 0.2  # seconds for each call, where calls are delayed
RUN, STEP, PALETTE, DOWN = "\x12", "\x0e", "\x10", "\x1b[B"
numbers = itertools.count(1000)


def alternating(times, *runs):
    """For each function, the medians of what it returns. The first turn only warms up."""
    turns = [[run() for run in runs] for _ in range(times + 1)][1:]
    return [[median(c) for c in zip(*results, strict=True)] for results in zip(*turns, strict=True)]


def show(work, ours, theirs, target, unit="s"):
    ratio = ours / theirs
    against = f"{ours:.3g} against {theirs:.3g} {unit}"
    print(f"{work:<34}{ratio:5.2f}×  target {target:<5}{against}{'  MISSED' * (ratio > target)}")


def playground(line):
    return whole(*PLAYGROUND, *line.split())


def app(line="--rubric rubric.toml"):
    return Terminal(*PLAYGROUND, *line.split())


def first_frame(terminal):
    with terminal:
        return terminal.until("Revision") - terminal.started, terminal.megabytes()


def ratings(rows, recorded=False):
    cells = (f"{(BAD, GOOD)[n % 2][:5]} {n},{n % 3 > 0}" for n in range(rows))
    lines = (f"{row},{n % 5 > 0}" if recorded else row for n, row in enumerate(cells))
    return write(f"{rows}.csv", "\n".join(["answer,human" + ",judge" * recorded, *lines]))


def start(server):
    (ours, _), (bare, _) = alternating(
        31,
        lambda: first_frame(app("")),
        lambda: first_frame(Terminal(sys.executable, HERE / "bare_app.py")),
    )
    show("Start to first frame", ours, bare, 1.5)


def batch(server):
    server.critic = lambda seen: Reply(verdict(seen), delay=DELAY)
    line = f"calibrate {ratings(200)} --rubric rubric.toml --jobs 16"
    playground(line)
    assert len(server.requests) == 200
    write("requests.json", json.dumps([seen.body | {"stream": False} for seen in server.requests]))
    ours, bare = alternating(
        9,
        lambda: playground(line),
        lambda: whole(sys.executable, str(HERE / "bare_loop.py"), "requests.json"),
    )
    show("200 judgments", ours[0], bare[0], 0.9)
    print(f"{'  its peak memory':<34}{ours[1]:.0f} MB, target 150; the bare loop {bare[1]:.0f} MB")


def stream(server):
    words = random.Random(0).choices(["refund", "we", "sorry", "the", "customer.", "of\n"], k=5000)
    text, began = " ".join(words)[:19_992] + " FINISH.", []

    def author(seen):
        began.append(time.monotonic())
        return Reply(text, piece=4, pace=1 / 200)

    def keys(terminal, first):
        waits = []
        for letter in map(chr, range(first, first + 100)):
            pressed = terminal.press(letter)
            waits.append(terminal.until(letter) - pressed)
            terminal.rest(random.uniform(0.05, 0.15))
        return quantiles(waits, n=20)[-1] * 1000

    def once():
        with app() as terminal:
            terminal.until("Revision")
            terminal.rest(3)
            idle = keys(terminal, ord("一"))
            began.clear()
            terminal.press(RUN)
            terminal.until("customer")
            for typed in (PALETTE, "Edit the task or", "\r"):
                terminal.press(typed)
                terminal.rest(0.7)
            terminal.rest(0.5)
            busy = keys(terminal, ord("一") + 100)
            return terminal.until("FINISH") - began[0], busy, idle

    server.author = author
    ((seconds, busy, idle),) = alternating(3, once)
    show("A 20 KB draft on screen", seconds, len(text) / 4 / 200, 1.05)
    show("Key to screen meanwhile, p95", busy, idle, 2, "ms")


def rounds(server, count, path):
    server.author, server.critic = lambda seen: f"No, for reason {next(numbers)}.", verdict
    Path(path).unlink(missing_ok=True)
    return playground(f"run --rubric rubric.toml --revisions {count - 1} --session {path}")


def one_round(server):
    rounds(server, 500, "long.toml")
    rounds(server, 1, "new.toml")
    server.author = lambda seen: Reply(f"No, for reason {next(numbers)}.", delay=DELAY)
    server.critic = lambda seen: Reply(verdict(seen), delay=DELAY)

    def step(terminal):
        """From the key until the round's end has been drawn."""
        terminal.rest(0.5)
        pressed = terminal.press(STEP)
        terminal.until("esc stops")
        return [terminal.until("No revisions") - pressed]

    with app("long.toml") as long, app("new.toml") as new:
        for terminal in (long, new):
            terminal.until("Revision")
        (ours,), (theirs,) = alternating(15, lambda: step(long), lambda: step(new))
    show("One more round after 500", ours, theirs, 1.2)


def scale(server):
    def cases(count):
        table = write("cases.csv", "\n".join(["task", *(f"Task {n}" for n in range(count))]))
        return playground(f"eval {table} --rubric rubric.toml")

    def opened(count):
        return first_frame(app(shutil.copy(f"{count}.toml", f"{next(numbers)}.toml")))

    for work, usual, run in (
        ("rounds run", 50, lambda n: rounds(server, n, f"{n}.toml")),
        ("rounds opened", 50, opened),
        ("rounds exported", 50, lambda n: playground(f"export {n}.toml --to html")),
        ("cases run", 100, cases),
        ("rows judged", 200, lambda n: playground(f"calibrate {ratings(n)} --rubric rubric.toml")),
        ("rows reported", 5000, lambda n: playground(f"calibrate {ratings(n, True)}")),
    ):
        many, few = alternating(3, *(lambda n=n, run=run: run(n) for n in (usual * 10, usual)))
        show(f"{usual * 10:,} {work}, time", many[0], few[0], 12)
        show("  memory", many[1], few[1], 12, "MB")


def score(server):
    values = {"max_words": 40, "not_contains": "can't", "matches": "^S"}
    checks = ", ".join(
        f'{{ type = "{kind}", value = {value!r} }}' for kind, value in values.items()
    )
    Path("checks.toml").write_text(f"checks = [{checks}]")

    def scored(size):
        texts = (f"{GOOD if n % 3 else 'We can’t.'} Order {n}." for n in range(size))
        rows = ({"task": f"Refuse order {n}.", "answer": text} for n, text in enumerate(texts))
        return playground(f"score {write_rows('answers.jsonl', rows)} --rubric checks.toml")

    for name, few, many, unit in zip(
        ("time", "memory"), scored(10_000), scored(100_000), ("s", "MB"), strict=True
    ):
        show(f"score, 100,000 answers against 10,000: {name}", many, few, 12, unit)


def read(server):
    """A log of 10,000 conversations in Answers."""

    def talk(n):
        turns = [f"Where is parcel {n}?", f"{GOOD} Parcel {n}.", "And then?", f"MARK{n}. {BAD}"]
        roles = itertools.cycle(("user", "assistant"))
        return {"messages": [{"role": r, "content": t} for r, t in zip(roles, turns, strict=False)]}

    write_rows("log.jsonl", map(talk, range(10_000)))
    server.critic = lambda seen: Reply(verdict(seen), delay=DELAY)

    def opened():
        with app(f"log.jsonl --session {next(numbers)}.toml") as terminal:
            return [
                terminal.until(text) - terminal.started for text in ("MARK0.", "10,000 answers")
            ]

    (first, every), (empty, _) = alternating(5, opened, lambda: first_frame(app("")))
    show("The first of 10,000 on screen", first, empty, 2)
    print(f"  all of them: {every:.1f} s")

    def keys(terminal):
        waits = []
        for _ in range(100):
            pressed = terminal.press(DOWN)
            waits.append(terminal.until("MARK") - pressed)
            terminal.rest(random.uniform(0.05, 0.15))
        return median(waits) * 1000, quantiles(waits, n=20)[-1] * 1000

    with app("log.jsonl --rubric rubric.toml") as terminal:
        terminal.until("0 rated")
        terminal.rest(5)
        idle = keys(terminal)
        terminal.press(RUN)
        terminal.until("Go ahead")
        terminal.press("\r")
        terminal.until("Judged 1")
        busy = keys(terminal)
    show("A key while the critic runs", busy[0], idle[0], 2, "ms")
    show("  95th percentile", busy[1], idle[1], 2, "ms")


def reword(server):
    """Input tokens, at the loopback server's four characters to a token."""
    words = ["sorry", "credit", "today", "thanks", "voucher"]
    rows = (f"Answer customer {n}.,{' '.join(words * 20)} {n},1" for n in range(200))
    write("rows.csv", "\n".join(["task,answer,human", *rows]))
    sent = []
    for last in ("voucher", "coupon"):
        questions = [f"Does the reply use the word {word}?" for word in (*words[:4], last)]
        write("five.toml", f"criteria = {json.dumps(questions)}")
        server.requests.clear()
        playground("calibrate rows.csv --rubric five.toml --session s.toml")
        sent.append(
            sum(len(json.dumps([s.turns, s.body["output_config"]])) // 4 for s in server.requests)
        )
    show("Tokens after rewording one of five", sent[1], sent[0], 1, "tokens")


BENCHMARKS = {
    "read": read,
    "reword": reword,
    "score": score,
    "start": start,
    "batch": batch,
    "stream": stream,
    "round": one_round,
    "scale": scale,
}


def main(*names):
    sys.stdout.reconfigure(line_buffering=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or only our side is compiled at each start
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Server() as server:
            os.environ.update(KEYS, ANTHROPIC_BASE_URL=server.url, NO_PROXY="127.0.0.1")
            os.environ.update(PLAYGROUND_CONFIG="none.toml", TERM="xterm-256color")
            write("rubric.toml", RUBRIC)
            BENCHMARKS[name](server)


if __name__ == "__main__":
    main(*sys.argv[1:])
