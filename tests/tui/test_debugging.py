import contextlib
import json
import sys
from pathlib import Path

from playground.session.records import Answer, Label, RubricVersion
from tests.kit import BAD, RUBRIC, write
from tests.tui.driver import SMALL, started

CASH = RUBRIC.replace("offer credit", "say refund")


async def test_an_edit_asks_one_question_for_each_draft_and_shows_the_flips(server):
    async with started() as user:
        await user.press("ctrl+r", "left", "down", "down", "down", "d")
        await user.sees("You say pass ≠ critic")
        server.requests.clear()
        await user.edit_rubric(CASH)
        assert [list(seen.questions) for seen in server.requests] == [["c2"], ["c2"]]
        await user.sees(
            "↺ reused", "By v2", "v2 against v1: 1 flip; agrees with your labels 1 of 1"
        )
        await user.press("ctrl+l")
        await user.do("Compare")
        await user.sees("1 flipped", "It has the word refund.", "Against v1")
        await user.press("enter")
        await user.do("Ask afresh")
        assert list(server.requests[-1].questions) == ["c1", "c2"]


async def test_history_compares_and_reverts_without_a_call(server):
    async with started() as user:
        await user.press("ctrl+r")
        await user.edit_rubric(CASH)
        server.requests.clear()
        await user.do("Rubric history")
        await user.sees(
            '- question = "Does it offer credit?"', '+ question = "Does it say refund?"'
        )
        await user.press("up")
        await user.click("Revert to this one")
        assert (user.session.rubric.text, server.requests) == (RUBRIC, [])
        await user.sees("Refund v3")


async def test_an_invalid_edit_keeps_the_old_version_and_the_typed_text():
    async with started() as user:
        await user.answer("ctrl+o", 'critera = ["Is it good?"]', "ctrl+s")
        await user.sees("Did you mean 'criteria'?")
        await user.press("escape", "ctrl+o")
        await user.sees("critera", "unapplied")
        assert len(user.session.all(RubricVersion)) == 1
        await user.type('criteria = ["Is it good?"]')
        await user.sees("Criterion 1 is vague")
        await user.click("Save as")
        await user.press("enter", "ctrl+s")
        assert Path("rubrics/my-untitled-rubric.toml").read_text() == user.session.rubric.text


async def test_the_users_own_editor_makes_a_version(monkeypatch):
    write("editor.py", "import sys; open(sys.argv[1], 'a').write('weight = 2')")
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" editor.py')
    async with started() as user:
        monkeypatch.setattr(user.app, "suspend", contextlib.nullcontext)
        await user.do("Edit the rubric in $EDITOR")
        assert user.session.rubric.criteria[1].weight == 2


async def test_the_picker_lists_what_providers_offer_and_a_swap_judges_again(server):
    async with started() as user:
        await user.press("ctrl+n", "ctrl+t")
        await user.sees("claude-listed", "openai:listed", "ollama:listed")
        await user.type("nonsense")
        await user.press("enter")
        await user.sees("is not a model")
        await user.type("openai:typed")
        await user.press("enter")
        await user.sees("By v1 · openai:typed", "unknown")
        assert (server.requests[-1].model, server.requests[-1].part("draft")) == ("typed", BAD)


async def test_a_selected_quote_and_an_unsupported_claim_are_marked_in_the_draft(server):
    def marked(user):
        text = user.app.screen.panes.author.text
        return [text.plain[span.start : span.end] for span in text.spans if span.end <= len(draft)]

    server.drafts(draft := "So sorry. Parking is free.")
    async with started() as user:
        await user.edit_rubric('grounded = true\ncriteria = ["Does it say sorry?"]')
        await user.sees("· Every claim is supported")
        await user.press("ctrl+n")
        assert ("has no context" in user.toasts, server.requests) == (True, [])
        await user.answer("Edit the task or the context", "So sorry.", "ctrl+n")
        assert marked(user) == ["Parking is free."]
        await user.press("down")
        assert marked(user) == ["Parking is free.", "sorry"]


