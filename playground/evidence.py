"""Whether a critic's evidence is a fair quote of the context.

Quote and context are compared as rows of atoms (words, numbers and marks), so spacing, letter case
and quote marks do not count. What stands around a match then decides whether it is fair.
"""

import functools
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from playground.text import IDEOGRAPHS, UNSPACED, plain_marks

_LETTER = rf"(?:[^\W\d_{IDEOGRAPHS}{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
_ALNUM = rf"(?:\d|{_LETTER})"
_ATOM = re.compile(rf"{_LETTER}+|\d+|[^\s'\"*`_「」『』]")
_SMALL_WORDS = (
    "a|an|the|is|are|was|were|be|been|it|its|this|that|there|of|to|in|on|at|by|for|from|with|as|"
    "and|or|but|if|has|have|had|do|does|did|can|will|may|we|you|they|our|your"
)
_NOT = r"\b(?:not|never|cannot|nicht|nie|pas|jamais|nunca|não|не)\b|n't\b"
_NEGATION = (
    rf"{_NOT}|\b(?:no|non|none|nobody|nothing|neither|nor|without|hardly|rarely|seldom|unable|"
    r"except|false that|untrue|kein\w*|ohne|sans|sin|ни|нет|нельзя|без)\b(?!-)"
    r"|[不没沒未无無勿禁]|非(?!常)|ไม่"
)
_TRIMMED = re.compile(r"(?:[\s'\"*`_|,;:!?()\[\]{}。、「」『』•]|\.{2,}|\.(?!\d)|-(?!\S))*+")
_INSIDE_A_WORD = re.compile(
    rf"(?<={_ALNUM})['-]?{_ALNUM}|(?<={_ALNUM}['-]){_ALNUM}"
    r"|(?<=\d)(?:[.,:/]\d|\s\d{3}(?!\d)|\s?(?:%|[万億亿千百]|(?:thousand|[mb]illion)\b))"
    r"|(?:(?<=\d[.,:/])|(?<=[-万億亿千])|(?<=\.)(?<![\w.]\.))\d|(?<=\d\s)\d{3}(?!\d)"
    r"|(?<=-)[$€£¥]\d|(?<=-[$€£¥])\d|(?<=[〇一二三四五六七八九十百千万])[〇一二三四五六七八九十百千万]"
)
_STOP = r"(?:[.!?](?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMrs\.)['\")*]*(?=\s|$)|[。;]|[!?](?![ -~]))"
# A line that goes on in lower case, or after a word such as "the" or "not", is only wrapped.
_WRAP = re.compile(
    rf"(\b(?:{_SMALL_WORDS})|(?i:{_NOT})|[不没未无])[ \t]*\n(?![ \t]*(?:\n|[-*•|#]|[\w ]{{1,30}}:))"
    r"|(?<!\n)\n(?=[ \t]*[a-zà-ÿа-я](?![\w ]{0,30}:|\w*[,|\t]\S|\)))"
)
_STARTS = re.compile(rf"(?:\0|\n|{_STOP}|[{{\[,:]\s*\")(?:\W|\d+[.)]\s)*+\Z")
_SPEAKER = re.compile(r"(?<=: )[A-Z]")  # as in "Agent: It is free."
_ENDS = re.compile(r"[ '\"*`)」』]*(?:\0|\n|\.+(?!\w)|[!?;。}\]]|,\s*\")")
_CELL_STARTS = re.compile(r"(?:[|\t:=>]|,(?!\s)|(?:\0|\n|\. )(?:An?|The) )[\s'\"*]*\Z")
_CELL_ENDS = re.compile(r"[ '\"*]*(?:[|\t<]|,(?! ))")
_CLAUSE_ENDS = re.compile(
    rf"{_STOP}|[,、\n|\t)]|\":| - |\b(?:and|but|so|because|although|though|while|whereas)\b|但"
)
_NEGATED = re.compile(rf"(?i)(?!not only|no\. \d)(?:{_NEGATION})")
_ASIDE = re.compile(rf"(?i)({_NOT})(?:,[^,.\n]*,| \([^)]*\))")  # "not, however, free"
_NEGATED_AFTER = re.compile(
    rf"(?i)[ *]*(?:{_NOT})|[ぁ-ん]{{0,8}}?(?:ません|ない|なかっ)|[はが]?不可"
)
_JOINT = re.compile(r"(?<=[.!?。;\n])|(?<=\s)(?=[A-Z])")
_NEAR = 160  # how many characters before a quote are read


