"""Opens the session that the flags describe, for the commands and the app."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from playground import limits
from playground.engine.engine import Engine
from playground.engine.opening import open_session
from playground.errors import BadInput
from playground.files.reading import read_text
from playground.loop.from_user import case_given
from playground.rubric.checks.base import format_named
from playground.rubric.rubric import Rubric, load_rubric


def text_of(path: Path | None) -> str | None:
    return None if path is None else read_text(path, limits.TEXT).strip()


def setup_in_flags(args: Namespace) -> dict[str, str | None]:
    prompts = {"system": text_of(args.system), "template": text_of(args.template)}
    return {"author": args.author, "critic": args.critic, "prefill": args.prefill, **prompts}


def open_engine(args: Namespace, path: Path | None, fallback: Rubric | None = None) -> Engine:
    rubric = load_rubric(args.rubric) if args.rubric else None
    engine = open_session(
        path,
        rubric,
        fallback=fallback,
        save=not args.no_save,
        afresh=getattr(args, "afresh", False),
        settings=args.set or (),
        **setup_in_flags(args),
    )
    try:
        for author in filter(None, (args.author, *args.repeated.get("author", ()))):
            engine.pool.allow(author)
    except BadInput:
        if engine.file:
            engine.file.release()
        raise
    engine.batches.resend = bool(args.resend)
    engine.jobs = args.jobs or engine.jobs
    return engine


def case_in_flags(args: Namespace) -> tuple[dict[str, Any], str | None]:
    messages = None
    if args.messages:
        from playground.cases.reading import read_messages

        messages = read_messages(args.messages)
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
