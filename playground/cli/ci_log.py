"""Keeps outside text from giving commands to a CI service, which reads them from the log."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO, cast

# GitHub obeys `::name::` at the start of a line. It obeys `##[name]` anywhere, as Azure `##vso[`.
_COMMAND = re.compile(r"(?:^|[\r\n])[^\S\r\n]*:(?=:)|##(?:vso)?(?=\[)", re.IGNORECASE)


class _Guarded:
    """A stream that breaks each command with a space, even one that is written in pieces."""

    def __init__(self, stream: TextIO, is_json: bool = False) -> None:
        self._stream, self._is_json, self._line = stream, is_json, ""

    def write(self, text: str) -> int:
        start, whole, pieces = len(self._line), self._line + text, []
        for end in (found.end() for found in _COMMAND.finditer(whole)):
            if end >= start:
                escaped = self._is_json and whole[end] == "["  # so that the value stays the same
                pieces += [whole[start:end], r"\u005b" if escaped else " "]
                start = end + escaped
        self._stream.write("".join(pieces) + whole[start:])
        self._line = whole[max(whole.rfind("\n"), whole.rfind("\r")) + 1 :]
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def without_workflow_commands(command: str, is_json: bool) -> Iterator[None]:
    """Other commands than `eval` and `score` may print a draft, which stays exact outside CI."""
    in_ci = any(map(os.environ.get, ("GITHUB_ACTIONS", "TF_BUILD")))
    with contextlib.ExitStack() as stack:
        if command and sys.stderr:
            stack.enter_context(contextlib.redirect_stderr(cast(TextIO, _Guarded(sys.stderr))))
        if command and sys.stdout and (in_ci or is_json or command in ("eval", "score")):
            guarded = cast(TextIO, _Guarded(sys.stdout, is_json))
            stack.enter_context(contextlib.redirect_stdout(guarded))
        yield
