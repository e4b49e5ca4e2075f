"""Copies of a row, and rows that were tuned on, are no new evidence."""

import re
from collections import Counter

import pytest

from tests.kit import BAD, GOOD, write, write_rows
from tests.tuning.kit import edits, from_notes, planted
from tests.tuning.learner_kit import letters
from tests.tuning.test_honesty import IMPROVE, SORRY, cases, told

NEAR = str, str.upper, str.title, "{}?".format, "{} ?".format
EXACT = [str] * 5


def sides(held):
    """For each original, how many of its five copies are held out."""
    return Counter(id.partition("-")[0] for id in held)


@pytest.mark.parametrize("ways", [NEAR, EXACT], ids=["near", "exact"])
def test_improve_takes_twenty_cases_with_their_copies_as_twenty_groups(cli, ways):
    cases(0)
    rows = [
        {"id": f"c{n}-{k}", "task": way(f"where is {letters(n)}")}
        for n in range(20)
        for k, way in enumerate(ways)
    ]
    write_rows("cases.jsonl", rows)
    result = cli(IMPROVE)
    assert list(sides(result.json["held_out"]).values()) == [5] * 8
    assert "Copies of other rows: 80." in result.err


@pytest.mark.parametrize(
    "ways",
    [NEAR, EXACT, [f"{{}} order {n}00{n}".format for n in range(5)]],
    ids=["near", "exact", "order number"],
)
def test_align_keeps_the_copies_of_an_answer_on_one_side(cli, server, ways):
    server.author = lambda seen: edits()
    write("mine.toml", SORRY)
    rows = [
        {
            "id": f"r{n}-{k}",
            "answer": way(f"we have sent {letters(n)} to you"),
            "human": "fail" if n % 2 else "pass",
        }
        for n in range(20)
        for k, way in enumerate(ways)
    ]
    write_rows("rows.jsonl", rows)
    result = cli("align rows.jsonl --rubric mine.toml --json")
    assert list(sides(result.json["held_out"]).values()) == [5] * 8
    assert "Copies of other rows: 80." in result.err


def test_a_new_seed_proves_nothing_on_cases_that_were_tuned_on(cli, server):
    cases(40)
    server.author = lambda seen: "zz"
    held = cli(f"{IMPROVE} --no-save").json["held_out"]
    server.author = lambda seen: "zz" if told(seen) and seen.prompt not in held else "no"
    assert not cli(IMPROVE).json["improved"]
    for seed in (1, 2):
        again = cli(f"{IMPROVE} --seed {seed}")
        assert (again.status, again.json["held_out"]) == (1, held)
        assert "The split stays as it was" in again.err


def test_a_new_seed_holds_out_no_answer_that_was_tuned_on(cli, server):
    server.author = from_notes
    planted(40)
    first = cli("align rows.jsonl --json").json
    again = cli("align rows.jsonl --json --seed 7").json
    assert (again["held_out"], again["improved"]) == (first["held_out"], first["improved"])


def test_a_rubric_that_was_never_tuned_gets_no_warning(cli, server):
    server.author = from_notes
    planted(40)
    write("mine.toml", SORRY)
    line = "align rows.jsonl --rubric mine.toml"
    runs = cli(line), cli(f"{line} --seed 7"), cli("calibrate rows.jsonl --rubric mine.toml")
    assert not any(re.search(r"was tuned on|flatters", run.out + run.err) for run in runs)
    assert all("held-out rows" in run.err for run in runs[:2]) and "Kappa" in runs[2].out


@pytest.mark.parametrize("copied", [True, False])
def test_eval_counts_a_task_that_is_repeated_as_one(cli, server, copied):
    tasks = [NEAR[n % 5]("where is it") if copied else letters(n) for n in range(12)]
    write_rows("cases.jsonl", [{"id": f"c{n}", "task": task} for n, task in enumerate(tasks)])
    server.author = lambda seen: GOOD if seen.model == "claude-b" else BAD
    result = cli("eval cases.jsonl --rubric rubric.toml --author claude-a --author claude-b")
    shown = " ".join(result.out.split())
    assert ("is better than" in shown, "11 cases are copies" in shown) == (not copied, copied)
