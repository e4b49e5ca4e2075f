import json
import tomllib
from pathlib import Path

import pytest
import yaml

from playground.errors import BadInput
from playground.exchange.from_promptfoo import from_promptfoo
from tests.kit import write

POLITE = {"type": "icontains", "value": "sorry"}
SECRET = "planted-secret"


def imported(files=None, **config):
    config = {"prompts": ["Answer {{question}}"], "tests": [{"vars": {"question": "A"}}]} | config
    for name, text in {"config.yaml": yaml.safe_dump(config), **(files or {})}.items():
        Path("project", name).parent.mkdir(parents=True, exist_ok=True)
        write(f"project/{name}", text)
    return from_promptfoo(Path("project/config.yaml"))


def cases_of(result):
    return [json.loads(line) for line in result.files["cases.jsonl"].splitlines()]


def evaluated(cli, result):
    for name, text in result.files.items():
        write(name, text)
    flags = [f"--{flag}={value}" for flag, value in result.runs[0].items()]
    done = cli("eval cases.jsonl --rubric rubric.toml --json --no-save", *flags)
    assert done.out, done.err
    return [case["verdict"]["pass"] for case in done.json["cases"]]


def test_shared_assertions_become_the_rubric_and_the_others_stay_with_their_case(cli, server):
    own = [{"type": "llm-rubric", "value": "Offers {{gift}}"}]
    result = imported(
        description="Refunds",
        defaultTest={"assert": [{"$ref": "#/assertionTemplates/polite"}], "vars": {"gift": "cash"}},
        assertionTemplates={"polite": POLITE},
        tests=[
            {"description": "Plain", "vars": {"question": "A"}},
            {"vars": {"question": "B"}, "assert": own},
            {"vars": {"question": "C", "gift": "credit"}, "assert": own},
        ],
    )
    assert tomllib.loads(result.files["rubric.toml"]) == {
        "name": "Refunds",
        "checks": [{"type": "contains", "value": "sorry"}],
    }
    assert [case["id"] for case in cases_of(result)] == ["Plain", "test 2", "test 3"]
    server.drafts("Sorry, take credit.")
    assert evaluated(cli, result) == [True, False, True]
    assert {seen.prompt for seen in server.calls("author")} == {f"Answer {x}" for x in "ABC"}


def test_each_prompt_runs_with_each_provider():
    result = imported(
        {"two.txt": "One {{question}}\n---\nTwo {{question}}\n"},
        prompts=["file://two.txt"],
        providers=["openai:chat:gpt-5-mini", {"id": "anthropic:messages:claude-haiku-5-5"}],
        defaultTest={"options": {"provider": "ollama:chat:qwen3:4b"}},
    )
    assert result.files["prompt-2.txt"] == "Two {{question}}\n"
    assert result.runs == [
        {"template": f"prompt-{n}.txt", "author": author, "critic": "ollama:qwen3:4b"}
        for n in (1, 2)
        for author in ("openai:gpt-5-mini", "claude-haiku-5-5")
    ]


def test_a_chat_is_sent_turn_by_turn(cli, server):
    turns = [
        ("system", "Serve {{town}}."),
        ("user", "Hi"),
        ("assistant", "Yes?"),
        ("user", "{{q}}"),
    ]
    chat = json.dumps([{"role": role, "content": text} for role, text in turns])
    test = {"vars": {"town": "Oak", "q": 'A "quote"'}, "assert": [POLITE]}
    evaluated(cli, imported({"chat.json": chat}, prompts=["file://chat.json"], tests=[test]))
    sent = [("system", "Serve Oak."), *turns[1:3], ("user", 'A "quote"')]
    assert server.calls("author")[0].turns == sent


def test_tests_come_from_files_and_a_list_makes_a_case_for_each_item():
    files = {
        "a.csv": "question,__expected,__description\nA,contains: x,First\n",
        "more/b.yaml": "- vars: {question: [B, C]}",
        "c.json": '[{"vars": {"question": "file://d.txt"}}]',
        "d.txt": "D\n",
    }
    cases = cases_of(imported(files, tests=["file://a.csv", "file://more/*.yaml", "c.json"]))
    assert [case["question"] for case in cases] == list("ABCD")
    assert (cases[0]["id"], cases[0]["checks"][0]["value"]) == ("First", "x")


