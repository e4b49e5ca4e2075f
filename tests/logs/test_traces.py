"""Each format of traces, and the traps in them."""

import csv
import json
import tracemalloc
from pathlib import Path

import pytest

from playground.cases.conversation import read_conversation
from playground.cases.messages import as_text_turns
from playground.logs.format import Reading
from playground.logs.traces import TRACES

INPUTS = Path(__file__).parents[1] / "inputs"
TASK, ANSWER = "When does the first ferry leave Eastmere?", "It leaves at 07:40."
RESULT, SYSTEM = "First sailing 07:40 from North Pier.", "You work at the ferry desk."
CALLED = '[Tool call 1: timetable({"port": "Eastmere"})]'
FERRY = [TASK, CALLED, f"[Result of call 1] {RESULT}", ANSWER]
BIKES = ["Do bicycles travel free?", "No, they cost 9 crowns."]
CALL = {"id": "c1", "function": {"name": "timetable", "arguments": '{"port": "Eastmere"}'}}


def records_of(name):
    text = (INPUTS / name).read_text(encoding="utf-8")
    if name.endswith(".csv"):
        return list(csv.DictReader(text.splitlines()))
    return [json.loads(each) for each in (text.splitlines() if name.endswith("l") else [text])]


def rows_of(records, reading=None):
    found = next(each for each in TRACES if each.recognises(records[0]))
    return list(found.rows(records, reading or Reading()))


def said(row):
    return [turn.text for turn in as_text_turns(read_conversation(row["messages"]).messages)]


def observation(n, kind, given=None, out=None, **more):
    """One of Langfuse's flat rows. Number 0 is the root."""
    return {
        "id": f"o{n}",
        "trace_id": "t",
        "parent_observation_id": "o0" if n else "",
        "type": kind,
        "start_time": f"2026-05-01 08:00:{n:02}",
        "input": json.dumps(given),
        "output": json.dumps(out),
    } | more


def sdk_span(n, attributes, **more):
    """A span as the Python SDK's `to_json` writes it."""
    return {
        "name": "chat",
        "context": {"trace_id": "0xa1", "span_id": f"0x0{n}", "trace_state": "[]"},
        "kind": "SpanKind.CLIENT",
        "parent_id": None,
        "start_time": f"2026-05-01T08:00:0{n}.000000Z",
        "end_time": f"2026-05-01T08:00:0{n}.500000Z",
        "status": {"status_code": "UNSET"},
        "attributes": attributes,
    } | more


def wrapped(value):
    if isinstance(value, dict):
        return {
            "kvlistValue": {"values": [{"key": k, "value": wrapped(v)} for k, v in value.items()]}
        }
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(wrapped, value))}}
    return {"stringValue": value}


@pytest.mark.parametrize(
    ("name", "turns", "columns"),
    [
        ("otlp-genai.json", [FERRY, BIKES], {"system": SYSTEM, "model": "desk-1", "seconds": 7}),
        ("openinference-spans.jsonl", [FERRY, BIKES], {"context": None}),
        ("langsmith-runs.jsonl", [FERRY, BIKES], {"human": 1}),
        ("langfuse-trace.json", [FERRY], {"human": "True", "note": "Right time."}),
        ("mlflow-trace.json", [FERRY], {"human": True, "judge": "no", "reference": "At 07:40."}),
        (
            "inspect-log.json",
            [FERRY, BIKES],
            {"human": None, "judge": "pass", "reference": "07:40"},
        ),
        (
            "langfuse-twice-encoded.csv",
            [["始発のフェリーは何時ですか。", "7時40分です。"], BIKES],
            {"helpful": 1, "human": None},
        ),
    ],
)
def test_one_trace_is_one_row(name, turns, columns):
    rows = rows_of(records_of(name))
    assert list(map(said, rows)) == turns
    assert {column: rows[0].get(column) for column in columns} == columns


