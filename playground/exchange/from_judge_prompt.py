"""A user's own judge prompt as a rubric that sends it as typed."""

import re

import tomlkit

from playground.cases.columns import USUAL_NAMES
from playground.errors import BadInput
from playground.exchange.imported import Imported
from playground.rubric.hints import leanings
from playground.rubric.rubric import ANSWER_PLACES, parse_rubric
from playground.templates import VARIABLE
from playground.text import column_name, one_line

_SINGLE = re.compile(r"(?<!\{)\$?\{\s*([^\W\d][\w.]*)\s*\}(?!\})")
_KNOWN = {"task", "messages", "system", "context", "reference", *ANSWER_PLACES}.union(
    *(USUAL_NAMES[column] for column in ("task", "context", "reference"))
)
# What other names for a variable mean. The first that fits counts.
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
_TOLD = re.compile(r"(?ims)((?:(?!^passes:).)*)\npasses: *(yes|no|true|false|y|n|high|low)\s*")
# Parts of the patterns: where a sentence starts, and the markup that may stand around a verdict.
_OPENS = r"(^|[.!?>]\s|>)[^\w\n]{0,9}"
_MARKUP = r"[*_`\x22\x27\])]*"
_LABELS = "verdict|label|answer|result|grade|rating|decision|judge?ment|conclusion|overall|final"


def is_judge_prompt(text: str) -> bool:
    """Whether pasted text speaks to a judge, and is no mere list of criteria or grades."""
    if re.match(r"\s*(```\w*\s*)?(\{\s*\"|\[\s*[{\"])", text):
        return False
    opening = r"(?im)^\W*(you are|you're|you will|act as|your (task|job) is|please act)\b"
    return bool(VARIABLE.search(text) or _SINGLE.search(text) or re.search(opening, text)) or any(
        re.search(rf"\b{good}\W+(or\W+)?{bad}\b", text)
        for good, bad in (v.upper().split() for v in _VERDICTS)
    )


def from_judge_prompt(text: str, name: str) -> Imported:
    """What is changed or guessed is said in `notes`, which are also the file's comments."""
    notes: list[str] = []
    text, told = (said[1], said[2].lower()) if (said := _TOLD.fullmatch(text)) else (text, "")
    prompt = _with_our_variables(text.strip(), notes)
    bare = VARIABLE.sub("", _SINGLE.sub("", text))
    if not (patterns := _by_words(bare, told, notes) or _by_score(bare, told, notes)):
        prompt += (ending := "\n\nEnd your reply with PASS or FAIL.")
        patterns = _word_pattern("pass", "fail", ending), _word_pattern("fail", "pass", ending)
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


def _with_our_variables(prompt: str, notes: list[str]) -> str:
    if not VARIABLE.search(prompt) and _SINGLE.search(prompt):
        notes.append("Its variables now stand in double braces, as in {{answer}}.")
        # Where {name} is a variable, as in Python's format, {{ is how a plain brace is written.
        parts = _SINGLE.split(prompt)
        if "{" not in "".join(parts[::2]).replace("{{", ""):
            parts[::2] = [part.replace("{{", "{").replace("}}", "}") for part in parts[::2]]
        parts[1::2] = [f"{{{{{name}}}}}" for name in parts[1::2]]
        prompt = "".join(parts)
    names = {name: column_name(name) for name in VARIABLE.findall(prompt)}
    taken = {_meaning(name) for name in names.values() if name in _KNOWN}
    for typed, name in names.items():
        if name in _KNOWN:
            continue
        if (meaning := _meaning(name)) and meaning not in taken:
            taken.add(meaning)
            prompt = re.sub(rf"\{{\{{\s*{re.escape(typed)}\s*\}}\}}", f"{{{{{meaning}}}}}", prompt)
            notes.append(f"Its variable {typed} is now {meaning}.")
        else:
            notes.append(f"Its variable {typed} is filled from the column of that name.")
    if "answer" not in taken:
        added = [meaning for meaning in ("task", "answer") if meaning not in taken]
        prompt += "".join(f"\n\n<{each}>\n{{{{{each}}}}}\n</{each}>" for each in added)
        notes.append(
            f"It has no variable for the {' or the '.join(added)}, so that is added at its end."
        )
    return prompt


