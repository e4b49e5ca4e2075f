"""A session as TOML, and back."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from playground import limits
from playground.errors import BadInput
from playground.files.reading import read_bytes
from playground.files.toml import Part, parse_toml
from playground.session.records import (
    KINDS,
    Call,
    Collection,
    Critique,
    Draft,
    Label,
    Record,
    Row,
    RubricVersion,
    Setup,
    Task,
)
from playground.session.session import Session
from playground.text import encodable, one_line

P = TypeVar("P", bound=Part)
FORMAT = 1
HEADER = f"# A Critique Playground session. Ids give the order.\nformat = {FORMAT}\n".encode()

_NEEDS_ESCAPES = re.compile(r"[\0-\x08\x0b-\x1f\x7f]|'''|'\Z")
_NAMES = {kind: name for name, kind in KINDS.items()}
# The kind of record that a field of this name points to.
_TARGETS: dict[str, type[Record]] = {
    **dict.fromkeys(("draft", "parent", "other"), Draft),
    **dict.fromkeys(("call", "calls"), Call),
    "task": Task,
    "rubric": RubricVersion,
    "setup": Setup,
    "critique": Critique,
    **dict.fromkeys(("collection", "collections"), Collection),
    "row": Row,
}


def dump_record(record: Record) -> bytes:
    return encodable("".join(_table(record, _NAMES[type(record)], array=True))).encode()


def _table(part: Part, name: str, *, array: bool) -> Iterator[str]:
    yield f"\n[[{name}]]\n" if array else f"\n[{name}]\n"
    nested: list[str] = []
    for field in dataclasses.fields(part):
        key, value = field.name, getattr(part, field.name)
        if value is None or value == field.default or value == {}:
            continue
        if isinstance(value, Part):
            nested += _table(value, f"{name}.{key}", array=False)
        elif isinstance(value, tuple) and isinstance(value[0], Part):
            for item in value:
                nested += _table(item, f"{name}.{key}", array=True)
        elif isinstance(value, dict):
            nested += [f"\n[{name}.{key}]\n", *(toml_line(*item) for item in value.items())]
        else:
            yield toml_line(key, value)
    yield from nested


def toml_line(key: str, value: object) -> str:
    import tomli_w

    if isinstance(value, str) and "\n" in value and not _NEEDS_ESCAPES.search(value):
        start = tomli_w.dumps({key: 0}).removesuffix("0\n")
        return f"{start}'''\n{value}'''\n"  # literal, so quotes and backslashes read as typed
    # A multi-line string loses its carriage returns, so text that has any is written escaped.
    return tomli_w.dumps({key: value}, multiline_strings="\r" not in str(value))


@functools.cache
def _reader(name: str) -> TypeAdapter[Record]:
    return TypeAdapter(KINDS[name])


def load_session(path: str | Path) -> Session:
    """Reads a saved session. The file is not changed, and no model is called."""
    try:
        text = read_bytes(Path(path), limits.SESSION).decode("utf-8-sig")
        content = parse_toml(text, str(path))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is damaged, or is not a session: it is not UTF-8 text.") from None
    except BadInput as error:
        if not str(error).startswith(f"{path}, line"):
            raise
        raise BadInput(f"The session is damaged, and was left as it is. {error}") from None
    found = content.pop("format", None)
    if type(found) is not int or found < 1:
        advice = " It looks like a rubric: pass it with --rubric." if "criteria" in content else ""
        raise BadInput(f"{path} is not a session: it has no line `format = {FORMAT}`.{advice}")
    if found > FORMAT:
        raise BadInput(
            f"{path} is in the newer session format {found}, and this version reads {FORMAT}: "
            "upgrade Critique Playground to open it."
        )
    try:
        return _assemble(content)
    except (LookupError, ValueError) as error:
        raise BadInput(f"{path} is damaged, and was left as it is: {error}") from None


def _assemble(content: dict[str, Any]) -> Session:
    records: list[Record] = []
    for name, tables in content.items():
        if name not in KINDS or not isinstance(tables, list):
            raise ValueError(f"'{one_line(name, 40)}' is not a kind of record.")
        try:
            records += map(_reader(name).validate_python, tables)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"in a {name}, {fault['loc']}: {fault['msg']}.") from None
    session = Session()
    for place, record in enumerate(sorted(records, key=lambda record: record.id), 1):
        if record.id != place:
            raise ValueError(f"record {place} is missing, or an id is used twice.")
        _check(session, record)
        session.add(record)
    if not {RubricVersion, Setup} <= set(map(type, records)):
        raise ValueError("it has no rubric or no setup.")
    return session


def renumbered(part: P, ids: dict[int, int]) -> P:
    """A record with every id that it names replaced, to go into another session."""
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(part):
        value, is_id = getattr(part, field.name), field.name in _TARGETS
        if isinstance(value, tuple):
            changes[field.name] = tuple(ids[x] if is_id else renumbered(x, ids) for x in value)
        elif isinstance(value, Part):
            changes[field.name] = renumbered(value, ids)
        elif is_id and value is not None:
            changes[field.name] = ids[value]
    return dataclasses.replace(part, **changes)


def _check(session: Session, record: Record) -> None:
    """Refuses a record that does not fit those before it, so that nothing later trips on it."""
    for part in (record, *getattr(record, "answers", ()), getattr(record, "answer", None)):
        for field, kind in _TARGETS.items():
            if (ids := getattr(part, field, None)) is not None:
                for id in ids if isinstance(ids, tuple) else (ids,):
                    session.get(kind, id)
    fits = True
    if isinstance(record, Label):
        fits = record.about in session.identities(record.rubric)
    elif isinstance(record, Critique):
        rubric = session.rubric_at(record.rubric)
        allowed = {"grade": [str(grade) for grade in rubric.scale], "claims": [""]}
        fits = len(record.checks) == len(rubric.checks) and all(
            answer.value in allowed.get(answer.about, ["yes", "no"]) for answer in record.answers
        )
    if not fits:
        raise ValueError(f"record {record.id} does not fit its rubric.")
