import json

import pytest

from playground.loop import prompts
from playground.test_sets.generating import draft_cases
from tests.kit import GOOD, write
from tests.server import Reply, verdict

CODE = 'criteria = ["Has it an a?"]\n[[checks]]\ntype = "format"\nveto = false\n'
EVAL = "eval cases.csv --rubric code.toml"


@pytest.fixture(autouse=True)
def code(server):
    write("code.toml", CODE)
    write("cases.csv", "task,format\nOne,Python\n")


def test_each_draft_goes_to_the_validator_that_its_case_names(cli, server):
    write("cases.csv", "task,format\n1,Python\n2,JSON\n3,regex\n4,TOML \n5,")
    server.drafts("a = (1,)")
    found = cli(f"{EVAL} --json").json
    assert [c["task"] for c in found["cases"]] == list("12345")
    assert [c["verdict"]["checks"][0]["met"] for c in found["cases"]] == [
        *(True, False, True, False, None)
    ]
    assert (found["mean_score"], found["pass_rate"]) == (8, 0.6)


@pytest.mark.parametrize(
    ("cases", "template", "said"),
    [
        ("task,format\na,json\nb,yaml", "{{task}}", "row 3, column format"),
        ("task,tone\na,kind", "{{task}} {{tome}}", "Did you mean 'tone'"),
        ("task\na", "{{task}} {{context}}", "{{context}} has no column"),
    ],
)
def test_a_bad_case_or_place_is_refused_before_any_call(cli, server, cases, template, said):
    write("cases.csv", cases)
    result = cli(f"{EVAL} --template", write("t.txt", template))
    assert (result.status, server.requests) == (2, [])
    assert said in result.err


def test_places_are_filled_once_and_a_cases_braces_stay(cli, server):
    write("cases.csv", "task,My Tone\nSay {{my tone}} {x},kind")
    cli(f"{EVAL} --template", write("t.txt", '{{ task }} / {{My Tone}} / {"a": 1}'))
    assert server.requests[0].prompt == 'Say {{my tone}} {x} / kind / {"a": 1}'


def test_three_ways_to_combine_and_rescoring_asks_nothing(cli, server):
    server.drafts("def a(:")
    scores = []
    for rubric in (CODE, f"{CODE}[weights]\ncode = 2", CODE.replace("false", "true")):
        write("code.toml", rubric)
        scores.append(round(cli(f"{EVAL} --json --session s.toml").json["mean_score"], 1))
    assert (scores, len(server.requests)) == ([5, 3.3, 0], 2)


def test_lifting_a_veto_asks_only_about_drafts_never_seen(cli, server):
    write("cases.csv", "task,format\na = 1,python\na = (,python")
    server.author = lambda seen: seen.prompt
    for rubric in (CODE.replace("false", "true"), CODE):
        write("code.toml", rubric)
        cli(f"{EVAL} --session s.toml")
    assert [seen.part("draft") for seen in server.calls("critic")] == ["a = 1", "a = ("]


@pytest.mark.parametrize(
    ("author", "prefilled"),
    [
        ("claude-haiku-4-5", True),
        ("lab:a", True),
        ("claude-sonnet-5-6", False),
        ("openai:a", False),
        ("ollama:a", False),
    ],
)
def test_a_fence_is_prefilled_only_where_that_is_known_to_work(cli, server, author, prefilled):
    write("config.toml", f'[endpoints.lab]\nbase_url = "{server.url}"\nprefill = true')
    server.drafts("\na = 1\n```\nEnjoy!" if prefilled else "a = 1")
    result = cli(f"{EVAL} --json --author {author} --prefill ```python")
    role, text = server.requests[0].turns[-1]
    assert result.json["cases"][0]["draft"] == "a = 1"
    assert ("gets an instruction" in result.err) != prefilled
    if prefilled:
        assert (role, text.strip()) == ("assistant", "```python")
    else:
        assert (role, text) == ("user", f"One\n\n{prompts.CODE_ALONE}")


def test_any_other_prefill_is_part_of_the_draft(cli, server):
    server.drafts('"a": 1}')
    found = cli(f"{EVAL} --json --author claude-haiku-4-5 --prefill {{").json
    assert found["cases"][0]["draft"] == '{"a": 1}'


