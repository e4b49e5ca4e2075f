"""What the Python API gives back from a search."""

from typing import Any

from playground.rubric.rubric import Rubric, parse_rubric
from playground.tuning.search import Search


class _Result:
    def __init__(self, search: Search) -> None:
        self._search = search
        self.improved = search.improved
        self.error = search.error or None

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return self._search.to_dict()


class Aligned(_Result):
    @property
    def rubric(self) -> Rubric:
        """The best candidate, whether or not its gain is proved."""
        return parse_rubric(self._search.best)


class Improved(_Result):
    @property
    def system(self) -> str:
        """The best candidate, whether or not its gain is proved."""
        return self._search.best
