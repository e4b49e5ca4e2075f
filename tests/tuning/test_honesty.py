"""Ways in which a search could flatter its result, or waste the user's limits."""

import itertools
import json
from pathlib import Path

import pytest

from tests.kit import write, write_rows
from tests.server import Reply
from tests.tuning.kit import edits, from_notes, planted

SORRY = '[[criteria]]\nquestion = "Does it say sorry?"\n'
IMPROVE = "improve cases.jsonl --rubric zz.toml --json"


def cases(size):
    write("zz.toml", '[[checks]]\ntype = "contains"\nvalue = "zz"\n')
    write_rows("cases.jsonl", [{"id": f"c{n}", "task": f"c{n}"} for n in range(size)])


def told(seen):
    return "zz" in seen.turns[0][1]


def test_a_row_that_loses_its_verdict_is_a_miss(cli, server):
    cases(100)
    server.author = lambda seen: "zz"
    held = cli(f"{IMPROVE} --no-save").json["held_out"]

    def author(seen):
        if seen.prompt in held[:4]:
            return Reply("", stop="refusal") if told(seen) else "zz"
        return "zz" if told(seen) and seen.prompt not in held[12:] else "no"

    server.author = author
    result = cli(f"{IMPROVE} --no-save")
    assert result.status == 1 and "from 10% to 20%" in result.err


@pytest.mark.parametrize("more", [{}, {"source": "web"}])
def test_tuned_rows_are_known_in_another_file(cli, server, more):
    server.author = from_notes
    planted(50)
    cli("align rows.jsonl --session s.toml --output new.toml")
    write_rows("later.jsonl", [row | more for row in planted(54)])
    result = cli("calibrate later.jsonl --session s.toml --rubric new.toml")
    assert "tuned on 30 of these 54" in result.out


def test_cases_keep_their_side_when_the_set_grows(cli, server):
    server.author = lambda seen: "zz" if told(seen) else "no"
    cases(30)
    first = set(cli(IMPROVE).json["held_out"])
    cases(40)
    again = cli(IMPROVE)
    assert first == {id for id in again.json["held_out"] if int(id[1:]) < 30}
    assert "used again" in again.err


def test_another_flag_is_another_use_of_the_same_rows_and_is_not_kept(cli, server):
    server.author = from_notes
    planted(40)
    write("mine.toml", SORRY)
    first = cli("align rows.jsonl --json").json
    assert "used again, after 1" in cli("align rows.jsonl --rubric mine.toml --critic openai:c").err
    assert cli("align rows.jsonl --json").json == first | {"calls": 0}


def test_cases_that_look_the_same_to_the_author_stay_on_one_side(cli, server):
    cases(0)
    rows = [{"id": f"c{n}", "task": f"t{n % 20}", "date": f"day {n}"} for n in range(40)]
    write_rows("cases.jsonl", rows)
    held = {int(id[1:]) for id in cli(IMPROVE).json["held_out"]}
    assert held and all((n + 20) % 40 in held for n in held)


def test_an_author_that_uses_up_the_calls_leaves_code_its_turn(cli, server):
    write("two.toml", SORRY + SORRY.replace("sorry", "zebra"))
    kinds = [{"answer": "hello", "human": "fail"}, {"answer": "sorry", "human": "pass"}]
    write_rows("rows.jsonl", [{"task": f"t{n}"} | kinds[n % 2] for n in range(30)])
    hints = (
        {"action": "guidance", "target": "c2", "text": f"Hint {n}."} for n in itertools.count()
    )
    server.author = lambda seen: edits(*itertools.islice(hints, 4))
    result = cli("align rows.jsonl --rubric two.toml")
    assert result.status == 0 and "pass_score = 5" in result.out and "example" in result.err


def test_a_budget_leaves_room_for_the_test_when_replies_are_long(cli, server):
    cases(30)
    write("config.toml", '[prices."openai:m"]\ninput = 1\noutput = 10\n')
    useless = ({"reason": "None.", "rule": f"Rule {n}."} for n in itertools.count())

    def author(seen):
        text = "zz" if told(seen) and seen.prompt[-1] not in "048" else "no"
        if "rules to add" in seen.prompt:
            text = json.dumps({"rules": list(itertools.islice(useless, 3))})
        return Reply(text, usage={"completion_tokens": 900})

    server.author = author
    assert cli(f"{IMPROVE} --author openai:m --budget 0.8").json["improved"]
    assert len(server.requests) * 0.009 <= 0.8


def test_a_run_that_fails_leaves_an_earlier_result(cli, server):
    planted(40)
    write("new.toml", SORRY)
    server.author = lambda seen: Reply(status=401)
    assert cli("align rows.jsonl --output new.toml").status == 3
    assert Path("new.toml").read_text() == SORRY
