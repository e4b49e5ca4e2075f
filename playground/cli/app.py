"""`playground`: starts the app."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playground.cases.case import Case
from playground.cli.arguments import COMMANDS
from playground.cli.opening import case_in_flags, open_engine
from playground.errors import BadInput, nearest, notes_to
from playground.files.reading import shipped
from playground.limits import REVISIONS
from playground.loop.from_user import case_to_continue, case_wanted, keep_case, paste_draft
from playground.rubric.file import RubricFile
from playground.rubric.rubric import BLANK, SAMPLE, find_rubric, load_rubric, parse_rubric
from playground.session.records import LessonStart
from playground.session.session import Session
from playground.text import one_line, printable
from playground.tui.app import BasePage, PlaygroundApp
from playground.views.cursor import Cursor


def _start_of(path: Path) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(4096)
    return b""


def _is_session(path: Path) -> bool:
    return bool(re.match(rb"\W*(?:#.*\s+)*format *= *\d", _start_of(path)))


def _is_rubric(path: Path) -> bool:
    keys = rb"(?m)^\W*(?:criteria|checks|scale|grounded|per_case)\b"
    return not _is_session(path) and bool(re.search(keys, _start_of(path)))


def home(session: Session, log: Path | None = None) -> BasePage:
    if log or (not session.tasks and (session.sets() or any(session.all(LessonStart)))):
        from playground.review.listing import latest_set
        from playground.tui.answers.screen import AnswersScreen

        return AnswersScreen(() if log else latest_set(session), log)
    return panes(session)


def panes(session: Session, view: Cursor | None = None, case: Case | None = None) -> BasePage:
    from playground.tui.main.screen import MainScreen

    return MainScreen(session, case, view)


def build(args: Namespace) -> PlaygroundApp:
    if args.opened and not os.path.isfile(args.opened):
        args.opened = shipped("logs", ".jsonl").get(str(args.opened), args.opened)
    if args.opened and not os.path.exists(args.opened):
        name = one_line(str(args.opened), 200)
        advice = "To give a task, use --task." if " " in name else nearest(name, COMMANDS)
        if args.opened.suffix == ".toml":
            advice = "To start one there, use --session."
        raise BadInput(f"There is no file or command named '{name}'. {advice}")
    given, reply = case_to_continue(*case_in_flags(args))
    path, log, lesson = args.opened or args.session, None, ""
    if args.opened and args.opened.suffix.lower() != ".toml" and not _is_session(args.opened):
        if given or args.lesson:
            raise BadInput("A file brings its own tasks, so it goes with no task and no lesson.")
        from playground.cli.finding import with_own_session

        with_own_session(args, args.opened)
        log, path = args.opened, args.session
    elif args.opened and not args.rubric and _is_rubric(args.opened):
        args.rubric, path = str(args.opened), args.session
    rubric = parse_rubric(BLANK) if log else load_rubric(SAMPLE)
    if args.lesson:
        from playground.teaching import lessons

        if args.rubric or (path and path.exists()):
            raise BadInput("A lesson brings its own rubric, and starts a new session.")
        rubric = parse_rubric(
            lessons.parse_lesson(lesson := lessons.read_lesson(args.lesson)).rubric
        )
    engine = open_engine(args, path, rubric)
    engine.set_budget(args.budget, engine.session.setup.author, engine.session.setup.critic)
    case = None
    if given:
        case = case_wanted(engine.session, given, new_rubric=False, unrun=True)

    def first() -> BasePage:
        if lesson:
            lessons.set_up(engine, lesson)
        if case and reply is not None:
            paste_draft(engine, keep_case(engine, case), reply)
        return panes(engine.session, None, case) if case else home(engine.session, log)

    revisions = REVISIONS if args.revisions is None else args.revisions
    app = PlaygroundApp(engine, first, home, panes, revisions)
    app.saves = not args.no_save
    app.keeps_sample = bool(args.rubric or lesson)
    if args.rubric:
        app.rubric_file = RubricFile.of(find_rubric(args.rubric), engine.session.rubric.text)
    return app


def command(args: Namespace) -> int:
    return launch(partial(build, args))


def launch(make: Callable[[], PlaygroundApp]) -> int:
    notes: list[str] = []
    with notes_to(notes.append):
        app = make()
    app.early_notes = notes
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("The app needs a terminal. In a script, use `playground run` or `judge`.")
    sys.setswitchinterval(0.001)  # a key waits this long, many times, for a thread that counts
    app.run()
    with contextlib.suppress(OSError):  # after a SIGHUP the terminal is gone
        for line in exit_messages(app):
            print(printable(line), file=sys.stderr)
    return app.return_code or 0


def exit_messages(app: PlaygroundApp) -> Iterator[str]:
    for text in app.unsaved_edits:
        yield f"This edit of a rubric was never applied:\n\n{text}"
    if app.unapplied and app.unapplied not in app.unsaved_edits:
        yield "Your unapplied edit of the rubric is kept in the session: ctrl+o opens it."
    if (own := app.rubric_file) and own.lacks(app.engine.session.rubric):
        yield f"{own.path} lacks your edits. In the session, ctrl+s saves them to it."
    if (file := app.engine.file) and file.saved:
        ours = (
            ["playground"] if shutil.which("playground") else [sys.executable, "-m", "playground"]
        )
        yield f"To continue: {shlex.join([*ours, str(file.path)])}"
