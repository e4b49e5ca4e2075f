import json
from html.parser import HTMLParser

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.kit import GOOD, HOSTILE, RUBRIC, write
from tests.server import Reply, verdict

MARKUP = f"{HOSTILE} <script>alert(1)</script> <img src=x> ![a](b) [a](b) **b** @team\n```\n# Big"


@pytest.fixture(autouse=True)
def session(cli, server):
    server.drafts(MARKUP, GOOD)
    server.critic = lambda s: verdict(s).replace("It lacks", json.dumps(MARKUP)[1:-1])
    cli("run --rubric rubric.toml --session s.toml", MARKUP)
    edited = write("b.toml", RUBRIC.replace("offer credit", "<b>offer</b> cash"))
    cli(f"calibrate {write('rated.csv', 'answer,human' + chr(10) + 'No,fail')} --session s.toml")
    cli(f"judge {write('a.txt', GOOD)} --session s.toml --rubric", edited)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("kind", ["md", "html"])
def test_a_page_holds_the_whole_story_and_text_stays_text(cli, kind):
    written = cli(f"export s.toml --to {kind}").out
    page = Page(MarkdownIt().render(written) if kind == "md" else written)
    assert not page.tags & {"script", "img", "a", "strong", "answer", "link", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert "\x1b" not in written
    for part in (
        *("Round 2", "Changes from round 1", "Verdict by v2", "Rubric history", "Calibration"),
        *("<script>alert(1)</script>", "<b>offer</b> cash", "```\n# Big"),
    ):
        assert part in page.text


def test_promptfoo_gets_the_rubric_and_a_list_of_what_it_lacks(cli):
    checks = '[[checks]]\ntype = "python"\n[[checks]]\ntype = "contains"\nvalue = "file://a"'
    cli("judge a.txt --session s.toml --task file://b --rubric", write("c.toml", RUBRIC + checks))
    result = cli("export s.toml --to promptfoo")
    config = yaml.safe_load(result.out)
    shared = config["defaultTest"]["assert"]
    assert [x["type"] for x in shared] == ["word-count", "icontains", "llm-rubric", "llm-rubric"]
    assert shared[1]["value"] == "{{ '' }}file://a"
    assert "{{7*7}}" not in result.out
    first, *others = (test["vars"]["task"] for test in config["tests"])
    assert first.replace("¦", "") == MARKUP
    assert "¦file://b" in others
    assert "task | replace('¦', '')" in config["prompts"][0]
    for lacking in ("valid Python", "Severities"):
        assert lacking in result.err
        assert lacking in result.out


def test_a_runs_pass_is_not_told_under_a_later_fail(cli, server):
    server.author = lambda seen: GOOD
    cli("run --rubric rubric.toml --session own.toml")
    assert "Passed." in cli("export own.toml --to md").out
    cli("judge --session own.toml", write("a.txt", "No."))
    assert "Passed." not in cli("export own.toml --to md").out


def test_an_export_names_each_drafts_author_and_counts_revisions(cli, server):
    server.author = lambda seen: GOOD if len(seen.turns) > 2 else "No."
    cli("run --rubric rubric.toml --author openai:first --session own.toml")
    cli("eval --revisions 2 --author openai:second --session own.toml", write("c.csv", "task\nA"))
    text = cli("export own.toml --to md").out
    assert "Draft by openai:first" in text
    assert "100% pass: 1 of 1" in text
    write("rubric.toml", RUBRIC.replace("credit", "cash"))
    cli("eval c.csv --rubric rubric.toml --session own.toml")
    assert "1 of 1 judged" in cli("export own.toml --to md").out


def test_an_export_shows_a_revision_that_failed(cli, server):
    server.author = lambda seen: Reply(status=400) if len(seen.turns) > 2 else "No."
    cli("eval --revisions 1 --rubric rubric.toml --session own.toml", write("c.csv", "task\nA"))
    assert "0 of 1 judged" in cli("export own.toml --to md").out
