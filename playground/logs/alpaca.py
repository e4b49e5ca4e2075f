"""Alpaca's data sets: an instruction, the input that it is about, and any earlier turns."""

from collections.abc import Iterable, Iterator

from playground.cases.spellings import decoded
from playground.logs.format import Format, Json, Reading, without
from playground.templates import cell_text


def is_alpaca(record: Json) -> bool:
    own_task = {"task", "messages", "question", "query", "prompt"} & set(record)
    return isinstance(record.get("instruction"), str) and not own_task


def alpaca_row(record: Json) -> Json:
    parts = (cell_text(record.get(key)).strip() for key in ("instruction", "input"))
    task = "\n\n".join(filter(None, parts))
    history = decoded(record.get("history"))
    earlier = [
        {"role": role, "content": text}
        for pair in (history if isinstance(history, list) else ())
        if isinstance(pair, list)
        for role, text in zip(("user", "assistant"), pair, strict=False)
    ]
    if not (earlier or record.get("system")):
        return record | {"task": task}
    return without(record, "history") | {
        "messages": [*earlier, {"role": "user", "content": task}],
        "task": task,
    }


def _rows(records: Iterable[Json], _: Reading) -> Iterator[Json]:
    return map(alpaca_row, records)


ALPACA = Format("Alpaca case", is_alpaca, _rows, in_task=("instruction", "input"))
