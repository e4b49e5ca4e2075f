"""Which earlier case, of which earlier run, a case is compared with."""

from tests.kit import write, write_rows

EVAL = "eval cases.jsonl --rubric good.toml --json"
GOOD = '[[checks]]\ntype = "contains"\nvalue = "good"\n'


def test_the_same_task_on_another_context_is_another_case(cli, server):
    write("good.toml", GOOD)
    server.author = lambda seen: "bad" if "second" in seen.prompt else "good"
    for context, flag in (("first", "--output"), ("second", "--baseline")):
        write_rows("cases.jsonl", [{"task": "Sum up.", "context": c} for c in ("same", context)])
        result = cli(f"{EVAL} {flag} old.json")
    assert (result.json["missing"], result.json["regressions"]) == (["row 2"], [])


def test_an_old_draft_is_not_judged_against_another_input(cli, server):
    write("good.toml", '[[checks]]\ntype = "equals"\ncolumn = "reference"\n')
    write("label.txt", "Label: {{text}}")
    server.author = lambda seen: "A"
    for text, label, flag in (("apple", "A", "--output"), ("pear", "B", "--baseline")):
        write_rows("cases.jsonl", [{"id": "x", "text": text, "reference": label}])
        result = cli(f"{EVAL} --template label.txt {flag} old.json")
    assert result.json["regressions"] == ["x"]


def test_a_session_gives_its_last_run_and_not_its_newest_set(cli, server):
    write("good.toml", GOOD)
    write("new.txt", "Be kind.")
    rows = [{"id": f"c{n}", "task": f"t{n}"} for n in range(3)]
    write_rows("cases.jsonl", rows)
    write_rows("few.jsonl", rows[:1])
    server.author = lambda seen: "good"
    cli(f"{EVAL} --session s.toml")
    cli("eval few.jsonl --system new.txt --session s.toml")
    cli(f"{EVAL} --session s.toml")
    server.author = lambda seen: "good" if seen.prompt == "t0" else "bad"
    assert cli(f"{EVAL} --baseline s.toml").json["regressions"] == ["c1", "c2"]
