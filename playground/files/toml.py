"""TOML that people write (rubrics, lessons, the config file), read with errors they can act on."""

import re
import typing
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

import tomli
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from playground.errors import BadInput, nearest
from playground.text import one_line


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class Part:
    """A frozen value that a session stores as a TOML table."""

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid", allow_inf_nan=False)


F = TypeVar("F", bound=Form)
T = TypeVar("T")


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = Annotated[T, BeforeValidator(_word)]


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except tomli.TOMLDecodeError as error:
        line = "".join(error.doc.split("\n")[error.lineno - 1 : error.lineno])
        rest, advice = line[error.colno - 1 :], ""
        if re.search(r"[=\[,]\s*[“”‘’]|^\s*[“‘]|”\s*$", line):
            advice = ' TOML needs straight quotes ("), not curly ones.'
        elif line.startswith("```"):
            advice = " Remove the code fence around it."
        elif "\xa0" in line:
            advice = " The line holds a no-break space: retype its spaces."
        elif "\\" in line:
            advice = " Put text with backslashes in single quotes."
        elif error.msg == "Unclosed array" and re.match(r"[\"'{]", rest):
            advice = " A comma may be missing before this item."
        elif re.search(r"\w", rest[:1]) and re.search(r"[\"']\s*$", line[: error.colno - 1]):
            advice = " A quote ends the text early: put three quotes (''') at each end of it."
        elif re.fullmatch(r"\s*\w+\s*=\s*[A-Za-z].*", line):
            advice = ' Text needs quotes around it, as in name = "text".'
        raise BadInput(f"{source}, line {error.lineno}: {error.msg}.{advice}") from None
    except RecursionError:
        raise BadInput(f"{source} is nested too deeply.") from None
    except ValueError:
        raise BadInput(f"{source} holds a number that is too long.") from None


def parse_form(form: type[F], text: str, source: str) -> F:
    try:
        return form.model_validate(parse_toml(text, source))
    except ValidationError as error:
        # A misspelt key also leaves a required one missing, and the spelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise BadInput(_explain(form, first, text, source)) from None


def _explain(form: type[Form], fault: ErrorDetails, text: str, source: str) -> str:
    path = [step for step in fault["loc"] if step != "[key]"]
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "extra_forbidden":
        key = str(path[-1])
        problem = f"unknown key '{one_line(key, 60)}'. "
        if len(path) > 1 and key in _keys(form, []):
            problem += f"'{key}' belongs at the top, above the first [section]."
        else:
            problem += nearest(key, _keys(form, path[:-1]))
    elif fault["type"] == "literal_error":
        valid = re.findall(r"'([^']+)'", fault["ctx"]["expected"])
        given = one_line(str(fault["input"]), 60)
        problem = f"unknown value '{given}'. {nearest(given, valid)}"
    elif fault["type"] == "missing":
        problem = "this key is required"
    elif fault["type"] == "tuple_type":
        problem = f"it should be a list, or sections in double brackets: [[{path[-1]}]]"
    elif fault["type"] in ("model_type", "dict_type"):
        problem = "it should be a [section] of keys"
    place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    line = _line(text, path)
    where = [source, f"line {line}" if line else "", place.removeprefix(".")]
    return f"{', '.join(filter(None, where))}: {problem}{'' if problem[-1] in '.?' else '.'}"


def _keys(form: type[Form], path: list[int | str]) -> list[str]:
    for step in path:
        if isinstance(step, str) and step in form.model_fields:
            kind = form.model_fields[step].annotation
            inner = (k for k in (kind, *typing.get_args(kind)) if isinstance(k, type))
            form = next((k for k in inner if issubclass(k, Form)), form)
    return [field.alias or name for name, field in form.model_fields.items()]


def _line(text: str, path: list[int | str]) -> int:
    """The line of the deepest step of the path that can be found, or 0."""
    found, pattern = None, ""
    for step in path:
        if isinstance(step, int):
            repeats = list(re.finditer(pattern, text, re.MULTILINE))
            found = repeats[step] if step < len(repeats) else found
        else:
            pattern = rf"^[ \t]*\[*[ \t]*\"?{re.escape(step)}\"?[ \t]*[=\]]"
            start = found.start() if found else 0
            found = re.compile(pattern, re.MULTILINE).search(text, start) or found
    return text.count("\n", 0, found.start()) + 1 if found else 0
