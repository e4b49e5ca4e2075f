import threading
from pathlib import Path

import pyperclip
import pytest
from textual import events

from playground import load_session
from playground.session.records import Answer, SignOff
from playground.tui.main.screen import MainScreen
from tests.kit import BAD, GOOD, HOSTILE, KEYS, RUBRIC, until
from tests.server import Reply, verdict
from tests.tui.driver import SMALL, WIDE, build, started


async def test_one_key_runs_the_default_task_and_the_session_reopens(server):
    server.drafts("By policy, no refund.", "By policy, no refund. Take an alternative.")
    async with started("") as user:
        await user.sees("Author", "Critic", "Revision", "will appear here", "refund on headphones")
        assert not Path("sessions").exists()
        await user.press("ctrl+r")
        await user.sees("✓ pass · 10.0", "saved", "1 ✗ 6.7", "2 ✓ 10.0")
        await user.press("left")
        await user.do("Diff or plain text")
        await user.sees("✗ fail · 6.7", "Fix: Add a second", "refund. Take")
    (path,) = Path("sessions").glob("*.toml")
    async with started(str(path)) as user:
        await user.sees("✓ pass · 10.0")
        assert len(server.requests) == 6  # each round asks one question of the draft alone


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_the_draft_streams_and_escape_keeps_what_came(server, size):
    server.drafts(Reply("First half. Other half. ", piece=12, gate=threading.Event()))
    async with started(size=size) as user:
        await user.pilot.press("ctrl+r")
        await user.sees("First half. ▌")
        await user.pilot.resize_terminal(*(SMALL if size == WIDE else WIDE))
        await user.sees("First half. ▌")
        await user.press("escape")
        await user.sees("First half.", "cancelled", "Stopped.")


async def test_a_long_stream_is_followed_to_its_last_word_though_the_pane_shrinks(server):
    text, gate = "".join(f"Row {n:03}\n" for n in range(200)), threading.Event()
    server.drafts(Reply(text, piece=8, gate=gate))
    async with started("--rubric rubric.toml --revisions 0") as user:
        await user.pilot.press("ctrl+r")
        await user.sees("Row 099")
        await user.pilot.resize_terminal(140, 30)
        gate.set()
        await user.sees("Row 199")


async def test_a_stream_is_still_drawn_while_someone_types(server):
    gate = threading.Event()
    server.drafts(Reply("First half. Other half. ", piece=12, gate=gate))
    async with started("--rubric rubric.toml --revisions 0") as user:
        await user.pilot.press("ctrl+r")
        await user.sees("First half. ▌")
        user.app.screen.action_do("Edit the task or the context")
        await user.pilot.pause()
        await until(lambda: user.app.screen.task_editor.has_focus)
        await user.pilot.press(*"Typed")
        gate.set()
        await user.sees("Typed", "Other half.")


async def test_the_verdict_streams_as_findings_and_quitting_saves(server):
    server.critic = lambda seen: Reply(verdict(seen) + " " * 40, gate=threading.Event())
    async with started("--rubric rubric.toml --session s.toml", SMALL) as user:
        await user.pilot.press("ctrl+r")
        await user.sees("▸Critic", "✗ Does it say sorry?", "… Does it offer credit?")
        assert '"answer"' not in user.screen
        await user.pilot.press("ctrl+q")
        await until(lambda: user.app.return_code is not None)
    assert user.app.return_code == 0
    assert load_session("s.toml").records[-1].reason == "cancelled"


async def test_thinking_is_shown(server):
    server.drafts(Reply("x", thinking=True, gate=threading.Event()))
    async with started() as user:
        await user.pilot.press("ctrl+r")
        await user.sees("is thinking")


async def test_step_takes_one_round_at_a_time():
    async with started() as user:
        await user.press("ctrl+n")
        assert [draft.text for draft in user.session.all(Answer)] == [BAD]
        await user.press("ctrl+n")
        assert [draft.text for draft in user.session.all(Answer)] == [BAD, GOOD]


