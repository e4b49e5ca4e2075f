"""What users stored with release bfddcb7, in format 2, keeps its meaning and is not paid for again.

That release wrote the samples, against the loopback server. Never edit them. `inputs-2.json` holds
the files that its commands read, and `batches-2.json` what the provider had. `commands-2.json` and
`test-set-commands-2.json` hold the commands with what they printed, but for each `digest`.

These tests use only what users have: commands, files and the Python API.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

import playground
from tests.kit import SAMPLES, write
from tests.released.test_interface import as_released

FROZEN, TEST_SETS, INPUTS, AT_PROVIDER = (
    json.loads((SAMPLES / f"{name}-2.json").read_bytes())
    for name in ("commands", "test-set-commands", "inputs", "batches")
)
SESSIONS, BATCHES = FROZEN["sessions"] | TEST_SETS["sessions"], FROZEN["batches"]
STORED = SESSIONS | BATCHES


@pytest.fixture(autouse=True)
def scene(server):
    for name, text in INPUTS.items():
        write(name, text)
    for name in (*STORED, "baseline-2.json", "labels-2.csv", "rubric-2.toml", "config-2.toml"):
        write(name, (SAMPLES / name).read_bytes())


@pytest.fixture
def sample(name, monkeypatch):
    """The frozen results, in the environment that gave them. Nothing listens at its address."""
    for variable, value in STORED[name].get("environment", {}).items():
        monkeypatch.setenv(variable, value)
    return STORED[name]


def assert_as_released(result, then):
    runs = (then["json"] or {}).get("runs", [])
    a_run_failed = runs[1:] and any(run["pass_rate"] < 1 for run in runs)  # now the worst decides
    assert result.status == (1 if a_run_failed else then["status"]), result.err
    figures = dict(then["json"] or {})
    for name, old in (figures.pop("intervals", None) or {}).items():
        if old and (new := result.json["intervals"][name]):  # wider where copies are one group
            assert new[0] <= old[0] + 0.01 and new[1] >= old[1] - 0.01
    assert as_released(result.json or {}, figures) == figures


def upgraded(line):
    """The changelog's step for those who want a logged answer as the reference."""
    return f"{line} --column reference=answer" if "logged.jsonl" in line else line


def is_unchanged(name):
    return Path(name).read_bytes() == (SAMPLES / name).read_bytes()


@pytest.mark.parametrize("name", STORED)
def test_a_session_opens_and_exports_and_is_not_rewritten(cli, server, name, sample):
    assert playground.load_session(name).rubric.name == sample["rubric"]
    for kind in ("md", "promptfoo"):
        result = cli(f"export {name} --to {kind}")
        assert result.status == 0 and result.out, result.err
    assert is_unchanged(name) and server.requests == []


@pytest.mark.parametrize("name", SESSIONS)
def test_the_commands_that_wrote_a_session_say_the_same_and_ask_nothing(cli, server, name, sample):
    for _ in range(2):  # the second time, from what the first one saved
        for line, then in sample["commands"].items():
            if "calls" in then["json"]:
                then = then | {"json": then["json"] | {"calls": 0}}
            assert_as_released(cli(f"{upgraded(line)} --session {name} --json"), then)
    assert server.requests == []


@pytest.mark.parametrize("name", FROZEN["sessions"])
def test_a_session_gives_the_same_figures_as_a_file_of_ratings(cli, server, name, sample):
    # A model that is not downloaded has to be named, even where it will not be asked.
    named = "--critic local:google/flan-t5-small" if name == "local-2.toml" else ""
    assert_as_released(cli(f"calibrate {name} --json --no-save {named}"), sample["figures"])
    assert is_unchanged(name) and server.requests == []


@pytest.mark.parametrize("name", ["align-2.toml", "improve-2.toml"])
def test_the_same_rows_stay_held_out(cli, server, name, sample):
    """Without its seed, only the session can say which they are."""
    ((line, then),) = sample["commands"].items()
    found = cli(f"{line.removesuffix(' --seed 7')} --session {name} --json").json
    assert (found["held_out"], server.requests) == (then["json"]["held_out"], [])


def test_a_critic_at_another_address_is_asked_again(cli, server):
    ((line, then),) = SESSIONS["openai-2.toml"]["commands"].items()
    assert_as_released(cli(f"{line} --session openai-2.toml --json"), then)
    assert len(server.calls("critic")) == then["json"]["n"]


@pytest.mark.parametrize("name", BATCHES)
def test_a_pending_batch_is_collected_and_not_sent_again(cli, server, name, sample):
    now = datetime.now(UTC).isoformat(" ", "seconds")  # a batch is given up after 29 days
    write(name, re.sub(r"(?m)^at = .*", f"at = {now}", Path(name).read_text(encoding="utf-8")))
    server.batches.made = list(AT_PROVIDER[name])
    assert_as_released(cli(f"{upgraded(sample['command'])} --session {name} --json"), sample)
    assert (server.batches.made, server.requests) == (AT_PROVIDER[name], [])


@pytest.mark.parametrize("name", BATCHES)
def test_a_pending_batch_is_found_under_the_name_that_it_was_given(cli, server, name, sample):
    now, line = datetime.now(UTC).isoformat(" ", "seconds"), upgraded(sample["command"])
    text = re.sub(r"(?m)^at = .*", f"at = {now}", Path(name).read_text(encoding="utf-8"))
    Path("sessions").mkdir()
    write(f"sessions/{line.split()[0]}-0123abcd.toml", text)
    server.batches.made = list(AT_PROVIDER[name])
    assert_as_released(cli(f"{line} --json"), sample)
    assert (server.batches.made, server.requests) == (AT_PROVIDER[name], [])


def test_the_drafts_of_a_baseline_are_not_judged_again(cli, server):
    draft = "Sorry, that cannot be done."  # none of the baseline's, so no verdict is shared
    server.drafts(draft)
    assert_as_released(cli(f"{TEST_SETS['baseline']['command']} --json"), TEST_SETS["baseline"])
    assert len(server.calls("critic")) <= len(server.calls("author"))
    assert {seen.part("draft") for seen in server.calls("critic")} == {draft}


def test_exported_labels(cli, server):
    assert_as_released(cli(f"{FROZEN['labels']['command']} --json"), FROZEN["labels"])
    assert server.requests == []


def test_a_rubric(cli, server):
    draft = '{"team": "billing", "say": "Sorry", "to": "Sam"}'
    server.author = lambda seen: "PASS" if "PASS or FAIL" in seen.prompt else draft
    assert_as_released(cli(f"{TEST_SETS['rubric']['command']} --json"), TEST_SETS["rubric"])


def test_a_config_file(cli, server, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CONFIG", "config-2.toml")
    assert cli("run --rubric refund.toml --revisions 0 --no-save").status == 1
    sent = {seen.model: seen.body for seen in server.requests}
    assert set(sent) == {"gpt-4o-mini", "claude-haiku-5-5", "gpt-5-mini", "claude-sonnet-5-6"}
    author = sent["gpt-4o-mini"]
    assert (author["temperature"], author["seed"], author["max_tokens"]) == (0.5, 7, 300)
    assert sent["gpt-5-mini"]["reasoning_effort"] == "low"
