"""Changes values in a rubric's TOML, and keeps the user's comments and layout."""

import difflib
import re
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.items import AoT, Table

from playground.errors import BadInput
from playground.rubric.checks.syntax import SyntaxCheck
from playground.rubric.rubric import Example, Rubric, parse_rubric
from playground.text import one_line


def _changed(rubric: Rubric, change: Callable[[Any], object]) -> Rubric:
    document = tomlkit.parse(rubric.text.removeprefix("\ufeff"))
    change(document)
    return parse_rubric(tomlkit.dumps(document))


def _value(value: object) -> object:
    """A dict as a table on one line."""
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _append(array: Any, values: dict[str, Any]) -> None:
    """To an array that is written in brackets, or as [[sections]]."""
    if isinstance(array, AoT):
        table = tomlkit.table()
        table.update(values)
        table.trivia.indent = "" if array and array[-1].as_string().endswith("\n\n") else "\n"
        array.append(table)
    else:
        array.append(_value(values))


def _position(rubric: Rubric, question: str) -> int:
    for position, criterion in enumerate(rubric.criteria):
        if criterion.question == question:
            return position
    raise BadInput(f"The rubric does not ask “{one_line(question, 60)}”.")


def _criterion(document: Any, position: int) -> Any:
    criteria = document["criteria"]
    if isinstance(criteria[position], str):
        criteria[position] = _value({"question": str(criteria[position])})
    return criteria[position]


def with_values(rubric: Rubric, question: str, values: dict[str, Any]) -> Rubric:
    """Sets keys of the criterion that asks this question. None removes a key."""

    def change(document: Any) -> None:
        criterion = _criterion(document, _position(rubric, question))
        for key, value in values.items():
            if value is None:
                criterion.pop(key, None)
            else:
                criterion[key] = value

    return _changed(rubric, change)


def with_example(rubric: Rubric, question: str, example: Example) -> Rubric:
    def change(document: Any) -> None:
        criterion = _criterion(document, _position(rubric, question))
        if "examples" not in criterion:
            criterion["examples"] = tomlkit.array().multiline(isinstance(criterion, Table))
        _append(criterion["examples"], example.model_dump(exclude_defaults=True))

    return _changed(rubric, change)


def with_criterion(rubric: Rubric, values: dict[str, Any]) -> Rubric:
    def change(document: Any) -> None:
        document.pop("per_case", None)  # it only allows a rubric to be empty
        if "criteria" not in document:
            document["criteria"] = tomlkit.aot()
        _append(document["criteria"], values)

    return _changed(rubric, change)


def without_criterion(rubric: Rubric, question: str) -> Rubric:
    """The comments among its lines stay, since they may be about the next one."""
    new = _changed(rubric, lambda document: document["criteria"].pop(_position(rubric, question)))
    steps = difflib.ndiff(rubric.text.split("\n"), new.text.split("\n"))
    kept = (line[2:] for line in steps if line[0] in " +" or re.match(r"-\s+#", line))
    return parse_rubric("\n".join(kept))


def with_grade(rubric: Rubric, grade: int, meaning: str) -> Rubric:
    return _changed(rubric, lambda document: document["scale"].update({str(grade): meaning}))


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