def test_a_case_that_errs_is_unjudged_and_the_run_resumes(cli, server):
    write("cases.csv", "task\na 1\na 2\na 3")
    server.author = lambda seen: Reply(seen.prompt, 400 if "1" in seen.prompt else 200)
    server.critic = lambda seen: Reply(verdict(seen), 400 if "2" in seen.part("draft") else 200)
    result = cli(f"{EVAL} --json --session s.toml")
    assert (result.status, result.json["unjudged"], result.json["mean_score"]) == (3, 2, 10)
    server.author, server.critic, server.requests = lambda seen: seen.prompt, verdict, []
    assert cli(f"{EVAL} --session s.toml").status == 0
    assert (len(server.calls("author")), len(server.calls("critic"))) == (1, 2)


@pytest.mark.parametrize(("flags", "status"), [("", 1), ("--min-score 5", 0), ("--min-score 6", 1)])
def test_the_exit_status_follows_the_passes_or_the_mean(cli, server, flags, status):
    server.drafts("def a(:")
    assert cli(f"{EVAL} {flags}").status == status


def test_revising_shows_what_it_gained_and_cost(cli, server):
    write("cases.csv", "task\nmend\nspoil\nfine")
    texts = {"mend": ["No.", GOOD], "spoil": ["Sorry.", "No."], "fine": [GOOD]}
    server.author = lambda seen: texts[seen.prompt][len(seen.turns) > 2]
    shown = " ".join(cli("eval cases.csv --rubric rubric.toml --revisions 1").out.split())
    assert "1 passed at first, 1 fixed, 1 made worse" in shown
    assert "It took 4 calls, costing $0.00" in shown


def test_wrapping_is_named_with_its_cures_and_a_cure_is_compared(cli, server):
    server.author = lambda s: "[1]" if "alone" in s.prompt else "Here:\n```\n[1]\n```"
    command = "eval aws-chores --rubric aws-chores --session s.toml"
    shown = cli(command).out
    assert "The Python has prose and a code fence around it" in shown
    assert "Two cures" in shown
    shown = cli(command, "--template", write("t.txt", "{{task}} The code alone.")).out
    assert "8 better, 0 worse, 4 unchanged. The mean score moved by +3.33 (95%" in shown


async def test_generated_cases_are_distinct_and_marked_as_model_written(engine, server):
    cases = [("Sum a list", "PYTHON"), ("sum a list.", "json"), ("A haiku", "text")]
    server.drafts(json.dumps({"cases": [{"task": t, "format": f} for t, f in cases]}))
    assert await draft_cases(engine, "small chores", 2) == (
        "task,format,source\nSum a list,python,model-written\nA haiku,,model-written\n"
    )
    assert server.requests[0].body["output_config"]["format"]["schema"]["required"] == ["cases"]


def test_checks_with_one_title_are_counted_apart(cli, server):
    check = '[[checks]]\ntype = "regex"\nshould_match = ["{}"]\nveto = false\n'
    write("two.toml", check.format("a") + check.format("b"))
    server.author = lambda seen: "b"
    shown = " ".join(cli("eval --rubric two.toml", write("one.csv", "task\nMatch.")).out.split())
    assert "100% 1 of 1 check-1: a working pattern" in shown
    assert "0% 0 of 1 check-2: a working pattern" in shown


def test_cases_with_one_task_are_told_apart_by_context_and_show_their_drafts(cli, server):
    server.author = lambda seen: "Sorry, credit."
    write("same.csv", "task,context\nReply.,First letter\nReply.,Second letter")
    shown = " ".join(cli("eval same.csv --rubric rubric.toml").out.split())
    assert "Second letter “Sorry, credit.”" in shown


def test_a_missed_criterion_does_not_read_as_a_statement_about_the_draft(cli, server):
    server.drafts("x = 1")
    shown = cli(EVAL).out
    assert "Fails on: Has it an a?" in shown and "✗ Has it an a? (should be yes)" in shown


def test_long_tasks_that_begin_alike_are_shown_by_where_they_differ(cli, server):
    start = "Write a short and friendly notice to all the parents of the school about the"
    write("cases.csv", f"task\n{start} trip.\n{start} concert.")
    server.drafts("a = 'A draft that is long enough to need its share of the width.'")
    shown = cli(EVAL).out
    assert "… trip." in shown
    assert "… concert." in shown


@pytest.mark.parametrize("column", ["reference", "Expected"])
def test_a_revision_is_never_told_the_expected_answer(cli, server, column):
    write("cases.csv", "task,expected\nName the fruit.,quince")
    write("own.toml", f'[[checks]]\ntype = "contains"\ncolumn = "{column}"')
    cli("eval cases.csv --rubric own.toml --revisions 1 --column reference=expected")
    assert len(server.requests) == 2
    assert "quince" not in str(server.requests[1].turns)
