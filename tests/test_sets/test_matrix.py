import itertools
import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

from playground import statistics
from playground.statistics import share
from tests.kit import BAD, GOOD, HOSTILE, RUBRIC, write
from tests.server import Reply
from tests.tuning.learner_kit import letters

EVAL = "eval cases.csv --rubric rubric.toml"


def cases(numbers, ids=True):
    rows = (f"c{n},Task {n}" if ids else f"Task {n}" for n in numbers)
    return write("cases.csv", "\n".join(["id,task" if ids else "task", *rows]))


def passes(server, good):
    """The author writes a passing draft where `good(request, the task's number)` holds."""

    def author(seen):
        number = int(seen.prompt.split()[-1])
        return f"{GOOD if good(seen, number) else BAD} {number}"

    server.author = author


def words(text):
    return " ".join(text.split())


def test_every_author_runs_every_prompt_and_the_worst_gives_the_status(cli, server):
    cases(range(12))
    passes(
        server, lambda seen, n: "kind" in str(seen.turns) and (seen.model == "claude-b" or n < 11)
    )
    flags = "--author claude-a --author claude-b --session s.toml"
    flags += (
        f" --system {write('1.txt', 'You are brief.')} --system {write('2.txt', 'You are kind.')}"
    )
    result = cli(f"{EVAL} {flags} --json")
    assert [(r["author"], r["system"][8:], r["pass_rate"]) for r in result.json["runs"]] == [
        ("claude-a", "brief.", 0),
        ("claude-a", "kind.", 11 / 12),
        ("claude-b", "brief.", 0),
        ("claude-b", "kind.", 1),
    ]
    assert (result.status, result.json["pass_rate"], result.json["rubric"]) == (1, 1, RUBRIC)
    shown = words(cli(f"{EVAL} {flags}").out)
    assert len(server.calls("author")) == 48
    assert "claude-b · system “…kind.” 100%" in shown and "D is better than A" in shown
    assert "D is better than B" not in shown and "Does it say sorry? 12 1 12 0" in shown
    for kind in ("md", "html"):
        assert "D is better than A" in cli(f"export s.toml --to {kind}").out


@pytest.mark.parametrize(("others", "proved"), [("a", True), ("acd", False)])
def test_a_lead_must_be_larger_where_more_runs_are_compared(cli, server, others, proved):
    cases(range(10))
    passes(server, lambda seen, n: seen.model == "claude-b" and n < 6)
    authors = " ".join(f"--author claude-{name}" for name in f"{others}b")
    assert ("is better than" in cli(f"{EVAL} {authors}").out) == proved


def test_another_command_says_that_it_uses_only_the_last_author(cli):
    assert (
        "only the last" in cli("run --rubric rubric.toml --author claude-a --author claude-b").err
    )


def test_repeats_find_unstable_cases_and_count_each_case_once(cli, server):
    cases(range(4))
    turns = itertools.count()
    passes(server, lambda seen, n: n > 0 or next(turns) == 0)
    for _ in range(2):
        result = cli(f"{EVAL} --repeat 4 --session s.toml --json")
    found = result.json
    assert (result.status, found["n"], found["unstable"]) == (1, 4, ["c0"])
    assert (found["pass_rate"], len(server.calls("author"))) == (3.25 / 4, 16)


@pytest.mark.parametrize("baseline", ["before.json", "before.toml"])
@pytest.mark.parametrize("ids", [True, False])
def test_a_baseline_names_what_regressed_and_ignores_old_failures(cli, server, baseline, ids):
    cases(range(5), ids)
    passes(server, lambda seen, n: n in (0, 1))
    cli(f"{EVAL} --session before.toml --json --output before.json")
    assert cli(f"{EVAL} --baseline {baseline}").status == 0
    cases([9, 3, 2, 1, 0], ids)
    passes(server, lambda seen, n: n in (0, 2))
    result = cli(f"{EVAL} --baseline {baseline} --json")
    names = (["c1"], ["c2"]) if ids else (["row 5"], ["row 4"])
    assert (result.status, (result.json["regressions"], result.json["mended"])) == (1, names)
    shown = cli(f"{EVAL} --baseline {baseline}").out
    assert "1 new: ✗" in shown and "1 missing now" in shown and "judged again" not in shown


