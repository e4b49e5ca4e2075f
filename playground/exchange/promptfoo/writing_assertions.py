"""A case's rubric as promptfoo's assertions, which pass and fail the same drafts."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from playground.cases.assertion_types import GRADER_MATERIAL, GRADER_TASK
from playground.cases.assertions import whole_numbers
from playground.cases.case import Case, parse_own_rubric, rubric_for
from playground.critic.questions import judge_prompt
from playground.errors import BadInput
from playground.exchange.promptfoo.nunjucks import Variables, literal
from playground.exchange.promptfoo.writing_checks import Assertion, assertion_for
from playground.rubric.checks.base import Check
from playground.rubric.checks.tools import ToolCheck
from playground.rubric.checks.values import NotMatches, TextCheck, ValueCheck
from playground.rubric.rubric import Criterion, Rubric
from playground.session.verdict import exact

GROUNDED = "Does the context support every claim of the output?"
JUDGED = "Would a judge who follows these instructions give a reply that matches /{pattern}/?\n\n"
Weighted = list[tuple[Assertion, Fraction]]


@dataclass
class AssertionWriter:
    variables: Variables
    cases: list[Case]
    note: Callable[[str], None]

    def __post_init__(self) -> None:
        """promptfoo's grader sees only the assertion and the output, so each carries the task."""
        self.material = ""
        if any(case.messages for case in self.cases):
            self.variables.add("request", [case.request for case in self.cases])
            self.material = "\n\nTask: {{request}}"
        for name in ("task", "context", "reference"):
            if any(getattr(case, name) for case in self.cases) and (
                name != "task" or not self.material
            ):
                self.material += f"\n\n{name.title()}: {{{{{self.variables.place(name)}}}}}"

    def test(self, shared: Rubric, case: Case) -> dict[str, Any]:
        """The test's `assert`, and its `threshold` if it needs one."""
        rubric = rubric_for(shared, case)
        for what in rubric.left_out:
            self.note(f"What an import left out, so promptfoo may pass more: {what}.")
        checks = [(check, made) for check in rubric.checks if (made := self._check(check, case))]
        required = [made for check, made in checks if check.veto]
        by_code = [(made, exact(check.weight)) for check, made in checks if not check.veto]
        by_model, critical = [], []
        own = parse_own_rubric(case.own_rubric).criteria if case.own_rubric else ()
        own += (Criterion(question=case.question),) if case.question else ()
        for criterion in (*shared.criteria, *own):  # their variables are left for promptfoo to fill
            by_model.append((made := self._criterion(criterion, case), exact(criterion.weight)))
            critical += [made] if criterion.severity == "critical" else []
        if rubric.grounded:
            by_model.append((made := self._graded(GROUNDED), Fraction(1)))
            critical.append(made)
        if rubric.pass_grade is not None:
            levels = "".join(f"\n{grade}: {text}" for grade, text in sorted(rubric.scale.items()))
            question = f"Does the output earn grade {rubric.pass_grade} or more?{levels}"
            required.append(self._graded(literal(question)))
        scored = _on_one_scale(rubric, by_code, by_model)
        if rubric.scale_alone or not scored:
            return {"assert": required + critical}
        if rubric.pass_score == 10:
            rest = [made for made in critical if made not in [each for each, _ in scored]]
            weights = {id(made): weight for made, weight in by_code + by_model}
            return {"assert": required + [_weighted(x, weights[id(x)]) for x, _ in scored] + rest}
        whole = whole_numbers([weight for _, weight in scored])
        group = {
            "threshold": float(exact(rubric.pass_score) / 10),
            "assert": [_weighted(x, w) for (x, _), w in zip(scored, whole, strict=True)],
        }
        if not (required or critical):
            return group
        return {"assert": [*required, *critical, {"type": "assert-set", **group}]}

    def _check(self, check: Check, case: Case) -> Assertion | None:
        variable = None
        if isinstance(check, ToolCheck) or check.scope == "conversation":
            self.note(f"The check “{check.title}”, so promptfoo may pass more.")
            return None
        if isinstance(check, ValueCheck):
            if check.value is None or check.problem:
                return None  # the case's cell is blank, so the check is skipped
            if check.column and check.value == case.variables.text(*check.columns):
                variable = self.variables.place(check.column)
        elif check.type == "format" and not case.format:
            return None
        if isinstance(check, TextCheck | NotMatches):
            self.note("Ignoring typography: promptfoo compares quotes, dashes and spaces as typed.")
        if isinstance(check, ValueCheck) and check.column and case.references:
            self.note("Several right answers: promptfoo is given them as one text.")
        if check.allow_fence:
            self.note(f"allow_fence on the check “{check.title}”.")
        try:
            made = assertion_for(check, case.format, variable)
        except ValueError as error:
            self.note(f"The check “{check.title}”: {error}.")
            return None
        if variable and made["type"] != "javascript" and isinstance(made.get("value"), str):
            made["value"] = self.variables.restoring(made["value"])
        return made

    def _criterion(self, criterion: Criterion, case: Case) -> Assertion:
        if criterion.scope == "conversation":
            self.note(f"The scope of “{criterion.title}”: promptfoo judges only the closing text.")
        if not criterion.prompt:
            if criterion.threshold is not None or criterion.draft_only:
                self.note("A criterion's threshold and draft_only. See promptfoo-critic.")
            asked = self.variables.question(f"{criterion.question}\n{criterion.guidance}".strip())
            for example in criterion.examples:
                asked += literal(
                    f"\nExample: {json.dumps(example.model_dump(), ensure_ascii=False)}"
                )
            return self._graded(asked, criterion.expect)
        self.note("A judge prompt as typed: promptfoo's grader wraps it. See promptfoo-critic.")
        try:
            prompt = judge_prompt(criterion.prompt, case, "(the output)")
        except BadInput:
            prompt = criterion.prompt
        question = JUDGED.format(pattern=criterion.yes_pattern) + prompt
        return self._graded(literal(question), criterion.expect)

    def _graded(self, question: str, expect: str = "yes") -> Assertion:
        material = GRADER_MATERIAL + self.material if self.material else ""
        text = GRADER_TASK.format(expect=expect) + question + material
        return {"type": "llm-rubric", "value": self.variables.restoring(text)}


def _on_one_scale(rubric: Rubric, by_code: Weighted, by_model: Weighted) -> Weighted:
    """Each part's share of the score, in which checks and criteria are first averaged apart."""
    if not (by_code and by_model):
        return by_code or by_model
    sides = ((by_code, rubric.weights.code), (by_model, rubric.weights.model))
    shares = []
    for parts, side in sides:
        total = sum(weight for _, weight in parts)
        shares += [(made, exact(side) * weight / total) for made, weight in parts if side]
    return shares


def _weighted(assertion: Assertion, weight: Fraction | int) -> Assertion:
    if weight == 1:
        return assertion
    return assertion | {"weight": int(weight) if weight == int(weight) else float(weight)}
