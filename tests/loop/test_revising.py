"""A small author is given instructions, and never a question that it could answer instead."""

import pytest

from playground.cases.case import Case
from playground.cases.messages import Message
from playground.loop.from_user import set_case
from playground.loop.rounds import run_loop
from playground.models.model import Model
from playground.models.protocol import End, Text
from playground.models.providers import PROVIDERS
from tests.kit import BAD, GOOD
from tests.server import verdict

CHAT = Case(messages=(Message(role="user", text="Refund me."),))


@pytest.fixture
async def small(engine, server, monkeypatch):
    """The author's requests for drafts and for advice. The critic gives no advice."""

    class Small(Model):
        is_small = True
        drafts, advice, script = [], [], [BAD, "Sorry.", GOOD]

        def connect(self, status):
            return self

        async def stream(self, request):
            asked = request.messages[-1].text
            if asked.startswith("Review question"):
                self.advice.append(asked)
                yield Text("Say sorry." if "sorry" in asked else "Offer credit.")
            else:
                self.drafts.append(request.messages)
                yield Text(self.script.pop(0))
            yield End("complete")

        async def close(self):
            pass

    monkeypatch.setitem(PROVIDERS, "small", Small)
    server.critic = lambda seen: (
        verdict(seen).replace("Mind the word sorry.", "").replace("Mind the word credit.", "")
    )
    engine.configure(author="small:one")
    return Small


async def test_a_question_without_advice_becomes_an_instruction(engine, small):
    stop = await run_loop(engine, set_case(engine, Case(task="Turn it down.")))
    _, earlier, told = small.drafts[1]
    assert (stop.reason, earlier.text) == ("passed", BAD)
    assert "- Offer credit.\n- Say sorry." in told.text
    assert "?" not in told.text
    assert len(small.advice) == 2  # once for each question, over both revisions


async def test_a_conversation_is_answered_afresh_with_all_that_was_missed(engine, small):
    await run_loop(engine, set_case(engine, CHAT))
    [turn] = small.drafts[2]
    assert turn.text == "Refund me.\n\n(In your reply: Offer credit. Say sorry.)"


async def test_a_hint_is_about_the_draft_so_the_author_sees_it(engine, small):
    await run_loop(engine, set_case(engine, CHAT), hint="Shorter.")
    _, earlier, told = small.drafts[1]
    assert (earlier.text, "- Shorter." in told.text) == (BAD, True)
    assert "Shorter." in small.drafts[2][-1].text
