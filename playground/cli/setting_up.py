"""From flags to a bench, for the commands and the app alike."""

from argparse import Namespace
from pathlib import Path

from playground import limits
from playground.bench import Bench
from playground.files import read_text
from playground.rubric.form import Rubric, load_rubric


def text_of(path: Path | None) -> str | None:
    return None if path is None else read_text(path, limits.TEXT).strip()


def open_bench(args: Namespace, path: Path | None, fallback: Rubric | None = None) -> Bench:
    rubric = load_rubric(args.rubric) if args.rubric else None
    bench = Bench.open(
        path,
        rubric or (None if path and path.exists() else fallback),
        save=not args.no_save,
        author=args.author,
        critic=args.critic,
        system=text_of(args.system),
        template=text_of(args.template),
        prefill=args.prefill,
    )
    bench.jobs = args.jobs or bench.jobs
    return bench
