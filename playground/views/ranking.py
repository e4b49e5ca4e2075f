"""Critics ranked on the same ratings."""

from rich.console import Group, RenderableType
from rich.text import Text

from playground.calibration.ranking import Ranking, Standing
from playground.models import names
from playground.session.spending import dollars
from playground.views.figures import figure_words
from playground.views.marks import GOOD, QUIET, WARN, heading, plain, table
from playground.views.report import FEW_ROWS, report_view


def _name(run: Standing) -> str:
    return names.short(run.report.test.critic)


def ranking_view(ranking: Ranking) -> RenderableType:
    """With the last critic's own report below it."""
    columns = "critic", "agrees", "95% interval", "n", "1,000 answers", "s/answer", "signals"
    rows = table(*columns, right=(1, 3, 4, 5))
    for run in ranking.ranked:
        share, interval = figure_words("exact", run.agreement)
        report, seconds = run.report, run.seconds_per_answer
        troubles = [*report.signals, *([f"{report.unjudged} unjudged"] if report.unjudged else [])]
        rows.add_row(
            plain(_name(run), "bold" if run is ranking.cheapest else ""),
            share,
            Text(interval, QUIET),
            str(run.agreement.n),
            dollars(run.cost_per_1000),
            "" if seconds is None else f"{seconds:.2f}",
            Text(", ".join(troubles), WARN) if troubles else Text("none", QUIET),
        )
    last = ranking.runs[-1]
    return Group(
        plain(f"{last.report.name} · the critics, by their agreement with people", "bold"),
        rows,
        Text(),
        *_choice(ranking),
        heading(f"The last critic, {_name(last)}"),
        report_view(last.report),
    )


def _choice(ranking: Ranking) -> list[Text]:
    good, cheapest = [run for run in ranking.ranked if run.good_enough], ranking.cheapest
    if not good:
        return [Text("None is good enough: each raises a signal, or judged too little.", WARN)]
    said = []
    if cheapest:
        said.append(plain(f"✓ The cheapest that raises no signal is {_name(cheapest)}.", GOOD))
        if cheapest.agreement.n < FEW_ROWS:
            said.append(Text("With so few ratings, that could be chance.", WARN))
    if unpriced := ", ".join(_name(run) for run in good if run.cost_per_1000 is None):
        said.append(plain(f"With no signal, but no price in the config file: {unpriced}.", QUIET))
    return said
