"""Who has rated which answer, and which one each rater gets next."""

import random
from collections import Counter, defaultdict

FEW = 10  # so many answers are not worth sharing out
OVERLAP = 5  # one in so many of a rater's answers is one that someone else has rated


class Sharing:
    """Answers are known by their position. Nothing is allotted ahead, since people come and go."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.spread = total > FEW  # or else everyone rates all, in order
        self.begun: dict[str, dict[int, None]] = defaultdict(dict)  # by rater, in their order
        self.done: dict[str, set[int]] = defaultdict(set)  # by rater, also with "can't tell"
        self.voters: dict[int, set[str]] = {}  # by answer, for those that have a rating
        self._reading: dict[str, int] = {}
        self._offered: dict[str, dict[int, int]] = defaultdict(dict)  # and in which turn, last
        self._turn = 0
        self._order = random.Random(0).sample(range(total), total)

    def record(self, name: str, n: int, *, done: bool, voted: bool) -> None:
        self.begun[name][n] = None
        if done:
            self.done[name].add(n)
            if self._reading.get(name) == n:
                del self._reading[name]
        voters = self.voters.pop(n, set()) - {name} | ({name} if done and voted else set())
        if voters:
            self.voters[n] = voters

    def next(self, name: str, after: int | None) -> int | None:
        """One that this rater has not done. `after` is the one that they are leaving."""
        done = self.done[name]
        if not self.spread:
            start = 0 if after is None else after + 1
            return next(
                (n for n in (*range(start, self.total), *range(start)) if n not in done), None
            )
        if after is None and name in self._reading:
            return self._reading[name]
        self._reading.pop(name, None)
        readers, offered = Counter(self._reading.values()), self._offered[name]
        overlaps = len(done) % OVERLAP == OVERLAP - 1

        def rank(n: int) -> tuple[int, bool, int, int]:
            votes = len(self.voters.get(n, ()))
            wanted = overlaps and votes == 1 and not readers[n]
            return offered.get(n, 0), not wanted, votes, readers[n]

        found = min((n for n in self._order if n not in done), key=rank, default=None)
        if found is not None:
            self._turn += 1
            self._reading[name], offered[found] = found, self._turn
        return found
