"""Writes records as session format 3: one flat TOML table each, which ends with its time."""

import dataclasses
import functools
import re
from datetime import UTC, datetime
from json.encoder import encode_basestring

from playground.files.toml import Part
from playground.session.records import KINDS, Call, Record
from playground.session.texts import LONG, Texts
from playground.text import encodable

FORMAT = 3
HEADER = f"""\
# A Critique Playground session. Each long text stands once, as a [[text]] with a number.
# {{ join = ["Dear ", 3] }} is the string "Dear " followed by text 3.
format = {FORMAT}
""".encode()
# The last line of every record. No text is written so that it holds such a line.
RECORD_END = r"at = \d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)"

_NOT_LITERAL = re.compile(r"[\0-\x08\x0b-\x1f\x7f]|'''|'\Z|^at = ", re.MULTILINE)
_PROMPT = ("system", "messages")
_NAMES = {kind: name for name, kind in KINDS.items()}


def dump_record(record: Record, texts: Texts) -> bytes:
    """The record's TOML, after that of any long text that it is the first to hold."""
    pairs = [pair for pair in _pairs(record, texts) if not pair.startswith("at = ")]
    at = (record.at or datetime.now()).astimezone(UTC)
    tables = [f"\n[[text]]\nnumber = {n}\ntext = {_string(text)}\n" for n, text in texts.new]
    texts.new.clear()
    lines = "\n".join([f"\n[[{_NAMES[type(record)]}]]", *pairs, f"at = {at}\n"])
    return encodable("".join(tables) + lines).encode()


@functools.cache
def _defaults(kind: type[Part]) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in dataclasses.fields(kind)]


def _pairs(part: Part, texts: Texts, prompt: bool = False) -> list[str]:
    is_call = isinstance(part, Call)
    return [
        f"{key} = {_value(value, texts, prompt=prompt or (is_call and key in _PROMPT))}"
        for key, default in _defaults(type(part))  # type: ignore[arg-type]
        if (value := getattr(part, key)) != default and value is not None and value != {}
    ]


def _value(value: object, texts: Texts, *, prompt: bool = False) -> str:
    match value:
        case str() if len(value) < LONG:
            return _string(value)
        case str():
            pieces = texts.pieces(value) if prompt else [texts.number(value)]
            listed = (_escaped(each) if isinstance(each, str) else str(each) for each in pieces)
            return f"{{ join = [{', '.join(listed)}] }}"
        case bool():
            return "true" if value else "false"
        case Part():
            return f"{{ {', '.join(_pairs(value, texts, prompt))} }}"
        case (Part(), *_):
            return "".join(
                ["[\n", *(f"  {_value(x, texts, prompt=prompt)},\n" for x in value), "]"]
            )
        case tuple():
            return f"[{', '.join(_value(item, texts) for item in value)}]"
        case dict():
            pairs = (f"{_escaped(key)} = {_value(item, texts)}" for key, item in value.items())
            return f"{{ {', '.join(pairs)} }}"
    return str(value)


def _string(text: str) -> str:
    """As typed, quotes and backslashes too, wherever TOML allows that."""
    if ("\n" in text or '"' in text) and not _NOT_LITERAL.search(text):
        return f"'''\n{text}'''" if "\n" in text else f"'''{text}'''"
    return _escaped(text)


def _escaped(text: str) -> str:
    return encode_basestring(text).replace("\x7f", "\\u007f")
