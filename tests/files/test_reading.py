"""Files and their names, as people give them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from playground import limits
from playground.files.reading import read_text
from tests.kit import GOOD, RUBRIC, write


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@example('value = "€5"')
@example("100 °C")
@example("# coding: cp1252\ncafé")
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert read_text(Path(write("a.txt", text)), limits.TEXT) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("sign", ["€5", "£5", "100 °C", "…", "½", "“naïve”"])
def test_a_sign_in_a_rubric_finds_itself_in_a_draft(cli, encoding, sign):
    write("r.toml", f'[[checks]]\ntype = "contains"\nvalue = "{sign}"'.encode(encoding))
    write("a.txt", f"We’re sorry, it’s {sign} at the café.")
    assert cli("judge a.txt --rubric r.toml --no-save").status == 0


@pytest.mark.parametrize(
    "command",
    [
        "",
        "--lesson",
        "judge rubric.toml --rubric",
        "run --rubric rubric.toml --session",
        "run --rubric rubric.toml --output",
        "run --rubric rubric.toml --context",
        "eval --rubric rubric.toml",
        "calibrate",
        "replay",
        "export --to md",
    ],
)
def test_a_name_too_long_for_a_file_is_bad_input(cli, server, command):
    assert (cli(command, "Write a reply " * 30).status, server.requests) == (2, [])


def test_a_home_folder_that_does_not_exist_is_bad_input(cli):
    assert cli("judge rubric.toml --rubric ~nobody-at-all/r.toml").status == 2


def test_output_cannot_replace_a_rubric_that_is_given_by_name(cli):
    os.mkdir("rubrics")
    write("rubrics/mine.toml", RUBRIC)
    assert cli("run --rubric mine --output rubrics/mine.toml").status == 2
    assert Path("rubrics/mine.toml").read_text() == RUBRIC


def test_a_pipe_gets_utf_8_whatever_the_locale():
    command = f"-m playground judge {write('a.txt', GOOD)} --rubric rubric.toml"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "✓ pass" in subprocess.check_output(
        [sys.executable, *command.split()], env=environment, encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("始発のフェリーは何時ですか。", "cp932"), ("plain words, " * 20_000 + "café", "cp1252")],
    ids=["japanese", "late accent"],
)
def test_an_encoding_is_guessed_from_the_whole_file(text, encoding):
    assert read_text(Path(write("a.txt", text.encode(encoding))), limits.TABLE) == text


@pytest.mark.parametrize(("name", "cases"), [("a.jsonl", 1), ("a.NDJSON", 1), ("a.json", 2)])
def test_one_line_of_lists_is_one_case_in_json_lines_and_columns_in_json(cli, name, cases):
    write(name, '{"input": ["Which pier?", "Be brief."], "target": ["North Pier", "Pier 1"]}\n')
    assert cli(f"eval {name} --rubric rubric.toml --no-save --json").json["n"] == cases
