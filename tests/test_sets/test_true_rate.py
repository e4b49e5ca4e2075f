"""The pass rate from the user's ratings of a random sample."""

import asyncio
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.review.listing import Listing, Side, latest_set
from playground.review.tally import Tally
from playground.rubric.points import PASS
from playground.session.reading import load_session
from playground.session.records import Answer, Label
from playground.test_sets.true_rate import estimate, true_rate
from playground.views.tally import counts
from tests.benchmarks.rate import simulate
from tests.kit import BAD, GOOD, write_rows
from tests.tui.driver import started
from tests.tuning.learner_kit import letters

ROWS = st.tuples(st.sampled_from(["", "", "a", "b"]), st.booleans(), st.booleans())
DRAWN = {"blind": True, "chosen": "random"}


def log():
    rows = ({"task": "T", "answer": f"{GOOD if n % 3 else BAD} {letters(n)}"} for n in range(30))
    return write_rows("log.jsonl", rows)


def width(found):
    return found.figure.interval[1] - found.figure.interval[0]


@settings(max_examples=50, deadline=None)
@given(st.lists(ROWS, min_size=10, max_size=30), st.lists(st.booleans(), max_size=30))
def test_the_rate_is_within_its_interval_and_is_the_ratings_own_if_all_are_rated(rated, rest):
    found = estimate([*rated, *(("", said, None) for said in rest)]).figure
    assert 0 <= found.interval[0] <= found.value <= found.interval[1] <= 1
    own = sum(rating for *_, rating in rated) / len(rated)
    assert estimate(rated).figure.value == pytest.approx(own)


@pytest.mark.parametrize("critic", ["good", "useless"])
def test_the_interval_covers_a_high_rate_with_few_ratings(critic):
    assert simulate(critic, 0.9, 30, runs=300, answers=150)[0] >= 0.93


def test_the_ratings_that_it_asks_for_halve_the_interval_and_copies_do_not():
    def rows(ratings, groups=2000):
        return [(str(n % groups), n % 2 == 0, n % 2 == 0 if n < ratings else None) for n in many]

    many = range(2000)
    first = estimate(rows(40))
    assert width(estimate(rows(40 + first.to_halve))) <= width(first) * 0.55
    assert width(estimate(rows(40, groups=10))) > width(first) * 1.5
    assert estimate(rows(40)[:50]).to_halve is None


def test_only_blind_ratings_of_drawn_answers_count(cli):
    cli(f"score {log()} --rubric rubric.toml --session s.toml")

    def rate(*labels):
        session = load_session(Path("s.toml"))
        for answer in (answers := session.all(Answer)):
            for label in labels:
                session.add(Label(answer=answer.id, about=PASS, rubric=session.version, **label))
        found = true_rate(session, answers, session.version, session.setup.critic)
        return found and found.figure.value

    passed = DRAWN | {"value": 1}
    assert rate(passed) == 1
    for other in ("imported", True), ("implied", True), ("rater", "Ann"), ("blind", False):
        assert rate(passed | dict([other])) is None
    assert rate(passed | {"chosen": ""}, passed) is None
    assert rate(passed, passed | {"value": None}) is None
    assert rate(passed, passed | {"value": 0, "chosen": ""}) == 0
    assert rate(passed, passed | {"value": 0, "blind": False}) == 1


def test_ratings_that_shaped_the_rubric_count_without_the_verdicts(cli, monkeypatch):
    cli(f"score {log()} --rubric rubric.toml --session s.toml")
    session = load_session(Path("s.toml"))
    answers, version = session.all(Answer), session.version
    for answer in answers[:9] + answers[9::3]:
        value = int(GOOD in answer.text)
        session.add(Label(answer=answer.id, about=PASS, rubric=version, value=value, **DRAWN))
    assert true_rate(session, answers, version, session.setup.critic).figure.value > 0.6
    monkeypatch.setattr("playground.test_sets.true_rate.tuned_on", lambda *given: set(given[2]))
    assert true_rate(session, answers, version, session.setup.critic).figure.value == 6 / 16


async def test_ratings_made_in_the_app_correct_the_rate_of_score(cli, server):
    async with started(f"{log()} --rubric rubric.toml") as user:
        await user.press(*"p" * 12)
    (path,) = Path("sessions").glob("log-*.toml")
    line = f"score log.jsonl --session {path}"
    shown = " ".join((await asyncio.to_thread(cli, line)).out.split())
    assert "Corrected for its errors: " in shown and "your 12 ratings of a random sample" in shown
    assert (await asyncio.to_thread(cli, f"{line} --json")).json["corrected_pass_rate"] > 0.9
    session = load_session(path)
    side = Side(session.version, session.setup.critic)
    tally = Tally(Listing(session, latest_set(session)), side, None)
    assert "passes 67% of 30 · people would pass about " in " · ".join(counts(tally, True))
