import json

import pytest

from playground import statistics
from tests.kit import BAD, GOOD, write, write_rows

R = "--rubric rubric.toml"


def classroom():
    """20 students rate 15 answers. On each, 6 of them are in the minority."""
    return [
        {
            "answer": f"{GOOD if n % 2 else BAD} {n}",
            "human": bool(n % 2) != ((n + student) % 20 < 6),
            "rater": f"student {student}",
            "time": f"10:{student}",
        }
        for student in range(20)
        for n in range(15)
    ]


def test_the_critic_meets_the_majority_and_each_answer_is_judged_once(cli, server):
    write("rows.json", json.dumps(classroom()))
    found = cli(f"calibrate rows.json {R} --json").json
    assert (found["n"], found["exact"], found["signals"], len(server.requests)) == (15, 1, [], 15)
    assert found["raters"] == {"n": 20, "alpha": pytest.approx(0.118, abs=0.005)}
    shown = " ".join(cli(f"calibrate rows.json {R}").out.split())
    assert "majority 70% of the time, and the judge 100%" in shown


def test_files_are_raters_and_a_tie_is_left_out(cli):
    for name, ratings in {"ann": "yes yes no", "bo": "yes no no"}.items():
        rows = zip((GOOD, "Sorry.", BAD), ratings.split(), strict=True)
        write(f"{name}.tsv", "answer\thuman\n" + "\n".join(map("\t".join, rows)))
    found = cli(f"calibrate ann.tsv bo.tsv {R} --json").json
    assert (found["n"], found["unrated"], found["raters"]["n"]) == (2, 1, 2)
    assert "1 row on which the raters tie" in cli(f"calibrate ann.tsv bo.tsv {R}").out


def test_rows_with_no_text_are_matched_by_id_and_grades_by_their_median(cli):
    write("g.csv", "id,rater,human,judge\nq,a,1,2\nq,b,2,2\nq,c,5,2\nr,a,4,4\nr,b,4,4")
    found = cli("calibrate g.csv --json").json
    assert (found["n"], found["exact"], found["raters"]["n"]) == (2, 1, 3)


def test_alpha_matches_krippendorffs_worked_example():
    """From "Computing Krippendorff's Alpha-Reliability" (2011): four raters, with gaps."""
    raters = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[int(r[n]) for r in raters if r[n] != "."] for n in range(12)]
    assert statistics.krippendorff_alpha(units) == pytest.approx(0.849, abs=0.001)
    assert statistics.krippendorff_alpha([[1, 1], [1, 1], [0]]) is None


def test_lenient_and_harsh_together_are_one_finding(cli):
    write("r.csv", "human,judge\nyes,no\nno,yes\nyes,yes\nno,no")
    assert {"lenient", "harsh"} <= set(cli("calibrate r.csv --json").json["signals"])
    shown = cli("calibrate r.csv").out
    assert "errs both ways" in shown and "kinder" not in shown


@pytest.mark.parametrize(
    ("mended", "group", "proved"), [(5, 1, False), (7, 1, True), (8, 8, False)]
)
def test_a_few_mended_rows_or_one_mended_group_prove_nothing(mended, group, proved):
    gain = statistics.paired_gain([(f"g{n // group}", 0, n < mended) for n in range(40)])
    assert (gain.value, gain.interval[0] > 0) == (mended / 40, proved)


def test_a_pool_of_criteria_does_not_hide_a_critic_that_always_says_the_same(cli):
    asked = '[[criteria]]\nid = "{0}"\nquestion = "Does it say {0}?"\n'
    write("two.toml", asked.format("always") + asked.format("never"))
    rows = [
        {"task": "Go.", "answer": f"always {n}", "human.always": n > 1, "human.never": n == 2}
        for n in range(20)
    ]
    write_rows("rows.jsonl", rows)
    result = cli("calibrate rows.jsonl --rubric two.toml")
    assert result.status == 1 and "lenient, harsh" in result.out and "flatters" in result.out
