"""One assertion of promptfoo's as our checks or criteria, and the cells that spell one."""

import csv
import json
import re
from typing import Any

from playground.cases.patterns import escaped, to_python
from playground.cases.tool_assertions import TRAJECTORIES, trajectory
from playground.files.objects import parse_yaml
from playground.templates import VARIABLE, Variables, cell_text, render
from playground.text import column_name

Part = dict[str, Any]  # a check or a criterion, as a rubric's TOML has it

CODE = ("javascript", "python", "ruby", "webhook")
GRADED = ("llm-rubric", "model-graded-closedqa", "g-eval", "factuality", "model-graded-factuality")
_LISTS = "i?contains-(?:any|all)"
_TYPES = (
    rf"{'|'.join(CODE + GRADED)}|{_LISTS}|i?contains|equals|regex|starts-with|word-count"
    "|(?:is|contains)-(?:json|html|sql|xml)|is-refusal|is-valid-(?:openai-)?(?:function|tools)-call"
    "|(?:agent|search)-rubric|(?:answer|context|conversation)-relevance|context-faithfulness"
    "|context-recall|bleu|gleu|meteor|rouge-n|levenshtein|similar(?::(?:cosine|dot|euclidean))?"
    "|classifier|cost|latency|finish-reason|guardrails|moderation|perplexity(?:-score)?|pi"
    "|tool-call-f1|skill-used|trajectory:[a-z-]+|trace-(?:error-spans|span-count|span-duration)"
)
# These three are how our own export writes a criterion and a comparison.
GRADER_TASK = 'Pass with score 1 only if the answer to this is "{expect}". Otherwise score 0.\n'
GRADER_MATERIAL = "\n\nWhat the output was written from:"
TRIM, TRIM_AND_LOWER = "output.trim()", "output.trim().toLowerCase()"
AGREES = "Is the answer free of any statement that conflicts with this right answer? {}"


def parse_expected(cell: str) -> dict[str, Any]:
    """The assertion in a cell of an `__expected` column. Text with no type must be equalled."""
    cell = cell.strip()
    kind, colon, value = cell.partition(":")
    if colon and kind in ("fn", "eval", "grade"):
        return {"type": "llm-rubric" if kind == "grade" else "javascript", "value": value.strip()}
    if script := re.fullmatch(r"file://.*\.(py|[cm]?[jt]s)(:\w+)?", cell):
        return {"type": "python" if script[1] == "py" else "javascript", "value": cell}
    if typed := re.fullmatch(rf"(?s)((?:not-)?(?:{_TYPES}))(?:\([\d.]+\))?(?::(.*))?", cell):
        return {"type": typed[1], "value": (typed[2] or "").strip()}
    return {"type": "equals", "value": cell}


def parts_of(assertion: dict[str, Any], variables: Variables, *, single: bool) -> list[Part]:
    """What must all hold for the assertion to pass. Raises ValueError, saying why, if nothing can.

    With `single`, the assertion counts once in a score, so it must be one part.
    """
    kind, value = str(assertion["type"]).removeprefix("not-"), assertion.get("value")
    negated, transform = kind != assertion["type"], assertion.get("transform")
    if kind in CODE:
        raise ValueError("code is never run")
    if transform and (kind != "equals" or negated or transform not in (TRIM, TRIM_AND_LOWER)):
        raise ValueError("its transform is code, which is never run")
    texts = value if isinstance(value, list) else [value]
    if any(str(text).startswith(("file://", "package:")) for text in texts):
        raise ValueError("its value is in a file that was not read")
    if kind == "is-json" and not negated:
        return [_json(value, variables)]
    if kind in TRAJECTORIES:
        return [trajectory(kind, value, variables, negated)]
    if kind in GRADED:
        return [_criterion(kind, value, variables, negated)]
    if kind == "equals":
        return [_equals(value, variables, negated, transform)]
    if kind == "word-count":
        return _word_count(_filled(value, variables), negated, single)
    if kind in ("contains", "icontains"):
        return [_contains(_value_or_column(value, variables), kind, negated)]
    if re.fullmatch(_LISTS, kind):
        return _contains_several(kind, _texts(value, variables), negated, single)
    if kind == "starts-with":
        return [_matches(f"^{escaped(_text(value, variables))}", negated)]
    if kind == "regex":
        return [_matches(to_python(_text(value, variables)), negated)]
    raise ValueError("no check or question does the same")


def _filled(value: Any, variables: Variables) -> Any:
    return render(value, variables) if isinstance(value, str) else value


def _text(value: object, variables: Variables) -> str:
    if not isinstance(value, str | int | float) or not (
        text := cell_text(_filled(value, variables))
    ):
        raise ValueError("its value should be some text")
    return text


