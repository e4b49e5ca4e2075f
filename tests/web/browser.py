"""Drives the page in Chromium.

Set SCREENSHOTS to a folder to keep pictures of it, and AXE to a copy of axe-core's axe.min.js to
check that it is accessible.
"""

import contextlib
import os
import shutil
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=20_000)


@contextlib.asynccontextmanager
async def browsing(address, **device):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)
        tab, loaded, errors = await (await browser.new_context(**device)).new_page(), [], []
        tab.on("request", lambda request: loaded.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        await tab.goto(address)
        yield tab
        assert all(url.split("/")[2] == address.split("/")[2] for url in loaded) and not errors
        await browser.close()


async def another_device(tab, address, **device):
    other = await tab.context.browser.new_page(**device)
    await other.goto(address)
    return other


def button(tab, name):
    return tab.get_by_role("button", name=name)


async def join(tab, name="Ann"):
    await tab.get_by_label("Your name").fill(name)
    await button(tab, "Start").click()
    await expect(tab.locator("#place")).to_be_visible()


async def at(tab, place):
    """Waits until that answer is shown, and takes a choice."""
    await expect(tab.locator("#place")).to_contain_text(f" {place} of")
    await expect(tab.locator(".choices button").first).to_have_attribute("aria-disabled", "false")


async def says(tab, words):
    await expect(tab.get_by_role("status")).to_contain_text(words)
    await expect(tab.get_by_role("status")).to_be_in_viewport()


async def looks_whole(tab, name):
    assert await tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
    if folder := os.environ.get("SCREENSHOTS"):
        await tab.screenshot(path=f"{folder}/{name}.png")
    if axe := os.environ.get("AXE"):
        await tab.evaluate(Path(axe).read_text())
        found = (await tab.evaluate("axe.run()"))["violations"]
        assert not [(each["id"], each["impact"], each["nodes"][0]["html"]) for each in found]
