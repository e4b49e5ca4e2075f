"""The actions that every screen has."""

from rich.console import Group, RenderableType
from rich.text import Text

from playground.tui.page import Action, Page
from playground.views.marks import QUIET, table


def show_help(page: Page) -> None:
    from playground.tui.widgets.dialogs import Read

    parts: list[RenderableType] = [
        Text("Letter keys work while no editor has the focus: esc leaves one.", QUIET)
    ]
    first = [action for action in page.actions() if action.footer and action.title != "Help"]
    for heading, actions in ({"Start with these": first} | page.ACTIONS).items():
        rows = table("", "")
        rows.columns[0].min_width = 7
        for action in actions:
            what = Text.assemble(action.title, (f"  {action.help}", QUIET))
            rows.add_row(
                Text(action.key, "bold blue") if action.key else Text("palette", QUIET), what
            )
        parts += [Text(f"\n{heading}", "bold"), rows]
    page.app.push_screen(Read("Help", Group(*parts)))


def switch_theme(page: Page) -> None:
    family = "projector" if page.app.theme.startswith("projector") else "playground"
    page.app.theme = f"{family}-{'light' if page.app.current_theme.dark else 'dark'}"


GENERAL = [
    Action("Commands", lambda page: page.app.action_command_palette(), "ctrl+p"),
    Action("Help", show_help, "f1", "Help"),
    Action("Light or dark theme", switch_theme),
    Action("Quit", lambda page: page.app.action_quit(), "ctrl+q"),
]
