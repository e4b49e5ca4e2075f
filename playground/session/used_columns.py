"""Keeps the columns that nothing reads out of exports, since they may hold customers' data."""

import json
from collections.abc import Callable
from dataclasses import replace

from playground.cases.case import Case, parse_own_rubric
from playground.session.records import RubricVersion, Setup
from playground.session.session import Session
from playground.templates import names_in


def with_used_columns(session: Session) -> Callable[[Case], Case]:
    """Gives a case with only those columns that a prompt or a rubric of the session names."""
    prompts = (text for s in session.all(Setup) for text in (s.template, s.system, s.prefill))
    named = {name for text in prompts for name in names_in(text)}
    for version in session.all(RubricVersion):
        named.update(session.rubric_at(version.id).columns)

    def trimmed(case: Case) -> Case:
        used = named.union(parse_own_rubric(case.own_rubric).columns if case.own_rubric else ())
        used |= {name.partition(".")[0] for name in used}
        values = {n: value for n, value in json.loads(case.values or "{}").items() if n in used}
        return replace(
            case,
            columns={name: cell for name, cell in case.columns.items() if name in used},
            values=json.dumps(values, ensure_ascii=False) if values else "",
        )

    return trimmed
