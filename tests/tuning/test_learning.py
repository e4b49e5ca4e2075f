"""The local critic learns from ratings. A scripted checker plays its part."""

import base64
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import playground
from playground import probe
from playground.critic.by_checker import ByChecker
from playground.models.local.model import Local
from playground.rubric.learned import Learned
from playground.rubric.rubric import parse_rubric
from tests.kit import write, write_rows
from tests.tuning.learner_kit import POLITE, QUESTION, letters, rated, scripted_checker

LOCAL = "--critic local --no-save"
ALIGN = f"align rows.jsonl --rubric polite.toml --output taught.toml {LOCAL}"
AS_JSON = f"align rows.jsonl --rubric polite.toml --json {LOCAL}"
TRUTH = [True, False] * 10  # of the new answers


@pytest.fixture(autouse=True)
def checker(monkeypatch):
    write("polite.toml", POLITE)
    rated()
    rated(20, first=100, name="new.jsonl")
    return scripted_checker(monkeypatch)


@pytest.fixture
def taught(cli):
    assert cli(ALIGN).status == 0
    return Path("taught.toml").read_text()


def verdicts(cli, rubric, flags=LOCAL, file="new.jsonl"):
    found = cli(f"score {file} --rubric {rubric} --json {flags}").json
    return [case["verdict"] for case in found["cases"]]


def passes(cli, rubric, flags=LOCAL):
    return [verdict["pass"] for verdict in verdicts(cli, rubric, flags)]


def shuffled(rows, seed):
    ratings = [row["human"] for row in rows]
    random.Random(seed).shuffle(ratings)
    return [row | {"human": rating} for row, rating in zip(rows, ratings, strict=True)]


def with_near_copies(rows):
    ways = str, lambda text: f"{text.upper()}?"
    return [
        row | {"id": f"{row['id']}-{n}", "answer": way(row["answer"])}
        for row in rows
        for n, way in enumerate(ways)
    ]


def test_align_learns_with_no_author_and_one_call_for_each_row(cli, server, checker):
    result = cli(ALIGN)
    assert result.status == 0 and "Improved" in result.err
    assert (len(checker.prompts), server.requests) == (60, [])
    assert passes(cli, "taught.toml") == TRUTH != passes(cli, "polite.toml")


def test_a_fresh_session_on_another_machine_gives_the_same_verdicts(cli):
    cli(
        "align rows.jsonl --rubric polite.toml --output taught.toml --critic local --session s.toml"
    )
    seen = verdicts(cli, "taught.toml", "--session s.toml")
    shutil.rmtree("cache")
    assert verdicts(cli, "taught.toml") == seen
    assert [verdict["pass"] for verdict in seen] == TRUTH


def test_what_is_learned_holds_none_of_the_users_text(taught):
    assert taught.startswith(POLITE)
    (learned,) = parse_rubric(taught).learned
    packed = b"".join(map(base64.b64decode, (learned.weights, learned.centre, learned.rows)))
    kept = taught.removeprefix(POLITE).encode() + packed
    words = {word for row in rated() for word in row["answer"].split() if len(word) > 4}
    assert [word for word in (*words, QUESTION) if word.encode() in kept] == []


@pytest.mark.parametrize("other", ["model", "revision", "prompts", "question", "guidance"])
def test_it_is_never_applied_to_what_it_was_not_fitted_for(cli, monkeypatch, taught, other):
    flags, asked = LOCAL, f'question = "{QUESTION}"'
    if other == "model":
        flags = "--critic local:google/flan-t5-base --no-save"
    elif other == "revision":
        monkeypatch.setattr(Local, "revision", "f" * 40)
    elif other == "prompts":
        monkeypatch.setattr(ByChecker, "WORDING", "f" * 16)
    else:
        new = 'question = "Is it kind?"' if other == "question" else f'{asked}\nguidance = "Warm."'
        write("taught.toml", taught.replace(asked, new))
        write("polite.toml", POLITE.replace(asked, new))
    assert verdicts(cli, "taught.toml", flags) == verdicts(cli, "polite.toml", flags)


def test_a_reworded_criterion_is_learned_again(cli, taught):
    write("polite.toml", taught.replace(QUESTION, "Is it kind?"))
    assert cli(ALIGN).status == 0
    assert passes(cli, "taught.toml") == TRUTH


