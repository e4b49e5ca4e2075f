import json

import pytest

from playground.session.records import Answer
from tests.cases.test_conversations import CHAT, TURNS, chat, turns_shown
from tests.kit import BAD, GOOD, write
from tests.tui.driver import SMALL, WIDE, started

TYPED = "\n".join(f"{role}: {text}" for role, text in TURNS)


@pytest.mark.parametrize("text", [TYPED, json.dumps(CHAT), json.dumps({"messages": CHAT})])
async def test_a_typed_or_pasted_conversation_goes_through_the_panes_and_reopens(server, text):
    server.drafts("By policy, no refund. Credit is the alternative.")
    async with started("--session s.toml") as user:
        await user.type(text)
        await user.press("ctrl+r")
        await user.click("Keep the sample")
        await user.sees(
            "Conversation · 4 turns", "▍User", "In May.", "the reply to judge", "✓ pass"
        )
        assert server.calls("author")[0].turns[-4:] == TURNS
        assert turns_shown(max(server.calls("critic"), key=lambda c: len(c.questions))) == TURNS
        assert "30 days after" not in str(server.requests[0].turns)  # the sample's context
    async with started("s.toml") as user:
        await user.do("Start from a new draft")
        assert len(user.session.tasks) == 1


async def test_a_closing_reply_is_judged_and_then_revised(server):
    server.drafts(GOOD)
    async with started() as user:
        await user.type(f"{TYPED}\nAssistant: {BAD}")
        await user.press("ctrl+r")
        assert [(d.origin, d.text) for d in user.session.all(Answer)] == [
            ("pasted", BAD),
            ("author", GOOD),
        ]


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_one_row_of_a_table_opens_as_the_task(server, size):
    rows = [
        {"id": id, "messages": chat(*TURNS), "answer": f"Answer {id}", "reference": "Ref."}
        for id in "ab"
    ]
    write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    async with started(size=size) as user:
        await user.do("Load a conversation from a file")
        await user.press("enter", "down", "enter")
        await user.sees("Answer b", "with a reference")
        await user.press("ctrl+n")
        assert server.requests[0].part("reference-answer") == "Ref."


async def test_one_case_of_a_test_set_runs_by_itself(server):
    write(
        "rows.jsonl", "\n".join(json.dumps({"messages": chat(*TURNS, ("user", n))}) for n in "12")
    )
    async with started() as user:
        await user.open("rows.jsonl")
        await user.press("enter", "ctrl+r")
        await user.sees("✓ pass", "▍Assistant")
        assert len(server.requests) == 4
