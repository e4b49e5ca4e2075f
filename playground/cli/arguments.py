"""The command line. It imports nothing heavy, so that `--help` is instant."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playground import __version__
from playground.cli.help import FLAG_GROUPS, ending, group_of, listing


def _number(
    kind: Callable[[str], float], least: float, most: float = 1e9
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            bounds = f"from {least:g}" + (f" to {most:g}" if most < 1e9 else " up")
            what = "whole number" if kind is int else "number"
            raise argparse.ArgumentTypeError(f"'{text}' is not a {what} {bounds}")
        return value

    return parse


def _flag(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


class _Repeatable(argparse.Action):
    """Keeps the last value, as any flag does, and all of them in `repeated`."""

    def __call__(
        self, parser: Any, args: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        setattr(args, self.dest, value)
        args.repeated = args.repeated | {self.dest: [*args.repeated.get(self.dest, ()), value]}


def _switch(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


FLAGS = {
    "task": _flag("TEXT", "the task (default: the rubric's sample, or the session's last)"),
    "rubric": _flag("NAME|FILE", "a starter rubric or a TOML file", action=_Repeatable),
    "context": _flag("FILE", "source text for the author and the critic", type=Path),
    "messages": _flag("FILE", "a conversation: JSON messages, or typed turns", type=Path),
    "reference": _flag("TEXT", "the right answer, for the critic and the checks"),
    "encoding": _flag("NAME", "how to read files that are not UTF-8, such as gbk"),
    "format": _flag("NAME", "what a format check parses: python, json, regex or toml"),
    "author": _flag("MODEL", "the model or the app that drafts and revises", action=_Repeatable),
    "critic": _flag("MODEL", "the model that judges; calibrate ranks several", action=_Repeatable),
    "system": _flag("FILE", "the author's system prompt", type=Path, action=_Repeatable),
    "prefill": _flag("TEXT", "the start of the author's reply"),
    "template": _flag(
        "FILE", "the author's prompt, with {{column}} variables", type=Path, action=_Repeatable
    ),
    "revisions": _flag("N", "revisions at most (default: 2; in eval, 0)", type=_number(int, 0)),
    "budget": _flag("DOLLARS", "stop before a call that could pass it", type=_number(float, 0)),
    "jobs": _flag("N", "calls at once (default: 8)", type=_number(int, 1, 256)),
    "calls": _flag("N", "calls at most, the final test included", type=_number(int, 0)),
    "seed": _flag("N", "which rows are sampled, or held out (default: 0)", type=_number(int, 0)),
    "set": _flag(
        "ROLE.NAME=X",
        "temperature, seed, effort or max_tokens, as in critic.seed=1",
        action="append",
    ),
    "batch": _switch("use the provider's batch service: half the price, within a day"),
    "resend": _switch("ask again what a lost batch held, which may be paid for twice"),
    "fresh": _switch("reuse no answer from the session"),
    "column": _flag("OURS=THEIRS", "a column under another name", action="append", default=[]),
    "long-words": _flag("N", "an answer is long from N words", type=_number(int, 1)),
    "min-score": _flag("X", "exit 0 if the mean score reaches X", type=_number(float, 0, 10)),
    "min-pass-rate": _flag(
        "X", "exit 0 if the pass rate reaches X, from 0 to 1", type=_number(float, 0, 1)
    ),
    "repeat": _flag(
        "N", "drafts each case N times, to find unstable ones", type=_number(int, 1, 100)
    ),
    "baseline": _flag("FILE", "an earlier run: exit 1 on a regression", type=Path),
    "save-baseline": _flag("FILE", "also write this run as a baseline to commit", type=Path),
    "markdown": _flag("FILE", "also write a summary for a pull request", type=Path),
    "sample": _flag("N", "use N rows, drawn at random", type=_number(int, 1)),
    "junit": _flag("FILE", "also write the results as JUnit XML", type=Path),
    "ask": {
        "choices": ("pass", "grade", "criteria"),
        "type": str.lower,
        "help": "what people rate (default: a grade if there is a scale, else pass)",
    },
    "everyone": _switch("everyone rates every answer, in order (default: the work is shared)"),
    "new-address": _switch("close the address that this session had, and make a new one"),
    "host": _flag("ADDRESS", "0.0.0.0 opens the page to your network (default: 127.0.0.1)"),
    "port": _flag("N", "default: 8765, or any that is free", type=_number(int, 0, 65535)),
    "to": {
        "choices": ("md", "html", "promptfoo", "promptfoo-critic"),
        "required": True,
        "metavar": "KIND",
        "help": "one of: %(choices)s",
        "type": str.lower,
    },
    "lesson": _flag("N|FILE", "start lesson 1 to 6, or one of your own"),
    "json": _switch("print one JSON object"),
    "output": _flag("FILE", "write the result there, not to stdout", type=Path),
    "session": _flag("FILE", "the session to create or continue", type=Path),
    "no-save": _switch("save no session"),
}

_AUTHOR = "author system prefill template revisions"
_RESULTS = "set encoding budget fresh json output session no-save"
_GATE = "min-score min-pass-rate baseline save-baseline junit markdown"
_REPORT = f"rubric context format critic jobs column sample seed {_GATE} batch resend {_RESULTS}"
_SEARCH = "set calls seed jobs encoding budget json output session no-save"
_CASES = {"cases": _flag("CASES", "a table with a column task, aws-chores or tickets", type=Path)}
MATRIX = ("author", "system", "template")  # the flags of which `eval` runs every value
REPEATABLE = {"eval": MATRIX, "calibrate": ("critic",)}
# For each command: what it does, its arguments, and its flags.
COMMANDS: dict[str, tuple[str, dict[str, dict[str, Any]], str]] = {
    "run": (
        "draft, judge and revise, with the result on stdout",
        {"task": _flag("TASK", "what to write (default: the rubric's sample)", nargs="?")},
        f"messages reference rubric context format critic {_AUTHOR} {_RESULTS}",
    ),
    "judge": (
        "one verdict on an existing answer",
        {
            "file": _flag(
                "FILE",
                "the answer; - is stdin (default: the last of --messages)",
                type=Path,
                nargs="?",
            )
        },
        f"task messages reference rubric context format critic {_RESULTS}",
    ),
    "score": (
        "the pass rate of answers that you have, and what is wrong with them",
        {"files": _flag("FILE", "a table with a column answer, or a log", nargs="+", type=Path)},
        _REPORT,
    ),
    "calibrate": (
        "a critic against people's ratings",
        {
            "files": _flag(
                "FILE", "CSV, TSV, xlsx, JSON, JSON Lines, YAML or a session", nargs="+", type=Path
            )
        },
        f"rubric critic jobs column long-words batch resend {_RESULTS}",
    ),
    "align": (
        "a rubric that agrees better with people's ratings",
        {"files": _flag("FILE", "ratings, as for calibrate", nargs="+", type=Path)},
        f"rubric author critic column {_SEARCH}",
    ),
    "rate": (
        "a page on which other people rate the answers",
        {
            "files": _flag(
                "FILE", "a table with a column answer, or a session", nargs="+", type=Path
            )
        },
        "rubric ask everyone host port new-address column encoding session",
    ),
    "eval": (
        "prompts over a test set: --author, --system and --template may repeat",
        _CASES,
        f"{_AUTHOR} repeat {_REPORT}",
    ),
    "improve": (
        "a system prompt that passes more of these cases",
        _CASES,
        f"rubric context format critic author system prefill template column {_SEARCH}",
    ),
    "replay": (
        "a recording, with no model",
        {
            "opened": _flag(
                "SESSION", "a file or a shipped name (default: list those)", nargs="?", type=Path
            )
        },
        "",
    ),
    "import": (
        "a promptfoo config or a judge prompt, as files in the --output folder",
        {
            "file": _flag(
                "FILE", "with --author, a judge prompt is also split into criteria", type=Path
            )
        },
        "output author encoding budget json no-save",
    ),
    "export": (
        "a session as Markdown, HTML or a promptfoo config",
        {"opened": _flag("SESSION", "a saved session", type=Path)},
        "to output",
    ),
}
APP = (
    "Watch an author model draft, a critic judge by your rubric, and the author revise.",
    {"opened": _flag("FILE", "a log, a table, a rubric or a session", nargs="?", type=Path)},
    f"task messages rubric context format critic {_AUTHOR} encoding budget jobs lesson session "
    "no-save set",
)


def _usage(command: str) -> str:
    if not command:
        return "%(prog)s COMMAND ...\n       %(prog)s [FILE] [options]"
    _, arguments, flags = COMMANDS[command]
    shapes = {None: "{}", "?": "[{}]", "+": "{}..."}
    words = [shapes[each.get("nargs")].format(each["metavar"]) for each in arguments.values()]
    words += [f"--{f} {FLAGS[f]['metavar']}" for f in flags.split() if FLAGS[f].get("required")]
    return " ".join(["%(prog)s", *words, "[options]"])


def parser_for(command: str) -> argparse.ArgumentParser:
    """The parser of a command or, for an empty name, of the app."""
    about, arguments, flags = COMMANDS.get(command, APP)
    commands = listing({name: spec[0] for name, spec in COMMANDS.items()})
    parser = argparse.ArgumentParser(
        prog=f"playground {command}".strip(),
        usage=_usage(command),
        description=f"{about[0].upper()}{about[1:]}." if command else f"{about}\n\n{commands}",
        epilog=ending(command),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # a later flag must not break a shortened one
    )
    parser.set_defaults(
        command=command, repeated={}, **dict.fromkeys(f.replace("-", "_") for f in FLAGS)
    )
    for name, options in arguments.items():
        parser.add_argument(name, **options)
    if not command:
        parser.add_argument("--version", action="version", version=f"playground {__version__}")
    groups = {title: parser.add_argument_group(title) for title in FLAG_GROUPS}
    for flag in flags.split():
        groups.get(group_of(flag), parser).add_argument(f"--{flag}", **FLAGS[flag])
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    command = argv[0] if argv and argv[0] in COMMANDS else ""
    return parser_for(command).parse_intermixed_args(argv[bool(command) :])
