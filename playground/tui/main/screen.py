"""The main screen with all its actions."""

from types import ModuleType

from playground.tui.common import GENERAL
from playground.tui.main import debugging, rubrics, running, screens, sessions
from playground.tui.main.layout import MainLayout
from playground.tui.page import Action
from playground.tui.round_page import looking


def _importing() -> ModuleType:
    from playground.tui.main import importing  # on first use, which keeps the start quick

    return importing


class MainScreen(MainLayout):
    ACTIONS = {
        "Running": running.ACTIONS,
        "The rubric and the models": rubrics.ACTIONS,
        "Starting from what you have": [
            Action(
                "Paste a rubric",
                lambda s: _importing().from_paste(s),
                help="questions, a scale or a judge prompt",
            ),
            Action(
                "Import a file",
                lambda s: _importing().from_file(s),
                help="a promptfoo config or a judge prompt",
            ),
            Action(
                "Have the author draft a rubric",
                lambda s: _importing().from_author(s),
                help="from the task, for you to edit",
            ),
        ],
        "Debugging": debugging.ACTIONS,
        "Other screens": screens.ACTIONS,
        "Looking": looking("left", "right"),
        "Tasks and sessions": sessions.ACTIONS,
        "The app": GENERAL,
    }
