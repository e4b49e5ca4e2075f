"""Keeps the local critic's features in the cache folder, by the key of their opinion.

They can be computed again, so a cache that cannot be used only costs time.
"""

import contextlib
from typing import TYPE_CHECKING

from playground.files.writing import cache_folder

if TYPE_CHECKING:
    import sqlite3

    from playground.probe import Vector

MOST = 100_000  # of 4 KB each


class Features:
    def __init__(self) -> None:
        self._known: dict[str, Vector] = {}
        self._file: sqlite3.Connection | None = None

    def _run(self, sql: str, *values: object) -> list[tuple[bytes]]:
        import sqlite3

        with contextlib.suppress(sqlite3.Error, OSError):
            if not self._file:
                (path := cache_folder() / "features.sqlite").parent.mkdir(
                    parents=True, exist_ok=True
                )
                path.touch(0o600)
                self._file = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
                self._file.executescript(
                    "pragma synchronous = off;"
                    "create table if not exists features (key text unique, data blob);"
                    "delete from features "
                    f"where rowid <= (select max(rowid) from features) - {MOST}"
                )
            return self._file.execute(sql, values).fetchall()
        return []

    def put(self, key: str, data: bytes) -> None:
        self._known[key] = vector_of(data)
        self._run("insert or replace into features values (?, ?)", key, data)

    def get(self, key: str) -> "Vector | None":
        if key not in self._known:
            for (data,) in self._run("select data from features where key = ?", key):
                self._known[key] = vector_of(data)
        return self._known.get(key)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


def vector_of(data: bytes) -> "Vector":
    import numpy as np

    return np.frombuffer(data, "<f2").astype("float32")
