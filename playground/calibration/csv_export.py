"""Ratings and reports as CSV."""

from playground.calibration.items import Item, picks_of
from playground.calibration.report import Report
from playground.files.writing import to_csv
from playground.session.records import Draft, Row, Task
from playground.session.session import Session


def rating_word(item: Item, value: float | None) -> str:
    if value is None or item.about == "grade":
        return "" if value is None else f"{value:g}"
    if _is_grounding(item):
        return ("unsupported", "supported")[bool(value)]
    if item.question:
        return ("no", "yes")[bool(value) != (item.expect == "no")]
    return ("fail", "pass")[bool(value)]


def _is_grounding(item: Item) -> bool:
    return "claims" in (item.row.kind, item.about)


def _material(session: Session, row: Row) -> dict[str, object]:
    drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
    task = session.task_of(drafts[0]) if drafts else Task(text="")
    answers = ("answer_a", "answer_b") if row.kind == "pair" else ("answer",)
    given = {
        "id": row.name,
        "task": task.text,
        "context": task.context,
        "reference": task.reference,
        "format": task.format,
    }
    return given | {name: draft.text for name, draft in zip(answers, drafts, strict=False)}


def labels_csv(report: Report, *, pairs: bool = False, guard: bool = True) -> str:
    """The answers or the pairs with their ratings, in the columns that `calibrate` reads."""
    session, rows = report.session, []
    for row in report.pair_rows if pairs else ():
        picks = zip(
            ("human", "first", "second"),
            (row.human, *picks_of(session, report.test, row)),
            strict=True,
        )
        rows.append(
            _material(session, row) | {k: "" if v is None else "AB"[int(v)] for k, v in picks}
        )
    for item in () if pairs else report.every:
        ratings = {"human": item.human, "judge": item.judge}
        rows.append(
            _material(session, item.row)
            | {"criterion": item.question if not _is_grounding(item) else "", "words": item.words}
            | {k: v if item.about == "grade" else rating_word(item, v) for k, v in ratings.items()}
            | {"verdict_in_view": "yes" if item.seen else ""}
        )
    header = list(
        dict.fromkeys(key for row in rows for key, v in row.items() if v not in ("", None))
    )
    return to_csv(header, ([row.get(key) for key in header] for row in rows), guard=guard)


def report_csv(report: Report) -> str:
    figures = report.figures | {f"criterion: {q}": f for q, f in report.by_criterion.items()}
    pairs = report.to_dict()["pairs"]
    return to_csv(
        ("figure", "value", "n", "low", "high"),
        [
            ("set", report.name),
            ("judge", report.judge),
            *((name, f.value, f.n, *(f.interval or ())) for name, f in figures.items()),
            ("unjudged", report.unjudged),
            *((f"pairs: {name}", value) for name, value in pairs.items() if pairs["n"]),
            *(("signal", name) for name in report.signals),
        ],
    )
