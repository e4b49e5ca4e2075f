import json
from pathlib import Path

import pytest

import playground
from playground import labels
from playground.calibration.comparing import now
from playground.calibration.report import Report
from playground.calibration.sheets import labels_csv
from playground.lessons import parse_lesson, read_lesson
from playground.records import Calibration, Label
from tests.kit import BAD, GOOD, RUBRIC, judged, rows_in, write
from tests.server import Reply, verdict

RATED = f'answer,human\n"{GOOD}",pass\n{BAD},fail\nSorry; a voucher.,pass\nSorry.,fail\n'


def worked():
    tables = parse_lesson(read_lesson("5")).tables
    return write("grades.csv", tables["worked grades"]), write("pairs.csv", tables["worked pairs"])


def recorded(cli, *rows):
    lines = "".join(f"{','.join(map(str, row))}\n" for row in rows)
    return cli("calibrate --json", write("a.csv", f"human,judge,words\n{lines}"))


def test_the_worked_example_needs_no_model(cli, server):
    result = cli("calibrate --json", *worked())
    found = result.json
    assert [found[key] for key in ("n", "exact", "within_one", "gap_long", "gap_short")] == [
        *(10, 0.6, 0.9, 0.8, 0.2)
    ]
    assert (found["pairs"]["same_slot"], found["pairs"]["n"]) == (3, 6)
    assert found["signals"] == ["weak-agreement", "position-bias", "length-bias"]
    assert (result.status, server.requests, Path("sessions").exists()) == (1, [], False)
    shown = " ".join(cli("calibrate", *worked()).out.split())
    for said in (
        "Exact 60% 31% to 83% 10",
        "leans to slot A",
        "Confusion",
        "only for answers like",
    ):
        assert said in shown


def test_other_second_picks_clear_the_position_signal(cli):
    rows = "".join(f"{a},{b}\n" for a, b in zip("AAABAA", "BBBABB", strict=True))
    result = cli("calibrate --json", write("pairs.csv", f"first,second\n{rows}"))
    assert (result.status, result.json["signals"]) == (0, [])


@pytest.mark.parametrize(
    ("rows", "signals"),
    [
        ([(1, 2, 5), (2, 3, 5), (1, 2, 50), (2, 3, 50)], ["weak-agreement", "lenient"]),
        ([(3, 2, 5), (3, 2, 50)], ["weak-agreement", "harsh"]),
        ([(2, 2, 5)] * 7 + [(2, 3, 5)] * 3, []),
        ([(2, 2, 5), (2, 2, 50), (2, 2, 5), (2, 3, 50)], []),
        ([(1, 1, 5)] * 9 + [(1, 0, 5)], ["weak-agreement"]),
        ([(1, 1, 5)] * 10 + [(1, 0, 5)], []),
        ([(1, 1, 5)] * 30 + [(0, 0, 5)] * 2 + [(0, 1, 5)], ["lenient"]),
        ([(1, 1, 5)] * 30 + [(0, 0, 5)] * 7 + [(0, 1, 5)] * 3, []),
        ([(0, 0, 5)] * 20 + [(0, 0, 50)] * 3 + [(0, 1, 50)], ["length-bias"]),
    ],
)
def test_each_signal_starts_exactly_at_its_threshold(cli, rows, signals):
    assert recorded(cli, *rows).json["signals"] == signals


def test_undefined_is_null_and_no_row_goes_missing(cli):
    found = recorded(cli, ("yes", "yes", 1), ("yes", "", 1), ("", "no", 1)).json
    assert [found[key] for key in ("n", "unjudged", "unrated", "kappa", "spearman")] == [
        *(1, 1, 1, None, None)
    ]
    assert recorded(cli, ("yes", "", 1)).status == 3


def test_recorded_judges_match_the_expected_figures(cli, data):
    expected = json.loads((data / "expected.json").read_bytes())

    def both(name, *flags):
        return cli("calibrate --json", data / name, *flags).json, expected[name]

    scale = "".join(f'{n} = "{n}"\n' for n in range(1, 6))
    rubric = write("scale.toml", f"pass_grade = 4\n[scale]\n{scale}")
    ours, theirs = both("graded_conala_gpt35.jsonl", "--rubric", rubric)
    wanted = {key: theirs[key] for key in ("n", "exact", "within_one", "kappa", "spearman")}
    wanted |= {key: theirs["pass_fail"][key] for key in ("precision", "recall")}
    wanted["weighted_kappa"] = theirs["quadratic_weighted_kappa"]
    assert {key: ours[key] for key in wanted} == pytest.approx(wanted, abs=1e-5)

    ours, theirs = both("yesno_nq301_gpt4.jsonl")
    wanted = {"n": theirs["n_judged"], "exact": theirs["exact"], "kappa": theirs["kappa"]}
    wanted |= {key: theirs["by_positive_label"]["yes"][key] for key in ("precision", "recall")}
    assert {key: ours[key] for key in wanted} == pytest.approx(wanted, abs=1e-5)

    for name in ("pairs_mtbench_gpt4.jsonl", "pairs_mtbench_chatgpt.jsonl"):
        ours, theirs = both(name)
        assert ours["pairs"] == {key: theirs[key] for key in ours["pairs"]}


