"""In a real browser, a rater can read what they rate."""

import pytest
from playwright.async_api import expect

from playground.rubric.rubric import parse_rubric
from tests.kit import RUBRIC
from tests.web.browser import PHONE, at, browsing, button, join, looks_whole, needs_chromium
from tests.web.kit import MARKUP, given, many, page

pytestmark = needs_chromium
DOT = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
ANSWER = f"""\
## Your options

Sorry, the **30 days** have passed. See [our terms](/terms).

| Option | Worth | Arrives | Conditions | Department |
|---|--:|---|---|---|
| Store credit | €80 | Today | None | Accounts |
| Repair | €0 | Two weeks | Receipt | Workshop |

```python
refund(order="A-1042", amount=80, currency="EUR", reason="outside the return window")
```

- این پاسخ درباره Headphones است.

![chart](/chart.png) {MARKUP}
"""
IMAGES = [{"type": "image_url", "image_url": {"url": url}} for url in (DOT, "/photo.png")]
CALL = {"id": "1", "function": {"name": "find_order", "arguments": '{"id": "A-1042"}'}}
CHAT = [
    {"role": "user", "content": [{"type": "text", "text": "These broke. A refund?"}, *IMAGES]},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Bought 45 days ago."},
    {"role": "assistant", "content": ANSWER},
]


@pytest.mark.parametrize(("how", "device"), [("pass", PHONE), ("criteria", {})])
async def test_markdown_tools_images_and_guidance_are_shown_and_tags_stay_text(engine, how, device):
    engine.use_rubric(parse_rubric(f'{RUBRIC}guidance = "A voucher counts as credit."'))
    rows = [{"messages": CHAT}]
    async with page(engine, how, rows=rows) as address, browsing(address, **device) as tab:
        await join(tab)
        await expect(tab.get_by_role("cell", name="Store credit")).to_be_visible()
        await expect(tab.locator("pre")).to_contain_text("refund(order=")
        await expect(tab.locator("ul:dir(rtl)")).to_have_count(1)
        await expect(tab.locator(".answer")).to_contain_text("<img src=x onerror=alert(1)>")
        await expect(tab.get_by_text("A voucher counts")).to_be_visible()
        await expect(tab.locator("img, a")).to_have_js_property("naturalWidth", 1)
        for scheme in ("light", "dark"):
            await tab.emulate_media(color_scheme=scheme)
            await looks_whole(tab, f"{how}-{scheme}")
        await expect(tab.get_by_text("Result: Bought")).to_be_hidden()
        await tab.locator(".tool summary").click()
        await expect(tab.get_by_text("Result: Bought")).to_be_visible()
        await tab.get_by_label("As written").check()
        await expect(tab.locator(".answer")).to_contain_text("**30 days**")


async def test_the_answer_that_is_picked_is_stored_wherever_it_was_shown(engine):
    rows = [{"task": f"Ask {n}.", "answer_a": "Alpha.", "answer_b": "Beta."} for n in range(3)]
    async with page(engine, rows=rows) as address, browsing(address) as tab:
        await join(tab)
        for n in (1, 2, 3):
            await at(tab, n)
            await looks_whole(tab, "pair")
            first = await tab.locator(".answer").first.inner_text()
            await tab.keyboard.press("1" if "Beta" in first else "2")
        await expect(tab.locator("#thanks")).to_contain_text("You rated 3 of 3")
    assert given(engine) == [("pick", 1, "")] * 3


async def test_with_shared_work_a_rater_skips_and_goes_back_along_their_own_answers(engine):
    async with page(engine, rows=many(40)) as address, browsing(address, **PHONE) as tab:
        await join(tab)
        place = tab.locator("#place")
        first = await place.inner_text()
        await button(tab, "Pass").tap()
        await expect(place).not_to_have_text(first)
        second = await place.inner_text()
        await button(tab, "Next").tap()
        await expect(place).not_to_have_text(second)
        await expect(tab.locator("#count")).to_have_text("You 1 · all 1 of 40")
        await looks_whole(tab, "shared")
        for earlier in (second, first):
            await button(tab, "Back").tap()
            await expect(place).to_have_text(earlier)
