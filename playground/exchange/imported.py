"""What an import gives: our plain files, and what could not be carried over."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Imported:
    files: dict[str, str]  # by name: rubric.toml, cases.jsonl, prompt-1.txt…
    left_out: list[str] = field(default_factory=list)
    # For each prompt and provider, the flags of its `eval`. A value may be one of the files' names.
    runs: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what was changed or guessed