async def test_the_confusion_matrix_matches_too(data):
    name = "graded_conala_gpt35.jsonl"
    cells = (await playground.calibrate(data / name)).cells
    expected = json.loads((data / "expected.json").read_bytes())[name]["confusion_rows_human"]
    assert [[cells[h, j] for j in range(1, 6)] for h in range(1, 6)] == expected
    assert cells.total() == len(rows_in(data / name))


@pytest.mark.parametrize(
    ("table", "flags", "asked"),
    [
        ("answer,human\nSorry credit,pass\nNo,fail", "--rubric rubric.toml", "say sorry"),
        ("answer,criterion,human\ncat,Has a cat?,yes\ncat,Has a dog?,no", "", "Has a"),
        ("context,answer,human\nA b.,A b.,supported\nA b.,C d.,unsupported", "", "claims:"),
        ("answer,human\nGrade 3,3\nGrade 2,2", "--rubric graded-explanation", "grade:"),
        (
            "answer,human,judge\nSorry credit,1,0\nNo,0,1",
            "--rubric rubric.toml --critic ollama:a",
            "",
        ),
    ],
)
def test_each_kind_of_rating_meets_its_own_kind_of_answer(cli, server, table, flags, asked):
    found = cli(f"calibrate {write('a.csv', table)} --json {flags}").json
    assert (found["n"], found["exact"], len(server.requests)) == (2, 1, 2)
    assert all(asked in seen.asked for seen in server.requests)


@pytest.mark.parametrize(
    ("table", "flags", "said"),
    [
        ("answer,human\na,3", "--rubric rubric.toml", "[scale]"),
        ("answer,human\na,pass", "", "needs a rubric"),
        ("answer,human\na,supported", "", "column context"),
        ("human\npass", "--rubric rubric.toml", "column answer"),
    ],
)
def test_rows_that_cannot_be_judged_are_refused_first(cli, server, table, flags, said):
    result = cli(f"calibrate {write('a.csv', table)} {flags}")
    assert (result.status, server.requests) == (2, [])
    assert said in result.err


def test_pairs_are_judged_in_both_orders(cli, server):
    write("a.csv", "answer_a,answer_b,human\ngood,bad,A\nbad one,good one,B")
    fair = cli("calibrate a.csv --json").json
    assert fair["pairs"] == {"n": 2, "same_slot": 0, "correct_first": 2, "correct_second": 2}
    server.critic = lambda seen: '{"reason": "", "pick": "B"}'
    assert "leans to slot B" in cli("calibrate a.csv").out


def test_a_run_resumes_with_only_the_rows_that_are_missing(cli, server):
    server.critic = lambda s: Reply(verdict(s), 400 if s.part("draft") == BAD else 200)
    command = f"calibrate {write('a.csv', RATED)} --rubric rubric.toml --session s.toml --json"
    assert [cli(command).json[key] for key in ("n", "unjudged")] == [3, 1]
    server.critic, server.requests = verdict, []
    assert (cli(command).json["n"], len(server.requests)) == (4, 1)


def test_an_edit_shows_before_and_after_on_the_same_rows(cli):
    command = f"calibrate {write('a.csv', RATED)} --session s.toml --rubric"
    cli(command, "rubric.toml")
    shown = cli(command, write("b.toml", RUBRIC.replace("credit", "voucher"))).out
    assert "1 mended, 1 broken. That could well be chance" in " ".join(shown.split())
    session = playground.load_session("s.toml")
    assert [Report(session, test).stale for test in session.all(Calibration)] == [True, False]
    first = Report(session, session.all(Calibration)[0])
    assert {bar: f.value for bar, f in first.by_pass_score.items()} == {0: 0.5, 5: 0.75, 10: 0.75}


async def test_labels_given_in_view_are_counted_apart_from_blind_ones(bench):
    good, bad = await judged(bench, GOOD), await judged(bench, f"={BAD}")
    labels.label(bench, bad, "pass", 1)
    blind = {"rubric": bench.session.version, "about": "pass", "blind": True}
    bench.add(Label(draft=good.critique.draft, value=1, **blind))
    report = Report(bench.session, now(bench.session, (), recorded=False))
    assert (len(report.items), report.figures["exact"].value, len(report.seen)) == (1, 1, 1)
    assert f",'={BAD}," in labels_csv(report)
    await bench.close()
    assert (await playground.calibrate("session.toml")).to_dict() == report.to_dict()


def test_a_report_exports_as_csv(cli):
    cli("calibrate --output report.csv", *worked())
    assert "exact,0.6,10," in Path("report.csv").read_text(encoding="utf-8")
