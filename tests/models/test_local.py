"""The local provider, on the real SmolLM2-135M. It judges at chance, so no test trusts it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import platformdirs
import pytest

from playground import load_rubric
from playground.cases.case import Case
from playground.engine.batches import run_batch
from playground.loop.author import write as write_draft
from playground.loop.from_user import paste_draft, set_case
from playground.loop.rounds import run_loop, run_of
from playground.models import compatible
from playground.models.local import llama
from playground.models.local.weights import Weights
from playground.session.records import Call
from tests.kit import BAD, judged, use, write
from tests.session.test_kills import children_of, wait_until_gone

TINY = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = os.environ.get("PLAYGROUND_CACHE") or platformdirs.user_cache_dir("critique-playground")
pytestmark = pytest.mark.xdist_group("local")


@pytest.fixture
async def tiny(engine, monkeypatch):
    monkeypatch.setenv("PLAYGROUND_CACHE", CACHE)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    # The runtime's threads spin while they wait for each other, which crawls beside other tests.
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    monkeypatch.setattr(compatible, "LOCAL_TEMPERATURE", 0)  # or each run tests other drafts
    engine.configure(author=TINY, critic=TINY)
    with monkeypatch.context() as patch:
        patch.setattr(llama, "MAX_TOKENS", 1)
        error = (await write_draft(engine, set_case(engine, Case(task="Hi.")))).error
    if "Could not fetch" in error or "runtime cannot load" in error:
        pytest.skip(error)
    return engine


async def test_the_whole_loop(tiny):
    """From a draft of ours, since so small a model may never end one, and that gets no verdict."""
    tiny.use_rubric(load_rubric("support-reply"))
    task = set_case(tiny, Case(task="Say hello to Sam."))
    start = paste_draft(tiny, task, "Hello, Sam. It is good to see you.")
    run = run_of(tiny, await run_loop(tiny, task, start, revisions=1, hint="Be brief."))
    first, second = run.rounds
    assert {0.5 <= c["probability"] <= 1 for c in first.verdict.to_dict()["criteria"]} == {True}
    assert second.draft.strip()
    assert run.error is None if second.verdict else "cut off" in run.error
    assert {call.cost for call in tiny.session.all(Call)} == {0}


async def test_a_draft_that_runs_into_the_limit_is_kept_and_not_judged(tiny, monkeypatch):
    monkeypatch.setattr(llama, "MAX_TOKENS", 3)
    run = run_of(
        tiny, await run_loop(tiny, set_case(tiny, Case(task="Write a long story about a fox.")))
    )
    (only,) = run.rounds
    assert (bool(only.draft.strip()), only.verdict, run.passed) == (True, None, None)
    assert "cut off" in run.error


async def test_grounding_a_grade_and_the_prefix_cache(tiny):
    scale = '[scale]\n1 = "Poor"\n2 = "Fine"'
    use(tiny, f'grounded = true\ncriteria = ["Is it kind?", "Is it short?"]\n{scale}')
    found = await judged(tiny, "It is open. Parking is free.", context="It is open.", advice=False)
    assert (len(found.claims), found.grade in (1, 2)) == (2, True)
    second = tiny.session.get(Call, found.critique.calls[1])
    assert second.cached_tokens > 0.9 * second.input_tokens


async def test_calls_in_quick_succession_need_no_retry(tiny):
    warming_up = len(tiny.session.all(Call))
    for n in range(12):
        await judged(tiny, f"Sorry, {n} times.", advice=False)
    assert [call.error for call in tiny.session.all(Call)[warming_up:]] == [""] * 24


async def test_a_prefilled_fence_gives_bare_code(tiny):
    tiny.configure(prefill="```python")
    draft = await write_draft(
        tiny, set_case(tiny, Case(task="Write a Python function that adds two numbers."))
    )
    assert (draft.ending, "```" in draft.text, "def " in draft.text) == ("complete", False, True)


async def test_a_prompt_that_is_too_long_is_refused_by_name(tiny):
    draft = await write_draft(tiny, set_case(tiny, Case(task="Sum up.", context="word " * 9000)))
    assert f"too long for {TINY}" in draft.error


async def test_a_dead_process_is_reported_and_restarted(tiny):
    os.kill((await tiny.pool.get(TINY))._child.pid, signal.SIGKILL)
    assert (await judged(tiny, "Another.")).error is None
    assert any("process died" in call.error for call in tiny.session.all(Call))


async def test_the_server_is_on_loopback_and_wants_its_key(tiny):
    url = (await tiny.pool.get(TINY))._client._server.url
    assert url.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{url}/chat/completions", json.dumps({"messages": []}).encode())


async def test_a_killed_parent_takes_the_model_along_and_needed_no_network(tiny, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    write("cases.csv", "task\n" + "".join(f"Count to {n}.\n" for n in range(50)))
    line = f"-m playground eval cases.csv --rubric rubric.toml --author {TINY} --session k.toml"
    with subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.DEVNULL) as parent:
        while not (Path("k.toml").exists() and "reply =" in Path("k.toml").read_text()):
            assert parent.poll() is None
        children = children_of(parent.pid)
        parent.kill()
    assert children
    assert all(map(wait_until_gone, children))


async def test_a_failed_download_leaves_no_model_file(engine, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", "empty")
    error = (await judged(engine, BAD, critic=TINY)).error
    if "runtime cannot load" in error:
        pytest.skip(error)
    assert "check the name, the network" in error
    assert Weights.named(TINY).needs_download


async def test_without_the_runtime_one_sentence_says_what_to_install(engine, monkeypatch, tmp_path):
    write("xllamacpp.py", "raise ImportError('libgomp.so.1')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "runtime cannot load: install" in (await judged(engine, BAD, critic=TINY)).error
    assert (await judged(engine, BAD)).passed is False


@pytest.mark.parametrize(
    ("name", "repo", "file"),
    [
        ("local:a/b", "a/b", ""),
        ("local:a/b:q/c.gguf", "a/b", "q/c.gguf"),
        ("local:models/c.gguf", "", "models/c.gguf"),
        ("local:C:\\c.gguf", "", "C:\\c.gguf"),
    ],
)
def test_what_a_local_name_means(name, repo, file):
    assert Weights.named(name) == Weights(repo, file)


@pytest.mark.parametrize(
    ("models", "order"),
    [
        (("local", TINY), "aabb"),
        (("local", "claude-haiku-5-5"), "abab"),
        (("local:google/flan-t5-small",), "abab"),
    ],
)
async def test_a_batch_on_local_models_alone_finishes_an_item_before_the_next(
    engine, models, order
):
    steps = []

    async def work(item):
        steps.append(item)
        await asyncio.sleep(0)
        steps.append(item)

    await run_batch(engine, "ab", work, *models)
    assert "".join(steps) == order
