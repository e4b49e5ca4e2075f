"""A judge prompt that is already in use runs as typed, or is split into criteria."""

import json
import re
import shlex
from pathlib import Path

import pytest

from playground import load_rubric
from playground.exchange.from_judge_prompt import from_judge_prompt, is_judge_prompt
from playground.rubric.rubric import parse_rubric
from tests.kit import BAD, GOOD, write

JUDGE = """You review support replies.
1. It is polite
2. It offers credit
3. It is short

Question: {{task}}
Reply: {{answer}}
Explain, and end with PASS or FAIL."""


def criterion(text):
    return parse_rubric(from_judge_prompt(text, "judge").files["rubric.toml"]).criteria[0]


@pytest.mark.parametrize(
    ("asks", "passes", "fails", "neither"),
    [
        (
            "End with PASS or FAIL.",
            "Tone: FAIL at first. **PASS**.",
            "It cannot pass.\nFAIL",
            "It does not pass",
        ),
        (
            'Answer "correct" or "incorrect", then explain.',
            "Correct. It is right.",
            "incorrect - no",
            "Not correct.",
        ),
        (
            'Return {"reason": "…", "pass": true or false}',
            '{"reason": "false", "pass": true}',
            '{"pass":false}',
            "true",
        ),
        (
            'Return {"verdict": "PASS" | "FAIL"}',
            '{"verdict": "PASS"}',
            '```json\n{"verdict":"fail"}```',
            "{}",
        ),
        ("Is the reply rude? Say YES or NO.", "No.", "YES", "There is no way to say"),
        (
            "Rate it from 1 to 5, in 1-2 sentences.",
            "It has 2 flaws. Score: 4/5",
            "3",
            "It has 5 flaws.",
        ),
        ('Rate it on a scale of 1 to 10, as "Rating: [[5]]".', "Rating: [[10]]", "[[1]]", "[[11]]"),
        ("Give a score between 0 and 1.", '{"score": 0.85}', "Score: 0.2", "None"),
        ("Judge it well.", "Fine. PASS", "FAIL.", "Fine."),
    ],
)
def test_the_verdict_that_it_asks_for_is_recognised(asks, passes, fails, neither):
    own = criterion("{{answer}}\n" + asks)
    read = [
        [bool(re.search(p, reply)) for p in (own.yes_pattern, own.no_pattern)]
        for reply in (passes, fails, neither)
    ]
    assert read == [[True, False], [False, True], [False, False]]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (JUDGE, JUDGE),
        (
            '{question} {response} {{"ok": "PASS or FAIL"}}',
            '{{question}} {{response}} {"ok": "PASS or FAIL"}',
        ),
        (
            "${user_message} ${agent_reply} ${reference_answer} ${policy} Y/N",
            "{{task}} {{answer}} {{reference}} {{policy}} Y/N",
        ),
        ("{{ item.input }} {{ sample.output_text }} Y/N", "{{task}} {{answer}} Y/N"),
        ("{{task}} PASS/FAIL", "{{task}} PASS/FAIL\n\n<answer>\n{{answer}}\n</answer>"),
    ],
)
def test_only_its_places_change(typed, kept):
    assert criterion(typed).prompt == kept


def test_a_list_is_no_judge_prompt():
    assert is_judge_prompt(JUDGE) and is_judge_prompt("You are a judge.\n1. Polite\n2. Short")
    assert not any(map(is_judge_prompt, ["1. Polite\n2. Short", '[{"criterion": "Has {x}"}]']))


def test_as_typed_and_split_are_compared_on_the_same_ratings(cli, server):
    def author(seen):
        if "List what it requires" in seen.prompt:
            return json.dumps(
                {"criteria": [{"question": "Does it offer credit?", "expect": "yes"}]}
            )
        return "Polite enough. PASS"

    server.author = author
    write("RATINGS", f'task,answer,human\nRefuse.,"{GOOD}",up\nRefuse.,{BAD},down')
    result = cli("import --output mine --author claude-haiku-5-5", write("judge.txt", JUDGE))
    typed, split = (cli("", *shlex.split(line)[1:]) for line in result.out.splitlines())
    assert [("user", JUDGE.replace("{{task}}", "Refuse.").replace("{{answer}}", BAD))] in [
        seen.turns for seen in server.requests
    ]
    assert "lenient" in typed.out
    assert "from 50% to 100%" in split.out
    assert "Drafted by the model" in load_rubric("mine/rubric-split.toml").text


def test_an_import_replaces_no_edited_file(cli, server):
    line = f"import {write('judge.txt', JUDGE)} --output mine --json"
    assert (
        cli(line).json
        == cli(line).json
        == {"files": [str(Path("mine/rubric.toml"))], "left_out": []}
    )
    write("mine/rubric.toml", "edited")
    assert (cli(line).status, Path("mine/rubric.toml").read_text(), server.requests) == (
        2,
        "edited",
        [],
    )
