"""A seeded walk through the app, with keys that land while the models are at work."""

import asyncio
import json
import random
from types import SimpleNamespace

import pytest

from playground import load_session
from playground.session.records import Answer, Call, Critique, Label
from tests.kit import RUBRIC, use
from tests.server import Reply, last_word, verdict
from tests.tui.driver import started

WORDS = ("sorry", "credit", "cash", "soon")
TITLES = ("Branch", "Start from a new draft", "Ask afresh")
CRITICS = ("claude-a", "claude-b")


def signed(seen):
    """Each reason says who was asked what, about which text."""
    reply = json.loads(verdict(seen))
    for key, question in seen.questions.items():
        reply[key]["reason"] = f"{seen.model}|{question}|{seen.part('draft')}"
    return Reply(json.dumps(reply), pace=0.004)


@pytest.mark.parametrize("seed", range(4))
async def test_no_verdict_lands_on_the_wrong_draft_version_or_critic(server, seed):
    chance, words, before = random.Random(seed), random.Random(seed), []
    server.critic = signed
    server.author = lambda seen: Reply(" ".join(words.choices(WORDS, k=3)), piece=3, pace=0.02)
    for flags in ("--rubric rubric.toml --critic claude-a", "", ""):
        async with started(f"--session s.toml {flags}") as user:
            assert user.session.records[: len(before)] == before
            await user.press("ctrl+n")
            enough = len(user.session.all(Critique)) + 4
            for moves in range(400):  # a slow machine needs more than 25 for as many verdicts
                if moves >= 25 and len(user.session.all(Critique)) >= enough:
                    break
                move = chance.choice(["edit", "swap", "ctrl+r", "escape", "left", "d", *TITLES])
                if move == "edit":
                    use(user.app.engine, RUBRIC.replace("credit", chance.choice(WORDS)))
                elif move == "swap":
                    user.app.engine.configure(critic=chance.choice(CRITICS))
                elif move in TITLES:
                    user.app.screen.action_do(move)
                else:
                    await user.pilot.press(move)
                await asyncio.sleep(chance.random() * 0.03)
        before = user.session.records
    session = load_session("s.toml")
    assert session.records == before
    assert len(session.all(Critique)) > 10
    for critique in session.all(Critique):
        text, rubric = session.get(Answer, critique.answer).text, session.rubric_at(critique.rubric)
        for answer in critique.opinions:
            question = rubric.parts[answer.about].question
            assert answer.reason == f"{critique.critic}|{question}|{text}"
            assert (answer.value == "yes") == (last_word(question) in text)
            assert session.get(Call, answer.call).model == critique.critic
    for label in session.all(Label):
        assert label.rubric in [c.rubric for c in session.of(Critique, label.answer)]


@pytest.mark.parametrize("steps", [0, 3])
async def test_closing_a_dialog_as_it_opens_another_does_not_end_the_app(monkeypatch, steps):
    """The clipboard fails, and so a file is offered, just as escape closes the inspector."""

    async def fails_as_the_dialog_closes(*_):
        user.app.screen.action_close()
        for _ in range(steps):
            await asyncio.sleep(0)
        raise OSError

    async with started() as user:
        await user.press("ctrl+n", "enter")
        with monkeypatch.context() as patch:
            patch.setattr(
                "playground.tui.widgets.file_dialogs.asyncio",
                SimpleNamespace(to_thread=fails_as_the_dialog_closes),
            )
            await user.app.screen.run_action("copy('reply')")
            await user.sees("Copy the reply")
        await user.press("escape", "ctrl+o")
        await user.sees("Rubric · v1")
