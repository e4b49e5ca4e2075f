import json
from pathlib import Path

import pytest

import playground
from playground.calibration.csv_export import labels_csv
from playground.calibration.items import calibration_of
from playground.calibration.report import Report
from playground.session.records import Answer, Calibration, Label, Meaning
from playground.sets.adding import add_answers, read_sources
from playground.teaching.lessons import parse_lesson, read_lesson
from playground.views.report import report_view
from playground.views.verdict import as_text
from tests.kit import BAD, GOOD, RUBRIC, judged, label, rows_in, use, write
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
    assert "1 fixed, 1 broken. That proves nothing" in " ".join(shown.split())
    session = playground.load_session("s.toml")
    assert [Report(session, test).stale for test in session.all(Calibration)] == [True, False]
    first = Report(session, session.all(Calibration)[0])
    assert {bar: f.value for bar, f in first.by_pass_score.items()} == {0: 0.5, 5: 0.75, 10: 0.75}


async def test_labels_given_in_view_are_counted_apart_from_blind_ones(engine):
    good, bad = await judged(engine, GOOD), await judged(engine, f"={BAD}")
    label(engine, bad, "pass", 1)
    blind = {"rubric": engine.session.version, "about": "pass", "blind": True}
    engine.add(Label(answer=good.critique.answer, value=1, **blind))
    report = Report(engine.session, calibration_of(engine.session, (), recorded=False))
    assert (len(report.items), report.figures["exact"].value, len(report.seen)) == (1, 1, 1)
    assert f",'={BAD}," in labels_csv(report)
    await engine.close()
    assert (await playground.calibrate("session.toml")).to_dict() == report.to_dict()


def test_a_report_exports_as_csv(cli):
    cli("calibrate --output report.csv", *worked())
    assert "exact,0.6,10," in Path("report.csv").read_text(encoding="utf-8")


RUDE = '[[criteria]]\nquestion = "Is it rude?"\n'


async def rated_blind(engine, about, **values):
    for text, value in values.items():
        critique = (await judged(engine, text, "A source.")).critique
        engine.add(
            Label(
                answer=critique.answer, rubric=critique.rubric, about=about, value=value, blind=True
            )
        )


async def test_a_blind_yes_stays_a_yes_when_expect_is_corrected(engine):
    use(engine, RUDE)
    await rated_blind(engine, "c1", rude=1, polite=0)
    for text in (RUDE + 'expect = "no"', RUDE):
        use(engine, text)
        await judged(engine, "rude", "A source.")
        await judged(engine, "polite", "A source.")
        assert (
            Report(engine.session, calibration_of(engine.session, (), False)).to_dict()["exact"]
            == 1
        )


async def test_a_question_turned_round_in_two_steps_keeps_its_labels_once_that_is_confirmed(engine):
    use(engine, RUDE.replace("rude", "polite"))
    await rated_blind(engine, "c1", rude=0, polite=1)
    use(engine, RUDE)
    use(engine, RUDE + 'expect = "no"')
    ((about, earlier),) = engine.session.doubts(engine.session.version)
    engine.add(Meaning(rubric=engine.session.version, about=about, earlier=earlier, opposite=True))
    await judged(engine, "rude", "A source.")
    await judged(engine, "polite", "A source.")
    assert Report(engine.session, calibration_of(engine.session, (), False)).to_dict()["exact"] == 1


async def test_a_report_leaves_out_blind_ratings_that_could_count_either_way(engine):
    async def report_after(*texts):
        for text in texts:
            use(engine, text)
        await judged(engine, "rude", "A source.")
        await judged(engine, "polite", "A source.")
        report = Report(engine.session, calibration_of(engine.session, (), False))
        return report.to_dict()["exact"], "Since 2 blind" in as_text(report_view(report))

    use(engine, RUDE)
    await rated_blind(engine, "c1", rude=1, polite=0)
    reworded, no = RUDE.replace("rude", "at all rude"), 'expect = "no"'
    assert await report_after(reworded) == (1, False)
    assert await report_after(reworded + no) == (None, True)
    assert await report_after(RUDE + no, reworded + no) == (1, False)


