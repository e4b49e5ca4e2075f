import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from playground import BadInput, load_rubric
from playground.files.reading import shipped
from playground.rubric.checks.base import Check
from playground.rubric.editing import with_pass_score, with_scoring
from playground.rubric.hints import hints
from playground.rubric.lineage import Lineage
from playground.rubric.rubric import Rubric, parse_rubric
from tests.kit import RUBRIC, write

ONE = 'criteria = ["Is it kind?"]\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('name = "x"\ncritera = ["a?"]', ["line 2", "'critera'", "Did you mean 'criteria'"]),
        ('[[criteria]]\nquestion = "a?"\n[[criteria]]\nquestoin = "b?"', ["line 4", "'question'"]),
        ('[[checks]]\ntype = "max_word"\nvalue = 3', ["line 2", "Did you mean 'max_words'"]),
        ('[[criteria]]\nquestion = "a?"\nseverity = "critcal"', ["line 3", "'critical'"]),
        ('[[criteria]]\nquestion = "a?"\npass_score = 5', ["belongs at the top"]),
        ('[criteria]\nquestion = "a?"', ["double brackets"]),
        ("name = “Curly”", ["line 1", "straight quotes"]),
        ("name = Bare", ["needs quotes"]),
        ('name = "x"', ["nothing to judge by"]),
        (ONE + "pass_score = 11", ["line 2", "pass_score", "10"]),
        (ONE + "pass_score = nan", ["pass_score"]),
        (ONE + "[weights]\nmodel = 0\ncode = 0", ["cannot both be 0"]),
        ('[scale]\n1 = "a"\n2 = "b"', ["needs pass_grade"]),
        ('pass_grade = 5\n[scale]\n1 = "a"\n2 = "b"', ["not a grade"]),
        ('[[checks]]\ntype = "max_words"', ["whole number"]),
        ('[[checks]]\ntype = "json"\nvalue = 3', ["not 'value'"]),
        ('[[checks]]\ntype = "matches"\nvalue = "("', ["not a valid pattern"]),
        ('[[checks]]\ntype = "json"\nschema = {type = "thing"}', ["schema is not valid"]),
        ('criteria = [{id = "a", question = "a?"}, {id = "a", question = "b?"}]', ["twice"]),
    ],
)
def test_a_mistake_names_the_file_the_place_and_the_cure(text, said):
    with pytest.raises(BadInput) as refusal:
        load_rubric(write("mine.toml", text))
    assert [part for part in ("mine.toml", *said) if part not in str(refusal.value)] == []


def test_an_unknown_name_offers_the_nearest_starter():
    with pytest.raises(BadInput, match="Did you mean 'support-reply'"):
        load_rubric("suport-reply")


@pytest.mark.parametrize("name", shipped("rubrics"))
def test_a_starter_has_a_task_that_runs_as_it_is_and_earns_no_hint(name, cli):
    assert hints(load_rubric(name)) == []
    assert cli("run --json --rubric", name).json["pass"] in (True, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_rubric_reads_the_same_however_it_was_saved(encoding, line_end):
    text = 'name = "Café"\ncriteria = ["Is it “naïve” – or isn’t it?"]\n'
    path = write("my rubric (é).TOML", text.replace("\n", line_end).encode(encoding))
    assert load_rubric(path).text == text


def test_words_may_be_typed_in_any_case():
    text = '[[criteria]]\nquestion = "a?"\nexpect = "No"\nseverity = "CRITICAL"'
    criterion = parse_rubric(text).criteria[0]
    assert (criterion.expect, criterion.severity) == ("no", "critical")


KEYS = st.sampled_from(
    [*Rubric.model_fields, *Check.model_fields, "value", "allow_fence", "question", "schema", "1"]
)
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.sampled_from(["json", "matches", "", "("]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.text() | st.dictionaries(KEYS, VALUES, max_size=3).map(tomli_w.dumps))
def test_any_text_is_a_rubric_or_a_message(text):
    try:
        assert parse_rubric(text).text == text
    except BadInput as error:
        assert str(error).startswith("The rubric")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Is it good?", "vague"),
        ("Does it apologise and offer credit?", "two things"),
        ("Is any disallowed content present?", 'expect = "no"'),
        ("Is it under 60 words?", "max_words"),
        ("Is the output valid JSON?", "syntax"),
    ],
)
def test_a_weak_question_gets_a_hint_and_still_works(question, said):
    (hint,) = hints(parse_rubric(f'criteria = ["{question}"]'))
    assert said in hint


def test_a_criterion_is_known_by_its_id_then_its_text_then_its_position():
    lineage = Lineage()
    one = lineage.follow(parse_rubric('criteria = [{id="a", question="A?"}, "B?", "C?"]'), 1)
    two = lineage.follow(parse_rubric('criteria = ["B?", {id="a", question="Z?"}, "D?", "E?"]'), 2)
    assert (two["c1"], two["c2"], two["c3"]) == (one["c2"], one["c1"], one["c3"])
    assert two["c4"] not in one.values()


def test_a_changed_value_keeps_the_comments():
    rubric = parse_rubric(f"# Mine\n{RUBRIC}")
    changed = with_scoring(with_pass_score(rubric, 7.5), 1, 2, veto=False)
    assert changed.text.startswith("# Mine\n")
    assert (changed.pass_score, changed.weights.code, changed.checks[0].veto) == (7.5, 2, False)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('criteria = [\n  "One?"\n  "Two?",\n]', "line 3: .* comma may be missing"),
        ('```toml\ncriteria = ["One?"]\n```', "Remove the code fence"),
        ('criteria = ["Does it say "sorry"?"]', "A quote ends the text early"),
        ('[[criteria]]\nquestion = "Does it say "no refund"?"', "A quote ends the text early"),
        ("[[criteria]]\nquestion = 'Is it the user's name?'", "A quote ends the text early"),
    ],
)
def test_a_slip_in_toml_is_named(text, advice):
    with pytest.raises(BadInput, match=advice):
        parse_rubric(text)
