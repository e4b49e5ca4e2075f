"""What the room makes of people's ratings, with no server between."""

import json
from collections import Counter
from pathlib import Path

import pytest

from playground import BadInput
from playground.review import kinds
from playground.review.judging import Reviewing
from playground.review.ratings import rating_of
from playground.rubric.rubric import parse_rubric
from playground.session.records import Label
from playground.sets.adding import add_sources, read_sources
from playground.tuning.teacher import Teacher
from playground.web.markdown import as_html
from playground.web.room import Room
from playground.web.sharing import Sharing
from tests.kit import RUBRIC, write
from tests.tuning.learner_kit import KIND, POLITE, RUDE, letters, scripted_checker
from tests.web.kit import many


async def room_of(engine, rows, *names, how="pass"):
    """Each rater's key is their name."""
    file = Path(write("rows.jsonl", "\n".join(map(json.dumps, rows))))
    room = Room(engine, add_sources(engine, read_sources([file])), how)
    for name in names:
        await room.join(name, name)
    return room


def test_five_people_cover_500_answers_with_overlap_though_one_walks_away():
    sharing, names = Sharing(500), "ABCDE"
    sharing.next("gone", None)
    while len(sharing.voters) < 500:
        for name, n in [(name, sharing.next(name, None)) for name in names]:
            sharing.record(name, n, done=True, voted=True)
    votes = Counter(map(len, sharing.voters.values()))
    assert votes[2] >= 110 and all(len(sharing.done[name]) <= 126 for name in names)


async def test_an_answer_that_one_cannot_tell_goes_to_another(engine):
    room = await room_of(engine, many(12), "Ann", "Bo")
    n = room.next("Ann", None)["n"]
    assert room.next("Ann", None)["n"] == n
    await room.rate("Ann", n, {"pass": None}, None)
    again = await room_of(engine, many(12))
    assert again.next("Bo", None)["n"] == n != again.next("Ann", None)["n"]
    assert rating_of(engine.session, [room.rows[n]]).raters == 0


async def test_each_rater_has_an_order_of_their_own_for_pairs(engine):
    rows = [{"task": f"Ask {n}.", "answer_a": "A", "answer_b": "B"} for n in range(40)]
    room = await room_of(engine, rows, "Ann", "Bo")

    def firsts(name):
        return [room.item(name, n)["answers"][0][0]["text"] for n in range(40)]

    assert firsts("Ann") == firsts("Ann") != firsts("Bo")
    assert 10 <= firsts("Ann").count("A") <= 30


async def test_a_waiting_rating_is_not_filed_under_another_question(engine):
    stamp = (await room_of(engine, many(2), "Ann", how="criteria")).item("Ann", 1)["stamp"]
    assert (await room_of(engine, many(2), how="criteria")).place_of(stamp) == 1
    engine.use_rubric(parse_rubric(RUBRIC.replace("say sorry", "blame them")))
    with pytest.raises(BadInput, match="has changed"):
        (await room_of(engine, many(2), how="criteria")).place_of(stamp)


async def test_ratings_and_notes_show_in_answers_and_make_a_kind(engine):
    room, session = await room_of(engine, many(3), "Ann", "Bo"), engine.session
    await room.rate("Ann", 0, {"pass": 0}, "Cold.")
    await room.rate("Bo", 0, {"pass": None}, "Not my field.")
    await room.rate("Ann", 1, {}, "Ask legal.")
    await room.rate("Ann", 2, {"pass": 1}, None)
    found = [rating_of(session, [row]) for row in room.rows]
    assert [(x.passed, x.note) for x in found] == [
        (False, "Not my field. / Cold."),
        (None, "Ask legal."),
        (True, ""),
    ]
    cold = kinds.Kind(name="Cold", question="Is it cold?", answers=(room.rows[0].id,))
    kinds.accept(engine, [cold])
    implied = {x.answer: x.value for x in session.all(Label) if x.implied}
    assert implied == {room.rows[0].id: 0, room.rows[2].id: 1}


async def test_ratings_teach_the_critic(engine, monkeypatch):
    scripted_checker(monkeypatch)
    engine.use_rubric(parse_rubric(POLITE))
    engine.configure(critic="local")
    rows = [{"answer": f"{RUDE if n % 2 else KIND} {letters(n)}"} for n in range(14)]
    room = await room_of(engine, rows, "Ann")
    await Reviewing(engine, room.test, room.rows).run()
    engine.listeners.append(Teacher(engine).take)
    for n in range(12):
        await room.rate("Ann", n, {"pass": 1 - n % 2}, None)
    await room.rate("Ann", 12, {"pass": None}, None)
    assert engine.session.rubric.learned[0].ratings == 12
    assert [engine.session.verdict(row).passed for row in room.rows[12:]] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[a](javascript:alert(1)) [b](/there) <mailto:ann@example.com>",
        '![<img src=x>](/x.png) ![](data:image/svg+xml,<svg/>) ![a" onload="x](/y)',
        '```"><img src=x>\n<img src=x>\n```',
        "<img src=x>" * 5000,
    ],
    ids=range(5),
)
def test_markdown_runs_and_loads_nothing(text):
    assert not any(tag in as_html(text) for tag in ("<script", "<a", "<img", "<svg"))
