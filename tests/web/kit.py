import contextlib
import json
from pathlib import Path

import httpx2

from playground.session.records import Label
from playground.sets.adding import add_sources, read_sources
from playground.web.room import Room
from playground.web.server import serving
from tests.kit import BAD, GOOD, HOSTILE, write

CHAT = [
    {"role": "system", "content": "Secret policy."},
    {"role": "user", "content": "My headphones broke after 45 days."},
    {"role": "assistant", "content": "Oh dear. What would you like us to do?"},
    {"role": "user", "content": "Can I have a refund?"},
]
MARKUP = f"<img src=x onerror=alert(1)> {HOSTILE}"


def answers():
    rows = [
        {"messages": CHAT, "answer": GOOD, "judge": "pass", "note": "Earlier note."},
        {"task": "Turn down a refund.", "answer": BAD},
        {"task": MARKUP, "answer": MARKUP},
    ]
    return write("answers.jsonl", "\n".join(map(json.dumps, rows)))


@contextlib.asynccontextmanager
async def page(engine, how="pass", port=None, rows=None, renew=False):
    file = write("rows.jsonl", "\n".join(map(json.dumps, rows))) if rows else answers()
    room = Room(engine, add_sources(engine, read_sources([Path(file)])), how)
    async with serving(room, port=port, renew=renew) as address:
        yield address


async def post(address, what, key="a-long-key", **body):
    async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
        return await client.post(address + what, json={"key": key, **body})


def given(engine):
    labels = (label for label in engine.session.all(Label) if not label.imported)
    return [(label.about, label.value, label.note) for label in labels]


def many(total):
    return [{"task": f"Question {n}?", "answer": f"Answer {n}."} for n in range(total)]