def test_aligning_again_counts_no_rating_twice(cli, taught):
    result = cli(f"align rows.jsonl --rubric taught.toml --json {LOCAL}")
    assert not result.json["improved"]
    assert [each.ratings for each in parse_rubric(result.json["rubric"]).learned] == [60]


@pytest.mark.parametrize("rubric", ["--rubric two.toml", ""], ids=["two criteria", "no rubric"])
def test_thumbs_on_whole_answers_teach(cli, server, rubric):
    write("two.toml", f'criteria = ["{QUESTION}", "Is it clear?"]')
    assert cli(f"align rows.jsonl {rubric} --output taught.toml {LOCAL}").status == 0
    assert passes(cli, "taught.toml") == TRUTH and server.requests == []


def test_thumbs_never_overrule_a_check(cli):
    check = '[[checks]]\ntype = "not_contains"\nvalue = "zqbaa"'
    write("polite.toml", f'criteria = ["{QUESTION}", "Is it clear?"]\n{check}')
    assert cli(ALIGN).status == 0
    assert passes(cli, "taught.toml") == [False, *TRUTH[1:]]


def test_align_refuses_ratings_of_one_kind(cli):
    write_rows("rows.jsonl", [row | {"human": "pass"} for row in rated()])
    result = cli(ALIGN)
    assert result.status == 2 and "of one kind" in result.err
    assert not Path("taught.toml").exists()


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("size", [1, 2, 30])
def test_ratings_of_one_kind_leave_the_odds_of_a_critic_that_agrees(size, yes):
    chance = np.random.default_rng(0)
    features, plain = chance.normal(size=(size, 8)), abs(chance.normal(size=(size, 2)))
    plain[:, 0] *= 1 if yes else -1
    found = probe.fit(features, plain, [yes] * size, list(map(str, range(size))))
    assert (list(found.plain), found.bias, found.weights.any()) == ([1, 0], 0, False)
    assert found.unseen == pytest.approx(plain[:, 0])


def test_calibrate_only_measures(cli):
    line = "calibrate rows.jsonl --rubric polite.toml --critic local --session s.toml --json"
    assert cli(line).json["balanced_accuracy"] == cli(line).json["balanced_accuracy"] < 0.7
    assert playground.load_session("s.toml").rubric.learned == ()
    assert Path("polite.toml").read_text() == POLITE


def test_calibrate_scores_learned_rows_by_a_fit_that_had_not_seen_them(cli, monkeypatch):
    rows = shuffled(rated(), 0)
    write_rows("rows.jsonl", rows)
    aligned = cli(AS_JSON).json
    write("taught.toml", aligned["rubric"])
    line = f"calibrate rows.jsonl --rubric taught.toml {LOCAL}"
    shown = cli(f"{line} --json").json["exact"]
    assert "a fit that had not seen it" in cli(line).out
    monkeypatch.setattr(Learned, "unseen", {})
    by_heart = cli(f"{line} --json").json["exact"]
    assert shown == aligned["after"]["exact"] < 0.65 and by_heart > shown + 0.15


@pytest.mark.parametrize("loss", ["deleted", "damaged"])
def test_features_that_the_cache_has_lost_are_computed_again(cli, checker, taught, loss):
    flags = "--critic local --session s.toml"
    first = passes(cli, "taught.toml", flags)
    calls = len(checker.prompts)
    assert passes(cli, "taught.toml", flags) == first and len(checker.prompts) == calls
    shutil.rmtree("cache") if loss == "deleted" else write("cache/features.sqlite", "junk" * 99)
    assert passes(cli, "taught.toml", flags) == first == TRUTH


