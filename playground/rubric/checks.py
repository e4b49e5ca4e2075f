"""Runs a rubric's checks on a draft: in code, free, and the same each time."""

from dataclasses import replace
from unicodedata import normalize

from playground import limits
from playground.records import CheckResult
from playground.rubric import parsing
from playground.rubric.form import FORMATS, Check
from playground.text import count, one_line, word_count

SLOW = f"takes over the limit of {limits.MATCH_SECONDS} s"


def run_check(check: Check, draft: str, task_format: str = "") -> CheckResult:
    kind = task_format if check.type == "format" else check.type
    if not kind:
        return CheckResult(message="Skipped: the task names no format.")
    try:
        if kind in FORMATS:
            return _syntax(kind, check, draft)
        if kind.endswith("matches"):
            return _pattern(check, draft)
    except parsing.TooSlow:
        # Nothing is known about the draft, so this is neither a pass nor a fail.
        return CheckResult(message=f"The check “{check.title}” {SLOW}.", cause="unchecked")
    if kind.endswith("contains"):
        fold = str if check.case_sensitive else str.casefold
        found = normalize("NFC", fold(check.value)) in normalize("NFC", fold(draft))
        if kind == "contains":
            return _result(found, f"The draft lacks “{check.value}”. Include it.")
        return _result(not found, f"The draft contains “{check.value}”. Leave it out.")
    unit, size = (
        ("character", len(draft.strip())) if "chars" in kind else ("word", word_count(draft))
    )
    has = f"The draft has {count(size, unit)}."
    if kind == "min_words":
        return _result(size >= check.value, f"{has} Write at least {check.value}.", has)
    return _result(size <= check.value, f"{has} Shorten it to at most {check.value}.", has)


def _result(met: bool, if_missed: str, if_met: str = "") -> CheckResult:
    return CheckResult(met=met, message=if_met if met else if_missed)


def _find(pattern: str, text: str, *, whole: bool) -> str | None:
    found: str | None = parsing.ask("match", limits.MATCH_SECONDS, pattern, text, whole)["found"]
    return found


def _pattern(check: Check, draft: str) -> CheckResult:
    found = _find(check.value, draft, whole=False)
    if check.type == "matches":
        return _result(found is not None, f"The draft must match the pattern {check.value}")
    quoted = one_line(found or "", 80)
    return _result(found is None, f"Leave out “{quoted}”, which matches the pattern {check.value}")


def _syntax(kind: str, check: Check, draft: str) -> CheckResult:
    seconds = limits.MATCH_SECONDS + 5 * len(draft) / limits.MB  # long text is slow, not runaway
    parsed = parsing.ask("syntax", seconds, kind, draft, check.allow_fence)
    if not (parsed.get("error") or parsed["fault"]) and check.json_schema is not None:
        parsed = parsing.ask("conform", seconds, check.json_schema, parsed["code"])
        if parsed.get("fault"):
            return _result(False, f"The JSON does not fit the schema: {parsed['fault']}.")
    if error := parsed.get("error"):
        return CheckResult(message=f"“{check.title}” failed to run: {error}.", cause="unchecked")
    if fault := parsed["fault"]:
        return replace(
            _result(False, fault), cause="wrapped" if parsed.get("wrapped") else "syntax"
        )
    for samples, wanted in ((check.should_match, True), (check.should_not_match, False)):
        for sample in samples:
            try:
                if (_find(parsed["code"], sample, whole=True) is not None) != wanted:
                    must = "must match the whole of" if wanted else "must not match"
                    return _result(False, f"The pattern {must} “{sample}”.")
            except parsing.TooSlow:  # here the pattern is the draft, so the fault is the draft's
                return _result(False, f"The pattern {SLOW} on “{sample}”.")
    return _result(True, "")
