"""What the main screen says before its first draft."""

from rich.text import Text

from playground.engine.engine import Engine
from playground.tui.widgets.lines import clickable, quiet
from playground.views.marks import ACCENT, lines

LEAD = "An author drafts, a critic judges by a rubric, and the author revises."


def ways_in(on_sample: bool, *, typed: bool) -> Text:
    """A click on a line runs its action."""
    ways = [
        (
            "Run",
            "Run the sample" if on_sample else "Run this task",
            "ctrl+r",
            "watch the three panes fill",
        ),
        ("New task", "Type your own task", "", "you can get criteria written for it"),
        ("Open a file", "Open your own file", "esc, o", "read, rate and count logged answers"),
    ]
    if not typed:
        del ways[0]
    rows = (
        clickable(
            Text.assemble(
                (f"▸ {words:<20}", f"bold {ACCENT}"), (f"{key:<8}", "bold"), quiet(about)
            ),
            action=title,
        )
        for title, words, key, about in ways
    )
    return lines(Text(LEAD), *rows)


def next_step(engine: Engine) -> str:
    setup = engine.session.setup
    if any(engine.model(name).download for name in (setup.author, setup.critic)):
        return "ctrl+r offers the models that can run this task, or a recording of a run."
    return "Press ctrl+r to run this task, or type your own. ctrl+p lists every action."
