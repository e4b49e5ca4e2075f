"""Reads a table from an xlsx workbook."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path

from playground import limits
from playground.errors import BadInput
from playground.files.reading import read_bytes
from playground.files.table import Known, Lines, Table, filled, find_header, hits, table_of
from playground.templates import cell_text


def _unmerged(lines: Lines, sheet: bytes) -> Lines:
    """Copies a cell that is merged downwards into each of its rows."""
    from openpyxl.utils import range_boundaries

    # openpyxl gives the merges only for a sheet loaded whole, at many times the cost.
    ranges = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', sheet)
    starts = defaultdict(list)
    for left, top, _, bottom in (range_boundaries(each.decode()) for each in ranges):
        starts[top].append(((left or 1) - 1, bottom or 0))
    above: dict[int, tuple[int, str]] = {}  # by column: the last row, and the text
    for number, cells in lines:
        above = {column: merged for column, merged in above.items() if merged[0] >= number}
        for column, (_, text) in above.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        above |= {c: (end, cells[c]) for c, end in starts[number] if c < len(cells)}
        yield number, cells


def read_workbook(path: Path, known: Known) -> Table:
    import openpyxl

    data = io.BytesIO(read_bytes(path, limits.TABLE))
    try:
        archive = zipfile.ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > limits.TABLE.size:
            raise limits.TABLE.refusal(f"{path}, unpacked,")
        sheets = {}
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                cells = ([cell_text(value) for value in row] for row in sheet.values)
                source = archive.read(sheet._worksheet_path)
                sheets[sheet.title] = list(_unmerged(filled(enumerate(cells, 1)), source))
    except BadInput:
        raise
    except Exception:
        raise BadInput(f"{path} is not an xlsx workbook, or is damaged: save it again.") from None
    fitting = [
        title for title, lines in sheets.items() if hits(known, find_header(lines, known)[1])
    ]
    if len(fitting) > 1:
        raise BadInput(
            f"{path} has several sheets with our columns ({', '.join(fitting)}): keep one."
        )
    return table_of(
        sheets[fitting[0]] if fitting else next(iter(sheets.values()), []), str(path), known
    )
