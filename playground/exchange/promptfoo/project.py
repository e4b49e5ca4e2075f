"""A promptfoo project's files. Only those inside its config's folder are read."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playground import limits
from playground.errors import BadInput
from playground.files.objects import parse_json, parse_yaml
from playground.files.reading import read_text
from playground.text import one_line

_SCRIPT = re.compile(r"\.(py|[cm]?[jt]s|rb|sh|bash|exe|bat|cmd|ps1|pl|go)(:[\w.]+)?$")
_NOT_TEXT = re.compile(r"(?i)\.(pdf|png|jpe?g|gif|webp|bmp|svg|mp[34]|wav|ogg|webm|xlsx?)(#.*)?$")
MOST_VALUES = 5_000_000  # in one file, with each $ref written out


class LeftOut(Exception):
    """Something that is not carried over, with the reason."""


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def is_file(value: object) -> bool:
    return isinstance(value, str) and value.startswith("file://")


class Project:
    """Reads the files that a config names, and collects what is left out."""

    def __init__(self, config: Path) -> None:
        self.folder = config.absolute().parent.resolve()
        self.left_out: dict[str, None] = {}
        self._texts: dict[Path, str] = {}
        self._size = self._values = 0

    def leave_out(self, what: str) -> None:
        self.left_out[one_line(f"{what[0].upper()}{what[1:].rstrip('.')}.", 400)] = None

    @contextlib.contextmanager
    def leaving_out(self, what: str) -> Iterator[None]:
        try:
            yield
        except LeftOut as error:
            self.leave_out(f"{what}: {error}")

    def leave_out_keys(self, given: dict[str, Any], read: tuple[str, ...], owner: str) -> None:
        for key, value in given.items():
            if key not in read and value not in (None, "", [], {}):
                self.leave_out(f"`{key}` of {owner}")

    def mapping(self, value: object, name: str) -> dict[str, Any]:
        if value and not isinstance(value, dict):
            self.leave_out(f"{name}: it should hold keys and values")
        return value if isinstance(value, dict) else {}

    def find(self, reference: str, base: Path | None = None) -> list[Path]:
        """The files that a path or a glob names, from `base` or else from the config's folder."""
        name = reference.removeprefix("file://")
        if _SCRIPT.search(name) or name.startswith(("exec:", "package:")):
            raise LeftOut(f"{name} is code, which is never run")
        if "://" in name:
            raise LeftOut(f"nothing is fetched from {name.partition('://')[0]}://")
        if _NOT_TEXT.search(name):
            raise LeftOut(f"{name} is not a text file")
        try:
            path = Path(os.path.normpath((base or self.folder) / name))
            self._require_inside(path, name)
            paths = [path]
            if re.search(r"[*?[]", name) and not path.exists():
                found = self.folder.glob(str(path.relative_to(self.folder)))
                paths = sorted(each for each in found if not each.name.startswith("."))
            for each in paths:
                self._require_inside(each.resolve(), name)
            paths = [each for each in paths if each.is_file()]
        except (OSError, ValueError, RuntimeError):
            raise LeftOut(f"{name} cannot be read") from None
        if not paths:
            raise LeftOut(f"there is no file {name}")
        if any(_SCRIPT.search(each.name) or _NOT_TEXT.search(each.name) for each in paths):
            raise LeftOut(f"{name} names code, or files that are not text")
        return paths

    def _require_inside(self, path: Path, name: str) -> None:
        if not path.is_relative_to(self.folder):
            raise LeftOut(f"{name} is outside the config's folder")
        if any(part.startswith(".") for part in path.relative_to(self.folder).parts):
            raise LeftOut(f"{name} is a hidden file, which may hold keys")

    def text(self, path: Path, limit: limits.Limit = limits.TEXT) -> str:
        if path not in self._texts:
            self._texts[path] = read_text(path, limit) if path.stat().st_size else ""
        self.count(self._texts[path])
        return self._texts[path]

    def count(self, text: str) -> None:
        """Keeps a small config from growing without bound by naming one text many times."""
        self._size += len(text)
        if self._size > 2 * limits.TABLE.size:
            raise limits.TABLE.refusal("The project, with its files written out,")

    def data(self, path: Path) -> Any:
        """What a YAML, JSON or JSON Lines file holds, with each $ref written out."""
        return self._resolved(whole := self._parse(path), whole, path, 0)

    def _parse(self, path: Path) -> Any:
        text = self.text(path, limits.TABLE)
        if path.suffix == ".jsonl":
            lines = enumerate(text.split("\n"), 1)
            return [parse_json(line, str(path), n) for n, line in lines if line.strip()]
        return (parse_json if path.suffix == ".json" else parse_yaml)(text, str(path))

    def _resolved(self, node: Any, whole: Any, path: Path, depth: int) -> Any:
        self._values += 1
        if depth > 100 or self._values > MOST_VALUES:
            raise BadInput(f"{path} has a circular $ref, or is nested too deeply.")
        if isinstance(node, list):
            return [self._resolved(item, whole, path, depth + 1) for item in node]
        if not isinstance(node, dict):
            self.count(node if isinstance(node, str) else "")
            return node
        if {"$defs", "definitions"} & set(node) and node.get("type") in ("object", "array"):
            return node  # a JSON schema, whose references are its own
        own = {key: self._resolved(item, whole, path, depth + 1) for key, item in node.items()}
        if not isinstance(reference := node.get("$ref"), str):
            return own
        file, _, pointer = reference.partition("#")
        try:
            if file:
                path = self.find(file, path.parent)[0]
                whole = self._parse(path)
            target = whole
            for step in filter(None, pointer.split("/")):
                key = step.replace("~1", "/").replace("~0", "~")
                target = target[int(key)] if isinstance(target, list) else target[key]
        except (LeftOut, LookupError, TypeError, ValueError) as error:
            why = error if isinstance(error, LeftOut | BadInput) else "it leads nowhere"
            self.leave_out(f"the $ref {reference}: {why}")
            return own
        target = self._resolved(target, whole, path, depth + 1)
        del own["$ref"]
        return target | own if isinstance(target, dict) else target

    def content(self, reference: str) -> Any:
        """What a `file://` stands for: the data of a YAML or JSON file, or else its text."""
        path = self.find(reference)[0]
        if path.suffix in (".json", ".yaml", ".yml"):
            return self.data(path)
        return self.text(path).strip()