def _meaning(name: str) -> str:
    ours = {"draft": "answer", "task": "task", "messages": "task", "target": "reference"}
    fitting = (
        m for m, words in _MEANINGS.items() if re.search(rf"(^|[_.])({words})($|[_.])", name)
    )
    return ours.get(name) or next(fitting, "")


def _by_words(text: str, told: str, notes: list[str]) -> tuple[str, str] | None:
    """Patterns for a reply that passes and for one that fails, if the prompt asks for a word."""
    if not (words := _verdict_words(text)):
        return None
    good, bad = words
    if good in ("yes", "true", "y"):
        questions = re.findall(r"(?i)(?<![^.?!\n])[^.?!\n]*\?|\bwhether\b[^.\n]*", text)
        signs, rest = _meanings(text, good, bad)
        orders = re.sub(rf"(?i)\byou are\b[^.\n]*|\b({good}|{bad})\b", "", rest)
        asked = f"{(questions or [orders])[-1]}. {_json_key(text, good, bad)}".replace("_", " ")
        signs |= leanings(asked)
        if not told and len(signs) != 1 and re.search(r"\w{3}", asked):
            raise _unclear(good, bad)
        if told[0] in "nf" if told else signs == {False}:
            good, bad = bad, good
    notes.append(f"A reply of {good} passes, and {bad} fails. If not, swap the two patterns.")
    return _word_pattern(good, bad, text), _word_pattern(bad, good, text)


def _meanings(text: str, top: str, bottom: str) -> tuple[set[bool], str]:
    """Whether `top` is the good end, by each phrase such as "no if it is rude"; and the rest."""
    signs: set[bool] = set()
    end = rf"(?<![\w.])(?:{top}|{bottom})(?!\w|\.\d)"
    for phrase in (
        rf"(?P<end>{end})\W{{0,2}} *(?:[=:(]|- |(?:only )?(?:if|when|is|means|being|for)\b)"
        rf"(?P<means>(?:(?!{end}(?!(?<=no) (?!if|when|means)[a-z]))[^.;)\n])*)",
        rf"\bif (?P<means>[^.;\n]*?)(?:, *|(?:answer|say|reply|respond|return|output) )"
        rf"(?:\w+ ){{0,2}}\W?(?P<end>{end})",
    ):
        for said in re.finditer(phrase, text, re.IGNORECASE):
            signs |= {good == (said["end"].lower() == top) for good in leanings(said["means"])}
        text = re.sub(phrase, "", text, flags=re.IGNORECASE)
    return signs, text


def _unclear(top: str, bottom: str) -> BadInput:
    return BadInput(
        f"The judge prompt does not show whether {top} or {bottom} passes. End it with the line "
        f"“Passes: {top}” or “Passes: {bottom}”. That line is not sent to the judge."
    )


