"""Test sets and ratings as other tools write them: all is used, or named before any call."""

import json
import shutil

import pytest

from tests.kit import GOOD, INPUTS, write
from tests.server import verdict

R = "--rubric plain-rubric.toml --json --no-save"
FERRY = "When does the first ferry leave?"


@pytest.fixture(autouse=True)
def inputs(server):
    shutil.copytree(INPUTS, ".", dirs_exist_ok=True)
    server.drafts("Sorry, the shop opens at nine.")
    server.critic = lambda seen: verdict(seen, lambda *_: True)


def asked(server):
    return sorted(list(seen.questions.values())[1:] for seen in server.calls("critic"))


def sent(server):
    return sorted(seen.prompt for seen in server.calls("author"))


def test_expected_values_fail_a_wrong_draft(cli):
    result = cli(f"eval expected-column.csv {R}")
    assert (result.status, result.json["pass_rate"]) == (1, 0)
    assert "reading question as task" in result.err


def test_a_reference_and_a_context_go_by_their_usual_names(cli, server):
    cli(f"eval expected-output.json {R}")
    seen = {
        (each.part("reference-answer"), each.part("context")) for each in server.calls("critic")
    }
    assert ("At 07:40.", "Sailings begin at twenty to eight.") in seen
    assert not any("At 07:40." in prompt for prompt in sent(server))


@pytest.mark.parametrize(
    ("line", "questions"),
    [
        (
            "nested-prompt-inputs.json --column task=task_description",
            [["Names the pier"], ["Offers another route"]],
        ),
        (
            "criterion-per-case.csv",
            [["Does the reply name a deck?"], ["Does the reply use the 24-hour clock?"]],
        ),
    ],
)
def test_each_case_is_asked_its_own_criteria(cli, server, line, questions):
    cli(f"eval {line} {R}")
    assert asked(server) == questions


def test_negative_points_pass_on_no(cli):
    first, second = (
        case["verdict"] for case in cli(f"eval rubrics-with-points.jsonl {R}").json["cases"]
    )
    assert (first["pass"], first["score"], second["pass"]) == (False, 90 / 13, True)


@pytest.mark.parametrize(
    ("line", "prompt", "named"),
    [
        ("choices.jsonl", "B. A cork", "choices"),
        ("plain-cases.csv --template template-filter.txt", f"sentence: {FERRY}", "not used: town"),
        (
            "plain-cases.csv --template template-literal-braces.txt",
            "merge field {{first_name}}.",
            "",
        ),
        ("cases-gbk.csv", "第一班渡轮几点开？", "GB18030"),
        ("two-turns.jsonl --column task=turns", "", "sent as one message"),
        (
            "nested-prompt-inputs.json --column task=task_description --template pier-template.txt",
            "North Pier is closed for 3 days.",
            "",
        ),
        ("vars-only.csv --template pier-template.txt", "North Pier is closed for 3 days.", ""),
        ("cases.yaml", FERRY, ""),
        ("cases-format-text.csv", "the closed pier", ""),
    ],
)
def test_what_the_author_is_sent(cli, server, line, prompt, named):
    result = cli(f"eval {line} {R}")
    assert result.status in (0, 1), result.err
    assert any(prompt in each for each in sent(server))
    assert named in result.err


def test_a_closing_assistant_turn_is_the_reference_on_request(cli, server):
    cli(f"eval chat-messages.jsonl --column task=messages --column reference=answer {R}")
    assert not any("07:40" in str(seen.turns) for seen in server.calls("author"))
    assert "At 07:40." in [seen.part("reference-answer") for seen in server.calls("critic")]


def test_a_question_is_filled_and_a_check_reads_a_column(cli, server):
    server.drafts("Eastmere and Northwick both have one.")
    result = cli("eval plain-cases.csv --rubric rubric-with-places.toml --json")
    assert (result.status, 'column = "town"' in result.err) == (2, True)
    text = (
        (INPUTS / "rubric-with-places.toml")
        .read_text()
        .replace('value = "{{town}}"', 'column = "town"')
    )
    assert (
        cli("eval plain-cases.csv --json --rubric", write("r.toml", text)).json["mean_score"] == 10
    )
    assert any("visitor to Eastmere?" in seen.prompt for seen in server.calls("critic"))


