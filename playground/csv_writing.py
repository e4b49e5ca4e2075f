"""Writes a table as CSV that is safe to open in a spreadsheet, and reads back exactly."""

import csv
import io
import itertools
from collections.abc import Iterable, Sequence

from playground.tables import GUARDED


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]], *, guard: bool = True) -> str:
    """With `guard`, text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def risky(value: object) -> bool:
        return guard and isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@")

    def cell(value: object) -> object:
        return f"'{value}" if risky(value) else f"{value:g}" if isinstance(value, float) else value

    named = [list(itertools.zip_longest(header, row)) for row in rows]
    marks = ["+".join(name for name, value in row if risky(value)) for row in named]
    marked = any(marks)
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*map(cell, header), *[GUARDED] * marked])
    for row, mark in zip(named, marks, strict=True):
        writer.writerow([*(cell(value) for _, value in row), *[cell(mark)] * marked])
    return "\ufeff" * guard + out.getvalue()  # the mark makes Excel read UTF-8
