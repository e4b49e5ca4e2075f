"""The local checker, on the real flan-t5-small. It judges poorly, so no test trusts it."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import load_session
from playground.critic.prompts.checker import PIECE
from playground.critic.prose import KNOWN, as_prose, pieces, size_of
from playground.models.local import t5
from playground.models.local.weights import FLAN, SMOLLM2
from playground.session.records import Call
from tests.kit import BAD, GOOD, SAMPLES, judged, use, write
from tests.models.test_local import CACHE, TINY

SMALL = "local:google/flan-t5-small"
pytestmark = pytest.mark.xdist_group("local")


@pytest.fixture
async def flan(engine, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", CACHE)
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    engine.configure(critic=SMALL)
    if "Could not fetch" in (error := (await judged(engine, "Hello.")).error or ""):
        pytest.skip(error)
    return engine


def prompts_of(engine, verdict):
    return [engine.session.get(Call, call).messages[0].text for call in verdict.critique.calls]


async def test_every_kind_of_question_gets_odds_and_no_invented_reason(flan):
    scale = '[scale]\n1 = "Poor"\n2 = "Fine"'
    use(flan, f'grounded = true\ncriteria = ["Is it open?", "It has parking."]\n{scale}')
    found = await judged(
        flan, "The shop is open. Parking is free.", context="The shop is open. It sells tea."
    )
    assert (found.error, len(found.claims), found.grade in (1, 2)) == (None, 2, True)
    assert all(claim.supported == bool(claim.evidence) for claim in found.claims)
    for answer in (found.finding(about).opinion for about in ("c1", "c2")):
        assert 0.5 <= answer.probability <= 1 and not answer.reason
        assert answer.quote in ("", "The shop is open.", "Parking is free.")


async def test_the_prompt_follows_the_case_and_not_the_questions_words(flan):
    asked = ["Is it correct, given the context?", "Ist es richtig?"]
    use(flan, f"criteria = {asked}")
    sent = prompts_of(flan, await judged(flan, GOOD, context="No refunds.", advice=False))
    first, second = ({p.replace(q, "") for p in sent if q in p} for q in asked)
    assert first == second and any("No refunds." in prompt for prompt in first)


async def test_a_long_context_is_read_in_pieces_and_many_prompts_at_once(flan, monkeypatch):
    batches, odds = [], t5._Runtime.odds
    monkeypatch.setattr(
        t5._Runtime, "odds", lambda self, batch: batches.append(len(batch)) or odds(self, batch)
    )
    await asyncio.gather(*(judged(flan, f"Sorry, {n} times.") for n in range(4 * t5.CORES)))
    assert max(batches) > 1
    facts = [f"Shelf {n} holds tea." for n in range(PIECE // 4)]
    sent = prompts_of(flan, await judged(flan, GOOD, context=" ".join(facts), advice=False))
    assert all(any(fact in prompt for prompt in sent) for fact in facts)


async def test_the_known_characters_are_the_tokenizers(flan):
    runtime = (await flan.pool.get(SMALL))._runtime
    assert "<unk>" not in runtime.tokens("".join(KNOWN))
    assert (
        as_prose("señor 😀 2 × π < 7")
        == "senor  [grinning face]  2  x   [greek small letter pi]   less than  7"
    )


@given(st.text())
def test_any_text_is_written_in_known_characters(text):
    assert set(as_prose(text)) <= KNOWN


@given(st.lists(st.sampled_from(["Tea is hot. ", "word ", "x" * 50, "\n", "7, "]), max_size=60))
def test_pieces_hold_every_word_and_stay_short(parts):
    found = pieces(text := "".join(parts), 20)
    assert all(piece in text and size_of(piece) <= 45 for piece in found)
    assert sum(map(str.isalnum, "".join(found))) >= sum(map(str.isalnum, text))


def test_local_means_the_best_for_the_role_and_a_stored_local_stays_what_it_was(cli):
    cli("judge --rubric json-output --critic local --session s.toml", write("a.txt", BAD))
    assert load_session("s.toml").setup.critic == f"local:{FLAN}"
    write("old.toml", (SAMPLES / "local-1.toml").read_text().replace(TINY, "local"))
    assert f"Could not fetch {SMOLLM2}" in cli("judge a.txt --session old.toml --fresh").err
    assert f"Could not fetch {FLAN}" in cli("judge a.txt --session old.toml --critic local").err
    assert "only judges" in cli(f"run --rubric rubric.toml --author {SMALL}").err


async def test_a_large_gguf_model_is_asked_for_reasons(engine):
    with open("large.gguf", "wb") as file:
        file.truncate(3 * 10**9)  # a sparse file
    await judged(engine, BAD, critic="local:large.gguf")
    assert [call.purpose for call in engine.session.all(Call)] == ["verdict"]


async def test_guidance_and_examples_reach_the_checker(flan):
    helped = 'guidance = "Tea counts."\nexamples = [{ draft = "Coffee.", answer = "yes" }]'
    use(flan, f'[[criteria]]\nquestion = "Is it a drink?"\nthreshold = 0\n{helped}')
    found = await judged(flan, "Stone.", advice=False)
    (prompt,) = prompts_of(flan, found)
    assert (
        found.passed
        and "Tea counts." in prompt
        and "Coffee.\nIs it a drink? Yes or no? yes" in prompt
    )
