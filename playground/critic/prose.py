"""Fits text to a checker, which knows only the characters of Western prose, and reads a page."""

import functools
import itertools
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
    "{": "(", "}": ")", "`": '"', "\\": "/",
}  # fmt: skip
_TAG = re.compile(r"<(/?[A-Za-z!?][^<>\n]{0,200})>")
FOREIGN_SHARE = 0.2  # of a text's letters. Below it, foreign words are names or glosses
# A fence, markup, or a line that ends as code does or is indented under one that opens a block.
_CODE = re.compile(
    r"```|</[A-Za-z]+>|[;{}]\s*$|:\n+(?: {2,}|\t)(?![-*•]|\d+[.)])\S|^\s*[{\[]\s*\"", re.M
)
_ABOUT_CODE = re.compile(
    r"(?i)\b(code|function|method|class|script|program|snippet|query|sql|regex|pattern|json|xml|html"
    r"|yaml|syntax|compile|run|bug|exception|variable|import|indent|comment|docstring|test)s?\b"
)
_ABOUT_WORKING = re.compile(r"(?i)\b(correct|right|valid|work|solve|implement|return|asks?)")
_SENTENCE = re.compile(r"(?:[A-Za-z][a-z']*,? ){4}[a-z]+[.:!?]")


class Unreadable(Exception):
    """Says what a checker cannot read."""


def turns_on_code(question: str, answer: str, format: str) -> bool:
    """Whether the question is about code in the answer, or about whether bare code works."""
    if not (format or _CODE.search(answer)):
        return False
    bare = not _SENTENCE.search(re.sub(r"(?s)```.*?```|\"[^\"]*\"|#[^\n]*", "", answer))
    return bool(
        _ABOUT_CODE.search(question) or (bare and (not question or _ABOUT_WORKING.search(question)))
    )


def require_latin(text: str) -> None:
    foreign = [] if text.isascii() else [c for c in text if c.isalpha() and _spelled(c) is None]
    if len(foreign) > max(1, FOREIGN_SHARE * sum(map(str.isalpha, text))):
        script = unicodedata.name(foreign[0], "unknown").split()[0].title()
        raise Unreadable(f"{script.replace('Cjk', 'Chinese or Japanese')} script")


def as_prose(text: str) -> str:
    """The same text in known characters: ñ as n, braces as brackets, and an emoji by its name."""
    if set(text := unicodedata.normalize("NFC", text)) <= KNOWN:
        return text.strip()
    text = _TAG.sub(r"(\1)", re.sub(r"(?m)^ *```[\w+-]*$", "", text))
    parts = []
    for unknown, run in itertools.groupby(text, key=lambda char: _spelled(char) is None):
        chars = list(run)
        if not unknown:
            parts += [_spelled(char) or "" for char in chars]
        elif chars[1:] and all(map(str.isalpha, chars)):  # one letter is a symbol, such as π
            parts.append(" [foreign word] ")
        else:
            parts += [f" [{unicodedata.name(char, 'unknown').lower()}] " for char in chars]
    return "".join(parts).strip()


@functools.cache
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
