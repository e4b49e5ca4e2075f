"""A promptfoo config as our plain files: a rubric, cases and prompts."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from playground import limits
from playground.cases.assertions import OwnRubric, add_assertions
from playground.cases.columns import USUAL_NAMES
from playground.errors import BadInput
from playground.exchange.imported import Imported
from playground.exchange.promptfoo.project import Project
from playground.exchange.promptfoo.providers import Provider, read_providers
from playground.exchange.promptfoo.reading_prompts import Prompt, chat_in, read_prompts
from playground.exchange.promptfoo.reading_tests import (
    PREFIX,
    SUFFIX,
    Test,
    default_test,
    read_tests,
)
from playground.exchange.promptfoo.variables import column_names, is_plain, renamed
from playground.files.reading import read_text
from playground.rubric.rubric import parse_rubric
from playground.templates import VARIABLE, Variables, cell_text, names_in, render
from playground.text import column_name, encodable, one_line

_KEYS = (
    "description", "prompts", "providers", "targets", "tests", "defaultTest", "assertionTemplates",
    "$schema",
)  # fmt: skip
THRESHOLD = "PROMPTFOO_PASS_RATE_THRESHOLD"
Row = dict[str, Any]


def from_promptfoo(path: Path) -> Imported:
    """Raises BadInput for a file that is no promptfoo config, or has no test that can be read."""
    read_text(path, limits.TABLE)  # for its refusal of a file that is missing or too large
    project = Project(path)
    config = project.data(project.folder / path.name)
    if not (isinstance(config, dict) and {"prompts", "tests"} & set(config)):
        raise BadInput(f"{path} is not a promptfoo config: it has neither prompts nor tests.")
    min_pass_rate = _take_threshold(project, config)
    project.leave_out_keys(config, _KEYS, "the config")
    default = default_test(project, config.get("defaultTest"))
    prompts = _sharing_turns(project, read_prompts(project, config.get("prompts")))
    if not (tests := read_tests(project, config.get("tests"), default)):
        raise BadInput(f"{path} has no test that can be read. {' '.join(project.left_out)}".strip())

    columns = column_names(tests, prompts)
    rows = [{c: test.variables.get(name, "") for name, c in columns.items()} for test in tests]
    prompts = [_with_columns(project, prompt, columns, rows) for prompt in prompts]
    rubrics = [_own_rubric(project, *pair, columns) for pair in zip(tests, rows, strict=True)]
    shared = _take_shared(rubrics)
    prompts = _add_requests(project, prompts, rows)

    name = one_line(cell_text(config.get("description")), 80) or "From promptfoo"
    files = {"rubric.toml": _rubric_file(name, shared), "cases.jsonl": _cases(tests, rows, rubrics)}
    authors = read_providers(project, config.get("providers") or config.get("targets"), "provider")
    critics = read_providers(project, default.get("options", {}).get("provider"), "grader")
    runs = []
    for number, prompt in enumerate(prompts, 1):
        flags = {"template": f"prompt-{number}.txt"}
        files[flags["template"]] = _prompt_file(prompt.template)
        if prompt.system:
            flags["system"] = f"system-{number}.txt"
            files[flags["system"]] = _prompt_file(prompt.system)
        for author in _model_flags("author", authors):
            prefill = {"prefill": prompt.prefill} if prompt.prefill else {}
            runs.append(flags | author | _model_flags("critic", critics[:1])[0] | prefill)
    files = {name: encodable(text) for name, text in files.items()}
    return Imported(files, list(project.left_out), runs, min_pass_rate=min_pass_rate)


def _take_threshold(project: Project, config: dict[str, Any]) -> float | None:
    """Takes it out of `env`, whose other variables are never read."""
    if not isinstance(env := config.get("env"), dict) or THRESHOLD not in env:
        return None
    given = cell_text(env.pop(THRESHOLD)).strip()
    if not env:
        del config["env"]
    if re.fullmatch(r"\d+(\.\d+)?", given) and float(given) <= 100:
        return float(given) / 100
    project.leave_out(f"{THRESHOLD}: it should be a number from 0 to 100")
    return None


def _model_flags(role: str, providers: list[Provider]) -> list[dict[str, str]]:
    """The runs share a session, so each one clears the settings that only the others have."""
    names = dict.fromkeys(name for provider in providers for name in provider.settings)
    return [
        {role: provider.name} | {f"{role}.{n}": provider.settings.get(n, "") for n in names}
        for provider in providers
    ] or [{}]


def _sharing_turns(project: Project, prompts: list[Prompt]) -> list[Prompt]:
    """Earlier turns belong to the cases, so prompts that differ in them must spell them out."""
    if len({prompt.earlier for prompt in prompts}) < 2:
        return prompts
    project.leave_out("a chat's separate turns: the prompts differ in them, so they go as one text")
    spelt = []
    for prompt in prompts:
        turns = [*prompt.earlier, ("user", prompt.template)]
        text = "\n\n".join(f"{role.title()}: {said}" for role, said in turns)
        spelt.append(replace(prompt, template=text, earlier=()) if prompt.earlier else prompt)
    return spelt


def _variables(row: Row) -> Variables:
    values = {name: value for name, value in row.items() if not isinstance(value, str | None)}
    return Variables({name: cell_text(value) for name, value in row.items()}, values)


def _with_columns(
    project: Project, prompt: Prompt, columns: dict[str, str], rows: list[Row]
) -> Prompt:
    """The prompt, rewritten so that we fill it from the columns as promptfoo would."""
    local = re.findall(r"\{%-?\s*(?:for|set|macro)\s([^=%]*?)(?:\bin\b|=|-?%)", prompt.text)
    for name in VARIABLE.findall(re.sub(r"(?s)\{% raw %\}.*?\{% endraw %\}", "", prompt.text)):
        if name.startswith("env."):
            project.leave_out(f"{{{{{name}}}}} in a prompt: write its value there yourself")
        elif name.isidentifier() and name not in (*columns, *re.findall(r"\w+", " ".join(local))):
            project.leave_out(f"{{{{{name}}}}} in a prompt: no test sets it, so it stays empty")
            columns[name] = f"unset_{column_name(name)}"
            for row in rows:
                row[columns[name]] = ""

    def place(found: re.Match[str]) -> str:
        is_list = all(isinstance(row.get(found[1]), list) for row in rows)
        return f'{{{{ {found[1]} | join(",") }}}}' if is_list else found[0]

    def ours(text: str) -> str:
        if "{%" not in text:
            text = re.sub(r"(?s)\{#.*?#\}", "", text)  # we take it for a comment only beside tags
        return VARIABLE.sub(place, renamed(text, columns))

    before, after = (f"{{{{{name}}}}}" if name in columns else "" for name in (PREFIX, SUFFIX))
    earlier = tuple((role, ours(text)) for role, text in prompt.earlier)
    template = before + ours(prompt.template) + after
    return Prompt(template, ours(prompt.system), earlier, ours(prompt.prefill))


def _add_requests(project: Project, prompts: list[Prompt], rows: list[Row]) -> list[Prompt]:
    """Gives each row its task and its earlier turns. Returns the prompts that can be run."""
    usable = []
    for number, prompt in enumerate(prompts, 1):
        try:
            chats = [chat_in(render(prompt.template, _variables(row))) for row in rows]
            for row in rows:
                render(prompt.text, _variables(row))
        except BadInput as error:
            project.leave_out(f"prompt {number} needs fixing before it can run. {error}")
            usable.append(replace(prompt, earlier=()))
            continue
        if not all(chats):
            usable.append(prompt)
        elif len(prompts) > 1:
            project.leave_out(f"prompt {number}, which builds its own turns: import it alone")
        else:  # the template writes the chat itself, so each case keeps the chat that it makes
            for row, chat in zip(rows, chats, strict=True):
                for name in sorted({"task", "context", *USUAL_NAMES["task"]} & set(row)):
                    row[f"var_{name}"] = row.pop(name)
                row["messages"] = chat
            return [Prompt("{{task}}")]
    named = frozenset().union(*(names_in(prompt.template) for prompt in usable))
    for row in rows:
        variables = _variables(row)
        if usable and usable[0].earlier:
            turns = usable[0].earlier
            row["messages"] = [{"role": r, "content": render(text, variables)} for r, text in turns]
        has_task = "task" in row or len(set(row) & set(USUAL_NAMES["task"])) == 1
        if "messages" in row or not has_task:
            row["task"] = _task({n: text for n, text in variables.texts.items() if n in named})
    return usable


def _task(cells: dict[str, str]) -> str:
    """What the critic and the screen show of a case whose variables have names of their own."""
    texts = [text.strip() for text in cells.values()]
    if len(texts) == 1 and texts[0] and is_plain(texts[0]):
        return texts[0]
    return "\n".join(f"{name}: {text}" for name, text in cells.items()) or "(See the prompt.)"


def _own_rubric(project: Project, test: Test, row: Row, columns: dict[str, str]) -> OwnRubric:
    own = OwnRubric()
    add_assertions(own, renamed(test.assertions, columns), _variables(row), test.threshold)
    for what in own.left_out:
        project.leave_out(what)
    if own.scoring and own.lost:
        project.leave_out("a threshold counts only the assertions that were carried over")
    return own


def _take_shared(rubrics: list[OwnRubric]) -> OwnRubric:
    """Moves what every case has into one rubric."""
    shared = OwnRubric()
    for part in [*rubrics[0].checks, *rubrics[0].criteria]:
        lists = [own.criteria if "question" in part else own.checks for own in rubrics]
        if all(part in parts for parts in lists):
            shared.add(part)
            for parts in lists:
                parts.remove(part)
    for key, value in list(rubrics[0].scoring.items()):
        if all(own.scoring.get(key) == value for own in rubrics):
            shared.scoring[key] = value
            for own in rubrics:
                del own.scoring[key]
    return shared


def _rubric_file(name: str, shared: OwnRubric) -> str:
    """Each check and criterion gets a section of its own, as people write them."""
    parts = {"checks": shared.checks, "criteria": shared.criteria}
    head = {"name": name} | ({} if any(parts.values()) else {"per_case": True}) | shared.scoring
    sections = (
        f"[[{key}]]\n{tomli_w.dumps(part, multiline_strings=True)}"
        for key, listed in parts.items()
        for part in listed
    )
    text = encodable("\n".join([tomli_w.dumps(head), *sections]))
    parse_rubric(text, "The config's shared assertions")
    return text


def _cases(tests: list[Test], rows: list[Row], rubrics: list[OwnRubric]) -> str:
    lines = []
    seen: Counter[str] = Counter()
    for number, (test, row, own) in enumerate(zip(tests, rows, rubrics, strict=True), 1):
        name = one_line(test.description, 80) or f"test {number}"
        seen[name] += 1
        parts = {"checks": own.checks, "criteria": own.criteria, "scoring": own.scoring}
        parts["left_out"] = own.lost
        case = {"id": name if seen[name] == 1 else f"{name} ({seen[name]})", **row}
        lines.append(json.dumps(case | {k: x for k, x in parts.items() if x}, ensure_ascii=False))
    return "".join(f"{line}\n" for line in lines)


def _prompt_file(template: str) -> str:
    """A prompt's file is trimmed when it is read, so white space at its ends is marked."""
    return re.sub(r"\A\s+|(?<!\s)\s+\Z", r"{% raw %}\g<0>{% endraw %}", template) + "\n"
