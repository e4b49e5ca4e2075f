"""In a real browser, no rating is lost, doubled or given under another's name."""

import asyncio
from pathlib import Path

from playwright.async_api import expect

from playground.engine.opening import open_session
from playground.session.records import Label
from tests.web.browser import (
    PHONE,
    another_device,
    at,
    browsing,
    button,
    join,
    looks_whole,
    needs_chromium,
    says,
)
from tests.web.kit import given, page

pytestmark = needs_chromium


def raters(engine):
    return [label.rater for label in engine.session.all(Label) if not label.imported]


async def test_a_lost_connection_is_in_view_and_a_reload_loses_and_doubles_nothing(engine):
    rows = [{"answer": "A long answer.\n\n" * 80}, {"answer": "Short."}]
    async with page(engine, rows=rows) as address, browsing(address, **PHONE) as tab:
        await join(tab)
        await tab.get_by_label("Note").fill("Kind.")
        await tab.route("**/rate", lambda route: route.abort())
        await tab.evaluate("scrollTo(0, 1500)")
        await expect(button(tab, "Pass")).to_be_in_viewport()
        await button(tab, "Pass").tap()
        await says(tab, "No connection")
        await looks_whole(tab, "offline")
        await tab.reload()
        await tab.unroute("**/rate")
        await at(tab, 2)
        await button(tab, "Back").tap()
        await expect(tab.get_by_role("button", pressed=True)).to_contain_text("Pass")
        await expect(tab.get_by_label("Note")).to_have_value("Kind.")
    assert given(engine) == [("pass", 1, "Kind.")]


async def test_a_rating_arrives_after_a_restart_and_also_at_a_new_address(engine):
    first = page(engine)
    async with browsing(address := await first.__aenter__()) as tab:
        await join(tab)
        await first.__aexit__(None, None, None)
        await engine.close()
        await button(tab, "Pass").click()
        await says(tab, "No connection")
        engine = open_session(Path("session.toml"), None)
        async with page(engine) as again:
            assert again == address
            await at(tab, 2)
        await button(tab, "Fail").click()
        async with page(engine, renew=True) as new:
            await says(tab, "not in use")
            await tab.reload()
            await expect(tab.get_by_role("heading")).to_have_text("This address is not in use")
            await looks_whole(tab, "gone")
            await tab.goto(new)
            await at(tab, 3)
    await engine.close()
    assert given(engine) == [("pass", 1, ""), ("pass", 0, "")]
    assert not any(a.split("/")[3] in Path("session.toml").read_text() for a in (address, new))


async def test_a_key_answers_the_marked_question_and_the_mark_moves(engine):
    async with page(engine, "criteria") as address, browsing(address) as tab:
        await expect(tab.get_by_label("Your name")).to_be_focused()
        await tab.keyboard.type("<b>Bo</b>\n")
        await at(tab, 1)
        await expect(tab.locator("#rater")).to_have_text("<b>Bo</b>")
        for key, marked in [
            ("y", "credit"),
            ("n", "credit"),
            ("y", "credit"),
            ("ArrowUp", "sorry"),
        ]:
            await tab.keyboard.press(key)
            await expect(tab.locator("[aria-current]")).to_contain_text(marked)
            await says(tab, "Saved")
        await tab.keyboard.type("nwCurt.")
        await tab.keyboard.press("Escape")
        await tab.keyboard.press("ArrowRight")
        await at(tab, 2)
    assert given(engine)[:3] == [("c1", 1, ""), ("c2", 0, ""), ("c2", 1, "")]
    assert given(engine)[-2:] == [("c1", 0, "Curt."), ("c2", 1, "Curt.")]


async def test_a_note_with_no_choice_is_kept_and_the_overview_leads_back(engine):
    async with page(engine) as address, browsing(address, **PHONE) as tab:
        await join(tab)
        await tab.get_by_label("Note").fill("Ask legal.")
        await button(tab, "Next").tap()
        await at(tab, 2)
        await button(tab, "Can’t tell").tap()
        await at(tab, 3)
        await button(tab, "Overview").tap()
        await expect(tab.locator(".state")).to_have_text(["Begun", "Can’t tell", "To do"])
        await looks_whole(tab, "overview")
        await button(tab, "Next unrated").tap()
        await at(tab, 1)
        await expect(tab.get_by_label("Note")).to_have_value("Ask legal.")
    assert given(engine) == [("pass", None, "Ask legal."), ("pass", None, "")]


async def test_a_slow_double_tap_is_one_rating_and_the_last_of_many_changes_stands(engine):
    async with page(engine) as address, browsing(address, **PHONE) as tab:
        await join(tab)
        # The second tap comes as soon as the next answer does, however busy the machine is.
        await tab.evaluate("""new MutationObserver((_, watch) => {
            watch.disconnect();
            setTimeout(() => document.querySelector(".choices button").click(), 300);
        }).observe(document.getElementById("place"), {childList: true})""")
        await button(tab, "Pass").tap()
        await at(tab, 2)
        assert given(engine) == [("pass", 1, "")]
        await button(tab, "Back").tap()
        await at(tab, 1)
        for n, key in enumerate("fp" * 12 + "f", 2):
            await tab.keyboard.press(key)
            async with asyncio.timeout(20):
                while len(given(engine)) < n:
                    await asyncio.sleep(0.01)
        await says(tab, "Saved")
    assert given(engine)[-1] == ("pass", 0, "")


async def test_one_person_on_three_devices_and_two_people_on_one(engine):
    name = "علی\u200cرضا"
    async with page(engine) as address, browsing(address, **PHONE) as phone:
        await expect(phone.get_by_label("Your name")).to_be_visible()
        await looks_whole(phone, "join")
        await join(phone, name)
        await button(phone, "Pass").tap()
        await at(phone, 2)
        await button(phone, "Overview").tap()
        await phone.get_by_text("Go on at another device").tap()
        link = await phone.get_by_label("Your personal link").input_value()
        laptop = await another_device(phone, link)
        await at(laptop, 2)
        assert laptop.url == address
        await button(laptop, "Fail").click()
        await at(laptop, 3)

        await button(phone, "Not you?").tap()
        await looks_whole(phone, "leaving")
        code = await phone.locator("#leaving code").inner_text()
        await button(phone, "Start as someone else").tap()
        await phone.get_by_label("Your name").fill(name.replace("\u200c", ""))
        await button(phone, "Start").tap()
        await says(phone, "Someone has that name")
        await join(phone, "Bo")
        await button(phone, "Fail").tap()
        await at(phone, 2)

        tablet = await another_device(phone, address)
        await tablet.get_by_text("I began on another device").click()
        await tablet.get_by_label("Your code").fill("not-her-code")
        await button(tablet, "Go on").click()
        await says(tablet, "Nobody here has that code")
        await tablet.get_by_label("Your code").fill(code.upper().replace("-", " "))
        await button(tablet, "Go on").click()
        await at(tablet, 3)
    assert raters(engine) == [name, name, "Bo"] and code not in Path("session.toml").read_text()
