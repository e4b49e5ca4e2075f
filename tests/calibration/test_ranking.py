import pytest

from tests.kit import BAD, GOOD, write
from tests.server import Reply, sound, verdict

LUNA, HAIKU = "decisions:gpt-6-luna", "anthropic:claude-haiku-5-5"


@pytest.fixture
def rank(cli, server):
    def critic(seen):
        if "broken" in seen.model:
            return Reply(status=401)
        return verdict(seen, lambda q, seen: sound(q, seen) != ("contrary" in seen.model))

    def run(*critics, flags="--json"):
        named = " ".join(f"--critic {name}" for name in critics)
        return cli(f"calibrate rows.csv --rubric rubric.toml --session s.toml {named} {flags}")

    server.critic = critic
    write("config.toml", f'[prices."{HAIKU}"]\ninput = 1\noutput = 5')
    write("rows.csv", f'task,answer,human\nNo.,"{GOOD}",pass\nNo.,{BAD},fail')
    return run


def test_critics_are_ranked_and_the_cheapest_good_one_is_named(rank, server):
    result = rank("openai:contrary", LUNA, HAIKU)
    found, runs = result.json, result.json["runs"]
    assert (result.status, found["exact"], found["signals"]) == (1, 1, [])
    assert [(run["rank"], run["agreement"]) for run in runs] == [(3, 0), (1, 1), (2, 1)]
    assert [run["cost_per_1000"] for run in runs[:2]] == [None, pytest.approx(0.1)]
    assert found["cheapest_good_enough"] == LUNA and "only the last" not in result.err
    assert rank("openai:contrary", LUNA, HAIKU).json == found
    shown = rank("openai:contrary", LUNA, HAIKU, flags="").out
    assert f"no signal is {LUNA}" in shown and "$0.100" in shown and "34% to 100%" in shown
    assert (len(server.requests), len(server.decisions.requests)) == (4, 2)


def test_a_member_of_a_jury_costs_what_it_would_alone(rank):
    jury, luna, haiku = rank(f"jury:{LUNA},{HAIKU}", LUNA, HAIKU).json["runs"]
    assert luna["cost_per_1000"] == pytest.approx(0.1)
    assert jury["cost_per_1000"] == pytest.approx(0.1 + haiku["cost_per_1000"])


def test_a_critic_that_fails_gives_status_3_and_the_others_are_tested(rank):
    result = rank("openai:broken", "ollama:nimble")
    assert (result.status, result.json["error"], result.json["exact"]) == (3, None, 1)
    assert result.json["runs"][0]["rank"] == 2 and "openai:broken: No row" in result.err


def test_pairs_are_ranked_by_their_picks(rank):
    write("rows.csv", "task,answer_a,answer_b,human\nSay it.,poor,good,B")
    luna = rank(LUNA, HAIKU).json["runs"][0]
    assert (luna["agreement"], luna["cost_per_1000"]) == (1, pytest.approx(0.1))


@pytest.mark.parametrize(("first", "flags"), [("nobody", ""), ("openai:unpriced", "--budget 1")])
def test_a_bad_critic_is_refused_before_any_call(rank, server, first, flags):
    assert rank(HAIKU, first, LUNA, flags=flags).status == 2
    assert not server.requests


def test_one_budget_covers_all(rank, server):
    result = rank(LUNA, "openai:gpt-5-mini", flags="--json --budget 0.00025")
    assert (result.status, result.json["runs"][0]["n"], server.requests) == (3, 2, [])
