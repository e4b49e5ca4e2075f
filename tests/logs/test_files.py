"""Logged calls and other tools' data sets are read as they are."""

import gzip
import json
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import pytest
import zstandard

from playground import limits
from playground.cases.columns import RATINGS
from playground.cases.conversation import turns_in
from playground.cases.messages import transcript
from playground.cases.reading import take_sample
from playground.errors import BadInput, notes_to
from playground.logs import recognising
from playground.logs.reading import read_tables
from playground.rubric.points import GRADE
from playground.rubric.rubric import load_rubric
from playground.sets.rows import entries_in
from tests.kit import INPUTS
from tests.server import verdict

R = "--rubric plain-rubric.toml --json --no-save"
DESK = "You work at the ferry desk."
ASKED, ANSWER = "When does the first ferry leave Eastmere?", "It leaves at 07:40."
CALL = 'Assistant: [Tool call 1: timetable({"port": "Eastmere"})]\n\nTool: '
STEPS = CALL + "[Result of call 1] First sailing 07:40 from North Pier."
BIKES = ("Do bicycles travel free?", "", "No, they cost 9 crowns.")


@pytest.fixture(autouse=True)
def inputs(server):
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)
    server.drafts("Sorry, the shop opens at nine.")
    server.critic = lambda seen: verdict(seen, lambda *_: True)


def read(*names, pairs=(), **sample):
    notes = []
    with notes_to(notes.append):
        tables = read_tables(list(map(Path, names)), RATINGS, pairs, **sample).values()
        rubric = load_rubric("plain-rubric.toml")
        return [entry for table in tables for entry in entries_in(table, rubric)], "\n".join(notes)


def told(entries):
    return [(e.case.task, transcript(e.answers[0].steps), e.answers[0].text) for e in entries]


def ratings(entries):
    return [label.value for entry in entries for label in entry.labels]


def saved(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


@pytest.mark.parametrize(
    ("name", "system"),
    [
        ("answer-is-messages.jsonl", ""),
        ("otel-parts.jsonl", ""),
        ("langgraph-state.jsonl", ""),
        ("responses-items.jsonl", DESK),
        ("sharegpt-tools.json", DESK),
    ],
)
def test_each_spelling_gives_the_same_cases(name, system):
    entries, _ = read(name)
    assert told(entries) == [(ASKED, STEPS, ANSWER), BIKES]
    assert {(e.case.system, e.case.messages) for e in entries} == {(system, ())}
    assert ratings(entries) == ([] if "sharegpt" in name else [1, 0])


def test_bedrocks_result_is_the_tools_turn(cli, server):
    assert told(read("bedrock-blocks.json")[0]) == [(ASKED, STEPS, ANSWER)]
    assert cli(f"judge --messages bedrock-blocks.json {R}").status == 0
    assert "toolUse" not in server.calls("critic")[0].prompt


def test_a_tools_error_is_a_failed_result():
    failure = CALL + "[Failure of call 1] The timetable did not answer."
    assert told(read("inspect-tool-calls.jsonl")[0]) == [(ASKED, failure, ANSWER)]


USER, REPLY = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ({"messages": [USER]}, {"choices": [{"message": REPLY}, {"message": USER}]}),
        ({"prompt": "Hi", "model": "m"}, {"model": "m", "choices": [{"text": "Yes"}]}),
        ({"input": "Hi"}, {"object": "response", "instructions": "x", "output": [REPLY]}),
        ({"messages": [USER]}, {"role": "assistant", "content": [{"type": "text", "text": "Yes"}]}),
        ({"messages": [USER]}, {"output": {"message": REPLY}}),
        ({"messages": [["human", "Hi"]]}, {"generations": [[{"text": "Yes"}]]}),
        (
            {"contents": [{"parts": [{"text": "Hi"}]}]},
            {"candidates": [{"content": {"role": "model", "parts": [{"text": "Yes"}]}}]},
        ),
        (json.dumps({"messages": [USER]}), json.dumps(json.dumps(REPLY))),
    ],
)
def test_a_request_and_its_response_are_one_case(asked, answered):
    failed = {"request": asked, "response": {"error": {"message": "Busy."}}}
    entries, notes = read(saved("a.jsonl", {"request": asked, "response": answered}, failed))
    assert told(entries) == [("Hi", "", "Yes")]
    assert "a.jsonl: 1 logged call; 1 failed." in notes


