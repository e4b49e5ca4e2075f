"""What an export says of a set."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.exchange.test_export import MARKUP, Page
from tests.kit import BAD, GOOD, write, write_rows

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
        *("Was pass, now fail", "People's ratings and notes", "Rubric history"),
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


def test_a_large_set_makes_a_small_page(cli):
    rated(1000, "long " * 200, "word " * 300)
    for word in "sorry", "fault":
        rubric = write("r.toml", f'[[checks]]\ntype = "contains"\nvalue = "{word}"')
        cli("calibrate rows.jsonl --session s.toml --rubric", rubric)
    cli("export s.toml --to html --output page.html")
    assert "200 of 1,000 rated" in (page := Path("page.html").read_text())
    assert len(page) < 200_000