def test_align_goes_on_in_a_session_whose_features_are_lost(cli):
    cli("calibrate rows.jsonl --rubric polite.toml --critic local --session s.toml")
    shutil.rmtree("cache")
    assert cli("align rows.jsonl --session s.toml --output taught.toml").status == 0
    assert passes(cli, "taught.toml") == TRUTH


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("weights", '"AAAA"'),
        ("weights", '"not base64!"'),
        ("rows", '"AAAA"'),
        ("bias", '"high"'),
        ("weight_step", "inf"),
    ],
)
def test_a_damaged_table_is_refused_with_its_name(cli, taught, key, value):
    write("taught.toml", re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", taught))
    result = cli(f"score new.jsonl --rubric taught.toml {LOCAL}")
    assert result.status == 2 and "learned" in result.err and "damaged" in result.err


@pytest.mark.parametrize("command", ["score", "calibrate"])
def test_it_says_when_answers_are_unlike_those_that_were_rated(cli, taught, command):
    def said(file):
        result = cli(f"{command} {file} --rubric taught.toml {LOCAL}")
        return " ".join((result.out + result.err).split())

    style = "Ahoy matey ye scurvy dogs hoist yon mainsail"
    rows = rated(20, first=200, name="other.jsonl")
    write_rows("other.jsonl", [row | {"answer": f"{style} {row['answer']}"} for row in rows])
    assert "unlike those that the critic learned from" in said("other.jsonl")
    assert "unlike" not in said("new.jsonl")


@pytest.mark.parametrize("copied", [list, with_near_copies], ids=["alone", "with near copies"])
async def test_shuffled_ratings_are_seldom_called_improved(copied):
    rows, rubric, improved = rated(20), parse_rubric(POLITE), 0
    for seed in range(100):
        write_rows("rows.jsonl", copied(shuffled(rows, seed)))
        improved += (await playground.align("rows.jsonl", rubric=rubric, critic="local")).improved
    assert improved <= 5


def test_near_copies_are_counted_and_teach_nothing_about_each_other(cli):
    write_rows("rows.jsonl", with_near_copies(shuffled(rated(30), 0)))
    result = cli(AS_JSON)
    assert result.status == 1 and result.json["after"]["exact"] < 0.7
    assert "Copies of other rows: 30." in result.err


@pytest.mark.parametrize(
    "answer",
    [
        "## Refund\n\n- **Sorry**, press `Cancel` first.\n\n> We never refund.",
        r"Sorry, the file is in C:\Users\me\notes.txt or in ~/notes.",
        'Sorry, the service sent {"refund": false} when we asked it.',
        r"The area is \(\pi r^2\), so x < 3.",
        "Sorry, here is what it said:\n```\nno refund\n```",
    ],
    ids=["Markdown", "path", "JSON", "formula", "fence"],
)
def test_prose_with_symbols_is_judged(cli, answer):
    write_rows("new.jsonl", [{"task": answer, "context": answer, "answer": answer}])
    (verdict,) = verdicts(cli, "polite.toml")
    assert verdict["error"] is None and verdict["criteria"][0]["answer"] in ("yes", "no")


def test_a_long_answer_is_read_whole_in_pieces(cli, checker, taught):
    facts = [f"Shelf {letters(n)} holds tea." for n in range(400)]
    write_rows("new.jsonl", [{"answer": " ".join(facts)}])
    checker.prompts.clear()
    (verdict,) = verdicts(cli, "taught.toml")
    assert verdict["error"] is None and verdict["pass"] is not None
    assert all(any(fact in prompt for prompt in checker.prompts) for fact in facts)
    assert not any(facts[0] in prompt and facts[-1] in prompt for prompt in checker.prompts)


@pytest.mark.parametrize(
    ("question", "answer", "cause"),
    [
        ("Does the function return a list?", "def f():\n    pass", "code"),
        ("Is it valid?", '{"a": 1}', "code"),
        ("Is it kind?", "Возврата нет.", "Cyrillic"),
        ("Is it kind?", "不能退款", "Chinese"),
    ],
)
def test_what_it_cannot_read_gets_no_verdict_from_any_model(cli, checker, question, answer, cause):
    write("asks.toml", f'criteria = ["{question}"]')
    result = cli(f"judge --rubric asks.toml --json {LOCAL}", write("a.txt", answer))
    assert (result.json["pass"], checker.prompts) == (None, []) and cause in result.json["error"]


@pytest.mark.parametrize("lean", [1, -1], ids=["to yes", "to no"])
def test_ratings_of_one_kind_correct_a_critic_that_leans_the_other_way(lean):
    chance = np.random.default_rng(0)
    own = lean * chance.normal(2, 0.5, 40)
    rated = [lean < 0] * 40
    found = probe.fit(
        chance.normal(size=(40, 8)), np.c_[own, np.ones(40)], rated, list(map(str, range(40)))
    )
    assert ((found.unseen > 0) == rated).mean() >= 0.5
    assert lean * (found.plain[0] * lean * 5 + found.bias) > 0  # a far surer opinion stands
