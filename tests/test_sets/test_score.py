"""`score` judges the answers that a file holds."""

import json
from pathlib import Path
from xml.etree import ElementTree

import playground
from tests.kit import BAD, GOOD, write, write_rows
from tests.server import Reply, verdict

R = "--rubric rubric.toml"


def log(name, answers, **more):
    rows = ({"task": f"{name} {n}", "answer": a, **more} for n, a in enumerate(answers))
    return write_rows(name, rows)


def test_it_calls_no_author_and_leads_with_the_rate_and_the_worst_criterion(cli, server):
    result = cli(f"score {log('a.jsonl', [GOOD, 'Sorry, no.', BAD, 'Sorry!'])} {R}")
    assert (result.status, server.calls("author")) == (1, [])
    shown = " ".join(result.out.split())
    parts = "25% pass: 1 of 4 (95% interval 5% to 70%)", "75% 3 of 4 Does it offer credit?"
    places = [
        shown.index(part) for part in (*parts, "25% 1 of 4 Does it say", "lacks the word credit")
    ]
    assert places == sorted(places)


def test_its_json_is_that_of_eval(cli):
    name = log("a.jsonl", [GOOD, BAD])
    found = cli(f"score {name} {R} --json").json
    assert set(found) - {"agreement"} == set(cli(f"eval {name} {R} --author openai:a --json").json)
    assert (found["n"], found["unchecked"], found["agreement"]) == (2, 0, None)
    assert found["criteria"]["criterion-2"] == {"n": 2, "pass_rate": 0.5}
    assert [case["draft"] for case in found["cases"]] == [GOOD, BAD]


def test_ratings_add_the_agreement_at_no_further_call(cli, server):
    rows = [("Ann", GOOD, "pass"), ("Bo", GOOD, "pass"), ("Ann", BAD, "pass"), ("Ann", "No", "")]
    name = write_rows(
        "a.jsonl", [{"task": "T", "rater": r, "answer": a, "human": h} for r, a, h in rows]
    )
    found = cli(f"score {name} {R} --json").json
    assert (found["n"], found["agreement"]["n"], found["agreement"]["exact"]) == (3, 2, 0.5)
    assert len(server.requests) == 3
    assert "agrees on 50% of 2 ratings" in cli(f"score {name} {R}").out


def test_a_rows_own_question_is_asked_beside_the_rubric(cli, server):
    name = log("a.jsonl", [GOOD], criterion="Does it say please?", human="no")
    found = cli(f"score {name} {R} --json").json
    assert (found["pass_rate"], found["agreement"]["exact"], len(server.requests)) == (0, 1, 1)


def test_it_resumes_and_keeps_a_budget(cli, server):
    line = f"score {log('a.jsonl', [GOOD, BAD, 'Sorry'])} {R} --session s.toml --json --jobs 1"
    assert (cli(f"{line} --budget 0").status, server.requests) == (3, [])
    server.critic = lambda seen: Reply(verdict(seen), 400 if seen.part("draft") == BAD else 200)
    assert cli(line).json["unjudged"] == 1
    server.critic = verdict
    assert (cli(line).json["unjudged"], len(server.requests)) == (0, 4)


def test_a_sample_is_of_all_the_files_and_follows_its_seed(cli):
    files = f"{log('a.jsonl', [GOOD] * 30)} {log('b.jsonl', [BAD] * 30)}"

    def drawn(seed):
        found = cli(f"score {files} {R} --sample 20 --seed {seed} --session s.toml --json")
        assert "has changed" not in found.err and 0 < found.json["pass_rate"] < 1
        return [case["task"] for case in found.json["cases"]]

    assert len(drawn(0)) == 20 and drawn(0) == drawn(0) != drawn(1)


def test_a_batch_is_used(cli, server, monkeypatch):
    monkeypatch.setattr("playground.engine.provider_batches.GATHER", 0.05)
    monkeypatch.setattr("playground.engine.provider_batches.FIRST_POLL", 0.01)
    assert cli(f"score {log('a.jsonl', [GOOD, BAD])} {R} --batch --json").json["pass_rate"] == 0.5
    assert {seen.path for seen in server.requests} == {"/v1/messages/batches"}


