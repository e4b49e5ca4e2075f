"""Sessions hold customers' data."""

import os
import shutil
from pathlib import Path

import pytest

from playground import load_session
from playground.calibration.csv_export import labels_csv
from playground.calibration.report import Report
from playground.session.records import Calibration
from tests.kit import GOOD, RUBRIC, judged, write, write_rows

posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")


def mode(path):
    return Path(path).stat().st_mode & 0o777


@posix
async def test_a_new_session_is_its_owners_alone_also_when_saved_anew(engine):
    await judged(engine, GOOD)
    await engine.secure()
    engine.save_as(Path("other.toml"))
    await engine.file.flush()
    assert mode("session.toml") == mode("other.toml") == 0o600
    Path("other.toml").unlink()
    await judged(engine, "Another.")
    engine.save()
    await engine.file.flush()
    assert mode("other.toml") == 0o600


def test_git_ignores_only_a_sessions_folder_that_we_made(cli):
    command = f"judge {write('a.txt', GOOD)} --rubric rubric.toml --session sessions/s.toml"
    cli(command)
    assert Path("sessions/.gitignore").read_text().endswith("\n*\n")
    shutil.rmtree("sessions")
    Path("sessions").mkdir()
    cli(command)
    assert not Path("sessions/.gitignore").exists()


def test_no_export_holds_an_unused_column(cli):
    write("rubric.toml", RUBRIC.replace("Does it offer", "For {{shop}}, does it offer"))
    row = {"task": "Go.", "answer": GOOD, "human": 1, "shop": "Harbour"}
    rows = write_rows("a.jsonl", [row | {"email": "secret", "cards": ["secret"]}])
    assert "not used: email" in cli(f"calibrate {rows} --rubric rubric.toml --session s.toml").err
    session = load_session("s.toml")
    tables = [labels_csv(Report(session, session.all(Calibration)[-1]))]
    tables += [cli(f"export s.toml --to {to}").out for to in ("promptfoo", "promptfoo-critic")]
    pages = [cli(f"export s.toml --to {to}").out for to in ("md", "html")]
    assert all("Harbour" in text for text in tables)
    assert not any("secret" in text for text in tables + pages)
