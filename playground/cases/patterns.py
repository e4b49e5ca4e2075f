"""Regular expressions from JavaScript's dialect to Python's, and back."""

import re

_TOKEN = re.compile(
    r"\(\?a:\\[bB]\)|\\k<\w+>|\\c[A-Za-z]|\\.|\[(?:\\.|[^\]\\])*\]|\(\?P=\w+\)|\(\?P?<(?![=!])"
    r"|\(\?[^:=!<]|(?:[*+?]|\{(?:\d+,?\d*|,\d+)\})\+?|.",
    re.DOTALL,
)
# In JavaScript, digits and word characters are ASCII, and $ is the very end.
_TO_PYTHON = {
    r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[A-Za-z0-9_]", r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", "$": r"\Z", "(?<": "(?P<", "[^]": r"[\s\S]", "[]": "(?!)",
}  # fmt: skip
_TO_JAVASCRIPT = {
    r"\A": "^", r"\Z": "$", "$": r"(?=\n?$)", "(?P<": "(?<", r"(?a:\b)": r"\b", r"(?a:\B)": r"\B",
    "{": r"\{", "}": r"\}", "]": r"\]",
}  # fmt: skip
_LETTER = r"\p{L}\p{N}_"
_WORD = f"[{_LETTER}]"
_UNICODE = {
    r"\w": _WORD,
    r"\W": f"[^{_LETTER}]",
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
_BY_LINE = {r"\A": r"(?<![\s\S])", r"\Z": r"(?![\s\S])", "$": "$"}


def escaped(text: str) -> str:
    """A pattern that matches this text in both dialects. Unlike `re.escape`, it spares spaces."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def alternatives(pattern: str) -> list[str]:
    """The texts of a pattern such as `red|green`, or nothing if it is more than that."""
    texts = [re.sub(r"\\(.)", r"\1", part) for part in re.findall(r"(?:\\.|[^|\\])+", pattern)]
    return texts if "|".join(map(escaped, texts)) == pattern else []


def _is_python_only(token: str) -> bool:
    """Flags, atomic groups, conditions and possessive repeats."""
    return bool(re.fullmatch(r"\(\?[^<]|[*+?{].*\+", token))


def to_python(pattern: str) -> str:
    """Raises ValueError for a pattern that JavaScript would refuse."""
    parts = []
    for token in _TOKEN.findall(pattern):
        if _is_python_only(token) or token.startswith(("(?P", "(?a")):
            raise ValueError("JavaScript cannot read its pattern")
        if token in _TO_PYTHON:
            token = _TO_PYTHON[token]
        elif token.startswith(r"\k<"):
            token = f"(?P={token[3:-1]})"
        elif token.startswith(r"\c") and token[2:]:
            token = f"\\x{ord(token[2]) % 32:02x}"
        elif token.startswith("{,"):
            token = f"\\{token}"
        elif token.startswith("[") and re.search(r"\\[DW]", token):
            token = f"(?a:{token})"
        else:
            token = re.sub(r"\\(.)", _escape_in_python, token)
        parts.append(token)
    return "".join(parts)


def _escape_in_python(escape: re.Match[str]) -> str:
    """JavaScript reads an escape that it does not know, such as \\A, as the letter."""
    letter = escape[1]
    if letter.isalpha() and letter not in "bfnrtvsSux":
        return {"d": "0-9", "w": "A-Za-z0-9_"}.get(letter, letter)
    return escape[0]


def to_javascript(pattern: str) -> tuple[str, str]:
    """The pattern and its flags. Raises ValueError for one that JavaScript cannot express."""
    flags = ""
    if opening := re.match(r"\(\?([ims]+)\)", pattern):
        flags, pattern = opening[1], pattern[opening.end() :]
    table = _TO_JAVASCRIPT | _UNICODE | (_BY_LINE if "m" in flags else {})
    parts = []
    for token in _TOKEN.findall(pattern):
        odd_class = token in ("[]", "[^]") or (token.startswith("[") and r"\W" in token)
        if _is_python_only(token) or odd_class or token in (r"\N", r"\U", r"\a"):
            raise ValueError("JavaScript cannot express its pattern")
        if token in table:
            token = table[token]
        elif token.startswith("(?P="):
            token = f"\\k<{token[4:-1]}>"
        elif token.startswith("{,"):
            token = f"{{0{token[1:]}"
        elif token == r"\-":
            token = "-"
        else:
            token = re.sub(r"\\(.)", _escape_in_javascript, token)
        parts.append(token)
    source = "".join(parts)
    needs_unicode = r"\p{" in source or any(ord(character) > 0xFFFF for character in source)
    return source, flags + ("u" if needs_unicode else "")


def _escape_in_javascript(escape: re.Match[str]) -> str:
    """With its flag u, JavaScript refuses an escape that is not needed."""
    if escape[1] == "w":
        return _LETTER
    return escape[0] if escape[1].isalnum() or escape[1] == "-" else escaped(escape[1])
