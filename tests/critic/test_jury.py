import pytest

from playground import BadInput
from playground.views.verdict import as_text, verdict_view
from tests.kit import BAD, GOOD, judged, write
from tests.server import Reply, sound, verdict

JURY = "jury:claude-haiku-5-5,openai:gpt-5-mini,claude-contrary"


@pytest.fixture(autouse=True)
def members(server):
    def critic(seen):
        if "broken" in seen.model:
            return Reply(status=400)
        return verdict(seen, lambda q, seen: sound(q, seen) != ("contrary" in seen.model))

    server.critic = critic


async def test_the_majority_answers_and_a_split_shows_who_said_what(engine, server):
    engine.configure(critic=JURY)
    found = await judged(engine, GOOD)
    assert (found.passed, len(server.requests)) == (True, 3)
    assert "claude-contrary: no" in as_text(verdict_view(engine.session, found))
    engine.configure(critic="claude-contrary")
    assert ((await judged(engine, GOOD)).passed, len(server.requests)) == (False, 3)


@pytest.mark.parametrize(
    ("others", "passed"),
    [
        ("claude-contrary", None),
        ("claude-b,claude-broken", True),
        ("claude-contrary,claude-broken", None),
        ("claude-broken,claude-broken-too", None),
    ],
)
async def test_it_takes_over_half_of_all_members(engine, server, others, passed):
    engine.configure(critic=f"jury:claude-a,{others}")
    for _ in range(2):
        found = await judged(engine, GOOD)
    assert found.passed is passed
    assert passed or "claude-a says yes" in found.error
    assert [seen.model for seen in server.requests].count("claude-a") == 1


@pytest.mark.parametrize("name", ["jury:", "jury:claude-a", "jury:claude-a,Claude-A", "jury:a,b"])
async def test_a_jury_is_two_or_more_different_critics(engine, name):
    with pytest.raises(BadInput):
        engine.configure(critic=name)


def test_a_calibration_shows_each_member_and_is_reused_after_reopening(cli, server):
    write("rows.csv", f'answer,human\n"{GOOD}",pass\n{BAD},fail')
    for _ in range(2):
        shown = cli(f"calibrate rows.csv --rubric rubric.toml --critic {JURY} --session s.toml").out
    rows = {line.split()[0]: line.split()[1:] for line in shown.splitlines() if line.strip()}
    assert (rows["claude-haiku-5-5"][0], rows["claude-contrary"][0]) == ("100%", "0%")
    assert rows["claude-haiku-5-5"][-1].startswith("$") and rows["claude-contrary"][-1] == "unknown"
    assert len(server.requests) == 6
    assert cli(f"run --rubric rubric.toml --author {JURY}").status == 2
