import pytest

from playground.calibration.report import Report
from playground.tui.room import screen as room
from playground.web.server import serving
from tests.kit import BAD, GOOD, write
from tests.tui.driver import SMALL, WIDE, started
from tests.web.kit import post


async def opened(user, *where):
    write("answers.csv", f'task,answer\nRefuse.,"{GOOD}"\nRefuse.,{BAD}')
    await user.open("answers.csv")
    await user.do("Let a room rate")
    await user.press("enter", *where, "enter")
    return user.app.screen.address


async def vote(address):
    for name, values in {"Ann": "11", "Bo": "10", "Cy": "11", "Di": "10", "Ed": "11"}.items():
        await post(address, "join", name * 8, name=name)
        for n, value in enumerate(values):
            await post(
                address, "rate", name * 8, n=n, values={"pass": value}, note="Cold" * (value == "0")
            )


@pytest.mark.parametrize("size", [WIDE, SMALL])
async def test_a_room_rates_and_the_host_reveals(server, size):
    async with started(size=size) as user:
        address = await opened(user)
        await user.sees("0 raters", "█▀▀▀▀▀█", "http://127.0.0.1:")
        await vote(address)
        await user.sees("5 raters, 10 ratings", "Ann 2/2")
        await user.do("Where the room is split")
        await user.sees("Answer 2 of 2", BAD, "5 people rated")
        assert server.requests == []
        await user.do("Reveal, or go on")
        await user.sees("The room is split", "◀ critic", "Cold", "the word sorry")
        await user.press("escape")
        assert Report(user.session, user.app.screen.test).to_dict()["raters"]["n"] == 5
        with pytest.raises(Exception, match="onnect"):
            await post(address, "join")


async def test_a_page_that_is_open_to_the_network_says_that_it_is_unencrypted(monkeypatch):
    hosts = []
    monkeypatch.setattr(room, "serving", lambda r, host: hosts.append(host) or serving(r, port=0))
    async with started() as user:
        await opened(user, "down")
        await user.sees("is not encrypted")
    assert hosts == ["0.0.0.0"]


async def test_a_host_without_the_critic_is_asked_once_and_then_shows_the_votes():
    async with started("--rubric rubric.toml --critic local") as user:
        await vote(await opened(user))
        await user.do("Reveal, or go on")
        await user.do("Reveal, or go on")
        await user.sees("Download the critic?")
        await user.press("enter")
        await user.do("Reveal, or go on")
        await user.do("Reveal, or go on")
        await user.sees("The room is split", "No critic was asked", "That was the last answer")


async def test_the_reveal_gives_a_tables_own_judge(server):
    async with started() as user:
        write("judged.csv", f'answer,judge\n"{GOOD}",fail\n{BAD},pass')
        await user.open("judged.csv")
        await user.do("Let a room rate")
        await user.press("enter", "enter")
        await vote(user.app.screen.address)
        await user.do("Reveal, or go on")
        await user.do("Reveal, or go on")
        await user.sees("The table's own judge said: fail")
        assert server.requests == []


async def test_the_host_has_all_rate_all_pairs_and_makes_a_new_address():
    async with started() as user:
        write("pairs.csv", "answer_a,answer_b\n" + "".join(f"Yes {n},No {n}\n" for n in range(12)))
        await user.open("pairs.csv")
        await user.do("Let a room rate")
        await user.press("enter", "down", "enter", "enter")
        old = user.app.screen.address
        await user.do("Make a new address")
        address = user.app.screen.address
        assert (await post(old, "join")).status_code == 404
        assert "shared" not in (await post(address, "join", name="Ann")).json()
        await post(address, "rate", n=0, values={"pick": 1}, note="Shorter.")
        await user.do("Reveal, or go on")
        await user.do("Reveal, or go on")
        await user.sees("A: Yes 0", "B: No 0", "Which answer is better?")
        await user.press("escape")
        await user.sees("A person", "Shorter.")
