"""Reads a rubric's check as the class that its `type` names."""

import difflib
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from playground.rubric.checks import syntax, tools, values  # noqa: F401 (they register their types)
from playground.rubric.checks.base import TYPES, Check


def read_check(given: object) -> object:
    if not isinstance(given, dict):
        return given
    name = str(given.get("type")).strip().lower()
    if name not in TYPES:
        return {
            key: value for key, value in given.items() if difflib.get_close_matches(key, ["type"])
        }
    options = TYPES[name].options()
    any_option = {option for kind in TYPES.values() for option in kind.options()}
    for key in given:
        if key not in options and difflib.get_close_matches(key, any_option, cutoff=0.75):
            raise ValueError(
                f"a {name} check takes {', '.join(options) or 'no value'}, not '{key}'"
            )
    return TYPES[name].model_validate(given)


AnyCheck = Annotated[SerializeAsAny[Check], BeforeValidator(read_check)]
