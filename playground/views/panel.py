"""The people behind a calibration, and the members of a jury, each beside the others."""

from rich.console import RenderableType
from rich.text import Text

from playground.calibration.jury import members_of
from playground.calibration.report import Report
from playground.models import names
from playground.text import one_line
from playground.views.figures import figure_words
from playground.views.marks import QUIET, heading, plain, table

MOST_RATERS = 30


def raters_view(report: Report) -> list[RenderableType]:
    raters = report.raters
    if not (each := raters.against_the_rest):
        return []
    alpha = "undefined" if raters.alpha is None else f"{raters.alpha:.2f}"
    own, judge = (
        [value for pair in each.values() if (value := pair[side].value) is not None]
        for side in (0, 1)
    )
    said = (
        f"Krippendorff's alpha is {alpha}: 0 is luck, and 1 is full agreement. A rater sides with "
        f"the others' majority {sum(own) / len(own):.0%} of the time"
    )
    said += f", and the judge {sum(judge) / len(judge):.0%}." if judge else "."
    rows = table("against the rest", "rater", "judge", "n", right=(1, 2, 3))
    for name, pair in sorted(each.items(), key=lambda e: e[1][0].value or 0)[:MOST_RATERS]:
        shares = (figure_words("share", figure)[0] for figure in pair)
        rows.add_row(plain(one_line(name or "(unnamed)", 30)), *shares, str(pair[0].n))
    title = f"{len(raters.names)} raters, whose majority the judge is compared with"
    more = [Text(f"… and {len(each) - MOST_RATERS} more", QUIET)] if len(each) > MOST_RATERS else []
    return [heading(title), Text(said), rows, *more]


def jury_view(report: Report) -> list[RenderableType]:
    rows = table("", "agrees", "balanced", "95% interval", "n", "cost", right=(1, 2, 4, 5))
    for name, own, cost in members_of(report):
        exact, balanced = (figure_words(n, own.figures[n]) for n in ("exact", "balanced_accuracy"))
        rows.add_row(
            plain(names.short(name), "bold" if own is report else ""),
            exact[0],
            balanced[0],
            Text(balanced[1], QUIET),
            str(len(own.items)),
            str(cost),
        )
    return [heading("Each member of the jury alone"), rows] if rows.rows else []
