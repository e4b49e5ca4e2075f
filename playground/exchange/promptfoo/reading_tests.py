"""A promptfoo config's tests, each merged with `defaultTest` and with its variables spelt out."""

import csv
import io
import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.assertion_types import CODE, parse_expected
from playground.errors import BadInput
from playground.exchange.promptfoo.project import LeftOut, Project, is_file, listed
from playground.templates import VARIABLE, cell_text

_KEYS = ("description", "vars", "assert", "threshold", "options")
_OPTIONS = ("prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts")
PREFIX, SUFFIX = "prompt_prefix", "prompt_suffix"


@dataclass(frozen=True)
class Test:
    description: str
    variables: dict[str, Any]
    assertions: list[Any]
    threshold: object


def default_test(project: Project, given: object) -> dict[str, Any]:
    unread = {"assert": [{"left_out": "`defaultTest`"}]} if given else {}
    return next(_tests_in(project, given), unread)


def read_tests(project: Project, given: object, default: dict[str, Any]) -> list[Test]:
    """A config with no tests is run once, on its defaults."""
    found: list[dict[str, Any]] = list(_tests_in(project, given)) if given else [{}]
    tests: list[Test] = []
    for number, each in enumerate(found, 1):
        test = _merged(default, each)
        options = dict(test["options"])
        if options.get("provider") == default.get("options", {}).get("provider"):
            options.pop("provider", None)  # it is the critic
        code = {"transform": options.pop("transform", None)}
        code["assertScoringFunction"] = test.pop("assertScoringFunction", None)
        test["assert"] += [{"left_out": f"`{name}`, which is code"} for name in code if code[name]]
        project.leave_out_keys(test, _KEYS, "a test")
        project.leave_out_keys(options, _OPTIONS, "a test's options")
        try:
            choices = {
                name: _choices(project, value, expand=not options.get("disableVarExpansion"))
                for name, value in test["vars"].items()
            }
        except LeftOut as error:
            project.leave_out(f"test {number}: {error}")
            continue
        if len(tests) + math.prod(map(len, choices.values())) > limits.ROWS:
            raise BadInput(f"The config's tests are over the limit of {limits.ROWS:,} cases.")
        around = {PREFIX: options.get("prefix"), SUFFIX: options.get("suffix")}
        for values in itertools.product(*choices.values()):
            variables = _with_variables_filled(project, dict(zip(choices, values, strict=True)))
            variables |= {name: text for name, text in around.items() if text}
            project.count(json.dumps([variables, test["assert"]]))
            description = cell_text(each.get("description"))
            tests.append(Test(description, variables, test["assert"], test.get("threshold")))
    return tests


def _merged(default: dict[str, Any], test: dict[str, Any]) -> dict[str, Any]:
    alone = test.get("options", {}).get("disableDefaultAsserts")
    assertions = ([] if alone else default.get("assert", [])) + test.get("assert", [])
    both = {key: default.get(key, {}) | test.get(key, {}) for key in ("vars", "options")}
    return default | test | both | {"assert": assertions}


def _tests_in(project: Project, given: object) -> Iterator[dict[str, Any]]:
    for each in listed(given):
        if isinstance(each, dict) and "path" not in each:
            yield from _test(project, each, project.folder)
            continue
        with project.leaving_out("tests"):
            for path in project.find(str(each["path"] if isinstance(each, dict) else each)):
                rows = _csv(project, path) if path.suffix == ".csv" else project.data(path)
                for row in listed(rows):
                    yield from _test(project, project.mapping(row, "a test"), path.parent)


def _test(project: Project, given: dict[str, Any], base: Path) -> Iterator[dict[str, Any]]:
    """The test, unless its variables are in a file that cannot be read."""
    with project.leaving_out("a test"):
        variables: dict[str, Any] = {}
        for each in listed(given.get("vars")):
            found = map(project.data, project.find(each, base)) if isinstance(each, str) else [each]
            for more in found:
                variables |= project.mapping(more, "a test's vars")
        yield {key: value for key, value in given.items() if value is not None} | {
            "vars": variables,
            "options": project.mapping(given.get("options"), "a test's options"),
            "assert": _assertions(project, given.get("assert")),
        }


def _assertions(project: Project, given: object, *, from_file: bool = False) -> list[Any]:
    """The assertions, with the content of the files that they name."""
    found: list[Any] = []
    for each in listed(given):
        before = len(found)
        with project.leaving_out("an assertion"):
            if is_file(each) and not from_file:
                found += _assertions(project, project.content(each), from_file=True)
            elif not isinstance(each, dict) or str(each.get("type")).endswith(CODE):
                found.append(each)
            elif "assert" in each:
                members = _assertions(project, each["assert"], from_file=from_file)
                found.append(each | {"assert": members})
            elif isinstance(value := each.get("value"), list):
                items = [project.content(item) if is_file(item) else item for item in value]
                found.append(each | {"value": items})
            else:
                found.append(
                    each | {"value": project.content(str(value))} if is_file(value) else each
                )
        if len(found) == before:
            found.append({"left_out": "an assertion in a file that was not read"})
    return found


def _csv(project: Project, path: Path) -> list[dict[str, Any]]:
    """Our table reader would change the headings' letter case, which promptfoo minds."""
    csv.field_size_limit(limits.TABLE.size)
    tests = []
    for row in csv.DictReader(io.StringIO(project.text(path, limits.TABLE)), restval=""):
        if row.pop(None, None):
            raise BadInput(f"{path} has a row with more cells than there are headings.")
        test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}}
        for heading, cell in row.items():
            if not (name := heading.strip()).startswith("__"):
                test["vars"][name] = cell
            elif name.startswith("__expected"):
                test["assert"] += [parse_expected(cell)] if cell.strip() else []
            elif name in ("__prefix", "__suffix"):
                test["options"][name[2:]] = cell
            elif cell:
                test[name[2:] if name in ("__description", "__threshold") else name] = cell
        tests.append(test)
    return tests


def _choices(project: Project, value: Any, *, expand: bool) -> list[Any]:
    """The values that a variable takes. A list of texts, or a glob, makes a test for each."""
    several = expand and isinstance(value, list) and value and isinstance(value[0], str)
    choices: list[Any] = []
    for each in value if several else [value]:
        if isinstance(each, str) and each.startswith(("file://", "package:")):
            choices += [_file_variable(project, path) for path in project.find(each)]
        elif isinstance(each, str):
            choices.append(each.removesuffix("\n"))
        else:
            choices.append(int(each) if isinstance(each, float) and each.is_integer() else each)
    return choices


def _file_variable(project: Project, path: Path) -> str:
    if path.suffix in (".yaml", ".yml"):
        return json.dumps(project.data(path), ensure_ascii=False, separators=(",", ":"))
    return project.text(path).strip()


def _with_variables_filled(project: Project, variables: dict[str, Any]) -> dict[str, Any]:
    """One variable may name another, as in `greeting: Hello {{name}}`."""

    def value(variable: re.Match[str]) -> str:
        text = cell_text(variables.get(variable[1], variable[0]))
        project.count(text)
        return text

    for name, text in variables.items():
        if isinstance(text, str):
            variables[name] = VARIABLE.sub(value, text)
            if left := re.search(r"\{[{%].{0,60}?[%}]\}", variables[name]):
                project.leave_out(f"{left[0]} in the variable {name}: it is sent as typed")
    return variables
