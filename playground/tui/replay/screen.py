"""Plays a recording through the same panes as a live run."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.worker import Worker

from playground.engine.engine import Engine
from playground.engine.events import Event, Recorded
from playground.session.file import SessionFile, new_path
from playground.session.records import RubricVersion, Setup
from playground.session.session import Session
from playground.teaching.replay import Recording, models_in
from playground.text import line_diff, one_line
from playground.tui.general import GENERAL
from playground.tui.page import Action
from playground.tui.round_page import RoundPage, looking
from playground.tui.widgets.banner import DOT, rubric_and_models
from playground.tui.widgets.lines import Line, footer, quiet
from playground.views.cursor import Cursor
from playground.views.marks import ACCENT, BAD, diff_lines, lines, plain

SPEEDS = (0.25, 0.5, 1, 2, 4, 8)
BETWEEN_STEPS = 1.2  # seconds, to read what has just happened


class ReplayScreen(RoundPage):
    AUTO_FOCUS = "#author"

    def __init__(self, session: Session, *, playing: bool = True) -> None:
        self.recording = Recording(session)
        super().__init__(Cursor(self.recording.after(0)))
        self.step, self.speed = 0, 1.0
        self._autoplay, self._models = playing, models_in(session)
        self._player: Worker[None] | None = None
        self._going = asyncio.Event()
        self._label, self._brief = Line(id="recording"), Line(id="task-line", classes="framed")
        self._edit = Line(id="edit", classes="framed")

    def compose(self) -> ComposeResult:
        self._brief.border_title = "Task"
        yield from (self._label, self.banner, self._brief, self._edit, self.panes)
        yield from (self.caption, self.line, footer())

    def on_mount(self) -> None:
        if self._autoplay:
            self.play_or_pause()

    @property
    def playing(self) -> bool:
        return self._going.is_set()

    def take(self, event: Event) -> None:
        """Ignores the live session's events, since this screen shows a recording."""

    def cue(self, event: Event) -> None:
        if isinstance(event, Recorded):
            self.view.session.add(event.record)
        super().take(event)

    async def _play(self) -> None:
        while self.step < self.recording.steps:
            self.view.following = True
            for wait, event in self.recording.cues(self.step + 1):
                if wait:
                    await asyncio.sleep(wait / self.speed)
                    await self._going.wait()
                self.cue(event)
            self.step += 1
            if self.presenting or self.step == self.recording.steps:
                self._going.clear()
            elif self.step:
                await asyncio.sleep(BETWEEN_STEPS * (2 if self._change() else 1) / self.speed)
            await self._going.wait()

    def play_or_pause(self) -> None:
        if self.playing:
            return self._going.clear()
        if self.step == self.recording.steps:
            return  # a presenter's one press too many must not start it again
        self._going.set()
        self._player = self._player or self.run_worker(self._play())

    def seek(self, step: int) -> None:
        if self._player:
            self._player.cancel()
        self._player, self.step = None, max(0, min(step, self.recording.steps))
        self._going.clear()
        self.panes.view = Cursor(self.recording.after(self.step))
        self.draw()

    def change_speed(self, by: int) -> None:
        self.speed = SPEEDS[max(0, min(SPEEDS.index(self.speed) + by, len(SPEEDS) - 1))]

    async def continue_live(self) -> None:
        self.seek(self.step)
        if await self.playground.may_leave_session():
            session = self.recording.after(self.step)
            file = SessionFile(new_path(session.rubric.name)) if self.playground.saves else None
            engine = Engine(session, file, self.engine.config)
            await self.playground.switch_to(engine)

    async def leave(self) -> None:
        await (self.app.pop_screen() if len(self.app.screen_stack) > 2 else self.app.action_quit())

    def _change(self) -> Text:
        """The edit or the swap that the draft on view is being judged after, if there is one."""
        session = self.view.session
        for record in reversed(session.records[self.recording.ends[max(0, self.step - 2)] :]):
            earlier = session.all(type(record))
            before = (
                earlier[earlier.index(record) - 1]
                if isinstance(record, RubricVersion | Setup)
                else None
            )
            if isinstance(record, RubricVersion) and isinstance(before, RubricVersion):
                self._edit.border_title = f"The rubric is edited: {session.version_name(record.id)}"
                steps = [s for s in line_diff(before.text, record.text) if s[0] != "same" and s[1]]
                return diff_lines(steps[:4])
            if isinstance(record, Setup) and isinstance(before, Setup):
                self._edit.border_title = "The setup is changed"
                fields = ("author", "critic", "system", "template", "prefill")
                changed = [f for f in fields if getattr(record, f) != getattr(before, f)]
                return lines(
                    *(plain(f"{f}: {one_line(getattr(record, f))}", ACCENT) for f in changed)
                )
        return Text()

    def draw(self) -> None:
        view, steps = self.view, self.recording.steps
        state = "▶" if self.playing else "■ the end" if self.step == steps else "‖ paused"
        self._label.set(
            Text.assemble(
                (" ● RECORDING ", f"bold reverse {BAD}"),
                plain(f" of {self._models}", "bold"),
                quiet(f" · {state} · step {self.step} of {steps} · {self.speed:g}×"),
            )
        )
        self.banner.set(DOT.join(rubric_and_models(view.session)))
        self._brief.set(plain(one_line(view.case.task, 300)) if view.case else Text())
        self._edit.set(self._change())
        self.draw_panes(
            "" if self.playing else "← steps back" if self.step == steps else "space goes on"
        )
        changes = self.changes()
        self.line.set(
            Text.assemble(self.result() or quiet(f"{view.caption} "), plain(changes, ACCENT))
        )

    ACTIONS = {
        "Replay": [
            Action("Play or pause", play_or_pause, "space", "Pause"),
            Action("Step back", lambda page: page.seek(page.step - 1), "left", "Back"),
            Action("Step forward", lambda page: page.seek(page.step + 1), "right", "Forward"),
            Action("Slower", lambda page: page.change_speed(-1)),
            Action("Faster", lambda page: page.change_speed(1)),
            Action("Continue live", continue_live, "ctrl+r", "Live", "from here, in a new session"),
            Action("To the start", lambda page: page.seek(0)),
            Action("To the end", lambda page: page.seek(page.recording.steps)),
            Action("Leave the recording", leave, "escape", "Leave"),
        ],
        "Looking": looking(),
        "The app": GENERAL,
    }
