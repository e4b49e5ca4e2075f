"""Reads users' files, and finds those that ship with the playground."""

import sys
from importlib import resources
from pathlib import Path

from playground.errors import BadInput
from playground.limits import Limit

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken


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

    # The library's own ranking goes by how much the text is like prose, and takes "€5" for "â‚¬5".
    matches = charset_normalizer.from_bytes(
        read_bytes(path, limit), cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise BadInput(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shipped(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files that come with the playground, by name: in the wheel, or in a checkout."""
    package = Path(str(resources.files("playground")))
    root = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return {path.stem: path for path in sorted((root / folder).glob(f"*{suffix}"))}
