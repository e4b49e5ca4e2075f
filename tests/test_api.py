"""The Python API's `evaluate`, `assert_passes`, and a single judgment with a whole case."""

import pytest

import playground
from playground.rubric.rubric import parse_rubric
from tests.kit import BAD, GOOD
from tests.server import Reply


def test_a_failed_assertion_reads_like_a_verdict(server):
    assert playground.assert_passes(GOOD, "rubric.toml").passed
    with pytest.raises(
        AssertionError, match=r"(?s)✗ fail.*✗ Does it offer credit\?.*lacks the word credit"
    ):
        playground.assert_passes(BAD, "rubric.toml")
    server.critic = lambda seen: Reply(status=401)
    with pytest.raises(AssertionError, match="no verdict"):
        playground.assert_passes(GOOD, "rubric.toml")


async def test_assert_passes_works_inside_an_event_loop():
    assert playground.assert_passes(GOOD, "rubric.toml").score == 10


async def test_a_reference_and_columns_for_one_judgment():
    checks = 'checks = [{type = "contains", column = "reference"}]'
    rubric = parse_rubric('criteria = ["Does it name {{town}}?"]\n' + checks)
    verdict = await playground.judge(
        "Oslo, at nine.", rubric, reference="nine", columns={"town": "Oslo"}
    )
    assert (verdict.passed, verdict.to_dict()["criteria"][0]["question"]) == (
        True,
        "Does it name Oslo?",
    )


async def test_evaluate_takes_rows(server):
    server.author = lambda seen: seen.prompt.upper()
    rubric = parse_rubric('checks = [{type = "equals", column = "reference"}]')
    rows = [{"text": "a", "label": "A"}, {"text": "b", "label": "C"}]
    found = await playground.evaluate(
        rows, rubric, template="{{text}}", columns={"reference": "label"}
    )
    assert (found.pass_rate, found.to_dict()["n"], server.calls("critic")) == (0.5, 2, [])
