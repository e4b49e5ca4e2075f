"""`playground`: starts the app."""

import os
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator

from playground.cli.arguments import COMMANDS
from playground.cli.opening import open_engine, text_of
from playground.errors import BadInput, nearest
from playground.loop.from_user import task_wanted
from playground.loop.rounds import REVISIONS
from playground.rubric.file import RubricFile
from playground.rubric.rubric import find_rubric, load_rubric, parse_rubric
from playground.text import one_line, printable
from playground.tui.app import PlaygroundApp
from playground.tui.main.screen import MainScreen

DEFAULT_RUBRIC = "support-reply"


def build(args: Namespace) -> PlaygroundApp:
    if args.opened and not os.path.exists(args.opened):
        name = one_line(str(args.opened), 200)
        advice = "To give a task, use --task." if " " in name else nearest(name, COMMANDS)
        if args.opened.suffix == ".toml":
            advice = "To start one there, use --session."
        raise BadInput(f"There is no session or command named '{name}'. {advice}")
    context = text_of(args.context)
    path, rubric, lesson = args.opened or args.session, load_rubric(DEFAULT_RUBRIC), ""
    if args.lesson:
        from playground.teaching import lessons

        if args.rubric or (path and path.exists()):
            raise BadInput("A lesson brings its own rubric, and starts a new session.")
        rubric = parse_rubric(
            lessons.parse_lesson(lesson := lessons.read_lesson(args.lesson)).rubric
        )
    engine = open_engine(args, path, rubric)
    engine.set_budget(args.budget, engine.session.setup.author, engine.session.setup.critic)
    task = None
    if any(given is not None for given in (args.task, context, args.format)):
        task = task_wanted(
            engine.session, args.task, context, args.format, new_rubric=False, unrun=True
        )

    def first() -> MainScreen:
        if lesson:
            lessons.set_up(engine, lesson)
        return MainScreen(engine.session, task)

    revisions = REVISIONS if args.revisions is None else args.revisions
    app = PlaygroundApp(engine, first, MainScreen, revisions)
    app.saves = not args.no_save
    if args.rubric:
        app.rubric_file = RubricFile.of(find_rubric(args.rubric), engine.session.rubric.text)
    return app


def command(args: Namespace) -> int:
    return launch(build(args))


def launch(app: PlaygroundApp) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The app needs a terminal. In a script, use `playground run` or `judge`.")
    app.run()
    for line in exit_messages(app):
        print(printable(line), file=sys.stderr)
    return app.return_code or 0


def exit_messages(app: PlaygroundApp) -> Iterator[str]:
    for text in filter(None, (*app.left_unapplied, app.unapplied)):
        yield f"This edit of a rubric was never applied:\n\n{text}"
    if (own := app.rubric_file) and own.lacks(app.engine.session.rubric):
        yield f"{own.path} lacks your edits. In the session, ctrl+s saves them to it."
    if (file := app.engine.file) and file.saved:
        ours = (
            ["playground"] if shutil.which("playground") else [sys.executable, "-m", "playground"]
        )
        yield f"To continue: {shlex.join([*ours, str(file.path)])}"