def test_an_answer_that_is_the_apps_own_json_stays_whole():
    record = {"request": {"messages": [USER]}, "response": '{"answer": "Yes", "sure": true}'}
    assert told(read(saved("a.jsonl", record))[0]) == [("Hi", "", record["response"])]


def test_what_holds_no_messages_is_one_turn():
    assert transcript(turns_in('{"port": "East', "user").messages) == 'User: {"port": "East'
    assert turns_in(None, "assistant").messages == ()


def test_json_that_is_encoded_twice_is_read():
    entries, _ = read("langfuse-twice-encoded.csv", pairs=["human=helpful"])
    assert told(entries) == [("始発のフェリーは何時ですか。", "", "7時40分です。"), BIKES]
    assert ratings(entries) == [1, 0]


def test_results_get_their_tasks_from_the_requests(cli):
    both = "batch-openai-results.jsonl", "batch-openai-requests.jsonl"
    entries, notes = read(*both)
    assert told(entries) == [BIKES, (ASKED, "", ANSWER)]
    assert "2 with a person's rating; 1 failed or expired" in notes
    assert cli(f"calibrate {R}", *both).json["n"] == 2


@pytest.mark.parametrize("service", ["openai", "anthropic"])
def test_results_without_requests_are_named(service):
    entries, notes = read(f"batch-{service}-results.jsonl")
    assert told(entries) == [("", "", BIKES[2]), ("", "", ANSWER)]
    assert "no task is logged for 2" in notes


def test_alpacas_task_has_both_parts(cli, server):
    assert "instruction" not in cli(f"eval alpaca.json {R} --author openai:writer").err
    task = "Put this notice into French.\n\nNorth Pier is closed today."
    assert task in [seen.prompt for seen in server.calls("author")]


def test_the_users_own_mapping_wins():
    assert (
        read("alpaca.json", pairs=["task=input"])[0][0].case.task == "North Pier is closed today."
    )


def test_the_chosen_answer_is_peoples_pick(cli, server):
    assert cli(f"calibrate preference-pairs.jsonl {R}").json["pairs"]["n"] == 2
    assert len(server.calls("critic")) == 4
    talk = "\n\nHuman: Hi\n\nAssistant: "
    (entry,), _ = read(saved("a.jsonl", {"chosen": talk + "Yes", "rejected": talk + "No"}))
    assert (entry.case.task, [a.text for a in entry.answers]) == ("Hi", ["Yes", "No"])
    assert ratings([entry]) == [0]


def test_deepevals_calls_are_steps():
    first, second = told(read("deepeval-tools-called.json")[0])
    assert "call 1] Seat 12" in first[1] and "call 2] Seat 13" in first[1]
    assert second == ("Book two seats on the 07:40.", "", "Both seats are booked.")


def test_ragas_turns_and_expected_calls_are_read():
    ((_, steps, answer),) = told(read("ragas-multi-turn.jsonl")[0])
    assert "call 1] 07:40" in steps and answer == "Eastmere at 07:40, and Northwick at 09:05."
    (columns,) = read_tables([Path("ragas-multi-turn.jsonl")], RATINGS).values()
    expected = columns.table.rows[0].values["expected_tools"]
    assert expected[0] == {"name": "timetable", "arguments": {"port": "Northwick"}}


def test_a_data_set_by_column_has_a_case_in_each_row():
    entries, _ = read(saved("a.json", {"user_input": ["a", "b"], "response": ["c", "d"]}))
    assert told(entries) == [("a", "", "c"), ("b", "", "d")]


