"""Reads what session format 1 holds as format 2."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playground.session.records import Calibration, Collection, Draft, Row
from playground.session.session import Session


def rename_keys(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 called a case a task."""
    content["case"] = content.pop("task", [])
    for kind, old, new in (
        ("case", "text", "task"),
        ("draft", "task", "case"),
        ("stop", "task", "case"),
    ):
        for table in content.get(kind, ()):
            if not isinstance(table, dict) or old not in table:
                raise ValueError(f"a {kind} has no {old}.")
            table[new] = table.pop(old)
    return content


def link_sets(old: Session) -> Session:
    """Stores the links between sets of ratings, which format 1 worked out on each reading."""
    sets = old.sets("ratings")
    # The sets of a session that was taken in stand between its own record and its first row.
    spans = [(each.id, row.id) for each in sets for row in old.of(Row, each.id)[:1]]
    outer = {each.id: [start for start, end in spans if start < each.id < end] for each in sets}
    if not sets[1:]:
        return old
    replaced = list(_corrections(old, outer))
    session = Session()
    for record in old.records:
        if isinstance(record, Collection) and record.id in outer:
            earlier = tuple(before for before, after in replaced if after == record.id)
            record = replace(record, replaces=earlier, within=max(outer[record.id], default=None))
        session.add(record)
    return session


def _corrections(session: Session, outer: dict[int, list[int]]) -> Iterator[tuple[int, int]]:
    """Format 1's rule: a later set of the same name and mostly the same answers corrects a set."""

    def answer(row: Row) -> tuple[object, ...]:
        drafts = [session.get(Draft, id) for id in (row.draft, row.other) if id]
        return row.criterion, *(text for d in drafts for text in (session.case_of(d).task, d.text))

    def content(rows: list[Row]) -> set[tuple[object, ...]]:
        recorded = tuple((row.name, row.judge, row.first, row.second) for row in rows)
        return {answer(row) for row in rows if row.draft} or {recorded}

    tests = [set(test.collections) for test in session.all(Calibration)]
    held = {id: content(session.of(Row, id)) for id in outer}
    for old, new in itertools.combinations(session.sets("ratings"), 2):
        names = {each.name.partition(", without its earlier ")[0] for each in (old, new)}
        alike = len(names) == 1 and 2 * len(held[old.id] & held[new.id]) > len(held[old.id])
        tested_together = any(old.id in test and test & {new.id, *outer[new.id]} for test in tests)
        if alike and not tested_together and outer[old.id] in ([], outer[new.id]):
            yield old.id, new.id
