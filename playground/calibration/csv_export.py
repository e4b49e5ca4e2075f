"""Ratings and reports as CSV."""

import json
from typing import Any

from playground.calibration.items import Item, picks_of
from playground.calibration.report import Report
from playground.cases.case import messages_json
from playground.files.toml import parse_toml
from playground.files.writing import to_csv
from playground.session.records import CaseRecord, Draft, Row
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
    case = session.case_of(drafts[0]) if drafts else CaseRecord(task="")
    answers = ("answer_a", "answer_b") if row.kind == "pair" else ("answer",)
    given: dict[str, Any] = {
        "id": row.name,
        "task": "" if case.messages else case.task,
        "messages": messages_json(case),
        "context": case.context,
        "reference": case.reference,
        "format": case.format,
        "group": case.group,
        "note": row.note,
    }
    given = case.columns | {
        name: text for name, text in given.items() if text or name not in case.columns
    }
    given |= {
        key: json.dumps(parts, ensure_ascii=False)
        for key, parts in parse_toml(case.own_rubric, "").items()
        if key in ("criteria", "checks")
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
