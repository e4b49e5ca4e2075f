"""The services as they are documented to behave, through the real SDKs."""

import asyncio
import contextlib
import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from playground.cases.messages import Message
from playground.engine import calls
from playground.models.config import Config
from playground.models.protocol import LONGEST_REPLY, Request, Usage
from playground.models.providers import model_named
from playground.session.records import Call
from tests.kit import BOTH_SDKS, GOOD, judged, use, write
from tests.server import Reply, Server, verdict

JUDGE = "judge a.txt --rubric rubric.toml --json"
CLAUDE, OTHER = BOTH_SDKS[0], "openai:any"


@pytest.fixture(autouse=True)
def scene():
    write("a.txt", GOOD)


def cost(name, usage, **config):
    return model_named(name, Config(**config)).cost(usage)


@pytest.mark.parametrize("workspace", ["wrkspc_01", None])
async def test_a_workspace_is_sent_with_a_key(engine, server, monkeypatch, workspace):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", workspace or "")
    await judged(engine, GOOD)
    assert server.requests[0].headers.get("anthropic-workspace-id") == workspace


def test_a_profile_that_is_logged_out_is_named_at_once(cli, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    Path("anthropic/configs").mkdir(parents=True)
    write("anthropic/configs/default.json", json.dumps({"authentication": {"type": "user_oauth"}}))
    result = cli(JUDGE)
    assert "log in again, or set ANTHROPIC_API_KEY" in result.json["error"]
    assert not server.requests and "Attempt" not in result.err


@pytest.mark.parametrize(
    ("critic", "waits"),
    [("openai:gpt-6-luna", True), (f"{OTHER} --set critic.effort=high", True), (OTHER, False)],
)
def test_a_model_that_thinks_in_silence_gets_the_long_wait(cli, server, critic, waits):
    write("config.toml", "timeout = 0.6")
    server.critic = lambda seen: Reply(verdict(seen), delay=0.9)
    assert (cli(f"{JUDGE} --critic {critic}").status == 0) == waits
    assert (len(server.requests) == 1) == waits


def gemini_limit(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    error = {"code": 429, "message": "You exceeded your current quota", "details": details}
    return Reply(status=429, error=[{"error": error | {"status": "RESOURCE_EXHAUSTED"}}])


@pytest.mark.parametrize(
    ("period", "delay", "expected", "said"),
    [
        ("Minute", "39s", [39, 39], "rate"),
        ("Minute", "1.5s", [1.5, 1.5], "rate"),
        ("Day", "39s", [], "daily"),
    ],
)
async def test_geminis_delay_is_obeyed_unless_the_days_quota_is_spent(
    engine, server, monkeypatch, period, delay, expected, said
):
    waits = []

    async def count_down(engine, cause, seconds, attempt):
        waits.append(seconds)

    monkeypatch.setattr(calls, "_count_down", count_down)
    monkeypatch.setattr(calls.Pace, "slow_down", lambda *_: None)
    quota = f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"
    server.critic = lambda seen: gemini_limit(quota, delay)
    assert said in (await judged(engine, GOOD, critic=OTHER)).error
    assert waits == expected


@pytest.mark.parametrize(
    ("name", "temperature"),
    [("qwen3:8b", None), ("google/gemini-3-flash", None), ("qwen3-coder", 0), ("llama3.3", 0)],
)
async def test_a_reply_is_capped_and_a_thinking_critic_gets_no_temperature(
    engine, server, name, temperature
):
    await judged(engine, GOOD, critic=f"ollama:{name}")
    body = server.requests[0].body
    assert (body["max_tokens"], body.get("temperature")) == (LONGEST_REPLY, temperature)


@pytest.mark.parametrize(
    "said",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 16000.",
        "This model's maximum context length is 4096 tokens. However, you requested "
        "16500 tokens (500 in the messages, 16000 in the completion).",
    ],
)
async def test_a_server_with_less_room_than_our_cap_is_sent_none(engine, server, said):
    caps = {"max_tokens", "max_completion_tokens"}
    server.critic = lambda seen: Reply(said, 400) if caps & seen.body.keys() else verdict(seen)
    assert (await judged(engine, GOOD, critic=OTHER)).passed
    server.requests.clear()
    assert not (await judged(engine, "Sorry.", critic=OTHER)).error
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize("field", ["output_config.format", "output_config"])
async def test_a_gateway_that_refuses_schemas_is_asked_without(engine, server, model, field):
    refusal = Reply(f"{field}: Extra inputs are not permitted", 400)
    shapes = {"output_config", "response_format"}
    server.critic = lambda seen: refusal if shapes & seen.body.keys() else verdict(seen)
    for draft in (GOOD, "Sorry."):
        assert not (await judged(engine, draft, critic=model)).error
    assert len(server.requests) == 3


async def test_claudes_refusal_gives_its_reason(engine, server):
    details = {"type": "refusal", "category": "reasoning_extraction", "explanation": "It asks why."}
    server.critic = lambda seen: Reply("I", stop="refusal", stop_details=details)
    assert "refused (reasoning_extraction: It asks why)" in (await judged(engine, GOOD)).error


@pytest.mark.parametrize(("own_key", "total"), [(True, 1.05), (False, 0.05)])
async def test_openrouters_fee_is_added_to_what_ones_own_key_pays(engine, server, own_key, total):
    usage = {"cost": 0.05, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 1}}
    server.critic = lambda seen: Reply(verdict(seen), usage=usage)
    await judged(engine, GOOD, critic=OTHER)
    assert [call.cost for call in engine.session.all(Call)] == [total]


