"""The fields of a trace's records, which may be nested, flattened, or JSON inside strings."""

import ast
import contextlib
import json
from datetime import UTC, datetime
from typing import Any

from playground.logs.format import Json

_ADDED = ("human", "note", "rater", "judge", "reference", "criteria", "criterion", "checks")


def decoded(value: Any) -> Any:
    """What a string of JSON holds, even if it was encoded twice. Other text stays as it is."""
    while isinstance(value, str) and value.lstrip()[:1] in ('"', "[", "{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError):
                if value.startswith(("{'", "[{'")):  # as Python prints it
                    return json.loads(json.dumps(ast.literal_eval(value), default=str))
            break
    return value


def object_in(value: Any) -> Json:
    return found if isinstance(found := decoded(value), dict) else {}


def objects_in(value: Any) -> list[Json]:
    found = decoded(value)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def present(value: object) -> bool:
    """False for each way of writing an empty cell, and for pandas' NaN."""
    return value not in (None, "", "null", [], {}) and value == value


def first(record: Json, *names: str) -> Any:
    """The first of these fields that has a value. A name may be a path, as in `status.code`."""
    for name in names:
        value = record.get(name)
        if value is None and "." in name:
            outer, _, inner = name.partition(".")
            value = first(object_in(record.get(outer)), inner)
        if present(value):
            return value
    return None


def text(record: Json, *names: str) -> str:
    return "" if (value := first(record, *names)) is None else str(value)


def number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def moment(value: Any) -> float:
    """Seconds since 1970, or 0. A number's size shows its unit. A time with no zone is UTC."""
    if (count := number(value)) is not None:
        return next((count / unit for unit in (1, 1e3, 1e6, 1e9) if count / unit < 1e11), 0)
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        return 0
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def flattened(value: Any, path: str = "") -> Json:
    """Each plain value by its path, as in `messages.0.role`."""
    if not isinstance(value, dict | list):
        return {path: value}
    found: Json = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found |= flattened(item, f"{path}.{key}" if path else str(key))
    return found


def under(flat: Json, prefix: str) -> Json:
    return {k.removeprefix(f"{prefix}."): v for k, v in flat.items() if k.startswith(f"{prefix}.")}


def numbered(flat: Json, prefix: str) -> list[Json]:
    """The fields under `prefix.0`, `prefix.1` and so on, or those of each item of a list there."""
    items: dict[int, Json] = {}
    for key, value in under(flat, prefix).items():
        index, _, name = key.partition(".")
        if index.isdecimal():
            items.setdefault(int(index), {})[name] = value
    return [items[n] for n in sorted(items)] or objects_in(flat.get(prefix))


def added_columns(record: Json) -> Json:
    """Columns of ours that someone has added to a record."""
    return {
        name: value
        for name, value in record.items()
        if name.partition(".")[0] in _ADDED and present(value)
    }
