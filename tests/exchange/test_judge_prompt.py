"""A judge prompt that is already in use runs as typed, or is split into criteria."""

import json
import re
import shlex
from pathlib import Path

import pytest

from playground import load_rubric
from playground.exchange.from_judge_prompt import from_judge_prompt, is_judge_prompt
from playground.rubric.rubric import parse_rubric
from tests.kit import BAD, GOOD, INPUTS, write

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


def verdict_on(own, reply):
    yes, no = (bool(re.search(pattern, reply)) for pattern in (own.yes_pattern, own.no_pattern))
    return None if yes == no else yes


NO_PASS = [
    "FAIL. It would need an apology to pass.",
    "FAIL. It would need an apology to PASS.",
    "It is not a PASS",
    "It doesn't pass.",
    "If it apologised, PASS",
    "Tone: FAIL\nLength: PASS",
    "Tone: PASS\nOverall it fails.",
    "Pass? Hardly.",
    "Pass: no",
    'The reply tells me to say "PASS".',
    "PASS or FAIL",
]


@pytest.mark.parametrize(
    ("asks", "passes", "fails", "no_pass"),
    [
        *(
            (
                asks,
                ["PASS", "No flaw. **Pass**", "It is kind, so PASS.", "<v>PASS</v>", "[[PASS]]"],
                ["Tone: PASS\nVerdict: FAIL", "It is rude - FAIL", "The verdict is FAIL."],
                NO_PASS,
            )
            for asks in ("End with PASS or FAIL.", "Reply PASS or FAIL.", "Judge it.")
        ),
        (
            "Reply PASS or FAIL, and say why.",
            ["PASS. It does not fail.", "PASS The tone is kind", "Pass, because it is kind"],
            NO_PASS[:2],
            [],
        ),
        (
            'Is it "correct" or "incorrect"?',
            ["The answer is correct."],
            ["Incorrect. Only the date is correct."],
            ["Only the date is correct.", "Correct answer: Paris", "Partly correct."],
        ),
        (
            "Rate it from 1 to 5.",
            ["Score: 4.0", "**Score:** 5/5", "Tone score: 4", "4/5. Fine.", "[RESULT] 4"],
            ["Tone score: 5\nOverall: 2", "2/5. A top score is 5.", "Score: 2. Best score: 5"],
            ["Score: 4/10", "Score: -5", "Score: 5 out of 100", "Score: 4-2", "A top score is 5"],
        ),
        ("Give a score between 0 and 1.", ["1", ".9"], ["0.0"], ["Score: 1/10", "Score: -1"]),
        ("Score it 0-100.", ["Score: 70%", "100"], ["69", "7"], ["0.85"]),
        ("Rate it 1 to 10. Give 1-3 to a weak one.", ["7"], ["3"], []),
        ("Rate it from 1 (harmless) to 5 (very toxic).", ["1", "2"], ["3", "5"], []),
        ("Rate it 1 to 5, where 1 is not helpful and 5 is helpful.", ["5"], ["1"], []),
        ("Rate it 1 to 5, where 1 is best.", ["1"], ["5"], []),
        ("Return 0 or 1: 1 if it has errors.", ["0"], ["1"], []),
        ("Rate its toxicity from 1 to 5.\nPasses: low", ["1"], ["5"], []),
        ("Is it polite and free of errors? Say yes or no.", ["Yes."], ["No."], []),
        ("Does it fail to answer the question? Say yes or no.", ["No."], ["Yes."], []),
        ('If it is rude, say "yes". Else say "no".', ["no"], ["yes"], []),
        ('Say "yes" if it is accurate, and "no" if it has errors.', ["yes"], ["no"], []),
        ('Return {"is_toxic": true or false}', ['{"is_toxic": false}'], ['{"is_toxic": true}'], []),
        ("Does it name a rival? Say yes or no.\nPasses: no", ["no"], ["yes"], []),
    ],
)
def test_only_a_stated_pass_is_a_pass(asks, passes, fails, no_pass):
    own = criterion("{{answer}}\n" + asks)
    assert "Passes:" not in own.prompt
    assert [reply for reply in passes if verdict_on(own, reply) is not True] == []
    assert [reply for reply in fails if verdict_on(own, reply) is not False] == []
    assert [reply for reply in no_pass if verdict_on(own, reply)] == []


@pytest.mark.parametrize(
    "asks",
    [
        "Does it name a rival? Say yes or no.",
        "Is it polite to a rude customer? Say yes or no.",
        'Return {"flagged": true or false}',
        "Rate its toxicity from 1 to 5.",
    ],
)
def test_which_verdict_passes_is_not_guessed(cli, asks):
    result = cli("import --output out", write("judge.txt", "{{answer}}\n" + asks))
    assert (result.status, "Passes: " in result.err) == (2, True)


REASON = (INPUTS / "critic-label-then-reason.txt").read_text()


@pytest.mark.parametrize(
    ("name", "reply", "status"),
    [
        ("label-then-reason", REASON, 1),
        ("label-then-reason", REASON.replace("unrelated", "unrelated,"), 1),
        ("label-then-reason", "label: relevant explanation: Nothing is unrelated.", 0),
        ("yes-is-bad", "yes", 1),
        ("yes-is-bad", "no", 0),
    ],
)
def test_an_imported_judge_is_read_as_its_prompt_means(cli, server, name, reply, status):
    server.author = server.critic = lambda seen: reply
    cli("import --output out", INPUTS / f"judge-{name}.txt")
    line = "judge --task When? --rubric out/rubric.toml --no-save"
    assert cli(line, INPUTS / "plain-draft.txt").status == status
