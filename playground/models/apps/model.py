"""The ways to name an app: `python:FILE:FUNCTION`, `cmd:COMMAND`, or a function in the API."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playground.errors import BadInput
from playground.models.model import Model, OnStatus
from playground.models.protocol import Client

AppFunction = Callable[[dict[str, Any]], object]


class App(Model):
    is_app = True

    @property
    def takes_images(self) -> bool:
        return True

    @property
    def takes(self) -> tuple[str, ...]:
        return ()

    @property
    def reuses_drafts(self) -> bool:
        return False

    @property
    def note(self) -> str:
        return "your app"

    def in_role(self, role: str) -> Model:
        if role == "critic":
            raise BadInput(f"{self.name} is an app: it can be the author, but not the critic.")
        return self

    def arguments(self) -> list[str]:
        """The program to start. Raises BadInput if it is not there."""
        return []

    def connect(self, status: OnStatus) -> Client:
        from playground.models.apps.process import InChildProcess

        return InChildProcess(self.arguments(), self.config.timeout, isinstance(self, Command))


class PythonFile(App):
    def arguments(self) -> list[str]:
        file, _, function = self.id.rpartition(":")
        if not (file and all(part.isidentifier() for part in function.split("."))):
            raise BadInput(f"'{self.name}' should be python:FILE:FUNCTION, as in python:a.py:ask.")
        if not os.path.isfile(file := os.path.expanduser(file)):
            raise BadInput(f"There is no file {file}, which {self.name} names.")
        return [sys.executable, "-P", str(Path(__file__).with_name("caller.py")), file, function]


class Command(App):
    def arguments(self) -> list[str]:
        try:
            words = shlex.split(self.id.replace("\\", "\\\\") if os.name == "nt" else self.id)
        except ValueError as error:
            raise BadInput(f"Cannot read the command in {self.name}. {error}.") from None
        if not (words and (program := shutil.which(os.path.expanduser(words[0])))):
            raise BadInput(f"There is no program that can be run for {self.name}.")
        return [program, *words[1:]]


class Function(App):
    """Only its name is stored. The pool holds the function while the API's call lasts."""

    @staticmethod
    def name_of(function: AppFunction) -> str:
        return f"function:{getattr(function, '__qualname__', type(function).__qualname__)}"

    def arguments(self) -> list[str]:
        raise BadInput(f"{self.name} was a function in the Python API: name another author.")