def test_the_same_cases_meet_a_baseline_one_by_one(cli, server):
    server.drafts(GOOD)
    cli(f"eval {log('a.jsonl', ['', ''])} {R} --json --output old.json")
    result = cli(
        f"score {log('a.jsonl', [GOOD, BAD])} {R} --baseline old.json --json --junit r.xml"
    )
    assert (result.status, result.json["regressions"]) == (1, ["row 2"])
    assert ElementTree.parse("r.xml").getroot().get("failures") == "1"


def test_other_cases_meet_a_baseline_by_their_rates(cli):
    cli(f"score {log('a.jsonl', [GOOD] * 36 + [BAD] * 4)} {R} --session old.toml")
    alike = cli(f"score {log('b.jsonl', [BAD] * 6 + [GOOD] * 34)} {R} --baseline old.toml")
    worse = cli(f"score {log('c.jsonl', ['Sorry'] * 20 + [GOOD] * 20)} {R} --baseline old.toml")
    assert (alike.status, worse.status) == (0, 1)
    assert "Fell from 90% to 50%" in worse.out
    write("other.toml", 'criteria = ["Is it a no?"]')
    assert (
        "Make the baseline again"
        in cli("score b.jsonl --rubric other.toml --baseline old.toml").err
    )


def test_a_file_without_answers_is_refused_and_a_row_without_one_is_unjudged(cli):
    result = cli(f"score {write('a.csv', 'task' + chr(10) + 'One')} {R}")
    assert (result.status, "playground eval" in result.err) == (2, True)
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": GOOD}]
    result = cli(
        f"score {write_rows('b.jsonl', [{'messages': turns}, {'messages': turns[:1]}])} {R} --json"
    )
    assert (result.status, result.json["unjudged"], result.json["pass_rate"]) == (3, 1, 1)


def test_checks_alone_need_no_model_and_leave_no_session(cli, server):
    write("checks.toml", 'checks = [{ type = "contains", value = "sorry" }]')
    assert cli(f"score {log('a.jsonl', [GOOD])} --rubric checks.toml").status == 0
    assert (server.requests, Path("sessions").exists()) == ([], False)


async def test_the_python_function_takes_a_file_or_rows():
    rows = [{"question": "Refuse.", "text": GOOD}, {"question": "Refuse.", "text": BAD}]
    for given in (rows, write("a.json", json.dumps(rows))):
        found = await playground.score(given, "rubric.toml", columns={"answer": "text"}, budget=1)
        assert (found.pass_rate, found.error, found.to_dict()["n"]) == (0.5, None, 2)


def test_one_new_row_does_not_hide_a_regression(cli):
    cli(f"score {log('a.jsonl', [GOOD] * 9)} {log('b.jsonl', [GOOD])} {R} --session old.toml")
    assert cli(f"score a.jsonl b.jsonl {R} --baseline old.toml --json").json["regressions"] == []
    log("a.jsonl", [GOOD] * 8 + [BAD, GOOD])
    result = cli(f"score a.jsonl b.jsonl {R} --baseline old.toml --json")
    assert (result.status, result.json["regressions"]) == (1, ["a.jsonl: row 9"])


def test_a_session_and_a_mistyped_format_are_refused(cli):
    cli(f"score {log('a.jsonl', [GOOD], format='jsn')} {R} --session s.toml")
    assert "--session" in cli("score s.toml").err
    write("f.toml", 'checks = [{ type = "format" }]')
    assert "Did you mean 'json'" in cli("score a.jsonl --rubric f.toml").err


def test_the_words_of_a_rating_add_nothing_to_the_rubric(cli, server):
    write("checks.toml", 'checks = [{ type = "not_contains", value = "money back" }]')
    name = log("a.jsonl", [GOOD, "Your money **back**."], context="Tea.", human="supported")
    assert (
        cli(f"score {name} --rubric checks.toml --json").json["pass_rate"],
        server.requests,
    ) == (0.5, [])


def test_a_sample_draws_answers_and_reads_them_as_the_whole_table_would(cli):
    rows = [
        {
            "task": f"T{n}",
            "choices": ["x", "y", "z"],
            "target": 1 + n // 19 * 2,
            "answer": "A",
            "rater": r,
        }
        for n in range(20)
        for r in "ab"
    ]
    write("e.toml", 'checks = [{ type = "equals", column = "reference" }]')
    found = cli(f"score {write_rows('a.jsonl', rows)} --rubric e.toml --sample 3 --json").json
    assert (found["n"], found["pass_rate"]) == (3, 1)