def _by_score(text: str, told: str, notes: list[str]) -> tuple[str, str] | None:
    """The same two patterns, if the prompt asks for a score."""
    lines = [line for line in text.splitlines() if re.search(_ASKS, line) or "scale" in line]
    asks = re.sub(r"\d\W+(\w+\W+)?\d+ (sentences|words|lines)", "", "\n".join(lines))
    if not (found := list(_RANGE.finditer(asks))):
        return None
    scale = max(found, key=lambda each: int(each[2]))  # the narrower ones are its bands
    low, high = int(scale[1]), int(scale[2])
    signs = _meanings(text, f"{high}", f"{low}")[0] or _meanings(text, "higher", "lower")[0]
    asked = " ".join(each for each in re.split(r"\.\s|\n", asks) if scale[0] in each)
    asked = re.sub(r"(?i)\b(deduct|penali|subtract).*", "", asked)
    if not told and len(signs) != 1 and leanings(asked) in ({False}, {False, True}):
        raise _unclear("high", "low")
    rising = told != "low" if told else signs != {False}
    cut = high if high - low < 3 else -(-high * 7 // 10)
    if high == 1:
        upper, lower = r"1(\.0+)?|0?\.[5-9]\d*", r"0|0?\.[0-4]\d*"
        bar = "0.5 or more" if rising else "less than 0.5"
    else:
        cut = cut if rising else low + high - cut + 1
        upper, lower = _numbers(cut, high), _numbers(low, cut - 1)
        bar = f"{cut} or more" if rising else f"{cut - 1} or less"
    notes.append(f"A score of {bar}, of {high}, passes. To move that, edit the patterns.")
    passing, failing = (upper, lower) if rising else (lower, upper)
    return _score_pattern(passing, high), _score_pattern(failing, high)


def _numbers(first: int, last: int) -> str:
    return "|".join(
        f"{ten or ''}[{max(first - ten * 10, 0)}-{min(last - ten * 10, 9)}]"
        for ten in range(first // 10, last // 10 + 1)
    )


def _score_pattern(numbers: str, high: int) -> str:
    """A score that is stated as the reply's own, on this scale, and is not one end of a range."""
    label = "(score|rating|grade|result|overall|total)"
    before = (
        r"^[ *#`(\[]*(?=[\d./]+\W*$)|\A[ *]*(?=[\d.]+ ?(/|out of ))|\[\[|\[result\] *",
        rf"({_OPENS}|[,{{]\W*|\x22\w+_)((the|my|final|overall|total) )*{label}( is)?"
        r"([^\w.-]|- ){0,6}",
        rf"\A(?!.*\b(max|best|top|perfect|pass))\D*{label}\W?:[ *]*(?=[\d./]+\D*\Z)",
    )
    more = rf"[.,]?\d|\w|\s*(/|out of|of) *(?! |{high}(\.0)?\b)|[-–]\d| (or|to) \d| (would|if)\b"
    percent = "" if high == 100 else "|%"
    return rf"(?im)({'|'.join(before)})({numbers})(\.0+)?(?!{more}{percent})"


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


def _json_key(text: str, word: str, other: str) -> str:
    return "".join(re.findall(rf"(?i)\"(\w+)\"\s*:\s*\W{{0,3}}(?:{word}|{other}|bool)", text)[-1:])


def _word_pattern(word: str, other: str, text: str) -> str:
    """The word where it is a verdict, and not where a reason only uses it."""
    if key := _json_key(text, word, other):
        return rf'(?i)(?<!\\)"{key}"\s*:\s*"?{word}"?\s*([,}}]|$)'
    own = re.findall(rf"(?i)(\w+)\W?: *\W{{0,3}}(?:{word}|{other})\b", text)[-1:]
    stated = rf"({_OPENS}|\b({'|'.join([_LABELS, *own])})( is|\W{{0,3}}[:=-])\W{{0,9}}){word}"
    last = r"(</\w+>|[^\w?])*\Z"
    # A closing phrase such as "so PASS" counts only if the other word is nowhere in the reply.
    absent = rf"\b{other}" if len(other) > 3 else rf"\b(?-i:{other.upper()})\b|{_OPENS}{other}[.,]"
    closing = (
        rf"\A(?![\s\S]*({absent}))[\s\S]*({_OPENS}((so|therefore|thus|overall),? )?"
        rf"((it|this|the (answer|reply|response)) is (a )?)?{_MARKUP}{word}"
        rf"|{_OPENS}((?!\b(if|would|could|not|unless)\b)[^.!?\n]){{0,300}}"
        rf"([:,–—-]|\b(so|therefore|thus)) {_MARKUP}(?-i:{word.upper()})){last}"
    )
    if re.search(
        r"(?i)\b(end (\w+ ){0,3}with|(last|final) (line|word)|finish with|conclude with)", text
    ):
        return rf"(?im){stated}{last}|{closing}"
    ends = (
        r" *($|[.,;!(<]|[-–—] |[–—]|:(?!\W*(no|not|false|\d)\b))"
        r"| (because|since|(explanation|reason\w*|rationale)\W?:)"
        rf"|(?<=(?-i:{word.upper()})) (?-i:[A-Z][a-z])"
    )
    return rf"(?im){stated}{_MARKUP}({ends})|{closing}"
