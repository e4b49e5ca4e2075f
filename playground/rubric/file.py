"""The user's own file of a rubric, which an edit in a session leaves as it was."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from playground.errors import BadInput
from playground.files import shipped
from playground.forms import parse_toml
from playground.rubric.form import Rubric


def name_in(text: str) -> str:
    """The name of a rubric that may still have mistakes."""
    try:
        return str(parse_toml(text, "")["name"])
    except (BadInput, KeyError):
        return str(Rubric.model_fields["name"].default)


@dataclass(frozen=True)
class RubricFile:
    path: Path
    text: str
    name: str

    @classmethod
    def of(cls, path: Path, text: str) -> Self | None:
        """None for a starter, which is not the user's to change."""
        starter = path.resolve() in (each.resolve() for each in shipped("rubrics").values())
        return None if starter else cls(path, text, name_in(text))

    def lacks(self, rubric: Rubric) -> bool:
        """Whether this is an edit of it that the file does not hold."""
        return rubric.name == self.name and rubric.text != self.text
