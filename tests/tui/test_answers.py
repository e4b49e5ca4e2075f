import json

import pytest
from textual import events

from playground import load_rubric, score
from playground.exchange.export import export
from playground.review.kinds import kinds_of
from playground.review.ratings import rating_of
from playground.session.records import Call, Label
from tests.kit import GOOD, until, write, write_rows
from tests.tui.driver import SMALL, started
from tests.tuning.learner_kit import KIND, RUDE, letters, scripted_checker

LINE = "log.jsonl --critic local"


@pytest.fixture
def log(monkeypatch):
    """Every third answer is rude."""
    rows = [
        {
            "id": f"r{n}",
            "channel": "mail" if n % 2 else "chat",
            "messages": [
                {"role": "user", "content": f"Where is parcel {letters(n)}?"},
                {"role": "assistant", "content": f"**{KIND if n % 3 else RUDE}** {letters(n)}"},
            ],
        }
        for n in range(45)
    ]
    write_rows("log.jsonl", rows)
    return scripted_checker(monkeypatch)


def selected(user):
    return user.app.screen.seen(user.app.screen.row).answer


async def rate(user, times, kind="rude"):
    for _ in range(times):
        if RUDE in selected(user).text:
            await user.press("f")
            await user.type(f"It blames {letters(selected(user).id)}")
            await user.press("tab")
            await user.type(kind)
            await user.press("enter")
        else:
            await user.press("p")


async def accept(user):
    await user.press("k", "enter")
    await user.type("Is the reply polite?")
    await user.press("enter", "down", "enter")


async def test_a_log_opens_with_no_rubric_and_no_model_in_a_random_order(log):
    async with started(LINE, SMALL) as user:
        await user.sees("45 answers", "The answer", RUDE, "p for pass")
        assert "**" not in user.screen
        names = [row.case.name for row in user.app.screen.shown]
        assert sorted(names) == sorted(f"r{n}" for n in range(45)) and names[1:4] != [
            "r1",
            "r2",
            "r3",
        ]
        await rate(user, 3)
        assert [(x.blind, x.chosen) for x in user.session.all(Label)] == [(True, "random")] * 3
        assert not user.session.all(Call)


async def test_from_notes_to_a_saved_rubric_that_has_learned(log):
    async with started(LINE) as user:
        await rate(user, 24)
        await accept(user)
        await user.sees("of 45 fail", "agrees with 24 of 24 labels", "at first")
        screen = user.app.screen
        assert all(screen.seen(r).passed == (RUDE not in r.alike[0].text) for r in screen.shown)
        assert len(log.prompts) == 45
        await user.sees("The verdict shows once you have rated")
        await user.click("█")
        assert len(screen.shown) == 15
        await user.press("escape", "ctrl+s", "enter")
        await user.type("mine.toml")
        await user.press("enter")
    async with started(LINE) as user:
        await user.sees("agrees with 24 of 24 labels")
        await rate(user, 1)
        assert user.session.rubric.learned[0].ratings == 25 and len(log.prompts) == 45
    rubric = load_rubric("mine.toml")
    assert [c.id for c in rubric.criteria] == ["rude"] and rubric.learned[0].ratings == 24
    found = (await score("log.jsonl", rubric=rubric, critic="local")).to_dict()
    assert found["pass_rate"] == pytest.approx(30 / 45)


async def test_the_same_file_opens_with_its_labels(log):
    async with started(LINE) as user:
        await rate(user, 5)
    async with started(LINE) as user:
        await user.sees("5 rated", "6 of 45")


async def test_undo_takes_back_the_rating_its_kind_and_what_they_taught(log):
    async with started(LINE) as user:
        await rate(user, 9)
        await accept(user)
        before, at = dict(kinds_of(user.session)), user.app.screen.table.row
        await user.press("f", "tab")
        await user.type("RU")
        await user.press("enter")
        assert len(kinds_of(user.session)["rude"].answers) == len(before["rude"].answers) + 1
        assert user.session.rubric.learned[0].ratings == 10
        await user.press("u")
        assert kinds_of(user.session)["rude"].answers == before["rude"].answers
        assert user.session.rubric.learned[0].ratings == 9 and user.app.screen.table.row == at


