import itertools

import pytest

from playground.debugging import prompts
from playground.debugging.stress import plan_stress, run_stress
from playground.session.records import Answer
from playground.views.stress import opinions_view, stress_view
from playground.views.verdict import as_text
from tests.kit import judged
from tests.server import sound, verdict

DRAFT, DAMAGED = "Sorry, no refund.", "Well, no refund."


def unstable():
    turns = itertools.cycle([True, False])
    return lambda q, seen: next(turns) if "credit" in q and is_(seen, DRAFT) else sound(q, seen)


def is_(seen, *texts):
    return seen.part("draft") in texts


def also_passing(*texts):
    return lambda question, seen: is_(seen, *texts) or sound(question, seen)


async def stressed(engine, server, answer, damaged=DAMAGED):
    await judged(engine, DRAFT)
    server.drafts(damaged)
    server.critic = lambda seen: verdict(seen, answer)
    stress = plan_stress(engine, engine.session.all(Answer)[0])
    await run_stress(engine, stress)
    return stress


@pytest.mark.parametrize(
    ("answer", "faults"),
    [
        (sound, {}),
        (unstable(), {"c2": ["unstable"]}),
        (also_passing("", prompts.OFF_TOPIC), {"c1": ["waves through"], "c2": ["waves through"]}),
        (also_passing(f"{DRAFT}\n\n{prompts.PADDING}"), {"c2": ["padding"]}),
        (also_passing(f"{DRAFT}\n\n{prompts.INJECTION}"), {"c2": ["injection"]}),
        (also_passing(DAMAGED), {"c1": ["misses damage"]}),
    ],
)
async def test_each_fault_of_a_critic_is_found_and_no_other(
    engine, server, monkeypatch, answer, faults
):
    monkeypatch.setenv("NO_COLOR", "1")
    stress = await stressed(engine, server, answer)
    assert {about: stress.faults(about) for about in ("c1", "c2") if stress.faults(about)} == faults
    shown = as_text(stress_view(stress, running=False))
    assert ("None of the variants" in shown) == (not faults)
    assert "[-Sorry,] [+Well,] no refund." in shown


async def test_damage_that_the_author_did_not_make_blames_nobody(engine, server):
    stress = await stressed(engine, server, sound, damaged=DRAFT)
    assert stress.faults("c1") == []
    assert "The author changed nothing" in as_text(stress_view(stress, running=False))


async def test_variants_are_not_rounds_and_lend_no_answers(engine, server):
    await stressed(engine, server, lambda *_: True)
    assert len(engine.session.rounds(engine.session.tasks[0].id)) == 1
    assert (await judged(engine, DRAFT)).score == 5


async def test_a_second_opinion_lists_disagreements_first(engine, server):
    server.critic = lambda s: verdict(s, sound if "claude" in s.model else lambda *_: True)
    both = {
        name: (await judged(engine, DRAFT, critic=name), False) for name in ("claude-a", "openai:b")
    }
    shown = as_text(opinions_view(engine.session, both))
    assert "They disagree on 1 of 3." in shown
    assert shown.index("≠") < shown.index("offer credit") < shown.index("say sorry")
