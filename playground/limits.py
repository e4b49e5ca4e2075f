"""How much the playground takes in. Past a limit it refuses; it never cuts."""

from dataclasses import dataclass

from playground.errors import BadInput

KB = 1024
MB = 1024 * KB
GB = 1024 * MB


@dataclass(frozen=True)
class Limit:
    what: str
    size: int
    advice: str = ""

    def __str__(self) -> str:
        unit, name = next(
            u for u in ((GB, "GB"), (MB, "MB"), (KB, "KB")) if self.size >= u[0] or u[0] == KB
        )
        return f"the limit of {self.size // unit} {name} for {self.what}"

    def refusal(self, name: str) -> BadInput:
        return BadInput(f"{name} is over {self}. {self.advice}".strip())

    def check(self, text: str, name: str) -> None:
        if len(text.encode(errors="replace")) > self.size:
            raise self.refusal(name)


TEXT = Limit("a task, draft or context", 2 * MB)
RUBRIC = Limit("a rubric, lesson or config file", 256 * KB)
TABLE = Limit("a table", 100 * MB)
TAKE_A_SAMPLE = "Give --sample N to `score` or `eval`, or split the file."
LOG = Limit("a log that is read in full", 500 * MB, TAKE_A_SAMPLE)
SAMPLED = Limit("a log", 20 * GB, "Split the file.")
RECORD = Limit("one record", 100 * MB, "Export it as JSON Lines, with a record on each line.")
SESSION = Limit("a session", 200 * MB)
PROMPTS = Limit("a session's prompts in full", 900 * MB)
CRITERIA = 200
FILES = 20_000
ROWS = 100_000
MATCH_SECONDS = 1
REVISIONS = 2  # in one run, unless the user allows more