def test_an_adk_function_response_is_the_tools_turn():
    (row,) = rows_of(records_of("jaeger-adk.json"))
    assert [turn["role"] for turn in row["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert (row["system"], said(row)[-1]) == (SYSTEM, ANSWER)


@pytest.mark.parametrize(
    "record",
    [{"id": 1, "timestamp": 1, "input": "a", "output": "b"}, {"trace_id": "a", "task": "b"}],
)
def test_a_plain_table_is_no_trace(record):
    assert not any(each.recognises(record) for each in TRACES)


def test_a_trace_may_cross_lines_under_the_older_names():
    spans = records_of("otlp-genai.json")[0]["resourceSpans"][0]["scopeSpans"][0]["spans"]
    lines = [{"batches": [{"instrumentationLibrarySpans": [{"spans": [each]}]}]} for each in spans]
    assert list(map(said, rows_of(lines[::-1]))) == [BIKES, FERRY]


def test_flattened_indexes_are_sorted_as_numbers():
    attributes = {"gen_ai.completion.0.content": "11"}
    for n in sorted(range(11), key=str):
        attributes[f"gen_ai.prompt.{n}.role"] = "assistant" if n % 2 else "user"
        attributes[f"gen_ai.prompt.{n}.content"] = str(n)
    assert said(rows_of([sdk_span(1, attributes)])[0]) == list(map(str, range(12)))


def test_messages_may_be_log_events():
    events = [
        ("gen_ai.system.message", {"content": SYSTEM}),
        ("gen_ai.user.message", {"content": TASK}),
        ("gen_ai.assistant.message", {"tool_calls": [CALL]}),
        ("gen_ai.tool.message", {"id": "c1", "content": RESULT}),
        ("gen_ai.choice", {"index": "0", "message": {"content": ANSWER}}),
    ]
    logs = [
        {"traceId": "a1", "spanId": "01", "eventName": n, "body": wrapped(b)} for n, b in events
    ]
    span = sdk_span(1, {"gen_ai.operation.name": "chat", "gen_ai.conversation.id": "s"})
    (row,) = rows_of([{"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}, span])
    assert (said(row), row["system"], row["group"]) == (FERRY, SYSTEM, "s")


def test_an_evaluation_event_is_a_judges():
    result = {"gen_ai.evaluation.name": "right", "gen_ai.evaluation.score.label": "pass"}
    events = [{"name": "gen_ai.evaluation.result", "attributes": result}]
    span = sdk_span(1, {"gen_ai.prompt": TASK, "gen_ai.completion": ANSWER}, events=events)
    (row,) = rows_of([span])
    assert (said(row), row["judge"], row.get("human")) == ([TASK, ANSWER], "pass", None)


@pytest.mark.parametrize(
    ("attributes", "why"),
    [
        ({"http.route": "/health"}, "had no model call"),
        ({"gen_ai.operation.name": "chat"}, "had no messages recorded"),
        ({"gen_ai.prompt": TASK}, "had no answer"),
    ],
)
def test_a_trace_with_nothing_to_judge_is_counted(attributes, why):
    assert rows_of([sdk_span(1, attributes)], reading := Reading()) == []
    assert reading.left_out == {why: 1}


@pytest.mark.parametrize("root", [[observation(0, "SPAN", TASK, ANSWER)], []])
def test_a_guardrail_after_the_answer_is_not_the_answer(root):
    calls = [
        observation(1, "GENERATION", TASK, ANSWER),
        observation(2, "GENERATION", f"Is this safe? {TASK} {ANSWER}", "safe"),
    ]
    assert said(rows_of([*calls, *root])[0]) == [TASK, ANSWER]


def test_a_sub_agent_is_only_its_tools_result():
    rows = [
        observation(1, "GENERATION", TASK, ANSWER),
        observation(2, "TOOL", {"port": "Eastmere"}, RESULT, name="timetable"),
        observation(3, "GENERATION", "Find it.", RESULT, parent_observation_id="o2"),
    ]
    assert said(rows_of(rows)[0]) == FERRY


def test_the_answer_is_the_one_that_the_user_saw():
    rows = [observation(0, "SPAN", TASK, "I cannot say."), observation(1, "GENERATION", TASK, "No")]
    assert said(rows_of(rows)[0]) == [TASK, "I cannot say."]


def test_a_tool_span_gives_its_call_the_failure():
    rows = [
        observation(1, "GENERATION", TASK, {"role": "assistant", "tool_calls": [CALL]}),
        observation(2, "TOOL", name="timetable", level="ERROR", status_message="Timed out."),
    ]
    (row,) = rows_of(rows)
    assert said(row) == [TASK, CALLED, "[Failure of call 1] Timed out."]
    assert row["error"] == "Timed out."


def test_history_that_the_service_kept_comes_from_earlier_calls():
    result = {"type": "function_call_output", "call_id": "c1", "output": RESULT}
    rows = [
        observation(1, "GENERATION", TASK, {"role": "assistant", "tool_calls": [CALL]}),
        observation(2, "GENERATION", {"input": [result], "previous_response_id": "r"}, ANSWER),
    ]
    assert said(rows_of(rows)[0]) == FERRY


def test_a_parents_cost_is_not_added_to_its_childrens():
    rows = [observation(n, "GENERATION", TASK, ANSWER, total_cost="0.25") for n in (1, 2)]
    assert rows_of([observation(0, "SPAN", total_cost=0.5), *rows])[0]["cost"] == 0.5


def test_truncated_json_stays_text():
    cut = '[{"role": "user", "content": "When do'
    assert said(rows_of([observation(1, "GENERATION", out=ANSWER, input=cut)])[0]) == [cut, ANSWER]


@pytest.mark.parametrize(
    ("source", "name", "column"),
    [
        ("ANNOTATION", "right", "human"),
        ("EVAL", "right", "judge"),
        ("API", "user-feedback", "human"),
        ("API", "cached", "score_cached"),
        ("EVAL", "toxicity", "score_toxicity"),
    ],
)
def test_a_scores_source_decides_its_column(source, name, column):
    score = {"trace_id": "t", "name": name, "value": 0.0, "source": source}
    (row,) = rows_of([score, observation(1, "GENERATION", TASK, ANSWER)])
    assert {name for name, value in row.items() if value == 0} == {column}


def test_phoenix_tables_take_their_annotations_by_span():
    span = {
        "context.trace_id": "t",
        "context.span_id": "s",
        "span_kind": "LLM",
        "start_time": 1780000000000,
        "parent_id": float("nan"),
        "attributes.llm.input_messages": str([{"message.role": "user", "message.content": TASK}]),
        "attributes.llm.output_messages": [{"message": {"role": "assistant", "content": ANSWER}}],
    }
    result = {"label": "incorrect", "explanation": "Too early."}
    (row,) = rows_of([{"span_id": "s", "annotator_kind": "HUMAN", "result": result}, span])
    assert (said(row), row["human"], row["note"]) == ([TASK, ANSWER], "incorrect", "Too early.")


def test_langsmiths_records_of_feedback_replace_their_mean_and_its_session_is_no_group():
    runs = [run | {"session_id": "project"} for run in records_of("langsmith-runs.jsonl")]
    runs[0]["extra"] = {"metadata": {"thread_id": "chat"}}
    source = {"type": "model"}
    feedback = {"run_id": runs[0]["id"], "key": "user_score", "score": 1, "feedback_source": source}
    ferry, bikes = rows_of([*runs, feedback])
    assert (ferry.get("human"), ferry["judge"], bikes["human"]) == (None, 1, 0)
    assert (ferry["group"], bikes.get("group")) == ("chat", None)


def test_an_overridden_assessment_does_not_count():
    (trace,) = records_of("mlflow-trace.json")
    trace["info"]["assessments"][1]["valid"] = False
    assert "human" not in rows_of([trace])[0]


def test_inspects_samples_may_follow_its_header_and_hold_attachments():
    (log,) = records_of("inspect-log.json")
    sample = log.pop("samples")[0]
    sample["messages"][0]["content"], sample["attachments"] = "attachment://a", {"a": TASK}
    one, two = rows_of([log, sample, sample | {"epoch": 2}])
    assert said(one) == said(two) == FERRY
    assert (one["id"] != two["id"], one["group"]) == (True, two["group"])


def test_memory_follows_the_traces_that_are_still_wanted():
    latest = [""]

    def records():
        for n in range(1500):
            latest[0] = str(n)
            yield observation(1, "GENERATION", "word " * 2000, ANSWER, trace_id=str(n))

    found = next(each for each in TRACES if each.noun.startswith("Langfuse"))
    tracemalloc.start()
    rows = list(found.rows(records(), Reading(wanted=lambda id: id == latest[0])))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [row["id"] for row in rows] == ["1499"]
    assert peak < 3_000_000


def test_two_of_inspects_logs_keep_their_samples_apart():
    assert list(map(said, rows_of(records_of("inspect-log.json") * 2))) == [FERRY, BIKES] * 2
