"""What release ddf498d offers to programs keeps working: flags, JSON, exit statuses and Python."""

import inspect
import json

import pytest

import playground
from playground.cli.arguments import parser_for
from playground.session.records import Call
from tests.kit import BAD, GOOD, SAMPLES, write
from tests.released.scenes import COMMANDS, SESSIONS, set_scene

FROZEN = json.loads((SAMPLES / "commands-1.json").read_bytes())


@pytest.fixture(autouse=True)
def scene(server):
    set_scene(server)


def as_released(now, then):
    """The part of today's JSON that the release also printed."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return pytest.approx(now) if isinstance(now, float) else now


@pytest.mark.parametrize("command", FROZEN["flags"])
def test_every_flag_is_still_taken(command):
    assert set(FROZEN["flags"][command]) <= set(parser_for(command)._option_string_actions)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_sends_prints_and_exits_as_it_did(cli, server, line):
    result, then = cli(line), FROZEN["commands"][line]
    assert result.status == then["status"]
    assert as_released(json.loads(result.out or "null"), then["json"]) == then["json"]
    assert sorted(seen.prompt for seen in server.calls("author")) == then["author_prompts"]


@pytest.mark.parametrize("name", FROZEN["sessions"])
def test_a_stored_session_opens_whole_and_is_not_rewritten(cli, name):
    path = SAMPLES / name
    before, then = path.read_bytes(), FROZEN["sessions"][name]
    session = playground.load_session(path)
    assert session.rubric.name == then["rubric"]
    assert len(session.all(Call)) == before.count(b"[[call]]")
    assert cli("export --to md", path).status == 0
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", SESSIONS)
def test_a_stored_session_still_answers_for_its_critic(cli, server, name):
    write("s.toml", (SAMPLES / name).read_bytes())
    result, then = cli(f"{SESSIONS[name][-1]} --session s.toml --json"), FROZEN["resumed"][name]
    assert (result.status, server.requests) == (then["status"], [])
    assert as_released(result.json, then["json"]) == then["json"]


def test_a_stored_session_of_corrected_and_merged_tables_counts_the_same_ratings(cli):
    result = cli("calibrate --no-save --json", SAMPLES / "corrected-1.toml")
    assert as_released(result.json, FROZEN["corrected"]) == FROZEN["corrected"]


@pytest.mark.parametrize("name", FROZEN["signatures"])
def test_a_python_function_takes_the_same_arguments(name):
    parameters = inspect.signature(getattr(playground, name)).parameters.values()
    now = [[p.name, p.kind.name, repr(p.default)] for p in parameters]
    then = FROZEN["signatures"][name]
    assert [parameter for parameter in now if parameter in then] == then
    assert all(kind == "KEYWORD_ONLY" for _, kind, _ in (p for p in now if p not in then))


async def test_the_python_results_have_the_same_attributes():
    rubric = playground.load_rubric("rubric.toml")
    found = await playground.judge(BAD, rubric, task="No.", context="C.", format="json")
    assert (found.passed, found.score, found.severity, found.error) == (False, 0, "major", None)
    assert (len(found.violations), found.grade, found.claims) == (2, None, ())
    assert found.fix_hint == found.to_dict()["fix_hint"]
    run = await playground.run("No.", rubric, system="Be brief.", revisions=1, session="s.toml")
    assert (run.passed, run.stop, run.final, run.error) == (True, "passed", GOOD, None)
    assert (run.rounds[0].draft, run.rounds[1].verdict.passed, run.session) == (BAD, True, "s.toml")
    report = await playground.calibrate("renamed.csv", columns={"human": "mark"}, long_words=3)
    assert (report.to_dict()["n"], report.error, report.signals) == (3, None, ["weak-agreement"])
    with pytest.raises(playground.BadInput) as refusal:
        await playground.judge(BAD, rubric, critic="nobody")
    assert isinstance(refusal.value, ValueError)
