"""A user's own judge prompt as a rubric that sends it as typed."""

import re

import tomlkit

from playground.cases.columns import USUAL_NAMES
from playground.exchange.imported import Imported
from playground.rubric.hints import seems_to_want_no
from playground.rubric.rubric import ANSWER_PLACES, parse_rubric
from playground.templates import PLACE
from playground.text import column_name, one_line

_SINGLE = re.compile(r"(?<!\{)\$?\{\s*([^\W\d][\w.]*)\s*\}(?!\})")
_KNOWN = {"task", "messages", "system", "context", "reference", *ANSWER_PLACES}.union(
    *(USUAL_NAMES[column] for column in ("task", "context", "reference"))
)
# What other names for a place mean. The first that fits counts.
_MEANINGS = {
    "reference": r"reference|expected|gold|ideal|ground_truth|correct_answer",
    "answer": r"answer|outputs?|response|reply|completion|submission|generation|prediction",
    "task": r"inputs?|question|query|instruction|prompt|request|conversation|history|message",
    "context": r"contexts?|documents?|sources?|passages?|article",
}
# The words that a judge may be told to answer with: the good one, then the bad one.
_VERDICTS = (
    "pass fail", "passed failed", "correct incorrect", "safe unsafe", "acceptable unacceptable",
    "relevant irrelevant", "relevant unrelated", "factual hallucinated", "supported unsupported",
    "helpful unhelpful", "approve reject", "approved rejected", "accept reject", "valid invalid",
    "good bad", "yes no", "true false", "y n",
)  # fmt: skip
_RANGE = re.compile(r"\b([01])\s*(?:\([^()]*\)\s*)?(?:[-–]|to|and|or)\s*(1|[2-9]|10|100)\b")
_ASKS = r"(?i)\b(answer|reply|respond|output|return|end|give|write|say|rate|score|grade)\b"


def is_judge_prompt(text: str) -> bool:
    """Whether pasted text speaks to a judge, and is no mere list of criteria or grades."""
    if re.match(r"\s*(```\w*\s*)?(\{\s*\"|\[\s*[{\"])", text):
        return False
    opening = r"(?im)^\W*(you are|you're|you will|act as|your (task|job) is|please act)\b"
    return bool(PLACE.search(text) or _SINGLE.search(text) or re.search(opening, text)) or any(
        re.search(rf"\b{good}\W+(or\W+)?{bad}\b", text)
        for good, bad in (v.upper().split() for v in _VERDICTS)
    )


def from_judge_prompt(text: str, name: str) -> Imported:
    """What is changed or guessed is said in `notes`, which are also the file's comments."""
    notes: list[str] = []
    prompt = _with_our_places(text.strip(), notes)
    if not (patterns := _patterns(text, notes)):
        prompt += "\n\nEnd your reply with PASS or FAIL."
        patterns = r"\bPASS\W*$", r"\bFAIL\W*$"
        notes.append("It names no verdict that we know, so a line asks for PASS or FAIL.")
    criterion = tomlkit.table()
    criterion["id"] = "judge"
    literal = not re.search(r"'''|[\0-\x08\x0b-\x1f\x7f]|'\Z", prompt)
    # TOML drops the line break that follows the opening quotes.
    criterion["prompt"] = tomlkit.value(f"'''\n{prompt}'''") if literal else prompt
    for key, pattern in zip(("yes_pattern", "no_pattern"), patterns, strict=True):
        criterion[key] = tomlkit.string(pattern, literal=True)
    document = tomlkit.document()
    for note in notes:
        document.add(tomlkit.comment(note))
    document.update(name=one_line(name, 60), criteria=[criterion])
    return Imported({"rubric.toml": parse_rubric(tomlkit.dumps(document), name).text}, notes=notes)


