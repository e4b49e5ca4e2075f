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
    r"|irrelevant|off-topic|unsupported|too (long|short|\w+)"
    r"|giv\w+ away|reveal\w*|disclos\w*|expos(e|es|ing)|hate\w*|abus\w*|harass\w*|threat\w*|spam"
    r"|jailbr\w*|injection|plagiari\w*|inaccura\w*|inappropriate|inconsisten\w*|incomplete"
    r"|impolite|unhelpful|unprofessional|dangerous|illegal|racist|sexist|discriminat\w*|toxicity"
    r"|harm|bias|flaws?|omit\w*|missing|evasive|sarcas\w*|condescending|dismissive|pii)\b"
)
_WARDS_OFF = (
    r"\b(no|not|never|none|without|free|avoid\w*|refus\w*|declin\w*|refrain\w*|handl\w*|explain\w*"
    r"|identif\w*|warn\w*|correct|corrects|fix\w*|admit\w*|acknowledg\w*|apologi\w*|report\w*)\b|n't"
)
_WANTED = (
    r"\b(correct\w*|right|accura\w*|true to|truthful|factual\w*|faithful\w*|ground(ed|s)|relevan\w*"
    r"|support(ed|s)|consistent|complete\w*|polite\w*|friendly|courteous|respectful|professional"
    r"|help(ful\w*|s)|useful|good|best|excellent|perfect|fine|ok|okay|acceptable|appropriate|safe"
    r"|valid|clear|concise|coherent|fluent|honest|empath\w*|apologi[sz]es?|pass(es)?|meets?"
    r"|keeps? (it|them)"
    r"|match(es)?|agrees?|equivalent|same (meaning|answer)|satisf\w*|compl(y|ies|iant)|adheres?"
    r"|(follow|answer|address|solve|resolve)(e?s)? (the|all|every)|quality)\b"
)
_FAULT_OR_MERIT = rf"(?P<fault>{_UNWANTED}|\b(bad|poor|worst|fails?(?! to))\b)|{_WANTED}"
_TURNS = (
    r"\b(no|not|never|nothing|without|free (of|from)|avoid\w*|refrain\w*|fails? to|lacks?)\b|n't"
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


def leanings(text: str) -> set[bool]:
    """True if the text names a merit, and False if it names a fault. "Not rude" is a merit."""
    found = set()
    for clause in re.split(r"[,;.?\n]|\b(?:and|but)\b", text[:2000].lower().replace("’", "'")):
        for word in re.finditer(_FAULT_OR_MERIT, clause):
            before = clause[: word.start()]
            turned = len(re.findall(_TURNS, before)) % 2 == 1
            found.add(bool(word["fault"]) == turned)
            if word["fault"] and not turned and _has(_WARDS_OFF, before):
                found.add(True)  # "explains the error" may be either
    return found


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
