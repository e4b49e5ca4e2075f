"""Writes files whole or not at all, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import itertools
import os
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from playground.errors import BadInput
from playground.files.table import GUARDED
from playground.text import encodable


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]], *, guard: bool = True) -> str:
    """Writes CSV. With `guard`, text that would run as a formula gets a leading apostrophe."""

    def risky(value: object) -> bool:
        return guard and isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@")

    def cell(value: object) -> object:
        return f"'{value}" if risky(value) else f"{value:g}" if isinstance(value, float) else value

    named = [list(itertools.zip_longest(header, row)) for row in rows]
    marks = ["+".join(name for name, value in row if risky(value)) for row in named]
    marked = any(marks)
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(cell, [*header, GUARDED] if marked else header))
    for row, mark in zip(named, marks, strict=True):
        writer.writerow([*(cell(value) for _, value in row), *([cell(mark)] if marked else [])])
    return ("\ufeff" if guard else "") + out.getvalue()  # the mark makes Excel read UTF-8


def write_file(path: Path, *parts: str | bytes, private: bool = False) -> None:
    """Replaces the file whole, or leaves it as it was. A `private` one is its owner's alone."""
    data = (encodable(part).encode() if isinstance(part, str) else part for part in parts)
    try:
        if path.exists() and not path.is_file():  # a device or a pipe is not ours to replace
            path.write_bytes(b"".join(data))
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{target.name}.tmp")
        scratch.unlink(missing_ok=True)
        mode = 0o600 if private or target.exists() else 0o666
        try:
            with open(scratch, "xb", opener=partial(os.open, mode=mode)) as file:
                file.writelines(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists() and not private:
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from None


def make_ignored_folder(folder: Path) -> None:
    """Makes a folder that git ignores. One that exists is the user's, and is left as it is."""
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        return
    write_file(folder / ".gitignore", "# Sessions may hold private data.\n*\n")


def append_to_file(path: Path, data: bytes) -> None:
    """Adds all of the data, or leaves the file as it was."""
    with path.open("ab", buffering=0) as file:
        size, rest = file.tell(), memoryview(data)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def keep_beside(path: Path, ending: str, data: bytes) -> Path:
    """Saves data under the file's name plus an ending, for its owner alone. Replaces nothing."""
    numbers = itertools.chain([""], (f"-{n}" for n in itertools.count(2)))
    names = (path.with_name(f"{path.name}.{ending}{number}") for number in numbers)
    copy = next(name for name in names if not name.exists() or name.read_bytes() == data)
    write_file(copy, data, private=True)
    return copy


def cache_folder() -> Path:
    import platformdirs

    return Path(
        os.environ.get("PLAYGROUND_CACHE") or platformdirs.user_cache_dir("critique-playground")
    )
