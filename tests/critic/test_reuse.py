"""Ask only what changed, and say what that changed."""

import asyncio

import pytest

from playground.critic.judging import price_of_judging
from playground.critic.prompts import checker, large, small, wording_of
from playground.debugging import labels
from playground.debugging.grid import Grid, grid_drafts
from playground.session.records import Answer
from playground.session.spending import Ledger
from tests.kit import BAD, GOOD, RUBRIC, SAMPLES, judged, label, until, use, write
from tests.server import Reply, Server, verdict

SORRY, CREDIT = "Does it say sorry?", "Does it offer credit?"


@pytest.mark.parametrize(
    ("edited", "asked"),
    [
        (RUBRIC.replace("offer credit", "offer cash"), [["Does it offer cash?"]]),
        (RUBRIC + 'expect = "no"', [[CREDIT]]),
        (RUBRIC + '[[criteria]]\nquestion = "New?"', [["New?"]]),
        (f'persona = "A judge."\n{RUBRIC}', [[SORRY, CREDIT]]),
        (RUBRIC + "weight = 3", []),
        (RUBRIC + 'fix = "Offer it."', []),
        (RUBRIC.replace("minor", "critical"), []),
        (f"pass_score = 5\n{RUBRIC}", []),
        (RUBRIC.replace("30", "40"), []),
        (f'criteria = ["{CREDIT}", "{SORRY}"]', []),
    ],
)
def test_an_edit_sends_only_the_questions_that_changed(cli, server, edited, asked):
    command = f"judge {write('answer.txt', 'Sorry.')} --session s.toml --json --rubric"
    cli(command, "rubric.toml")
    server.requests.clear()
    criteria = cli(command, write("edited.toml", edited)).json["criteria"]
    assert [list(seen.questions.values()) for seen in server.requests] == asked
    assert [c["question"] for c in criteria if not c["reused"]] == (asked[0] if asked else [])
    assert all((c["answer"] == "yes") == (c["question"] == SORRY) for c in criteria)


def test_going_back_sends_nothing_and_fresh_sends_all(cli, server):
    command = f"judge {write('answer.txt', BAD)} --session s.toml"
    write("edited.toml", RUBRIC.replace("credit", "cash"))
    sent = []
    for flags in (
        "--rubric rubric.toml",
        "--rubric edited.toml",
        "--critic openai:other",
        "--critic anthropic:claude-haiku-5-5",
        "--rubric rubric.toml",
        "--fresh",
        "--task Other",
    ):
        cli(f"{command} {flags}")
        sent.append(sum(len(seen.questions) for seen in server.requests))
        server.requests.clear()
    assert sent == [2, 1, 2, 0, 0, 2, 2]


async def test_an_error_is_never_reused(engine, server):
    server.critic = lambda seen: Reply(status=400)
    assert (await judged(engine, GOOD)).passed is None
    server.critic = verdict
    assert (await judged(engine, GOOD)).passed


async def test_the_grid_counts_flips_and_scores_each_version_by_the_labels(engine):
    texts = ("Sorry, take a voucher.", "Sorry, take credit.", "No.")
    first = [await judged(engine, text) for text in texts]
    label(engine, first[0], "c2", 1, "A voucher is credit.")
    label(engine, first[0], "pass", 1)
    label(engine, first[2], "c2", 0)
    use(engine, RUBRIC.replace("offer credit", "offer a voucher"))
    drafts = engine.session.all(Answer)
    assert (await price_of_judging(engine, drafts)).calls == 3
    for text in texts:
        await judged(engine, text)
    grid = Grid(engine.session, drafts)
    assert [row.flips for row in grid.rows] == [{"c2": 0, "pass": 0}, {"c2": 1, "pass": 1}, {}]
    assert grid.headline == (
        "v2 against v1: 2 flips, 2 verdicts changed; agrees with your labels 3 of 3, was 1"
    )


async def test_a_label_follows_its_criterion_to_another_place_and_critic(engine):
    label(engine, await judged(engine, BAD), "c2", 1)
    use(engine, f'criteria = ["{CREDIT}", "{SORRY}"]')
    engine.configure(critic="openai:other")
    later = await judged(engine, BAD)
    assert labels.label_on(engine.session, later, "c1").value == 1
    assert labels.label_on(engine.session, later, "c2") is None


async def test_the_ledger_says_what_reuse_and_vetoes_spared(engine):
    await judged(engine, BAD)
    await judged(engine, BAD)
    await judged(engine, "word " * 40)
    spending = Ledger(engine.session).spending()
    assert (spending.reused, spending.vetoes, spending.total.calls) == (2, 1, 1)
    assert spending.saved == pytest.approx(2 * spending.critic.dollars)
    assert spending.critic.dollars > 0