async def test_a_wrong_key_is_a_sentence_and_nothing_typed_is_lost(server):
    server.drafts(Reply(status=401), GOOD)
    async with started() as user:
        await user.type("My own task")
        await user.press("ctrl+r")
        await user.sees("put a valid one in ANTHROPIC_API_KEY", "My own task")
        await user.press("ctrl+r")
        await user.sees("✓ pass")


async def test_with_no_key_what_is_there_is_offered(monkeypatch, server):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with started("") as user:
        await user.sees("critic local:flan-t5-large", "recording")
        await user.press("ctrl+r")
        await user.sees("1.1 GB", "3.1 GB", "Apache-2.0", "openai:listed", "ollama:listed (free)")
        await user.press("up", "enter")
        await user.sees("RECORDING")
        await user.press("escape", "ctrl+r", "down", "enter")
        assert server.requests[0].path.startswith("/ollama")
    assert not Path("cache").exists()


async def test_outside_text_is_shown_as_it_is_on_every_screen(server):
    text = HOSTILE.replace("\x1b", "\\u001b").replace("\x07", "")
    server.drafts(HOSTILE)
    server.critic = lambda seen: verdict(seen).replace("It lacks", text)
    async with started() as user:
        await user.type(HOSTILE)
        await user.edit_rubric(f'name = "{text}"\ncriteria = ["{text} sorry?"]')
        await user.press("ctrl+r")
        for title in (
            *("Diff or plain text", "Inspect calls", "Rubric history", "Answers", "Edit the draft"),
            *("Stress the rubric", "Go to an earlier task", "Edit the rubric"),
        ):
            await user.do(title)
            await user.sees("[/b]")
            assert "\x1b" not in user.screen
            await user.press("escape")


async def test_the_person_can_paste_edit_hint_and_branch(server):
    server.drafts("Hinted.", "Branched.")
    async with started() as user:
        await user.press("escape")
        await user.answer("Paste an answer", "Pasted.", "ctrl+s")
        await user.answer("Edit the draft", "Edited, sorry.", "ctrl+s")
        await user.answer("Give a hint", "Mention the weather")
        await user.press("left", "left")
        await user.do("Branch")
        drafts = user.session.all(Answer)
        parents = [d.parent and user.session.get(Answer, d.parent).text for d in drafts]
        assert [d.text for d in drafts] == ["Pasted.", "Edited, sorry.", "Hinted.", "Branched."]
        assert parents == [None, "Pasted.", "Edited, sorry.", "Pasted."]
        assert "Mention the weather" in server.calls("author")[0].turns[-1][1]
        await user.sees("4←1")


async def test_a_pass_waits_for_its_sign_off_and_a_rejection_goes_to_the_author(server):
    server.drafts(GOOD, f"{GOOD} Bye.")
    async with started() as user:
        await user.edit_rubric(f"sign_off = true\n{RUBRIC}")
        await user.press("ctrl+r")
        await user.sees("Waiting for your sign-off")
        await user.answer("f", "Say goodbye")
        await user.press("ctrl+r", "p")
        assert [s.approved for s in user.session.all(SignOff)] == [False, True]
        assert "Say goodbye" in server.calls("author")[1].turns[-1][1]


async def test_a_new_task_a_system_prompt_and_another_session(server):
    async with started() as user:
        await user.press("ctrl+n")
    async with started() as user:
        await user.answer("Edit the author's system prompt", "Be brief.", "ctrl+s")
        await user.press("ctrl+n")
        await user.do("New task")
        await user.type("A second task")
        await user.press("ctrl+n")
        assert server.calls("author")[-1].turns == [
            *(("system", "Be brief."), ("user", "A second task"))
        ]
        assert len(user.session.tasks) == 2
        await user.do("Open a session")
        await user.press("enter")
        await user.sees(BAD, "Turn down a refund.")


