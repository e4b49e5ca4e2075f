"""Reads the records of a text one at a time: JSON Lines, other JSON, or CSV."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from playground import limits
from playground.errors import BadInput
from playground.files.objects import parse_json

Numbered = Iterator[tuple[int, Any]]  # each record with the number of its line or row
_PIECE = 64 * limits.KB
_BETWEEN = re.compile(r"[\s,\[\]]*")


def records_of_text(file: TextIO, name: str, suffix: str) -> Numbered:
    start = file.read(_PIECE).lstrip()
    file.seek(0)
    line = start.partition("\n")[0].strip()
    if suffix in (".csv", ".tsv") or start[:1] not in ("[", "{"):
        return _rows(file, name, max(",;\t|", key=line.count))
    whole_line = line[0] + line[-1] in ("{}", "[]") or "\n" not in start
    if whole_line and (line[0] == "{" or suffix in (".jsonl", ".ndjson")):
        return (
            (n, parse_json(t, name, n)) for n, t in enumerate(_lines(file, name), 1) if t.strip()
        )
    return enumerate(_objects(file, name), 1)


def _lines(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(limits.RECORD.size + 1):
        if len(line) > limits.RECORD.size:
            raise limits.RECORD.refusal(f"A line of {name}")
        yield line


def _objects(file: TextIO, name: str) -> Iterator[Any]:
    """Objects that follow each other, in a list or with nothing between them."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    text, at, line = "", 0, 1
    while True:
        at = between.end() if (between := _BETWEEN.match(text, at)) else at
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            line, text, at = line + text.count("\n", 0, at), text[at:], 0
            if len(text) > limits.RECORD.size:
                raise BadInput(
                    f"{name}, line {line}: the object is not valid JSON, or is over "
                    f"{limits.RECORD}."
                ) from None
            if more := file.read(min(max(_PIECE, 3 * len(text)), limits.RECORD.size // 4)):
                text += more
                continue
            if text:
                yield parse_json(text, name, line)  # which says what is wrong
            return
        yield value


def _rows(file: TextIO, name: str, separator: str) -> Numbered:
    csv.field_size_limit(limits.TABLE.size)
    reader = csv.reader(_lines(file, name), delimiter=separator, strict=True)
    try:
        header = next(reader, [])
        for number, cells in enumerate(reader, 2):
            if any(cells[len(header) :]):
                raise BadInput(
                    f"{name}, row {number}: it has {len(cells)} cells under {len(header)} headings."
                )
            if any(cells):
                padded = itertools.zip_longest(header, cells, fillvalue="")
                yield number, {column: cell for column, cell in padded if column}
    except csv.Error as error:
        raise BadInput(f"{name}, line {reader.line_num}: not valid CSV ({error}).") from None
