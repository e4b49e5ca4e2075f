"""Each provider's own errors, limits and settings, through the real SDKs."""

import json
import threading
import time

import pytest

from playground import load_session
from playground.engine import calls
from playground.models.hosted import ollama_url
from playground.session.records import Call
from tests.kit import BOTH_SDKS, GOOD, judged, use, write
from tests.server import Reply, verdict

JUDGE = "judge a.txt --rubric rubric.toml --json"
CLAUDE, OTHER = BOTH_SDKS[0], "openai:any"


@pytest.fixture(autouse=True)
def scene():
    write("a.txt", GOOD)
    write("rows.csv", "\n".join(["answer,human", *(f"No {n}.,fail" for n in range(4))]))


def refusal(status, message="Their words", headers=None, **more):
    return Reply(
        status=status, error={"error": {"message": message, **more}}, headers=headers or {}
    )


WAIT = {"retry-after": "0.01"}
# The first request's reply; how many of four rows are then judged; what the user reads.
TROUBLES = {
    "moderation": (OTHER, refusal(403, metadata={"reasons": ["x"], "flagged_input": "y"}), 3, ""),
    "in flight": (
        OTHER,
        refusal(402, headers=WAIT, metadata={"limit_source": "openrouter_in_flight_budget"}),
        4,
        "",
    ),
    "firewall": (OTHER, Reply(status=403, error="<html>Blocked</html>"), 3, ""),
    "too large": (OTHER, refusal(429, "Request too large for gpt on tokens per min"), 3, ""),
    "bad byte": (OTHER, Reply("x" * 40, fault="byte"), 4, ""),
    "passing stop": (OTHER, Reply("x", stop="insufficient_system_resource"), 4, ""),
    "failed schema": (CLAUDE, Reply("x", stop="schema_enforcement_failed"), 4, ""),
    "mid-stream 429": (
        OTHER,
        Reply("x" * 40, fault="error", error={"error": {"code": 429}}),
        4,
        "",
    ),
    "mid-stream 402": (
        OTHER,
        Reply("x" * 40, fault="error", error={"error": {"code": 402, "message": "Pay"}}),
        0,
        "Pay",
    ),
    "no credit": (OTHER, refusal(402), 0, "Their words"),
    "spent budget": (OTHER, refusal(403, metadata={"limit_source": "key"}), 0, "Their words"),
    "quota": (OTHER, refusal(429, type="insufficient_quota"), 0, "Their words"),
    "spend limit": (OTHER, refusal(429, code="project_spend_limit_exceeded"), 0, "Their words"),
    "low balance": (CLAUDE, refusal(400, "Your credit balance is too low"), 0, "too low"),
    "enforced": (
        CLAUDE,
        refusal(429, details={"error_code": "enforced_spend_limit_reached"}),
        0,
        "Their",
    ),
    "wrapped": (
        OTHER,
        Reply(status=400, error=[{"error": {"message": "API key not valid"}}]),
        0,
        "(API key not valid)",
    ),
    "no workspace": (
        CLAUDE,
        refusal(
            400,
            "anthropic-workspace-id is required when authenticating with this API key",
        ),
        0,
        "ANTHROPIC_WORKSPACE_ID",
    ),
    "closed workspace": (CLAUDE, refusal(404, "Workspace `w` not found."), 0, "WORKSPACE_ID"),
    "no chat": ("ollama:q", refusal(400, '"q" does not support chat'), 0, "no chat model"),
    "responses": (OTHER, refusal(404, "This is not a chat model"), 0, "Responses API"),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_one_requests_trouble_fails_one_row_and_an_accounts_stops_all(cli, server, trouble):
    model, reply, judged, said = TROUBLES[trouble]
    server.critic = lambda seen: reply if len(server.requests) == 1 else verdict(seen)
    found = cli(f"calibrate rows.csv --rubric rubric.toml --jobs 1 --json --critic {model}").json
    assert found["n"] == judged and said in (found["error"] or "")
    assert judged or len(server.requests) == 1


async def test_one_server_error_that_mentions_json_leaves_schemas_on(engine, server):
    server.critic = lambda s: Reply("Bad JSON", 500) if len(server.requests) == 1 else verdict(s)
    for draft in (GOOD, "Sorry."):
        assert not (await judged(engine, draft, critic=OTHER)).error
    assert "response_format" in server.requests[-1].body


async def test_a_wait_of_a_minute_is_obeyed(engine, server, monkeypatch):
    waits = []

    async def count_down(engine, cause, seconds, attempt):
        waits.append(seconds)

    monkeypatch.setattr(calls, "_count_down", count_down)
    monkeypatch.setattr(calls.Pace, "slow_down", lambda *_: None)
    server.critic = lambda seen: refusal(429, headers={"retry-after": "60"})
    await judged(engine, GOOD)
    assert waits == [60, 60]


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_stream_of_pings_alone_times_out(cli, server, model):
    write("config.toml", "timeout = 0.4")
    server.critic = lambda seen: Reply(verdict(seen), fault="pings")
    assert "stalled" in cli(f"{JUDGE} --critic {model}").json["error"]


@pytest.mark.parametrize(("criteria", "most"), [(200, 68), (9, 20)])
async def test_a_large_rubric_is_split_until_its_schema_compiles(engine, server, criteria, most):
    def critic(seen):
        too_large = 5 * len(seen.questions) > most
        return Reply("The compiled grammar is too large", 400) if too_large else verdict(seen)

    server.critic = critic
    use(engine, f"criteria = {json.dumps([f'{n}: is it sorry?' for n in range(criteria)])}")
    assert (await judged(engine, GOOD)).passed
    assert criteria < 200 or len(server.requests) == 17


def test_waiting_in_ollamas_queue_is_no_timeout(cli, server):
    write("config.toml", "timeout = 1")
    turn = threading.Lock()

    def critic(seen):
        with turn:
            time.sleep(0.45)
        return verdict(seen)

    server.critic = critic
    found = cli("calibrate rows.csv --rubric rubric.toml --json --critic ollama:q").json
    assert (found["n"], len(server.requests)) == (4, 4)


@pytest.mark.parametrize(
    ("words", "tokens", "cut"),
    [
        (5000, 2050, True),
        (5000, 300, True),
        (1500, 2050, False),
        (3600, 4096, True),
        (7000, 8192, True),
        (3600, 4095, False),
    ],
)
async def test_a_prompt_that_ollama_cut_gives_no_verdict(engine, server, words, tokens, cut):
    server.critic = lambda seen: Reply(verdict(seen), usage={"prompt_tokens": tokens})
    found = await judged(engine, GOOD, context="word " * words, critic="ollama:q")
    assert ("cut the prompt" in (found.error or ""), found.passed) == (cut, None if cut else True)


@pytest.mark.parametrize(
    ("setting", "url"),
    {
        "": "http://127.0.0.1:11434",
        "box": "http://box:11434",
        "'box:1234' ": "http://box:1234",
        ":1234": "http://127.0.0.1:1234",
        "0.0.0.0": "http://127.0.0.1:11434",
        "::": "http://[::1]:11434",
        "fe80::1": "http://[fe80::1]:11434",
        "[::1]:1234": "http://[::1]:1234",
        "[::1]": "http://[::1]:11434",
        "box/ollama/": "http://box:11434/ollama",
        "https://box": "https://box",
        "http://box:1/v1": "http://box:1",
        "ollama.com": "https://ollama.com",
    }.items(),
)
def test_ollama_host_is_read_as_ollama_reads_it(setting, url):
    assert ollama_url(setting) == f"{url}/v1"


def test_azures_api_version_stays_a_query(cli, server):
    url = f"{server.url}/openai/deployments/d?api-version=2026-01-01"
    write("config.toml", f'[endpoints.azure]\nbase_url = "{url}"\napi_key_env = "LAB_API_KEY"')
    assert cli(f"{JUDGE} --critic azure:d").status == 0
    assert (
        server.requests[0].path == "/openai/deployments/d/chat/completions?api-version=2026-01-01"
    )


@pytest.mark.parametrize(
    ("model", "sent"), [("ollama:q", 0), (OTHER, 0), *((m, None) for m in BOTH_SDKS)]
)
def test_a_critic_runs_at_temperature_0_where_it_can(cli, server, model, sent):
    cli(f"{JUDGE} --critic {model}")
    assert server.requests[0].body.get("temperature") == sent


def test_settings_are_sent_kept_and_count_in_reuse(cli, server):
    write("config.toml", '[settings."ollama:q"]\nseed = 1\neffort = "low"')
    for flags in (
        "--critic ollama:q",
        "",
        "--set critic.temperature=0",
        "--set Critic.max_tokens=900",
    ):
        cli(f"{JUDGE} --session s.toml {flags}")
    first, second = (seen.body for seen in server.requests)
    assert (first["seed"], first["reasoning_effort"], second["max_tokens"]) == (1, "low", 900)
    assert load_session("s.toml").setup.critic_settings.max_tokens == 900


def test_an_authors_settings_make_another_run(cli, server):
    write("cases.csv", "task\nA")
    for value in (0, 0, 1):
        flags = f"--author ollama:q --set author.temperature={value}"
        shown = cli(f"eval cases.csv --rubric rubric.toml --session s.toml {flags}").out
    assert [seen.body["temperature"] for seen in server.calls("author")] == [0, 1]
    assert "temperature=1" in shown


def test_a_setting_that_a_model_cannot_take_is_named_and_not_sent(cli, server):
    result = cli(f"{JUDGE} --set critic.temperature=0.5 --set critic.effort=low")
    assert "takes no temperature" in result.err and "temperature" not in server.requests[0].body
    assert server.requests[0].body["output_config"]["effort"] == "low"
    server.critic = lambda s: (
        refusal(422, "extra_forbidden: seed") if "seed" in s.body else verdict(s)
    )
    result = cli(f"{JUDGE} --critic {OTHER} --set critic.seed=1")
    assert result.status == 0 and "refuses the setting seed" in result.err


@pytest.mark.parametrize(
    "pair", ["seed=1", "critic.sed=1", "critic.seed=x", "critic.temperature=9", "critic.seed"]
)
def test_a_wrong_setting_is_refused(cli, server, pair):
    assert (cli(f"{JUDGE} --set {pair}").status, server.requests) == (2, [])


def test_a_budget_holds_where_thinking_is_counted_apart_and_ignores_the_cap(cli, server):
    write("config.toml", f'[prices."{OTHER}"]\ninput = 0\noutput = 3')
    write("rows.csv", "\n".join(["answer,human", *(f"No {n}.,fail" for n in range(30))]))
    usage = {"prompt_tokens": 0, "completion_tokens": 10, "total_tokens": 50_000}
    server.critic = lambda seen: Reply(verdict(seen), usage=usage, delay=0.02)
    cli(f"calibrate rows.csv --rubric rubric.toml --critic {OTHER} --budget 1 --session s.toml")
    assert 0.7 < sum(call.cost for call in load_session("s.toml").all(Call)) <= 1
    assert len(server.requests) == 6


def test_a_reply_that_is_lost_counts_against_the_budget(cli, server):
    server.critic = lambda seen: Reply(verdict(seen), fault="cut")
    line = "calibrate rows.csv --rubric rubric.toml --critic claude-sonnet-5-6 --budget 0.02 --json"
    assert ("budget" in cli(line).json["error"], len(server.requests)) == (True, 1)
