"""No failure of a model becomes a pass, a fail, a hang or a traceback."""

import asyncio
import socket
import time
from dataclasses import replace

import pytest

from playground.engine import calls
from playground.engine.events import Status
from playground.session.records import Call
from tests.kit import BOTH_SDKS, GOOD, judged, until, write
from tests.server import Reply, verdict

# The change to a good reply, how many requests it leads to, and what the user reads.
FAULTS = {
    "400": ({"status": 400}, 1, "rejected the request"),
    "401": ({"status": 401}, 1, "put a valid one in"),
    "404": ({"status": 404}, 1, "check the name"),
    "413": ({"status": 413}, 1, "too long for"),
    "too long": ({"status": 400, "text": "prompt is too long"}, 1, "too long for"),
    "429": ({"status": 429}, 3, "limiting the rate"),
    "absurd wait": ({"status": 429, "headers": {"retry-after": "86400"}}, 3, "limiting the rate"),
    "529": ({"status": 529}, 3, "overloaded"),
    "error in mid-stream": ({"fault": "error"}, 3, "Overloaded"),
    "cut": ({"fault": "cut"}, 3, "broke off"),
    "clean close": ({"fault": "close"}, 3, "broke off"),
    "stall": ({"fault": "stall"}, 3, "stalled"),
    "html": ({"fault": "html"}, 3, "not a model's stream"),
    "malformed event": ({"fault": "malformed"}, 3, "not a model's stream"),
    "refusal": ({"stop": "refusal"}, 1, "refused"),
    "cut short": ({"stop": "length"}, 1, "cut off"),
}


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize("role", ["author", "critic"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_call_is_no_verdict(cli, server, model, role, fault):
    change, requests, said = FAULTS[fault]
    if fault == "stall":
        write("config.toml", "timeout = 1")
    server.drafts(GOOD)
    good = getattr(server, role)
    setattr(server, role, lambda seen: replace(Reply(good(seen)), **change))
    result = cli(f"run --rubric rubric.toml --json --author {model} --critic {model}")
    assert (result.status, result.json["pass"], result.json["stop"]) == (3, None, "error")
    assert said in result.json["error"]
    assert len(server.calls(role)) == requests
    assert role == "critic" or not server.calls("critic")


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize(
    "reply",
    [
        "The draft passes.",
        "{}",
        "",
        '{"pass": true, "violations": [], "severity": "none"}',
        '{"c1": {"answer": "yes"}}',
        '{"c1": {"answer": "yes"}, "c2": {"answer": "partly"}}',
        '{"c1": {"answer": "yes"}, "c2": {"answer": "no", "answer": "yes"}}',
        "[" * 5000,
    ],
    ids=lambda reply: reply[:20],
)
def test_a_reply_in_another_shape_is_no_verdict(cli, server, model, reply):
    server.critic = lambda seen: Reply(reply, piece=500)
    result = cli(f"judge {write('a.txt', GOOD)} --rubric rubric.toml --json --critic {model}")
    assert (result.status, result.json["pass"], result.json["score"]) == (3, None, None)
    assert len(server.requests) == 2
    assert reply[:20] in result.err


@pytest.mark.parametrize("model", BOTH_SDKS)
async def test_a_retry_counts_down_and_starts_the_reply_again(engine, server, model):
    server.critic = lambda seen: Reply(verdict(seen), fault="cut" * (len(server.requests) == 1))
    events = []
    engine.listeners.append(events.append)
    assert (await judged(engine, GOOD, critic=model)).passed
    assert [call.ending for call in engine.session.all(Call)] == ["error", "complete"]
    assert any(isinstance(e, Status) and "Attempt 2 of 3 in 1 s" in e.text for e in events)


async def test_a_countdown_obeys_the_server_and_can_be_cancelled(engine, server):
    server.critic, events = lambda seen: Reply(status=429, headers={"retry-after": "20"}), []
    engine.listeners.append(events.append)
    job = asyncio.create_task(judged(engine, GOOD))
    await until(lambda: any(isinstance(e, Status) and "in 20 s" in e.text for e in events))
    job.cancel()
    await asyncio.wait([job])
    assert (engine.session.records[-1].ending, len(server.requests)) == ("cancelled", 1)


def cases(number):
    return write("cases.csv", "task\n" + "".join(f"Case {n}\n" for n in range(number)))


@pytest.mark.parametrize(("status", "most"), [(401, 4), (429, 50)])
def test_a_batch_gives_up_on_a_wrong_key_or_a_shut_door(cli, server, status, most):
    server.drafts(Reply(status=status))
    result = cli(f"eval {cases(50)} --rubric rubric.toml --jobs 4 --json")
    assert (result.status, result.json["unjudged"], result.json["mean_score"]) == (3, 50, None)
    assert len(server.requests) <= most


def test_a_batch_slows_down_to_what_the_server_takes(cli, server, monkeypatch):
    monkeypatch.setattr(calls, "PAUSES", (0.2, 0.4))
    running = []

    def two_at_a_time(seen):
        if len(running) >= 2:
            return Reply(status=429)
        running.append(seen)
        time.sleep(0.05)
        running.pop()
        return GOOD

    server.author = two_at_a_time
    result = cli(f"eval {cases(24)} --rubric rubric.toml --jobs 16 --json")
    assert result.json["unjudged"] == 0


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_server_that_is_down_gets_one_sentence(cli, monkeypatch, model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = cli(f"run --rubric rubric.toml --json --author {model}")
    assert result.status == 3
    assert "check that the server is running" in result.json["error"]


def test_a_missing_key_names_its_variable(cli, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = cli("run --rubric rubric.toml --json --author claude-sonnet-5-6")
    assert (result.status, server.requests) == (3, [])
    assert "set ANTHROPIC_API_KEY" in result.json["error"]


async def test_a_long_prompt_for_ollama_is_sent_whole_with_a_warning(engine, server, caplog):
    context = ("Policy. " * 3000).strip()
    await judged(engine, GOOD, context=context, critic="ollama:qwen3")
    assert "cuts in silence" in caplog.text
    assert server.requests[0].part("context") == context


def test_a_headless_batch_takes_whole_replies_until_one_is_too_slow(cli, server):
    write("config.toml", "timeout = 0.5")
    write("rows.csv", "answer,human\nSorry.,no\nSorry: credit.,yes\nNo.,no")
    server.critic = lambda seen: (
        Reply(fault="stall") if len(server.requests) == 2 else verdict(seen)
    )
    result = cli("calibrate rows.csv --rubric rubric.toml --jobs 1 --json")
    assert (result.json["n"], result.json["exact"]) == (3, 1)
    assert [seen.body["stream"] for seen in server.requests] == [False, False, True, True]
