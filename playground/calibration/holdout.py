"""Keeps rows out of tuning, and knows which rows a rubric has been tuned on."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace

from playground.calibration.items import Item
from playground.cases.copies import case_key
from playground.loop.author import named_by
from playground.rubric.points import UNNUMBERED
from playground.session.records import (
    Answer,
    Calibration,
    CandidateRubric,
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
    """What an answer or a case keeps when it comes again, in another file or as a near copy."""
    if isinstance(record := session.get(Record, id), CaseRecord):
        return case_key(record, named_by(session.setup))
    return session.copy_key(session.get(Answer, id))


def copies(session: Session, of: Iterable[int], among: Iterable[int]) -> list[int]:
    """The drafts or cases `among` some that are, or are copies of, any `of` some others."""
    among = list(among)
    known = {_known_by(session, id) for id in of} if among else set()
    return [id for id in among if known and _known_by(session, id) in known]


def units_of(session: Session, items: Iterable[Item]) -> Units:
    units: dict[int, tuple[str, list[Hashable]]] = {}
    for item in items:
        if item.answer.has_text:
            _, ratings = units.setdefault(item.answer.id, (item.group, []))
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
    """The session's split, with any new rows divided too.

    Another seed makes another split, but holds out no row that a search has learned from.
    """
    earlier = holdout_of(session, units)
    searched = (id for each in session.all(Holdout) if each.searched for id in each.tuning)
    if used := copies(session, searched, units):
        held = set(earlier.held if earlier else ()).difference(used)
        kept = [id for id in (earlier.tuning if earlier else ()) if id not in used]
        earlier = Holdout(
            held=tuple(held), tuning=(*used, *kept), seed=earlier.seed if earlier else 0
        )
    if earlier and (used or (earlier.held and seed in (None, earlier.seed))):
        return split(units, earlier.seed, earlier)
    return split(units, seed or 0)


def is_kin(session: Session, earlier: int, version: int) -> bool:
    """Whether two versions are of one rubric: by their name, or a criterion or check in common."""
    rubric, shared = session.rubric_at(earlier), set(session.identities(version).values())
    shared = shared.intersection(session.identities(earlier).values()).difference(UNNUMBERED)
    return not rubric.is_blank and bool(shared or rubric.name == session.rubric_at(version).name)


def tuned_on(session: Session, version: int, answers: Iterable[int]) -> set[int]:
    """Those whose results were on view, or were searched over, as this rubric took shape."""
    written, tuned = session.rubric_at(version).written, set[int]()
    versions = [each.id for each in session.all(RubricVersion) if each.id < version] + [version]
    born = next(id for id in versions if session.rubric_at(id).written == written)

    looks = {
        (test.collections, next(edit for edit in versions if edit > test.id))
        for test in session.all(Calibration)
        if test.id < born and is_kin(session, test.rubric, version)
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
    tried = (each for each in session.all(CandidateRubric) if each.id <= born)
    if any(each.id == born or _asks_alike(session, each.id, version) for each in tried):
        searches = (each for each in session.all(Holdout) if each.searched and each.id < born)
        tuned.update(id for holdout in searches for id in holdout.tuning)
    return set(copies(session, tuned, answers))


def _asks_alike(session: Session, candidate: int, version: int) -> bool:
    """Whether a rubric is a candidate, or has a criterion that the search made for it."""
    made, rubric = session.rubric_at(candidate), session.rubric_at(version)
    start = next(each.id for each in reversed(session.all(RubricVersion)) if each.id < candidate)
    new = (c for c in made.criteria if c not in session.rubric_at(start).criteria)
    return made.written == rubric.written or any(criterion in rubric.criteria for criterion in new)


def _labelled(session: Session, answer: int, before: int) -> bool:
    return any(label.id < before and label.value is not None for label in session.of(Label, answer))
