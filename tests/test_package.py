"""The version, the help, the exported types, the skill, and the API without asyncio."""

import asyncio
import re
import shlex
import signal
import sys
import threading
import typing
from pathlib import Path

import pytest

import playground
from playground.cli.arguments import COMMANDS, FLAGS, parse
from playground.cli.help import FLAG_GROUPS
from tests.conftest import SLOW
from tests.kit import BAD, GOOD, ROOT, write, write_rows
from tests.test_docs import BLOCK

ROWS = [{"task": f"Refuse order {n}.", "answer": GOOD, "human": "pass"} for n in range(2)]
JOBS = ["judge", "run", "score", "evaluate", "calibrate", "align", "improve"]


def test_the_version(cli):
    result = cli("--version")
    assert (result.status, result.out) == (0, f"playground {playground.__version__}\n")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_ends_with_an_example_that_parses(cli, command):
    *_, title, example = cli(f"{command} --help").out.splitlines()
    program, *words = shlex.split(example)
    assert (title, program, parse(words).command) == ("example:", "playground", command)


def test_help_leads_with_every_command_and_says_where_the_skill_is(cli):
    text = cli("--help").out
    assert all(0 < text.find(f"\n  {name} ") < text.find("\n  --") for name in COMMANDS)
    assert Path(re.search(r"  (.*SKILL\.md)", text)[1]).is_file()
    assert set(" ".join(FLAG_GROUPS.values()).split()) <= set(FLAGS)


def test_the_skill_runs_and_names_keys_that_are_printed(cli):
    checked = 0
    for section in (ROOT / "SKILL.md").read_text("utf-8").split("\n## "):
        for language, title, text in BLOCK.findall(section):
            if title:
                write(title, text)
            for _, *words in map(shlex.split, text.splitlines()) if language == "sh" else ():
                assert (result := cli("", *words)).status in (0, 1), result.err
                keys = re.findall(r"`(\w+)`", re.search(r"\nRead ([^.]*)", section)[1])
                assert set(keys) <= set(result.json)
                checked += 1
    assert checked


def test_every_name_is_documented_and_every_result_has_an_exported_type():
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    assert [name for name in playground.__all__ if not re.search(rf"`{name}\b", manual)] == []
    exported = [getattr(playground, name) for name in playground.__all__]
    for name in (*JOBS, "load_rubric", "load_session"):
        assert typing.get_type_hints(getattr(playground, name))["return"] in exported
    assert set(playground.__all__) <= set(dir(playground))


@pytest.mark.parametrize("name", JOBS)
def test_a_plain_call_takes_a_rubrics_path(name, server):
    words = ["blah " * n + "end" for n in range(30)]  # no two are copies
    rows = [
        {"task": f"Refuse {text}.", "answer": f"{[GOOD, BAD][n % 2]} {text}", "human": 1 - n % 2}
        for n, text in enumerate(words if name in ("align", "improve") else words[:2])
    ]
    given = GOOD if name in ("judge", "run") else write_rows("rows.jsonl", rows)
    more = {"author": "claude-haiku-5-5"} if name in ("evaluate", "improve") else {}
    call = getattr(playground, f"{name}_sync")
    with pytest.raises(playground.BadInput, match="nowhere"):
        call(given, rubric="nowhere.toml", **more)
    assert not server.requests
    call(given, rubric=Path("rubric.toml"), session="s.toml", **more)
    assert playground.load_session("s.toml").rubric.name == "Refund"


def test_a_script_may_use_asyncio_and_a_starters_name():
    assert asyncio.run(playground.judge("Not JSON", "json-output")).passed is False


async def test_a_plain_call_works_in_a_notebooks_running_loop():
    assert playground.score_sync(ROWS, "rubric.toml").outcome.passed


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
def test_ctrl_c_stops_a_plain_call_and_keeps_the_session(heard):
    async def author(case):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        await asyncio.sleep(30)
        return GOOD

    with pytest.raises(KeyboardInterrupt):
        playground.run_sync("Refuse.", "rubric.toml", author=author, session="s.toml")
    assert GOOD not in Path("s.toml").read_text("utf-8")


def test_what_is_marked_slow_exists():
    assert all((ROOT / "tests" / name.partition("::")[0]).exists() for name in SLOW)
