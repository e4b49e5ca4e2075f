"""One of our checks as a promptfoo assertion: of its own types where one does the same.

promptfoo compares characters as they are typed, so its assertions tell "can't" from "can’t".
"""

import contextlib
import json
import re
from typing import Any

from playground.cases.assertion_types import TRIM, TRIM_AND_LOWER
from playground.cases.patterns import alternatives, to_javascript
from playground.exchange.promptfoo.nunjucks import is_inert, literal
from playground.rubric.checks.base import Check
from playground.rubric.checks.syntax import Json
from playground.rubric.checks.values import Contains, Equals, Matches, MaxChars, MaxWords, MinWords

Assertion = dict[str, Any]

# The keywords of JSON Schema draft 7, by what they hold. promptfoo refuses any other.
_SCHEMAS = "items additionalItems contains additionalProperties propertyNames if then else not"
_SCHEMAS += " allOf anyOf oneOf"
_NAMED_SCHEMAS = "properties patternProperties definitions $defs"
_VALUES = (
    "$ref $comment title description default examples type enum const multipleOf maximum minimum "
    "exclusiveMaximum exclusiveMinimum maxLength minLength pattern maxItems minItems uniqueItems "
    "maxProperties minProperties required dependencies readOnly writeOnly deprecated"
)
_SORTED_KEYS = (
    "(_, v) => v?.constructor === Object ? Object.fromEntries(Object.entries(v).sort()) : v"
)
_AT_PATH = """\
let found;
try {{ found = JSON.parse(output){steps}; }} catch {{ return false; }}
if (found === undefined) return false;
const text = typeof found === 'string' ? found : JSON.stringify(found);
return {test};"""


def assertion_for(check: Check, format: str, variable: str | None) -> Assertion:
    """Raises ValueError where promptfoo has nothing like it. `variable` holds the check's value."""
    if not check.path and (own := _of_its_types(check, format, variable)):
        return own
    if not check.path:
        return {"type": "javascript", "value": literal(_test(check, "output"))}
    steps = re.findall(r"[^.\[\]]+", check.path.removeprefix("$."))
    path = "".join(f"[{json.dumps(step)}]" for step in steps)
    code = _AT_PATH.format(steps=path, test=_test(check, "text"))
    return {"type": "javascript", "value": literal(code)}


def _of_its_types(check: Check, format: str, variable: str | None) -> Assertion | None:
    negated = "not-" if check.type.startswith("not_") else ""
    if isinstance(check, Json) and check.json_schema:
        schema = _draft_7(check.json_schema)
        text = literal(json.dumps(schema, ensure_ascii=False, indent=1))
        return {"type": "is-json", "value": schema if is_inert(schema) else text}
    if check.type == "json" or (check.type == "format" and format == "json"):
        return {"type": "is-json"}
    if isinstance(check, Contains):
        kind = "contains" if check.case_sensitive else "icontains"
        value = f"{{{{{variable}}}}}" if variable else literal(check.value)
        return {"type": negated + kind, "value": value}
    if isinstance(check, Equals) and check.type == "equals":
        return _equals(check, variable)
    if isinstance(check, MaxWords):
        end = "min" if isinstance(check, MinWords) else "max"
        return {"type": "word-count", "value": {end: check.value}}
    if isinstance(check, Matches):
        any_case = check.value.startswith("(?i)")
        if len(texts := alternatives(check.value.removeprefix("(?i)"))) > 1:
            kind = "icontains-any" if any_case else "contains-any"
            return {"type": negated + kind, "value": list(map(literal, texts))}
        pattern, flags = to_javascript(check.value)
        return None if flags else {"type": f"{negated}regex", "value": literal(pattern)}
    return None


def _equals(check: Equals, variable: str | None) -> Assertion | None:
    [text] = check.allowed
    if _as_data(text) is not None:
        if check.case_sensitive and is_inert(data := _as_data(text)):
            return {"type": "equals", "value": data}
        return None
    if check.case_sensitive:
        value = f"{{{{{variable}}}}}" if variable else literal(text)
        return {"type": "equals", "value": value, "transform": TRIM}
    value = f"{{{{ {variable} | lower }}}}" if variable else literal(text.lower())
    return {"type": "equals", "value": value, "transform": TRIM_AND_LOWER}


def _as_data(text: str) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), dict | list):
            return data
    return None


def _test(check: Check, text: str) -> str:
    """The check as a JavaScript expression about the variable `text`."""
    negated = "!" if check.type.startswith("not_") else ""
    if isinstance(check, Contains | Equals):
        fold = "" if check.case_sensitive else ".toLowerCase()"
        if isinstance(check, Contains):
            return f"{negated}{text}{fold}.includes({json.dumps(check.value)}{fold})"
        same = f"each{fold} === {text}.trim(){fold}"
        if check.path:
            same += " || (typeof found === 'number' && each !== '' && Number(each) === found)"
        if any(_as_data(each) is not None for each in check.allowed):
            a, b = (
                f"JSON.stringify(JSON.parse({x}{fold}), {_SORTED_KEYS})" for x in ("each", text)
            )
            test = f"JSON.parse({text}); return {a} === {b}"  # True is JSON only in lower case
            same = f"(() => {{ try {{ JSON.parse(each) }} catch {{ return {same} }} "
            same += f"try {{ {test} }} catch {{ return false }} }})()"
        return f"{json.dumps(check.allowed, ensure_ascii=False)}.some(each => {same})"
    if isinstance(check, Matches):
        pattern, flags = to_javascript(check.value)
        return f"{negated}new RegExp({json.dumps(pattern)}, '{flags}').test({text})"
    if isinstance(check, MaxChars):
        return f"[...{text}.trim()].length <= {check.value}"
    if isinstance(check, MaxWords):
        sign = ">=" if isinstance(check, MinWords) else "<="
        return rf"{text}.split(/\s+/).filter(Boolean).length {sign} {check.value}"
    raise ValueError("promptfoo has no such assertion")


def _draft_7(schema: Any) -> Any:
    """The schema without `$schema`, and without `format`, which only promptfoo would check."""
    if isinstance(schema, list):
        return [_draft_7(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for key, value in schema.items():
        if key in _SCHEMAS.split():
            kept[key] = _draft_7(value)
        elif key in _NAMED_SCHEMAS.split():
            kept[key] = {name: _draft_7(each) for name, each in value.items()}
        elif key in _VALUES.split():
            kept[key] = value
        elif key not in ("$schema", "$id", "format"):
            raise ValueError(f"promptfoo refuses a schema with {key}")
    return kept
