"""The test of one candidate on the held-out side, beside the text that the search began with."""

import hashlib
import math
from dataclasses import dataclass, replace

from playground.calibration.holdout import copies
from playground.session.records import Holdout
from playground.statistics import Figure
from playground.tuning.subject import Outcomes, Subject, compared

LEAST_GAIN = 0.05  # the smallest that is worth more ratings


@dataclass(frozen=True)
class Proof:
    text: str
    before: float
    after: float
    gain: Figure
    rows: int
    unjudged: int  # by either text
    other_candidates: int  # that have met any of these held-out rows
    repeated: bool  # this one has met them before

    @property
    def incomplete(self) -> bool:
        return self.unjudged * 10 > self.rows

    @property
    def improved(self) -> bool:
        return bool(self.gain.interval and self.gain.interval[0] > 0 and not self.incomplete)

    @property
    def growth_needed(self) -> float:
        """How many times the rows would show a gain of this size four times in five."""
        low, high = self.gain.interval or (-1, 1)
        return 2 * ((high - low) / 2 / max(abs(self.gain.value or 0), LEAST_GAIN)) ** 2

    def more_needed(self, rows: int) -> int:
        more = max(10, rows * (self.growth_needed - 1))
        return int(round(more, 1 - int(math.log10(more))))


def proof_of(subject: Subject, text: str, before: Outcomes, after: Outcomes) -> Proof:
    """Also notes in the session that the held-out side has been used."""
    shared = [key for key in after if key in before]
    # A row that loses its verdict is a miss, so that a candidate never gains by failing.
    both = compared({key: was for key, was in before.items() if was.right is not None}, after)
    engine, held = subject.engine, subject.holdout.held
    tests = (each for each in engine.session.all(Holdout) if each.tested)
    earlier = {each.tested for each in tests if copies(engine.session, each.held, held)}
    digest = hashlib.sha256(repr([subject.start, text, subject.model_names]).encode()).hexdigest()[
        :24
    ]
    if subject.cross_validated:
        earlier = set()
    elif text != subject.start:
        engine.add(replace(subject.holdout, id=0, at=None, tested=digest))
    return Proof(
        text,
        both.before,
        both.after,
        both.gain,
        len(shared),
        sum(None in (before[key].right, after[key].right) for key in shared),
        len(earlier - {digest}),
        digest in earlier,
    )
