import json
import random
import re
import zlib
from pathlib import Path

import pytest

import playground
from playground.critic import judging
from playground.critic.method import Method
from playground.rubric.rubric import parse_rubric
from playground.session.records import Opinion
from playground.tuning import proposals
from tests.kit import write
from tests.server import Reply, verdict
from tests.tuning.kit import edits, from_notes, planted

START = '# Ours.\nname = "Letters"\n\n[[criteria]]  # the first\nquestion = "Does it say sorry?"\n'
ALIGN = "align rows.jsonl --rubric start.toml --json"


@pytest.fixture(autouse=True)
def scene(server):
    write("start.toml", START)
    planted()
    server.author = from_notes


def scripted_odds(monkeypatch, odds):
    """A critic that needs no server: `odds` takes the question and the draft."""

    class Scripted(Method):
        WORDING = ""
        fits = staticmethod(lambda model: True)

        async def ask(self, questions, sheet):
            for question in questions:
                p = odds(question, self.material.draft)
                sheet.opinions[question.about] = Opinion(
                    about=question.about,
                    value="yes" if p > 0.5 else "no",
                    probability=max(p, 1 - p),
                )

    monkeypatch.setattr(judging, "METHODS", (Scripted,))


def test_a_missing_criterion_is_added_and_the_gain_is_proved(cli, server):
    result = cli(ALIGN)
    found = result.json
    assert (result.status, found["improved"], found["error"]) == (0, True, None)
    assert found["rubric"].startswith(START)
    assert [(c.question, c.expect) for c in parse_rubric(found["rubric"]).criteria[1:]] == [
        ("Does it say fault?", "no")
    ]
    assert (found["before"]["balanced_accuracy"], found["after"]["balanced_accuracy"]) == (0.75, 1)
    assert (found["after"]["n"], len(found["held_out"])) == (32, 32)
    assert found["calls"] == len(server.requests)
    assert Path("start.toml").read_text() == START
    assert all(len(seen.questions) == 1 for seen in server.calls("critic"))


def test_with_no_rubric_the_criteria_come_from_the_notes(cli):
    result = cli("align rows.jsonl")
    rubric = parse_rubric(result.out)
    assert {c.question for c in rubric.criteria} == {"Does it say sorry?", "Does it say fault?"}
    assert (result.status, rubric.per_case) == (0, False)
    assert "It explains 12 failed" in result.err and "✓ Improved" in result.err


def test_the_first_criteria_are_grouped_from_the_tuning_rows_notes_alone(cli, server):
    held = {int(id[1:]) for id in cli("align rows.jsonl --json").json["held_out"]}
    prompt = server.calls("author")[0].prompt
    noted = {int(n) for n in re.findall(r"note(\d+)x", prompt)}
    assert noted == {n for n in range(80) if n % 4 > 1} - held
    assert "kinds of failure" in prompt and "marker" not in prompt


def test_with_no_rubric_and_no_notes_the_author_reads_the_failed_answers(cli, server):
    write("rows.jsonl", "\n".join(json.dumps(row | {"note": ""}) for row in planted()))
    server.author = lambda seen: edits({"action": "add", "text": "Does it say sorry?"})
    assert "Does it say sorry?" in cli("align rows.jsonl").out
    assert "marker" in server.calls("author")[0].prompt


def test_held_out_rows_are_whole_groups_and_are_seen_only_by_the_last_test(cli, server):
    held = {int(id[1:]) for id in cli(ALIGN).json["held_out"]}
    assert all(n ^ 1 in held for n in held)
    shown = [{int(n) for n in re.findall(r"(\d+)x", s.prompt)} for s in server.requests]
    first = next(n for n, rows in enumerate(shown) if rows & held)
    assert all(rows <= held for rows in shown[first:])
    assert all(seen.role == "critic" for seen in server.requests[first:])
    assert set(cli(f"{ALIGN} --seed 1 --no-save").json["held_out"]) != {f"r{n}" for n in held}


def test_the_same_command_resumes_and_says_that_rows_are_used_again(cli, server):
    first, calls = cli(ALIGN), len(server.requests)
    again = cli(ALIGN)
    assert (again.json, len(server.requests)) == (first.json | {"calls": 0}, calls)
    assert "used again" not in first.err and "used again, for the same" in again.err
    write("start.toml", START.replace("say sorry", "have the word sorry"))
    assert "used again, after 1 other candidate" in cli(ALIGN).err


@pytest.mark.parametrize("limit", [90, 150, 175])
def test_the_limit_on_calls_holds_through_retries_and_leaves_room_for_the_test(cli, server, limit):
    server.critic = lambda seen: (
        Reply(status=500) if len(server.requests) % 40 == 0 else verdict(seen)
    )
    found = cli(f"{ALIGN} --calls {limit}").json
    assert found["calls"] == len(server.requests) <= limit
    assert (found["after"]["n"], found["error"]) == (32, None)


def test_a_budget_holds_and_leaves_room_for_the_test(cli, server):
    write(
        "config.toml",
        '[prices."claude-c"]\ninput = 0\noutput = 5\n[prices."claude-a"]\ninput = 0\noutput = 0',
    )
    result = cli(f"{ALIGN} --critic claude-c --author claude-a --budget 0.1")
    assert len(server.calls("critic")) * 0.0005 <= 0.1
    assert result.json["after"]["n"] == 32


