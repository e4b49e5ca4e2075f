"""A session's cases, its author's prompt and its current rubric as a promptfoo config."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import yaml

from playground.cases.case import Case, parse_own_rubric
from playground.exchange.promptfoo import our_critic
from playground.exchange.promptfoo.nunjucks import Variables, marked, unused_mark
from playground.exchange.promptfoo.providers import provider_for
from playground.exchange.promptfoo.writing_assertions import AssertionWriter
from playground.exchange.promptfoo.writing_prompt import chat_prompt
from playground.models.config import Config
from playground.models.providers import stored_model
from playground.models.settings import settings_words
from playground.rubric.checks.tools import ToolCheck
from playground.rubric.points import CLAIMS
from playground.rubric.rubric import NO_RUBRIC, PER_CASE, Rubric, parse_rubric
from playground.session.records import Answer, CaseRecord, Label
from playground.session.session import Session
from playground.session.used_columns import with_used_columns
from playground.sets.members import answers_of, current_sets
from playground.test_sets.evaluation import prompts_tried
from playground.text import one_line


@dataclass(frozen=True)
class _Item:
    """What becomes one test."""

    case: Case
    name: str
    answer: str | None = None  # a rated answer, which is judged in place of a new one
    human: float | None = None
    rubric: Rubric | None = None  # for a row that brings a question of its own


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]
    """Writes each text of several lines as a block, and repeats a value instead of an alias."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> Any:
        if tag.endswith(":str") and value[:1] in set("0123456789+-."):
            style = "'"  # promptfoo's YAML would read 1e3 or 09 as a number
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def to_promptfoo(
    session: Session, config: Config, *, our_judge: bool = False
) -> tuple[str, list[str]]:
    """The config as YAML, and what has no equal there, which its opening comment lists too.

    With `our_judge`, promptfoo calls our critic instead of its own assertions and grader.
    """
    rubric, setup = session.rubric, session.setup
    notes: dict[str, None] = {}

    def note(what: str) -> None:
        notes[one_line(what)] = None

    def provider(role: str) -> object:
        name = getattr(setup, role)
        if not (found := provider_for(name, getattr(setup, f"{role}_settings"), config)):
            note(f"The {role} {name}: put a provider of promptfoo's in place of echo.")
        return found or "echo"

    trimmed = with_used_columns(session)
    items = [replace(x, case=trimmed(x.case)) for x in (*_cases(session), *_rated(session))]
    items = items or [_Item(Case(task=rubric.task, context=rubric.context), rubric.task)]
    cases = [item.case for item in items]
    mark = unused_mark([repr(items), repr(setup), rubric.text])
    variables = Variables(cases, mark)
    prompt = chat_prompt(setup, stored_model(setup.author, config), cases, variables, note)
    tests = [_test(item, variables.of(n), mark) for n, item in enumerate(items)]
    if our_judge:
        default = {"assert": [our_critic.critic_assertion(rubric, setup.critic, mark)]}
        for item, test in zip(items, tests, strict=True):
            test.setdefault("metadata", {})["case"] = our_critic.case_json(item.case, item.rubric)
        options = {}
    else:
        writer = AssertionWriter(variables, cases, note)
        for item, test in zip(items, tests, strict=True):
            test |= writer.test(item.rubric or rubric, item.case)
        default = _take_shared(tests)
        options = {"provider": provider("critic")} if "llm-rubric" in repr([default, tests]) else {}
    if any(isinstance(value, list) for test in tests for value in test["vars"].values()):
        options["disableVarExpansion"] = True  # a list is one value, not a test for each item
    content = {
        "description": _label(rubric.name),
        "prompts": [prompt],
        "providers": [provider("author")],
        "defaultTest": default | ({"options": options} if options else {}),
        "tests": tests,
    }
    for what in _other_runs(session):
        note(what)
    if any(turn.images for case in cases for turn in case.messages):
        note("Images: the prompt has the word [Image] in their place.")
    notes |= {what: None for what, applies in _unmatched(session, our_judge).items() if applies}
    comments = [our_critic.SETUP] if our_judge else []
    comments += ["Not carried over, for want of an equal in promptfoo:", *(f"- {n}" for n in notes)]
    body = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return "".join(f"# {line}\n" for line in comments) + body, list(notes)


def _other_runs(session: Session) -> Iterator[str]:
    """The authors and prompts that have drafted on a test set, beside the current ones."""
    now = session.setup
    advice = "To export it, run it last."
    tried = [s for each in session.sets(logged=False) for s in prompts_tried(session, each)]
    prompts = dict.fromkeys((s.system, s.template, s.prefill) for s in tried)
    for number, prompt in enumerate(prompts, 1):
        if prompt != (now.system, now.template, now.prefill):
            words = one_line(" / ".join(filter(None, prompt)), 80)
            yield f"Prompt {number} of {len(prompts)}, “{words}”. {advice}"
    for setup in tried:
        author = setup.author, settings_words(setup.author_settings)
        if author != (now.author, settings_words(now.author_settings)):
            yield f"The provider {' with '.join(filter(None, author))}. {advice}"