async def test_copying_offers_a_file_where_no_clipboard_is_known_to_work(monkeypatch):
    def no_clipboard(text):
        raise pyperclip.PyperclipException

    monkeypatch.setattr(pyperclip, "copy", no_clipboard)
    async with started() as user:
        await user.press("ctrl+r")
        await user.click("Author")
        await user.do("Copy this pane")
        await user.sees("save it as a file")
        await user.press("enter")
        assert user.app.clipboard == Path("draft-2.txt").read_text() == GOOD


async def test_the_mouse_works_on_a_small_screen_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with started(size=SMALL) as user:
        await user.click("Run")
        await user.click("1 ✗")
        await user.click("Author")
        await user.sees(BAD, "[1 ✗ 0.0]")
        await user.click("Refund v1")
        await user.sees("max_words")


async def test_every_action_is_in_the_palette_and_the_help():
    async with started(size=(140, 120)) as user:
        titles = [action.title for action in MainScreen.actions()]
        assert [c.title for c in user.app.get_system_commands(user.app.screen)] == titles
        await user.press("f1")
        await user.sees(*titles)


@pytest.mark.parametrize("ran", [False, True])
async def test_no_action_ends_the_app(ran, monkeypatch):
    monkeypatch.setattr(pyperclip, "copy", lambda text: None)
    async with started(size=SMALL) as user:
        await user.press(*["ctrl+r"] * ran)
        acting = {"Run", "Step", "Start from a new draft", "Quit", "New task", "Commands"}
        for action in MainScreen.actions():
            if action.title not in acting:
                await user.do(action.title)
                for _ in range(3):
                    if not isinstance(user.app.screen, MainScreen):
                        await user.press("escape")
                assert isinstance(user.app.screen, MainScreen), action.title
        assert user.app.is_running


def test_a_crash_prints_no_key_and_exits_with_an_error(monkeypatch, capsys):
    def crash(screen):
        key = KEYS["ANTHROPIC_API_KEY"]
        raise RuntimeError(f"Lost {key}")

    monkeypatch.setattr(MainScreen, "draw", crash)
    (app := build()).run(headless=True)
    printed = "".join(capsys.readouterr())
    assert (app.return_code, "Lost [key]" in printed, "planted" in printed) == (1, True, False)


async def test_ctrl_home_and_ctrl_end_reach_the_ends_of_an_editor(server):
    async with started() as user:
        await user.answer("ctrl+o", "one\ntwo\nthree", "ctrl+home")
        await user.press("a", "ctrl+end", "z")
        assert user.app.focused.text == "aone\ntwo\nthreez"


@pytest.mark.parametrize("opening", ["ctrl+o", "ctrl+t"])
async def test_keys_that_arrive_together_keep_their_order(opening):
    async with started() as user:
        await user.press(opening)
        await user.type("")
        for key in (*"abc", "backspace", "backspace", "d", "left", "e"):
            user.app.post_message(events.Key(key, None))
        await user.sees("aed")


async def test_enter_does_not_overtake_the_arrows_before_it():
    async with started() as user:
        await user.press("ctrl+t")
        fifth = list(user.app.screen._choices)[4]
        for key in (*["down"] * 4, "enter"):
            user.app.post_message(events.Key(key, None))
        await user.sees(f"critic {fifth}")


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_tab_reaches_both_editors_and_every_pane(size):
    async with started(size=size) as user:
        reached = []
        for _ in range(5):
            await user.press("tab")
            reached.append(user.app.focused.id)
        assert reached == ["context", "author", "critic", "revision", "task"]


async def test_an_edit_after_a_stopped_revision_judges_the_last_whole_draft(server):
    async with started() as user:
        await user.press("ctrl+n")
        server.author = lambda seen: Reply("Half of a draft " * 50, piece=5, pace=0.05)
        await user.pilot.press("ctrl+n")
        await user.sees("Half of")
        await user.press("escape")
        await user.edit_rubric(RUBRIC.replace("credit", "refund"))
        await user.sees("By v2")