@pytest.mark.parametrize(
    ("change", "flags", "said"),
    [
        (lambda rows: rows[:12], "", "too few"),
        (lambda rows: [row | {"human": "pass"} for row in rows], "", "of one kind"),
        (lambda rows: [row | {"group": "one"} for row in rows], "", "groups are too few"),
        (lambda rows: [row | {"criterion": "Is it?"} for row in rows], "", "a rubric judges"),
        (list, "--calls 20", "raise --calls"),
        (list, "--budget 0.0001", "raise --budget"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(cli, server, change, flags, said):
    write("rows.jsonl", "\n".join(map(json.dumps, change(planted()))))
    result = cli(f"{ALIGN} {flags}")
    assert (result.status, server.requests) == (2, [])
    assert said in result.err


@pytest.mark.parametrize("role", ["author", "critic"])
def test_a_refused_key_is_an_error_and_no_gain(cli, server, role):
    setattr(server, role, lambda seen: Reply(status=401))
    result = cli(ALIGN)
    assert (result.status, result.json["improved"], result.json["rubric"]) == (3, False, START)
    assert "refused the key" in result.json["error"]


def test_useless_replies_and_rules_for_one_row_change_nothing(cli, server):
    rows = planted()

    def author(seen):
        row = next(row for row in rows if row["answer"] in seen.prompt and "fault" in row["answer"])
        texts = [f"Is it unlike {row['answer']}?", f"Unlike {row['id']}, has it no fault?"]
        texts += ["Does it " * 40 + "say fault?", f"Does it say {row['answer'].split()[-1]}?"]
        proposed = edits(*({"action": "add", "text": text, "expect": "no"} for text in texts))
        return proposed if len(server.calls("author")) > 1 else "No JSON."

    server.author = author
    result = cli(ALIGN)
    assert (result.status, result.json["rubric"], result.json["error"]) == (1, START, None)


def test_a_criterion_is_reworded_or_dropped_and_keeps_its_ratings(cli, server):
    rows = [{"answer": r["answer"], "human.tone": r["human"] == "pass"} for r in planted()]
    rows = [row | {"human.tone": "sorry" in row["answer"]} for row in rows]
    write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    write("start.toml", 'criteria = [{ id = "tone", question = "Is it kind?" }]')
    server.author = lambda seen: edits(
        {"action": "drop", "target": "c1"},
        {"action": "reword", "target": "tone", "text": "Does it say sorry?"},
    )
    found = cli(ALIGN).json
    assert found["rubric"] == 'criteria = [{ id = "tone", question = "Does it say sorry?" }]'
    assert found["improved"] and found["after"]["criteria"]["tone"]["exact"] == 1


async def test_code_alone_fits_a_threshold_for_a_critic_that_leans(monkeypatch, server):
    def odds(question, draft):
        good = "sorry" in draft and "fault" not in draft
        return 0.1 + 0.2 * good + zlib.crc32(draft.encode()) % 10 / 100

    scripted_odds(monkeypatch, odds)
    result = await playground.align("rows.jsonl", rubric=parse_rubric(START))
    assert result.improved and 0.19 < result.rubric.criteria[0].threshold <= 0.3
    assert (result.error, server.requests) == (None, [])


async def test_examples_come_from_tuning_rows_and_are_not_scored(monkeypatch, server):
    scripted_odds(
        monkeypatch,
        lambda q, draft: float("sorry" in draft and not (q.examples and "fault" in draft)),
    )
    server.author = lambda seen: edits()
    result = await playground.align("rows.jsonl", rubric=parse_rubric(START))
    (example,) = result.rubric.criteria[0].examples
    row = re.search(r"marker(\d+)", example.draft)[1]
    assert (example.answer, example.why) == ("no", f"It has fault (note{row}x)")
    assert result.improved and f"r{row}" not in result.to_dict()["held_out"]
    report = await playground.calibrate("rows.jsonl", rubric=result.rubric)
    assert report.to_dict()["n"] == 79


async def test_a_criterion_that_people_ignore_loses_its_say(server):
    server.author = lambda seen: edits()
    blames = '{ question = "Does it say fault?", expect = "no" }'
    rubric = parse_rubric(f'criteria = ["Does it say sorry?", "Does it say parcel?", {blames}]')
    result = await playground.align("rows.jsonl", rubric=rubric)
    assert result.improved and result.rubric.pass_score < 10
    assert result.to_dict()["after"]["exact"] == 1


async def test_shuffled_ratings_are_seldom_called_improved(monkeypatch):
    async def proposed(engine, key, item, most, prompt, **_):
        words = chance.sample(range(1000), 2)
        return json.loads(
            edits(*({"action": "reword", "target": "c1", "text": f"{w}?"} for w in words))
        )["edits"]

    scripted_odds(monkeypatch, lambda q, draft: random.Random(q.text + draft).random())
    monkeypatch.setattr(proposals, "ask_for_list", proposed)
    monkeypatch.setattr("playground.tuning.alignment.Alignment.ROUNDS", 4)
    improved = changed = 0
    for seed in range(100):
        chance, rows = random.Random(seed), planted(40, seed)
        ratings = chance.sample([row["human"] for row in rows], len(rows))
        shuffled = (row | {"human": human} for row, human in zip(rows, ratings, strict=True))
        write("rows.jsonl", "\n".join(map(json.dumps, shuffled)))
        result = await playground.align("rows.jsonl", rubric=parse_rubric(START), seed=seed)
        improved, changed = improved + result.improved, changed + (result.rubric.text != START)
    print(f"improved in {improved} of 100, changed in {changed}")
    assert improved <= 5 and changed > 50


def test_copies_of_an_answer_stay_on_one_side(cli):
    rows = [{key: row[key] for key in ("task", "answer", "human")} for row in planted(24)]
    copies = (row | {"id": f"{n}-{copy}"} for copy in "ab" for n, row in enumerate(rows))
    write("rows.jsonl", "\n".join(map(json.dumps, copies)))
    held = cli(ALIGN).json["held_out"]
    assert len(held) == 2 * len({id[:-1] for id in held}) > 0
