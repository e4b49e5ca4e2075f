"""Session format 2: it only grows, holds a long text once, and survives being cut off."""

import os
import tomllib
from pathlib import Path

import pytest

from playground import BadInput, limits, load_session
from playground.session.records import KINDS, Call, Collection
from tests.kit import BAD, GOOD, SAMPLES, full_disk, write

LONG = " ".join(f"word{n}" for n in range(200))
JUDGE = "judge a.txt --session s.toml"


@pytest.fixture
def saved(cli):
    write("rubric.toml", 'criteria = ["Does it say sorry?", "Does it offer credit?"]')
    write("a.txt", f"{LONG}\n\nat = 2026-01-01 00:00:00+00:00\n[[call]]\n")
    cli(f"{JUDGE} --rubric rubric.toml")
    return Path("s.toml")


def test_a_save_appends_to_the_same_file(cli, saved):
    before, inode = saved.read_bytes(), saved.stat().st_ino
    cli(f"{JUDGE} --fresh")
    assert saved.read_bytes().startswith(before)
    assert (saved.stat().st_ino, saved.stat().st_size > len(before)) == (inode, True)
    assert tomllib.loads(saved.read_text())["format"] == 3


@pytest.mark.parametrize("template", ["{{task}}", "Sum up ({{context}}) and {{task}}"])
def test_a_long_text_is_stored_once_and_each_prompt_is_as_it_was_sent(cli, server, template):
    write("rubric.toml", 'criteria = ["Does it say sorry?"]')
    server.author = lambda seen: f"Try {len(server.requests)}. " + LONG.replace("word", "draft")
    flags = f"--context {write('c.txt', LONG)} --template {write('t.txt', template)}"
    for _ in range(2):
        cli(f"run Answer. --rubric rubric.toml --session s.toml {flags}")
    text, calls = Path("s.toml").read_text(), load_session("s.toml").all(Call)
    assert (text.count("word77 "), text.count("draft77 ")) == (1, 6)
    assert text.count("Whatever stands between the tags") == 1
    stored = [[("system", c.system), *((m.role, m.text) for m in c.messages)] for c in calls]
    assert stored == [seen.turns for seen in server.requests]


def test_a_file_cut_at_any_byte_opens_with_all_its_whole_records(saved, caplog):
    data, whole = saved.read_bytes(), load_session(saved).records
    for end in range(data.index(b"\n[[case]]"), len(data), 7):
        caplog.clear()
        records = load_session(write("cut.toml", data[:end])).records
        assert records == whole[: len(records)]
        assert len(records) >= data[:end].count(b"+00:00\n\n[[")
        if not data[:end].rstrip().endswith(b"+00:00"):
            assert "cut off while it was being saved" in caplog.text


@pytest.mark.parametrize("tail", [b"", b"\0" * 4096])
def test_a_torn_record_is_left_by_reading_and_set_aside_by_the_next_write(cli, saved, tail):
    write("s.toml", torn := saved.read_bytes()[:-40] + tail)
    assert "is set aside" in cli("export s.toml --to md").err
    assert saved.read_bytes() == torn
    assert "s.toml.torn" in cli(JUDGE).err
    assert torn.endswith(Path("s.toml.torn").read_bytes())
    assert "set aside" not in cli(JUDGE).err


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data.replace(b"[[answer]]", b"[[draft]"),
        lambda data: data.replace(b"number = 1", b"number = 9"),
        lambda data: data.replace(b"join = [1]", b"join = [99]"),
        lambda data: data.replace(b"join = [1]", b"join = [[]]"),
        lambda data: data[:900] + b"\0" * 50 + data[950:],
        lambda data: data + b"not a record",
    ],
)
def test_damage_anywhere_else_is_refused_and_left(cli, saved, damage):
    write("s.toml", damaged := damage(saved.read_bytes()))
    result = cli(JUDGE)
    assert (result.status, "damaged" in result.err, saved.read_bytes()) == (2, True, damaged)


def test_a_file_that_git_gave_windows_line_ends_opens_and_goes_on(cli, saved):
    records = load_session(saved).records
    write("s.toml", saved.read_bytes().replace(b"\n", b"\r\n"))
    cli(JUDGE)
    assert load_session(saved).records[: len(records)] == records


def test_a_small_file_cannot_unfold_into_huge_prompts(saved, monkeypatch):
    monkeypatch.setattr(limits, "PROMPTS", limits.Limit("prompts", limits.MB))
    write("s.toml", saved.read_bytes().replace(b"join = [1]", b"join = [%s]" % (b"1," * 9000)))
    with pytest.raises(BadInput, match="limit of 1 MB"):
        load_session(saved)


@pytest.mark.parametrize("command", ["calibrate a.csv", "eval a.csv --author openai:a"])
def test_a_set_that_was_cut_off_half_way_is_not_taken_for_the_whole(cli, command):
    write("a.csv", "task,answer,human\n" + "".join(f"T{n},A{n},fail\n" for n in range(6)))
    cli(line := f"{command} --rubric rubric.toml --session s.toml --json")
    write("s.toml", Path("s.toml").read_bytes().partition(b'"T3"')[0])
    assert cli(line).json["n"] == 6
    session = load_session("s.toml")
    assert (len(session.all(Collection)), len(session.sets())) == (
        2,
        1,
    )


def test_the_first_write_migrates_format_1_and_keeps_the_old_file(cli):
    path = Path(write("s.toml", old := (SAMPLES / "corrected-1.toml").read_bytes()))
    path.chmod(0o644)
    records = load_session(path).records
    assert "s.toml.format-1" in cli("judge --session s.toml", write("a.txt", GOOD)).err
    kept = Path("s.toml.format-1")
    assert (kept.read_bytes(), kept.stat().st_mode, b"format = 3" in path.read_bytes()) == (
        old,
        path.stat().st_mode,
        True,
    )
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600
    assert load_session(path).records[: len(records)] == records


def test_a_migration_that_fails_leaves_the_old_file_and_calls_nothing(cli, server, monkeypatch):
    write("s.toml", old := (SAMPLES / "run-1.toml").read_bytes())
    monkeypatch.setattr("os.fsync", full_disk)
    result = cli("judge --session s.toml", write("a.txt", BAD + "!"))
    assert (result.status, Path("s.toml").read_bytes(), server.requests) == (3, old, [])


def test_the_frozen_sample_of_format_3_holds_every_kind_of_record():
    session = load_session(SAMPLES / "session-3.toml")
    assert set(map(type, session.records)) >= set(KINDS.values())
    assert (session.rubric.name, session.setup.system) == ("Refund", "")  # no candidate is in force
    assert session.unapplied_edit == "half an edit"
