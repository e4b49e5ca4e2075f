"""A set's counts, as bars."""

from rich.text import Text

from playground.review.tally import Bar, Tally
from playground.text import count, one_line
from playground.views.marks import ACCENT, BAD, QUIET, WARN, bar, plain

BLOCKS = "▁▂▃▄▅▆▇█"


def bar_line(each: Bar, width: int, longest: int) -> Text:
    """`longest` is the length of the longest title among the bars."""
    room = min(longest, max(12, width - (58 if width < 100 else 100)))
    title = plain(one_line(each.title, room))
    title.pad_right(room - title.cell_len + 1)
    figure, size = each.failing, 10 if width < 100 else 20
    if figure.value is None:
        return title + Text("not judged yet", QUIET)
    line = title + bar(figure.value, BAD if each.point else "magenta", size)
    line.append(f"{figure.value:5.0%}", "bold")
    if not each.point:
        return line.append(f" of {figure.n:,} rated · k makes it a criterion", QUIET)
    ends = "–".join(f"{100 * end:.0f}" for end in figure.interval or ()) if width >= 110 else ""
    line.append(f" of {figure.n:,} fail" + (f" ({ends}%)" if ends else ""), QUIET)
    misses = each.found[1] - each.found[0]
    if misses and 2 * misses >= each.found[1] and width < 110:  # agreement would hide that
        line.append(" · ", QUIET).append(
            f"misses {misses:,} of {count(each.found[1], 'fail')}", WARN
        )
    elif each.agreed[1]:
        line.append(" · ", QUIET).append("agrees on {:,} of {:,}".format(*each.agreed), ACCENT)
        if misses and width >= 110:
            line.append(f", misses {misses:,} of {count(each.found[1], 'fail')}", WARN)
    return line


def curve_line(curve: list[tuple[int, float]]) -> Text:
    """Agreement, on answers that the fit had not seen, against the number of ratings."""
    if len(curve) < 2:
        return Text()
    low = min(0.5, *(value for _, value in curve))
    blocks = "".join(BLOCKS[round((value - low) / (1 - low) * 7)] for _, value in curve)
    return Text.assemble(
        (f"Balanced agreement: {curve[0][1]:.0%} untaught ", QUIET),
        (blocks, ACCENT),
        (f" {curve[-1][1]:.0%}", "bold"),
        (f" after {count(curve[-1][0], 'label')}", QUIET),
    )


def counts(tally: Tally) -> str:
    said = [f"{tally.rated:,} rated"] if tally.rated or tally.listing.logged else []
    said += [count(tally.failed, "fail")] if tally.failed else []
    if (failing := tally.whole.failing).value is not None:
        said = [", ".join(said)] if said else []
        said.append(f"critic passes {1 - failing.value:.0%} of {failing.n:,}")
        if tally.true_rate and (true := tally.true_rate.figure).interval:
            low, high = true.interval
            said.append(f"true rate {true.value:.0%} ({100 * low:.0f}–{high:.0%})")
        return " · ".join(said)
    return ", ".join(said)