@pytest.mark.parametrize(
    ("rubric", "about", "values"),
    [
        (RUDE + 'expect = "no"', "c1", {"rude": 0, "- kind": 1}),
        ("grounded = true", "claims", {"A source.": 1, "A lie.": 0}),
        (RUDE, "pass", {"rude": 1, "kind": 0}),
    ],
)
async def test_exported_labels_mean_the_same_when_judged_again(
    engine, server, rubric, about, values
):
    use(engine, rubric)
    await rated_blind(engine, about, **values)
    write(
        "labels.csv", labels_csv(Report(engine.session, calibration_of(engine.session, (), False)))
    )
    again = await playground.calibrate(
        "labels.csv", rubric=engine.session.rubric, critic="claude-haiku-5-5"
    )
    assert (again.to_dict()["n"], again.to_dict()["exact"]) == (2, 1)
    assert {seen.part("draft") for seen in server.requests} == set(values)


def test_a_row_that_says_its_kind_keeps_it_beside_other_kinds(cli, server):
    rows = "Hi.,Hi.,,supported\nHi.,Rude.,Is it rude?,yes\nHi.,Sorry credit.,,pass"
    write("a.csv", f"context,answer,criterion,human\n{rows}")
    assert cli("calibrate a.csv --rubric rubric.toml --json").json["exact"] == 1
    assert sorted(len(seen.questions) for seen in server.requests) == [0, 1, 2]


def test_one_and_zero_are_read_afresh_under_another_rubric(cli):
    write("scale.toml", 'pass_grade = 1\n[scale]\n0 = "Bad"\n1 = "Fair"\n2 = "Good"')
    write("a.csv", "answer,human\nSorry credit 1,1")
    command = "calibrate a.csv --session s.toml"
    assert "read as grades" in cli(command, "--rubric", "scale.toml").out
    assert cli(command, "--rubric", "rubric.toml", "--json").json["exact"] == 1


@pytest.mark.parametrize(
    ("second", "content", "n"),
    [
        ("a.csv", RATED.replace("voucher.,pass", "voucher.,fail"), 4),
        ("another-rater.csv", RATED.replace("voucher.,pass", "voucher.,fail"), 8),
        ("a.csv", "answer,human\nSomething else.,fail", 5),
    ],
)
def test_only_a_corrected_table_replaces_its_earlier_copy(cli, second, content, n):
    cli(f"calibrate {write('a.csv', RATED)} --rubric rubric.toml --session s.toml")
    cli(f"calibrate {write(second, content)} --session s.toml")
    assert ("without its earlier a.csv" in cli("calibrate s.toml --session t.toml").out) == (n == 4)
    for session in ("s.toml", "t.toml"):
        assert cli(f"calibrate {session} --no-save --json").json["n"] == n


def test_a_corrected_table_without_answers_is_known_by_its_ids(cli):
    for last in ("pass", "fail"):
        cli("calibrate --session s.toml", write("a.csv", f"id,human,judge\na,no,no\nb,{last},no"))
    report = cli("calibrate s.toml --no-save --json").json
    assert (report["n"], report["exact"]) == (2, 1)


@pytest.mark.parametrize("second", [RATED, RATED.replace("voucher.,pass", "voucher.,fail")])
@pytest.mark.parametrize("commands", [["ann/a.csv bo/a.csv"], ["ann/a.csv", "bo/a.csv"]])
def test_two_raters_files_of_one_name_both_count(cli, second, commands):
    for folder, content in (("ann", RATED), ("bo", second)):
        Path(folder).mkdir()
        write(f"{folder}/a.csv", content)
    for files in commands:
        cli(f"calibrate {files} --rubric rubric.toml --session s.toml")
    assert cli("calibrate s.toml --no-save --json").json["n"] == 8


def test_a_corrected_file_says_and_stores_what_it_replaces_and_asks_nothing_again(cli, server):
    command = "calibrate --rubric rubric.toml --session s.toml"
    cli(command, write("a.csv", RATED))
    result = cli(command, write("a.csv", RATED.replace("voucher.,pass", "voucher.,fail")))
    assert ("replaces its earlier copy" in result.err, len(server.requests)) == (True, 4)
    old, new = playground.load_session("s.toml").sets()
    assert new.replaces == (old.id,)


@pytest.mark.parametrize(("files", "n"), [("s.toml", 4), ("a.csv s.toml", 8)])
def test_a_table_that_comes_back_in_a_session_counts_once_unless_tested_beside_it(cli, files, n):
    cli(f"calibrate {write('a.csv', RATED)} --rubric rubric.toml --session t.toml")
    write("s.toml", Path("t.toml").read_bytes())
    cli(f"calibrate {files} --session t.toml")
    assert cli("calibrate t.toml --no-save --json").json["n"] == n


