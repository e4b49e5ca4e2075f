"""--budget counts the whole job, and a large job says first what it will cost."""

import pytest

from playground import load_session
from playground.session.records import Call
from tests.kit import BOTH_SDKS, write
from tests.server import Reply, verdict

R = "--rubric rubric.toml --session s.toml"


def rows(size, name="rows.csv"):
    lines = (f"Task {n} of {name},No {n} in {name}.,fail" for n in range(size))
    return write(name, "\n".join(["task,answer,human", *lines]))


def spent():
    return sum(call.cost for call in load_session("s.toml").all(Call))


@pytest.mark.parametrize("model", BOTH_SDKS)
@pytest.mark.parametrize("command", ["calibrate", "score", "eval --author {}"])
def test_a_resumed_job_has_only_what_is_left_of_its_budget(cli, server, command, model):
    write("config.toml", f'[prices."{model}"]\ninput = 10\noutput = 10')
    line = f"{command.format(model)} {rows(30)} {R} --critic {model} --budget"
    assert cli(f"{line} 0.05").status == 3
    again = cli(f"{line} 0.05")
    assert again.status == 3 and "has spent" in again.err and 0.025 < spent() <= 0.05
    cli(f"{line} 0.1")
    assert 0.05 < spent() <= 0.1


@pytest.mark.parametrize("other", ["other.csv", "rows.csv --fresh"])
def test_another_job_in_the_session_has_its_own_budget(cli, server, other):
    rows(3, "other.csv")
    cli(f"score {rows(3)} {R}")
    result = cli(f"score {other} {R} --budget 1")
    assert "has spent" not in result.err and len(server.requests) == 6


def test_a_server_that_bills_past_its_cap_passes_the_budget_by_one_call(cli, server):
    write("config.toml", '[prices."openai:m"]\ninput = 0\noutput = 1')

    def dear_after_the_first(seen):
        tokens = 200_000 if server.requests[1:] else 10
        usage = {"prompt_tokens": 0, "completion_tokens": tokens, "total_tokens": tokens}
        return Reply(verdict(seen), usage=usage, delay=0.05)

    server.critic = dear_after_the_first
    cli(f"calibrate {rows(30)} {R} --critic openai:m --budget 0.1")
    assert len(server.requests) == 2


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_large_paid_run_gives_its_estimate_before_the_first_call(cli, server, model):
    said = cli(f"score {rows(60)} {R} --critic {model} --budget 0").err
    assert "Estimate: 60 calls, about $" in said and server.requests == []
    assert "Estimate" not in cli(f"score {rows(2)} {R} --critic {model}").err
