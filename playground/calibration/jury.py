"""Each member of a jury against people, from the votes that the jury's opinions hold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from playground.calibration.items import Item, critique_alone
from playground.calibration.report import Report
from playground.debugging.labels import said
from playground.session.records import Call, Opinion
from playground.session.spending import Cost


def _opinions(report: Report, item: Item) -> tuple[Opinion, ...]:
    """With those on which the jury had no majority."""
    if item.verdict:
        return item.verdict.critique.opinions + item.verdict.critique.spare
    if found := critique_alone(report.session, report.test, item.answer):
        return found.opinions + found.spare
    return ()


def _said(report: Report, item: Item, votes: tuple[Opinion, ...]) -> int | None:
    if not item.verdict:
        return int(votes[0].rating) if votes else None
    verdict = replace(
        item.verdict, critique=replace(item.verdict.critique, opinions=votes, error="")
    )
    return said(verdict, item.point)


def members_of(report: Report) -> Iterator[tuple[str, Report, Cost]]:
    """Each member's own report and cost, and then the jury's. Nothing for any other critic."""
    session, items = report.session, report.items + report.missing
    cast = [
        [vote for opinion in _opinions(report, item) for vote in opinion.votes] for item in items
    ]

    def cost(votes: Iterable[Opinion]) -> Cost:
        return Cost.of(session.get(Call, id) for id in {vote.call for vote in votes} if id)

    for name in dict.fromkeys(vote.critic for votes in cast for vote in votes):
        own = [tuple(vote for vote in votes if vote.critic == name) for votes in cast]
        judged = [
            replace(item, judge=_said(report, item, votes))
            for item, votes in zip(items, own, strict=True)
        ]
        yield name, Report(session, report.test, judged), cost(v for votes in own for v in votes)
    if any(cast):
        yield "the jury", report, cost(vote for votes in cast for vote in votes)
