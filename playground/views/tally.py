"""A set's counts, as bars."""

from rich.text import Text

from playground.review.tally import Bar, Tally
from playground.text import count, one_line
from playground.views.marks import ACCENT, BAD, QUIET, WARN, bar, plain

BLOCKS = "▁▂▃▄▅▆▇█"


def bar_lines(bars: list[Bar], width: int) -> list[Text]:
    """The titles get the room that the figures leave."""
    rests = [_figures(each, width) for each in bars]
    left = max(12, width - 1 - max((rest.cell_len for rest in rests), default=0))
    titles = [plain(one_line(each.title, left)) for each in bars]
    room = max((title.cell_len for title in titles), default=0) + 1
    return [
        title + Text(" " * (room - title.cell_len)) + rest
        for title, rest in zip(titles, rests, strict=True)
    ]


def _figures(each: Bar, width: int) -> Text:
    figure, wide = each.failing, width >= 106
    if figure.value is None:
        return Text("not judged yet", QUIET)
    line = bar(figure.value, BAD if each.point else "magenta", 20 if wide else 10)
    line.append(f"{figure.value:5.0%}", "bold")
    if not each.point:
        return line.append(f" of {figure.n:,} rated · k makes it a criterion", QUIET)
    ends = "–".join(f"{100 * end:.0f}" for end in figure.interval or ()) if wide else ""
    line.append(f" of {figure.n:,} fail" + (f" ({ends}%)" if ends else ""), QUIET)
    if each.was is not None and f"{each.was:.0%}" != f"{figure.value:.0%}":
        line.append(f", was {each.was:.0%}", ACCENT)
    (agreed, labels), doubts = each.agreed, each.doubts
    if not labels:
        return line
    if wide or not doubts:
        line.append(" · ", QUIET).append(
            f"agrees with {agreed:,} of {count(labels, 'label')}", ACCENT
        )
    for doubt in doubts[: None if wide else 1]:
        line.append(" · ", QUIET).append(f"! {doubt}", WARN)
    return line


def curve_line(curve: list[tuple[int, float]]) -> Text:
    """Agreement, on answers that the fit had not seen, against the number of ratings."""
    if len(curve) < 2:
        return Text()
    low = min(0.5, *(value for _, value in curve))
    blocks = "".join(BLOCKS[round((value - low) / (1 - low) * 7)] for _, value in curve)
    return Text.assemble(
        (f"Agreement with you: {curve[0][1]:.0%} at first ", QUIET),
        (blocks, ACCENT),
        (f" {curve[-1][1]:.0%}", "bold"),
        (f" after {count(curve[-1][0], 'label')} (chance is 50%)", QUIET),
    )


def counts(tally: Tally, wide: bool) -> list[str]:
    rated = [f"{tally.rated:,} rated"] if tally.rated or tally.listing.logged else []
    failing = tally.whole.failing
    rated += [count(tally.failed, "fail")] if tally.failed and (wide or not failing.n) else []
    said = [", ".join(rated)] if rated else []
    if failing.value is not None:
        some = wide or failing.n < len(tally.listing.rows)
        said.append(f"critic passes {1 - failing.value:.0%}" + f" of {failing.n:,}" * some)
        if wide and tally.true_rate and (true := tally.true_rate.figure).interval:
            low, high = true.interval
            said.append(f"people would pass about {true.value:.0%} ({100 * low:.0f}–{high:.0%})")
    return said
