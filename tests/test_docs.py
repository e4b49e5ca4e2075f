"""The manual's examples run, and its keys, flags and links are the product's."""

import re
import shlex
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


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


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
        for _, *words in map(shlex.split, text.splitlines()) if language == "sh" else ():
            args, ran = parse(words), ran + 1
            if not args.command or (args.command == "replay" and args.opened):
                assert (replay if args.command else app).build(args).engine.session.records
            else:
                assert (result := cli("", *words)).status in (0, 1), result.err
    assert ran


def test_the_config_example_loads():
    write("config.toml", BLOCK.findall(text_of("models"))[0][2])
    assert load_config().prices["lab:my-judge"].output == 0.6


@pytest.mark.parametrize(
    ("page", "screen"),
    [
        ("screen", MainScreen),
        ("answers", AnswersScreen),
        ("tuning", TuningScreen),
        ("rating", RoomScreen),
        ("teaching", ReplayScreen),
    ],
)
def test_the_keys_are_those_of_the_screen(page, screen):
    tables = "".join(re.findall(r"^\| Key \|.*\n(?:\|.*\n)+", text_of(page), re.MULTILINE))
    cells = re.findall(r"^\| ((?:`[^`]+` )+)\|", tables, re.MULTILINE)
    listed = {key for cell in cells for key in re.findall(r"`([^` ]+)`", cell)}
    keys = {action.key for action in screen.actions() if action.key}
    assert listed and listed <= keys
    if screen is MainScreen:
        assert keys - listed == {"f1", "ctrl+p"}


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