@pytest.mark.parametrize(
    ("url", "name", "known"),
    [
        ("https://openrouter.ai/api/v1", "openai/gpt-4o-mini", True),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini-2.5-flash", True),
        ("http://localhost:8000/v1", "deepseek-r1", False),
        ("https://models.example/v1", "gpt-4o-mini", False),
    ],
)
def test_an_endpoints_price_is_found_by_its_address(url, name, known):
    found = cost(f"lab:{name}", Usage(1000, 1000), endpoints={"lab": {"base_url": url}})
    assert found > 0 if known else found is None


@pytest.mark.parametrize(("host", "price"), [("ollama.com", None), ("box", 0)])
def test_ollamas_cloud_is_not_free(monkeypatch, host, price):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert cost("ollama:gpt-oss:120b", Usage(1, 1)) == price


def test_a_read_of_claudes_cache_has_its_listed_price():
    assert cost("claude-sonnet-5-6", Usage(10_000, 0, cache_read=10_000)) == pytest.approx(0.001)


def test_ones_own_price_has_any_case_and_a_cache_rate_and_yields_to_a_stated_cost():
    prices = {"OpenAI:Any": {"input": 2, "output": 10, "cache_read": 0.5}}
    assert cost(OTHER, Usage(3_000_000, 1_000_000, cache_read=2_000_000), prices=prices) == 13
    assert cost(OTHER, Usage(1, 1, cost=7), prices=prices) == 7


@pytest.mark.parametrize("model", [CLAUDE, "ollama:q"])
async def test_a_call_to_this_machine_takes_no_proxy(engine, server, monkeypatch, model):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (await judged(engine, GOOD, critic=model)).passed
    assert (len(server.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize("model", BOTH_SDKS)
async def test_a_call_goes_through_a_socks_proxy(engine, server, monkeypatch, model):
    """The proxy takes every host for the loopback server."""
    hosts = []

    async def pass_on(source, target):
        with contextlib.closing(target):
            while data := await source.read(1 << 16):
                target.write(data)

    async def socks(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(bytes([5, 0]))
        hosts.append((await reader.readexactly((await reader.readexactly(5))[4] + 2))[:-2])
        writer.write(bytes([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
        replies, requests = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        await asyncio.gather(pass_on(reader, requests), pass_on(replies, writer))

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://models.test")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://models.test/v1")
    async with await asyncio.start_server(socks, "127.0.0.1") as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        verdict = await judged(engine, GOOD, critic=model)
        await engine.pool.close()
    assert (verdict.passed, hosts) == (True, [b"models.test"])


@pytest.mark.parametrize("model", BOTH_SDKS)
async def test_a_proxy_that_cannot_be_used_is_named(engine, server, monkeypatch, model):
    for name in ("ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, server.url.replace("http", "gopher"))
    assert "ALL_PROXY" in (await judged(engine, GOOD, critic=model)).error


@pytest.mark.parametrize("name", ["gpt-5.6", "gpt-6-luna", "gpt-5-mini"])
async def test_openai_caches_only_what_recurs(engine, server, name):
    for shared in (8, 0):
        request = Request("Be brief.", (Message(role="user", text="Context.Task."),), shared=shared)
        await calls.call_model(engine, "author", f"openai:{name}", "draft", request)
    marked, plain = (seen.body for seen in server.requests)
    assert plain["messages"][1]["content"] == "Context.Task."
    if name == "gpt-5-mini":
        assert marked == plain and "prompt_cache_options" not in plain
        return
    assert marked["prompt_cache_options"] == plain["prompt_cache_options"] == {"mode": "explicit"}
    assert marked["messages"][1]["content"] == [
        {"type": "text", "text": "Context.", "prompt_cache_breakpoint": {"mode": "explicit"}},
        {"type": "text", "text": "Task."},
    ]


@pytest.mark.parametrize(
    ("draft", "same"),
    [
        ('{"n": [0.0], "ok": true}', True),
        ('{"ok": 1, "n": [0]}', False),
        ('{"ok": true, "n": [false]}', False),
    ],
)
async def test_jsons_booleans_equal_no_numbers(engine, draft, same):
    use(engine, """checks = [{type = "equals", value = '{"ok": true, "n": [0]}'}]""")
    assert (await judged(engine, draft)).passed is same
