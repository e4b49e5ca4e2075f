"""A room's address as a QR code, and how the room voted on one answer."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from playground.calibration.asking import Choices
from playground.calibration.items import Item
from playground.calibration.raters import Vote
from playground.text import one_line
from playground.views.marks import ACCENT, BAD, GOOD, QUIET, WARN, lines, plain, table

SPLIT = 2 / 3  # a room is split where no choice has this share


def qr_code(address: str) -> Text:
    """Black on white whatever the theme, since a phone may not read it the other way."""
    import segno

    dots = [list(row) for row in segno.make_qr(address, error="l").matrix_iter(border=2)]
    dots.append([0] * len(dots))
    halves = zip(dots[::2], dots[1::2], strict=False)
    rows = (
        "".join(" ▄▀█"[2 * bool(a) + bool(b)] for a, b in zip(*half, strict=True))
        for half in halves
    )
    return lines(*(plain(row, "#000000 on #ffffff") for row in rows))


def consensus(votes: Sequence[Vote]) -> float:
    """The share of the commonest choice."""
    return max(Counter(vote.value for vote in votes).values()) / len(votes) if votes else 1


def votes_view(question: str, choices: Choices, item: Item, width: int) -> RenderableType:
    """A bar for each choice, the critic's among them, and what people wrote."""
    votes, bars = Counter(vote.value for vote in item.votes), table("", "", "", "", right=[2])
    for words, value in choices.values():
        length = round(width * votes[value] / max(1, len(item.votes)))
        bars.add_row(
            plain(one_line(words, 24)),
            Text.assemble(("█" * length, ACCENT), ("░" * (width - length), QUIET)),
            str(votes[value]),
            Text("◀ critic", "bold") if item.judge == value else "",
        )
    said = []
    if consensus(item.votes) < SPLIT:
        said.append(Text("The room is split. ", f"bold {WARN}"))
    if None not in (item.human, item.judge):
        said.append(
            Text("The critic disagrees with the room.", f"bold {BAD}")
            if item.gap
            else Text("The critic agrees with the room.", GOOD)
        )
    written = dict.fromkeys(one_line(vote.note) for vote in item.votes if vote.note)
    notes = [plain(f"⚑ “{note}”", "magenta") for note in written]
    return Group(plain(question, "bold"), bars, Text().join(said), *notes[:3], Text())
