"""Changing the rubric, the models and the author's prompt in mid-session."""

from playground.cases.case import Case
from playground.errors import BadInput
from playground.models.settings import parse_settings, settings_words
from playground.rubric.rubric import Rubric, parse_rubric
from playground.tui import common
from playground.tui.main.layout import MainLayout
from playground.tui.main.running import rejudge
from playground.tui.verdict_actions import in_question
from playground.tui.widgets.dialogs import Prompt
from playground.tui.widgets.file_dialogs import copy, edit_in_own_editor


async def after_change(screen: MainLayout, old: Rubric) -> None:
    """Loads a new rubric's sample task, unless the user has typed a task of their own."""
    new, typed = screen.session.rubric, screen.task_editor.value.strip()
    moved = (new.task, new.context) != (old.task, old.context) and new.task
    if moved and typed in ("", old.task.strip()) and not screen.playground.running:
        screen.view.show_case(None)
        screen.load_case(Case(task=new.task, context=new.context))
    else:
        await rejudge(screen)


async def edit(screen: MainLayout) -> None:
    old = screen.session.rubric
    if await common.edit_rubric(screen, *in_question(screen)):
        await after_change(screen, old)


async def apply_text(screen: MainLayout, text: str, *, edited: bool = False) -> None:
    """Applies a rubric. One with a mistake opens in the editor, which shows it."""
    old = screen.session.rubric
    try:
        (screen.engine.use_edit if edited else screen.engine.use_rubric)(parse_rubric(text))
    except BadInput:
        screen.playground.unapplied = text
        await edit(screen)
    else:
        if screen.session.rubric is not old:
            await common.settle_meanings(screen)
            await after_change(screen, old)


async def edit_in_editor(screen: MainLayout) -> None:
    text = screen.playground.unapplied or screen.session.rubric.written
    text = edit_in_own_editor(screen.app, text, ".toml")
    screen.playground.unapplied = None
    await apply_text(screen, text, edited=True)


async def open_another(screen: MainLayout) -> None:
    from playground.tui.rubric_editor import pick_rubric

    if (text := await pick_rubric(screen.playground)) is not None:
        await apply_text(screen, text)


async def copy_text(screen: MainLayout) -> None:
    await copy(screen.app, "rubric", screen.session.rubric.text, "rubric.toml")


async def history(screen: MainLayout) -> None:
    from playground.tui.widgets.browser import History

    if version := await screen.app.push_screen_wait(History(screen.session)):
        await apply_text(screen, screen.session.rubric_at(version).text)


async def swap_critic(screen: MainLayout) -> None:
    if await common.swap(screen, "critic"):
        await rejudge(screen)


async def edit_settings(screen: MainLayout) -> None:
    setup = screen.session.setup
    now = [
        f"{role}.{pair}"
        for role in ("author", "critic")
        for pair in settings_words(getattr(setup, f"{role}_settings")).split()
    ]
    lead = (
        "Set temperature, seed, effort or max_tokens, as in: author.temperature=0.7 critic.seed=1"
    )
    asked = Prompt("The models' settings", lead, " ".join(now), lambda t: parse_settings(t.split()))
    if (typed := await screen.app.push_screen_wait(asked)) is not None:
        cleared = [f"{pair.partition('=')[0]}=" for pair in now]
        screen.engine.configure([*cleared, *typed.split()])
        if screen.session.setup.critic_settings != setup.critic_settings:
            await rejudge(screen)
