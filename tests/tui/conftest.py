import asyncio

import pytest


@pytest.fixture(autouse=True)
def quick_keys(monkeypatch):
    """Textual waits for an idle CPU twice after each key. The driver waits for the app instead."""
    monkeypatch.setattr("textual.app.wait_for_idle", lambda *_: asyncio.sleep(0))
