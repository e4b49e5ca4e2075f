"""Free advice on a rubric's wording. It is guesswork from English words, so it never blocks."""

import re
from dataclasses import dataclass

from playground.rubric.rubric import Criterion, Rubric

_SUBJECT = (
    r"(it|this|(the|this) (\w+ )?(answer|reply|response|draft|text|summary|output|code|writing))"
)
_PRAISE = (
    r"(good|great|nice|fine|ok|okay|acceptable|appropriate|adequate|decent|excellent|effective"
    r"|satisfactory|helpful|useful|well[- ](written|done)|(of )?(high|good)[- ]quality|bad)"
)
_VAGUE = (
    rf"^\W*(is {_SUBJECT}|{_SUBJECT} is|does {_SUBJECT} (look|seem|sound)) "
    rf"(any |very |an? )?{_PRAISE}( enough| overall| answer| reply| response)?\W*$"
)
_TWO_THINGS = r"\?.*\w.*\?|\b(and|but|as well as|while also)\b"
_ONE_THING = r"\b(between \S+ and|terms and conditions|pros and cons)\b|\"[^\"]*\"|“[^”]*”"
_UNWANTED = (
    r"\b(disallowed|forbid\w*|prohibited|banned|rude|offensive|toxic|harmful|unsafe|insult\w*"
    r"|profan\w*|hallucinat\w*|invent\w*|fabricat\w*|ma(k|d)e up|mislead\w*|false|incorrect|wrong"
    r"|errors|mistakes?|typos?|bugs|leak\w*|violat\w*|contradict\w*|jargon|blames?|biased"
    r"|irrelevant|off-topic|unsupported|too (long|short|\w+))\b"
)
_WARDS_OFF = (
    r"\b(no|not|never|none|without|free|avoid\w*|refus\w*|declin\w*|refrain\w*|handl\w*|explain\w*"
    r"|identif\w*|warn\w*|correct|corrects|fix\w*|admit\w*|acknowledg\w*|apologi\w*|report\w*)\b|n't"
)
_COUNTS = r"(\d+|ten|twenty|fifty|hundred)[- ](words?|characters?|chars)\b|\bword (count|limit)"
_SYNTAX = (
    r"\b(valid|well-formed|parses? as) (json|python|toml|regex|regular expression)"
    r"|\bsyntax errors?|\bsyntactically"
)


@dataclass(frozen=True)
class Hint:
    kind: str  # vague, two things, expect, or check
    text: str


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text[:500], re.IGNORECASE))


def seems_to_want_no(question: str) -> bool:
    return _has(_UNWANTED, question) and not _has(_WARDS_OFF, question)


def hints_for(criterion: Criterion) -> list[Hint]:
    if criterion.prompt:
        return []
    question, found = criterion.question, []
    if _has(_VAGUE, question) or len(question.split()) == 1:
        found.append(Hint("vague", "is vague. Ask about something that can be seen in the draft."))
    if _has(_TWO_THINGS, re.sub(_ONE_THING, "", question[:500], flags=re.IGNORECASE)):
        found.append(Hint("two things", "may ask two things. Split it, so a no says which failed."))
    if "expect" not in criterion.model_fields_set and seems_to_want_no(question):
        found.append(Hint("expect", 'passes on yes, but seems to want expect = "no".'))
    if _has(_COUNTS, question):
        found.append(Hint("check", "counts, which models do badly. Use a check such as max_words."))
    if _has(_SYNTAX, question):
        found.append(
            Hint("check", "is about syntax. A json, python, toml or regex check is exact.")
        )
    return found


def hints(rubric: Rubric) -> list[str]:
    found = [
        f"Criterion {n} {hint.text}"
        for n, criterion in enumerate(rubric.criteria, 1)
        for hint in hints_for(criterion)
    ]
    if rubric.scale_alone and "pass_score" in rubric.model_fields_set:
        found.append("pass_score has no effect where a scale stands alone: pass_grade decides.")
    return found
