"""Changing the rubric, the models and the author's prompt in mid-session."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from playground import prompts
from playground.author import fill
from playground.errors import BadInput
from playground.records import Task
from playground.rubric.form import Rubric, parse_rubric
from playground.text import one_line
from playground.tui.actions import common
from playground.tui.actions.running import rejudge
from playground.tui.dialogs import Prompt, Write
from playground.tui.outside import copy, edit_outside
from playground.tui.page import Action, Page
from playground.tui.stage_page import StagePage
from playground.views.marks import plain
from playground.views.verdict import verdict_view

if TYPE_CHECKING:
    from playground.tui.main_screen import MainScreen


async def after_change(screen: "MainScreen", old: Rubric) -> None:
    """Another rubric brings its sample task, unless the user has typed one of their own."""
    new, typed = screen.session.rubric, screen.task_editor.value.strip()
    moved = (new.task, new.context) != (old.task, old.context) and new.task
    if moved and typed in ("", old.task.strip()) and not screen.playground.running:
        screen.view.show_task(None)
        screen.load_task(Task(text=new.task, context=new.context))
    else:
        await rejudge(screen)


def in_question(page: StagePage) -> tuple[RenderableType | None, str]:
    """For the rubric editor: the draft on view with its verdict, and the selected question."""
    if not (page.view.draft and (verdict := page.view.verdict)):
        return None, ""
    draft = plain(one_line(page.view.draft.text, 600))
    finding = verdict.finding(page.stage.critic.selected)
    beside = Group(draft, Text(), verdict_view(page.session, verdict))
    return beside, finding.title if finding else ""


async def edit(screen: "MainScreen") -> None:
    old = screen.session.rubric
    if await common.edit_rubric(screen, *in_question(screen)):
        await after_change(screen, old)


async def apply_text(screen: "MainScreen", text: str) -> None:
    """Puts a rubric in force. One with a mistake opens in the editor, which shows it."""
    old = screen.session.rubric
    try:
        screen.bench.use_rubric(parse_rubric(text))
    except BadInput:
        screen.playground.unapplied = text
        await edit(screen)
    else:
        if screen.session.rubric is not old:
            await after_change(screen, old)


async def edit_in_editor(screen: "MainScreen") -> None:
    text = screen.playground.unapplied or screen.session.rubric.text
    text = edit_outside(screen.app, text, ".toml")
    screen.playground.unapplied = None
    await apply_text(screen, text)


async def open_another(screen: "MainScreen") -> None:
    from playground.tui.rubric_editor import pick_rubric

    if (text := await pick_rubric(screen.playground)) is not None:
        await apply_text(screen, text)


async def _review(
    screen: "MainScreen",
    questions: dict[str, str],
    scale: dict[int, str],
    note: str = "",
    name: str = "",
) -> None:
    from playground.rubric.writing import rubric_text
    from playground.tui.import_dialog import PassingAnswers

    review = PassingAnswers(questions, len(scale))
    if (checked := await screen.app.push_screen_wait(review) if questions else {}) is not None:
        screen.playground.unapplied = rubric_text(checked, scale, note, name)
        await edit(screen)


async def from_list(screen: "MainScreen") -> None:
    from playground.rubric.writing import read_list, title_of

    lead = "Paste questions or a checklist, one on each line, or a scale as in “1: Wrong”."
    if text := await screen.app.push_screen_wait(Write("Rubric from a list", lead, "", read_list)):
        await _review(screen, *read_list(text), name=one_line(title_of(text), 60))


async def from_author(screen: "MainScreen") -> None:
    from playground.drafting import draft_questions

    author = screen.session.setup.author
    if not (task := screen.task_editor.value.strip()):
        raise BadInput("Type a task first: the rubric is drafted from it.")
    async with screen.playground.job(author, doing="The author is drafting a rubric."):
        questions = await draft_questions(screen.bench, task)
    await _review(screen, questions, {}, f"Drafted by the model {one_line(author)}.")


async def save(screen: "MainScreen") -> None:
    from playground.tui.rubric_editor import save_rubric

    await save_rubric(screen.playground, screen.session.rubric.text)


async def history(screen: "MainScreen") -> None:
    from playground.tui.browser import History

    if version := await screen.app.push_screen_wait(History(screen.session)):
        await apply_text(screen, screen.session.rubric_at(version).text)


async def swap_critic(screen: "MainScreen") -> None:
    if await common.swap(screen, "critic"):
        await rejudge(screen)


async def edit_prompt(page: Page, part: str, sample: Task | None = None) -> None:
    """Edits the author's `system` prompt, `template` or `prefill`, checked against a task."""
    title, lead = {
        "system": ("The author's system prompt", "The critic never sees it."),
        "template": ("The author's prompt template", "{{task}} and other columns are filled in."),
        "prefill": ("The author's prefill", "The start of its reply. ``` gets the bare code."),
    }[part]
    now = getattr(page.session.setup, part) or prompts.AUTHOR * (part == "system")
    dialog = Prompt if part == "prefill" else Write
    lead += " It applies from the next call."
    asked = dialog(title, lead, now, lambda text: fill(text, sample or Task(text="")))
    if (text := await page.app.push_screen_wait(asked)) not in (None, now):
        page.bench.configure(**{part: text})


ACTIONS = [
    Action("Edit the rubric", edit, "ctrl+o", "Rubric", "opens at the selected criterion"),
    Action("Swap the critic", swap_critic, "ctrl+t", "Critic"),
    Action("Swap the author", lambda screen: common.swap(screen, "author"), "T"),
    Action("Rubric history", history, "v", help="compares any two versions, and reverts"),
    Action("Open another rubric", open_another, "r"),
    Action("Rubric from a list", from_list, "I", help="questions, a checklist or a scale"),
    Action("Have the author draft a rubric", from_author, help="from the task, for you to edit"),
    Action("Edit the rubric in $EDITOR", edit_in_editor, "f4"),
    Action("Save the rubric as", save, "ctrl+s", help="an edit changes the session, and no file"),
    Action(
        "Copy the rubric", lambda s: copy(s.app, "rubric", s.session.rubric.text, "rubric.toml")
    ),
    Action("Edit the author's system prompt", lambda screen: edit_prompt(screen, "system"), "f3"),
    Action("Edit the author's template", lambda screen: edit_prompt(screen, "template")),
    Action("Edit the author's prefill", lambda screen: edit_prompt(screen, "prefill"), "P"),
]
