"""Bringing a judge prompt or a promptfoo project into the app."""

import json
from pathlib import Path

from tests.exchange.test_judge_prompt import JUDGE
from tests.kit import BAD, GOOD, write
from tests.tui.driver import started

CONFIG = """
prompts: ["Refuse {{what}}."]
providers: ["openai:gpt-5-mini"]
tests:
  - vars: {what: a refund}
    assert:
      - {type: icontains, value: refund}
      - {type: javascript, value: "output.length < 9"}
"""


async def test_a_pasted_judge_prompt_is_split_and_compared(server):
    split = json.dumps({"criteria": [{"question": "Does it offer credit?", "expect": "yes"}]})
    server.author = lambda seen: split if "List what it requires" in seen.prompt else "PASS"
    write("r.csv", f'task,answer,human\nRefuse.,"{GOOD}",up\nRefuse.,{BAD},down')
    async with started() as user:
        await user.press("escape")
        await user.answer("Paste a rubric", JUDGE, "ctrl+s")
        await user.press("down", "enter", "ctrl+s", "ctrl+s")
        await user.open("r.csv")
        await user.press("ctrl+r")
        await user.do("Compare")
        await user.press("enter")
        await user.sees("Against v2")
        await user.reads("from 50% to 100%")


async def test_a_promptfoo_project_is_imported_mended_and_exported(server):
    write("promptfooconfig.yaml", CONFIG)
    async with started() as user:
        await user.do("Import a file")
        await user.press("enter", "enter")
        await user.sees("left out", "javascript")
        await user.press("escape", "ctrl+r")
        await user.sees("It cannot pass")
        await user.answer("Edit the author's template", "Kindly refuse {{what}}.", "ctrl+s")
        await user.do("Export the session")
        await user.press("down", "down", "enter")
        await user.type("again.yaml")
        await user.press("enter")
    assert (server.requests[0].model, server.requests[0].prompt) == (
        "gpt-5-mini",
        "Refuse a refund.",
    )
    assert "Kindly refuse {{" in Path("again.yaml").read_text()
    assert Path("imported/cases.jsonl").exists()
