"""Reads users' files, and finds those that ship with the playground."""

import codecs
import contextlib
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from playground.errors import BadInput, note
from playground.limits import Limit

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Windows-1252 (Western)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "gb18030": "GB18030 (Chinese)",
}
_NAMED: ContextVar[str] = ContextVar("encoding", default="")


@contextlib.contextmanager
def encoding_named(name: str | None) -> Iterator[None]:
    """Within this, a file that is not UTF-8 is read in the named encoding, with no guess."""
    try:
        "a".encode(name or "utf-8")
    except LookupError:
        raise BadInput(
            f"'{name}' is not an encoding: try cp1252, cp1251, gbk or shift_jis."
        ) from None
    token = _NAMED.set(
        codecs.lookup(name).name.replace("-", "_").removesuffix("_sig") if name else ""
    )
    try:
        yield
    finally:
        _NAMED.reset(token)


def read_bytes(path: Path, limit: Limit) -> bytes:
    """The file's content, or stdin's for `-`."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit.size + 1)
        elif path.is_file() and path.stat().st_size > limit.size:
            raise limit.refusal(str(path))
        else:
            with path.open("rb") as file:
                data = file.read(limit.size + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit.size:
        raise limit.refusal(str(path))
    return data


def read_text(path: Path, limit: Limit) -> str:
    import charset_normalizer

    data, named = read_bytes(path, limit), _NAMED.get()
    allowed = ["utf_8", named] if named else list(ENCODINGS)
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=allowed, threshold=1e9, preemptive_behaviour=False
    )
    readings = [
        (name, match)
        for match in matches
        for name in match.could_be_from_charset
        if "\0" not in str(match)
    ]
    if not readings:
        kinds = named or "UTF-8, or another encoding that is known"
        raise BadInput(f"{path} is not text in {kinds}: save it as UTF-8, or give --encoding NAME.")
    encoding, match = min(readings, key=lambda reading: _rank(reading[0], reading[1], data))
    if encoding != "utf_8" and not named:
        note(
            f"{path} is not UTF-8, and was read as {ENCODINGS[encoding]}. --encoding NAME "
            "overrules that."
        )
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _rank(encoding: str, match: "CharsetMatch", data: bytes) -> tuple[bool, bool, float, str]:
    """The library's own order takes "€5" for "â‚¬5", and "£5" for Russian, so it only breaks ties.

    In Western text most accented letters stand alone. In Russian or Chinese they come in runs.
    """
    western = encoding == "cp1252"
    if western and match.encoding != "utf_8":
        in_runs = sum(map(len, re.findall(rb"[\xa1-\xff]{3,}", data)))
        western = 2 * in_runs <= len(re.findall(rb"[\x80-\xff]", data))
    return encoding != "utf_8", not (western or encoding == "utf_16"), match.chaos, encoding


def shipped(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files that come with the playground, by name: in the wheel, or in a checkout."""
    package = Path(str(resources.files("playground")))
    root = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return {path.stem: path for path in sorted((root / folder).glob(f"*{suffix}"))}
