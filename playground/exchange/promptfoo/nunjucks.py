"""Our templates and users' texts, written so that promptfoo fills the one and not the other."""

import itertools
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from playground.cases.case import Case
from playground.templates import VARIABLE, names_in
from playground.text import column_name

# Where promptfoo would fill a variable, load a file, or drop a closing line break.
_ACTIVE = re.compile(r"(?<=\{)(?=[{%#])|\A(?=\s*(?:file://|package:))|(?<=\n)\Z")
_PIECE = re.compile(r"(?s)(\{% raw %\}.*?\{% endraw %\}|\{%.*?%\}|\{\{(?!\{).*?\}\})")
_STRING = r""""[^"\\{]*"|'[^'\\{]*'"""
# What both engines do alike. Nunjucks can also reach JavaScript and the environment.
_FILTER = r"\|\s*(?:upper|lower|trim|length|first|last|dump|(?:join|replace)\([\s,]*\))"
_WORDS = {"if", "elif", "else", "endif", "for", "in", "endfor", "and", "or", "not", "loop"}


def literal(text: str) -> str:
    """A template that renders to exactly this text."""
    text = re.sub(r"\{(?=[{%#])|#(?=\})", lambda brace: f"{{{{ '{brace[0]}' }}}}", text)
    return f"{{{{ '' }}}}{text}" if re.match(r"\s*(file://|package:)", text) else text


def is_inert(value: object) -> bool:
    """Whether promptfoo leaves every text inside this value alone."""
    return not re.search(r'\{[{%#]|file://|package:|"\$ref"', json.dumps(value))


def unused_mark(texts: Iterable[str]) -> str:
    used = set(itertools.chain.from_iterable(texts))
    return next(c for c in map(chr, itertools.count(ord("¦"))) if c not in used and c.isprintable())


def marked(text: str, mark: str) -> str:
    """The text with a mark wherever promptfoo would act on it. Its reader takes the marks out."""
    return _ACTIVE.sub(mark, text)


class Variables:
    """Each case's `vars`, and the templates that name them."""

    def __init__(self, cases: Sequence[Case], mark: str) -> None:
        self.mark, self._variables = mark, [case.variables for case in cases]
        self._rows: list[dict[str, Any]] = [{} for _ in cases]
        self._filters: dict[str, str] = {}  # for each marked variable, what restores it
        names = dict.fromkeys(n for p in self._variables for n, text in p.texts.items() if text)
        for name in filter(str.isidentifier, names):
            if name != "id":
                self.add(name, [p.values.get(name, p.texts.get(name, "")) for p in self._variables])

    def of(self, position: int) -> dict[str, Any]:
        return self._rows[position]

    def add(self, name: str, values: list[Any]) -> None:
        unmark = f"replace('{self.mark}', '')"
        if not all(isinstance(value, str) or is_inert(value) for value in values):
            values = [json.dumps(value, ensure_ascii=False) for value in values]
            self._filters[name] = f"{unmark} | load"
        for row, value in zip(self._rows, values, strict=True):
            row[name] = marked(value, self.mark) if isinstance(value, str) else value
            if row[name] != value:
                self._filters.setdefault(name, unmark)

    def restoring(self, template: str) -> str:
        """The template, after the steps that take the marks out of the variables that it names."""
        names = sorted(names_in(template) & set(self._filters))
        return "".join(f"{{% set {n} = {n} | {self._filters[n]} %}}" for n in names) + template

    def place(self, name: str) -> str | None:
        """The variable that holds a column's text, if any case has that column."""
        texts = [variables.text(column_name(name)) for variables in self._variables]
        if all(text is None for text in texts):
            return None
        variable = re.sub(r"\W", "_", column_name(name))
        if any(column_name(name) in variables.values for variables in self._variables):
            variable += "_text"  # the engines differ in how they write a list or a number
        if variable not in self._rows[0]:
            self.add(variable, [text or "" for text in texts])
        return variable

    def question(self, text: str) -> str:
        """A text in which only plain variables are filled."""
        written, end = "", 0
        for place in VARIABLE.finditer(text):
            if variable := self.place(place[1]):
                written += _before_place(text[end : place.start()]) + f"{{{{{variable}}}}}"
                end = place.end()
        return written + literal(text[end:])

    def template(self, text: str) -> str | None:
        """One of our templates in Nunjucks, or None if that might fill it in another way."""
        local = set(re.findall(r"\{%-?\s*for\s+(\w+)\s+in\b", text))
        if "{#" in text and "{%" in text:
            return None
        written = ""
        for position, piece in enumerate(_PIECE.split(text)):
            place = VARIABLE.fullmatch(piece)
            if position % 2 == 0:
                written += _before_place(piece)
            elif piece.startswith("{% raw %}"):
                written += _before_place(piece[9:-12])
            elif place and place[1] not in local and (variable := self.place(place[1])):
                written += f"{{{{{variable}}}}}"
            elif self._is_portable(piece, local):
                written += piece
            else:
                return None
        return written

    def _is_portable(self, piece: str, local: set[str]) -> bool:
        code = re.sub(_FILTER, "", re.sub(_STRING, "", piece[2:-2].strip("-")))
        names = set(re.findall(r"(?<![\w.])[^\W\d]\w*", code)) - _WORDS - local
        known = {name for name in self._rows[0] if name != "env"}
        # An empty list is false in Jinja, and true in Nunjucks.
        empty = "if" in code.split() and any(
            r.get(n) in ([], {}) for r in self._rows for n in names
        )
        plain = re.fullmatch(r"[\w\s.=!<>]+", code)
        return bool(plain and names <= known and not empty)


def _before_place(text: str) -> str:
    return re.sub(r"\{\Z", "{{ '{' }}", literal(text))
