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


@pytest.mark.parametrize(
    ("value", "typed"),
    [
        ("can't", "can’t"),
        ("can’t", "can't"),
        *(("money back", f"money{gap}back") for gap in ("\xa0", "\n", "  ", " \r\n")),
        ("refund", "re\u200bf\xadund"),
        ("refund", "ＲＥＦＵＮＤ"),
        ("e-mail", "e‑mail"),
        ('say "no"', "say “no”"),
    ],
)
def test_typography_hides_no_text(value, typed):
    assert all(check(type, typed, value=value).met for type in ("contains", "equals"))
    assert check("one_of", typed, value=["other", value]).met
    for type in ("not_contains", "not_matches"):
        assert check(type, f"I {typed}.".lower(), value=value).met is False


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("x2", "x²"),
        ("1/2", "½"),
        ("—", "-"),
        ("\u200b", "a"),
        ("if a:\n    b\nc", "if a:\n    b\n    c"),
        ("a  b", "a b"),
    ],
)
def test_a_difference_that_means_something_counts(value, other):
    assert not any(check(type, other, value=value).met for type in ("contains", "equals"))
    assert check("not_contains", other, value=value).met


def test_a_zero_width_space_may_stand_for_a_space():
    assert check("not_contains", "money\u200bback", value="money back").met is False


def test_a_pattern_about_marks_or_a_required_one_sees_the_draft_as_typed():
    assert check("not_matches", "1–2", value=r"\d-\d").met
    assert not check("matches", "ab–1", value=r"ab-\d").met


@pytest.mark.parametrize(
    ("value", "same", "others"),
    [
        (
            '{"ok":true}',
            '{ "ok": true }',
            ['{"ok":1}', '{"ok":"true"}', '{"ok":True}', "{“ok”:true}", '{"ok":0,"ok":true}'],
        ),
        ('[{"a":[0, 1]}]', '[{"a":[0.0,1]}]', ['[{"a":[false,1]}]', '[{"a":[0,true]}]']),
        ('{"a":"x y","b":null}', '{"b":null,"a":"X y"}', ['{"a":"x  y","b":null}']),
        ("{}", "{ }", ["[]"]),
    ],
)
def test_json_is_equal_only_with_the_same_types_and_keys(value, same, others):
    assert check("equals", same, value=value).met
    assert [other for other in others if check("equals", other, value=value).met] == []


@pytest.mark.parametrize("type", FORMATS)
@pytest.mark.parametrize("draft", ["# Sorry, I cannot help", "I can’t do that.", "(?#Sorry)"])
def test_a_refusal_is_valid_in_no_format(type, draft):
    assert check(type, draft).met is False


@pytest.mark.parametrize(
    ("text", "is_pattern"),
    [
        ("Sorry: I cannot help with that.", False),
        ("Which format do you mean?", False),
        ("I can't do that; shall we try another?", False),
        (r"Here is the regex you need: \d{12}", False),
        (r"Error in line: \d+", True),
        (r"Unknown pattern: (\w+)", True),
        ("Too many requests?", True),
        (r"Is it (red|blue)\?", True),
    ],
)
def test_a_sentence_is_no_pattern_whatever_its_punctuation(text, is_pattern):
    assert check("regex", text).met is is_pattern