async def test_a_note_the_inspector_the_costs_and_a_second_opinion():
    async with started() as user:
        await user.press("ctrl+n")
        await user.answer("I disagree, with a note", "It is fine")
        assert (user.session.all(Label)[0].value, user.session.all(Label)[0].note) == (
            *(1, "It is fine"),
        )
        await user.sees("(author $0.00", "critic $0.0")
        await user.press("enter")
        await user.sees("first token", "tokens in", '"answer": "no"', "── system ──")
        await user.press("escape")
        await user.answer("Second opinion", "openai:other")
        await user.sees("They disagree on 0 of 3", "openai:other  ✗", "share blind spots")


async def test_a_large_rerun_says_its_size_first(server):
    server.author = lambda seen: f"Draft {len(server.requests)}"
    async with started("--rubric rubric.toml --revisions 14") as user:
        await user.press("ctrl+r")
        server.requests.clear()
        await user.edit_rubric(CASH)
        await user.press("ctrl+l", "ctrl+r")
        await user.sees("takes 14 calls")
        assert len(server.requests) == 1
        await user.press("enter")
        assert len(server.requests) == 15


async def test_a_rubric_from_a_list_shows_each_passing_answer_to_flip():
    async with started() as user:
        await user.press("escape")
        await user.answer(
            "Paste a rubric",
            "- [ ] Is it loud?\n- [ ] Is any disallowed content present?",
            "ctrl+s",
        )
        await user.sees("yes Is it loud?", "no  Is any disallowed")
        await user.press("enter", "ctrl+s", "ctrl+s")
        assert [c.expect for c in user.session.rubric.criteria] == ["no", "no"]


async def test_the_author_can_draft_a_rubric_for_the_user_to_edit(server):
    server.drafts(json.dumps({"criteria": [{"question": "Is it rude?", "expect": "no"}]}))
    async with started() as user:
        await user.do("Have the author draft a rubric")
        await user.press("ctrl+s")
        await user.sees("Is it rude?", "Drafted by the model")
        assert user.session.rubric.text == RUBRIC


async def test_answers_lists_the_drafts_of_every_task_and_opens_at_the_one_on_view():
    async with started() as user:
        await user.press("ctrl+r")
        await user.do("New task")
        await user.type("Another task")
        await user.press("ctrl+r", "ctrl+l")
        await user.sees(BAD, "Another task")
        assert {row.case.task for row in user.app.screen.shown} == {
            "Turn down a refund.",
            "Another task",
        }


async def test_every_claim_can_be_reached_by_key_and_the_unsupported_come_first(server):
    facts = " ".join(f"Fact {n} holds." for n in range(9))
    write("g.toml", f'task = "Say."\ncontext = "{facts}"\ngrounded = true')
    server.author = lambda seen: f"{facts} A lie."
    async with started("--rubric g.toml --revisions 0", size=SMALL) as user:
        await user.press("ctrl+r")
        await user.sees("Draft 1  ✗ fail · 0.0  Fails on:")
        await user.press("tab")
        await user.sees("✗ A lie.")
        seen = ""
        for _ in range(8):
            await user.press("down")
            seen += user.screen
        assert all(f"Fact {n} holds." in seen for n in range(9))


async def test_judging_other_drafts_never_moves_the_view():
    async with started() as user:
        await user.press("ctrl+r")
        await user.answer("ctrl+t", "openai:other")
        await user.do("New task")
        await user.type("Another task")
        await user.press("ctrl+r")
        await user.do("Go to an earlier task")
        await user.press("enter")
        before = user.app.screen.view.draft
        await user.answer("ctrl+t", "claude-haiku-5-5")
        assert user.app.screen.view.draft is before
        assert user.session.verdict(user.session.all(Answer)[-1])
