"""100 raters rate 20 answers at once, while the app shows the room. It uses loopback only.

python -m tests.benchmarks.room
"""

import contextlib
import http.client
import json
import os
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from urllib.parse import urlsplit

from playground import load_session
from playground.session.records import Label
from tests.benchmarks.speed import app
from tests.kit import KEYS, RUBRIC, write

RATERS, ANSWERS = 100, 20


def rate(address, name):
    """Reads an answer and rates it each half second, which is far faster than a person."""
    connection = http.client.HTTPConnection(address.netloc, timeout=60)

    def post(what, **body):
        connection.request("POST", address.path + what, json.dumps({"key": name * 8, **body}))
        reply = connection.getresponse()
        assert reply.status == 200
        return json.load(reply)

    post("join", name=name)
    for _ in range(ANSWERS):
        n = post("next")["n"]
        post("item", n=n)
        time.sleep(0.5)
        post("rate", n=n, values={"pass": n % 2})


def keys(terminal):
    """The median seconds from a key to the screen that it brings."""
    waits = []
    for key, text in [("\x1b[C", "What did they say"), ("\x1b[D", "Only this computer")] * 10:
        pressed = terminal.press(key)
        waits.append(terminal.until(text) - pressed)
        terminal.rest(0.25)
    return median(waits)


def main():
    os.environ.update(KEYS, PLAYGROUND_CONFIG="none.toml", TERM="xterm-256color")
    write("rubric.toml", RUBRIC)
    write("answers.csv", "\n".join(["answer", *(f"Answer {n}" for n in range(ANSWERS))]))
    with (
        app("answers.csv --rubric rubric.toml --session s.toml") as terminal,
        ThreadPoolExecutor(RATERS) as people,
    ):
        terminal.until("Answer 0")
        for typed in ("\x10", "Let a room rate", "\r", "\r", "\r", "\r"):
            terminal.rest(2)
            terminal.press(typed)
        drawn = b""
        while not (found := re.search(rb"http://127[\w.:/-]+/(?=\x1b)", drawn)):
            drawn += os.read(terminal.fd, 1 << 16)
        idle, address = keys(terminal), urlsplit(found[0].decode())
        work = [people.submit(rate, address, f"Rater {n}") for n in range(RATERS)]
        busy = keys(terminal)
        while not all(each.done() for each in work):
            terminal.rest(0.2)
        for each in work:
            each.result()
    kept = sum(
        not x.imported for x in load_session("s.toml").all(Label)
    )  # the app was killed, and had no time to save
    print(f"{kept:,} of {RATERS * ANSWERS:,} ratings kept")
    print(f"Key to screen: {busy * 1000:.0f} ms against {idle * 1000:.0f} idle, {busy / idle:.1f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