def test_a_case_that_names_a_file_cannot_pass(cli, server):
    server.drafts(GOOD)
    result = cli("eval cases-file-reference.csv --rubric rubric.toml")
    assert (result.status, "playground import" in result.err) == (3, True)


def test_chinese_is_counted_by_character(cli):
    result = cli("judge draft-chinese.txt --rubric ten-words-rubric.toml")
    assert (result.status, "38 words" in result.out) == (1, True)


@pytest.mark.parametrize(
    ("line", "figures"),
    [
        ("ratings-judge-scores.csv --json", {"exact": 1, "kappa": 1}),
        (
            "ratings-correct-incorrect.csv --json",
            {"n": 4, "exact": 0.75, "kappa": 0.5, "recall": 1},
        ),
        (
            f"ratings-nested-export.json --column task=data.prompt --column answer=data.response "
            f"--column human=verdict {R}",
            {"n": 2, "exact": 0.5},
        ),
        (f"ratings-nested-export.json --column human=verdict {R}", {"n": 2, "exact": 0.5}),
    ],
)
def test_ratings(cli, line, figures):
    assert cli(f"calibrate {line}").json.items() >= figures.items()


def test_a_query_is_the_task_and_winners_may_be_numbers(cli, server):
    cli(f"calibrate ratings-query-column.csv {R}")
    assert FERRY in [seen.part("task") for seen in server.requests]
    pairs = cli(f"calibrate pairs-winner-number.json --column human=label {R}").json["pairs"]
    assert (pairs["n"], len(server.requests)) == (2, 6)


@pytest.mark.parametrize(
    "words",
    ["up down", "👍🏽 👎", "Good BAD", "oui non", "thumbs_up thumbs-down", "1 -1", "1.0E+00 0"],
)
def test_a_rating_in_peoples_own_words(cli, words):
    good, bad = words.split()
    found = cli(
        "calibrate --json", write("r.csv", f"human,judge\n{good},pass\n{bad},fail\n{bad},pass")
    ).json
    assert (found["precision"], found["recall"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Когда уходит первый паром?", "cp1251"),
        ("Café à 5 €, “très” bon", "cp1252"),
        ("始発は何時ですか", "shift_jis"),
    ],
)
def test_an_encoding_is_said_and_can_be_overruled(cli, server, text, encoding):
    write("c.csv", f'task\n"{text}"'.encode(encoding))
    assert "is not UTF-8" in cli(f"eval c.csv {R}").err
    assert sent(server) == [text] or encoding == "shift_jis"
    cli(f"eval c.csv --encoding {encoding} {R}")
    assert server.calls("author")[-1].prompt == text


def test_labels_are_scored_with_no_critic_and_shown_as_a_confusion_table(cli, server):
    write(
        "c.csv",
        "input,expected\n" + "".join(f"t{n},{('Refund', 'Delivery')[n % 2]}\n" for n in range(4)),
    )
    write("r.toml", 'checks = [{type = "equals", column = "reference", path = "label"}]')
    server.drafts(json.dumps({"label": " refund"}))
    result = cli("eval c.csv --rubric r.toml")
    assert (result.status, server.calls("critic")) == (1, [])
    assert "Got “refund”, expected “Delivery”" in result.out
    assert ["Delivery", "0", "2"] in [line.split() for line in result.out.splitlines()]


def test_rows_of_one_source_widen_the_intervals(cli):
    def width(groups):
        rows = "".join(
            f"{n // 20 if groups else ''},{n % 2},{n % 2 if n < 60 else 1 - n % 2}\n"
            for n in range(100)
        )
        found = cli("calibrate --json", write("r.csv", f"group,human,judge\n{rows}")).json
        return [
            high - low
            for low, high in map(found["intervals"].get, ("exact", "kappa", "balanced_accuracy"))
        ]

    assert all(wide > 3 * narrow for wide, narrow in zip(width(True), width(False), strict=True))
