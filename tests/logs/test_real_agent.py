"""An agent is traced by OpenTelemetry's own SDK, scored from that file, and run as the author."""

import runpy

import pytest

from tests.kit import write

pytest.importorskip("opentelemetry.sdk")

AGENT = """
import json
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

CARELESS = True
provider = TracerProvider(shutdown_on_exit=False)
tracer = provider.get_tracer("shop")
TOOLS = {"find_customer": lambda order: "Ada", "refund": lambda order: f"Refunded {order}."}


def model(task, done):
    plan = ["refund"] if CARELESS and "Hurry" in task else ["find_customer", "refund"]
    if done == len(plan):
        return {"type": "text", "content": "Your refund is on its way."}
    arguments = {"order": task.split()[-1]}
    return {"type": "tool_call", "id": f"c{done}", "name": plan[done], "arguments": arguments}


def span(operation, name):
    attributes = {"gen_ai.operation.name": operation}
    return tracer.start_as_current_span(f"{operation} {name}", attributes=attributes)


def ask(case):
    history = [{"role": "user", "parts": [{"type": "text", "content": case["task"]}]}]
    with span("invoke_agent", "shop"):
        while True:
            with span("chat", "planner") as chat:
                chat.set_attribute("gen_ai.request.model", "planner")
                chat.set_attribute("gen_ai.input.messages", json.dumps(history))
                part = model(case["task"], len(history) // 2)
                history.append({"role": "assistant", "parts": [part]})
                chat.set_attribute("gen_ai.output.messages", json.dumps(history[-1:]))
            if part["type"] == "text":
                return history[1:]
            with span("execute_tool", part["name"]) as tool:
                result = TOOLS[part["name"]](**part["arguments"])
                tool.set_attribute("gen_ai.tool.call.id", part["id"])
                tool.set_attribute("gen_ai.tool.call.result", result)
            said = {"type": "tool_call_response", "id": part["id"], "response": result}
            history.append({"role": "tool", "parts": [said]})


def record(path, tasks):
    with open(path, "w") as file:
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
        for task in tasks:
            ask({"task": task})
"""
POLICY = """
[[checks]]
type = "tool_used"
value = "refund"
max = 1
after = "find_customer"

[[checks]]
type = "contains"
value = "refund"
"""
FLAGS = "spans.json --rubric policy.toml --json --session s.toml"


def passes(result):
    return [case["verdict"]["pass"] for case in result.json["cases"]]


def test_a_traced_agent_is_scored_and_then_run_on_the_same_cases(cli, server):
    write("policy.toml", POLICY)
    write("agent.py", AGENT)
    tasks = ["Refund order A1", "Hurry and refund order B2", "Please take back order C3"]
    runpy.run_path("agent.py")["record"]("spans.json", tasks)

    scored = cli(f"score {FLAGS}")
    assert (scored.status, passes(scored)) == (1, [True, False, True])
    assert "3 OpenTelemetry traces" in scored.err and "not used" not in scored.err

    again = cli(f"eval {FLAGS} --author python:agent.py:ask")
    assert (again.status, passes(again)) == (1, [True, False, True])
    assert again.json["criteria"] == scored.json["criteria"]

    write("agent.py", AGENT.replace("CARELESS = True", "CARELESS = False"))
    mended = cli(f"eval {FLAGS} --author python:agent.py:ask")
    assert (mended.status, passes(mended), mended.json["reused_drafts"]) == (0, [True] * 3, 0)
