"""Ratings and reports as CSV."""

import json
from collections.abc import Iterator
from typing import Any

from playground.calibration.items import Item, picks_of
from playground.calibration.raters import Vote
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
    several = len(report.raters.names) > 1

    def by_rater(votes: tuple[Vote, ...]) -> Iterator[tuple[float | None, dict[str, str]]]:
        for vote in votes:
            yield vote.value, {"rater": vote.rater, "note": vote.note} if several else {}
        if not votes:
            yield None, {}

    for row in report.pair_rows if pairs else ():
        first, second = picks_of(session, report.test, row)
        for human, who in by_rater(report.pair_votes[row.id]):
            picks = {"human": human, "first": first, "second": second}
            slots = {k: "" if v is None else "AB"[int(v)] for k, v in picks.items()}
            rows.append(_material(session, row) | slots | who)
    for item in () if pairs else report.every:
        for human, who in by_rater(item.votes):
            ratings = {"human": human, "judge": item.judge}
            rows.append(
                _material(session, item.row)
                | {"criterion": "" if _is_grounding(item) else item.question, "words": item.words}
                | {
                    k: v if item.about == "grade" else rating_word(item, v)
                    for k, v in ratings.items()
                }
                | {"verdict_in_view": "yes" if item.seen else ""}
                | who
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