def test_a_flag_is_never_advised_as_the_rating(cli):
    assert "--column human=stars" in cli(f"calibrate advice-wrong-column.jsonl {R}").err


def test_parquet_is_read():
    assert told(read("ratings.parquet")[0]) == [(ASKED, "", ANSWER), BIKES]


def test_indented_objects_and_gzip_are_read():
    lines = Path("answer-is-messages.jsonl").read_text().splitlines()
    text = "".join(json.dumps(json.loads(line), indent=2) for line in lines * 100)
    Path("a.json.gz").write_bytes(gzip.compress(text.encode()))
    assert told(read("a.json.gz")[0]) == [(ASKED, STEPS, ANSWER), BIKES] * 100


def test_a_folder_is_one_set(cli):
    Path("logs").mkdir()
    for name in ("batch-openai-results.jsonl", "batch-openai-requests.jsonl", "plain-draft.txt"):
        shutil.copy(name, "logs")
    saved("logs/own.jsonl", {"question": "Hi", "response": "Yes", "human": "pass"})
    assert told(read("logs")[0]) == [BIKES, (ASKED, "", ANSWER), ("Hi", "", "Yes")]
    assert cli(f"score logs {R}").json["n"] == 3


def write_eval(name, parts):
    """A zip whose parts are packed with zstd, which zipfile cannot write before Python 3.14."""
    with zipfile.ZipFile(name, "w") as archive:
        for part, value in parts.items():
            data = json.dumps(value).encode()
            archive.writestr(part, zstandard.compress(data))
            info = archive.getinfo(part)
            info.compress_type, info.file_size, info.CRC = 93, len(data), zlib.crc32(data)
    return name


def test_inspects_archive_is_read_as_its_json_is(monkeypatch):
    log = json.loads(Path("inspect-log.json").read_text())
    samples = {f"samples/{n}_epoch_1.json": each for n, each in enumerate(log.pop("samples"))}
    write_eval("a.eval", {"header.json": log, **samples})
    assert told(read("a.eval")[0]) == told(read("inspect-log.json")[0])
    monkeypatch.setattr(limits, "RECORD", limits.Limit("one record", 100))
    with pytest.raises(BadInput, match="unpacked, is over"):
        read("a.eval")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"PAR1 cut short", "looks like Parquet"),
        (b"PAR1" + b"x" * 9 + struct.pack("<I", 9) + b"PAR1", "looks like Parquet"),
        (b"%PDF-1.7", "looks like a PDF"),
        (b"PK\x03\x04 cut short", "damaged"),
        (gzip.compress(b'{"task": "a"}\n' * 9, mtime=0)[:-9], "cut short"),
    ],
)
def test_a_file_that_cannot_be_read_says_what_it_is(content, advice):
    Path("a.data").write_bytes(content)
    with pytest.raises(BadInput, match=advice):
        read("a.data")


@pytest.mark.parametrize("answer", ["Yes", REPLY])
def test_a_sample_is_drawn_from_a_file_too_large_to_hold(answer, monkeypatch, cli):
    saved("a.jsonl", *({"input": f"Task {n}", "output": answer} for n in range(500)))
    monkeypatch.setattr(recognising, "LARGE", 0)
    for name in ("TABLE", "LOG"):
        monkeypatch.setattr(limits, name, limits.Limit("a log", 2000, limits.TAKE_A_SAMPLE))
    assert "--sample" in cli(f"score a.jsonl {R}").err
    assert cli(f"score a.jsonl --sample 5 {R}").json["n"] == 5
    one, again, other = (told(read("a.jsonl", sample=5, seed=seed)[0]) for seed in (1, 1, 2))
    assert one == again != other


def observed(trace, kind, out, **more):
    row = {"id": f"{trace} {kind}", "traceId": trace, "type": kind, "startTime": "2026-05-01"}
    return row | {"input": ASKED, "output": out} | more


