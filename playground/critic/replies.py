"""Finds the JSON in a model's reply, and refuses what could be read in two ways."""

import re
from collections.abc import Iterator
from typing import Any

import jiter

from playground.engine.thinking import answer_in, leaves_thinking_open
from playground.session.records import Call

_START = re.compile(r'\{\s*"')
_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(rf"{_STRING}(\s*:)?|[{{}}\"]", re.DOTALL)
_UNQUOTED = re.compile(r"[a-z]\s*:|:\s*(?!true|false|null)[a-z]", re.IGNORECASE)  # key or value


class Malformed(ValueError):
    pass


def _spans(text: str) -> Iterator[tuple[str, int]]:
    """Each object that stands outside thinking, with how many keys it has at all depths."""
    end, prose = 0, ""
    while start := _START.search(text, end):
        prose += text[end : start.start()]
        depth = keys = 0
        for token in _TOKEN.finditer(text, start.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            keys += bool(token[1])
            if not depth or token[0] == '"':
                break
        if depth:
            raise Malformed("its JSON is not complete")
        end = token.end()
        if not leaves_thinking_open(prose):
            yield text[start.start() : end], keys


def _keys(value: object) -> int:
    if isinstance(value, dict):
        return len(value) + _keys(list(value.values()))
    return sum(map(_keys, value)) if isinstance(value, list) else 0


def _parse(span: str, keys: int) -> Any:
    try:
        parsed = jiter.from_json(span.encode(errors="replace"))
    except ValueError:
        import json_repair

        if _UNQUOTED.search(re.sub(_STRING, '""', span, flags=re.DOTALL)):
            raise Malformed("it is not JSON") from None
        try:
            parsed = json_repair.loads(span, skip_json_loads=True)
        except (ValueError, RecursionError):
            raise Malformed("it is not JSON") from None
    if not isinstance(parsed, dict) or _keys(parsed) != keys:
        raise Malformed("its JSON is broken, or has a key twice")
    return parsed


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def objects_in(call: Call, key: str, *quotable: str) -> list[dict[str, Any]]:
    """The reply's objects that have this key, without those copied from a `quotable` text.

    Some servers put a reply that has a schema where the thinking belongs. It must end there.
    """
    thought = call.thinking if call.thinking.rstrip("` \r\n").endswith("}") else ""
    text = answer_in(call) if call.reply.strip() else thought
    spans = [span for span in _spans(text) if f'"{key}"' in span[0]]
    sources = [_bare(source) for source in quotable if key in source and "{" in source]
    own = [span for span in spans if not any(_bare(span[0]) in source for source in sources)]
    if spans and not own:
        raise Malformed("it is copied from the draft")
    if not (found := [parsed for span in own if key in (parsed := _parse(*span))]):
        raise Malformed(f"it has no JSON object with {key}")
    # A correction may follow that is partial, wrapped or in single quotes.
    rest = text.partition(own[0][0])[2]
    for span in spans:
        if span not in own or key in _parse(*span):  # it is quoted, or among those found
            rest = rest.replace(span[0], "")
    if any(re.search(f"""["']{re.escape(name)}["']\\s*:""", rest) for name in found[0]):
        raise Malformed("it is given twice, and the second time not whole")
    return found
