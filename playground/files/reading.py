"""Reads users' files, and finds those that ship with the playground."""

import codecs
import contextlib
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from importlib import resources
from pathlib import Path

from playground.errors import BadInput, note
from playground.limits import Limit

ENCODINGS = {
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "gb18030": "GB18030 (Chinese)",
    "cp932": "Shift JIS (Japanese)",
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
    token = _NAMED.set(codecs.lookup(name).name if name else "")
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
    data, named = read_bytes(path, limit), _NAMED.get()
    if (text := _decoded(data, "utf-8")) is None:
        encoding = named or _likely_encoding(data)
        if (text := _decoded(data, encoding)) is None:
            kinds = named or "UTF-8, or another encoding that is known"
            raise BadInput(
                f"{path} is not text in {kinds}: save it as UTF-8, or give --encoding NAME."
            )
        if not named:
            note(
                f"{path} is not UTF-8, and was read as {ENCODINGS[encoding]}. --encoding NAME "
                "overrules that."
            )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
    except UnicodeError:
        return None
    return None if "\0" in text else text


def _likely_encoding(data: bytes) -> str:
    """One of ENCODINGS, or else UTF-8."""
    import chardet

    allowed = ["utf-8", "utf-8-sig", *ENCODINGS]
    found = chardet.detect(data, include_encodings=allowed, max_bytes=len(data))["encoding"]
    name = codecs.lookup(found or "utf-8").name
    # chardet takes a short "Café à 5 €" for Cyrillic, whose letters would come in runs.
    return "cp1252" if name == "cp1251" and not re.search(rb"[\xc0-\xff]{2}", data) else name


def shipped(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files that come with the playground, by name: in the wheel, or in a checkout."""
    package = Path(str(resources.files("playground")))
    root = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return {path.stem: path for path in sorted((root / folder).glob(f"*{suffix}"))}
