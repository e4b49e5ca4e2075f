"""The edits to a system prompt. Each adds a rule, which is made from the critic's complaints."""

import itertools
import json
from collections import defaultdict

from playground.cases.case import Case
from playground.critic.by_schema import TEXT, closed
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.loop.prompts import CODE_ALONE
from playground.loop.suggestions import ask_for_list
from playground.rubric.checks.values import Equals
from playground.rubric.rubric import Criterion
from playground.session.verdict import Finding, Verdict
from playground.test_sets.results import CaseResult
from playground.text import count, one_line
from playground.tuning import prompts
from playground.tuning.subject import Edit, in_turn, json_lines

RULES, COMPLAINTS, FAILURES, FEW_FAILURES, MOST_LABELS, EXAMPLES = 3, 4, 10, 3, 12, 10
LONGEST_RULE = LONGEST_EXAMPLE = 400  # characters


def _adding(kind: str, rule: str, reason: str, summary: str = "") -> Edit:
    def apply(text: str) -> str:
        if rule in text:
            raise BadInput("The prompt says that already.")
        return f"{text}\n\n{rule}".lstrip()

    return Edit(kind, summary or f"Add: {rule}", reason, apply)


def _misses(results: list[CaseResult]) -> list[tuple[Finding, Verdict, int]]:
    """One miss of each point that is missed more than once, with how often. Commonest first."""
    found = defaultdict(list)
    for verdict in (result.verdict for result in results if result.verdict):
        for miss in verdict.misses:
            found[miss.title].append((miss, verdict))
    often = sorted((each for each in found.values() if each[1:]), key=len, reverse=True)
    return [(*each[0], len(each)) for each in often]


def _labels(results: list[CaseResult], title: str) -> list[str]:
    """The values that a check expects, if they are a few that recur."""
    findings = (f for r in results if r.verdict for f in r.verdict.findings if f.title == title)
    expected = [f.check.expected for f in findings if f.check and f.check.expected]
    labels = sorted(set(expected))
    return labels if len(labels) <= min(MOST_LABELS, len(expected) / 3) else []


def from_complaints(results: list[CaseResult]) -> list[Edit]:
    """Tells the author what the rubric wants, but never one case's expected answer."""
    edits = []
    for miss, verdict, times in _misses(results)[:COMPLAINTS]:
        part, rule = verdict.rubric.parts.get(miss.about), miss.fix
        if isinstance(part, Equals):
            if not (labels := ", ".join(_labels(results, miss.title))):
                continue
            rule = (prompts.ONE_OF_AT if part.path else prompts.ONE_OF).format(
                labels=labels, path=part.path
            )
        elif isinstance(part, Criterion):
            rule = part.fix or prompts.MUST_ANSWER.format(
                question=part.question, expect=part.expect
            )
        elif part and part.columns:
            continue
        elif part:
            wrapped = miss.check and miss.check.cause == "wrapped"
            rule = CODE_ALONE if wrapped else prompts.MUST_HOLD.format(title=part.title)
        edits.append(_adding("complaint", rule, f"{count(times, 'draft')} missed: {miss.title}"))
    return edits


async def from_author(
    engine: Engine, best: str, results: list[CaseResult], round: int, tried: list[str]
) -> list[Edit]:
    failed = [r for r in results if r.verdict and r.draft and not r.verdict.passed]
    small = engine.model(engine.session.setup.author).is_small
    if not failed or (small and round):  # a small author's later rules repeat its first
        return []
    room = 200 if small else 800
    shown = [
        {
            "task": one_line(r.case.request[-room:], room),
            "answer": one_line(r.draft.text if r.draft else "", room),
            "complaints": [one_line(m.reason or m.title) for m in r.verdict.misses]
            if r.verdict
            else [],
        }
        for r in in_turn(failed, FEW_FAILURES if small else FAILURES, round)
    ]
    prompt = prompts.RULES.format(
        system=json_lines([best]),
        complaints=json_lines({"missed": m.title, "times": n} for m, _, n in _misses(results)),
        failures=json_lines(shown),
        tried=json_lines(tried),
        most=RULES,
    )
    item = closed(reason=TEXT, rule=TEXT)
    found = await ask_for_list(engine, "rules", item, RULES, prompt, reuse=True)
    whole = (each for each in found[:RULES] if 0 < len(each["rule"]) <= LONGEST_RULE)
    new = (each for each in whole if not any(each["rule"] in summary for summary in tried))
    return [_adding("rule", each["rule"], each["reason"]) for each in new]


def _example(case: Case, answer: str) -> str:
    return prompts.EXAMPLE.format(task=" ".join(case.request.split()), answer=answer)


def is_example(case: Case, system: str) -> bool:
    return prompts.EXAMPLES in system and f"\n\n{_example(case, '')}" in system


def _good_answer(result: CaseResult) -> str:
    """A draft that passed, or else the JSON that the checks expect, or else the reference."""
    if result.draft and result.passing:
        return result.draft.text.strip()
    fields = {}
    for finding in result.verdict.findings if result.verdict else ():
        part = result.verdict and result.verdict.rubric.parts.get(finding.about)
        if isinstance(part, Equals) and part.path:
            if not part.path.isidentifier():
                return ""
            fields[part.path] = part.allowed[0]
    return json.dumps(fields, ensure_ascii=False) if fields else result.case.reference.strip()


def examples(results: list[CaseResult]) -> list[Edit]:
    """Short tasks with good answers: failed ones first, and each kind of answer in turn."""
    kinds = defaultdict(list)
    for result in sorted(results, key=lambda result: result.passing):
        case, answer = result.case, _good_answer(result)
        short = len(example := _example(case, answer)) <= LONGEST_EXAMPLE
        if answer and short and case.task and not case.context:
            kinds[(case.reference or answer).casefold()].append(example)
    mixed = [
        example for turn in itertools.zip_longest(*kinds.values()) for example in turn if example
    ]
    if not (chosen := mixed[: min(EXAMPLES, len(results) // 4)]):
        return []
    reason = "These cases are shown to the author, and are no longer scored."
    rule = "\n\n".join([prompts.EXAMPLES, *chosen])
    return [_adding("examples", rule, reason, f"Add {count(len(chosen), 'example')}")]
