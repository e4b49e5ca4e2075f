"""The main screen with all its actions."""

from playground.tui.common import GENERAL
from playground.tui.main import debugging, rubrics, running, screens, sessions
from playground.tui.main.layout import MainLayout
from playground.tui.round_page import looking


class MainScreen(MainLayout):
    ACTIONS = {
        "Running": running.ACTIONS,
        "The rubric and the models": rubrics.ACTIONS,
        "Debugging": debugging.ACTIONS,
        "Other screens": screens.ACTIONS,
        "Looking": looking(),
        "Tasks and sessions": sessions.ACTIONS,
        "The app": GENERAL,
    }