def test_a_sample_is_full_though_most_traces_hold_no_case():
    rows = (observed(f"t{n}", "GENERATION", None if n % 15 else ANSWER) for n in range(900))
    assert len(read(saved("a.jsonl", *rows), sample=30)[0]) == 30


@pytest.mark.parametrize("large", [0, 10**9])
def test_the_whole_file_decides_whether_a_samples_ratings_are_grades(large, monkeypatch):
    monkeypatch.setattr(recognising, "LARGE", large)
    rows = ({"task": f"Task {n}", "answer": "Yes", "stars": 1 if n else 5} for n in range(300))
    path = Path(saved("a.jsonl", *rows))
    table = read_tables([path], RATINGS, ["human=stars"], sample=3)[path]
    take_sample([table], 3)
    entries = entries_in(table, load_rubric("plain-rubric.toml"))
    assert [(label.about, label.value) for e in entries for label in e.labels] == [(GRADE, 1)] * 3


@pytest.mark.parametrize(
    "found",
    [
        ["One.", "Two."],
        {"documents": [{"page_content": "One."}, {"kwargs": {"page_content": "Two."}}]},
    ],
)
def test_what_a_retriever_found_is_the_context(found):
    rows = observed("t", "RETRIEVER", found), observed("t", "GENERATION", ANSWER)
    (entry,), _ = read(saved("a.jsonl", *rows))
    assert (entry.case.context, entry.answers[0].text) == ("One.\n\nTwo.", ANSWER)


def test_openinferences_documents_are_the_context():
    def span(id, kind, more):
        given = {"openinference.span.kind": kind, "input.value": ASKED} | more
        return {"trace_id": "a", "span_id": id, "start_time": 1, "attributes": given}

    found = span("1", "RETRIEVER", {"retrieval.documents.0.document.content": "One."})
    (entry,), _ = read(saved("a.jsonl", found, span("2", "LLM", {"output.value": ANSWER})))
    assert entry.case.context == "One."


def test_expected_calls_are_checked(cli):
    both, none = json.loads(Path("deepeval-tools-called.json").read_text())
    saved("a.jsonl", both, none, both | {"tools_called": both["tools_called"][:1]})
    cases = cli(f"score a.jsonl {R}").json["cases"]
    assert [case["verdict"]["pass"] for case in cases] == [True, False, False]
    assert cli(f"score ragas-multi-turn.jsonl {R}").status == 0
    text = Path("ragas-multi-turn.jsonl").read_text()
    Path("b.jsonl").write_text(text.replace('"port": "Northwick"', '"port": "Elsewhere"', 1))
    assert cli(f"score b.jsonl {R}").status == 1


def test_junit_counts_the_reused_drafts_and_an_export_gives_no_false_count(cli):
    for _ in range(2):
        cli("eval alpaca.json --rubric plain-rubric.toml --author claude-x --session s.toml")
    cli("eval alpaca.json --author claude-x --session s.toml --junit j.xml")
    assert '<property name="reused_drafts" value="2" />' in Path("j.xml").read_text()
    for kind in ("md", "html"):
        exported = cli(f"export s.toml --to {kind}")
        assert exported.status == 0 and "0 of 2 drafts reused" not in exported.out


@pytest.mark.parametrize("name", ["ragas-multi-turn.jsonl", "deepeval-tools-called.json"])
def test_an_app_gets_no_credit_for_the_logged_calls(name, cli, server):
    Path("app.py").write_text("def ask(case):\n    return 'Done.'\n")
    result = cli(f"eval {name} {R} --author python:app.py:ask")
    assert (result.status, result.json["pass_rate"]) == (1, 0)
    cli(f"eval otlp-genai.json {R} --author python:app.py:ask")
    assert server.requests and not any("First sailing" in seen.prompt for seen in server.requests)
