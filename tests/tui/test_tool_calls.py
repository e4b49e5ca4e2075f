"""A tool call is one line that opens."""

import json

from playground.exchange.html_page import to_html
from playground.exchange.markdown import to_markdown
from tests.kit import GOOD
from tests.tui.driver import started


def used(name, result, **more):
    call = {"id": name, "function": {"name": name, "arguments": '{"id": 7}'}}
    answer = {"role": "tool", "tool_call_id": name, "content": result, **more}
    return [{"role": "assistant", "tool_calls": [call]}, answer]


CHAT = [
    {"role": "user", "content": "Where?"},
    *used("find", "</summary>[/b] " + "far " * 30 + "EARLIER"),
    {"role": "user", "content": "Refund it."},
    *used("refund", "no " * 40 + "LATER", is_error=True),
    {"role": "assistant", "content": GOOD},
]


async def test_calls_open_by_a_click_by_the_palette_and_in_exports():
    async with started() as user:
        await user.type(json.dumps(CHAT))
        await user.press("ctrl+r")
        await user.sees("▸ find(", "▸ ✗ failed: refund(")
        assert "LATER" not in user.screen
        await user.click("▸ ✗ failed")
        await user.sees("LATER", "▸ find(")
        await user.do("Open or close tool calls")
        assert "LATER" not in user.screen
        await user.do("Open or close tool calls")
        await user.sees("▾ find(", "EARLIER")
        for page in (to_markdown(user.session), to_html(user.session)):
            assert page.count("<details><summary") == 2
            assert "✗ failed: refund(" in page
            assert "→ &lt;/summary&gt;" in page
