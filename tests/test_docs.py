"""The manual's examples run, and its keys, flags and links are the product's."""

import json
import re
import shlex
from itertools import groupby, pairwise
from pathlib import Path

import pytest

from playground import load_rubric
from playground.cli import app, replay
from playground.cli.arguments import FLAGS, parse
from playground.files.reading import shipped
from playground.models.config import load_config
from playground.session.records import KINDS
from playground.tui.answers.screen import AnswersScreen
from playground.tui.main.screen import MainScreen
from playground.tui.replay.screen import ReplayScreen
from playground.tui.room.screen import RoomScreen
from playground.tui.tuning.screen import TuningScreen
from tests.kit import GOOD, ROOT, write

PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
SHELL = {"&&", "|", ";", ">", ">>", "<"}
NEEDS_MORE = re.compile(r"local\b|python:|cmd:")  # a downloaded model, or the reader's own app
WRITTEN = {"--output", "--session", "--save-baseline", "--junit", "--markdown"}
FILE = re.compile(r"\.[a-z]+$|/$")
ROW = '"{task}","{answer}",{human}'


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def commands_in(block):
    """The arguments of each `playground` command in a block, up to a pipe or a redirection."""
    for line in block.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for between, words in groupby(lexer, lambda word: word in SHELL):
            program, *arguments = words
            if not between and Path(program).name == "playground":
                yield arguments


def run(words, cli):
    """Runs a command against the scripted server. The app is built, and not shown."""
    args = parse(words)
    if not args.command or (args.command == "replay" and args.opened):
        engine = (replay if args.command else app).build(args).engine
        assert engine.session.records
        if engine.file:
            engine.file.release()
    else:
        assert (result := cli("", *words)).status in (0, 1), f"{words}: {result.err}"


def can_run(words):
    """Whether a command ends by itself, needs no real model or app, and has its files."""
    if words[:1] == ["rate"] or any(NEEDS_MORE.match(word) for word in words):
        return False
    if words[:1] == ["import"] and "--author" in words:  # the scripted author splits no prompt
        return False
    read = [word for flag, word in pairwise(["", *words]) if flag not in WRITTEN]
    return all(Path(word).exists() for word in read if word == "-" or FILE.search(word))


def write_the_readers_files():
    """Stand-ins for the files that `console` blocks expect the reader to bring."""
    rows = [
        {"task": f"Refuse {thing} for {name}.", "answer": answer, "human": human}
        for thing in ("a refund", "a swap", "a repair", "a discount")
        for name in ("Ann", "Bo", "Cy")
        for answer, human in ((f"Sorry, {name}: not {thing}.", "pass"), (f"No, {name}.", "fail"))
    ]
    for name in ("ratings.csv", "tuesday.csv"):
        write(name, "\n".join(["task,answer,human", *(ROW.format(**row) for row in rows)]))
    for name in ("log.jsonl", "monday.jsonl"):
        write(name, "\n".join(map(json.dumps, rows)))
    for name in ("langfuse-export.json", "next-week.json"):
        write(name, json.dumps(rows))
    write("mine.toml", 'criteria = ["Is the reply polite?"]')
    write(
        "promptfooconfig.yaml",
        "prompts: ['Refuse {{thing}}.']\nproviders: ['openai:gpt-4o']\n"
        "tests: [{vars: {thing: this}, assert: [{type: icontains, value: sorry}]}]",
    )


@pytest.mark.parametrize(
    "page",
    ["README", "rubrics", "cases", "calibration", "test-sets", "importing", "teaching", "commands"],
)
def test_the_examples_run(page, cli, capsys):
    ran = 0
    for language, title, text in BLOCK.findall(text_of(page)):
        if title:
            assert f"`{title}`" in text_of(page)  # a rendered page does not show the title
            write(title, text)
        elif language == "python":
            exec(text, {})
            assert f"True passed {GOOD}" in capsys.readouterr().out
        for words in commands_in(text) if language == "sh" else ():
            run(words, cli)
            ran += 1
    assert ran


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in text_of(page)])
def test_console_commands_parse_and_run_where_they_can(page, cli):
    write_the_readers_files()
    for language, title, text in BLOCK.findall(text_of(page)):
        if title:
            write(title, text)
        for words in commands_in(text) if language == "console" else ():
            if {"--help", "--version"} & set(words):
                assert cli("", *words).status == 0
                continue
            parse(words)
            if can_run(words):
                run(words, cli)


def test_the_config_example_loads():
    write("config.toml", BLOCK.findall(text_of("models"))[0][2])
    assert load_config().prices["lab:my-judge"].output == 0.6


def test_one_table_has_all_the_keys_and_they_are_about_twenty():
    section = text_of("screen").partition("## Keys")[2]
    cells = re.findall(r"^\| ((?:`[^`]+` )+)\|", section, re.MULTILINE)
    listed = {key for cell in cells for key in re.findall(r"`([^` ]+)`", cell)} | {"f1", "ctrl+p"}
    screens = MainScreen, AnswersScreen, TuningScreen, RoomScreen, ReplayScreen
    assert listed == {action.key for each in screens for action in each.actions() if action.key}
    assert len(listed - {"enter", "esc", "←", "→", "tab", "shift+tab"}) <= 21


def test_every_flag_json_key_starter_and_record_is_documented(cli):
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    write("rubric.toml", 'task = "Refuse."\ncriteria = [{ id = "id", question = "Sorry?" }]')
    write("rows.csv", f'task,answer,human\nRefuse.,"{GOOD}",pass')
    text = text_of("commands")
    assert set(re.findall(r"`--([\w-]+)", text)) - {"help", "version"} == set(FLAGS)
    for command in (
        "run",
        "eval rows.csv --author openai:a",
        "score rows.csv",
        "calibrate rows.csv",
    ):
        printed = keys(cli(f"{command} --rubric rubric.toml --json").json)
        assert printed <= set(re.findall(r"`(\w+)`", text))
    assert all(f"`{n}`" in text_of("rubrics") and load_rubric(n) for n in shipped("rubrics"))
    assert set(re.findall(r"\[\[(\w+)\]\]", text_of("sessions"))) == {*KINDS, "text"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", text_of(page)):
        assert (target := Path(PAGES[page].parent, file)).exists()
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in target.read_text("utf-8").lower()
