"""The three panes with all their actions."""

from functools import partial
from typing import TYPE_CHECKING

from playground.tui.general import GENERAL
from playground.tui.main.layout import MainLayout
from playground.tui.page import Action, OnFirstUse
from playground.tui.round_page import looking

if TYPE_CHECKING:
    from playground.tui import common, saving, verdict_actions
    from playground.tui.main import debugging, importing, rubrics, running, screens, sessions
else:
    common, saving, verdict_actions = map(OnFirstUse, ("common", "saving", "verdict_actions"))
    debugging, importing, rubrics, running, screens, sessions = (
        OnFirstUse(f"main.{name}")
        for name in ("debugging", "importing", "rubrics", "running", "screens", "sessions")
    )

label, rate, edit_prompt = verdict_actions.label, verdict_actions.rate, common.edit_prompt


class MainScreen(MainLayout):
    ACTIONS = {
        "Running": [
            Action("Run", running.run, "ctrl+r", "Run", "goes on from the draft on view, if any"),
            Action("Step", running.step, "ctrl+n", help="one draft and its verdict"),
            Action(
                "Stop", running.stop, "escape", "Stop/back", "or leaves an editor, or goes back"
            ),
            Action("Go on", running.go_on, "space", help="after a pause in presenter mode"),
            Action("Start from a new draft", running.start_over),
            Action("Branch", running.branch, help="another revision of the round on view"),
            Action("Give a hint", running.hint, help="the author revises with your words"),
            Action("Edit the draft", running.edit),
            Action("Paste an answer", running.paste, help="judges text that you already have"),
            Action("Ask afresh", running.ask_afresh, help="judges again, reusing nothing"),
        ],
        "Rating": [
            Action("Pass", partial(rate, passes=True), "p", help="or sign the draft off"),
            Action("Fail", partial(rate, passes=False), "f", help="with a note"),
            Action("Undo", verdict_actions.undo, "u", help="your last label"),
            Action("I disagree", label, "d", help="with the selected line; again takes it back"),
            Action("I disagree, with a note", partial(label, note=True)),
            Action("I agree", partial(label, agree=True), "y", help="pins a right answer"),
        ],
        "The rubric and the models": [
            Action("Edit the rubric", rubrics.edit, "ctrl+o", "Rubric", "at the selected line"),
            Action("Swap the critic", rubrics.swap_critic, "ctrl+t", "Critic"),
            Action("Swap the author", partial(common.swap, role="author")),
            Action("The models' settings", rubrics.edit_settings, help="temperature, seed, effort"),
            Action(
                "Learn from my labels, or stop", common.toggle_learning, help="the local critic"
            ),
            Action("Rubric history", rubrics.history, help="compares two versions, and reverts"),
            Action("Open another rubric", rubrics.open_another),
            Action("Edit the rubric in $EDITOR", rubrics.edit_in_editor),
            Action("Save", saving.save, "ctrl+s", help="the rubric or a prompt, to a file"),
            Action("Copy the rubric", rubrics.copy_text),
            Action("Edit the author's system prompt", partial(edit_prompt, part="system")),
            Action("Edit the author's template", partial(edit_prompt, part="template")),
            Action("Edit the author's prefill", partial(edit_prompt, part="prefill")),
        ],
        "Starting from what you have": [
            Action("Paste a rubric", importing.from_paste, help="questions or a judge prompt"),
            Action("Import a file", importing.from_file, help="promptfoo's, or a judge prompt"),
            Action("Have the author draft a rubric", importing.from_author, help="from the task"),
        ],
        "Debugging": [
            Action("Second opinion", debugging.second_opinion, help="two critics side by side"),
            Action("Stress the rubric", debugging.stress, help="repeats, junk, padding, damage"),
            Action("Costs", debugging.costs, help="by author and critic, and what was spared"),
        ],
        "Other screens": [
            Action("Answers", screens.answers, "ctrl+l", "Answers", "read, rate and count a set"),
            Action(
                "Open a file", partial(screens.answers, opening=True), "o", help="such as a log"
            ),
            Action("Lessons", screens.pick_lesson, help="short exercises"),
            Action("Watch a recording", screens.watch, help="needs no model"),
            Action("Export the session", common.export, help="Markdown, HTML or promptfoo"),
        ],
        "Looking": looking("left", "right"),
        "Tasks and sessions": [
            Action("Edit the task or the context", sessions.edit_task),
            Action("New task", sessions.new_task, help="in the same session"),
            Action("Go to an earlier task", sessions.earlier_task),
            Action("Load the context from a file", sessions.load_context),
            Action("Load a conversation from a file", sessions.load_conversation, help="or a row"),
            Action("Set the task's format", sessions.set_format, help="for a format check"),
            Action("Open a session", sessions.open_saved),
            Action("Save the session as", saving.save_session, help="it saves itself anyway"),
        ],
        "The app": GENERAL,
    }
