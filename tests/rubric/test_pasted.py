"""Rubrics as people paste them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import BadInput
from playground.rubric.pasted import read_pasted
from playground.rubric.rubric import parse_rubric
from tests.kit import INPUTS, rows_in


@pytest.mark.parametrize(
    "text",
    [
        "Is it kind?\nIs any disallowed content present?",
        "# Review\n\n- [ ] Is it kind?\n- [x] Is any disallowed\n  content present?\n",
        "Check these:\r\n1. Is it kind?\r\n2) **Is any disallowed content present?**",
    ],
)
def test_a_pasted_list_becomes_questions_with_their_passing_answers(text):
    assert read_pasted(text).questions == {
        "Is it kind?": "yes",
        "Is any disallowed content present?": "no",
    }


def test_every_published_scale_becomes_a_rubric(data):
    rows = rows_in(data / "rubrics_prometheus.jsonl")
    for row in rows:
        pasted = [row["criterion"], *(f"Score {n}: {text}" for n, text in row["levels"].items())]
        rubric = parse_rubric(read_pasted("\n".join(pasted)).text)
        assert rubric.scale == {int(n): text.strip() for n, text in row["levels"].items()}
        assert rubric.criteria[0].question == row["criterion"].strip()
    assert len(rows) == 40


@given(
    st.lists(st.sampled_from(["- ", "1: ", "2. ", "# ", "  ", "[ ] "]) | st.text() | st.just("\n"))
)
def test_any_pasted_text_is_a_rubric_or_a_message(parts):
    try:
        assert parse_rubric(read_pasted("".join(parts)).text).asks_critic
    except BadInput as error:
        assert any(cause in str(error) for cause in ("nothing to make", "twice", "no description"))


def test_a_pasted_grade_with_no_description_is_named():
    with pytest.raises(BadInput, match="Grade 2 has no description"):
        read_pasted("1: Poor\n2: \n3: Fine")
    assert read_pasted("1: Poor\n2: \n  Fine").scale == {1: "Poor", 2: "Fine"}


def pasted(name):
    return parse_rubric(read_pasted((INPUTS / f"import-{name}").read_text()).text)


def test_bands_half_points_and_signed_grades():
    assert pasted("score-bands.txt").scale == {
        1: "No usable time",
        3: "A time that is nearly right",
        6: "Right time, no pier",
        9: "Right time and right pier",
    }
    half, signed = pasted("half-points.txt"), pasted("signed-scale.txt")
    assert half.scale == {0: "Wrong time", 1: "Right time, wrong pier", 2: "Right time and pier"}
    assert "multiplied by 2" in half.text
    assert (list(signed.scale), signed.pass_grade, signed.criteria) == ([-2, -1, 0, 1, 2], 1, ())


def test_prometheus_and_healthbench_json():
    graded, points = pasted("score-descriptions.json"), pasted("points.json")
    assert (graded.scale[1], len(graded.scale)) == ("Nothing to act on.", 5)
    assert [c.question for c in graded.criteria] == ["Can a traveller act on the reply?"]
    assert [(c.weight, c.expect) for c in points.criteria] == [(6, "yes"), (4, "no")]
    assert "Not used: tags" in points.text
    nested = {
        "prompt": [],
        "rubrics": [{"criterion": "A", "points": -2}, {"criterion": "B", "points": 0}],
    }
    assert read_pasted(f"```json\n{json.dumps(nested)}\n```").questions == {"A": "no"}


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("1. It is polite\n2. It cites the policy\n3. It offers a next step", {}),
        ("Criteria:\n1) Accuracy: it is right\n2) Tone: it is kind", {}),
        ("1. Poor\n2. Fair\n3. Excellent", {1: "Poor", 2: "Fair", 3: "Excellent"}),
        ("Use this scale:\n1. No answer\n2. An answer", {1: "No answer", 2: "An answer"}),
        ("2. Whole\n1. Half", {2: "Whole", 1: "Half"}),
        ("- 1: Low\n- 2: High", {1: "Low", 2: "High"}),
        ("-1: Low\n-2: High", {1: "Low", 2: "High"}),
        ("−1 = Harms\n0 = Neither\n+1 = Helps", {-1: "Harms", 0: "Neither", 1: "Helps"}),
        ("Score 0 to 49: Weak\n**50–100%** – Strong", {0: "Weak", 50: "Strong"}),
        ("1 - 2 errors or more\n2 - One error", {1: "2 errors or more", 2: "One error"}),
        ("1 (Poor): Wrong\n2 points: Right", {1: "Poor: Wrong", 2: "Right"}),
        ("| Score | Meaning |\n|---|---|\n| 1 | Low |\n| 2 | High |", {1: "Low", 2: "High"}),
    ],
)
def test_numbered_criteria_are_told_from_grades(text, scale):
    found = read_pasted(text)
    assert (found.scale, bool(found.questions)) == (scale, not scale)
