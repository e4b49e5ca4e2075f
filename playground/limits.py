"""How much the playground takes in. Past a limit it refuses; it never cuts."""

from dataclasses import dataclass

from playground.errors import BadInput

KB = 1024
MB = 1024 * KB


@dataclass(frozen=True)
class Limit:
    what: str
    size: int

    def __str__(self) -> str:
        size = f"{self.size // MB} MB" if self.size >= MB else f"{self.size // KB} KB"
        return f"the limit of {size} for {self.what}"

    def refusal(self, name: str) -> BadInput:
        return BadInput(f"{name} is over {self}.")

    def check(self, text: str, name: str) -> None:
        if len(text.encode(errors="replace")) > self.size:
            raise self.refusal(name)


TEXT = Limit("a task, draft or context", 2 * MB)
RUBRIC = Limit("a rubric, lesson or config file", 256 * KB)
TABLE = Limit("a table", 100 * MB)
SESSION = Limit("a session", 200 * MB)
PROMPTS = Limit("a session's prompts in full", 900 * MB)
CRITERIA = 200
ROWS = 100_000
MATCH_SECONDS = 1