async def test_a_note_is_kept_however_it_is_left(log):
    async with started(LINE) as user:
        await user.press("f", *"pfu", "escape")
        await user.sees("You said fail: pfu")
        await user.press("down", "f", *"late", "ctrl+q")
    assert [x.note for x in user.session.all(Label)] == ["pfu", "late"]


@pytest.mark.parametrize(
    ("typed", "left"), [("nonsense", 15), ("channel=MAIL", 22), ("Unrated", 43), ("id=r7", 1)]
)
async def test_search_and_filters(log, typed, left):
    async with started(LINE) as user:
        await rate(user, 2)
        await user.answer("slash", typed)
        assert len(user.app.screen.shown) == left
        await user.press("p")
        assert user.session.all(Label)[-1].chosen == ""


async def test_the_author_proposes_kinds_and_the_user_merges_them(log, server):
    proposed = [
        {"name": "Blame", "question": "Does it blame?", "expect": "no", "notes": "1, 2, 99"},
        {"name": "Harsh", "question": "Is it harsh?", "expect": "no", "notes": "2, 3"},
    ]
    server.author = lambda seen: json.dumps({"kinds": proposed})
    async with started(LINE) as user:
        while len([x for x in user.session.all(Label) if x.note]) < 4:
            await rate(user, 1, "")
        await user.press("k", "enter")
        await user.sees("Blame  2 notes", "Harsh  1 note", "In no kind: 1", "model-written")
        await user.click("Harsh")
        await user.click("Rename it")
        await user.press("enter")
        assert {k.name: len(k.answers) for k in kinds_of(user.session).values()} == {"Blame": 3}


async def test_a_pair_is_rated_in_the_order_that_it_is_shown(server):
    write(
        "pairs.csv",
        "task,answer_a,answer_b\n" + "".join(f"T{n},good{n},poor{n}\n" for n in range(8)),
    )
    async with started("pairs.csv") as user:
        keys = []
        for n in (row.case.task[1:] for row in user.app.screen.shown):
            await user.sees(f"good{n}")
            keys.append(
                "1" if user.screen.index(f"good{n}") < user.screen.index(f"poor{n}") else "2"
            )
            await user.press(keys[-1])
        assert set(keys) == {"1", "2"} and [x.value for x in user.session.all(Label)] == [0] * 8


async def test_enter_looks_into_an_answer_and_esc_comes_back(log):
    async with started(LINE) as user:
        answers, text = user.app.screen, selected(user).text
        await user.press("enter")
        assert user.app.screen.view.draft.text == text
        await user.press("escape")
        assert user.app.screen is answers


