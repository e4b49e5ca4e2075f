"""What an export says of a set."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from playground.exchange.markdown import to_markdown
from playground.review.kinds import keep
from playground.session.records import Answer, Kind
from tests.exchange.test_export import MARKUP, Page
from tests.kit import BAD, GOOD, write, write_rows
from tests.tui.driver import started
from tests.tuning.kit import from_notes, planted
from tests.tuning.learner_kit import KIND, RUDE, letters, scripted_checker

SORRY = '[[criteria]]\nquestion = "Does it say sorry?"\n'
BOTH = SORRY + '[[criteria]]\nquestion = "Does it say fault?"\nexpect = "no"\n'


def rated(size, note="Blames the customer", filler=""):
    """Of four answers, one lacks “sorry” and one has “fault”. People fail both."""
    texts = "We are sorry.", "So sorry.", "Sorry, sorry, it is your fault.", "Go away."
    rows = [
        {
            "id": f"r{n}",
            "task": f"Answer letter {n}.",
            "answer": f"{texts[n % 4]} Parcel {n}. {filler}",
            "human": "fail" if n % 4 > 1 else "pass",
            "note": ("", "", note, "No apology")[n % 4],
            "email": "unused@example.com",
        }
        for n in range(size)
    ]
    write_rows("rows.jsonl", rows)


def exported(cli, kind="html"):
    written = cli(f"export s.toml --to {kind}").out
    return Page(MarkdownIt().render(written) if kind == "md" else written)


@pytest.mark.parametrize("kind", ["md", "html"])
def test_a_set_leads_with_figures_then_bars_flips_and_ratings(cli, kind):
    rated(20, MARKUP)
    for rubric in SORRY, BOTH:
        cli("calibrate rows.jsonl --session s.toml --rubric", write("r.toml", rubric))
    page = exported(cli, kind)
    in_order = (
        *("10 of them a fail", "Of 20 judged (95% interval", "On 20 of 20", "3 examples"),
        *("Note: No apology", "What flipped: v2 against v1", "5 from pass to fail"),
        *(
            "Was pass, now fail",
            "Now fail: Does it say fault?",
            "People's ratings and notes",
            "Rubric history",
        ),
    )
    places = [page.text.index(part) for part in in_order]
    assert places == sorted(places)
    assert "<script>alert(1)</script>" in page.text and "unused@" not in page.text
    assert not page.tags & {"script", "img", "a", "strong", "link", "iframe"}


def test_two_runs_are_compared_with_a_word_diff(cli, server):
    server.author = lambda seen: GOOD if seen.model == "claude-b" else BAD
    write("c.csv", "task\nA\nB")
    for author in "claude-a", "claude-b":
        cli(f"eval c.csv --rubric rubric.toml --session s.toml --author {author}")
    page = exported(cli)
    assert "2 went from fail to pass" in page.text and "<ins>" in cli("export s.toml --to html").out


def test_agreement_on_rows_that_tuned_the_rubric_comes_with_a_warning(cli, server):
    server.author = from_notes
    planted(40)
    cli("align rows.jsonl --session s.toml --output new.toml")
    cli("calibrate rows.jsonl --session s.toml --rubric new.toml")
    assert "tuned on 24 ratings here" in exported(cli).text


def test_a_large_set_makes_a_small_page(cli):
    rated(1000, "long " * 200, "word " * 300)
    for word in "sorry", "fault":
        rubric = write("r.toml", f'[[checks]]\ntype = "contains"\nvalue = "{word}"')
        cli("calibrate rows.jsonl --session s.toml --rubric", rubric)
    cli("export s.toml --to html --output page.html")
    assert "200 of 1,000 rated" in (page := Path("page.html").read_text())
    assert len(page) < 200_000


async def test_a_kind_has_a_bar_with_notes_and_what_was_learned_is_left_out(monkeypatch):
    scripted_checker(monkeypatch)
    texts = (f"{KIND if n % 3 else RUDE} {letters(n)}" for n in range(30))
    rows = [
        {"task": f"Where is {letters(n)}?", "answer": text}
        | ({"human": "fail", "note": "It blames"} if RUDE in text else {"human": "pass"})
        for n, text in enumerate(texts)
    ]
    write_rows("log.jsonl", rows)
    async with started("log.jsonl --critic local") as user:
        failed = tuple(a.id for a in user.session.all(Answer) if RUDE in a.text)
        kind = Kind(name="Rude tone", question="Is the reply polite?", expect="yes", answers=failed)
        keep(user.app.engine, [kind])
        assert "33% fail: Rude tone · Of 30 rated" in to_markdown(user.session)
        await user.press("k", "enter")
        await user.sees("of 30 fail", "at first")
        assert "[[learned]]" in user.session.rubric.text
        text = to_markdown(user.session)
    assert "33% fail: Rude tone · Of 30 judged" in text and "Note: It blames" in text
    assert "[[learned]]" not in text