def test_a_variable_with_one_of_our_names_keeps_its_meaning(cli, server):
    test = {"vars": {"format": "a poem", "id": 7, "Name": "Ann", "name": "Bo"}, "assert": [POLITE]}
    evaluated(cli, imported(prompts=["{{format}} {{id}} {{Name|upper}} {{name}}"], tests=[test]))
    assert server.calls("author")[0].prompt == "a poem 7 ANN Bo"


def test_a_test_that_cannot_be_read_does_not_take_its_neighbours_with_it():
    tests = "- vars: file://missing.yaml\n- vars: {question: B}"
    result = imported({"t.yaml": tests}, tests="file://t.yaml")
    assert [case["question"] for case in cases_of(result)] == ["B"]
    assert "no file missing.yaml" in " ".join(result.left_out)


@pytest.mark.parametrize(
    "name", ["../out.yaml", "{here}/out.yaml", "link.yaml", "up/out.yaml", "l*.yaml", ".env"]
)
def test_no_file_outside_the_folder_or_hidden_is_read(tmp_path, name):
    write("out.yaml", f"vars: {{question: {SECRET}}}")
    Path("project").mkdir()
    Path("project/link.yaml").symlink_to(tmp_path / "out.yaml")
    Path("project/up").symlink_to(tmp_path)
    file = f"file://{name.format(here=tmp_path)}"
    own = [{"type": "contains", "value": file}, {"$ref": file}, file]
    result = imported(
        {".env": f"vars: {{question: {SECRET}}}"},
        prompts=["{{question}}", file, json.dumps([{"role": "user", "content": file}])],
        providers=[file],
        defaultTest=file,
        tests=[file, {"vars": file}, {"vars": {"question": file}}, {"assert": own}],
    )
    assert SECRET not in repr(result)
    assert len(cases_of(result)) == 1
    assert any("outside the config's folder" in x or "hidden" in x for x in result.left_out)


def test_a_config_chooses_no_address_and_no_key(server):
    result = imported(
        env={"OPENAI_BASE_URL": server.url},
        prompts=["{{question}} {{env.OPENAI_API_KEY}}"],
        providers=[
            {"id": "openai:chat:a", "config": {"apiBaseUrl": server.url}},
            {"id": "openai:chat:b", "config": {"apiKeyEnvar": "LAB_API_KEY", "apiKey": SECRET}},
            f"{server.url}/?key={SECRET}",
            "local:weights",
        ],
    )
    assert [run["author"] for run in result.runs] == ["openai:b"]
    assert server.url not in repr(result)
    assert "planted" not in repr(result)
    for named in ("`env`", "env.OPENAI_API_KEY", "openai:chat:a", "`apiKeyEnvar`", "local:weights"):
        assert named in " ".join(result.left_out)


def test_code_and_whatever_else_is_not_used_is_named():
    test = {
        "vars": {"question": "{{ other | upper }}"},
        "assert": [
            {"type": "python", "value": "file://a.py"},
            {"type": "javascript", "value": "1"},
        ],
        "options": {"transform": "output.trim()"},
        "metadata": {"a": 1},
    }
    prompts = ["{{question}}", "file://a.py:make"]
    result = imported({"a.py": "open('ran', 'w')"}, prompts=prompts, tests=[test], sharing=True)
    for named in ("python", "javascript", "a.py:make", "transform", "metadata", "sharing", "upper"):
        assert named in " ".join(result.left_out)
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- a list", "not a promptfoo config"),
        ("prompts: [", "line"),
        ("tests: file://missing.csv", "no test that can be read"),
        ("tests: [{$ref: '#/tests'}]", "circular"),
        (f"tests: [vars: { {name: list('abcdefghi') for name in 'abcdefghi'} }]", "over the limit"),
    ],
)
def test_a_config_that_cannot_be_used_is_refused(text, said):
    with pytest.raises(BadInput, match=said):
        from_promptfoo(Path(write("config.yaml", text)))
