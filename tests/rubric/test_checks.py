import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.rubric.checks.base import FORMATS
from playground.rubric.checks.reading import read_check
from tests.kit import rows_in


def check(type, draft, format="", **options):
    return read_check({"type": type, **options}).run(draft, format)


def test_json_agrees_with_the_conformance_suite(data):
    rows = rows_in(data / "format_json.jsonl")
    assert len(rows) == 135
    assert [r["id"] for r in rows if check("json", r["answer"]).met is not r["valid"]] == []


@pytest.mark.parametrize(
    ("type", "good", "bad"),
    [
        ("json", ["3", '"a"', ' {"a": 1, "a": 2}\n'], ["NaN", "[-Infinity]", "{'a': 1}"]),
        (
            "python",
            ["x = 1", "print(1)", "import os", "def f(): pass"],
            ["Sorry", "Note: important", "# comment", '"text"', "return 1", "def f(:", "a\0"],
        ),
        ("regex", [r"\d{12}", "one line of prose"], ["(", "a\nb", "`a`", "a{99999999999999}"]),
        ("toml", ["a = 1", "[a]"], ["a = ", "a = 1\na = 2"]),
    ],
)
def test_syntax(type, good, bad):
    assert [draft for draft in good if not check(type, draft).met] == []
    assert [draft for draft in (*bad, "", " \n") if check(type, draft).met is not False] == []


@pytest.mark.parametrize(
    ("type", "code"), [("python", "x = 1"), ("json", "[1]"), ("regex", "a+"), ("toml", "a = 1")]
)
def test_wrapping_fails_and_is_named_as_the_cause(type, code):
    fenced = f"```{type}\n{code}\n```"
    for draft, cause in ((fenced, "a code fence"), (f"Here it is:\n{code}", "prose")):
        result = check(type, draft)
        assert (result.met, result.cause) == (False, "wrapped")
        assert f"has {cause} around it" in result.message
    assert check(type, fenced, allow_fence=True).met
    assert not check(type, f"Sure!\n{fenced}", allow_fence=True).met


def test_code_is_never_executed():
    assert check("python", f"open({str(Path('ran').resolve())!r}, 'w')").met
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("type", "options", "met", "missed"),
    [
        ("contains", {"value": "Sorry"}, "so SORRY", "no"),
        ("contains", {"value": "Sorry", "case_sensitive": True}, "Sorry", "sorry"),
        ("contains", {"value": "cafe\u0301"}, "CAFÉ", "cafe"),
        ("not_contains", {"value": "refund"}, "credit", "REFUND"),
        ("matches", {"value": r"\d+ days"}, "in 30 days.", "soon"),
        ("not_matches", {"value": r"\d"}, "none", "a 1"),
        ("min_words", {"value": 2}, "a\nb", "a"),
        ("max_words", {"value": 2}, " a  b ", "a b c"),
        ("max_chars", {"value": 2}, "éé\n", "abc"),
        ("regex", {"should_match": ["12"]}, r"\d+", r"\d"),
        ("regex", {"should_not_match": ["12a"]}, r"\d+", r"\w+"),
        ("json", {"schema": {"required": ["a"]}}, '{"a": 1}', "{}"),
        ("json", {"schema": '{"type": "array"}'}, "[]", "{}"),
    ],
)
def test_each_check_tells_a_hit_from_a_miss(type, options, met, missed):
    assert check(type, met, **options).met is True
    assert (result := check(type, missed, **options)).met is False
    assert result.message


def test_a_format_check_follows_the_task_or_is_skipped():
    results = [check("format", "a = [1]\n[b]\nc = true", format).met for format in ("toml", "json")]
    assert results == [True, False]
    assert check("format", "anything").met is None


@given(st.sampled_from(FORMATS), st.text() | st.text("`\n{}[]()'\"a=1:\\ ", max_size=30))
def test_any_draft_gets_a_result(type, draft):
    result = check(type, draft)
    assert result.met is True or (result.met is False and result.message)


@given(st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=5))
def test_whatever_json_writes_passes(value):
    assert check("json", json.dumps(value)).met


def test_a_pattern_that_trips_pythons_engine_still_gets_its_result():
    assert check("regex", "((a)|b|c)*+", should_match=["abc", "abb"], should_not_match=["d"]).met
    assert check("matches", "abb", value="((a)|b|c)*+").met
