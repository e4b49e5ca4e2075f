import json
import textwrap
from pathlib import Path

import pytest
import yaml

from playground.exchange.from_promptfoo import from_promptfoo
from tests.kit import BAD, GOOD, RUBRIC, write
from tests.server import Reply

CASES = "id,town,__expected\nfirst,Oak,\nsecond,Elm,contains: Elm\n"


@pytest.fixture
def exported(cli):
    def exported(form="promptfoo"):
        result = cli(f"export s.toml --to {form} --output {form}.yaml")
        assert result.status == 0, result.err
        return yaml.safe_load(Path(f"{form}.yaml").read_text(encoding="utf-8"))

    return exported


def evaluate(cli, template="Write to {{town}}."):
    files = (write("c.csv", CASES), "--template", write("t.txt", template))
    cli("eval --rubric rubric.toml --session s.toml", *files)


def test_the_template_stays_a_prompt_and_shared_assertions_are_written_once(cli, exported):
    evaluate(cli)
    config = exported()
    assert json.loads(config["prompts"][0])[-1]["content"] == "Write to {{town}}."
    assert [test["vars"]["town"] for test in config["tests"]] == ["Oak", "Elm"]
    shared = [each["type"] for each in config["defaultTest"]["assert"]]
    assert shared == ["word-count", "llm-rubric", "llm-rubric"]
    own = [test.get("assert") for test in config["tests"]]
    assert own == [None, [{"type": "contains", "value": "Elm"}]]
    assert config["providers"][0]["config"]["showThinking"] is False


def test_a_pass_score_becomes_a_threshold_which_a_veto_stays_out_of(cli, exported):
    write("rubric.toml", f"pass_score = 5\n{RUBRIC}")
    evaluate(cli)
    veto, scored = exported()["defaultTest"]["assert"]
    assert (veto["type"], scored["threshold"], len(scored["assert"])) == ("word-count", 0.5, 2)


def test_an_export_can_be_imported_again(cli, exported):
    evaluate(cli)
    exported()
    files = from_promptfoo(Path("promptfoo.yaml")).files
    assert files["prompt-1.txt"] == "Write to {{town}}.\n"
    assert 'question = "Does it say sorry?"' in files["rubric.toml"]


def test_a_template_that_could_run_code_there_is_exported_as_its_text(cli, exported):
    evaluate(cli, "{% if env %}{{ env.HOME }}{% endif %}To {{town}}.")
    config = exported()
    assert "env" not in config["prompts"][0]
    assert config["tests"][0]["vars"]["user_prompt"] == "To Oak."


def test_ratings_alone_are_exported_with_their_answers(cli, exported):
    write("rated.csv", f'task,answer,human\nA,"{GOOD}",pass\nB,{BAD},fail\n')
    cli("calibrate rated.csv --rubric rubric.toml --session s.toml")
    rows = [(t["vars"]["task"], t["providerOutput"], t["metadata"]) for t in exported()["tests"]]
    assert rows == [("A", GOOD, {"human": 1}), ("B", BAD, {"human": 0})]


def test_the_critic_form_judges_as_we_do_and_never_passes_without_a_verdict(cli, server, exported):
    evaluate(cli)
    config = exported("promptfoo-critic")
    [assertion] = config["defaultTest"]["assert"]
    scope = {}
    exec(f"def judge(output, context):\n{textwrap.indent(assertion['value'], ' ')}", scope)

    def passes(draft):
        contexts = ({"config": assertion["config"], "test": test} for test in config["tests"])
        return [scope["judge"](draft, context)["pass"] for context in contexts]

    assert [passes(x) for x in (BAD, GOOD, f"{GOOD} Elm")] == [[0, 0], [1, 0], [1, 1]]
    server.critic = lambda seen: Reply(status=400)
    assert passes(f"{GOOD} Elm") == [False, False]