async def test_keys_that_arrive_together_keep_their_order(log):
    async with started(LINE) as user:
        for key in ("down", "f", *"dup", "tab", *"odd", "enter"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.sees("1 rated")
        (label,) = user.session.all(Label)
        assert (label.note, label.answer) == ("dup", user.app.screen.shown[1].alike[0].id)
        assert list(kinds_of(user.session)) == ["odd"]


async def test_a_kinds_bar_says_when_the_critic_gets_most_of_one_side_wrong():
    rows = [{"answer": f"Parcel {letters(n)} is on its way.", "human": n > 0} for n in range(9)]
    write_rows("log.jsonl", rows)
    write("one.toml", 'criteria = ["Does it say sorry?"]')
    async with started("log.jsonl --rubric one.toml", SMALL) as user:
        await user.press("ctrl+r")
        await user.do("Show or hide the verdicts")
        for _ in range(3):
            await user.press("d", "down")
        await user.sees("! fails 3 of 3 good ones")


async def test_a_small_screen_has_one_top_line_and_the_whole_verdict(log):
    async with started(LINE, SMALL) as user:
        await rate(user, 12)
        await accept(user)
        await user.press("up")
        top, frames, *_ = user.screen.splitlines()
        assert "12 rated" in top and "critic passes" in top and frames.startswith("╭")
        await user.sees("so it ", "⚑ You said")
        assert not user.app.screen.query_one("#said").max_scroll_y


async def test_the_worst_disagreements_come_first():
    answers = {"Sorry only.": "pass", "Nothing at all.": "pass", GOOD: "pass"}
    write_rows("rated.jsonl", [{"answer": text, "human": said} for text, said in answers.items()])
    async with started("rated.jsonl --rubric rubric.toml") as user:
        await user.press("ctrl+r")
        await user.only("Disagreeing")
        shown = [row.alike[0].text for row in user.app.screen.shown]
        assert shown == ["Nothing at all.", "Sorry only."]


async def test_the_three_panes_name_the_case_and_take_the_same_rating_keys(log):
    async with started(LINE) as user:
        await rate(user, 9)
        await accept(user)
        await user.press("home", "enter")
        await user.sees("Task · r0")
        await user.press("p")
        await user.sees("You say pass")
        await user.press("u", "escape")
        await user.sees("You said fail")


async def test_the_selected_row_follows_the_theme(log):
    async with started(LINE) as user:
        before = user.app.screen.table.render().spans
        await user.do("Light or dark theme")
        await until(lambda: user.app.screen.table.render().spans != before)
        assert user.app.screen.table.render().spans != before


async def test_a_files_unused_columns_are_named_once_and_not_at_each_return(log):
    for expected in (True, False):
        async with started(LINE) as user:
            await rate(user, 1)
            assert ("not used: channel" in user.toasts) == expected


async def test_a_small_author_is_not_asked_for_kinds(log):
    async with started(f"{LINE} --author local") as user:
        await rate(user, 9, kind="")
        await user.press("k")
        await user.sees("needs a larger model")
        await user.press("home", "enter")
        await user.sees("Choose the author")
        await user.press("escape")
        assert not user.session.all(Call) and not kinds_of(user.session)


async def test_with_kinds_nothing_but_the_kinds_is_learned(log):
    write("two.toml", 'criteria = ["Is it brief?", "Is it clear?"]')
    async with started(f"{LINE} --rubric two.toml") as user:
        await user.press("ctrl+r")
        await rate(user, 12)
        await user.sees("Would a person pass it?")
        await accept(user)
        rubric = user.session.rubric
        assert rubric.learned and rubric.wording not in [each.wording for each in rubric.learned]
        assert "Would a person" not in user.screen


async def test_a_comparison_shows_its_verdicts_with_the_flips_first_and_the_page_follows():
    texts = [f"{'Sorry' if n % 5 else 'Thanks'}, parcel {letters(n)} is late." for n in range(10)]
    write_rows("log.jsonl", [{"answer": text} for text in texts])
    async with started("log.jsonl") as user:
        await user.answer("f", "No apology", "tab")
        await user.type("cold")
        await user.press("enter", "k", "enter")
        await user.type("Does it say sorry?")
        await user.press("enter", "down", "enter")
        await user.edit_rubric(user.session.rubric.written.replace("sorry", "late"))
        await user.click("▸ Compare")
        await user.sees("0% of 10 fail", "was 20%")
        shown = [row.alike[0].text[:5] for row in user.app.screen.shown]
        assert shown == ["Thank"] * 2 + ["Sorry"] * 8 and "░░ " not in user.screen.split("What")[0]
        await user.press("escape", "p")
        assert not next(x for x in reversed(user.session.all(Label)) if not x.implied).blind
        page = export(user.session, "md", user.app.engine.config)[0]
    assert "Does it say late? A good answer gets yes" in page.replace("\\", "")


async def test_p_and_f_in_the_panes_store_what_they_say_and_undo_brings_the_note_back(log):
    async with started(LINE) as user:
        await rate(user, 9)
        await accept(user)
        await user.press("home", "enter")
        draft, said = user.app.screen.draft, []
        for keys in (["p"], ["p"], ["f", *"one", "enter"], ["f", *"two", "enter"], ["u"]):
            await user.press(*keys)
            rating = rating_of(user.session, [draft])
            said.append((rating.value, rating.note))
        assert said == [(1, ""), (1, ""), (0, "one"), (0, "two"), (0, "one")]
