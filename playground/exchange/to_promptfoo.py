"""A session's tasks and its rubric in force as a promptfoo config."""

import itertools
import json
import re
from typing import Any

import yaml

from playground.errors import BadInput
from playground.loop import prompts
from playground.models.config import Config
from playground.models.providers import stored_model
from playground.rubric.checks.base import Check
from playground.rubric.checks.syntax import Json, SyntaxCheck
from playground.rubric.checks.values import Contains, Matches, MaxWords, MinWords
from playground.rubric.rubric import Rubric
from playground.session.records import CaseRecord
from playground.session.session import Session
from playground.templates import render
from playground.text import one_line

_PYTHON_ONLY = re.compile(r"\(\?[aiLmsux-]+[:)]|\(\?[P#>(]|\\[AZ]|[*+?}]\+")


def literal(text: str) -> str:
    """A template that renders to exactly this text, for the value of an assertion.

    promptfoo treats values as Nunjucks, and loads one that starts with file:// or package:.
    """
    text = re.sub(r"\{(?=[{%#])|#(?=\})", lambda brace: f"{{{{ '{brace[0]}' }}}}", text)
    return f"{{{{ '' }}}}{text}" if re.match(r"\s*(file://|package:)", text) else text


def _chat_for(tests: list[dict[str, Any]]) -> str:
    """The prompt. promptfoo does not render its variables, but does load and substitute in them.

    So a mark that no text holds breaks up what it would act on, and the prompt takes it out.
    """
    variables = [test["vars"] for test in tests]
    used = set("".join(text for each in variables for text in each.values()))
    mark = next(c for c in map(chr, itertools.count(ord("¦"))) if c not in used and c.isprintable())
    undo = ""
    for each in variables:
        for name, text in each.items():
            each[name], marks = re.subn(r"(?<=\{)(?=[{%#])|^(?=\s*(file://|package:))", mark, text)
            undo = f" | replace('{mark}', '')" if marks else undo
    turns = {"system": "system", "user": "task"}
    chat = [{"role": role, "content": f"{{{{ {name}{undo} }}}}"} for role, name in turns.items()]
    return json.dumps(chat, ensure_ascii=False)


