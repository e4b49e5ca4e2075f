"""The progress bar for a large file."""

import contextlib
from collections.abc import Iterator

from playground.files.progress import Advance
from playground.text import one_line, printable


@contextlib.contextmanager
def reading_bar(name: str) -> Iterator[Advance]:
    from rich import console, markup, progress

    stderr = console.Console(stderr=True)
    with progress.Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        line = bar.add_task(markup.escape(f"Reading {printable(one_line(name, 40))}"), total=1)
        yield lambda share: bar.update(line, completed=share)
