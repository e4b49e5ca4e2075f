"""A program that calls FUNCTION in FILE with the case on stdin, and reports in JSON on stdout.

What the function prints goes to stderr. It imports only the standard library.
"""

import functools
import inspect
import json
import os
import sys
import traceback
import types
from typing import Any


def as_json(value: object) -> str:
    """An SDK's message objects are taken as the dicts that they stand for."""

    def plain(item: Any) -> object:
        if hasattr(item, "model_dump"):
            return item.model_dump()
        raise TypeError(f"it should return text or a list of messages, not {type(item).__name__}")

    return json.dumps(value, default=plain)


def in_words(error: BaseException) -> str:
    """The error, and the last line of the user's own code that led to it."""
    ours = os.path.dirname(__file__), os.path.dirname(os.__file__), "<"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours) and "site-packages" not in frame.filename
    ]
    said = " ".join(f"{type(error).__name__}: {error}".split())[:600].removesuffix(":")
    if not frames:
        return said
    return f"{said} ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})"


def load(file: str) -> types.ModuleType:
    """From its source, since cached bytecode can miss an edit made within the same second."""
    folder, name = os.path.split(path := os.path.abspath(file))
    sys.path[:0], sys.argv = [folder, os.getcwd()], [file]
    parts = [os.path.splitext(name)[0]]
    while os.path.isfile(os.path.join(folder, "__init__.py")) and os.path.basename(folder):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    if parts[1:]:
        sys.path[0] = folder
    module = types.ModuleType(".".join(parts))
    module.__file__, module.__package__ = path, ".".join(parts[:-1])
    sys.modules.setdefault(module.__name__, module)
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), module.__dict__)
    return module


def call(file: str, name: str, case: object) -> object:
    function: Any = functools.reduce(getattr, name.split("."), load(file))
    if not inspect.iscoroutine(value := function(case)):
        return value
    import asyncio

    return asyncio.run(value)


def main() -> None:
    case = json.loads(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "w") as report:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        try:
            report.write(as_json({"value": call(sys.argv[1], sys.argv[2], case)}))
        except BaseException as error:
            report.write(as_json({"error": in_words(error)}))


def leave() -> None:
    """Lets the app flush its traces, but waits for none of its threads."""
    import atexit

    atexit._run_exitfuncs()
    os._exit(0)


if __name__ == "__main__":
    main()
    leave()
