"""Keeps each long text once, however many records and prompts hold it."""

import bisect
import re
from collections.abc import Iterable

LONG = 200  # characters
_OPENING = 24  # a known text is looked up by so many of its first characters
_WORD_START = re.compile(r"(?<!\w)\S")
Pieces = list[str | int]  # plain text, and the numbers of known texts


class Texts:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self.count = 0
        self.joined = 0  # characters that a reader has to put together from pieces
        self.new: list[tuple[int, str]] = []  # those that are not written out yet
        self._numbers: dict[str, int] = {}
        self._by_opening: dict[str, list[str]] = {}
        for text in known:
            self._learn(text)

    def _learn(self, text: str) -> int:
        self.count += 1
        self._numbers[text] = self.count
        bisect.insort(self._by_opening.setdefault(text[:_OPENING], []), text)
        return self.count

    def number(self, text: str) -> int:
        if text not in self._numbers:
            self.new.append((self._learn(text), text))
        return self._numbers[text]

    def pieces(self, prompt: str) -> Pieces:
        """Splits a prompt into the known texts that it quotes, and its own paragraphs."""
        if prompt in self._numbers:
            return [self._numbers[prompt]]
        pieces: Pieces = []
        start = position = 0
        while word := _WORD_START.search(prompt, position):
            position = word.end()
            if known := self._known_at(prompt, word.start()):
                pieces += [*self._paragraphs(prompt[start : word.start()]), self._numbers[known]]
                start = position = word.start() + len(known)
        self.joined += len(prompt)
        return pieces + self._paragraphs(prompt[start:])

    def _known_at(self, prompt: str, start: int) -> str | None:
        """The longest known text that starts here. It sorts just before the rest of the prompt."""
        if not (alike := self._by_opening.get(prompt[start : start + _OPENING])):
            return None
        end = bisect.bisect(alike, prompt[start:])
        nearest = reversed(alike[max(0, end - 16) : end])
        return next((text for text in nearest if prompt.startswith(text, start)), None)

    def _paragraphs(self, text: str) -> Pieces:
        """A long paragraph, such as a rubric's questions, is likely to be sent again."""
        pieces: Pieces = []
        for part in re.split(r"(\n\n+)", text) if len(text) >= LONG else [text]:
            if len(part) >= LONG:
                pieces.append(self.number(part))
            elif pieces and isinstance(pieces[-1], str):
                pieces[-1] += part
            elif part:
                pieces.append(part)
        return pieces