def is_quoted_from(passage: str, text: str) -> bool:
    """Whether the passage is one fair stretch of the text, or several of its whole sentences."""
    source, passage = _source(text), _plain(passage)
    if any(source.is_fair(*span) for span in source.find(passage)):
        return True
    pending, found = "", False
    for piece in _JOINT.split(passage):
        if not _key(pending := pending + piece):
            pending = ""
        elif any(source.stands_alone(*span) for span in source.find(pending)):
            pending, found = "", True
        elif _key(pending) not in source.atoms:
            return False
    return found and not pending


class _Source:
    def __init__(self, text: str) -> None:
        unwrapped = _WRAP.sub(r"\1 ", _plain(text))
        self.text = f"\0{unwrapped}\0"
        self.starts = array("q", (atom.start() for atom in _ATOM.finditer(self.text)))
        atoms = _atoms(self.text)
        self.atoms = f" {' '.join(atoms)} "
        self.offsets = array("q", accumulate((len(atom) + 1 for atom in atoms), initial=0))

    def find(self, quote: str) -> Iterator[tuple[int, int]]:
        """Each place where the quote stands, and cuts off no part of a word and no negation."""
        key, after = _key(quote), 0
        while key and (at := self.atoms.find(key, after)) >= 0:
            after = at + len(key) - 1
            start = self.starts[bisect_left(self.offsets, at)]
            last = _ATOM.match(self.text, self.starts[bisect_left(self.offsets, after) - 1])
            end = last.end() if last else start
            if not (
                _INSIDE_A_WORD.match(self.text, start)
                or _INSIDE_A_WORD.match(self.text, end)
                or _NEGATED_AFTER.match(self.text, end)
                or _is_negated(self._before(start))
            ):
                yield start, end

    def is_fair(self, start: int, end: int) -> bool:
        """Whether it says enough or is a whole sentence or cell, and is not two sentences' ends."""
        quote, closes = self.text[start:end], _ENDS.match(self.text, end)
        if _says_enough(quote):
            stops = len(re.findall(rf"{_STOP}(?!\s*[a-z])", quote))
            if stops != 1 or closes or _STARTS.search(self._before(start)):
                return True
        return bool(closes or _CELL_ENDS.match(self.text, end)) and any(
            opening.search(self._before(start)) for opening in (_STARTS, _CELL_STARTS)
        )

    def stands_alone(self, start: int, end: int) -> bool:
        """Whether it is a whole sentence or line, which can be quoted beside any other."""
        if not (closes := _ENDS.match(self.text, end)):
            return False
        quote, opens = self.text[start:end], _STARTS.search(self._before(start))
        if closes[0][-1] in ".!?。":
            return bool(opens or (" " in quote and _SPEAKER.match(self.text, start)))
        return bool(opens) and _says_enough(quote)

    def _before(self, start: int) -> str:
        return self.text[max(0, start - _NEAR) : start]


_source = functools.lru_cache(4)(_Source)


@functools.lru_cache(256)
def _is_negated(before: str) -> bool:
    return bool(_NEGATED.search(_CLAUSE_ENDS.split(_ASIDE.sub(r"\1", before))[-1]))


@functools.lru_cache(256)
def _says_enough(quote: str) -> bool:
    """Two words that carry meaning. A Chinese or Japanese character is half a word."""
    spaced, letters = re.subn(f"[{IDEOGRAPHS}{UNSPACED}]", " ", re.sub("[ぁ-ん]", " ", quote))
    words = [word for word in spaced.lower().split() if any(map(str.isalnum, word))]
    return sum(not re.fullmatch(_SMALL_WORDS, word) for word in words) + letters / 2 > 1


def _plain(text: str) -> str:
    """With plain marks, and with JSON's escapes written out, as a critic quotes them."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    for old, new in (("\\n", "\n"), ('\\"', '"'), ("—", " - "), ("--", " - "), ("\0", " ")):
        text = text.replace(old, new)
    return plain_marks(text)


def _atoms(text: str) -> list[str]:
    return [atom.casefold() for atom in _ATOM.findall(text)]


def _key(quote: str) -> str:
    """The quote's atoms without the punctuation around them, or nothing if it has no word."""
    lead = _TRIMMED.match(quote)
    quote = quote[lead.end() if lead else 0 :].rstrip(" \t\n'\"*`_|,;:!?()[]{}。、「」『』.-")
    return f" {' '.join(_atoms(quote))} " if any(map(str.isalnum, quote)) else ""
