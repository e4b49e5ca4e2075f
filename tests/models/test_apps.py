"""The user's own app as the author."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import playground
from playground.rubric.rubric import parse_rubric
from playground.session.records import Answer
from tests.kit import GOOD, rows_in, until, write, write_rows
from tests.test_docs import BLOCK, text_of
from tests.tui.driver import started

SORRY = 'name = "Sorry"\ntask = "Refuse."\n[[checks]]\ntype = "contains"\nvalue = "Sorry"\n'
EVAL = "eval cases.csv --rubric sorry.toml --json"
APP = "--author python:app.py:ask"
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
STEPS = [
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "found"},
]


def app(*lines, kind="def"):
    noted = "open('seen.jsonl', 'a').write(json.dumps(case) + '\\n')"
    body = "\n    ".join([noted, *lines])
    write("app.py", f"import json, os, subprocess, sys, time\n{kind} ask(case):\n    {body}\n")


def seen():
    return rows_in(Path("seen.jsonl")) if os.path.exists("seen.jsonl") else []


@pytest.fixture(autouse=True)
def files(server):
    write("sorry.toml", SORRY)
    write("cases.csv", "task\nOne\nTwo\n")
    app("return 'Sorry.'")


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_crash_or_a_hang_costs_one_case_and_printing_none(cli, kind):
    write("config.toml", "timeout = 3")
    write("cases.csv", "task\nprint(1)\n1/0\nos._exit(7)\ntime.sleep(99)\n")
    app("eval(case['task'])", "return 'Sorry.'", kind=kind)
    result = cli(f"{EVAL} {APP}")
    fine, crash, left, hang = result.json["cases"]
    assert (result.status, fine["draft"], len(seen())) == (3, "Sorry.", 4)
    assert "ZeroDivisionError: division by zero" in crash["error"]
    assert "status 7" in left["error"] and "no answer in 3 s" in hang["error"]


@pytest.mark.parametrize(
    ("printed", "draft", "error"),
    [
        ("Sorry.", "Sorry.", ""),
        ('{"say": "Sorry"}', '{"say": "Sorry"}', ""),
        ('{"messages": [{"role": "assistant", "content": "Sorry."}]}', "Sorry.", ""),
        ('debug\n{"messages": [{"role": "assistant", "content": "Sorry."}]}', None, "debug"),
        ('{"messages": []}', None, "text or a list of messages"),
    ],
)
def test_a_command_prints_its_answer(cli, printed, draft, error):
    command = shlex.join([sys.executable, "-c", f"input(); print({printed!r})", ";", "$x"])
    case = cli(f"{EVAL} --author", f"cmd:{command}").json["cases"][0]
    assert case["draft"] == draft and error in (case["error"] or "")


def test_the_app_gets_nothing_that_it_is_judged_by(cli):
    asked = {"role": "user", "content": "Where is it?"}
    messages = [asked, *STEPS, {"role": "assistant", "content": "SECRET answer"}]
    row = {"messages": messages, "gold": "SECRET", "note": "SECRET", "human": "pass", "tier": 2}
    write_rows("c.jsonl", [row | {"outputs": {"text": "SECRET"}, "meta": {"expected": "SECRET"}}])
    cli(f"eval c.jsonl --rubric sorry.toml {APP} --column reference=gold --session s.toml")
    [case] = seen()
    assert "SECRET" not in str(case) and "human" not in case
    assert (case["messages"], case["tier"], case["system"]) == ([asked], 2, "")
    session = playground.load_session("s.toml")
    assert len(session.case_of(session.all(Answer)[-1]).messages) == 1


def test_messages_become_steps_and_a_revision_sees_them(cli):
    reply = "{'role': 'assistant', 'content': 'Sorry.' if case['messages'][1:] else 'No.'}"
    app(f"return case['messages'] + {STEPS} + [{reply}]")
    assert cli(f"run --rubric sorry.toml {APP} --session s.toml").status == 0
    last = playground.load_session("s.toml").all(Answer)[-1]
    assert (last.text, len(last.steps), last.steps[0].tool_calls[0].name) == ("Sorry.", 2, "find")
    assert [turn["role"] for turn in seen()[1]["messages"]][-3:] == ["tool", "assistant", "user"]


def test_jobs_holds(cli):
    app("os.mkdir('busy'); time.sleep(0.3); os.rmdir('busy')", "return 'Sorry.'")
    assert cli(f"{EVAL} {APP} --jobs 1").status == 0


@pytest.mark.parametrize("critic", ["python:app.py:ask", "jury:openai:a,cmd:true"])
def test_an_app_is_no_critic(cli, critic):
    result = cli(f"{EVAL} --critic {critic}")
    assert result.status == 2 and "not the critic" in result.err


def test_only_the_user_starts_an_app(cli):
    write("base.json", cli(f"{EVAL} {APP} --session s.toml").out)
    os.remove("seen.jsonl")
    for command in (EVAL, "run"):
        result = cli(f"{command} --session s.toml")
        assert result.status == 2 and "name it yourself" in result.err
    for baseline in ("s.toml", "base.json"):
        assert cli(f"{EVAL} --author openai:a --baseline {baseline}").status in (0, 1)
    write("p.yaml", "prompts: [Hi]\nproviders: ['python:app.py:ask']\ntests: [{vars: {a: b}}]")
    assert "--author python:" not in str(cli("import p.yaml"))
    lesson = playground.files.reading.shipped("lessons")["1-yes-or-no"].read_text("utf-8")
    write("lesson.toml", f'author = "python:app.py:ask"\n{lesson}')
    assert "author" in cli("--lesson lesson.toml").err
    assert not seen()
    write("config.toml", 'author = "python:app.py:ask"')
    assert cli(f"{EVAL} --session s.toml").status == 0 and seen()


async def test_in_the_three_panes_a_sessions_app_runs_once_it_is_typed():
    await playground.run(None, parse_rubric(SORRY), author="python:app.py:ask", session="s.toml")
    os.remove("seen.jsonl")
    app("print('noise')", "return 'Sorry, revised.' if case['messages'][1:] else 'No.'")
    async with started("s.toml") as user:
        await user.press("ctrl+r")
        assert not seen() and "name it yourself" in user.session.all(Answer)[-1].error
        await user.press("escape")
        await user.answer("Swap the author", "python:app.py:ask")
        await user.press("ctrl+r")
        await user.sees("Sorry, revised.")


def test_a_gate_sees_an_app_that_has_changed(cli):
    write("base.json", cli(f"{EVAL} {APP} --session s.toml").out)
    app("return 'No.'")
    result = cli(f"{EVAL} {APP} --session s.toml --baseline base.json")
    assert (result.status, result.json["reused_drafts"]) == (1, 0)


def test_a_baseline_is_judged_again_with_its_tool_calls(cli):
    app(f"return {STEPS} + [{{'role': 'assistant', 'content': 'Sorry.'}}]")
    write("base.json", cli(f"{EVAL} {APP}").out)
    write("sorry.toml", SORRY.replace("Sorry", "Sorr"))
    assert cli(f"{EVAL} {APP} --session s.toml --baseline base.json").status == 0
    earlier, *_, now = playground.load_session("s.toml").all(Answer)
    assert earlier.origin == "pasted" and earlier.steps == now.steps != ()


def test_a_matrix_of_apps(cli):
    write("other.py", "def ask(case): return 'No.'")
    runs = cli(f"{EVAL} {APP} --author python:other.py:ask").json["runs"]
    assert [run["pass_rate"] for run in runs] == [1, 0]


@pytest.mark.parametrize(
    ("author", "setting", "reused"),
    [("lab:a", "", 0), ("lab:a", "reuse = true", 2), ("openai:a", "", 2), ("ollama:a", "", 2)],
)
def test_an_endpoints_drafts_are_reused_only_if_it_says_so(cli, server, author, setting, reused):
    write("config.toml", f'[endpoints.lab]\nbase_url = "{server.url}/v1"\n{setting}')
    line = f"eval cases.csv --rubric sorry.toml --author {author} --session s.toml"
    assert cli(f"{line} --json").json["reused_drafts"] == 0
    assert f"{reused} of 2 drafts reused" in cli(line).out
    assert len(server.requests) == 4 - reused


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux adopts a process that has left")
async def test_a_killed_run_leaves_no_process_and_is_resumed_once():
    sleeper = "subprocess.Popen(['sleep', '99'], start_new_session=True).pid"
    hang = f"open('pids', 'w').write(str([os.getpid(), {sleeper}])); time.sleep(99)"
    app(f"if case['task'] == 'Two': {hang}", "return 'Sorry.'")
    line = [sys.executable, "-m", "playground", *f"{EVAL} {APP} --jobs 1 --session s.toml".split()]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        try:
            await until(lambda: os.path.exists("pids") and os.path.getsize("pids"))
        finally:
            process.kill()
    pids = json.loads(Path("pids").read_text())
    await until(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in pids))
    app("return 'Sorry.'")
    for reused in (1, 0):
        run = await playground.evaluate("cases.csv", author="python:app.py:ask", session="s.toml")
        assert (run.reused, run.pass_rate) == (reused, 1)


async def test_a_function_in_the_api():
    def plain(case):
        return "Sorry." if case["task"] == "One" else sys.exit("broken")

    async def later(case):
        await asyncio.sleep(0)
        return plain(case)

    for author in (plain, later):
        run = await playground.evaluate("cases.csv", parse_rubric(SORRY), author=author)
        assert run.cases[0].verdict.passed and "broken" in run.cases[1].error
    assert (await playground.run("One", parse_rubric(SORRY), author=later)).passed


def test_the_manual_wraps_an_http_service(cli):
    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"answer": f"{asked['question']}: {GOOD}"}).encode())

    (_, name, code), (_, _, command) = BLOCK.findall(text_of("your-app"))
    with HTTPServer(("127.0.0.1", 0), Service) as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        write(name, code.replace("localhost:8000", f"127.0.0.1:{service.server_port}"))
        cases = cli(f"{command.removeprefix('playground')} --json").json["cases"]
        service.shutdown()
    assert [case["draft"] for case in cases] == [f"One: {GOOD}", f"Two: {GOOD}"]
