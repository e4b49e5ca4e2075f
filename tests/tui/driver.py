"""Drives the app as a user would, and reads its screen."""

import contextlib
import os

# Loaded here, or the first test's wait for the screen would compete with their import.
import anthropic  # noqa: F401
import openai  # noqa: F401

from playground.cli import app as app_command
from playground.cli import replay as replay_command
from playground.cli.arguments import parse
from playground.tui.page import Page
from playground.tui.widgets.dialogs import Dialog
from tests.kit import until

PATIENCE = float(os.environ.get("TEST_PATIENCE", 25))  # seconds until a missing text fails a test
WIDE, SMALL = (140, 40), (80, 24)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def session(self):
        return self.app.engine.session

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text for strip in strips)

    def _calm(self):
        app, page = self.app, self.app.screen
        busy = any(not worker.is_finished for worker in app.workers if worker.group == "actions")
        waits_for_user = isinstance(page, Dialog) or getattr(page, "paused", None)
        working = app.running and not getattr(page, "paused", None)
        saving = app.engine.file and app.engine.file.saving
        stale = isinstance(page, Page) and page.stale and app.return_code is None
        return not (working or saving or stale or (busy and not waits_for_user))

    async def settle(self):
        """Waits until the app has nothing to do but wait for the user."""
        while True:
            await until(self._calm)
            await self.pilot.pause()
            if self._calm():
                return

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        """Replaces the text of the focused editor or field."""
        widget = self.app.focused
        if hasattr(widget, "document"):
            widget.replace(text, (0, 0), widget.document.end)
        else:
            widget.value = text
        await self.settle()

    async def answer(self, key, text, accept="enter"):
        """`key` may be the title of an action."""
        await (self.do if " " in key else self.press)(key)
        await self.type(text)
        await self.press(accept)

    async def open(self, path):
        await self.answer("Open a file", path)

    async def only(self, filter):
        await self.answer("Search or filter", filter)

    async def reads(self, *texts):
        """Pages through the report, which must have these, and returns its words."""
        await self.do("The report")
        said = ""
        while True:
            before, said = self.screen, said + " ".join(self.screen.replace("│", " ").split())
            await self.press("pagedown")
            await self.pilot.wait_for_scheduled_animations()
            if self.screen == before:
                break
        assert all(text in said for text in texts), f"{texts} not in:\n{said}"
        await self.press("escape")
        return said

    async def edit_rubric(self, text):
        await self.answer("ctrl+o", text, "ctrl+s")

    async def do(self, title):
        self.app.screen.action_do(title)
        await self.settle()

    async def click(self, text):
        rows = enumerate(self.screen.splitlines())
        await self.pilot.click(offset=next((r.index(text), y) for y, r in rows if text in r))
        await self.settle()

    async def sees(self, *texts):
        with contextlib.suppress(TimeoutError):
            await until(lambda: all(text in self.screen for text in texts), PATIENCE)
        assert all(text in self.screen for text in texts), f"{texts} not in:\n{self.screen}"

    @property
    def toasts(self):
        return " ".join(toast.message for toast in self.app._notifications)


def build(line="--rubric rubric.toml", **options):
    args = parse(line.split())
    return (replay_command if args.command else app_command).build(args, **options)


@contextlib.asynccontextmanager
async def started(line="--rubric rubric.toml", size=WIDE, **options):
    async with build(line, **options).run_test(size=size) as pilot:
        await (driver := Driver(pilot)).settle()
        yield driver
