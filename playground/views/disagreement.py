"""One answer on which the judge and people differ, and the judge's reason."""

from rich.console import RenderableType
from rich.text import Text

from playground.calibration.csv_export import rating_word
from playground.calibration.items import Item
from playground.calibration.report import Report
from playground.session.session import Session
from playground.text import one_line
from playground.views.marks import (
    QUIET,
    WARN,
    lines,
    plain,
)
from playground.views.verdict import finding_view, verdict_view


def why_view(session: Session, item: Item) -> RenderableType:
    why: RenderableType = Text("The table records no reason.", QUIET)
    if item.verdict:
        found = item.verdict.finding(item.point)
        why = (
            finding_view(session, item.verdict, found)
            if found
            else verdict_view(session, item.verdict)
        )
    elif opinion := item.opinion:
        sure = f"({opinion.probability:.0%} sure)" if opinion.probability else ""
        said = [" ".join(filter(None, (opinion.value.capitalize(), sure, opinion.reason)))]
        said += [f"{'✗✓'[claim.supported]} {claim.claim}" for claim in opinion.claims]
        why = lines(plain(item.question, "bold"), *map(plain, filter(None, said)))
    return why


def disagreement_line(report: Report, item: Item) -> Text:
    said = f"person {rating_word(item, item.human)}, judge {rating_word(item, item.judge)}"
    line = Text.assemble(plain(f"{one_line(item.name, 24)}  ", QUIET), (said, WARN))
    question = item.question if item.by_rubric else ""
    return line.append_text(plain(f"  {one_line(question or item.answer.text, 40)}"))
