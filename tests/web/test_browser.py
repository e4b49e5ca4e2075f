"""The page in a real browser. Set SCREENSHOTS to a folder to keep pictures of it."""

import contextlib
import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from playground.session.records import Label
from tests.web.kit import page

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PHONE = {"viewport": {"width": 375, "height": 720}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=30_000)


@contextlib.asynccontextmanager
async def browsing(address, **device):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        tab, loaded = await (await browser.new_context(**device)).new_page(), []
        tab.on("request", lambda request: loaded.append(request.url))
        await tab.goto(address)
        yield tab
        assert all(url.startswith(address) for url in loaded)
        await browser.close()


async def looks_whole(tab, name):
    assert await tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        await tab.screenshot(path=f"{folder}/{name}.png")


def given(engine):
    return [
        (label.about, label.value, label.note)
        for label in engine.session.all(Label)
        if not label.imported
    ]


async def test_on_a_phone_a_lost_connection_and_a_reload_lose_and_double_nothing(engine):
    async with page(engine) as address, browsing(address, **PHONE) as tab:
        await tab.get_by_label("Your name").fill("Ann")
        await looks_whole(tab, "phone-join")
        await tab.get_by_text("Start").tap()
        await expect(tab.locator(".part.user")).to_have_count(2)
        await expect(tab.get_by_role("button", name="Pass")).to_be_in_viewport()
        await looks_whole(tab, "phone")
        await tab.get_by_label("Note").fill("Kind.")
        await tab.route("**/rate", lambda route: route.abort())
        await tab.get_by_role("button", name="Pass").tap()
        await expect(tab.get_by_role("status")).to_contain_text("No connection")
        await tab.reload()
        await tab.unroute("**/rate")
        await expect(tab.locator("#place")).to_have_text("Ann · 2 of 3")
        await tab.get_by_text("Back").tap()
        await expect(tab.get_by_role("button", pressed=True)).to_contain_text("Pass")
        await expect(tab.get_by_label("Note")).to_have_value("Kind.")
    assert given(engine) == [("pass", 1, "Kind.")]


async def test_by_keyboard_in_the_dark_each_criterion_is_rated_and_text_stays_text(engine):
    async with page(engine, "criteria") as address, browsing(address, color_scheme="dark") as tab:
        await expect(tab.get_by_label("Your name")).to_be_focused()
        await tab.keyboard.type("<b>Bo</b>\n")
        for n in (1, 2, 3):
            await expect(tab.locator("#place")).to_have_text(f"<b>Bo</b> · {n} of 3")
            await expect(tab.locator("img, b")).to_have_count(0)
            await tab.keyboard.press("y")
            await expect(tab.get_by_role("button", pressed=True)).to_have_count(1)
            await looks_whole(tab, f"laptop-{n}")
            await tab.keyboard.press("n")
        await expect(tab.locator("#thanks")).to_contain_text("You rated 3 of 3")
    assert given(engine) == [("c1", 1, ""), ("c2", 0, "")] * 3
