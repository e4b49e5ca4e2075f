"""Fills a template from a case: plain {{variables}} first, and then Jinja as promptfoo has it.

Braces that are neither stay as they were typed, so a prompt can show JSON with no escapes.
"""

import functools
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from playground import limits
from playground.errors import BadInput, nearest
from playground.text import column_name, encodable, one_line

if TYPE_CHECKING:
    import minijinja

VARIABLE = re.compile(r"\{\{\s*([^\W\d][\w .-]*?)\s*\}\}")
FUEL = 200_000  # steps of the template engine, for one case
_KEYWORDS = "elif|elseif|else|include|import|from|extends|(?:end)?(?:if|for|set|filter|with|macro)"
_TOKEN = re.compile(
    r"(?P<raw>\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\})"
    rf"|(?P<tag>\{{%[-+]?\s*(?:{_KEYWORDS})\b.{{0,2000}}?%\}})"
    r"|(?P<comment>\{#.{0,2000}?#\})"
    r"""|(?P<output>\{\{(?!\{)(?:"[^"\n]*"|'[^'\n]*'|[^{}]){0,500}?\}\})""",
    re.DOTALL,
)
_STRING_OR = r"""("[^"]*"|'[^']*')|"""
# What Nunjucks, promptfoo's engine, spells in another way.
_NUNJUCKS = {r"\belseif\b": "elif", r"===": "==", r"!==": "!=", r"\.length\b": "|length"}


@dataclass(frozen=True)
class Variables:
    """What a template can name, by `column_name`."""

    texts: Mapping[str, str]
    values: Mapping[str, object] = field(default_factory=dict)  # lists, objects and numbers

    def nested(self, name: str) -> list[object]:
        """The fields of this name inside the columns, such as `pier` in `inputs.pier`."""
        objects = (value for value in self.values.values() if isinstance(value, dict))
        return [item for each in objects for key, item in each.items() if column_name(key) == name]

    def text(self, name: str) -> str | None:
        if name in self.texts:
            return self.texts[name]
        found = self.nested(name)
        return cell_text(found[0]) if len(found) == 1 else None

    def value(self, name: str) -> object:
        if name in self.values or name in self.texts:
            return self.values.get(name, self.texts.get(name))
        return self.nested(name)[0]


def cell_text(value: object) -> str:
    """A cell's value as text: a list of strings has one on each line, and an object is JSON."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    elif isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else encodable(str(value)).replace("\r\n", "\n")


def fill_known(text: str, variables: Variables) -> str:
    """Fills the plain variables that have a column, and leaves all else as it is."""

    def value(variable: re.Match[str]) -> str:
        found = variables.text(column_name(variable[1]))
        return variable[0] if found is None else found

    return VARIABLE.sub(value, text)


@functools.lru_cache(256)
def names_in(template: str) -> frozenset[str]:
    """Every name in the template that could be a column's."""
    code = " ".join(
        token[0] for token in _TOKEN.finditer(template) if token["tag"] or token["output"]
    )
    words = re.findall(r"[^\W\d]\w*", re.sub(_STRING_OR[:-1], "", code))
    return frozenset(map(column_name, [*VARIABLE.findall(code), *words]))


def require_double_braces(template: str, columns: set[str]) -> None:
    """Refuses a text whose only variables are in single braces, as other tools write them."""
    named = re.findall(r"(?<!\{)\{\s*([^\W\d][\w .-]*?)\s*\}(?!\})", template)
    for name in () if _TOKEN.search(template) else named:
        if column_name(name) in columns:
            raise BadInput(
                f"{{{name}}} would be sent as typed. To have it filled in, write {{{{{name}}}}}."
            )


def render(template: str, variables: Variables) -> str:
    """What fills a variable is never read as a template itself."""
    if "{%" not in template and "{{" not in VARIABLE.sub("", template):
        names = (column_name(name) for name in VARIABLE.findall(template))
        if all(variables.text(name) is not None for name in names):
            return fill_known(template, variables)
    return _Renderer(template, variables).render()


def _dump(value: object, indent: int = 0) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(
        value, ensure_ascii=False, indent=min(indent, 8) or None, separators=separators
    )


def _truncate(text: str, length: int = 255) -> str:
    return (
        text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]}..."
    )


def _bounded(value: object) -> object:
    """A value that is doubled again and again takes few steps, and all the memory."""
    limits.TEXT.check(cell_text(value), "A value in the prompt")
    return value


_FILTERS: dict[str, Callable[..., object]] = {
    "dump": _dump,
    "tojson": _dump,
    "truncate": _truncate,
    "_pairs": lambda value: list(value.items()) if isinstance(value, dict) else value,
    "_bounded": _bounded,
}


