"""Kinds of failure. Each holds some failed answers, and becomes a criterion when it is accepted."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from playground.engine.open_session import OpenSession
from playground.review.ratings import rating_of
from playground.rubric.points import PASS, Point
from playground.rubric.rubric import BLANK, Rubric, parse_rubric
from playground.session.records import Answer, Kind, Label
from playground.session.session import Session
from playground.text import encodable, one_line


def kinds_of(session: Session) -> dict[str, Kind]:
    """By name, the largest first."""
    latest = {kind.name: kind for kind in session.all(Kind)}
    held = (kind for kind in latest.values() if kind.answers)
    return {kind.name: kind for kind in sorted(held, key=lambda kind: -len(kind.answers))}


def kind_of(session: Session, answer: Answer) -> Kind | None:
    return next((kind for kind in kinds_of(session).values() if answer.id in kind.answers), None)


def point_of(rubric: Rubric, kind: Kind) -> Point | None:
    """Its criterion, if it is accepted and the rubric still has that."""
    return rubric.criterion_ids.get(kind.criterion) if kind.criterion else None


def named(session: Session, name: str) -> Kind:
    """The kind of that name, in any letter case, or else a new one."""
    name = one_line(encodable(name), 60)
    same = (k for k in reversed(session.all(Kind)) if k.name.casefold() == name.casefold())
    return next(same, None) or Kind(name=name)


def moved(session: Session, answers: Iterable[int], kind: Kind | None) -> list[Kind]:
    """The records that put these answers into that kind, or into none."""
    ids = dict.fromkeys(answers)
    changed = [
        replace(old, answers=tuple(id for id in old.answers if id not in ids))
        for old in kinds_of(session).values()
        if (not kind or old.name != kind.name) and not ids.keys().isdisjoint(old.answers)
    ]
    if kind:
        changed.append(replace(kind, answers=tuple(dict.fromkeys((*kind.answers, *ids)))))
    return [replace(each, id=0, at=None) for each in changed]


def renamed(session: Session, kind: Kind, name: str) -> list[Kind]:
    """Under the name of another kind, it is merged into that."""
    if not (other := named(session, name)).answers or other.name == kind.name:
        other = replace(kind, name=one_line(encodable(name), 60))
    return moved(session, kind.answers, other)


def accept(opened: OpenSession, kinds: Iterable[Kind]) -> None:
    """Adds each one's question to the rubric, as one new version."""
    from playground.rubric.editing import with_criterion

    session, accepted = opened.session, []
    rubric = parse_rubric(BLANK if session.rubric.is_blank else session.rubric.written)
    for kind in kinds:
        id = stem = re.sub(r"[\W_]+", "-", kind.name.lower()).strip("-") or "kind"
        taken = {part.id for part in rubric.parts.values()}
        while id in taken or re.fullmatch(r"[ck]\d+|pass|grade|claims", id):
            id = f"{stem}-{len(id) - len(stem) + len(taken)}"
        values = {"id": id, "question": kind.question, "expect": kind.expect}
        # The critic must then see all that the user saw.
        cases = (session.case_of(session.get(Answer, each)) for each in kind.answers)
        long = any(turn.role == "assistant" for case in cases for turn in case.messages)
        values |= {"scope": "conversation"} if long else {}
        # The user failed answers for this alone, so it fails one at any score.
        rubric = with_criterion(rubric, values | {"severity": "critical"})
        accepted.append(replace(kind, id=0, at=None, criterion=id))
    opened.use_edit(rubric)
    keep(opened, accepted)


def keep(opened: OpenSession, records: Iterable[Kind | Label]) -> None:
    """Adds the records and the labels that they imply. The critic learns once from them all."""
    added = [opened.session.add(record) for record in records]
    implied = _implied(opened.session)
    opened.announce([*added, *map(opened.session.add, implied)])


def undoing(session: Session, records: Sequence[Kind | Label]) -> list[Kind | Label]:
    """What takes these records back. Ask before they are added."""

    def before(record: Kind | Label) -> Kind | Label:
        if isinstance(record, Kind):
            return replace(named(session, record.name), id=0, at=None)
        answer = session.get(Answer, record.answer)
        identity = session.identities(record.rubric, answer)[record.about]
        old = session.labels(answer, record.blind, record.rubric).get(identity)
        return replace(record, value=old.value if old else None, note=old.note if old else "")

    return list(map(before, reversed(records)))


def _implied(session: Session) -> list[Label]:
    """The answers of an accepted kind miss its criterion, and those rated a pass meet it."""
    version, found = session.version, []
    points = {k: p for k in kinds_of(session).values() if (p := point_of(session.rubric, k))}
    for id in dict.fromkeys(label.answer for label in session.all(Label)) if points else ():
        answer = session.get(Answer, id)
        rating, labels = rating_of(session, [answer]), session.labels(answer)
        passed = rating.passed and rating.about == PASS
        for kind, point in points.items():
            value = 1 if passed else 0 if id in kind.answers else None
            old = labels.get(session.identities(version)[point])
            if (old and not old.implied) or value == (old.value if old else None):
                continue
            blind = old.blind if old else not rating.label or rating.label.blind
            new = Label(answer=id, rubric=version, about=point, value=value, blind=blind)
            found.append(replace(new, implied=True))
    return found