def _with_our_places(prompt: str, notes: list[str]) -> str:
    if not PLACE.search(prompt) and _SINGLE.search(prompt):
        notes.append("Its places now stand in double braces, as in {{answer}}.")
        # Where {name} is a place, as in Python's format, {{ is how a plain brace is written.
        parts = _SINGLE.split(prompt)
        if "{" not in "".join(parts[::2]).replace("{{", ""):
            parts[::2] = [part.replace("{{", "{").replace("}}", "}") for part in parts[::2]]
        parts[1::2] = [f"{{{{{name}}}}}" for name in parts[1::2]]
        prompt = "".join(parts)
    names = {name: column_name(name) for name in PLACE.findall(prompt)}
    taken = {_meaning(name) for name in names.values() if name in _KNOWN}
    for typed, name in names.items():
        if name in _KNOWN:
            continue
        if (meaning := _meaning(name)) and meaning not in taken:
            taken.add(meaning)
            prompt = re.sub(rf"\{{\{{\s*{re.escape(typed)}\s*\}}\}}", f"{{{{{meaning}}}}}", prompt)
            notes.append(f"Its place {typed} is now {meaning}.")
        else:
            notes.append(f"Its place {typed} is filled from the column of that name.")
    if "answer" not in taken:
        added = [meaning for meaning in ("task", "answer") if meaning not in taken]
        prompt += "".join(f"\n\n<{each}>\n{{{{{each}}}}}\n</{each}>" for each in added)
        notes.append(
            f"It has no place for the {' or the '.join(added)}, so that is added at its end."
        )
    return prompt


def _meaning(name: str) -> str:
    ours = {"draft": "answer", "task": "task", "messages": "task", "target": "reference"}
    fitting = (
        m for m, words in _MEANINGS.items() if re.search(rf"(^|[_.])({words})($|[_.])", name)
    )
    return ours.get(name) or next(fitting, "")


def _patterns(prompt: str, notes: list[str]) -> tuple[str, str] | None:
    """Patterns for a reply that passes and for one that fails, from what the prompt asks for."""
    text = PLACE.sub("", _SINGLE.sub("", prompt))
    if words := _verdict_words(text):
        good, bad = words
        asked = "".join(re.findall(r"[^.?!\n]*(?:\?|\b(?:whether|if)\b[^.\n]*)", text)[-1:])
        if good in ("yes", "true", "y") and seems_to_want_no(asked):
            good, bad = bad, good
        notes.append(f"A reply of {good} passes, and {bad} fails. If not, swap the two patterns.")
        return _word_pattern(good, words, text), _word_pattern(bad, words, text)
    lines = [line for line in text.splitlines() if re.search(_ASKS, line) or "scale" in line]
    ranges = _RANGE.findall(
        re.sub(r"\d\W+(\w+\W+)?\d+ (sentences|words|lines)", "", "\n".join(lines))
    )
    if not ranges:
        return None
    low, high = map(int, ranges[-1])
    cut = high if high - low < 3 else -(-high * 7 // 10)
    passing, failing = {
        1: (r"1(\.0+)?|0?\.[5-9]\d*", r"0|0?\.[0-4]\d*"),
        100: (r"100|[7-9]\d", r"[1-6]?\d"),
    }.get(high) or ["|".join(map(str, each)) for each in (range(cut, high + 1), range(low, cut))]
    notes.append(
        f"A score of {0.5 if high == 1 else cut} or more, of {high}, passes. To move that, edit "
        f"the patterns."
    )
    before = r"(?im)(^\W*(?=[\d./]+\W*$)|(score|rating|grade|result)( is)?[^\w.]{0,6}|\[\[)"
    return rf"{before}({passing})(?![.,]?\d)", rf"{before}({failing})(?![.,]?\d)"


def _verdict_words(text: str) -> tuple[str, str] | None:
    """The pair that the prompt names last: in capitals, in quotes, or as "this or that"."""
    found = []
    for good, bad in map(str.split, _VERDICTS):
        marked = [
            list(re.finditer(rf"\b{word.upper()}\b|(?i:[\"'`*\[]{word}[\"'`*\]](?!\s*:))", text))
            for word in (good, bad)
        ]
        ends = [max(each[-1].end() for each in marked)] if all(marked) else []
        either = rf"(?i)\b({good}\W+(or\W+)?{bad}|{bad}\W+(or\W+)?{good})\b"
        ends += [match.end() for match in re.finditer(either, text)]
        found += [(max(ends), good, bad)] if ends else []
    return max(found)[1:] if found else None


def _word_pattern(word: str, words: tuple[str, str], text: str) -> str:
    """The word as a JSON value, as the reply's last word, or else as a clause of its own."""
    if keys := re.findall(rf"(?i)\"(\w+)\"\s*:\s*\W{{0,3}}(?:{'|'.join(words)}|bool)", text):
        return rf'(?i)"{keys[-1]}"\s*:\s*"?{word}\b'
    if re.search(
        r"(?i)\b(end (\w+ ){0,3}with|(last|final) (line|word)|finish with|conclude with)", text
    ):
        return rf"(?i)(?<!not )\b{word}(</\w+>|\W)*$"
    return rf"(?im)(^|[^\w\s]|\bis) *{word} *([^\w\s]|$)"
