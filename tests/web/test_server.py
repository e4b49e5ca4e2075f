import signal
import subprocess
import sys
from functools import partial

import httpx2
import pytest

from playground import BadInput, load_session
from playground.session import file
from playground.session.records import Label
from playground.web import server as web
from tests.kit import BAD, full_disk, write
from tests.web.kit import answers, page, post


async def test_a_rating_is_on_disk_before_it_is_confirmed_and_is_never_doubled(engine, server):
    async with page(engine) as address:
        assert address.startswith("http://127.0.0.1:") and len(address.split("/")[3]) >= 22
        await post(address, "join", name="Ann")
        for _ in range(2):
            reply = await post(address, "rate", n=1, values={"pass": 0}, note="Cold.")
            (label,) = given(load_session("session.toml"))
        assert (reply.json()["done"], label.rater, label.value, label.note) == (
            [1],
            "Ann",
            0,
            "Cold.",
        )
    async with page(engine) as again:
        assert again.split("/")[3] == address.split("/")[3]
        assert (await post(again, "join")).json() == {"name": "Ann", "total": 3, "done": [1]}
    assert server.requests == []


async def test_a_rating_that_cannot_be_saved_is_not_confirmed(engine, monkeypatch):
    async with page(engine) as address:
        await post(address, "join", name="Ann")
        with monkeypatch.context() as patch:
            patch.setattr(file, "append_to_file", full_disk)
            reply = await post(address, "rate", n=0, values={"pass": 1})
        assert reply.status_code == 503 and "session.toml" not in reply.text
        assert (await post(address, "rate", n=0, values={"pass": 1})).status_code == 200
        assert len(given(load_session("session.toml"))) == 1


async def test_a_rater_sees_only_the_answer_and_their_own_rating(engine):
    async with page(engine) as address:
        assert (await post(address, "item")).status_code == 400
        await post(address, "join", name="Ann")
        await post(address, "rate", n=0, values={"pass": 1}, note="Mine.")
        assert "has that name" in (await post(address, "join", "another-key", name=" ANN")).text
        await post(address, "join", "another-key", name="Bo")
        item = await post(address, "item", "another-key")
        assert (item.json()["values"], item.json()["note"]) == ({}, "")
        assert not any(word in item.text for word in ("Secret", "Earlier", "Mine", "Ann"))
        assert (await post(address, "item", n=1)).json()["answers"][0][0]["text"] == BAD


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"n": 3, "values": {"pass": 1}}, 400),
        ({"n": -1, "values": {"pass": 1}}, 400),
        ({"values": {"pass": 7}}, 400),
        ({"values": {"c1": 1}}, 400),
        ({"values": {"pass": 1}, "rater": "Bo"}, 400),
        ({"values": {"pass": 1}, "note": "x" * 3000}, 400),
        ({"values": {"pass": 1}, "note": "x" * 40_000}, 413),
    ],
)
async def test_a_wrong_rating_is_refused(engine, body, status):
    async with page(engine) as address:
        await post(address, "join", name="Ann")
        assert (await post(address, "rate", **body)).status_code == status
    assert given(engine.session) == []


async def test_only_the_pages_own_files_are_served_and_the_rate_is_limited(engine, monkeypatch):
    monkeypatch.setattr(web, "FOR_A_RATER", (0, 3))
    async with page(engine) as address, httpx2.AsyncClient(trust_env=False) as client:
        home = await client.get(address)
        assert "default-src 'none'" in home.headers["content-security-policy"]
        for wrong in (f"{address}room.py", f"{address}%2e%2e/api.py", f"{address[:-2]}é/"):
            assert (await client.get(wrong)).status_code == 404
        await post(address, "join", name="Ann")
        assert [(await post(address, "item")).status_code for _ in range(4)] == [200] * 3 + [429]


async def test_a_port_that_is_taken_is_named(engine):
    async with page(engine) as address:
        with pytest.raises(BadInput, match="Cannot listen"):
            async with page(engine, port=httpx2.URL(address).port):
                pass


def test_the_command_prints_its_address_and_its_ratings_feed_a_calibration(cli, heard):
    line = f"-m playground rate {answers()} --rubric rubric.toml --session s.toml --port 0"
    with subprocess.Popen(
        [sys.executable, *line.split()], stdout=subprocess.PIPE, text=True
    ) as host:
        address = host.stdout.readline().strip()
        for name, values in {"Ann": "10", "Bo": "10", "Cy": "01"}.items():
            send = partial(httpx2.post, trust_env=False, verify=False)
            send(f"{address}join", json={"key": name * 8, "name": name})
            for n, value in enumerate(values):
                send(f"{address}rate", json={"key": name * 8, "n": n, "values": {"pass": value}})
        host.send_signal(signal.SIGINT)
    assert host.returncode == 0
    for files in ("s.toml", "s.toml --session s.toml", "answers.jsonl --session s.toml"):
        found = cli(f"calibrate {files} --json --critic claude-a").json
        assert (found["n"], found["exact"], found["raters"]["n"]) == (2, 1, 3)


def given(session):
    """The labels that were given on the page."""
    return [label for label in session.all(Label) if not label.imported]


def test_the_command_keeps_its_address_and_shares_the_work_unless_told_otherwise(heard):
    write("many.csv", "\n".join(["answer", *(f"Answer {n}" for n in range(12))]))
    line, seen = "-m playground rate many.csv --session s.toml --port 0", []
    for flags in ("", "--everyone", "--new-address"):
        words = [sys.executable, *f"{line} {flags}".split()]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as host:
            address, ann = host.stdout.readline().strip(), {"key": "a-long-key", "name": "Ann"}
            reply = httpx2.post(f"{address}join", json=ann, trust_env=False, verify=False)
            host.send_signal(signal.SIGINT)
        seen.append((address.split("/")[3], "shared" in reply.json()))
    secrets, shared = zip(*seen, strict=True)
    assert secrets[0] == secrets[1] != secrets[2] and shared == (True, False, True)
