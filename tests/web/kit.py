import contextlib
import json
from pathlib import Path

import httpx2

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
async def page(engine, how="pass", port=0):
    room = Room(engine, add_sources(engine, read_sources([Path(answers())])), how)
    async with serving(room, port=port) as address:
        yield address


async def post(address, what, key="a-long-key", **body):
    async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
        return await client.post(address + what, json={"key": key, **body})
