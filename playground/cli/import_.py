"""`playground import`: a promptfoo config or a judge prompt, as our plain files."""

import asyncio
import json
import shlex
from argparse import Namespace

from playground.cli.headless import say, working
from playground.cli.statuses import NO_VERDICT, PASS
from playground.errors import BadInput
from playground.exchange.imported import Imported, flags_and_settings
from playground.exchange.importing import import_file, require_room, write_files
from playground.loop.suggestions import split_judge_prompt
from playground.rubric.rubric import Rubric, parse_rubric
from playground.text import printable
from playground.views.marks import QUIET, WARN

SPLIT = "rubric-split.toml"


def command(args: Namespace) -> int:
    if not args.output:
        raise BadInput("Name the folder for the files, with --output FOLDER.")
    imported, status = import_file(args.file), PASS
    files = dict(imported.files)
    if args.author:
        rubric = parse_rubric(files["rubric.toml"])
        if imported.runs or not any(criterion.prompt for criterion in rubric.criteria):
            raise BadInput(f"--author splits a judge prompt, and {args.file} is not one.")
        require_room(files | {SPLIT: ""}, args.output)
        files |= asyncio.run(_split(args, rubric))
        status = PASS if SPLIT in files else NO_VERDICT
    write_files(files, args.output)
    paths = [str(args.output / name) for name in files]
    say(f"Wrote {', '.join(paths)}.", QUIET)
    for note in imported.notes:
        say(note)
    for what in imported.left_out:
        say(f"Left out: {what}", WARN)
    commands = "\n".join(map(shlex.join, _commands(args, imported, SPLIT in files)))
    if args.json:
        say(commands)
    result = {"files": paths, "left_out": imported.left_out}
    print(json.dumps(result, indent=2) if args.json else printable(commands))
    return status


async def _split(args: Namespace, rubric: Rubric) -> dict[str, str]:
    async with working(args, "author", fallback=rubric) as engine:
        try:
            return {SPLIT: (await split_judge_prompt(engine, rubric)).text}
        except BadInput as error:
            say(f"The prompt was not split. {error}", WARN)
            return {}


def _commands(args: Namespace, imported: Imported, split: bool) -> list[list[str]]:
    """What runs the files. Runs that share a session are compared."""

    def path(name: str) -> str:
        return str(args.output / name)

    session = ["--session", path("session.toml")] if split or imported.runs[1:] else []
    if not imported.runs:
        rubrics = ["rubric.toml", SPLIT] if split else ["rubric.toml"]
        return [
            ["playground", "calibrate", "RATINGS", "--rubric", path(r), *session] for r in rubrics
        ]
    commands = []
    for run in imported.runs:
        words = ["playground", "eval", path("cases.jsonl"), "--rubric", path("rubric.toml")]
        flags, settings = flags_and_settings(run)
        for flag, value in flags.items():
            words += [f"--{flag}", path(value) if value in imported.files else value]
        words += [word for pair in settings for word in ("--set", pair)]
        if imported.min_pass_rate is not None:
            words += ["--min-pass-rate", f"{imported.min_pass_rate:.12g}"]
        commands.append(words + session)
    return commands
