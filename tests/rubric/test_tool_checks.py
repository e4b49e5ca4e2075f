"""Checks on tool calls, a check's scope, and other tools' expected calls."""

import json

import pytest

from playground import BadInput
from playground.cases.assertions import OwnRubric, add_assertions
from playground.cases.case import Case
from playground.cases.messages import Message, ToolCall
from playground.cases.turns import assistant_turns
from playground.rubric.checks.reading import read_check
from playground.rubric.rubric import parse_rubric
from playground.templates import Variables
from tests.kit import write, write_rows

ALL = {"scope": "conversation"}


def called(name, **arguments):
    call = ToolCall(name=name, arguments=json.dumps(arguments))
    return Message(role="assistant", text="", tool_calls=(call,)), Message(role="tool", text="ok")


CASE = Case(
    messages=(
        Message(role="user", text="Hello."),
        *called("find_customer"),
        Message(role="assistant", text="Sorry for the long wait, Ann."),
        Message(role="user", text="Refund both."),
        *called("refund", currency="EUR", item={"id": 1, "sizes": [1, 2]}, note=None),
    )
)
TURNS = assistant_turns(CASE, "Done.", called("refund", currency="USD"))


@pytest.mark.parametrize(
    ("type", "value", "options", "met"),
    [
        ("tool_used", "ref*", {"min": 2, "max": 2}, True),
        ("tool_used", "refund", {"max": 1}, False),
        ("tool_used", "find_customer", {}, False),
        ("tool_used", "find_customer", ALL, True),
        ("tool_used", "refund", {"arguments": {"item": {"id": 1.0}}, "max": 1}, True),
        ("tool_used", "refund", {"arguments": {"item": {"id": True}}}, False),
        ("tool_used", "refund", {"arguments": {"item": {"sizes": [1]}}}, False),
        ("tool_used", "refund", {"arguments": '{"note": null}', "max": 1}, True),
        ("tool_used", "refund", {"after": "find_*", **ALL}, True),
        ("tool_used", "find_*", {"after": "refund", **ALL}, False),
        ("tool_used", "cancel", {"after": "refund", "min": 0}, True),
        ("tool_used", ["refund", {"name": "refund", "args": {"currency": "EUR"}}], {}, True),
        ("tool_used", ["refund", "ref*", "*und"], {}, False),
        ("tool_not_used", "find_customer", {}, True),
        ("tool_not_used", ["cancel", "find_*"], ALL, False),
        ("tool_not_used", "find_*", {"after": "refund", **ALL}, True),
        ("tool_order", ["find_customer", "refund", "refund"], ALL, True),
        ("tool_order", ["refund", "find_customer"], ALL, False),
        ("contains", "sorry", {}, False),
        ("contains", "sorry", ALL, True),
        ("contains", "hello", ALL, False),
        ("not_contains", "sorry", ALL, False),
        ("max_words", 3, ALL, False),
        ("max_words", 6, ALL, True),
    ],
)
def test_a_check_reads_what_its_scope_covers(type, value, options, met):
    assert read_check({"type": type, "value": value, **options}).run_on(TURNS, "Done.").met is met


@pytest.mark.parametrize("options", ["max = 0", "min = 0", 'path = "a"', 'arguments = "x"'])
def test_a_check_that_cannot_mean_what_it_says_is_refused(options):
    with pytest.raises(BadInput):
        parse_rubric(f'[[checks]]\ntype = "tool_used"\nvalue = "a"\n{options}')


@pytest.mark.parametrize(
    ("type", "value", "met"),
    [
        ("trajectory:tool-used", "{{tool}}", True),
        ("trajectory:tool-used", ["refund", "cancel"], False),
        ("trajectory:tool-used", {"pattern": "ref*", "max": 1}, False),
        ("not-trajectory:tool-used", ["cancel", "refund"], False),
        ("trajectory:tool-args-match", {"name": "refund", "args": {"note": None}}, True),
        ("trajectory:tool-sequence", {"steps": ["refund", {"pattern": "r*"}]}, True),
        ("trajectory:step-count", {"type": "tool", "max": 1}, False),
        ("trajectory:tool-sequence", {"steps": ["refund"], "mode": "exact"}, None),
        ("trajectory:step-count", {"type": "reasoning", "max": 1}, None),
        ("trajectory:goal-success", "Refund it.", None),
    ],
)
def test_a_trajectory_assertion_becomes_a_check_or_is_left_out(type, value, met):
    add_assertions(
        own := OwnRubric(), [{"type": type, "value": value}], Variables({"tool": "refund"})
    )
    results = [check.run_on(TURNS, "Done.").met for check in parse_rubric(own.text).checks]
    assert (results, bool(own.lost)) == (([], True) if met is None else ([met], False))


def booked(times, **columns):
    call = {"function": {"name": "book", "arguments": '{"at": "07:40"}'}}
    steps = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "ok"}]
    closing = {"role": "assistant", "content": "Booked."}
    return {"messages": [{"role": "user", "content": "Two."}, *steps * times, closing], **columns}


@pytest.mark.parametrize(
    "rubric", ["per_case = true", 'checks = [{ type = "tool_used", column = "expected_tools" }]']
)
@pytest.mark.parametrize("call", ["book", {"name": "book", "arguments": {"at": "07:40"}}])
def test_expected_tools_count_repeats(cli, rubric, call):
    write_rows("log.jsonl", [booked(n, expected_tools=[call, call]) for n in (2, 1, 0)])
    report = cli("score log.jsonl --json --rubric", write("r.toml", rubric)).json
    assert [case["verdict"]["pass"] for case in report["cases"]] == [True, False, False]


@pytest.mark.parametrize("form", ["promptfoo", "promptfoo-critic"])
def test_an_export_names_the_tool_checks_that_it_cannot_carry(cli, form):
    write_rows("log.jsonl", [booked(1)])
    cli("score log.jsonl --rubric support-agent --session s.toml")
    cli(f"export s.toml --to {form} --output out.yaml")
    with open("out.yaml", encoding="utf-8") as file:
        notes = "".join(line for line in file if line.startswith("#"))
    assert ("calls refund*" if form == "promptfoo" else "tool checks") in notes
