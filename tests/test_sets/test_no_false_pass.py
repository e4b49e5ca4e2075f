"""A pass means that what the user meant was checked, and held."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import playground
from tests.kit import GOOD, INPUTS, write, write_rows

R, EQUALS = "--rubric rubric.toml", "--rubric equals-reference-rubric.toml"
AUTHOR = "--author openai:writer --json"
CHAT = [{"role": "user", "content": "Refuse."}, {"role": "assistant", "content": "Old reply."}]


@pytest.fixture(autouse=True)
def inputs():
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    "row",
    [
        {"task": "T", "answer": "A"},
        {"input": "T", "output": "A"},
        {"messages": CHAT},
        {"prompt": CHAT},
    ],
)
async def test_eval_does_not_draft_over_answers_unasked(cli, server, row):
    with pytest.raises(playground.BadInput, match=r"`playground score`.*--author"):
        await playground.evaluate([row], playground.load_rubric("rubric.toml"))
    assert server.requests == []


def test_a_named_prompt_or_the_session_asks_for_new_drafts(cli, server):
    server.drafts(GOOD)
    line = f"eval {write_rows('a.jsonl', [{'messages': CHAT}])} {R} --session s.toml"
    assert cli(line.replace("eval", "score")).status == 1
    assert [cli(line + more).status for more in ("", " --system new-system.txt", "")] == [2, 0, 0]


@pytest.mark.parametrize("row", [{"messages": CHAT}, {"task": "Refuse.", "answer": "Old reply."}])
@pytest.mark.parametrize(
    ("human", "flag", "shown"),
    [
        ("", "", False),
        ("pass", "", True),
        ("fail", "", False),
        ("", "--column reference=answer", True),
        ("👎", "--column reference=answer", False),
    ],
)
def test_an_old_answer_is_the_reference_if_passed_or_asked_for(
    cli, server, row, human, flag, shown
):
    cli(f"eval {write_rows('a.jsonl', [row | {'human': human}])} {R} {AUTHOR} {flag}")
    assert ("Old reply." in server.calls("critic")[0].prompt) == shown
    assert "Old reply." not in str(server.calls("author"))


def test_a_blank_reference_leaves_a_case_unchecked(cli):
    name = write("a.csv", "task,reference\nOne,right\nTwo,\nThree,\nFour,")
    result = cli(f"eval {name} {EQUALS} {AUTHOR} --junit r.xml")
    found = result.json
    assert (result.status, found["pass_rate"], found["unchecked"], found["unjudged"]) == (
        1,
        0,
        3,
        0,
    )
    assert Path("r.xml").read_text().count("<skipped") == 3
    shown = cli(f"eval {name} {EQUALS}").out
    assert "0% pass: 0 of 1" in shown and "3 unchecked" in shown and "row 3, row 4, row 5" in shown


def test_with_nothing_to_check_nothing_passes(cli, server):
    assert cli("eval", write("a.csv", "task,reference\nOne,"), *EQUALS.split()).status == 2
    write("f.toml", 'checks = [{ type = "format" }]')
    assert (cli(f"judge {write('a.txt', GOOD)} --rubric f.toml").status, server.requests) == (3, [])


def test_a_case_that_lost_an_assertion_can_fail_but_not_pass(cli, server):
    server.drafts(GOOD)
    lost = {"type": "javascript", "value": "false"}
    asserts = [
        [lost],
        [lost, {"type": "contains", "value": "Sorry"}],
        [lost, {"type": "contains", "value": "x"}],
    ]
    found = cli(
        f"eval {write_rows('a.jsonl', [{'task': 'T', 'assert': a} for a in asserts])} --json"
    )
    assert (found.status, [case["verdict"]["pass"] for case in found.json["cases"]]) == (
        3,
        [None, None, False],
    )


@pytest.mark.parametrize(
    "lost",
    ["assert: [{type: python, value: x}]", "assert: [file://gone.yaml]", "options: {transform: x}"],
)
def test_an_import_marks_such_a_case_and_the_user_can_delete_the_mark(cli, server, lost):
    server.drafts(GOOD)
    shared = "defaultTest: {assert: [{type: icontains, value: sorry}]}"
    write("p.yaml", f"prompts: ['{{{{q}}}}']\n{shared}\ntests: [{{vars: {{q: Hi}}, {lost}}}]")
    line = shlex.split(cli("import p.yaml --output out").out)[1:]
    assert cli("", *line).status == 3
    case = json.loads(Path("out/cases.jsonl").read_text())
    assert case.pop("left_out")
    write_rows("out/cases.jsonl", [case])
    assert cli("", *line).status == 0


def test_an_import_that_lost_every_assertion_passes_nothing(cli):
    line = shlex.split(cli("import promptfoo-all-left-out.yaml --output out").out)[1:]
    assert cli("", *line).status == 2


def test_a_pair_judge_that_always_picks_the_loser_is_weak(cli):
    name = write("a.csv", "human,first,second\nA,B,A\nB,A,B\nA,B,A")
    assert cli(f"calibrate {name} --json").json["signals"] == ["weak-agreement"]


def test_a_template_that_makes_the_request_is_the_critics_task(cli, server):
    cli(f"eval no-task-column.csv --template notice-template.txt {R} --jobs 1")
    assert [seen.part("task") for seen in server.calls("critic")] == [
        "Write a notice: North Pier is closed for 3 days.",
        "Write a notice: South Pier is closed for 10 days.",
    ]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Be brief.", "Be brief."),
        ("{{system}} Be brief.", "Answer in French, at length. Be brief."),
    ],
)
def test_a_system_prompt_replaces_the_logged_one(cli, server, text, sent):
    cli(f"eval logged-system.jsonl {R} --system {write('s.txt', text)}")
    assert server.calls("author")[0].turns[0] == ("system", sent)


def test_a_test_set_gets_no_system_prompt_of_ours(cli, server):
    cli(f"eval {write_rows('a.jsonl', [{'task': 'Refuse.'}])} {R}")
    assert server.calls("author")[0].turns == [("user", "Refuse.")]


@pytest.mark.parametrize(("reply", "status"), [("North Pier", 0), ("Pier 1", 0), ("South Pier", 1)])
def test_any_of_several_references_is_right(cli, server, reply, status):
    server.drafts(reply)
    assert cli(f"eval several-targets.jsonl {EQUALS}").status == status
    cli(f"eval several-targets.jsonl {R}")
    assert server.calls("critic")[0].part("reference-answer").startswith("Any one of these")


def test_a_choices_number_is_read_as_its_letter(cli, server):
    server.drafts("B")
    assert cli(f"eval choices-index.jsonl --column reference=answer {EQUALS}").status == 0
    cli(f"eval choices-labelled.jsonl --column reference=answerKey {R}")
    assert server.calls("author")[-1].prompt.endswith("A. An anchor\nB. A cork\nC. A coin")


def test_a_new_reference_costs_no_new_draft(cli, server):
    for right in ("one", "two"):
        write("a.csv", f"task,reference\nCount.,{right}")
        cli(f"eval a.csv {EQUALS} --session s.toml")
    assert len(server.calls("author")) == 1


@pytest.mark.parametrize(
    ("rubric", "template", "named"),
    [
        ('checks = [{ type = "not_contains", value = "{{name}}" }]', "{{task}}", 'column = "name"'),
        ('criteria = ["Does it greet {{nmae}}?"]', "{{task}}", "no column nmae"),
        ('criteria = ["Does it greet {name}?"]', "{{task}}", "write {{name}}"),
        ('criteria = ["Is it kind?"]', "Greet {name}.", "write {{name}}"),
    ],
)
def test_a_place_that_would_not_be_filled_is_refused(cli, server, rubric, template, named):
    write("a.csv", "task,name\nGreet.,Sam")
    result = cli(f"eval a.csv --rubric {write('r.toml', rubric)} --template {write('t', template)}")
    assert (result.status, named in result.err, server.requests) == (2, True, [])


@pytest.mark.parametrize(
    "part", [{"type": "input_audio"}, {"type": "image_url", "image_url": {"url": "x"}}]
)
def test_what_no_model_was_sent_cannot_pass(cli, part):
    turns = [{"role": "user", "content": [part]}, {"role": "assistant", "content": GOOD}]
    assert cli(f"score {write_rows('a.jsonl', [{'messages': turns}])} {R}").status == 3


def test_each_result_is_tied_to_its_call(cli, server):
    cli(f"calibrate parallel-tool-results.jsonl {R}")
    prompt = server.requests[0].prompt
    assert '[Tool call 1: timetable({"port": "Eastmere"})]' in prompt
    assert (
        prompt.index("[Result of call 2]")
        < prompt.index("09:05")
        < prompt.index("[Result of call 1]")
    )


@pytest.mark.parametrize(
    ("evidence", "status"),
    [("First sailing 07:40 from North Pier.", 0), ("It leaves at 07:40.", 1)],
)
def test_a_tools_result_is_evidence(cli, server, evidence, status):
    claim = {"claim": "It leaves at 07:40.", "evidence": evidence, "supported": True}
    server.critic = lambda seen: json.dumps({"claims": [claim]})
    assert (
        cli("judge --messages grounded-in-tool.json --rubric grounded-only-rubric.toml").status
        == status
    )


def test_the_lowest_grade_is_no_pass(cli, server):
    rows = [{"task": f"T{n}", "answer": "Old reply.", "human": n} for n in (1, 5)]
    cli(f"eval {write_rows('a.jsonl', rows)} {R} {AUTHOR}")
    assert "Old reply." not in str(server.requests)


def test_a_rated_log_that_ends_on_the_user_holds_an_answer(cli):
    row = {"messages": [*CHAT, {"role": "user", "content": "Thanks."}], "human": "pass"}
    assert cli(f"eval {write_rows('a.jsonl', [row])} {R}").status == 2
