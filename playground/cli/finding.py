"""Finds the session that holds earlier work on the same files, where the user names none.

A session is found by the sets in it. Its file's name only says which command it belongs to.
"""

import contextlib
import functools
import os
import re
import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from playground.cases.columns import RATINGS, TEST_SET
from playground.cli.opening import setup_in_flags
from playground.engine.opening import new_setup
from playground.errors import BadInput, note, notes_to
from playground.logs.reading import read_tables
from playground.models.config import load_config
from playground.session.batches import awaited_models
from playground.session.file import FOLDER
from playground.session.outline import Outline, outline_of
from playground.session.reading import load_session
from playground.session.records import Collection, Setup
from playground.session.session import Session
from playground.text import digest

APP = ""  # as a command's name
_ALWAYS = (APP, "rate", "align", "improve")  # these always continue their session
_WITH_BATCHES = ("eval", "score", "calibrate")  # these do so for a batch


def with_own_session(args: Namespace, *inputs: Path) -> None:
    """Sets --session, if it is not given, so that work on these files is continued.

    A command takes only records from that session: a flag that is left out has its default.
    """
    if args.session or args.no_save:
        return
    files = [_File(args, path) for path in inputs]
    always = args.command in _ALWAYS or args.batch
    own = [each for each in _outlines(args.command, inputs) if always or each.batched]
    holding = [each for each in own if any(file.is_in(each) for file in files)]
    waiting = {each: session for each in holding if (session := _with_batch_waiting(each))}
    new = _new_path(args.command, inputs)

    def rank(each: Outline) -> tuple[bool, bool, bool, bool, float]:
        fits = len(waiting) > 1 and each in waiting and _has_setup(waiting[each], args)
        return fits, each in waiting, each.rated, each.path == new, each.changed

    if found := max(holding if always else waiting, key=rank, default=None):
        args.session = found.path
    elif always:
        args.session = new
    args.afresh = args.command != APP
    for other in waiting.keys() - {found}:
        note(f"{other.path} also waits for a batch on these rows: --session collects that one.")
    if args.command in ("score", "calibrate", "align"):
        _point_to_ratings(files, inputs)


class _File:
    """An input. It is read only if its place does not settle the matter."""

    def __init__(self, args: Namespace, path: Path) -> None:
        self._args, self._path = args, path

    def is_in(self, outline: Outline, command: str | None = None) -> bool:
        careful = (self._args.command if command is None else command) == APP
        if any(self._is_named_by(each, careful) for each in outline.sets):
            return True
        # The app must open a large log at once, so it reads it only if it may have been moved.
        likely = [each for each in outline.sets if not careful or _has_no_file(each)]
        return any(each.digest in self._digests for each in likely)

    def _is_named_by(self, held: Collection, careful: bool) -> bool:
        """An edited file has new content. A test set is stored with its name, and no place."""
        if held.name.startswith(f"a sample of {self._path.name} ("):
            return not careful
        if held.source:
            return os.path.realpath(FOLDER / held.source) == os.path.realpath(self._path)
        return not careful and held.name in (self._path.name, f"{self._path.name}.csv")

    @functools.cached_property
    def _digests(self) -> set[str]:
        args, path = self._args, self._path
        if path.suffix.lower() != ".toml" and (path.is_file() or path.is_dir()):  # not a pipe
            ours = TEST_SET if args.command in ("eval", "improve") else RATINGS
            seed = args.seed if args.sample else None
            with contextlib.suppress(BadInput), notes_to(str):  # the command will say those
                for each in read_tables(
                    [path], ours, args.column or (), args.sample, seed
                ).values():
                    return set(each.table.digests_as_it_grew())
        return set()


def _has_no_file(held: Collection) -> bool:
    return not (held.source and os.path.exists(FOLDER / held.source))


def _stem(log: Path) -> str:
    return re.sub(r"\W+", "-", log.resolve().stem)[:40]


def _new_path(command: str, inputs: Sequence[Path]) -> Path:
    paths = sorted(path.resolve() for path in inputs)
    if command == APP:
        return FOLDER / f"{_stem(paths[0])}-{digest(str(paths[0]))[:8]}.toml"
    return FOLDER / f"{command}-{digest(paths)[:8]}.toml"


def _outlines(command: str, inputs: Sequence[Path]) -> list[Outline]:
    """Of the sessions that this command has named. One that the user named is left alone."""

    def belongs(path: Path) -> bool:
        start = path.stem[:-9]
        if command == APP:
            return start not in (*_ALWAYS, *_WITH_BATCHES) or start == _stem(inputs[0])
        return start == command

    given = {path.resolve() for path in inputs}
    paths = sorted(FOLDER.glob(f"*-{'[0-9a-f]' * 8}.toml"))
    ours = (path for path in paths if belongs(path) and path.resolve() not in given)
    return list(filter(None, map(outline_of, ours)))


def _with_batch_waiting(outline: Outline) -> Session | None:
    if not outline.batched:
        return None
    try:
        with notes_to(str):
            session = load_session(outline.path)
    except BadInput as error:
        note(f"A batch may be waiting in a session that cannot be read. {error}")
        return None
    return session if awaited_models(session) else None


def _has_setup(session: Session, args: Namespace) -> bool:
    with notes_to(str):
        wanted = new_setup(load_config(), args.set or (), setup_in_flags(args))
    return wanted in (replace(s, id=0, at=None, our_system=False) for s in session.all(Setup))


def _point_to_ratings(files: list[_File], inputs: Sequence[Path]) -> None:
    """That session is not taken unasked: the app may have it open, and its rubric would change."""
    for each in (*_outlines(APP, inputs), *_outlines("rate", inputs)):
        if each.rated and any(file.is_in(each, APP) for file in files):
            flag = shlex.join(["--session", str(each.path)])
            note(f"These answers were rated earlier. To use those ratings, add {flag}")
