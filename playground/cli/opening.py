"""Opens the session that the flags describe, for the commands and the app."""

import hashlib
from argparse import Namespace
from pathlib import Path
from typing import Any

from playground import limits
from playground.cases.reading import read_messages
from playground.engine.engine import Engine
from playground.engine.opening import open_session
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.loop.from_user import case_given
from playground.models.config import load_config
from playground.models.providers import default_models
from playground.rubric.checks.base import format_named
from playground.rubric.rubric import Rubric, load_rubric
from playground.session.file import FOLDER


def text_of(path: Path | None) -> str | None:
    return None if path is None else read_text(path, limits.TEXT).strip()


def open_engine(args: Namespace, path: Path | None, fallback: Rubric | None = None) -> Engine:
    rubric = load_rubric(args.rubric) if args.rubric else None
    engine = open_session(
        path,
        rubric,
        fallback=fallback,
        save=not args.no_save,
        afresh=getattr(args, "afresh", False),
        settings=args.set or (),
        author=args.author,
        critic=args.critic,
        system=text_of(args.system),
        template=text_of(args.template),
        prefill=args.prefill,
    )
    try:
        for author in filter(None, (args.author, *args.repeated.get("author", ()))):
            engine.pool.allow(author)
    except BadInput:
        if engine.file:
            engine.file.release()
        raise
    engine.jobs = args.jobs or engine.jobs
    return engine


def case_in_flags(args: Namespace) -> tuple[dict[str, Any], str | None]:
    messages = read_messages(args.messages) if args.messages else None
    return case_given(
        task=args.task,
        context=text_of(args.context),
        reference=args.reference,
        format=args.format,
        messages=messages,
    )


def case_defaults(args: Namespace) -> dict[str, Any]:
    """What the flags give to each case of a test set that has none of its own."""
    return {"context": text_of(args.context), "format": args.format and format_named(args.format)}


def with_own_session(args: Namespace, *inputs: Path, one_for_all_flags: bool = False) -> None:
    """Without --session, the session is named by the files, so that the same command resumes.

    Which flags are given counts too: the session would keep the value of one that is left out.
    A search keeps one session instead, which then knows each use of the held-out rows.
    """
    if not (args.session or args.no_save):
        flags = [args.rubric, args.author, args.critic, args.system, args.template, args.prefill]
        given = [*map(bool, flags), args.set, default_models(load_config())]
        paths = [path.resolve() for path in inputs]
        name = sorted(paths) if one_for_all_flags else [given, paths]
        digest = hashlib.sha256(repr(name).encode()).hexdigest()
        args.session, args.afresh = FOLDER / f"{args.command}-{digest[:8]}.toml", one_for_all_flags
