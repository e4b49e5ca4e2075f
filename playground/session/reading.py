"""Reads a session's file, of any format. Reading never changes it."""

import functools
import gc
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rtoml
from pydantic import TypeAdapter, ValidationError

from playground import limits
from playground.errors import BadInput, note
from playground.files.reading import read_bytes
from playground.session.records import KINDS, Record, RubricVersion, Setup
from playground.session.references import check_fit
from playground.session.session import Session
from playground.session.writing import FORMAT, RECORD_END
from playground.text import one_line

_RECORD_END = re.compile(rf"^{RECORD_END}\r?(?:\n|\Z)".encode(), re.MULTILINE)
# What a write that was cut off leaves: the start of a table, or the zeros of a lost disk block.
_TORN = re.compile(rb"\s*(\[\[\w+\]\]\r?\n.*|\[\[?\w*\]{0,2}\r?\0*|\0+)", re.DOTALL)


@dataclass
class Stored:
    """A session, and what is needed to append to its file."""

    session: Session
    format: int
    size: int  # the bytes that hold whole records
    torn: bytes  # those after them
    texts: list[str]
    joined: int = 0  # characters that were put together from several pieces


def load_session(path: str | Path) -> Session:
    """Reads a saved session. The file is not changed, and no model is called."""
    return read_session(Path(path)).session


def read_session(path: Path) -> Stored:
    collecting = gc.isenabled()
    gc.disable()  # a large session is many objects and no garbage
    try:
        return _read(path)
    finally:
        if collecting:
            gc.enable()


def _read(path: Path) -> Stored:
    data = read_bytes(path, limits.SESSION)
    size = _whole_records(data)
    try:
        content = rtoml.loads(data[:size].decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is damaged, or is not a session: it is not UTF-8 text.") from None
    except (ValueError, OverflowError) as error:
        raise BadInput(
            f"{path} is damaged, and was left as it is: {one_line(str(error))}."
        ) from None
    format = content.pop("format", None)
    if type(format) is not int or format < 1:
        advice = " It looks like a rubric: pass it with --rubric." if "criteria" in content else ""
        raise BadInput(f"{path} is not a session: it has no line `format = {FORMAT}`.{advice}")
    if format > FORMAT:
        raise BadInput(
            f"{path} is in the newer session format {format}, and this version reads {FORMAT}: "
            "upgrade Critique Playground to open it."
        )
    stored = Stored(Session(), format, size, data[size:], [])
    del data
    try:
        stored.texts = _texts(content.pop("text", []))
        tables = _in_order(_joined(content, stored))
        if format < FORMAT:
            from playground.session.migration import migrated

            tables = migrated(tables, format)
        stored.session = _assemble(tables)
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise BadInput(f"{path} is damaged, and was left as it is: {error}") from None
    if stored.torn:
        note(
            f"The last record of {path} was cut off while it was being saved, and is set aside. "
            f"The {len(stored.session.records):,} records before it are whole."
        )
    return stored


def _whole_records(data: bytes) -> int:
    """Where the torn last record starts, or the length of the data if there is none."""
    if not re.search(rb"^format = [23]\r?$", data[:1000], re.MULTILINE):
        return len(data)  # format 1 was replaced whole, and so was never torn
    line = len(data)
    while (line := data.rfind(b"\nat = ", 0, line)) >= 0:
        if end := _RECORD_END.match(data, line + 1):
            return end.end() if _TORN.fullmatch(data, end.end()) else len(data)
    return len(data)


def _texts(tables: Any) -> list[str]:
    for number, table in enumerate(tables, 1):
        if table["number"] != number or not isinstance(table["text"], str):
            raise ValueError(f"text {number} is missing.")
    return [table["text"] for table in tables]


def _joined(value: Any, stored: Stored) -> Any:
    """Replaces each `{ join = […] }` inside a table or an array with its text."""
    if type(value) is dict and type(pieces := value.get("join")) is list:
        if any(type(p) is not str and not 0 < p <= len(stored.texts) for p in pieces):
            raise ValueError(f"a text of {one_line(str(pieces), 60)} is missing.")
        parts = [piece if type(piece) is str else stored.texts[piece - 1] for piece in pieces]
        if len(parts) > 1:
            stored.joined += sum(map(len, parts))
            if stored.joined > limits.PROMPTS.size:
                raise limits.PROMPTS.refusal("it")
        return "".join(parts)
    for key, item in value.items() if type(value) is dict else enumerate(value):
        if (kind := type(item)) is dict or kind is list:
            value[key] = _joined(item, stored)
    return value


@functools.cache
def _reader(name: str) -> TypeAdapter[Record]:
    return TypeAdapter(KINDS[name])


def _in_order(content: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each record's kind and table, by id."""
    for name, listed in content.items():
        if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
            raise _unknown(name)
    tables = [(name, table) for name, listed in content.items() for table in listed]
    content.clear()
    tables.sort(key=lambda each: each[1].get("id", 0))
    for place, (_, table) in enumerate(tables, 1):
        if table.get("id") != place:
            raise ValueError(f"record {place} is missing, or an id is used twice.")
    return tables


def _unknown(name: str) -> ValueError:
    return ValueError(f"'{one_line(name, 40)}' is not a kind of record that this version knows.")


def _assemble(tables: list[tuple[str, dict[str, Any]]]) -> Session:
    session = Session()
    tables.reverse()
    while tables:  # each is freed as it is read
        name, table = tables.pop()
        if name not in KINDS:
            raise _unknown(name)
        try:
            record = _reader(name).validate_python(table)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"in a {name}, {fault['loc']}: {fault['msg']}.") from None
        check_fit(session, record)
        session.add(record)
    if not session.all(RubricVersion) or not session.all(Setup):
        raise ValueError("it has no rubric or no setup.")
    return session
