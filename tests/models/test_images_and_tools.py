"""What the models get of a conversation's images and tool calls."""

import json
from pathlib import Path

import pytest

from playground.engine import provider_batches
from tests.kit import BOTH_SDKS, GOOD, write, write_rows
from tests.server import verdict

DATA = "iVBORw0K" * 60
IMAGE = f"data:image/png;base64,{DATA}"
CLAUDE, OPENAI = BOTH_SDKS
R = "--rubric rubric.toml"


def picture(url=IMAGE):
    parts = [{"type": "text", "text": "See:"}, {"type": "image_url", "image_url": {"url": url}}]
    asked = [{"role": "user", "content": parts}, {"role": "assistant", "content": GOOD}]
    return write_rows("a.jsonl", [{"messages": asked}])


def history(arguments='{"order": 7}', answered=True, id="a"):
    call = {"id": id, "type": "function", "function": {"name": "find", "arguments": arguments}}
    result = {"role": "tool", "tool_call_id": id, "content": "No such order", "is_error": True}
    turns = [{"role": "user", "content": "Where?"}, {"role": "assistant", "tool_calls": [call]}]
    turns += [result] * answered + [{"role": "user", "content": "Well?"}]
    return write_rows("a.jsonl", [{"messages": turns}])


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_author_and_critic_get_an_image_that_is_stored_once(cli, server, model):
    server.drafts(GOOD)
    ran = cli(f"eval {picture()} {R} --author {model} --critic {model} --session s.toml")
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
    block = block if model == CLAUDE else {"type": "image_url", "image_url": {"url": IMAGE}}
    assert [block in seen.body["messages"][-1]["content"] for seen in server.requests] == [True] * 2
    assert (ran.status, Path("s.toml").read_text().count(DATA)) == (0, 1)


@pytest.mark.parametrize("model", BOTH_SDKS)
def test_a_batch_carries_the_image(cli, server, model, monkeypatch):
    monkeypatch.setattr(provider_batches, "GATHER", 0.02)
    monkeypatch.setattr(provider_batches, "FIRST_POLL", 0.005)
    seen = []
    server.critic = lambda asked: seen.append(DATA in json.dumps(asked.body)) or verdict(asked)
    assert cli(f"score {picture()} {R} --critic {model} --batch").status == 0
    assert len(server.batches.made) == 1
    assert seen == [True]


@pytest.mark.parametrize("command", ["score --critic ollama:a", "eval --author ollama:a"])
def test_a_model_that_cannot_see_gives_no_verdict(cli, server, command):
    ran = cli(f"{command} {picture()} {R} --json")
    assert (ran.status, server.requests) == (3, [])
    assert "not known to take images" in ran.out


def test_an_endpoint_gets_an_images_data_but_never_its_address(cli, server):
    write("config.toml", f'[endpoints.lab]\nbase_url = "{server.url}/v1"\nimages = true')
    assert cli(f"score {picture(f'{server.url}/a.png')} {R} --critic lab:a").status == 3
    assert not server.requests
    assert cli(f"score {picture()} {R} --critic lab:a").status == 0


def test_a_judge_prompt_is_asked_again_for_another_image(cli, server):
    own = 'prompt = "Is {{answer}} good?"\nyes_pattern = "^yes"\nno_pattern = "^no"'
    write("rubric.toml", f'[[criteria]]\nquestion = "Good?"\n{own}')
    for url in (IMAGE, IMAGE, f"{IMAGE}AAAA"):
        cli(f"score {picture(url)} {R} --session s.toml")
    assert [DATA in json.dumps(seen.body) for seen in server.requests] == [True, True]


def test_claude_gets_tool_history_in_its_own_form(cli, server):
    cli(f"eval {history(id='not valid!')} {R} --author {CLAUDE}")
    body = server.requests[0].body
    use = {"type": "tool_use", "id": "call_1", "name": "find", "input": {"order": 7}}
    result = {"type": "tool_result", "tool_use_id": "call_1", "content": "No such order"}
    assert [turn["content"] for turn in body["messages"][1:]] == [
        [use],
        [result | {"is_error": True}, {"type": "text", "text": "Well?"}],
    ]
    assert (body["tools"][0]["name"], body["tool_choice"]) == ("find", {"type": "none"})


def test_openai_gets_tool_history_in_its_own_form(cli, server):
    cli(f"eval {history()} {R} --author {OPENAI}")
    _, called, result, _ = server.requests[0].body["messages"]
    assert called["tool_calls"][0]["function"] == {"name": "find", "arguments": '{"order": 7}'}
    assert result == {
        "role": "tool",
        "tool_call_id": "a",
        "content": "[The call failed] No such order",
    }


@pytest.mark.parametrize(
    ("author", "how"),
    [("ollama:a", {}), (CLAUDE, {"arguments": "7"}), (OPENAI, {"answered": False})],
)
def test_history_that_a_provider_would_refuse_goes_as_text(cli, server, author, how):
    cli(f"eval {history(**how)} {R} --author {author}")
    assert server.requests[0].turns[1][1].startswith("[Tool call 1: find(")
