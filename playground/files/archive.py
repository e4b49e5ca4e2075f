"""Reads Inspect's `.eval` archive: its header, and then each sample."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playground import limits
from playground.errors import BadInput
from playground.files.objects import parse_json
from playground.files.progress import Advance

_ZSTD = 93
_HEADERS = ("header.json", "_journal/start.json")  # a run that was stopped has only the second


def archive_records(path: Path, limit: limits.Limit, advance: Advance) -> Iterator[Any]:
    try:
        from zstandard import ZstdError
    except ImportError:
        raise BadInput(
            f"{path} is an archive, which needs the zstandard package: install it, or export the "
            "log as JSON."
        ) from None

    try:
        with zipfile.ZipFile(path) as archive:
            parts = {part.filename: part for part in archive.infolist()}
            if not (header := next((parts[name] for name in _HEADERS if name in parts), None)):
                raise BadInput(
                    f"{path} looks like a zip archive: unpack it, and name the folder. If it is a "
                    "workbook, end its name with .xlsx."
                )
            samples = (p for n, p in parts.items() if n.startswith("samples/") and not p.is_dir())
            listed = [header, *samples]
            if sum(part.file_size for part in listed) > limit.size:
                raise limit.refusal(f"{path}, unpacked,")
            if max(part.file_size for part in listed) > limits.RECORD.size:
                raise limits.RECORD.refusal(f"A part of {path}, unpacked,")
            for done, part in enumerate(listed):
                advance(done / len(listed))
                yield parse_json(
                    _unpacked(path, archive, part).decode(), f"{path}, part {done + 1}"
                )
    except (zipfile.BadZipFile, ZstdError, zlib.error, struct.error, RuntimeError):
        raise BadInput(f"{path} is an archive that is damaged or locked: save it again.") from None


def _unpacked(path: Path, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """Never more than the size that the archive states."""
    from zstandard import ZstdDecompressor

    if part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(part) as member:
            return member.read(part.file_size)
    if part.compress_type != _ZSTD:
        raise zipfile.BadZipFile
    with path.open("rb") as file:  # zipfile reads zstd only from Python 3.14
        file.seek(part.header_offset + 26)
        file.seek(sum(struct.unpack("<HH", file.read(4))), 1)  # past the name and the extra field
        packed = file.read(min(part.compress_size, limits.RECORD.size))
    data = ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(part.file_size)
    if zlib.crc32(data) != part.CRC:
        raise zipfile.BadZipFile
    return data
