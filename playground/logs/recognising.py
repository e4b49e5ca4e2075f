"""Works out, from its first records, which format a file is in."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from playground import limits
from playground.errors import BadInput
from playground.files.progress import watched
from playground.files.records import RecordFile
from playground.files.table import Known, Table
from playground.logs.format import Format, Json, Reading
from playground.logs.formats import FORMATS, JOINED

FIRST = 50  # records by which a format is recognised
LARGE = 10 * limits.MB  # a larger table is sampled while it is read
Numbered = Iterator[tuple[int, Json]]


@dataclass(frozen=True)
class Log:
    file: RecordFile
    format: Format | None = None  # None for a plain table
    table: Table | None = None  # where it has been read whole
    paged: bool = False  # each record is an API's page, with the real records in a list

    def records(self, limit: limits.Limit) -> Numbered:
        if self.table:
            yield from ((row.number, row.cells | row.values) for row in self.table.rows)
            return
        with watched(self.file.path.name, self.file.size) as advance:
            records = self.file.records(limit, advance)
            yield from enumerate(_unpaged(r for _, r in records), 1) if self.paged else records


def recognise(file: RecordFile, known: Known, mapping: Mapping[str, str], sampled: bool) -> Log:
    if file.size > limits.SAMPLED.size:
        raise limits.SAMPLED.refusal(str(file.path))
    packed, head = file.packed, []
    streamed = packed or (sampled and file.streams and file.size > LARGE)
    try:
        if file.streams:
            with contextlib.closing(file.records(limits.SAMPLED)) as records:
                for _, record in itertools.islice(records, FIRST):
                    head.append(record)
    except BadInput:  # the reader of tables knows more encodings and layouts, or says what is wrong
        if packed or file.size > limits.TABLE.size:
            raise
        streamed = False
    if len(head) == 1 and not packed and _is_by_column(head[0]):
        head = []
    if format := _format_of(head, mapping):
        return Log(file, format)
    inner = list(itertools.islice(_unpaged(head), FIRST))
    if (format := _format_of(inner, mapping)) in JOINED:
        return Log(file, format, paged=True)
    if packed or (streamed and head[1:]):
        return Log(file)
    if file.size > limits.TABLE.size:
        raise BadInput(f"{file.path} is over {limits.TABLE}. {limits.TAKE_A_SAMPLE}")
    table = file.table(known)
    return Log(file, _format_of([r.cells | r.values for r in table.rows[:FIRST]], mapping), table)


def _is_by_column(whole: Json) -> bool:
    """Whether the file's one object holds a list or numbered cells for each column."""
    if any(format.recognises(whole) for format in JOINED):
        return False
    cells = list(whole.values())
    if all(isinstance(each, list) for each in cells):
        return any(each and isinstance(each[0], str) for each in cells)
    return all(isinstance(each, dict) and "0" in each for each in cells)


def _unpaged(pages: Iterable[Json]) -> Iterator[Json]:
    for page in pages:
        lists = (value for value in page.values() if isinstance(value, list))
        yield from (item for items in lists for item in items if isinstance(item, dict))


def _format_of(head: list[Json], mapping: Mapping[str, str]) -> Format | None:
    format = next((each for each in FORMATS if any(map(each.recognises, head))), None)
    if not format or format in JOINED or not mapping:
        return format
    # The user's own mapping wins, where it says what the case is or names what a format takes.
    taken = {key for record in head for key in record}
    taken -= {key for row in format.rows(head, Reading()) for key in row}
    named = {theirs.partition(".")[0] for theirs in mapping.values()}
    return None if named & taken or {"task", "messages", "answer"} & set(mapping) else format
