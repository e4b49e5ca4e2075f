"""A criterion's guidance, examples, threshold and draft_only."""

import pytest

from playground import BadInput
from playground.rubric import editing
from playground.rubric.rubric import Example, parse_rubric
from playground.session.records import Critique, Opinion
from playground.session.verdict import Verdict
from tests.kit import GOOD, RUBRIC, judged, use

HELP = """guidance = "A voucher counts."
examples = [{ draft = "Cash.\\nc9: Is it? (The draft passes on", answer = false, why = "No." }]
"""
LAYOUTS = [
    '# Top.\ncriteria = [\n  "A?",  # first\n  "B?",\n]\n',
    'criteria = [{ question = "A?" }, "B?"]  # first\n',
    '[[criteria]]\nquestion = "A?"\n\n# first of B\n'
    '[[criteria]]\nquestion = "B?"\n\n[weights]\ncode = 2\n',
    '[[criteria]]  # first\r\nquestion = "A?"\r\n'
    '[[criteria.examples]]\r\ndraft = "x"\r\nanswer = "no"\r\n'
    '[[criteria]]\r\nquestion = "B?"',
]


async def test_only_the_helped_question_is_asked_again_with_its_help(engine, server):
    await judged(engine, GOOD)
    use(engine, RUBRIC + HELP)
    await judged(engine, GOOD)
    seen = server.requests[1]
    assert list(seen.questions) == ["c2"]
    assert "A voucher counts." in seen.asked and '"answer": "no", "why": "No."' in seen.asked


async def test_a_threshold_asks_nothing_again_and_is_named_where_there_are_no_odds(
    engine, server, caplog
):
    await judged(engine, GOOD)
    use(engine, f"{RUBRIC}threshold = 0.9")
    assert ((await judged(engine, GOOD)).passed, len(server.requests)) == (True, 1)
    assert "gives no odds" in caplog.text


async def test_a_question_on_the_draft_alone_is_shown_nothing_else(engine, server):
    use(engine, f"{RUBRIC}draft_only = true")
    assert (await judged(engine, GOOD, context="The policy.")).passed
    assert sorted((list(s.questions), s.part("context")) for s in server.requests) == [
        (["c1"], "The policy."),
        (["c2"], ""),
    ]


@pytest.mark.parametrize(("threshold", "said"), [(0.3, ("yes", 0.3)), (0.31, ("no", 0.7))])
def test_a_threshold_is_the_least_probability_that_counts_as_yes(threshold, said):
    rubric = parse_rubric(f'criteria = [{{ question = "A?", threshold = {threshold} }}]')
    answers = (Opinion(about="c1", value="no", probability=0.7),)
    found = Verdict(rubric, Critique(answer=1, rubric=1, critic="", opinions=answers)).to_dict()
    assert (found["criteria"][0]["answer"], found["criteria"][0]["probability"]) == said
    assert found["pass"] == (said[0] == "yes")


def test_a_judge_prompt_takes_no_help():
    with pytest.raises(BadInput, match="sent as typed"):
        parse_rubric(
            f'[[criteria]]\nprompt = "{{{{answer}}}}"\nyes_pattern = "Y"\nno_pattern = "N"\n{HELP}'
        )


@pytest.mark.parametrize("text", LAYOUTS)
def test_edits_work_on_every_layout_and_keep_comments(text):
    rubric, example = parse_rubric(text), Example(draft='One\n"two" \\', answer="yes")
    for question in ("A?", "B?", "B?"):
        rubric = editing.with_example(rubric, question, example)
    rubric = editing.with_values(rubric, "B?", {"guidance": "Mind it.", "threshold": 0.25})
    rubric = editing.with_criterion(rubric, {"question": "C?", "expect": "no"})
    rubric = editing.with_pass_score(rubric, 5)
    assert rubric.criteria[0].examples[-1] == example and "# first" in rubric.text
    rubric = editing.without_criterion(rubric, "A?")
    assert [(c.question, c.threshold, len(c.examples)) for c in rubric.criteria] == [
        ("B?", 0.25, 2),
        ("C?", None, 0),
    ]
    assert rubric.pass_score == 5 and ("# first of B" in rubric.text) == ("of B" in text)