def _cases(session: Session) -> Iterator[_Item]:
    """The user's tasks, and each case of the test sets once, under its latest name."""
    sets = session.sets(logged=False)
    replaced = {id for each in sets for id in each.replaces}
    cases = {case.id: case for case in session.tasks if case.request}
    for each in sets:
        if each.id not in replaced:
            cases |= {session.original(case.id): case for case in session.of(CaseRecord, each.id)}
    return (_Item(case, case.name or case.task) for case in cases.values())


def _logged(session: Session) -> list[Answer]:
    sets = [each.id for each in current_sets(session)]
    answers = answers_of(session, sets) if sets else []
    return [each for answer in answers for each in session.pair_of(answer) or [answer]]


def _rated(session: Session) -> Iterator[_Item]:
    """Each logged answer. The two answers of a pair are a test each."""
    for answer in (each for each in _logged(session) if each.has_text):
        case, own = session.case_of(answer), session.own_point(answer)
        whole = (x for x in session.of(Label, answer.id) if x.imported and not x.about.is_criterion)
        yield _Item(
            replace(case, messages=case.turns + answer.steps) if answer.steps else case,
            f"{session.name_of(answer)} {answer.slot}".rstrip(),
            answer.text,
            None if answer.slot else next((label.value for label in whole), None),
            parse_rubric(NO_RUBRIC if own == CLAIMS else PER_CASE)
            if own and not answer.slot
            else None,
        )


def _label(text: str) -> str:
    return one_line(text, 60).replace("{", "(").replace("file://", "file: //")


def _test(item: _Item, variables: dict[str, Any], mark: str) -> dict[str, Any]:
    test: dict[str, Any] = {"description": _label(item.name), "vars": variables}
    if item.answer is not None:
        # For an empty answer, promptfoo would call the author.
        test["providerOutput"] = marked(item.answer, mark) or mark
        if test["providerOutput"] != item.answer:
            test["options"] = {"transform": f"output.replaceAll('{mark}', '')"}
    if item.human is not None:
        test["metadata"] = {"human": item.human}
    return test


def _take_shared(tests: list[dict[str, Any]]) -> dict[str, Any]:
    """Moves what every test has into `defaultTest`."""
    default: dict[str, Any] = {"assert": []}
    if len({test.get("threshold") for test in tests}) == 1 and "threshold" in tests[0]:
        default["threshold"] = tests[0]["threshold"]
    for assertion in list(tests[0]["assert"]):
        if all(assertion in test["assert"] for test in tests):
            default["assert"].append(assertion)
            for test in tests:
                test["assert"].remove(assertion)
    for test in tests:
        if "threshold" in default:
            del test["threshold"]
        if not test["assert"]:
            del test["assert"]
    return default


def _unmatched(session: Session, our_judge: bool) -> dict[str, object]:
    rubric, setup = session.rubric, session.setup
    logged = _logged(session)
    settings = (setup.author_settings, setup.critic_settings)
    either_way = {
        "The prefill.": setup.prefill,
        "The models' effort.": any(each and each.effort for each in settings),
        "The critic's settings.": our_judge and setup.critic_settings,
        "The sign-off.": rubric.sign_off,
        "Rated rows that have no answer.": any(not each.has_text for each in logged),
        "Which answer of a pair is better: each is judged alone.": any(
            each.slot for each in logged
        ),
        "Revising, and the session's drafts, verdicts and labels.": True,
    }
    if our_judge:
        cases = session.all(CaseRecord)
        own = (parse_own_rubric(case.own_rubric) for case in cases if case.own_rubric)
        on_tools = any(isinstance(c, ToolCheck) for each in (rubric, *own) for c in each.checks)
        unseen = (
            "The calls of promptfoo's provider: tool checks see only those in a test's messages."
        )
        return {unseen: on_tools} | either_way
    vetoes = any(check.veto for check in rubric.checks)
    return {
        "The critic itself: promptfoo's grader has another prompt, so a calibration does not hold "
        "for it. The form promptfoo-critic keeps ours.": rubric.asks_critic,
        "Severities.": any(c.severity == "minor" for c in rubric.criteria),
        "The advice in `fix`.": any(c.fix for c in rubric.criteria),
        "Vetoes: the grader is called even after a failed check.": vetoes and rubric.asks_critic,
        "The critic's persona.": rubric.persona,
        "The scale, which has no pass_grade.": rubric.scale and rubric.pass_grade is None,
    } | either_way
