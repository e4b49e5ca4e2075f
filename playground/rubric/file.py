"""The file that a rubric was read from. An edit in a session does not change it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from playground.errors import BadInput
from playground.files.reading import shipped
from playground.files.toml import parse_toml
from playground.rubric.rubric import Rubric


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
        """The file at this path, or None for a starter rubric, which the user cannot change."""
        starter = path.resolve() in (
            each.resolve() for each in (shipped("cases") | shipped("rubrics")).values()
        )
        return None if starter else cls(path, text, name_in(text))

    def lacks(self, rubric: Rubric) -> bool:
        """Whether the rubric is an edited version of this file that is not saved in it."""
        return rubric.name == self.name and rubric.text != self.text