class _Export:
    def __init__(self, session: Session, config: Config) -> None:
        self.session, self.config, self.rubric = session, config, session.rubric
        self.left_out: dict[str, None] = {}

    def note(self, what: str, applies: object = True) -> None:
        if applies:
            self.left_out[one_line(what)] = None

    def provider(self, role: str) -> Any:
        name = getattr(self.session.setup, role)
        stored = stored_model(name, self.config)
        provider, model = stored.provider, stored.id
        prefix = {"anthropic": "anthropic:messages", "ollama": "ollama:chat"}.get(
            provider, "openai:chat"
        )
        endpoint = self.config.endpoints.get(provider)
        hosted = provider in ("anthropic", "openai", "ollama")
        if not (hosted or endpoint) or not re.fullmatch(r"[\w./:@-]+", model):
            self.note(f"The {role} {name}: put a provider of promptfoo's in place of echo.")
            return "echo"
        if not endpoint:
            return f"{prefix}:{model}"
        # Without a key of its own, promptfoo would send the endpoint OpenAI's.
        key = {"apiKeyEnvar": endpoint.api_key_env} if endpoint.api_key_env else {"apiKey": "none"}
        return {"id": f"{prefix}:{model}", "config": {"apiBaseUrl": endpoint.base_url, **key}}

    def check(self, check: Check, case: CaseRecord) -> dict[str, Any] | None:
        kind = case.format if check.type == "format" else check.type
        negated = "not-" if kind.startswith("not_") else ""
        if isinstance(check, SyntaxCheck):
            self.note(f"allow_fence on the check “{check.title}”.", check.allow_fence)
        if isinstance(check, Json) and check.json_schema:
            return {"type": "is-json", "value": check.json_schema}
        if kind == "json":
            return {"type": "is-json"}
        if isinstance(check, Contains):
            name = "contains" if check.case_sensitive else "icontains"
            return {"type": negated + name, "value": literal(check.value)}
        if isinstance(check, Matches) and not _PYTHON_ONLY.search(check.value):
            return {"type": f"{negated}regex", "value": literal(check.value)}
        if isinstance(check, MaxWords):
            size = (
                "[...output.trim()]" if "chars" in kind else r"output.split(/\s+/).filter(Boolean)"
            )
            sign = ">=" if isinstance(check, MinWords) else "<="
            return {"type": "javascript", "value": f"{size}.length {sign} {check.value}"}
        why = ", whose pattern JavaScript lacks" if isinstance(check, Matches) else f" ({kind})"
        self.note(f"The check “{check.title}”{why}.", kind)
        return None

    def filled(self, template: str, case: CaseRecord, otherwise: str) -> str:
        try:
            return render(template, case.places)
        except BadInput:
            self.note("The author's prompt, for the tasks that lack its columns.")
            return otherwise

    def test(self, case: CaseRecord) -> dict[str, Any]:
        rubric, setup = self.rubric, self.session.setup
        given = (
            ("Task", case.task),
            ("Context", case.context),
            ("Reference answer", case.reference),
        )
        material = "".join(f"\n\n{name}: {text}" for name, text in given if text)
        asked = [
            (f'Pass only if the answer to this is "{c.expect}": {c.question}', c.weight)
            for c in rubric.criteria
        ]
        if rubric.grounded:
            asked.append(("Pass only if the context supports every claim of the output.", 1))
        if rubric.pass_grade is not None:
            levels = "".join(f"\n{grade}: {text}" for grade, text in sorted(rubric.scale.items()))
            asked.append(
                (f"Pass only if the output earns grade {rubric.pass_grade} or more:{levels}", 1)
            )
        checks = [made for check in rubric.checks if (made := self.check(check, case))]
        judged = [
            {"type": "llm-rubric", "value": literal(text + material)}
            | ({"weight": w} if w != 1 else {})
            for text, w in asked
        ]
        own = "{{context}}" in (setup.template + setup.system).replace(" ", "")
        context = (
            prompts.AUTHOR_CONTEXT.format(context=case.context) if case.context and not own else ""
        )
        texts = {
            "system": self.filled(setup.system, case, "") or prompts.AUTHOR,
            "task": context + self.filled(setup.template, case, case.task),
        }
        return {
            "description": one_line(case.name or case.task, 60)
            .replace("{", "(")
            .replace("file://", ""),
            "vars": texts,
            "assert": checks + judged,
        }


def _unmatched(rubric: Rubric) -> dict[str, object]:
    return {
        "pass_score and [weights]: promptfoo passes a test only if every assertion holds.": (
            rubric.pass_score != 10 or rubric.weights.model != rubric.weights.code
        ),
        "Severities.": any(c.severity != "major" for c in rubric.criteria),
        "The advice in `fix`.": any(c.fix for c in rubric.criteria),
        "Vetoes: the grader is called even after a failed check.": rubric.checks
        and rubric.asks_critic,
        "The critic's persona.": rubric.persona,
        "The sign-off.": rubric.sign_off,
        "The scale, which has no pass_grade.": rubric.scale and rubric.pass_grade is None,
        "Revising, and the session's drafts, verdicts and labels.": True,
    }


def to_promptfoo(session: Session, config: Config) -> tuple[str, list[str]]:
    """The config as YAML, and what has no equal there, which its opening comment lists too."""
    export, rubric = _Export(session, config), session.rubric
    cases = [case for each in session.sets("cases") for case in session.of(CaseRecord, each.id)]
    cases = [case for case in (*session.tasks, *cases) if case.task]
    sample = CaseRecord(task=rubric.task, context=rubric.context)
    tests = [export.test(case) for case in cases or [sample]]
    content = {
        "description": one_line(rubric.name).replace("{", "(").replace("file://", ""),
        "prompts": [_chat_for(tests)],
        "providers": [export.provider("author")],
        "defaultTest": {"options": {"provider": export.provider("critic")}},
        "tests": tests,
    }
    export.note("The prefill.", session.setup.prefill)
    for what, applies in _unmatched(rubric).items():
        export.note(what, applies)
    comment = "".join(f"# - {what}\n" for what in export.left_out)
    body = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=100)
    return f"# Not carried over, for want of an equal in promptfoo:\n{comment}{body}", list(
        export.left_out
    )
