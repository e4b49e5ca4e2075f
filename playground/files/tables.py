"""Reads a table as people save it: CSV, TSV, xlsx, JSON, JSON Lines or YAML."""

import csv
import io
from pathlib import Path

from playground import limits
from playground.errors import BadInput
from playground.files.objects import parse_objects
from playground.files.reading import read_text
from playground.files.table import Known, Lines, Table, find_header, hits, table_of
from playground.files.workbook import read_workbook


def read_table(path: Path, known: Known) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise BadInput(f"{path} cannot be read: save it as xlsx or CSV.")
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, known)
    return parse_table(read_text(path, limits.TABLE), str(path), known)


def parse_table(text: str, name: str, known: Known) -> Table:
    suffix = Path(name).suffix.lower()
    looks_like_json = suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("[", "{")
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson", ".yaml", ".yml"):
        return parse_objects(text, name, known)
    csv.field_size_limit(limits.TABLE.size)

    def fit(separator: str) -> tuple[int, int]:
        header = find_header(_lines(text[:200_000], separator, name, strict=False), known)[1]
        return hits(known, header), len(header)

    # The right separator is the one that shows the header. Under a lone heading there is none.
    separator = max(",;\t|", key=fit)
    return table_of(_lines(text, separator if fit(separator)[1] > 1 else "\x1f", name), name, known)


def _lines(text: str, separator: str, name: str, strict: bool = True) -> Lines:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error:
        raise BadInput(
            f"{name}, row {number + 1}: a quoted cell is not closed, or has text after its closing "
            'quote. Inside a quoted cell, write " twice.'
        ) from None
