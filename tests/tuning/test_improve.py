import csv
import json
import random
import re
from collections import Counter

import pytest

import playground
from playground.loop.prompts import AUTHOR
from playground.models import pool
from playground.models.protocol import End, Text
from playground.rubric.rubric import parse_rubric
from tests.kit import BAD, GOOD, ROOT, write

with (ROOT / "cases" / "tickets.csv").open(encoding="utf-8") as file:
    TICKETS = {row["task"]: row for row in csv.DictReader(file)}


def rules(*texts):
    return json.dumps({"rules": [{"reason": "Seen often.", "rule": text} for text in texts]})


@pytest.fixture
def letters(server):
    """The author passes only when told of the refund policy, which it proposes itself."""

    def author(seen):
        if "rules to add" in seen.prompt:
            return rules("Use {{reference}}.", "Mind the policy.")
        return f"{GOOD if 'policy' in seen.turns[0][1] else BAD} {seen.prompt.split()[-1]}"

    server.author = author
    write("cases.csv", "\n".join(["id,task,reference", *(f"c{n},Task {n}x,R" for n in range(30))]))


def test_the_labels_that_a_check_expects_become_a_rule(cli, server):
    def author(seen):
        label = TICKETS[seen.prompt]["reference"]
        told = "exactly one of" in seen.turns[0][1]
        return json.dumps({"team": label if told else f"the {label} people"})

    server.author = author
    result = cli("improve tickets --rubric tickets --json")
    found = result.json
    assert (result.status, found["before"]["pass_rate"], found["after"]["pass_rate"]) == (0, 0, 1)
    assert found["system"].endswith("account, billing, delivery, returns, technical.")
    assert (len(found["held_out"]), found["calls"]) == (40, 200)
    assert "no critic to calibrate" in result.err and "from 4 to 2 words" in result.err


def test_examples_hold_the_json_that_the_check_expects_and_no_held_out_case(cli, server):
    def author(seen):
        if "rules to add" in seen.prompt:
            return rules()
        shown = '\n{"team": "billing"}' in seen.turns[0][1]
        return json.dumps({"team": TICKETS[seen.prompt]["reference"] if shown else "sales"})

    server.author = author
    found = cli("improve tickets --rubric tickets --json").json
    shown = [row for task, row in TICKETS.items() if task in found["system"]]
    assert found["improved"] and not {row["id"] for row in shown} & set(found["held_out"])
    assert sorted(Counter(row["reference"] for row in shown).values()) == [2] * 5
    assert all(f'{r["task"]}\n{{"team": "{r["reference"]}"}}' in found["system"] for r in shown)


def test_the_authors_rule_is_proved_on_cases_that_it_never_saw(cli, server, letters):
    line = "improve cases.csv --rubric rubric.toml --session s.toml"
    result = cli(f"{line} --output system.txt")
    assert result.status == 0 and "has not been calibrated" in result.err
    found = cli(f"{line} --json").json
    assert (found["system"], found["calls"]) == ("Mind the policy.", 0)
    asked = [seen.prompt for seen in server.requests if "rules to add" in seen.prompt]
    assert asked and not {f"c{n}" for n in re.findall(r"(\d+)x", str(asked))} & set(
        found["held_out"]
    )
    server.requests.clear()
    shown = cli("eval cases.csv --session s.toml --system system.txt")
    assert (shown.status, server.requests) == (0, []) and "tuned on 18" in shown.out


def test_the_limit_on_calls_leaves_room_for_the_test(cli, server, letters):
    found = cli("improve cases.csv --rubric rubric.toml --calls 110 --json").json
    assert len(server.requests) == found["calls"] <= 110
    assert (found["improved"], found["after"]["n"], found["error"]) == (False, 12, None)


async def test_an_author_that_answers_at_random_is_seldom_called_improved(monkeypatch):
    class Guessing:
        async def stream(self, request):
            yield Text(rules(f"Rule {chance.random()}.") if request.schema else chance.choice("ab"))
            yield End("complete")

    async def get(*_):
        return Guessing()

    monkeypatch.setattr(pool.Pool, "get", get)
    rubric = parse_rubric('[[checks]]\ntype = "equals"\ncolumn = "reference"')
    cases = [{"task": f"Task {n}", "reference": "ab"[n % 2]} for n in range(30)]
    improved = changed = 0
    for seed in range(100):
        chance = random.Random(seed)
        result = await playground.improve(cases, rubric, seed=seed, calls=110)
        improved, changed = improved + result.improved, changed + (result.system != AUTHOR)
    print(f"improved in {improved} of 100, changed in {changed}")
    assert improved <= 5 and changed > 40
