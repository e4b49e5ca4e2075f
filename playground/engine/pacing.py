"""Slows the calls to one model down to what its server takes."""

import asyncio
import time
from dataclasses import dataclass

from playground.models.protocol import ModelError

REFUSALS_TO_GIVE_UP = 3  # calls in a row that were refused for rate on every attempt


@dataclass
class Pace:
    allowed: float = float("inf")  # calls at once
    running: int = 0
    not_before: float = 0
    refused: int = 0
    slow: bool = False  # a whole reply took longer than the timeout, so the rest are streamed
    given_up: str = ""  # why the batch stopped calling this model

    async def wait_for_turn(self) -> None:
        while self.running + 1 > self.allowed or time.monotonic() < self.not_before:
            await asyncio.sleep(0.02)

    def succeeded(self) -> None:
        self.allowed, self.refused = self.allowed + 1 / self.allowed, 0

    def failed(self, fault: ModelError, error: str) -> None:
        self.refused += fault.wait is not None
        if fault.fatal or self.refused >= REFUSALS_TO_GIVE_UP:
            self.given_up = error

    def slow_down(self, pause: float) -> None:
        if time.monotonic() >= self.not_before:  # refusals of the same moment count once
            self.allowed = max(1, min(self.allowed, self.running + 1) / 2)
        self.not_before = time.monotonic() + pause
