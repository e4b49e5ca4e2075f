"""Ratings and reports as CSV."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from playground.calibration.items import Item, picks_of
from playground.calibration.raters import Vote
from playground.calibration.report import Report
from playground.cases.case import Case, messages_json
from playground.files.toml import parse_toml
from playground.files.writing import to_csv
from playground.rubric.points import CLAIMS, GRADE
from playground.session.session import Session
from playground.session.used_columns import with_used_columns


def rating_word(item: Item, value: float | None) -> str:
    if value is None or item.point == GRADE:
        return "" if value is None else f"{value:g}"
    if item.point == CLAIMS:
        return ("unsupported", "supported")[bool(value)]
    if item.question:
        return ("no", "yes")[bool(value) != (item.expect == "no")]
    return ("fail", "pass")[bool(value)]


def _material(session: Session, item: Item, trimmed: Callable[[Case], Case]) -> dict[str, object]:
    case = trimmed(session.case_of(item.answer))
    answers = session.pair_of(item.answer) or [item.answer]
    if item.answer.steps:
        case = replace(case, messages=case.turns + item.answer.steps)
    given: dict[str, Any] = {
        "id": item.name,
        "task": "" if case.messages else case.task,
        "messages": messages_json(case),
        "context": case.context,
        "reference": case.reference,
        "format": case.format,
        "group": case.group,
        "note": next((vote.note for vote in item.votes if vote.note), ""),
    }
    given = case.columns | {
        name: text for name, text in given.items() if text or name not in case.columns
    }
    given |= {
        key: json.dumps(parts, ensure_ascii=False)
        for key, parts in parse_toml(case.own_rubric, "").items()
        if key in ("criteria", "checks")
    }
    return given | {f"answer_{a.slot.lower()}".rstrip("_"): a.text for a in answers if a.has_text}


def labels_csv(report: Report, *, pairs: bool = False, guard: bool = True) -> str:
    """The answers or the pairs with their ratings, in the columns that `calibrate` reads."""
    session, rows = report.session, []
    trimmed = with_used_columns(session)
    several = len(report.raters.names) > 1

    def by_rater(votes: tuple[Vote, ...]) -> Iterator[tuple[float | None, dict[str, str]]]:
        for vote in votes:
            yield vote.value, {"rater": vote.rater, "note": vote.note} if several else {}
        if not votes:
            yield None, {}

    for item in report.pair_items if pairs else ():
        first, second = picks_of(session, report.test, item.answer)
        for human, who in by_rater(item.votes):
            picks = {"human": human, "first": first, "second": second}
            slots = {k: "" if v is None else "AB"[int(v)] for k, v in picks.items()}
            rows.append(_material(session, item, trimmed) | slots | who)
    for item in () if pairs else report.every:
        for human, who in by_rater(item.votes):
            ratings = {"human": human, "judge": item.judge}
            rows.append(
                _material(session, item, trimmed)
                | {"criterion": "" if item.point == CLAIMS else item.question, "words": item.words}
                | {
                    k: v if item.point == GRADE else rating_word(item, v)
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
