"""What a session has cost, and what reuse and vetoes saved."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from playground.session.records import Call, Critique
from playground.session.session import Session
from playground.text import count


@dataclass(frozen=True)
class Cost:
    dollars: float = 0
    calls: int = 0
    unpriced: int = 0  # calls whose price is unknown
    estimated: bool = False

    @classmethod
    def of(cls, calls: Iterable[Call]) -> "Cost":
        listed = list(calls)
        return cls(
            sum(call.cost or 0 for call in listed),
            len(listed),
            sum(call.cost is None for call in listed),
            any(call.estimated and call.cost for call in listed),
        )

    def __str__(self) -> str:
        if self.unpriced:
            return f"{dollars(self.dollars)} + unknown" if self.dollars else "unknown"
        return ("~" if self.estimated else "") + dollars(self.dollars)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if amount and amount < 0.00005:
        return "<$0.0001"
    return "$0" if not amount else f"${amount:.{2 if amount >= 1 else 3 if amount >= 0.01 else 4}f}"


@dataclass(frozen=True)
class Spending:
    total: Cost
    author: Cost
    critic: Cost
    reused: int  # opinions
    vetoes: int  # critiques that needed no critic
    saved: float  # an estimate, from what the critic's other calls cost

    @property
    def savings(self) -> str:
        parts = [f"{self.reused} reused"] if self.reused else []
        if self.vetoes:
            parts.append(count(self.vetoes, "veto", "vetoes"))
        return ", ".join(parts) + (f" spared ~{dollars(self.saved)}" if self.saved else "")


class Ledger:
    """Adds up a session as it grows, reading each record once."""

    def __init__(self, session: Session) -> None:
        self._session, self._read = session, 0
        self._costs = {"author": Cost(), "critic": Cost()}
        self._shares: dict[int | None, float] = {}  # by call: its cost for each opinion it gave
        self._reused = self._vetoes = 0
        self._saved = 0.0

    def spending(self) -> Spending:
        session = self._session
        for record in session.records[self._read :]:
            if isinstance(record, Call):
                self._costs[record.role] = _sum(self._costs[record.role], Cost.of([record]))
            elif type(record) is Critique:
                self._note(record)
        self._read = len(session.records)
        author, critic = self._costs["author"], self._costs["critic"]
        by_vetoes = self._vetoes * critic.dollars / max(1, critic.calls - critic.unpriced)
        saved = self._saved + by_vetoes
        return Spending(_sum(author, critic), author, critic, self._reused, self._vetoes, saved)

    def _note(self, critique: Critique) -> None:
        verdict = self._session.verdict_of(critique)
        self._vetoes += verdict.vetoed and verdict.rubric.asks_critic
        asked = Counter(opinion.call for opinion in critique.opinions if not opinion.reused)
        for call, opinions in asked.items():
            if call:
                self._shares[call] = (self._session.get(Call, call).cost or 0) / opinions
        for opinion in critique.opinions:
            if opinion.reused:
                self._reused += 1
                self._saved += self._shares.get(opinion.call, 0)


def _sum(a: Cost, b: Cost) -> Cost:
    estimated = a.estimated or b.estimated
    return Cost(a.dollars + b.dollars, a.calls + b.calls, a.unpriced + b.unpriced, estimated)