def test_a_baseline_under_another_rubric_is_judged_again(cli, server):
    cases(range(2))
    passes(server, lambda seen, n: True)
    cli(f"{EVAL} --json --output before.json")
    write("rubric.toml", RUBRIC.replace("offer credit", "offer cash"))
    result = cli(f"{EVAL} --baseline before.json")
    assert result.status == 0 and "2 drafts of it were judged again" in result.out
    server.critic = lambda seen: Reply(status=400)
    assert cli(f"{EVAL} --baseline before.json").status == 3


@pytest.mark.parametrize("text", ["{}", "{", "[]", '{"cases": [1]}', RUBRIC, "other"])
def test_a_baseline_that_cannot_serve_is_refused_before_any_call(cli, server, text):
    cases([7])
    write("b.json", cli(f"{EVAL} --json").out if text == "other" else text)
    cases([1])
    server.requests.clear()
    assert (cli(f"{EVAL} --baseline b.json").status, server.requests) == (2, [])


def test_junit_tells_failures_from_errors_and_holds_any_text(cli, server):
    cases(range(3))
    replies = [GOOD, f"{HOSTILE} ]]> \uffff", Reply(status=400)]
    server.author = lambda seen: replies[int(seen.prompt[-1])]
    assert cli(f"{EVAL} --junit out/r.xml").status == 3
    (suite,) = ElementTree.parse("out/r.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    said = suite.find("testcase/failure").text
    assert "Does it say sorry?" in said and "<answer>" in said
    assert cli(f"{EVAL} --junit cases.csv").status == 2 and "Task" in Path("cases.csv").read_text()


def test_the_correction_matches_the_published_method():
    found = statistics.corrected_share(share(600, 1000), share(45, 50), share(40, 50))
    assert (found.value, *found.interval) == pytest.approx((0.5714, 0.4633, 0.6864), abs=1e-4)


@pytest.mark.parametrize(
    ("truth", "labels", "cases"), [(0.1, 15, 200), (0.5, 50, 50), (0.9, 30, 500)]
)
def test_the_corrected_interval_covers_the_truth(truth, labels, cases):
    chance, covered = random.Random(0), []

    def sample(p, n):
        return share(sum(chance.random() < p for _ in range(n)), n)

    for _ in range(1000):
        seen = sample(truth * 0.9 + (1 - truth) * 0.2, cases)
        found = statistics.corrected_share(seen, sample(0.9, labels), sample(0.8, labels))
        covered += [found.interval[0] <= truth <= found.interval[1]] if found.interval else []
    print(f"covered {sum(covered)} of {len(covered)}")
    assert len(covered) > 900 and sum(covered) / len(covered) >= 0.94


@pytest.mark.parametrize(
    ("wrong", "tuned", "rate", "said"),
    [
        (4, False, (0.8 - 0.2) / 0.6, "Corrected for its errors: 100%"),
        (10, False, None, "not shown to be better than chance"),
        (4, True, None, "neither tuned on nor picked"),
    ],
)
def test_a_current_calibration_corrects_the_pass_rate(cli, server, wrong, tuned, rate, said):
    rows = [
        {"answer": f"{GOOD if good else BAD} {letters(n)}", "human": good == (n >= wrong)}
        for good in (True, False)
        for n in range(20)
    ]
    write("rated.json", json.dumps(rows))
    first = write("first.toml", RUBRIC.replace("credit", "cake"))
    for rubric in [first] * tuned + ["rubric.toml"]:
        cli(f"calibrate rated.json --rubric {rubric} --session s.toml")
    cases(range(10))
    passes(server, lambda seen, n: n < 8)
    assert said in words(cli(f"{EVAL} --session s.toml").out)
    assert cli(f"{EVAL} --session s.toml --json").json["corrected_pass_rate"] == pytest.approx(rate)
    assert (
        cli(f"{EVAL} --session s.toml --json --critic claude-x").json["corrected_pass_rate"] is None
    )
