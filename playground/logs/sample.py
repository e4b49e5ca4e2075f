"""A random sample of a stream whose length is not known."""

import hashlib
import heapq
from typing import Generic, TypeVar

T = TypeVar("T")


class Sample(Generic[T]):
    """Keeps the ids with the smallest seeded hashes so far, and what was added under each."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed
        self.is_partial = False  # whether any id has been turned away
        self._lots: list[int] = []  # negated, so that the heap's top is the next to go
        self._kept: dict[int, list[T]] = {}

    def _lot(self, id: str) -> int:
        text = f"{self.seed} {id}".encode(errors="replace")
        return -int.from_bytes(hashlib.blake2b(text, digest_size=12).digest())

    def wanted(self, id: str) -> bool:
        """Once False for an id, it stays False."""
        if (lot := self._lot(id)) not in self._kept:
            self._kept[lot] = []
            heapq.heappush(self._lots, lot)
            if len(self._lots) > self.size:
                del self._kept[heapq.heappop(self._lots)]
                self.is_partial = True
        return lot in self._kept

    def add(self, id: str, item: T) -> None:
        if self.wanted(id):
            self._kept[self._lot(id)].append(item)

    def __len__(self) -> int:
        return sum(map(bool, self._kept.values()))

    def items(self) -> list[T]:
        """In the order in which their ids came."""
        return [item for items in self._kept.values() for item in items]