def _texts(value: object, variables: Variables) -> list[str]:
    if isinstance(value, list) and value:
        return [_text(each, variables) for each in value]
    line = re.sub(r'\\(["\\])', lambda x: '""' if x[1] == '"' else x[1], _text(value, variables))
    cells = next(csv.reader([line.replace("\n", " ")], skipinitialspace=True))
    return [cell if f'"{cell}"' in line else cell.strip() for cell in cells if cell.strip()]


def _value_or_column(value: object, variables: Variables) -> Part:
    """A check trims its column's cell and skips a blank one, so such a cell becomes a value."""
    text = _text(value, variables)
    if (variable := VARIABLE.fullmatch(str(value))) and text == text.strip():
        name = column_name(variable[1])
        if variables.texts.get(name) == text:
            return {"column": name}
    return {"value": text}


def _contains(value: Part, kind: str, negated: bool) -> Part:
    check = {"type": "not_contains" if negated else "contains", **value}
    return check if kind.startswith("i") else check | {"case_sensitive": True}


def _matches(pattern: str, negated: bool) -> Part:
    return {"type": "not_matches" if negated else "matches", "value": pattern}


def _contains_several(kind: str, texts: list[str], negated: bool, single: bool) -> list[Part]:
    every = kind.endswith("all")
    if len(texts) == 1 or (every != negated and not single):
        return [_contains({"value": text}, kind, negated) for text in texts]
    if every:
        pattern = "^" + "".join(rf"(?=[\s\S]*{escaped(text)})" for text in texts)
    else:
        pattern = "|".join(map(escaped, texts))
    return [_matches(f"(?i){pattern}" if kind.startswith("i") else pattern, negated)]


def _equals(value: object, variables: Variables, negated: bool, transform: object) -> Part:
    if isinstance(value, dict | list):
        if negated:
            raise ValueError("no check tells that JSON differs")
        text = json.dumps(value, ensure_ascii=False)
        return {"type": "equals", "value": text, "case_sensitive": True}
    if transform == TRIM_AND_LOWER:
        plain = re.sub(r"^\{\{ (\w+) \| lower \}\}$", r"{{\1}}", cell_text(value))
        return {"type": "equals", **_value_or_column(plain, variables)}
    text = cell_text(_filled(value, variables))
    # Our `equals` trims, and compares JSON by its content.
    if negated or not text or text != text.strip() or text[0] in "[{":
        return _matches(rf"^{escaped(text)}\Z", negated)
    return {"type": "equals", **_value_or_column(value, variables), "case_sensitive": True}


def _word_count(value: Any, negated: bool, single: bool) -> list[Part]:
    bounds = value if isinstance(value, dict) else {"min": value, "max": value}
    given = {end: str(bounds[end]) for end in ("min", "max") if end in bounds}
    if not given or not all(number.isdecimal() for number in given.values()):
        raise ValueError("its value should be a whole number, or min and max")
    if negated or (single and len(given) > 1):
        repeat = f"{{{given.get('min', 0)},{given.get('max', '')}}}"
        return [_matches(rf"^\s*(?:\S+(?:\s+|\Z)){repeat}\Z", negated)]
    return [{"type": f"{end}_words", "value": int(number)} for end, number in given.items()]


def _json(schema: object, variables: Variables) -> Part:
    if not schema:
        return {"type": "json"}
    if isinstance(schema, str):
        schema = parse_yaml(render(schema, variables), "its schema")
    # A list under `items` is of draft 7, which promptfoo assumes and we do not.
    if isinstance(schema, dict) and re.search(r'"items": \[|"dependencies"', json.dumps(schema)):
        schema = {"$schema": "http://json-schema.org/draft-07/schema#", **schema}
    return {"type": "json", "schema": json.dumps(schema, ensure_ascii=False)}


def _criterion(kind: str, value: object, variables: Variables, negated: bool) -> Part:
    if not (text := cell_text(value).partition(GRADER_MATERIAL)[0].strip()):
        raise ValueError("it has no text to ask about")
    if text.startswith(lead := GRADER_TASK.format(expect="no")):
        text, negated = text.removeprefix(lead), not negated
    text = text.removeprefix(GRADER_TASK.format(expect="yes"))
    if re.search(r"\{[{%#]", VARIABLE.sub("", text)) or any(
        "." in x for x in VARIABLE.findall(text)
    ):
        text = render(text, variables)  # a question fills plain variables only
    question = {"question": AGREES.format(text) if "factuality" in kind else text}
    return question | {"expect": "no"} if negated else question
