"""A file as a stream of records, whatever holds them."""

import gzip
import io
import zlib
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from playground import limits
from playground.errors import BadInput
from playground.files.archive import archive_records
from playground.files.parquet import MARK, parquet_rows
from playground.files.progress import Advance
from playground.files.reading import read_text
from playground.files.streams import Numbered, records_of_text
from playground.files.table import Known, Table
from playground.files.tables import parse_table, read_table

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_READ_WHOLE = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".yaml", ".yml")
SUFFIXES = (
    ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".eval", ".gz", ".xlsx", ".yaml",
    ".yml",
)  # fmt: skip
_UNREADABLE = {
    b"%PDF": "a PDF: export the data as CSV or JSON",
    b"SQLite format": "an SQLite database: export the rows as CSV or JSON",
    b"ARROW1": "an Arrow file: save it as Parquet",
    b"\xff\xff\xff\xff": "an Arrow file: save it as Parquet",
    b"\x28\xb5\x2f\xfd": "a file packed with zstd: unpack it first",
    b"\xfd7zXZ": "a file packed with xz: unpack it first",
    b"BZh91AY": "a file packed with bzip2: unpack it first",
    b"\x80\x04\x95": "a Python pickle: save the data as JSON Lines",
    b"\x80\x05\x95": "a Python pickle: save the data as JSON Lines",
}


@dataclass
class RecordFile:
    path: Path

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    @cached_property
    def _piped(self) -> str | None:
        """The text of stdin or a pipe, which can be read only once."""
        on_disk = self.path.is_file() and str(self.path) != "-"
        return None if on_disk else read_text(self.path, limits.TABLE)

    @cached_property
    def _start(self) -> bytes:
        if self.path.suffix.lower() in _READ_WHOLE or self._piped is not None:
            return b""
        try:
            with self.path.open("rb") as file:
                start = file.read(16)
        except OSError as error:
            raise BadInput(f"Cannot read {self.path}: {error.strerror}.") from None
        if kind := next((k for mark, k in _UNREADABLE.items() if start.startswith(mark)), None):
            raise BadInput(f"{self.path} looks like {kind}.")
        if self.path.suffix.lower() in (".pb", ".binpb", ".protobuf"):
            raise BadInput(f"{self.path} looks like protobuf: export the traces as OTLP JSON.")
        return start

    @property
    def packed(self) -> bool:
        """Whether it can be read only as a stream."""
        return self._start.startswith((MARK, _ZIP, _GZIP))

    @property
    def streams(self) -> bool:
        return self.path.suffix.lower() not in _READ_WHOLE

    def table(self, known: Known) -> Table:
        """All of a file that is not packed, read as people save tables."""
        if self.streams and self._piped is not None:
            return parse_table(self._piped, str(self.path), known)
        return read_table(self.path, known)

    def records(
        self, limit: limits.Limit, advance: Advance = lambda _: None
    ) -> Generator[tuple[int, dict[str, Any]], None, None]:
        if self.size > limit.size:
            raise limit.refusal(str(self.path))
        try:
            for number, record in self._values(limit, advance):
                if not isinstance(record, dict | list):
                    raise BadInput(
                        f"{self.path}, row {number}: it should be an object with named columns."
                    )
                yield number, record if isinstance(record, dict) else {"messages": record}
        except UnicodeError:
            raise BadInput(f"{self.path} is not text in UTF-8: save it as UTF-8.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise BadInput(f"{self.path} is damaged or cut short: export it again.") from None

    def _values(self, limit: limits.Limit, advance: Advance) -> Numbered:
        name, suffix = str(self.path), Path(self.path.name.lower().removesuffix(".gz")).suffix
        if self._piped is not None:
            yield from records_of_text(io.StringIO(self._piped), name, suffix)
        elif self._start.startswith(MARK):
            yield from enumerate(parquet_rows(self.path, limit), 1)
        elif self._start.startswith(_ZIP):
            yield from enumerate(archive_records(self.path, limit, advance), 1)
        elif suffix in (".tar", ".tgz"):
            raise BadInput(f"{name} looks like a tar archive: unpack it, and name the folder.")
        else:
            with self.path.open("rb") as raw:
                data = gzip.GzipFile(fileobj=raw) if self.packed else raw
                with io.TextIOWrapper(data, encoding="utf-8-sig") as text:
                    for numbered in records_of_text(text, name, suffix):
                        if data.tell() > limit.size:
                            raise limit.refusal(f"{name}, unpacked,")
                        advance(raw.tell() / self.size)
                        yield numbered
