"""The promptfoo assertion that has our critic judge, through the public Python API."""

import json
import re
from typing import Any

from playground.cases.case import Case, messages_json
from playground.exchange.promptfoo.nunjucks import marked
from playground.files.toml import parse_toml
from playground.rubric.rubric import Rubric

SETUP = "Set PROMPTFOO_PYTHON to a Python that has Critique Playground, whose critic judges here."
_CODE = """\
import asyncio, json, pathlib, tempfile
import playground

config, case = context["config"], json.loads(context["test"]["metadata"]["case"])
with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "rubric.toml")
    text = case.pop("rubric", None) or config["rubric"].replace(config["mark"], "")
    path.write_text(text, encoding="utf-8")
    rubric = playground.load_rubric(path)
draft = output if isinstance(output, str) else json.dumps(output)
critic = config["critic"].replace(config["mark"], "")
verdict = asyncio.run(playground.judge(draft, rubric, critic=critic, **case))
if verdict.passed is None:
    return {"pass": False, "score": 0, "reason": "No verdict. " + str(verdict.error)}
reason = " ".join(verdict.violations) or "Passed."
return {"pass": verdict.passed, "score": verdict.score / 10, "reason": reason}
"""


def critic_assertion(rubric: Rubric, critic: str, mark: str) -> dict[str, Any]:
    config = {"critic": marked(critic, mark), "mark": mark}
    config["rubric"] = marked(rubric.text.rstrip("\n"), mark)
    return {"type": "python", "value": _CODE, "config": config}


def case_json(case: Case, rubric: Rubric | None) -> str:
    """The case as `playground.judge` takes it, with its `rubric` if that is not the shared one."""
    given: dict[str, Any] = {"task": case.task}
    given |= {n: text for n in ("context", "reference", "format") if (text := getattr(case, n))}
    if turns := messages_json(case):
        given["messages"] = json.loads(turns)
    columns: dict[str, Any] = {
        name: cell for name, cell in case.columns.items() if name not in given
    }
    columns |= json.loads(case.values or "{}")
    own = parse_toml(case.own_rubric, "A case's own rubric")
    columns |= {key: own[key] for key in ("checks", "criteria", "left_out") if key in own}
    columns |= {"criterion": case.question} if case.question else {}
    if scoring := {key: x for key, x in own.items() if key in ("pass_score", "weights")}:
        columns["scoring"] = scoring
    given |= {"columns": columns} if columns else {}
    given |= {"rubric": rubric.text} if rubric else {}
    # JSON's own escape keeps promptfoo from seeing a variable in it.
    return re.sub(r"\{(?=[{%#])", r"\\u007b", json.dumps(given, ensure_ascii=False, default=str))
