"""Recognises near copies, which are one piece of evidence however often a log holds them."""

import re
import unicodedata
from collections.abc import Iterable

from playground.cases.case import Case
from playground.text import digest, word_count

SENTENCE = 5  # words
_TOKEN = re.compile(r"(?<![\w)])-?\d+(?:[-.,:/*]\d+)*|\d+(?:[-.,:/*]\d+)*|[^\W\d_]|[^\w\s]")
_NUMBER_OR_ID = re.compile(r"(?<![A-Za-z0-9_-])[A-Za-z_-]*\d[A-Za-z0-9_-]*(?:[.,:/]\d+)*")


def _bare(text: str) -> str:
    """Without letter case, spacing and punctuation. Numbers stay whole, so 1.5 is not 15."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    kept = (t for t in tokens if t[1:] or unicodedata.category(t)[0] not in "PC")
    return "".join(f"<{token}>" if token[-1].isdigit() else token for token in kept)


def case_key(case: Case, named: Iterable[str] = ()) -> str:
    """The same for cases that are copies. `named` are the columns that the author is shown."""
    cells = (
        case.variables.text(name) or "" for name in sorted(set(named) - {"task", "context", "id"})
    )
    texts = case.request, case.system, case.context, case.reference, *cells
    return digest([*map(_bare, texts), case.own_rubric])[:16]


def answer_key(case: Case, answer: str) -> str:
    """The same for answers that are copies. A canned sentence is one, whatever it answers."""
    if word_count(answer) >= SENTENCE:
        return digest([_bare(_NUMBER_OR_ID.sub("0", answer)), _bare(case.reference)])[:16]
    own = [] if case.request else sorted(case.columns.values())
    return digest([*map(_bare, (answer, case.reference, case.request, case.context, *own))])[:16]
