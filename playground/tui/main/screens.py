"""The ways from the main screen to the others, which are imported on first use."""

import re

from playground.engine.opening import open_session
from playground.rubric.rubric import parse_rubric
from playground.tui.main.layout import MainLayout
from playground.tui.page import Page
from playground.tui.widgets.dialogs import Pick


def answers(screen: MainLayout, *, opening: bool = False) -> None:
    from playground.review.listing import latest_set
    from playground.tui.answers.opening import open_set
    from playground.tui.answers.screen import AnswersScreen

    screen.advice = ""
    if screen.is_active and screen.is_over_answers:
        screen.app.pop_screen()
    elif screen.is_active:
        sets, view = latest_set(screen.session), screen.view
        draft = view.draft if view.verdict else None  # unjudged drafts are read from the first
        screen.app.push_screen(AnswersScreen(sets, open_set if opening else None, draft))


async def watch(page: Page) -> None:
    from playground.teaching.replay import describe, open_recording, recordings
    from playground.tui.replay.screen import ReplayScreen

    choices = {name: describe(open_recording(path)) for name, path in recordings().items()}
    picker = Pick("Watch a recording", choices, typed="a session's path", accept=open_recording)
    if name := await page.app.push_screen_wait(picker):
        page.app.push_screen(ReplayScreen(open_recording(name)))


async def pick_lesson(screen: MainLayout) -> None:
    from playground.teaching.lessons import lesson_files, parse_lesson, read_lesson

    choices = {name: parse_lesson(read_lesson(name)).title for name in lesson_files()}
    picker = Pick("Start a lesson, in a new session", choices, typed="a path", accept=read_lesson)
    if name := await screen.app.push_screen_wait(picker):
        await start_lesson(screen, read_lesson(name))


async def start_lesson(screen: MainLayout, text: str) -> None:
    from playground.teaching.lessons import parse_lesson, set_up

    app, setup = screen.playground, screen.session.setup
    if await app.may_leave_session():
        rubric, save = parse_rubric(parse_lesson(text).rubric), app.saves
        names = (screen.engine.model(name).name for name in (setup.author, setup.critic))
        author, critic = (re.sub("^recorded:", "local:", name) for name in names)
        engine = open_session(None, rubric, save=save, author=author, critic=critic)
        set_up(engine, text)
        await app.switch_to(engine)
