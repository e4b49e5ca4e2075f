"""What users stored with a release opens whole in every later one. Never edit these samples."""

import pytest

from playground import load_rubric, load_session
from playground.calibration.report import Report
from playground.models.config import load_config
from playground.session.records import Answer, Calibration, Critique
from playground.teaching.lessons import parse_lesson
from tests.kit import SAMPLES, write


def test_a_session():
    session = load_session(SAMPLES / "session-1.toml")
    first = session.all(Answer)[0]
    assert first.text == "No refund.\r\n'''Ever'''."
    assert {label.note for label in session.labels(first).values()} == {"Close enough.", ""}
    verdicts = [session.verdict_of(critique) for critique in session.all(Critique)]
    assert [(v.score, v.grade) for v in verdicts] == [(0, None), (10, None), (10, 2), (10, None)]
    assert session.sign_off(verdicts[2]).approved
    assert Report(session, session.all(Calibration)[0]).to_dict()["exact"] == 0.5


@pytest.mark.parametrize("kind", ["md", "html", "promptfoo"])
def test_a_session_can_be_continued_and_exported(cli, kind):
    write("s.toml", old := (SAMPLES / "session-1.toml").read_bytes())
    assert "Turn down a refund." in cli(f"export s.toml --to {kind}").out
    assert cli(f"judge {write('a.txt', 'Sorry, credit.')} --session s.toml").status == 0
    before = load_session(write("old.toml", old)).records
    assert load_session("s.toml").records[: len(before)] == before


def test_a_rubric():
    rubric = load_rubric(SAMPLES / "rubric-1.toml")
    assert (len(rubric.checks), rubric.criteria[0].expect, rubric.pass_score) == (12, "no", 7.5)


def test_labels(cli):
    assert cli("calibrate --json", SAMPLES / "labels-1.csv").json["exact"] == 0.5


def test_a_config_file(monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CONFIG", str(SAMPLES / "config-1.toml"))
    config = load_config()
    assert (config.endpoints["lab"].prefill, config.prices["lab:my-judge"].output) == (True, 0.6)


def test_a_lesson():
    lesson = parse_lesson((SAMPLES / "lesson-1.toml").read_text())
    assert lesson.step(load_session(SAMPLES / "session-1.toml")) == 1
