"""Reads a table from JSON, JSON Lines or YAML: objects, whose fields are the columns."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar

from playground import limits
from playground.errors import BadInput
from playground.files.table import Known, Table, TableRow, checked, hits
from playground.templates import cell_text
from playground.text import column_name, encodable, one_line


def parse_json(text: str, name: str, line: int = 1) -> Any:
    try:
        return json.loads(text, parse_constant=lambda _: None)  # NaN is pandas' empty cell
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}"
        raise BadInput(f"{name}, {where}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{name} is nested too deeply, or holds too long a number.") from None


def parse_yaml(text: str, name: str) -> Any:
    """Only JSON's kinds of value are read, so `07:40`, `no` and `2026-01-31` stay text."""
    import yaml

    class Loader(yaml.SafeLoader):  # type: ignore[misc]
        yaml_implicit_resolvers: ClassVar[dict[str, object]] = {}

        def scan_plain(self) -> Any:
            """PyYAML ends a text in braces at a question mark, and YAML does not."""
            self.peek = lambda ahead=0: yaml.SafeLoader.peek(self, ahead).replace("?", "x")
            try:
                return super().scan_plain()
            finally:
                del self.peek

    for kind, pattern in {
        "null": "~|null|Null|NULL|",
        "bool": "true|True|TRUE|false|False|FALSE",
        "int": "0|-?[1-9][0-9]{0,17}",
        "float": r"-?(0|[1-9][0-9]*)\.([0-9]*[1-9]|0)",
        "merge": "<<",
    }.items():
        Loader.add_implicit_resolver(
            f"tag:yaml.org,2002:{kind}", re.compile(f"(?:{pattern})$"), None
        )
    try:
        _limit_aliases(yaml.compose(text, Loader), name, {})
        return json.loads(json.dumps(yaml.load(text, Loader), default=str))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = one_line(str(getattr(error, "problem", None) or error), 120)
        raise BadInput(f"{name}{where}: not valid YAML ({problem}).") from None
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply.") from None
    except TypeError:
        raise BadInput(f"{name} has a key that is not text.") from None


def _limit_aliases(node: Any, name: str, sizes: dict[int, int]) -> int:
    """The size of a YAML node with its aliases written out, which a few lines can make huge."""
    if node is None or isinstance(node.value, str):
        return 8 + len(node.value if node else "")
    if id(node) not in sizes:
        children = (c for item in node.value for c in (item if isinstance(item, tuple) else [item]))
        sizes[id(node)] = sum(_limit_aliases(child, name, sizes) for child in children)
        if sizes[id(node)] > limits.TABLE.size:
            raise limits.TABLE.refusal(f"{name}, with its aliases written out,")
    return sizes[id(node)]


def parse_objects(text: str, name: str, known: Known) -> Table:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    suffix = Path(name).suffix.lower()
    if suffix in (".yaml", ".yml"):
        items = list(enumerate(_rows(parse_yaml(text, name) or [], name, known), 1))
    elif len(lines) > 1 and lines[0][1].strip()[0] + lines[0][1].strip()[-1] == "{}":
        items = [(n, parse_json(line, name, n)) for n, line in lines[: limits.ROWS + 1]]
    else:
        whole = parse_json(text, name) if lines else []
        one_row = suffix in (".jsonl", ".ndjson") and isinstance(whole, dict) and hits(known, whole)
        items = list(enumerate([whole] if one_row else _rows(whole, name, known), 1))
    return table_of_objects(items, name)


def table_of_objects(items: list[tuple[int, Any]], name: str) -> Table:
    header: dict[str, str] = {}
    objects = []
    for number, item in items:
        if (
            isinstance(item, list)
            and item
            and all(isinstance(turn, dict) and "role" in turn for turn in item)
        ):
            item = {"messages": item}
        if not isinstance(item, dict):
            raise BadInput(f"{name}, row {number}: it should be an object with named columns.")
        for each in _annotated(item):
            header |= {key: column_name(encodable(key)) for key in each if key not in header}
            objects.append((number, each))
    blank = dict.fromkeys(header.values(), "")
    rows = [
        TableRow(
            number,
            blank | {header[key]: cell_text(value) for key, value in item.items()},
            {
                header[key]: value
                for key, value in item.items()
                if not isinstance(value, str | None)
            },
        )
        for number, item in objects
        if item
    ]
    return checked(name, list(blank), rows)


def _rows(whole: Any, name: str, known: Known) -> list[Any]:
    """Finds the rows in a file that holds one value."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    kinds = {*map(type, whole.values())}
    if "tests" in whole and {"prompts", "providers", "defaultTest"} & set(whole):
        raise BadInput(
            f"{name} is a promptfoo config: bring it in with `playground import`, or with “Import "
            f"a file” on the app's main screen."
        )
    if kinds == {dict} and all(hits(known, row) for row in whole.values()):
        return [{"id": key, **row} for key, row in whole.items()]  # keyed by id
    if hits(known, whole):
        one_conversation = (
            "messages" in whole
            and isinstance(whole["messages"], list)
            and all(isinstance(x, dict) for x in whole["messages"])
        )
        return (
            _by_row(whole, name) if kinds in ({dict}, {list}) and not one_conversation else [whole]
        )
    lists = [value for value in whole.values() if isinstance(value, list)]
    if len(lists) == 1:  # the rows stand under one key
        return lists[0]
    return [{"id": key, **row} for key, row in whole.items()] if kinds == {dict} else [whole]


def _by_row(by_column: dict[str, Any], name: str) -> list[dict[str, object]]:
    """Turns JSON that holds a list or an object for each column, as pandas writes it."""
    if len({len(cells) for cells in by_column.values()}) > 1:
        raise BadInput(f"{name} holds columns of different lengths: save it as a list of rows.")
    rows: dict[object, dict[str, object]] = {}
    for column, cells in by_column.items():
        for row, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
            rows.setdefault(row, {})[column] = cell
    return list(rows.values())


def _annotated(item: dict[str, Any]) -> list[dict[str, Any]]:
    """A Label Studio task gives a row for each annotation, with a column for each answer."""
    try:
        kept = [each for each in item["annotations"] if not each.get("was_cancelled")]
        rest = {key: value for key, value in item.items() if key != "annotations"}
        answers = [
            {r["from_name"]: next(iter(r["value"].values())) for r in each["result"]}
            for each in kept
        ]
    except (KeyError, TypeError, AttributeError, StopIteration):
        return [item]
    return [each | rest for each in answers] or [rest]
