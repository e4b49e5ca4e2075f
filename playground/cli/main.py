"""The entry point: parses the command line, and turns the result into an exit status."""

import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
from argparse import Namespace

from playground.cli.arguments import REPEATABLE, parse
from playground.cli.ci_log import without_workflow_commands
from playground.cli.reading_bar import reading_bar
from playground.cli.statuses import BAD_INPUT, INTERRUPTED
from playground.errors import BadInput, notes_to
from playground.files.progress import reading_shown_by
from playground.files.reading import encoding_named
from playground.text import printable


def _tell(text: str) -> None:
    with contextlib.suppress(OSError):  # the terminal may be gone
        print(printable(text), file=sys.stderr)


def main(argv: list[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    with without_workflow_commands(args.command, bool(args.json)):
        return _status_of(args)


def _status_of(args: Namespace) -> int:
    module = {"": "app", "import": "import_", "score": "eval"}.get(args.command, args.command)
    try:
        bar = reading_bar if args.command else None  # the app has the screen
        with notes_to(_tell), encoding_named(args.encoding), reading_shown_by(bar):
            for flag, values in args.repeated.items():
                if values[1:] and flag not in REPEATABLE.get(args.command, ()):
                    _tell(f"--{flag} is given {len(values)} times, and only the last is used.")
            status: int = importlib.import_module(f"playground.cli.{module}").command(args)
    except BadInput as error:
        _tell(f"playground: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `| head`; Python would complain again as it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERRUPTED
    except OSError as error:  # a name too long, a folder out of reach, or no room for stdout
        _tell(f"playground: {error}")
        return BAD_INPUT
    return status


def program() -> int:
    # Imports make many objects and little garbage, so collecting slows both start and exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # the search for them is slow
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows is not UTF-8 by itself
        sys.stdout.reconfigure(encoding="utf-8")
    return main()
