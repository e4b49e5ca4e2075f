"""Text from users and models: showing it safely, counting it, finding and comparing it."""

import difflib
import hashlib
import re
import unicodedata
from typing import Literal

Change = Literal["same", "added", "removed"]

# Control characters become their pictures, so the terminal shows them instead of obeying them.
_PICTURES: dict[int, str | None] = {
    **{code: chr(0x2400 + code) for code in range(32) if chr(code) not in "\n\t"},
    **dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000)], "\ufffd"),
    0x7F: "\u2421",
    ord("\r"): None,
}
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
IDEOGRAPHS = (
    "\u3005-\u3007\u3041-\u3096\u309d-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
)
UNSPACED = "\u0e01-\u0e3a\u0e40-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai to Myanmar, and Khmer
_IDEOGRAPH, _UNSPACED = f"[{IDEOGRAPHS}]", f"[{UNSPACED}]"  # slow to compile, and seldom needed
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
# Spaces, the ellipsis, ligatures and widths. NFKC of everything would also turn x² into x2.
_OTHER_FORMS = re.compile("[\xa0\u2000-\u200a…\u202f\u205f\u3000\ufb00-\ufb06\uff01-\uffee]+")
_PLAIN_MARKS = {"'": "[‘’‚‛ʼ‹›]", '"': "[“”„‟«»]", "-": "[\u2010-\u2015\u2212\ufe58\ufe63]"}
_SAME_MARK = {mark: f"[{marks}]" for marks in ("'‘’", '"“”', "-–—") for mark in marks}


def printable(text: str) -> str:
    return text.translate(_PICTURES) if _UNPRINTABLE.search(text) else text


def encodable(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, which no file or request can hold."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def plain_marks(text: str, invisible: str = "") -> str:
    """The text as a plain keyboard types it: straight quotes, hyphens, and letters of one width."""
    text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    text = _OTHER_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    for plain, others in _PLAIN_MARKS.items():
        text = re.sub(others, plain, text)
    return unicodedata.normalize("NFC", _INVISIBLE.sub(invisible, text))


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(text[: width * 4].split())
    return printable(line if len(line) <= width else line[: width - 1] + "…")


def shared_start(texts: list[str]) -> int:
    """How many characters all the texts open with, in whole words and the space after them."""
    pairs = enumerate(zip(f"{min(texts)} ", f"{max(texts)} ", strict=False))
    same = next((n for n, (a, b) in pairs if a != b), len(min(texts)) + 1)
    return f"{min(texts)} ".rfind(" ", 0, same) + 1 if len(set(texts)) > 1 else 0


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def word_count(text: str) -> int:
    """Words between spaces. As in a word processor, each Chinese or Japanese character is one."""
    if text.isascii() or not re.search(_IDEOGRAPH, text):
        return len(text.split())
    return sum(any(map(str.isalnum, word)) for word in re.sub(_IDEOGRAPH, r" \g<0> ", text).split())


def uncounted(text: str) -> tuple[str, int]:
    """A script in the text that has no spaces between its words, and how many letters it has."""
    found = "" if text.isascii() else "".join(re.findall(_UNSPACED, text))
    return unicodedata.name(found[0], "That").split()[0].title() if found else "", len(found)


def sentences(text: str) -> list[str]:
    parts = re.split(
        r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)\s+(?![a-z])|(?<=[。！？])(?![”」』])|\n+", text
    )
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where a quote stands in a text, allowing for case, spacing and the shape of marks."""
    for wanted in (quote.strip(), quote.strip().strip("\"“”'‘’….").strip()):
        if not wanted:
            return None
        if (start := text.find(wanted)) >= 0:
            return start, start + len(wanted)
        words = ("".join(_SAME_MARK.get(c) or re.escape(c) for c in w) for w in wanted.split())
        if len(wanted) < 2000 and (found := re.search(r"\s+".join(words), text, re.IGNORECASE)):
            return found.span()
    return None


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """The steps from one text to another. Without the removed parts they spell the new text."""
    # Matching is quadratic, so long texts are compared by line, and huge ones not at all.
    unit = r"\S+[^\S\n]*|\s" if len(old) + len(new) < 30_000 else r"[^\n]+\n?|\n"
    before, after = re.findall(unit, old), re.findall(unit, new)
    if len(before) * len(after) > 25_000_000:
        return [("same", new)] if old == new else [("removed", old), ("added", new)]
    matcher = difflib.SequenceMatcher(
        None,
        [word.rstrip(" ") for word in before],
        [word.rstrip(" ") for word in after],
        autojunk=len(after) > 1000,
    )
    steps: list[tuple[Change, str]] = []
    for kind, i, j, k, m in matcher.get_opcodes():
        if kind in ("delete", "replace"):
            steps.append(("removed", "".join(before[i:j])))
        if kind != "delete":
            steps.append(("same" if kind == "equal" else "added", "".join(after[k:m])))
    return steps


def line_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """The lines of both texts in order, each marked with what became of it."""
    before, after = old.splitlines(), new.splitlines()
    steps: list[tuple[Change, str]] = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind == "equal":
            steps += [("same", line) for line in after[k:m]]
        else:
            steps += [("removed", line) for line in before[i:j]]
            steps += [("added", line) for line in after[k:m]]
    return steps


def countable_words(text: str) -> int | None:
    return None if uncounted(text)[0] else word_count(text)


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()
