"""The one way from the files and folders that a user names to tables of cases."""

import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from playground import limits
from playground.cases.columns import TEST_SET, Columns, known_headings, parse_mapping
from playground.cases.reading import map_columns
from playground.errors import BadInput, nearest
from playground.files.reading import shipped
from playground.files.records import SUFFIXES, RecordFile
from playground.logs.formats import JOINED
from playground.logs.recognising import Log, recognise
from playground.logs.sets import Part, columns_of, sampled_rows


def read_tables(
    paths: Sequence[Path],
    ours: Sequence[str],
    pairs: Iterable[str] = (),
    sample: int | None = None,
    seed: int | None = None,
) -> dict[Path, Columns]:
    """Reads each file or folder, and applies each OURS=THEIRS to those that have the column.

    Files that belong together are one table, under the first one's path. With a `sample`, logs
    and large tables are cut down to it while they are read.
    """
    mapping = parse_mapping(pairs, ours)
    known = known_headings(ours, mapping)
    sets: dict[Path, list[Part]] = {}
    named: list[Part] = []  # of the files outside folders
    for path in paths:
        logs = [recognise(RecordFile(f), known, mapping, bool(sample)) for f in _files(path)]
        beside = [] if path.is_dir() else named
        if parts := [part for log in logs if (part := _place(log, beside))]:
            sets[path] = parts
    every = [part for parts in sets.values() for part in parts]
    tables: dict[Path, Columns] = {}
    streamed = sample and any(part.format or not part.logs[0].table for part in every)
    drawn = iter(sampled_rows(every, sample, seed or 0) if sample and streamed else ())
    for path, parts in sets.items():
        if not (streamed or parts[1:] or parts[0].format) and (table := parts[0].logs[0].table):
            tables[path] = Columns(table)
            continue
        read = [(part, next(drawn) if streamed else part.all_rows()) for part in parts]
        if columns := columns_of(str(path), read, bool(streamed)):
            tables[path] = columns
    if paths and not tables:
        raise BadInput(f"{paths[0]} has no rows.")
    map_columns(list(tables.values()), mapping)
    return tables


def _place(log: Log, parts: list[Part]) -> Part | None:
    """Adds the file to the part that it belongs with, or else returns a new part."""
    for part in parts if log.format in JOINED else ():
        if part.format is log.format:
            part.logs.append(log)
            return None
    parts.append(Part([log]))
    return parts[-1]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not any(name.startswith(".") for name in file.relative_to(path).parts)
        and file.is_file()
        and file.stat().st_size
    )
    files = sorted(itertools.islice(found, limits.FILES + 1))
    if len(files) > limits.FILES:
        raise BadInput(f"{path} is over the limit of {limits.FILES:,} files for a folder.")
    if not files:
        raise BadInput(f"{path} holds no file that ends with {', '.join(SUFFIXES)}.")
    return files


def read_test_set(
    name: str | Path, pairs: Iterable[str] = (), sample: int | None = None, seed: int | None = None
) -> Columns:
    """The table in a file or a folder, or that of a shipped test set."""
    path, starters = Path(name), shipped("cases", ".csv")
    if not os.path.exists(path) and not path.suffix and str(path) != "-":
        if path.name not in starters:
            raise BadInput(
                f"'{name}' is neither a file nor a shipped test set. {nearest(path.name, starters)}"
            )
        path = starters[path.name]
    return read_tables([path], TEST_SET, pairs, sample, seed)[path]