async def test_an_unknown_price_is_never_shown_as_free(engine):
    await judged(engine, BAD, critic="openai:nobody-knows")
    assert str(Ledger(engine.session).spending().critic) == "unknown"


@pytest.mark.parametrize("critic", ["openai:judge", "lab:judge", "claude-judge", "ollama:judge"])
@pytest.mark.parametrize(
    "command",
    [
        "judge a.txt",
        "eval a.csv --author openai:a",
        "score a.csv",
        "calibrate a.csv",
        "calibrate b.csv",
    ],
)
def test_another_server_under_the_same_name_is_asked_again(
    cli, server, monkeypatch, critic, command
):
    write("a.txt", GOOD)
    write("a.csv", f'task,answer,human\nRefuse.,"{GOOD}",pass')
    write("b.csv", f'criterion,answer,human\n{SORRY},"{GOOD}",yes')
    server.author = lambda seen: GOOD

    def status_at(where):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{where.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", where.url)
        monkeypatch.setenv("OLLAMA_HOST", f"{where.url}/ollama")
        write("config.toml", f'[endpoints.lab]\nbase_url = "{where.url}/v1"')
        return cli(f"{command} --rubric rubric.toml --critic {critic} --session s.toml").status

    with Server() as harsh:
        harsh.critic = lambda seen: verdict(seen, lambda question, seen: False)
        assert [status_at(where) for where in (server, harsh, harsh, server)] == [0, 1, 1, 0]
        assert len(harsh.requests) == 1


@pytest.mark.parametrize("tasks", [("Turn down a refund.", "Cook"), ("", "")])
async def test_a_shared_check_carries_no_label_into_another_rubric(engine, tasks):
    use(engine, RUBRIC.replace("Turn down a refund.", tasks[0]))
    label(engine, await judged(engine, BAD), "c1", 1)
    recipe = RUBRIC.replace("Refund", "Recipe").replace("sorry", "salt").replace("credit", "oil")
    use(engine, recipe.replace("Turn down a refund.", tasks[1]))
    assert grid_drafts(engine.session, None) == []
    assert labels.label_on(engine.session, await judged(engine, BAD), "c1") is None


async def test_a_label_outlives_a_new_name_and_wording_at_once(engine):
    label(engine, await judged(engine, BAD), "c1", 1)
    use(engine, RUBRIC.replace("Refund", "Reply").replace("Does it", "Does the reply"))
    assert labels.label_on(engine.session, await judged(engine, BAD), "c1").value == 1


def test_an_opinion_stored_without_an_address_counts_only_at_the_first(cli, server, monkeypatch):
    write("s.toml", (SAMPLES / "run-1.toml").read_bytes())
    line = f"judge {write('a.txt', GOOD)} --context {write('c.txt', BAD)} --session s.toml"
    assert (cli(line).status, server.requests) == (0, [])
    with Server() as other:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.url)
        assert (cli(line).status, len(other.requests)) == (0, 1)


@pytest.mark.parametrize("prompts", [large, small, checker])
def test_every_word_of_a_critics_prompts_is_in_the_key(prompts, monkeypatch):
    before = wording_of(prompts)
    for name in filter(str.isupper, list(vars(prompts))):
        with monkeypatch.context() as patch:
            patch.setattr(prompts, name, "changed")
            assert wording_of(prompts) != before


async def test_a_stored_opinion_is_reused_without_a_key(engine, server, monkeypatch):
    stored = await judged(engine, GOOD)
    await engine.pool.close()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    use(engine, RUBRIC + "weight = 2")
    assert (await judged(engine, GOOD)).passed == stored.passed is True
    assert len(server.requests) == 1


async def test_a_second_asking_that_is_stopped_leaves_the_verdict(engine, server):
    first = await judged(engine, GOOD)
    server.critic = lambda seen: Reply(verdict(seen), fault="stall")
    again = asyncio.create_task(judged(engine, GOOD, fresh=True))
    await until(lambda: len(server.requests) == 2)
    again.cancel()
    await asyncio.wait([again])
    assert engine.session.verdict(engine.session.all(Answer)[0]) is first


async def test_a_second_opinion_does_not_stand_in_for_a_stale_verdict(engine):
    ours = await judged(engine, GOOD)
    await judged(engine, GOOD, critic="openai:other")
    use(engine, RUBRIC + "weight = 2")
    assert engine.session.last_verdict(engine.session.all(Answer)[0]) is ours
