"""--batch: half the price, and nothing paid twice."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from playground import load_session
from playground.engine import provider_batches
from playground.models.claude_batches import ClaudeBatches
from playground.session.records import Call
from playground.session.writing import RECORD_END
from tests import batch_service
from tests.kit import BAD, BOTH_SDKS, GOOD, write
from tests.server import Reply, verdict

CALIBRATE = "calibrate rows.csv --rubric rubric.toml --json"
QUICK = """
from playground.engine import provider_batches as b
from playground.cli.main import main
b.GATHER = b.FIRST_POLL = 0.02
main()
"""


@pytest.fixture(autouse=True)
def scene(monkeypatch):
    monkeypatch.setattr(provider_batches, "GATHER", 0.2)
    monkeypatch.setattr(provider_batches, "FIRST_POLL", 0.005)
    rows = (f'"{GOOD if n % 2 else BAD} {n}",{n % 2}' for n in range(4))
    write("rows.csv", "\n".join(["answer,human", *rows]))


def cost(path):
    return sum(call.cost for call in load_session(path).all(Call))


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_batch_gives_the_same_report_at_half_the_price(cli, server, model):
    direct = cli(f"{CALIBRATE} --critic {model} --session direct.toml")
    batched = cli(f"{CALIBRATE} --critic {model} --session batch.toml --batch")
    assert (batched.json, batched.status, len(server.batches.made)) == (direct.json, 0, 1)
    assert cost("batch.toml") == pytest.approx(cost("direct.toml") / 2)


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_only_what_expired_or_failed_in_passing_is_asked_again(cli, server, model):
    statuses = [500, 400]
    server.critic = lambda seen: Reply(verdict(seen), statuses.pop(0) if statuses else 200)
    server.batches.expire = 1
    found = cli(f"{CALIBRATE} --critic {model} --batch").json
    assert [len(batch["results"]) for batch in server.batches.made] == [4, 2]
    assert (found["n"], found["unjudged"], found["exact"]) == (3, 1, 1)


def test_eval_drafts_in_one_batch_and_judges_in_another_within_the_limits(cli, server, monkeypatch):
    monkeypatch.setattr(ClaudeBatches.__init__, "__defaults__", (4, 10**6))
    write("cases.csv", "task\nA\nB\nC")
    server.author = lambda seen: f"{GOOD} {len(server.requests)}"
    result = cli(
        "eval cases.csv --rubric rubric.toml --batch --repeat 2 --critic openai:gpt-5-mini"
    )
    assert (result.status, sorted(len(b["results"]) for b in server.batches.made)) == (0, [2, 4, 6])


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_server_error_at_any_step_pays_nothing_twice(cli, server, model, when):
    cli(f"{CALIBRATE} --critic {model} --batch --session clean.toml")  # and a batch of that size
    for failing in range(1, server.batches.steps + 1):
        server.requests.clear()
        server.batches.steps = 0
        setattr(server.batches, when, failing.__eq__)
        line = f"{CALIBRATE} --critic {model} --batch --session {failing}.toml"
        if "--resend" in ((found := cli(line).json)["error"] or ""):
            assert server.requests == []
            found = cli(f"{line} --resend").json
        assert (found["n"], found["exact"], len(server.requests)) == (4, 1, 4)


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_stop_after_any_record_pays_nothing_twice(cli, server, model):
    """A session that is cut after a record is what a kill at that moment leaves."""
    line = f"{CALIBRATE} --critic {model} --session s.toml"
    cli(f"{line} --batch")
    text = Path("s.toml").read_text(encoding="utf-8")
    ends = [end.end() for end in re.finditer(f"{RECORD_END}\n", text)]
    for n, end in enumerate(end for end in ends if end > text.index("[[provider_batch]]")):
        write("s.toml", text[:end])
        found = cli(f"{line} {'--batch' * (n % 2)}").json
        assert (found["n"], found["exact"], len(server.requests)) == (4, 1, 4)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_kill_while_submitting_is_resumed_by_the_same_command(cli, server, when):
    words = [*CALIBRATE.split(), "--batch"]
    setattr(server.batches, when, lambda step: step == 1 and (child.kill() or child.wait()))
    child = subprocess.Popen([sys.executable, "-c", QUICK, *words], stderr=subprocess.DEVNULL)
    assert child.wait() == -9
    assert (cli("", *words, "--resend").json["n"], len(server.requests)) == (4, 4)


def test_a_batch_that_is_out_of_reach_is_kept_for_later(cli, server):
    server.batches.before = lambda step: step > 1
    assert cli(f"{CALIBRATE} --batch").status == 3
    server.batches.ended = False
    server.batches.before = lambda step: setattr(server.batches, "ended", step > 8)
    result = cli(f"{CALIBRATE} --batch")
    assert (result.status, len(server.batches.made)) == (0, 1) and "0 of 4 done" in result.err


@pytest.mark.parametrize("flags", ["--no-save", "--critic ollama:qwen3"])
def test_a_batch_needs_a_session_and_a_provider_that_has_them(cli, server, flags):
    assert (cli(f"{CALIBRATE} --batch {flags}").status, server.requests) == (2, [])


def sizes(server):
    return [len(batch["results"]) for batch in server.batches.made]


def test_an_outage_during_a_repair_pays_nothing_twice(cli, server):
    server.critic = lambda s: verdict(s) if s.turns[2:] else f"Hmm {len(server.requests)}"
    server.batches.before = lambda step: len(server.batches.made) == 2
    assert cli(f"{CALIBRATE} --batch").status == 3
    server.batches.before = lambda step: False
    assert (cli(f"{CALIBRATE} --batch").json["n"], sizes(server)) == (4, [4, 4])


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_line_that_cannot_be_read_costs_only_its_request(cli, server, model):
    read = server.batches._read

    def spoilt(path):
        said = read(path)
        return said.replace("{", "", 1) if isinstance(said, str) and "/b0" in path else said

    server.batches._read = spoilt
    assert (cli(f"{CALIBRATE} --critic {model} --batch").json["n"], sizes(server)) == (4, [4, 1])


def test_a_batch_that_the_provider_lost_is_asked_again_only_on_request(cli, server):
    server.batches.get = lambda path: (404, '{"error": {"message": "No such batch"}}')
    for flag in ("--batch", "--batch", ""):
        assert "--resend" in cli(f"{CALIBRATE} {flag}").json["error"]
    assert len(server.requests) == 4
    assert (cli(f"{CALIBRATE} --resend").json["n"], sizes(server)) == (4, [4])


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_batch_that_is_listed_late_is_not_sent_again(cli, server, model):
    line, read = f"{CALIBRATE} --critic {model} --batch", server.batches._read
    server.batches.after = lambda step: len(server.batches.made) == 1 and step < 3
    server.batches._read = lambda path: {"data": [], "has_more": False}
    for _ in range(2):
        assert "may have taken" in cli(line).json["error"]
    server.batches._read = read
    assert (cli(f"{line} --resend").json["n"], sizes(server)) == (4, [4])


def test_a_batch_whose_results_have_expired_is_sent_again_only_on_request(cli, server):
    line = f"{CALIBRATE} --batch --session s.toml"
    server.batches.before = lambda step: step > 1
    cli(line)
    server.batches.before = lambda step: False
    write("s.toml", re.sub(r"(?m)^at = \d{4}", "at = 2020", Path("s.toml").read_text()))
    assert ("29 days" in cli(line).json["error"], sizes(server)) == (True, [4])
    assert (cli(f"{line} --resend").json["n"], sizes(server)) == (4, [4, 4])


def test_a_cancelled_batch_is_not_sent_again(cli, server, monkeypatch):
    monkeypatch.setattr(batch_service, "_claudes", lambda reply: {"type": "canceled"})
    assert (cli(f"{CALIBRATE} --batch").json["unjudged"], sizes(server)) == (4, [4])


def test_a_batch_that_is_under_way_counts_against_the_budget(cli, server):
    write("rows.csv", "\n".join(["answer,human", *(f"Answer {n},1" for n in range(40))]))
    line = f"{CALIBRATE} --batch --set critic.max_tokens=1000 --budget 0.005"
    server.batches.before = lambda step: step > 1
    cli(line)
    [first] = sizes(server)
    server.batches.ended, during = False, []

    def end_later(step):
        during.append(sizes(server))
        server.batches.ended = len(during) > 9

    server.batches.before = end_later
    cli(line)
    assert first < 40 and during[9] == [first]


def test_a_batch_whose_answers_would_not_fit_the_session_is_not_sent(cli, server, monkeypatch):
    monkeypatch.setattr(provider_batches, "RESULT_SIZE", 10**8)
    assert ("send fewer rows" in cli(f"{CALIBRATE} --batch").json["error"], sizes(server)) == (
        True,
        [],
    )
