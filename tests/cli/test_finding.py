"""Earlier work is found by its content, whatever the folder, the flags or the default models."""

import asyncio
import shutil
from pathlib import Path

import pytest

from playground import load_session
from playground.cli import app, rate
from playground.cli.arguments import parse
from playground.engine import provider_batches
from playground.review.opening import add_set
from playground.rubric.points import PASS
from playground.session.records import Label, Rater
from playground.sets.adding import read_sources
from playground.sets.members import answers_of
from tests.kit import BAD, BOTH_SDKS, GOOD, KEYS, write

R = "--rubric rubric.toml"


@pytest.fixture(autouse=True)
def scene(monkeypatch):
    monkeypatch.setattr(provider_batches, "GATHER", 0.2)
    monkeypatch.setattr(provider_batches, "FIRST_POLL", 0.005)
    Path("data").mkdir()
    write("data/rows.csv", f'task,answer,human\nA,"{GOOD}",1\nB,{BAD},0\n')
    write("data/cases.csv", "task\nA\nB\n")
    write("data/log.csv", f'task,answer\nA,"{GOOD}"\nB,{BAD}\n')


def leave_waiting(cli, server, line):
    made = len(server.batches.made)
    server.batches.before = lambda step: len(server.batches.made) > made
    assert cli(f"{line} --batch").status == 3
    server.batches.before = lambda step: False


def rename_project(monkeypatch):
    Path("renamed").mkdir()
    for name in ("data", "sessions", "rubric.toml"):
        shutil.move(name, "renamed")
    monkeypatch.chdir("renamed")


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize(("command", "flag"), [("score", "--batch"), ("calibrate", "")])
def test_a_batch_is_found_after_its_files_are_renamed(
    cli, server, monkeypatch, model, command, flag
):
    leave_waiting(cli, server, f"{command} data/rows.csv {R} --critic {model}")
    rename_project(monkeypatch)
    Path("data/rows.csv").rename("moved.csv")
    assert cli(f"{command} moved.csv {R} --critic {model} {flag}").status in (0, 1)
    assert len(server.requests) == 2


def test_a_batch_is_found_without_the_default_author_and_under_an_older_name(cli, server):
    cli(f"run {R} --session plain.toml")
    author, line = load_session("plain.toml").setup.author, f"eval data/cases.csv {R}"
    server.requests.clear()
    leave_waiting(cli, server, f"{line} --author {author}")
    next(Path("sessions").glob("*.toml")).rename("sessions/eval-0123abcd.toml")
    cli(line)
    assert len(server.calls("author")) == 2
    cli(line)  # nothing waits now, so this is a new run
    assert len(server.calls("author")) == 4


def test_of_two_waiting_sessions_the_one_with_the_same_prompt_is_taken(cli, server):
    line = f"eval data/cases.csv {R}"
    leave_waiting(cli, server, f"{line} --session sessions/eval-00000000.toml")
    system = f"--system {write('system.txt', 'Be terse.')}"
    leave_waiting(cli, server, f"{line} {system} --session sessions/eval-11111111.toml")
    assert "eval-11111111.toml also waits" in cli(line).err
    assert len(server.calls("author")) == 4


def test_a_flag_that_is_left_out_is_not_inherited(cli, server):
    line = f"eval data/cases.csv {R}"
    system = f"--system {write('system.txt', 'Be terse.')}"
    leave_waiting(cli, server, f"{line} {system} --author openai:gpt-5-mini")
    assert "openai:gpt-5-mini is still waiting" in cli(f"{line} --batch").err
    last = server.calls("author")[-1]
    assert last.model.startswith("claude") and "terse" not in str(last.body)


def test_rate_keeps_its_raters_in_a_shell_with_no_key(cli, monkeypatch):
    raters = []

    async def join(room, address, host):
        raters.append(len(room.opened.session.all(Rater)))
        room.opened.add(Rater(name=f"Sam {len(raters)}", digest="0"))

    monkeypatch.setattr(rate, "_announce", join)
    cli("rate data/log.csv")
    for name in KEYS:
        monkeypatch.delenv(name)
    rename_project(monkeypatch)
    cli("rate data/log.csv")
    assert raters == [0, 1]


async def labels_in_app(log, add=False):
    engine = app.build(parse([log])).engine
    session = engine.session
    answers = answers_of(session, [add_set(engine, read_sources([Path(log)])[0]).id])
    if add:
        engine.add(Label(answer=answers[0].id, about=PASS, rubric=session.version, value=1))
    engine.save()
    await engine.close()
    return [len(session.labels(answer)) for answer in answers]


async def test_the_app_keeps_the_labels_of_a_log_that_moves_and_grows(monkeypatch):
    await labels_in_app("data/log.csv", add=True)
    rename_project(monkeypatch)
    assert await labels_in_app("data/log.csv") == [1, 0]
    write("data/log.csv", Path("data/log.csv").read_text() + "C,No.\n")
    assert await labels_in_app("data/log.csv") == [1, 0, 0]
    Path("data").rename("logs")
    write("logs/log.csv", Path("logs/log.csv").read_text() + "D,Yes.\n")
    assert await labels_in_app("logs/log.csv") == [1, 0, 0, 0]
    assert await labels_in_app(write("log.csv", "task,answer\nE,Other.\n")) == [0]
    assert len(list(Path("sessions").glob("*.toml"))) == 2


def test_a_command_points_to_the_ratings_that_were_made_in_the_app(cli):
    asyncio.run(labels_in_app("data/log.csv", add=True))
    (path,) = Path("sessions").glob("*.toml")
    assert f"add --session {path}" in cli(f"calibrate data/log.csv {R}").err
    assert cli(f"calibrate data/log.csv {R} --session {path} --json").json["n"] == 1
