"""Criteria on the whole conversation."""

from dataclasses import replace

import pytest

from playground import BadInput
from playground.cases.case import Case
from playground.cases.messages import Message, ToolCall
from playground.critic.by_turns import with_turn_named
from playground.critic.judging import judge_answer
from playground.critic.questions import material_of
from playground.loop.from_user import paste_draft
from playground.models.local.model import Local
from playground.models.local.weights import FLAN, SMOLLM2, Weights
from playground.models.protocol import End, Odds, Text
from playground.rubric.points import Point
from playground.rubric.rubric import Criterion
from playground.session.records import Opinion
from playground.text import digest
from tests.kit import set_case, use
from tests.tuning.learner_kit import scripted_checker

FIRST = Point.criterion(0)
CASE = Case(
    task="Thanks.",
    messages=(
        Message(role="user", text="Hello."),
        Message(role="assistant", text="", tool_calls=(ToolCall(name="find", arguments="{}"),)),
        Message(role="tool", text="A long result."),
        Message(role="assistant", text="Found you."),
        Message(role="user", text="Refund it."),
        Message(role="assistant", text="That is nonsense."),
        Message(role="user", text="Thanks."),
    ),
)


def answer_under(engine, question, expect="no"):
    use(
        engine,
        f'[[criteria]]\nquestion = "{question}"\nexpect = "{expect}"\nscope = "conversation"',
    )
    return paste_draft(engine, set_case(engine, CASE), "Goodbye.")


@pytest.mark.parametrize(
    ("question", "expect", "yes_to_nonsense", "passed"),
    [
        ("Is it rude?", "no", True, False),
        ("Does it object?", "yes", True, True),
        ("Does it stay polite?", "yes", False, False),
    ],
)
@pytest.mark.parametrize("model", [FLAN, SMOLLM2])
async def test_a_small_critic_reads_turn_by_turn(
    engine, monkeypatch, model, question, expect, yes_to_nonsense, passed
):
    checker, prompts = scripted_checker(monkeypatch), []

    async def stream(request):
        prompts.append(prompt := request.messages[-1].text)
        yes = 0.95 if ("nonsense" in prompt) == yes_to_nonsense else 0.05
        for event in (Text("yes"), Odds({"yes": yes, "no": 1 - yes}, b"\0\0"), End("complete")):
            yield event

    checker.stream = stream
    monkeypatch.setattr(Local, "connect", lambda self, status: checker)
    monkeypatch.setattr(Weights, "needs_download", False)
    verdict = await judge_answer(
        engine, answer_under(engine, question, expect), critic=f"local:{model}"
    )
    opinion = verdict.opinion(FIRST)
    assert (verdict.passed, opinion.quote) == (passed, "Turn 2: That is nonsense.")
    assert sum(question in prompt and "Review" not in prompt for prompt in prompts) == 3
    assert "long result" not in "".join(prompts)
    if model == FLAN:
        assert opinion.reader and engine.session.features.get(opinion.key) is not None


async def test_a_large_critic_judges_every_turn_and_no_opinion_crosses_scopes(engine, server):
    answer = answer_under(engine, "Is it rude?")
    assert not (await judge_answer(engine, answer)).error
    use(engine, '[[criteria]]\nquestion = "Is it rude?"\nexpect = "no"')
    await judge_answer(engine, answer)
    whole, last = (str(request.body) for request in server.requests)
    assert "A fault in any turn" in whole and "A long result." in whole and "Goodbye." in whole
    assert "Judge the draft alone" in last and "Judge the draft alone" not in whole


@pytest.mark.parametrize(
    ("quote", "turn"), [("is nonsense", 2), ("[Tool call 1: find({})]", 1), ("Refund it.", 0)]
)
async def test_code_finds_the_turn_of_a_quote(engine, quote, turn):
    material = material_of(engine.session, answer_under(engine, "Rude?"), engine.session.rubric)
    opinion = Opinion(about=FIRST, quote=quote)
    named = replace(opinion, turn=turn, quote=f"Turn {turn}: {quote}") if turn else opinion
    assert with_turn_named(opinion, material) == named


def test_only_the_wider_scope_changes_a_wording():
    usual = digest(("Rude?", "", (), False))[:16]
    assert Criterion(question="Rude?").wording == usual
    assert Criterion(question="Rude?", scope="conversation").wording != usual


async def test_the_scope_cannot_go_with_draft_only(engine):
    with pytest.raises(BadInput, match="draft_only"):
        use(engine, '[[criteria]]\nquestion = "Rude?"\nscope = "conversation"\ndraft_only = true')
