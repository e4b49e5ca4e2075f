"""Changes values in a rubric's TOML, and keeps the user's comments and layout."""

from collections.abc import Callable
from typing import Any

import tomlkit

from playground.rubric.checks.syntax import SyntaxCheck
from playground.rubric.rubric import Rubric, parse_rubric


def _changed(rubric: Rubric, change: Callable[[Any], object]) -> Rubric:
    document = tomlkit.parse(rubric.text.removeprefix("\ufeff"))
    change(document)
    return parse_rubric(tomlkit.dumps(document))


def with_pass_score(rubric: Rubric, score: float) -> Rubric:
    value = int(score) if score == int(score) else score
    return _changed(rubric, lambda document: document.update(pass_score=value))


def with_scoring(rubric: Rubric, model: int, code: int, veto: bool) -> Rubric:
    """Sets the weights, and the veto of the syntax checks, or of all if there are none."""
    syntax = [n for n, check in enumerate(rubric.checks) if isinstance(check, SyntaxCheck)]

    def change(document: Any) -> None:
        for position in syntax or range(len(rubric.checks)):
            document["checks"][position]["veto"] = veto
        document.setdefault("weights", tomlkit.table()).update(model=model, code=code)

    return _changed(rubric, change)
