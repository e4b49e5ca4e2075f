"""Ragas' samples, of one turn or of several."""

from collections.abc import Iterable, Iterator

from playground.cases.conversation import is_conversation
from playground.cases.spellings import decoded
from playground.logs.expected_calls import expected_tools
from playground.logs.format import Format, Json, Reading, without


def _recognises(record: Json) -> bool:
    return "user_input" in record and not {"task", "messages"} & set(record)


def _row(record: Json) -> Json:
    row = without(record, "retrieved_contexts", "reference_tool_calls")
    asked = record.get("user_input")
    row |= {"messages": turns} if is_conversation(turns := decoded(asked)) else {"task": asked}
    if found := decoded(record.get("retrieved_contexts")):
        row["retrieved_contexts" if row.get("context") else "context"] = found
    return row | expected_tools(record.get("reference_tool_calls"))


def _rows(records: Iterable[Json], _: Reading) -> Iterator[Json]:
    return map(_row, records)


RAGAS = Format("Ragas case", _recognises, _rows, in_task=("user_input",))
