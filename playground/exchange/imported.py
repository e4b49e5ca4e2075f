"""What an import gives: our plain files, and what could not be carried over."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Imported:
    files: dict[str, str]  # by name: rubric.toml, cases.jsonl, prompt-1.txt…
    left_out: list[str] = field(default_factory=list)
    # For each prompt and provider, the flags of its `eval`. A value may be one of the files' names.
    # A key such as author.temperature is a setting.
    runs: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was changed or guessed
    min_pass_rate: float | None = None  # for each run


def flags_and_settings(run: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """A run's plain flags, and its settings as `--set` takes them."""
    flags = {key: value for key, value in run.items() if "." not in key}
    return flags, [f"{key}={value}" for key, value in run.items() if "." in key]
