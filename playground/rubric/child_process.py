"""Hands jobs to the child process in `parsers`, and restarts it after one that overran."""

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any


class TooSlow(Exception):
    """The job ran past its time limit."""


class Failed(Exception):
    """The job could not be done."""


class _Parsers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[str] | None = None
        atexit.register(self._end)

    def ask(self, job: str, seconds: float, *arguments: object) -> dict[str, Any]:
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self._end()
                self._child = subprocess.Popen(
                    [sys.executable, "-P", str(Path(__file__).with_name("parsers.py"))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    text=True,
                    start_new_session=True,  # ctrl+c is for the parent to handle
                )
            assert self._child.stdin and self._child.stdout
            print(json.dumps([job, seconds, arguments]), file=self._child.stdin, flush=True)
            if not (line := self._child.stdout.readline()):
                self._end()
                raise TooSlow
        result: dict[str, Any] = json.loads(line)
        if "error" in result:
            raise Failed(result["error"])
        return result

    def _end(self) -> None:
        if child := self._child:
            self._child = None
            with contextlib.suppress(OSError), child:
                child.kill()


ask = _Parsers().ask
