"""Keeps rows out of tuning, and knows which rows a rubric has been tuned on."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace

from playground.calibration.items import Item
from playground.loop.author import named_by
from playground.rubric.rubric import NO_RUBRIC
from playground.session.records import (
    Answer,
    Calibration,
    CaseRecord,
    Holdout,
    Label,
    Record,
    RubricVersion,
)
from playground.session.session import Session
from playground.sets.members import answers_of

HELD_SHARE = 0.4
# By the id of a draft or a case: its group, and the ratings by which a split is balanced.
Units = Mapping[int, tuple[str, list[Hashable]]]


def _known_by(session: Session, id: int) -> str:
    """What a draft or a case keeps when it comes again, in another file or with other columns."""
    if isinstance(record := session.get(Record, id), CaseRecord):
        return record.shown(named_by(session.setup))
    answer = session.get(Answer, id)
    case = session.case_of(answer)
    return repr([case.request or case.content, answer.text.split()])


def copies(session: Session, of: Iterable[int], among: Iterable[int]) -> list[int]:
    """The drafts or cases `among` some that are, or are copies of, any `of` some others."""
    among = list(among)
    known = {_known_by(session, id) for id in of} if among else set()
    return [id for id in among if known and _known_by(session, id) in known]


def group_of(session: Session, item: Item) -> str:
    """Copies of one answer are a group, also where the table names none."""
    return item.group or _known_by(session, item.answer.id)


def units_of(session: Session, items: Iterable[Item]) -> Units:
    units: dict[int, tuple[str, list[Hashable]]] = {}
    for item in items:
        if item.answer.has_text:
            _, ratings = units.setdefault(item.answer.id, (group_of(session, item), []))
            ratings.append((item.about, item.human))
    return units


def holdout_of(session: Session, ids: Collection[int], before: int = 0) -> Holdout | None:
    """The latest split of any of these drafts or cases, or the latest before a record.

    One that it does not name takes the side of its copy.
    """
    for holdout in reversed(session.all(Holdout)):
        if before and holdout.id >= before:
            continue
        new = set(ids).difference(holdout.held, holdout.tuning)
        tuning = copies(session, holdout.tuning, sorted(new))
        held = copies(session, holdout.held, sorted(new.difference(tuning)))
        if tuning or held or len(new) < len(ids):
            return replace(holdout, held=(*holdout.held, *held), tuning=(*holdout.tuning, *tuning))
    return None


def split(
    units: Units, seed: int, earlier: Holdout | None = None, share: float = HELD_SHARE
) -> Holdout:
    """Holds out whole groups, with about `share` of each rating. An `earlier` split stays."""
    groups: dict[object, list[int]] = defaultdict(list)
    for id, (group, _) in sorted(units.items()):
        groups[group or id].append(id)
    order = list(groups.values())
    random.Random(seed).shuffle(order)
    was_held, was_tuned = (set(earlier.held), set(earlier.tuning)) if earlier else (set(), set())
    totals = Counter(rating for _, ratings in units.values() for rating in ratings)
    held: set[int] = set()
    taken: Counter[Hashable] = Counter()

    def distance(counts: Counter[Hashable]) -> float:
        return sum((counts[rating] / total - share) ** 2 for rating, total in totals.items())

    for ids in sorted(order, key=was_held.isdisjoint):
        more = taken + Counter(rating for id in ids for rating in units[id][1])
        nearer = distance(more) < distance(taken)
        if was_tuned.isdisjoint(ids) and (nearer or not was_held.isdisjoint(ids)):
            held.update(ids)
            taken = more
    tuning = (id for ids in order for id in ids if id not in held)  # stays shuffled
    return Holdout(held=tuple(sorted(held)), tuning=tuple(tuning), seed=seed)


def split_in(session: Session, units: Units, seed: int | None = None) -> Holdout:
    """The session's split, with any new rows divided too. Another seed makes another split."""
    earlier = holdout_of(session, units)
    if earlier and earlier.held and seed in (None, earlier.seed):
        return split(units, earlier.seed, earlier)
    return split(units, seed or 0)


def tuned_on(session: Session, version: int, answers: Iterable[int]) -> set[int]:
    """Those whose results were on view, or were searched over, as this rubric took shape."""
    text, tuned = session.rubric_at(version).text, set[int]()
    edits = [each.id for each in session.all(RubricVersion) if each.id < version] + [version]
    looks = {
        (test.collections, next(edit for edit in edits if edit > test.id))
        for test in session.all(Calibration)
        if test.id < version and session.rubric_at(test.rubric).text not in (text, NO_RUBRIC)
    }
    for collections, edit in looks:
        rated = {
            answer.id
            for answer in answers_of(session, collections)
            if answer.has_text
            and not session.own_point(answer)
            and _labelled(session, answer.id, edit)
        }
        holdout = holdout_of(session, rated, edit)
        tuned |= rated - set(holdout.held if holdout else ())
    for holdout in session.all(Holdout):
        if holdout.searched and holdout.id < version:
            tuned.update(holdout.tuning)
    return set(copies(session, tuned, answers))


def _labelled(session: Session, answer: int, before: int) -> bool:
    return any(label.id < before and label.value is not None for label in session.of(Label, answer))