class _Renderer:
    """Rewrites a template as plain Jinja, and runs it."""

    def __init__(self, template: str, variables: Variables) -> None:
        import minijinja

        self.template, self.variables, self.written = template, variables, 0
        self.filled: list[str] = []
        self.jinja: minijinja.Environment = minijinja.Environment(
            fuel=FUEL,
            debug=False,
            keep_trailing_newline=True,
            undefined_behavior=cast("Any", "semi_strict"),  # a missing column is false in an `if`
            finalizer=self._output,
            filters=_FILTERS,
        )
        tags = " ".join(token["tag"] or "" for token in _TOKEN.finditer(template))
        defined = " ".join(re.findall(r"\b(?:for|set|with)\s+([\w\s,]+?)\s*(?:\bin\b|=|-?%)", tags))
        defined += " ".join(re.findall(r"\bmacro(\s+\w+\([^)]*)", tags))
        self.own = {*re.findall(r"\w+", defined), *(["loop"] if "for" in tags else [])}
        self.has_tags = bool(tags.strip())

    def render(self) -> str:
        import minijinja

        source, end = "", 0
        for token in _TOKEN.finditer(self.template):
            source += self._literal(self.template[end : token.start()]) + self._translate(token)
            end = token.end()
        source += self._literal(self.template[end:])
        try:
            names = self.jinja.undeclared_variables_in_str(source)
            known = (name for name in names if self._has(name))
            given = {name: self.variables.value(column_name(name)) for name in known}
            for name, value in (given | {"_filled": self.filled}).items():
                self.jinja.add_global(name, value)
            return self.jinja.render_str(source)
        except minijinja.TemplateError as error:
            raise BadInput(self._explain(error, source)) from None
        except (TypeError, AttributeError) as error:  # from one of our filters
            raise BadInput(f"A filter of the prompt cannot take its value: {error}.") from None

    def _has(self, name: str) -> bool:
        return self.variables.text(column_name(name)) is not None

    def _literal(self, text: str) -> str:
        return text.replace("{", '{{ "{" }}')

    def _translate(self, token: re.Match[str]) -> str:
        if token["raw"] or (token["comment"] and self.has_tags):
            return token[0]
        if token["comment"]:
            return self._literal("{#") + self._literal(render(token[0][2:], self.variables))
        code = token[0]
        for theirs, jinja in _NUNJUCKS.items():
            code = re.sub(_STRING_OR + theirs, lambda found, jinja=jinja: found[1] or jinja, code)  # type: ignore[misc]
        if token["tag"]:
            code = re.sub(r"(\bfor\s+\w+\s*,\s*\w+\s+in\s+[\w.]+)(?=\s*-?%)", r"\1|_pairs", code)
            return re.sub(r"(?s)(\bset\s+[\w.]+\s*=)(.*?)(-?%\})$", r"\1(\2)|_bounded \3", code)
        variable = VARIABLE.fullmatch(token[0])
        if variable and variable[1] not in self.own and self._has(variable[1]):
            self.filled.append(self.variables.text(column_name(variable[1])) or "")
            return f"{{{{ _filled[{len(self.filled) - 1}] }}}}"
        words = re.findall(r"(?<![\w.])[^\W\d]\w*", re.sub(_STRING_OR[:-1], "", code))
        ours = any(word in self.own or self._has(word) for word in words)
        if variable and not (
            ours and (self.has_tags or (" " not in variable[1] and self._compiles(code)))
        ):
            if self.has_tags and self._compiles(code):
                return code  # it is refused only if its branch is taken
            raise self._no_column(token[0], variable[1])
        piped = re.match(r"""\{\{-?\s*([\w.]+|"[^"]*"|'[^']*')\s*\|""", code)
        if piped or ((ours or self.has_tags) and self._compiles(code)):
            return code
        return self._literal(token[0])

    def _compiles(self, code: str) -> bool:
        import minijinja

        try:
            self.jinja.add_template("trial", code)
        except minijinja.TemplateError:
            return False
        return True

    def _output(self, value: object) -> str:
        listed = isinstance(value, list) and not any(isinstance(x, dict | list) for x in value)
        text = ",".join(map(cell_text, cast("list[object]", value))) if listed else cell_text(value)
        self.written += len(text)
        if self.written > 4 * limits.TEXT.size:
            raise BadInput("The prompt is over the limit of 8 MB for a filled template.")
        return value if isinstance(value, str) else text

    def _no_column(self, variable: str, name: str) -> BadInput:
        advice = nearest(column_name(name), self.variables.texts)
        return BadInput(
            f"The prompt's {variable} has no column. {advice} "
            f"To send it as typed, write {{% raw %}}{variable}{{% endraw %}}."
        )

    def _explain(self, error: "minijinja.TemplateError", source: str) -> str:
        if error.kind == "OutOfFuel":
            return f"The prompt takes over the limit of {FUEL:,} steps to fill."
        line = one_line("".join(self.template.split("\n")[(error.line or 1) - 1 :][:1]), 80)
        if error.kind == "UndefinedError":
            used = self.jinja.undeclared_variables_in_str(source) & set(re.findall(r"\w+", line))
            if missing := sorted(name for name in used if not self._has(name)):
                return str(self._no_column(f"{{{{{missing[0]}}}}}", missing[0]))
            return f"Line {error.line} of the prompt names a field that a case lacks: {line}"
        return (
            f"Line {error.line} of the prompt cannot be filled ({error.detail or error.kind}): "
            f"{line}"
        )
