import io
import json
from pathlib import Path

import pytest

import playground
from playground.session.records import Call, CaseRecord
from tests.kit import BAD, GOOD, HOSTILE, RUBRIC, write
from tests.server import Reply

RUN = "run --rubric rubric.toml"


def test_run_prints_only_the_result_and_saves_a_session(cli, server):
    result = cli(RUN, "Say no.")
    assert (result.status, result.out) == (0, f"{GOOD}\n")
    assert "✗ fail" in result.err
    (saved,) = Path("sessions").glob("*.toml")
    assert playground.load_session(saved).all(CaseRecord)[0].task == "Say no."
    assert [seen.model for seen in server.requests[:2]] == ["claude-sonnet-5-6", "claude-haiku-5-5"]


def test_run_as_json(cli):
    found = cli(f"{RUN} --json --revisions 0 --session s.toml")
    assert found.status == 1
    assert found.json | {"rounds": None} == {
        "pass": False,
        "stop": "revisions",
        "final": BAD,
        "rounds": None,
        "session": "s.toml",
        "error": None,
    }
    assert [(r["draft"], r["verdict"]["score"]) for r in found.json["rounds"]] == [(BAD, 0)]


def test_judge_reads_stdin_and_prints_the_whole_verdict(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Sorry.")))
    found = cli("judge - --rubric rubric.toml --json --no-save")
    assert (found.status, Path("sessions").exists()) == (1, False)
    assert found.json | {"criteria": found.json["criteria"][1:]} == {
        "pass": False,
        "score": 5,
        "severity": "major",
        "violations": ["Does it offer credit? No. It lacks the word credit."],
        "fix_hint": "Mind the word credit.",
        "criteria": [
            {
                "id": "criterion-2",
                "question": "Does it offer credit?",
                "answer": "no",
                "met": False,
                "reason": "It lacks the word credit.",
                "quote": "",
                "fix": "Mind the word credit.",
                "probability": None,
                "reused": False,
            }
        ],
        "checks": [
            {"id": "check-1", "type": "max_words", "met": True, "message": "The draft has 1 word."}
        ],
        "claims": [],
        "grade": None,
        "error": None,
    }


def test_a_pass_that_wants_a_sign_off_exits_4(cli):
    write("rubric.toml", f"sign_off = true\n{RUBRIC}")
    assert cli(RUN).status == 4
    assert cli(f"judge {write('a.txt', GOOD)} --rubric rubric.toml").status == 4
    assert cli(f"judge {write('a.txt', BAD)} --rubric rubric.toml").status == 1


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run Hello", "no rubric"),
        ("run --rubric nowhere", "neither a file nor a starter"),
        (f"{RUN} --critic gpt-5", "is not a model"),
        (f"{RUN} --critic opnai:gpt-5", "Did you mean 'openai'"),
        (f"{RUN} --format yaml", "Unknown format"),
        (f"{RUN} --context missing.txt", "Cannot read missing.txt"),
        (f"{RUN} --revisions -1", "whole number"),
        (f"{RUN} --budget nan", "not a number"),
        (f"{RUN} --budget 1 --critic openai:unpriced", "price of openai:unpriced is unknown"),
        (f"{RUN} --output rubric.toml", "would overwrite"),
        (f"{RUN} --template template.txt", "{{tsak}} has no column"),
        ("run Hello --rubric grounded-answer", "has no context"),
        ("judge missing.txt --rubric rubric.toml", "Cannot read"),
        ("jugde", "Did you mean 'judge'"),
        ("", "needs a terminal"),
    ],
)
def test_bad_input_exits_2_before_any_call(cli, server, line, said):
    write("template.txt", "{{tsak}}")
    result = cli(line)
    assert (result.status, result.out, server.requests) == (2, "", [])
    assert said in result.err


