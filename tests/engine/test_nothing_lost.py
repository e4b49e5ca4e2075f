"""Nothing that was paid for is lost, or paid for twice."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import playground
from playground import limits, load_session
from playground.session.records import Answer, Call
from tests.benchmarks.processes import PLAYGROUND, Terminal
from tests.kit import GOOD, full_disk, write
from tests.server import Reply, verdict

BATCHES = ["eval rows.csv --author openai:a", "score rows.csv", "calibrate rows.csv"]
FLAGS = "--rubric rubric.toml --session s.toml --jobs 4 --json"


@pytest.fixture(autouse=True)
def rows():
    write("rows.csv", "task,answer,human\n" + "".join(f"T{n},No {n},fail\n" for n in range(100)))


def disk_fills_after(calls, server, monkeypatch):
    sync = os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda f: (sync if len(server.requests) < calls else full_disk)(f)
    )


@pytest.mark.parametrize("command", BATCHES)
def test_a_batch_stops_calling_when_saving_fails(cli, server, monkeypatch, command):
    disk_fills_after(20, server, monkeypatch)
    result = cli(f"{command} {FLAGS}")
    assert (result.status, "No space left" in result.json["error"]) == (3, True)
    assert len(server.requests) <= len(load_session("s.toml").all(Call)) + 4


@pytest.mark.parametrize(("size", "most"), [(20, 0), (90, 40)])
def test_a_session_near_its_limit_calls_no_more_than_it_can_keep(
    cli, server, monkeypatch, size, most
):
    monkeypatch.setattr(limits, "SESSION", limits.Limit("a session", size * limits.KB))
    result = cli(f"calibrate rows.csv {FLAGS} --jobs 2")
    assert (result.status, f"limit of {size} KB" in result.err) == (3, True)
    kept = load_session("s.toml").all(Call) if most else []
    assert len(server.requests) == len(kept) <= most


@pytest.mark.parametrize("command", ["run", "judge a.txt"])
def test_a_result_that_could_not_be_saved_is_printed_and_exits_3(cli, server, monkeypatch, command):
    server.drafts(write("a.txt", GOOD) and GOOD)
    disk_fills_after(2 if command == "run" else 1, server, monkeypatch)
    result = cli(f"{command} --rubric rubric.toml --json")
    assert (result.status, result.json["pass"], "not saved" in result.json["error"]) == (
        3,
        True,
        True,
    )


async def test_the_python_api_hands_back_a_result_that_it_could_not_save(server, monkeypatch):
    disk_fills_after(1, server, monkeypatch)
    with pytest.warns(RuntimeWarning, match="not saved"):
        found = await playground.judge(
            GOOD, playground.load_rubric("rubric.toml"), session="s.toml"
        )
    assert found.passed


def test_a_key_that_is_refused_half_way_exits_3_and_the_report_says_so_first(cli, server):
    server.critic = lambda seen: Reply(verdict(seen), 200 if len(server.requests) == 1 else 401)
    result = cli("calibrate rows.csv --rubric rubric.toml --jobs 1")
    assert (result.status, "No signal" in result.out) == (3, False)
    assert result.out.startswith("! 99 of 100 are unjudged")


@pytest.mark.parametrize(("failing", "warned"), [(10, False), (11, True)])
def test_a_report_warns_from_over_a_tenth_unjudged(cli, server, failing, warned):
    server.critic = lambda s: Reply(verdict(s), 400 if int(s.part("draft")[3:]) < failing else 200)
    result = cli("calibrate rows.csv --rubric rubric.toml")
    assert (result.status, result.out.startswith("!")) == (0, warned)


@pytest.mark.parametrize("header", ["task", "id,task"])
def test_a_case_is_known_by_its_content(cli, server, header):
    def table(*tasks):
        rows = (f"{n},{task}" if "id" in header else task for n, task in enumerate(tasks))
        return write("cases.csv", "\n".join([header, *rows]))

    cli(f"eval {table('A', 'B', 'B')} {FLAGS}")
    assert len(server.calls("author")) == 3
    found = cli(f"eval {table('New', 'B', 'A', 'B')} {FLAGS}").json
    assert [seen.prompt for seen in server.calls("author")[3:]] == ["New"]
    assert ([case["task"] for case in found["cases"]], found["unjudged"]) == (
        ["New", "B", "A", "B"],
        0,
    )


def test_a_renamed_case_is_drafted_again_where_the_prompt_holds_its_id(cli, server):
    for name in "ab":
        write("cases.csv", f"id,task\n{name},Hello")
        cli(f"eval cases.csv {FLAGS} --template", write("t.txt", "{{id}}: {{task}}"))
    assert [seen.prompt for seen in server.calls("author")] == ["a: Hello", "b: Hello"]


SIGNALS = pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
ON_UNIX = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and a pty")


@ON_UNIX
@SIGNALS
def test_a_signal_saves_a_commands_text_so_far(server, heard, name):
    server.drafts(Reply("First half. Other half. ", piece=12, gate=threading.Event()))
    line = "run --rubric rubric.toml --session s.toml"
    with subprocess.Popen([*PLAYGROUND, *line.split()], stderr=subprocess.DEVNULL) as process:
        while not server.requests:
            time.sleep(0.02)
        time.sleep(1.5)  # nothing shows from outside that the first half has been read
        process.send_signal(getattr(signal, name))
    (draft,) = load_session("s.toml").all(Answer)
    assert (process.returncode, draft.ending) == (130, "cancelled")
    assert "First half. ".startswith(draft.text)


@ON_UNIX
@SIGNALS
def test_a_signal_saves_the_apps_typed_task_and_text_and_restores_the_terminal(server, heard, name):
    server.drafts(Reply("Firsthalf.. Other half. ", piece=12, gate=threading.Event()))
    with Terminal(*PLAYGROUND, "--rubric", "rubric.toml", "--session", "s.toml") as terminal:
        assert terminal.until("Revision")
        terminal.press("\x12")
        assert terminal.until("Firsthalf")
        for keys, shown in (("\x10", "Search"), ("Edit the task or", "context")):
            terminal.press(keys)
            assert terminal.until(shown)
        terminal.rest(2)
        terminal.press("\r")
        terminal.rest(1)
        terminal.press("一")
        assert terminal.until("一")
        terminal.process.send_signal(getattr(signal, name))
        assert terminal.until("\x1b[?1049l")
        assert terminal.process.wait(30) == 128 + getattr(signal, name)
    session = load_session("s.toml")
    assert (session.all(Answer)[0].text, "一" in session.tasks[-1].task) == ("Firsthalf.. ", True)


@ON_UNIX
def test_closing_the_terminal_saves_the_typed_task_and_ends_the_app(heard):
    with Terminal(*PLAYGROUND, "--rubric", "rubric.toml", "--session", "s.toml") as terminal:
        assert terminal.until("Revision")
        terminal.press("一")
        assert terminal.until("一")
        os.dup2(os.open(os.devnull, os.O_RDONLY), terminal.fd)
        terminal.process.send_signal(signal.SIGHUP)
        terminal.process.wait(30)
    assert "一" in load_session("s.toml").tasks[-1].task
    assert not list(Path().glob("*.tmp"))
