"""A quick look into a session's file, to choose among many without loading each."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import rtoml

from playground import limits
from playground.errors import BadInput
from playground.files.reading import read_bytes
from playground.session.records import Collection


@dataclass(frozen=True)
class Outline:
    path: Path
    sets: tuple[Collection, ...]  # only their names, digests and sources
    rated: bool  # it has labels that came with no table
    batched: bool
    changed: float


def _records(data: bytes, kind: bytes) -> list[bytes]:
    return re.findall(rb"\n\[\[%b\]\]\r?\n(.*?)\r?\nat = " % kind, data, re.DOTALL)


def outline_of(path: Path) -> Outline | None:
    """None for a file that cannot be read."""
    with contextlib.suppress(BadInput, OSError, ValueError):
        data = read_bytes(path, limits.SESSION)
        tables = (rtoml.loads(record.decode()) for record in _records(data, b"collection"))
        sets = tuple(
            Collection(
                name=str(table.get("name")),
                digest=str(table.get("digest")),
                source=source if isinstance(source := table.get("source"), str) else "",
            )
            for table in tables
            if "within" not in table
        )
        rated = any(b"\nimported = true" not in label for label in _records(data, b"label"))
        return Outline(path, sets, rated, b"\n[[provider_batch]]" in data, path.stat().st_mtime)
    return None
