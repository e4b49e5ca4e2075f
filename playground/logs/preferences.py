"""Pairs of a chosen and a rejected answer. The chosen one is answer A, and people's pick."""

from collections.abc import Iterable, Iterator
from typing import Any

from playground.cases.conversation import Conversation, read_transcript, turns_in, with_our_roles
from playground.cases.messages import in_openai_shape, last_reply, transcript
from playground.cases.spellings import first
from playground.logs.alpaca import alpaca_row, is_alpaca
from playground.logs.calls import said
from playground.logs.format import Format, Json, Reading, without

_ASKED = ("messages", "conversations", "task", "prompt", "question", "query", "input")
_SIDES = (
    ("chosen", "rejected"),
    ("chosen_response", "rejected_response"),
    ("preferred_output", "non_preferred_output"),
)


def _sides(record: Json) -> tuple[str, ...]:
    return next((keys for keys in _SIDES if set(keys) <= set(record)), ())


def _recognises(record: Json) -> bool:
    both = [record[key] for key in _sides(record)]
    return (
        bool(both)
        and "answer_a" not in record
        and all(isinstance(s, str | list | dict) for s in both)
    )


def _turns(value: Any, role: str) -> Conversation:
    typed = isinstance(value, str) and read_transcript(with_our_roles(value))
    return typed or turns_in(said(value, role), role)


def _rows(records: Iterable[Json], reading: Reading) -> Iterator[Json]:
    for record in records:
        if is_alpaca(record):
            record = without(alpaca_row(record), "instruction", "input")
        sides = [_turns(record.get(key), "assistant") for key in _sides(record)]
        split = [last_reply(side.messages) for side in sides]
        if len(replies := [reply for _, reply in split if reply]) < 2:
            reading.left_out["lacked an answer"] += 1
            continue
        if split[0][0] != split[1][0]:
            reading.left_out["answered two different conversations"] += 1
            continue
        asked = _turns(first(record, *_ASKED), "user")
        before = split[0][0] or asked.messages
        a, b = ("\n\n".join(filter(None, [transcript(r.steps), r.text])) for r in replies)
        row = {"messages": list(map(in_openai_shape, before)), "answer_a": a, "answer_b": b}
        if system := sides[0].system or asked.system:
            row["system"] = system
        yield {"human": "A"} | without(record, *_ASKED, *_sides(record)) | row


PREFERENCES = Format("preference pair", _recognises, _rows)
