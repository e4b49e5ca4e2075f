"""The ids by which records name each other: checking them, and renumbering them."""

import dataclasses
import functools
import re
from typing import Any, TypeVar

from playground.files.toml import Part
from playground.session.records import (
    Answer,
    Call,
    CaseRecord,
    Collection,
    Critique,
    Label,
    Meaning,
    PointCritique,
    Record,
    RubricVersion,
    Setup,
)
from playground.session.session import Session

P = TypeVar("P", bound=Part)
# The kind of record that a field of this name points to.
TARGETS: dict[str, type[Record]] = {
    **dict.fromkeys(("answer", "answers", "draft", "parent"), Answer),
    **dict.fromkeys(("held", "tuning"), Record),
    **dict.fromkeys(("call", "calls"), Call),
    "case": CaseRecord,
    "rubric": RubricVersion,
    "setup": Setup,
    "critique": Critique,
    **dict.fromkeys(("collection", "collections", "replaces", "within"), Collection),
}


def renumbered(part: P, ids: dict[int, int]) -> P:
    """A record with every id that it names replaced, to go into another session."""
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(part):
        value, is_id = getattr(part, field.name), field.name in TARGETS
        if isinstance(value, tuple):
            changes[field.name] = tuple(
                ids[x] if is_id else renumbered(x, ids) if isinstance(x, Part) else x for x in value
            )
        elif isinstance(value, Part):
            changes[field.name] = renumbered(value, ids)
        elif is_id and value is not None:
            changes[field.name] = ids[value]
    return dataclasses.replace(part, **changes)


@functools.cache
def _fields(kind: type[Part]) -> list[tuple[str, type[Record] | None]]:
    """Those of its fields that hold ids, each with its target, or that hold parts with ids."""
    names = (field.name for field in dataclasses.fields(kind))
    holders = ("opinions", "spare", "votes")
    return [(name, TARGETS.get(name)) for name in names if name in TARGETS or name in holders]


def _check_ids(session: Session, part: Part) -> None:
    for name, target in _fields(type(part)):  # type: ignore[arg-type]
        if (value := getattr(part, name)) is None:
            continue
        for item in value if type(value) is tuple else (value,):
            if target:
                session.get(target, item)
            else:
                _check_ids(session, item)


def check_fit(session: Session, record: Record) -> None:
    """Refuses a record that does not fit those before it, so that nothing fails on it later."""
    _check_ids(session, record)
    fits = True
    if isinstance(record, Label):
        fits = record.about in session.identities(record.rubric, session.get(Answer, record.answer))
    elif isinstance(record, Meaning):
        fits = record.about in session.identities(record.rubric)
    elif isinstance(record, PointCritique):
        fits = all(re.fullmatch(r"yes|no|a|b|[-+.e\d]*", each.value) for each in record.opinions)
    elif isinstance(record, Critique):
        rubric = session.rubric_for(session.get(Answer, record.answer), record.rubric)
        allowed = {"grade": [str(grade) for grade in rubric.scale], "claims": [""]}
        fits = len(record.checks) == len(rubric.checks) and all(
            each.value in allowed.get(each.about, ["yes", "no"]) for each in record.opinions
        )
    if not fits:
        raise ValueError(f"record {record.id} does not fit its rubric.")
