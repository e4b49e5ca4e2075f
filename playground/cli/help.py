"""How `--help` is laid out: the groups of commands and of flags, and the examples."""

from collections.abc import Mapping
from pathlib import Path

COMMAND_GROUPS = {
    "judge answers": "score judge run",
    "test a prompt": "eval improve",
    "test the critic": "calibrate align rate",
    "bring in and share": "import export replay",
}
# A flag that is in no group is listed under "options".
FLAG_GROUPS = {
    "what is judged": "task messages rubric context reference format",
    "models": "author critic system template prefill set",
    "files and tables": "column encoding long-words",
    "comparing and tuning": "repeat sample calls seed",
    "effort and cost": "revisions budget jobs fresh batch",
    "a gate for CI": "baseline save-baseline min-pass-rate min-score junit markdown",
    "the page": "ask host port",
    "results": "json output to session no-save",
}
EXAMPLES = {
    "": "playground answers.csv --rubric support-reply",
    "run": 'playground run "Turn down a late refund." --rubric support-reply',
    "judge": "playground judge answer.txt --rubric support-reply --json",
    "score": "playground score answers.csv --rubric support-reply --min-pass-rate 0.9",
    "calibrate": "playground calibrate ratings.csv --rubric mine.toml",
    "align": "playground align ratings.csv --rubric mine.toml --output better.toml",
    "rate": "playground rate answers.csv --ask pass",
    "eval": "playground eval cases.csv --rubric mine.toml --system system.txt",
    "improve": "playground improve cases.csv --rubric mine.toml --output system.txt",
    "replay": "playground replay mended-draft",
    "import": "playground import promptfooconfig.yaml --output imported",
    "export": "playground export session.toml --to html --output report.html",
}


def group_of(flag: str) -> str:
    return next((title for title, flags in FLAG_GROUPS.items() if flag in flags.split()), "")


def listing(commands: Mapping[str, str]) -> str:
    """The commands, each with what it does, and then what happens without one."""
    groups = (
        f"{title}:" + "".join(f"\n  {name:<11}{commands[name]}" for name in names.split())
        for title, names in COMMAND_GROUPS.items()
    )
    return "\n\n".join(groups) + (
        "\n\nEach command has its own --help. With no command, the app opens, and takes"
        "\nwhat is listed below."
    )


def ending(command: str) -> str:
    example = f"example:\n  {EXAMPLES[command]}"
    return example if command else f"a guide for coding agents:\n  {_skill()}\n\n{example}"


def _skill() -> str:
    package = Path(__file__).parents[1]
    folder = package / "shipped" if (package / "shipped").is_dir() else package.parent
    return str(folder / "SKILL.md")
