"""Fits text to a checker, which knows only the characters of Western prose, and reads a page."""

import re
import unicodedata

from playground.text import sentences

KNOWN = frozenset(map(chr, range(32, 127))) - set("{}<\\^~`") | set("\n’“”–—€£°éèêàâäöüßîôçû")
_SPELLED = {
    **dict.fromkeys("‘‚′", "'"), **dict.fromkeys("„«»″", '"'), **dict.fromkeys("−‐‑•·◦▪", "-"),
    **dict.fromkeys("¿¡", ""), "×": " x ", "÷": " / ", "⁄": "/", "→": " -> ", "\t": " ", "\r": "",
    "<": " less than ", "≤": " at most ", "≥": " at least ", "~": " about ", "≈": " about ",
    "^": " to the power ", "²": " squared", "³": " cubed", "œ": "oe", "æ": "ae", "ø": "o",
    "ł": "l", "đ": "d", "ı": "i", "Œ": "Oe", "Æ": "Ae", "Ø": "O", "Ł": "L", "Đ": "D",
}  # fmt: skip
# Braces, backticks, markup, escapes, or a line that is indented under one that opens a block.
_CODE = re.compile(r"[{}`\\]|</?[A-Za-z!?][^<>]*>|:\n+(?: {2,}|\t)(?![-*•]|\d+[.)])\S")


class Unreadable(Exception):
    def __init__(self, what: str, *, is_foreign: bool = False) -> None:
        super().__init__(what)
        self.is_foreign = is_foreign  # then no small model could read it


def as_prose(text: str) -> str:
    """The same text in known characters: ñ as n, and an emoji by its name. Or raises Unreadable."""
    if _CODE.search(text):
        raise Unreadable("code or markup")
    if set(text := unicodedata.normalize("NFC", text)) <= KNOWN:
        return text.strip()
    spelled = [_spelled(char) for char in text]
    for n, char in enumerate(text):
        if spelled[n] is None:
            name = unicodedata.name(char, "unknown")
            # One foreign letter is a symbol, such as π. Two together are a word.
            if char.isalpha() and (None in spelled[n + 1 : n + 2] or name.startswith("CJK")):
                script = name.split()[0].title().replace("Cjk", "Chinese or Japanese")
                raise Unreadable(f"{script} script", is_foreign=True)
            spelled[n] = f" [{name.lower()}] "
    return "".join(filter(None, spelled)).strip()


def _spelled(char: str) -> str | None:
    if char in KNOWN or char in _SPELLED:
        return _SPELLED.get(char, char)
    kind = unicodedata.category(char)
    if kind in ("Mn", "Cf", "Cc", "Sk"):  # accents, joiners and skin tones
        return ""
    parts = unicodedata.normalize("NFKD", char)
    if parts == char:
        return " " if kind[0] == "Z" else None
    spelled = list(map(_spelled, parts))
    return None if None in spelled else "".join(filter(None, spelled))


def size_of(text: str) -> int:
    """About how many tokens it has."""
    return len(re.findall(r"[^\W\d]{1,7}|\d{1,2}|\S", text))


def pieces(text: str, size: int) -> list[str]:
    """Parts of about this size that together hold all the text. Neighbours share a sentence."""
    if size_of(text) <= size:
        return [text]
    spans, end = [], 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        spans += [
            found.span()
            for found in re.compile(rf"(?s).{{1,{size}}}(?:\s|$)|.{{{size}}}").finditer(
                text, start, end
            )
        ]
    parts, first = [], 0
    for n, (_, end) in enumerate(spans):
        if size_of(text[spans[first][0] : end]) > size and n > first:
            parts.append(text[spans[first][0] : spans[n - 1][1]])
            first = n - 1 if n - 1 > first else n
    return [*parts, text[spans[first][0] :]] if spans else [text]


def most_alike(claim: str, passages: list[str]) -> list[str]:
    """The passages, those with most of the claim's words first."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{3,}", text.lower()))

    wanted = words(claim)
    return sorted(passages, key=lambda passage: -len(wanted & words(passage)))
