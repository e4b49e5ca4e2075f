"""The parsers behind the syntax and pattern checks. They parse and never execute.

This file runs as a child process, one JSON line in and one out, because a runaway pattern
cannot be interrupted in a thread. A job that overruns ends the process.
"""

import ast
import faulthandler
import json
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(.*?)\n?[ \t]*\1[ \t]*$", re.M | re.S)
INLINE = re.compile(r"(`+)([^`\n]+)\1")
PROSE = re.compile(r"[A-Z][\w'’]*[,!.]?( [^=\n]*)?[.:!?]|[A-Z][a-z'’]+,?( [a-z]+){2}[^=\n]*")
_WORD = r"[\w'’\"“”,.!—-]+[?:;]?"
SENTENCE = re.compile(
    rf"(?=.*(\bI\b|\byou\b|[Ss]orry|[.!]$))[# ]*(?=[A-Z]){_WORD}( {_WORD}){{2,}}"
    r"|(Here|Sure|The|This|Try|Use)\b[\w'’,.! ]{0,80} (regex|pattern|expression)[\w'’, ]{0,200}: .*"
)
NO_PATTERN = re.compile(r"(\(\?#[^)]*\)|\(\?[a-z]+\))+|\(\?[a-z]*x[a-z]*\)\s*#.*")
LANGUAGES = {"json": "JSON", "python": "Python", "regex": "regular expression", "toml": "TOML"}


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _json(text: str) -> Any:
    return json.loads(text, parse_constant=_refuse_constant)


def _python(text: str) -> None:
    tree = ast.parse(text)
    compile(tree, "draft", "exec", dont_inherit=True)  # finds a stray return, break or await
    if all(map(_does_nothing, tree.body)):
        raise ValueError("it parses, but does nothing")


def _does_nothing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return not any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(statement))
    bare_annotation = isinstance(statement, ast.AnnAssign) and statement.value is None
    return bare_annotation or isinstance(statement, ast.Pass)


def _regex(text: str) -> None:
    if len(text.splitlines()) > 1:
        raise ValueError("it has several lines, and a pattern has one")
    if text.startswith("```") or INLINE.fullmatch(text):
        raise ValueError("it is in backticks")
    if SENTENCE.fullmatch(text):
        raise ValueError("it is a sentence")
    if NO_PATTERN.fullmatch(text):
        raise ValueError("it has only comments or flags")
    re.compile(text)


def _toml(text: str) -> None:
    import tomli

    if not tomli.loads(text):
        raise ValueError("it has only comments, and no key")


PARSERS: dict[str, Callable[[str], object]] = {
    "json": _json,
    "python": _python,
    "regex": _regex,
    "toml": _toml,
}


def _fault(kind: str, text: str) -> str:
    if not text.strip():
        return "it is empty"
    try:
        PARSERS[kind](text.strip())
    except SyntaxError as error:
        return f"{error.msg} on line {error.lineno or 1}"
    except (RecursionError, MemoryError):
        return "it is nested too deeply"
    except (ValueError, OverflowError, re.error) as error:
        return str(error)
    return ""


def _wrapping(kind: str, text: str) -> tuple[str, str] | None:
    """What stands around the code, if anything seems to, and the code inside."""
    if fenced := FENCE.search(text) or INLINE.fullmatch(text):
        return "a code fence" if fenced[0] == text else "prose and a code fence", fenced[2]
    lines = text.splitlines()
    code = [n for n, line in enumerate(lines) if line.strip() and not PROSE.fullmatch(line)]
    inside = ["\n".join(lines[code[0] : code[-1] + 1])] if code else []
    if kind == "json" and (found := re.fullmatch(r"([^\[{]*+)(.*[\]}])(.*)", text, re.S)):
        inside += [found[2]] if re.search(r"^[^\"]*[A-Za-z]{2}", found[1] + found[3]) else []
    return next((("prose", c) for c in inside if c != text and not _fault(kind, c)), None)


def syntax(kind: str, text: str, allow_fence: bool) -> dict[str, Any]:
    """The code as it was parsed, its fault if any, and whether only its wrapping is at fault."""
    text = text.strip()
    if allow_fence and len(fences := list(FENCE.finditer(text))) == 1 and fences[0][0] == text:
        text = fences[0][2].strip()
    if not (fault := _fault(kind, text)):
        return {"code": text, "fault": ""}
    if not (wrapping := _wrapping(kind, text)):
        valid = "a valid" if kind == "regex" else "valid"
        return {"fault": f"Not {valid} {LANGUAGES[kind]}: {fault}."}
    around, code = wrapping
    inner, name = _fault(kind, code), LANGUAGES[kind]
    return {
        "fault": f"The {name} has {around} around it. Reply with the {name} alone."
        + (f" What is inside is not valid either: {inner}." if inner else ""),
        "wrapped": not inner,
    }


def match(pattern: str, text: str, whole: bool) -> dict[str, Any]:
    try:
        found = (re.fullmatch if whole else re.search)(pattern, text)
    except SystemError:  # it matched, and then Python 3.11 lost a group in `((a)|b)*+`
        return {"found": text}
    return {"found": found[0] if found else None}


def conform(schema: Any, text: str) -> dict[str, Any]:
    """The text's `fault` against a JSON schema, or an `error` where the schema is to blame."""
    import jsonschema
    import referencing.exceptions

    try:
        kind = jsonschema.validators.validator_for(schema)
        kind.check_schema(schema)
        # An empty registry keeps jsonschema from fetching what a $ref names.
        faults = kind(schema, registry=referencing.Registry()).iter_errors(_json(text))
        worst = jsonschema.exceptions.best_match(faults)
    except jsonschema.SchemaError as error:
        return {"error": f"the schema is not valid: {error.message[:200]}"}
    except referencing.exceptions.Unresolvable as error:
        return {"error": f"the schema's $ref '{error.ref}' is not in the schema"}
    except RecursionError:
        return {"error": "the schema has a circular $ref, or is nested too deeply"}
    return {"fault": f"at {worst.json_path}, {worst.message[:200]}" if worst else ""}


def main() -> None:
    jobs: dict[str, Callable[..., object]] = {"syntax": syntax, "match": match, "conform": conform}
    warnings.simplefilter("ignore")
    sys.set_int_max_str_digits(0)
    for line in sys.stdin:
        job, seconds, arguments = json.loads(line)
        if job == "conform":
            __import__("jsonschema")  # before the clock starts
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result = jobs[job](*arguments)
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {error}"[:200]}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
