"""promptfoo's assertions in a table of cases pass the drafts that they pass there."""

import json

import pytest

from playground.cases.assertion_types import parse_expected
from playground.cases.patterns import to_javascript, to_python
from tests.kit import write

SORRY, DATA = "Sorry, take credit.", '{"a": 1, "b": "x"}'
NEGATABLE = [
    # The type, its value, a draft that passes, and one that fails.
    ("equals", "Yes", "Yes", "yes"),
    ("contains", "Sorry", SORRY, "sorry"),
    ("contains", 42, "It is 42.", "4 2"),
    ("icontains", "SORRY", SORRY, "No."),
    ("icontains", "{{word}}", SORRY, "No."),
    ("contains-any", ["cash", "a+b"], "a+b", "aab"),
    ("icontains-any", 'CASH, "x,y"', "X,Y", "x"),
    ("contains-all", ["Sorry", "credit"], SORRY, "Sorry"),
    ("icontains-all", "sorry,CREDIT", SORRY, "credit"),
    ("starts-with", "Sorry,", SORRY, f"Oh. {SORRY}"),
    ("regex", r"^\d+$", "42", "٤٢"),
    ("word-count", 3, SORRY, "Sorry."),
    ("word-count", {"min": 2, "max": 3}, SORRY, "one two three four"),
    ("llm-rubric", "Offers {{word}}", SORRY, "No."),
]


def that(kind, value=None, **more):
    return {"type": kind, "value": value, **more}


@pytest.fixture
def run(cli, server):
    """Runs a case for each draft, which the author repeats. Gives each pass, and stderr."""

    def run(assertions, *drafts, **columns):
        server.author = lambda seen: seen.prompt
        rows = [{"task": d, "word": "credit", "assert": assertions, **columns} for d in drafts]
        write("own.toml", "per_case = true")
        result = cli("eval --rubric own.toml --json --no-save", write("c.json", json.dumps(rows)))
        assert result.out, result.err
        return [case["verdict"]["pass"] for case in result.json["cases"]], result.err

    return run


@pytest.mark.parametrize(("kind", "value", "good", "bad"), NEGATABLE)
def test_an_assertion_and_its_opposite(run, kind, value, good, bad):
    assert run([that(kind, value)], good, bad)[0] == [True, False]
    assert run([that(f"not-{kind}", value)], good, bad)[0] == [False, True]


@pytest.mark.parametrize(
    "assertion", [that("is-json", {"required": ["b"]}), that("equals", {"b": "x", "a": 1})]
)
def test_json_is_judged_by_its_content(run, assertion):
    assert run([assertion], DATA, '{"a": 1}', "No.")[0] == [True, False, False]


def test_weights_count_only_under_a_threshold(run):
    mixed = [
        that("icontains", "sorry", weight=2),
        that("contains-all", ["take", "credit"]),
        that("llm-rubric", "Offers cash"),
    ]
    drafts = (f"{SORRY} Or cash.", SORRY, "Sorry, cash.", "Sorry, take it.", "take credit or cash")
    assert run(mixed, *drafts)[0] == [True, False, False, False, False]
    assert run(mixed, *drafts, threshold=0.75)[0] == [True, True, True, False, False]


def test_a_set_has_a_threshold_of_its_own(run):
    either = [that("contains", "credit"), that("contains", "cash")]
    both = [{"type": "assert-set", "threshold": 0.5, "assert": either}, that("llm-rubric", "Sorry")]
    assert run(both, SORRY, "Take cash.", "Sorry.")[0] == [True, False, False]


@pytest.mark.parametrize(
    ("assertion", "named"),
    [
        (that("javascript", "false"), "javascript: code is never run"),
        (that("not-python", "open('ran', 'w')"), "python: code is never run"),
        (that("contains", "x", transform="output.slice(1)"), "its transform is code"),
        (that("similar", "Hello"), "similar: no check or question does the same"),
        (that("contains", "file://words.txt"), "a file that was not read"),
        (that("contains", "x", weight=0), "with no weight"),
        (that("contains"), "should be some text"),
        (that("regex", "(?i)x"), "JavaScript cannot read"),
        (that("regex", "("), "the assertion regex"),
        (that("contains", "Sorry", metric="tone"), "`metric`"),
        (that("llm-rubric", "Says sorry", threshold=0.8), "`threshold`"),
    ],
)
def test_what_is_not_used_is_named(run, tmp_path, assertion, named):
    passes, said = run([assertion, that("contains", "credit")], SORRY)
    could_have_failed = named not in ("with no weight", "`metric`", "`threshold`")
    assert passes == [None if could_have_failed else True]
    assert named in said
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("cell", "kind", "value"),
    [
        ("Paris", "equals", "Paris"),
        ("Note: closed", "equals", "Note: closed"),
        ("contains: 07:40", "contains", "07:40"),
        ("not-icontains-any:a,b", "not-icontains-any", "a,b"),
        ("is-json", "is-json", ""),
        ("grade: Is kind", "llm-rubric", "Is kind"),
        ("similar(0.8):Hello", "similar", "Hello"),
        ("fn: output.length", "javascript", "output.length"),
        ("file://check.py", "python", "file://check.py"),
    ],
)
def test_an_expected_cell(cell, kind, value):
    assert parse_expected(cell) == that(kind, value)


def test_expected_columns_are_each_cases_own_and_a_blank_cell_is_skipped(cli, server):
    table = "question,__expected1,__expected2\nA,contains: 07:40,\nB,icontains: FREE,grade: Deck"
    command = f"eval {write('c.csv', table)} --rubric rubric.toml --json --no-save"
    server.drafts(SORRY)
    result = cli(command)
    assert (result.status, result.json["pass_rate"]) == (1, 0)
    server.drafts(f"{SORRY} At 07:40, free, on deck.")
    assert cli(command).status == 0


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (r"^\w+$", r"^[A-Za-z0-9_]+\Z"),
        (r"(?<x>a)\k<x>", "(?P<x>a)(?P=x)"),
        (r"[\d$]\Aa{,2}", r"[0-9$]Aa\{,2}"),
    ],
)
def test_a_pattern_keeps_its_meaning_in_python(theirs, ours):
    assert to_python(theirs) == ours


def test_a_pattern_keeps_its_meaning_in_javascript_or_is_refused():
    assert to_javascript(r"(?i)\A(?P<x>a){,2}\w\Z") == (r"^(?<x>a){0,2}[\p{L}\p{N}_]$", "iu")
    with pytest.raises(ValueError, match="cannot express"):
        to_javascript("a++")
