"""The gate is red when something broke, and only then. Its reports agree with its status."""

import asyncio
import io
import itertools
import json
import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

import playground
from playground.cli.ci_log import _Guarded
from playground.test_sets import luck
from tests.benchmarks.gate import AUTHORS, simulate
from tests.kit import write, write_rows
from tests.server import Reply

EVAL = "eval cases.jsonl --rubric good.toml"
GATE = f"{EVAL} --baseline base.json"


def cases(numbers):
    write_rows("cases.jsonl", [{"id": f"c{n}", "task": f"t{n}"} for n in numbers])


def junit_counts():
    root = ElementTree.parse("r.xml").getroot()
    return [int(root.get(key)) for key in ("failures", "errors", "skipped")]


def author(server, **scripts):
    """A case with a script gives those replies, and then the last for ever. The others pass."""
    calls = Counter()

    def reply(seen):
        calls[seen.prompt] += 1
        script = scripts.get(seen.prompt, ["good"])
        return script[min(calls[seen.prompt], len(script)) - 1]

    server.author = reply
    return calls


@pytest.fixture(autouse=True)
def baseline(cli, server):
    write("good.toml", '[[checks]]\ntype = "contains"\nvalue = "good"\n')
    cases(range(3))
    author(server)
    cli(f"{EVAL} --save-baseline base.json")


def test_the_simulated_gate_meets_its_targets():
    same, spread, fall, one = (asyncio.run(simulate(*a)) for a in list(AUTHORS.values())[:4])
    assert max(same.red, spread.red) <= 0.05 and max(same.cost, spread.cost) <= 1.5
    assert fall.red >= 0.8 and one.named >= 0.99


def test_only_a_case_that_keeps_failing_has_regressed(cli, server):
    calls = author(server, t0=["bad"] * 14 + ["good"], t1=["bad"])
    for _ in range(2):  # the second time, nothing is drafted
        result = cli(f"{GATE} --session s.toml --json --junit r.xml")
        found = result.json
        assert (result.status, found["regressions"], found["unstable"]) == (1, ["c1"], ["c0"])
        assert found["pass_rate"] == pytest.approx(1 / 3) and junit_counts() == [1, 0, 1]
        assert calls == {"t0": 15, "t1": 15, "t2": 1}
    assert cli(f"{EVAL} --session s.toml --repeat 2 --json").json["reused_drafts"] == 3


def test_a_fresh_run_does_not_use_the_tries_of_an_earlier_one(cli, server):
    author(server, t0=["bad", "good", "bad"])
    assert [cli(f"{GATE} --session s.toml --fresh").status for _ in range(2)] == [0, 1]


def test_a_try_that_fails_is_no_verdict_and_is_resumed(cli, server):
    calls = author(server, t0=["bad"] * 4 + [Reply(status=400), "bad"])
    result = cli(f"{GATE} --session s.toml --json --junit r.xml")
    assert (result.status, result.json["unconfirmed"], junit_counts()[:2]) == (3, ["c0"], [0, 1])
    assert (cli(f"{GATE} --session s.toml").status, calls["t0"]) == (1, 16)


def test_the_budget_counts_the_tries(cli, server):
    write("config.toml", '[prices]\n"openai:a" = { input = 0, output = 1000 }')
    line = f"{GATE} --author openai:a --set author.max_tokens=50 --jobs 1 --json --session s.toml"
    calls = author(server, t0=["bad"])
    result = cli(f"{line} --budget 0.65")
    assert (result.status, result.json["unjudged"], result.json["unconfirmed"]) == (3, 0, ["c0"])
    assert (cli(line).status, calls["t0"], calls["t1"]) == (1, 15, 1)


def test_an_apps_tries_are_kept_when_the_run_is_stopped():
    asked = []

    async def scene():
        def app(case):
            asked.append(case)
            if len(asked) == 9:
                loop.call_soon_threadsafe(task.cancel)
            return "bad" if "t0" in str(case) else "good"

        def run():
            rubric = playground.load_rubric("good.toml")
            given = {"author": app, "session": "s.toml", "baseline": "base.json"}
            return playground.evaluate("cases.jsonl", rubric, **given)

        loop, task = asyncio.get_running_loop(), asyncio.create_task(run())
        await asyncio.wait([task])
        assert task.cancelled()
        return (await run()).outcome

    assert asyncio.run(scene()).to_dict()["regressions"] == ["c0"] and len(asked) <= 18


def test_a_noisy_author_is_green_until_it_falls(cli, server):
    def noisy(chance, seed):
        dice = {f"t{n}": random.Random(f"{seed} {n}") for n in range(50)}
        server.author = lambda seen: "good" if dice[seen.prompt].random() < chance else "bad"

    cases(range(50))
    noisy(0.85, 0)
    cli(f"{EVAL} --save-baseline base.json")
    noisy(0.85, 1)
    result = cli(f"{GATE} --json --junit r.xml")
    assert (result.status, junit_counts()[:2]) == (0, [0, 0]) and result.json["unstable"]
    assert "With 50 cases, a fall of less than about" in result.json["why"]
    noisy(0.5, 2)
    result = cli(f"{GATE} --json --junit r.xml")
    assert (result.status, result.json["regressions"], junit_counts()[0]) == (1, [], 1)
    assert "the pass rate fell" in result.json["why"]


def test_tries_stop_once_enough_regressions_are_named(cli, server, monkeypatch):
    monkeypatch.setattr(luck, "ENOUGH", 1)
    server.author = lambda seen: "bad"
    result = cli(f"{GATE} --jobs 1 --json")
    assert (result.status, result.json["unconfirmed"]) == (1, ["c1", "c2"])