def test_output_gets_the_exact_text_and_the_terminal_no_escape(cli, server):
    server.drafts(HOSTILE)
    result = cli(f"{RUN} --output out.txt")
    assert (result.out, Path("out.txt").read_text()) == ("", f"{HOSTILE}\n")
    assert "\x1b" not in result.err
    assert "[/b]" in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_context_reaches_both_models_however_it_was_saved(cli, server, encoding):
    write("my context é.txt", "“Café” prices\r\nrose.\r\n".encode(encoding))
    cli(f"{RUN} --context", "my context é.txt")
    assert all("“Café” prices\nrose." in seen.prompt for seen in server.requests)


def test_a_budget_stops_before_a_call_that_could_pass_it(cli, server):
    write("config.toml", '[prices."claude-sonnet-5-6"]\ninput = 0\noutput = 1000')
    server.author = lambda seen: f"No, {len(server.requests)} times."  # each costs $0.10
    result = cli(f"{RUN} --budget 0.45 --revisions 9 --json --session s.toml")
    spent = sum(call.cost for call in playground.load_session("s.toml").all(Call))
    assert (result.status, result.json["stop"], len(server.calls("author"))) == (1, "budget", 2)
    assert spent <= 0.45
    assert server.requests[0].body["max_tokens"] <= 450


def test_a_budget_of_nothing_sends_nothing(cli, server):
    result = cli(f"{RUN} --budget 0 --json")
    assert (result.status, result.json["stop"], server.requests) == (3, "budget", [])


def test_the_config_file_sets_models_endpoints_and_prices(cli, server):
    write(
        "config.toml",
        f'critic = "lab:judge"\n[endpoints.lab]\nbase_url = "{server.url}/lab"\n'
        '[prices."lab:judge"]\ninput = 0\noutput = 2',
    )
    assert cli(f"{RUN} --session s.toml").status == 0
    assert server.calls("critic")[0].path == "/lab/chat/completions"
    assert playground.load_session("s.toml").all(Call)[-1].cost == pytest.approx(0.0002)


async def test_the_python_api(server):
    names = "align assert_passes calibrate evaluate improve judge load_rubric load_session run"
    assert {*names.split(), "score", "BadInput"} <= set(playground.__all__)
    rubric = playground.load_rubric("rubric.toml")
    run = await playground.run("Say no.", rubric, session="s.toml")
    assert (run.passed, run.final, run.rounds[0].draft) == (True, GOOD, BAD)
    calls = len(server.requests)
    verdict = await playground.judge(BAD, rubric, task="Say no.", session="s.toml")
    assert (verdict.passed, verdict.severity, len(server.requests)) == (False, "major", calls)
    server.critic = lambda seen: Reply(status=401)
    assert json.dumps((await playground.judge(GOOD, rubric)).to_dict()["pass"]) == "null"
    assert not Path("sessions").exists()


@pytest.mark.parametrize("command", ["run", "judge a.txt --task"])
def test_the_last_task_is_the_one_last_used(cli, server, command):
    write("a.txt", BAD)
    for task in "ABA":
        cli(f"{command} {task} --rubric rubric.toml --session s.toml")
    cli("judge --session s.toml", write("b.txt", "Another."))
    assert server.requests[-1].part("task") == "A"


async def test_a_rubric_changed_in_python_is_judged_as_changed(server):
    write(
        "r.toml", RUBRIC + '[[checks]]\ntype = "json"\nveto = false\nschema = \'{"const": null}\''
    )
    rubric = playground.load_rubric("r.toml")
    changed = rubric.criteria[0].model_copy(update={"question": "Does it say null?"})
    copy = rubric.model_copy(update={"criteria": (changed,), "pass_score": 5})
    found = await playground.judge("null", copy, session="s.toml")
    assert (found.score, server.requests[0].questions) == (10, {"c1": "Does it say null?"})
    assert playground.load_session("s.toml").rubric.pass_score == 5
    with pytest.raises(playground.BadInput, match="pass_score"):
        await playground.judge(BAD, rubric.model_copy(update={"pass_score": 11}))