def test_a_session_that_is_taken_in_again_counts_once(cli):
    for text in (RATED, RATED.replace("voucher.,pass", "voucher.,fail")):
        cli(f"calibrate {write('a.csv', text)} --rubric rubric.toml --session s.toml")
        cli("calibrate s.toml --session t.toml")
    assert cli("calibrate t.toml --no-save --json").json["n"] == 4


def test_two_peoples_sessions_of_one_table_both_count(cli):
    for name in ("one", "two"):
        cli(f"calibrate {write('a.csv', RATED)} --rubric rubric.toml --session {name}.toml")
    cli("calibrate one.toml two.toml --session t.toml")
    assert cli("calibrate t.toml --no-save --json").json["n"] == 8
    assert "without" not in cli("calibrate t.toml --no-save").out


async def test_a_rating_of_a_row_that_came_in_with_a_session_counts(engine):
    write("a.csv", "answer,human\nNo.,fail\nNever.,")
    await playground.calibrate("a.csv", rubric=engine.session.rubric, session="s.toml")
    add_answers(engine, *read_sources([Path("s.toml")]))
    session = engine.session
    (draft,) = (each for each in session.all(Answer) if each.text == "Never.")
    engine.add(Label(answer=draft.id, rubric=session.version, about="pass", value=0, blind=True))
    await engine.file.flush()
    assert (await playground.calibrate("session.toml")).to_dict()["n"] == 2


async def test_another_sessions_tasks_do_not_become_ours(engine):
    await rated_blind(engine, "pass", kind=0)
    await engine.file.flush()
    await playground.judge(BAD, engine.session.rubric, task="Mine", session="mine.toml")
    report = await playground.calibrate("session.toml", session="mine.toml")
    assert report.to_dict()["exact"] == 1
    assert [task.task for task in playground.load_session("mine.toml").tasks] == ["Mine"]


def test_a_session_of_recorded_ratings_has_no_rubric_to_judge_by(cli, server):
    cli("calibrate --session s.toml", write("a.csv", "human,judge\npass,pass"))
    result = cli("judge a.csv --session s.toml")
    assert (result.status, server.requests) == (2, [])
    assert "no rubric yet" in result.err
    assert "only the claims" in cli("judge a.csv --session s.toml --context a.csv").err


def test_a_pair_that_failed_is_no_wrong_pick(cli, server):
    server.critic = lambda seen: Reply(status=400) if "boom" in seen.prompt else verdict(seen)
    write("a.csv", "answer_a,answer_b,human\ngood,bad,A\ngood,boom,A")
    assert "in 1 of 1 at first, and in 1 of 1 when" in " ".join(cli("calibrate a.csv").out.split())


def test_a_few_rows_claim_no_more_than_they_can(cli):
    command = f"calibrate {write('a.csv', RATED)} --rubric rubric.toml"
    assert "With only 4 rows, that could be chance." in cli(command).out
    assert cli(command, "--json").json["intervals"]["gap_short"][0] == -1


@pytest.mark.parametrize(("opposite", "exact"), [(False, 1), (True, 0)])
async def test_a_settled_meaning_holds_through_later_rewordings(engine, opposite, exact):
    use(engine, RUDE)
    await rated_blind(engine, "c1", rude=1, polite=0)
    use(engine, RUDE.replace("rude", "at all rude") + 'expect = "no"')
    version = engine.session.version
    assert engine.session.doubts(version) == {("c1", "Is it rude?"): 2}
    engine.add(Meaning(rubric=version, about="c1", earlier="Is it rude?", opposite=opposite))
    use(engine, RUDE.replace("rude", "ever rude") + 'expect = "no"')
    await judged(engine, "rude", "A source.")
    await judged(engine, "polite", "A source.")
    report = Report(engine.session, calibration_of(engine.session, (), False))
    assert (report.to_dict()["exact"], report.in_doubt) == (exact, 0)


@pytest.mark.parametrize(("blank", "status"), [(4, 0), (5, 3)])
def test_a_critic_that_judged_under_half_of_the_rows_gets_no_pass(cli, blank, status):
    rows = ["human,judge", *["pass,pass", "fail,fail"] * 2, *["pass,"] * blank]
    result = cli("calibrate --json", write("r.csv", "\n".join(rows)))
    assert (result.status, result.json["unjudged"]) == (status, blank)