@pytest.mark.parametrize("command", ["score", "eval --author openai:a"])
def test_a_critic_that_wavers_is_noise(cli, server, command):
    write("sorry.toml", 'criteria = ["Does it say sorry?"]')
    write_rows("log.jsonl", [{"task": "t", "answer": "Sorry."}])
    server.drafts("Sorry.")
    line = f"{command} log.jsonl --rubric sorry.toml --json"
    assert cli(f"{line} --output old.json").status == 0
    usual, turns = server.critic, itertools.count()

    def wavering(seen):
        reply = usual(seen)
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return text.replace('"yes"', '"no"') if next(turns) < 2 else reply

    server.critic = wavering
    for _ in range(2):
        result = cli(f"{line} --baseline old.json --session s.toml")
        assert (result.status, result.json["pass_rate"], result.json["n"]) == (0, 0, 1)
        assert result.json["unstable"] == ["row 1"]
    assert next(turns) == 3


def test_a_missing_case_is_red_unless_the_cases_are_a_sample(cli):
    cases(range(2))
    result = cli(f"{GATE} --json --junit r.xml")
    assert (result.status, result.json["missing"], junit_counts()[0]) == (1, ["c2"], 1)
    assert cli(f"{GATE} --sample 1").status == 0


def test_a_matrix_exits_as_its_worst_run_and_meets_its_own_baseline(cli, server):
    server.author = lambda seen: "bad" if seen.prompt == "Weak t0" else "good"
    write("a.txt", "Weak {{task}}")
    write("b.txt", "{{task}}")
    both = "--template a.txt --template b.txt"
    assert cli(f"{EVAL} {both} --save-baseline m.json --session m.toml").status == 1
    assert [cli(f"{EVAL} {both} --baseline m.{kind}").status for kind in ("json", "toml")] == [0, 0]
    result = cli(f"{GATE} {both} --json")
    assert (result.status, [run["regressions"] for run in result.json["runs"]]) == (1, [["c0"], []])


@pytest.mark.parametrize(("least", "status"), [(0.66, 0), (0.67, 1)])
def test_a_minimum_pass_rate(cli, server, least, status):
    author(server, t0=["bad"])
    assert cli(f"{EVAL} --min-pass-rate {least} --junit r.xml").status == status
    assert bool(junit_counts()[0]) == status


def test_promptfoos_threshold_is_the_minimum_pass_rate(cli):
    write("p.yaml", "env: {PROMPTFOO_PASS_RATE_THRESHOLD: 70}\nprompts: [Hi]\ntests: [{vars: {}}]")
    result = cli("import p.yaml --output out")
    assert "--min-pass-rate 0.7" in result.out and "env" not in result.err


def test_outside_text_stays_text_in_the_summary_and_the_log(cli, server):
    hostile = "::error::x\n```\n# @all <img> ##[error]y\n  ::stop-commands::z"
    write_rows("cases.jsonl", [{"id": "::error::`|", "task": "t0"}])
    cli(f"{EVAL} --save-baseline base.json")
    author(server, t0=[hostile])
    result = cli(f"{GATE} --markdown s.md")
    log, summary = result.out + result.err, Path("s.md").read_text(encoding="utf-8")
    assert "##[" not in log and not any(x.strip().startswith("::") for x in log.splitlines())
    assert f"```text\ngood\n```\n\nNow:\n\n````text\n{hostile}\n````" in summary
    assert "`` ::error::`¦ ``" in summary and "| All cases | 100% | 0% | -100 |" in summary
    result = cli(f"{GATE} --json")
    assert "##[" not in result.out and result.json["cases"][0]["draft"] == hostile


def test_a_command_that_is_written_in_pieces_is_broken_too():
    guarded = _Guarded(log := io.StringIO())
    for letter in "a::b\n ::c\r::d ##vso[e":
        guarded.write(letter)
    assert log.getvalue() == "a::b\n : :c\r: :d ##vso [e"


def test_a_baseline_file_changes_only_where_an_answer_does(cli, server):
    cases([2, 0, 1])
    for _ in range(2):
        cli(f"{EVAL} --session s.toml --save-baseline new.json")
    author(server, t1=["good, café"])
    cli(f"{EVAL} --save-baseline other.json")
    old, new, other = (Path(f"{n}.json").read_text("utf-8") for n in ("base", "new", "other"))
    assert old == new == other.replace("good, café", "good")


@pytest.mark.parametrize(("fails", "status"), [(1, 0), (6, 1)])
def test_a_few_cases_that_pass_only_after_many_tries_are_a_fall(cli, server, fails, status):
    author(server, **{task: ["bad"] * fails + ["good"] for task in ("t0", "t1")})
    result = cli(GATE)
    assert result.status == status and f"c0 (at try {fails + 1})" in " ".join(result.out.split())


@pytest.mark.parametrize("size", [1, 2, 4, 8])
@pytest.mark.parametrize("chance", [0.3, 0.5, 0.7, 0.9])
def test_a_small_unchanged_set_is_seldom_red(size, chance):
    assert asyncio.run(simulate([chance] * size, [chance] * size)).red <= 0.05


def test_a_baseline_with_no_pass_is_named(cli, server):
    author(server, **{f"t{n}": ["bad"] for n in range(3)})
    assert "Wrote base.json" in cli(f"{EVAL} --save-baseline base.json").err
    assert "none can regress" in cli(GATE).out


def test_one_waver_that_copies_or_repeats_share_is_no_fall():
    copies = {n: luck.History([True], [False], "one group") for n in range(8)}
    repeats = {n: luck.History([True] * 5, [False] * 5) for n in range(2)}
    for histories in (copies, repeats):
        assert luck.chance_of_fall_in(histories, luck.Confirmations()) > 0.05
