"""The session's drafts against the rubric, and what the last edit or swap changed."""

from dataclasses import dataclass
from functools import cached_property

from playground.debugging.labels import against_labels, said
from playground.models import names
from playground.rubric.points import Point
from playground.session.records import Answer, CaseRecord, Critique, RubricVersion, Setup
from playground.session.session import Session
from playground.session.verdict import Verdict
from playground.text import count

Judge = tuple[int, str]  # a rubric version and a critic


def judges(session: Session) -> list[Judge]:
    """Each rubric version and critic that were used together, the latest first."""
    version, critic, found = 0, "", []
    for record in sorted((*session.all(RubricVersion), *session.all(Setup)), key=lambda r: r.id):
        if isinstance(record, Setup):
            critic = record.critic
        else:
            version = record.id
        found += [(version, critic)] if version and critic else []
    return list(dict.fromkeys(reversed(found)))


def contrast(session: Session, now: Judge, before: Judge) -> str:
    """Names two judges by what differs, as in "v3 against v2"."""

    def name(judge: Judge) -> str:
        version = [session.version_name(judge[0])] if now[0] != before[0] else []
        return " with ".join(version + ([names.short(judge[1])] if now[1] != before[1] else []))

    return f"{name(now)} against {name(before)}"


def grid_drafts(session: Session, case: CaseRecord | None) -> list[Answer]:
    """The drafts that this rubric is about: the task's, and any that a version of it has judged."""
    rubric, identities = session.rubric, session.identities(session.version)
    # Any two rubrics may share a check, so criteria decide where there are some.
    ours = {
        identities[about] for about in rubric.parts if about.is_criterion or not rubric.criteria
    }
    related = {
        version.id
        for version in session.all(RubricVersion)
        if session.rubric_at(version.id).name == rubric.name
        or ours & set(session.identities(version.id).values())
    }
    return [
        draft
        for each in session.tasks
        if each.context or not rubric.grounded
        for draft in session.rounds(each.id)
        if draft.ending == "complete"
        and (each is case or any(c.rubric in related for c in session.of(Critique, draft.id)))
    ]


@dataclass(frozen=True)
class GridRow:
    draft: Answer
    now: Verdict | None
    before: Verdict | None
    flips: dict[Point, int]  # by `about` in the current rubric: what it was before


@dataclass(frozen=True)
class Grid:
    session: Session
    drafts: list[Answer]

    @cached_property
    def baseline(self) -> Judge | None:
        """The last judge before this one that gave any of these drafts a verdict."""
        for judge in judges(self.session)[1:]:
            verdicts = (self.session.verdict(draft, *judge) for draft in self.drafts)
            if any(verdict and not verdict.error for verdict in verdicts):
                return judge
        return None

    @cached_property
    def rows(self) -> list[GridRow]:
        session, rows = self.session, []
        for draft in self.drafts:
            now = session.verdict(draft)
            before = session.verdict(draft, *self.baseline) if self.baseline else None
            rows.append(GridRow(draft, now, before, flips(session, now, before)))
        return rows

    @property
    def waiting(self) -> list[Answer]:
        return [row.draft for row in self.rows if row.now is None or row.now.error]

    @property
    def headline(self) -> str:
        session, parts = self.session, []
        if self.baseline:
            cells = sum(len(row.flips.keys() - {"pass"}) for row in self.rows)
            verdicts = sum("pass" in row.flips for row in self.rows)
            changes = [count(cells, "flip")] if cells or not verdicts else []
            if verdicts:
                changes.append(f"{count(verdicts, 'verdict')} changed")
            judged_by = contrast(session, judges(session)[0], self.baseline)
            parts.append(f"{judged_by}: {', '.join(changes)}")
        now, before = (self._agreement(side) for side in ("now", "before"))
        if now:
            line = f"{'agrees' if parts else 'Agrees'} with your labels"
            line += f" {sum(now.values())} of {len(now)}"
            if shared := [agreed for point, agreed in before.items() if point in now]:
                line += f", was {sum(shared)}" + (
                    f" of {len(shared)}" if len(shared) != len(now) else ""
                )
            parts.append(line)
        if self.waiting:
            parts.append(f"{count(len(self.waiting), 'draft')} not judged")
        return "; ".join(parts)

    def _agreement(self, side: str) -> dict[tuple[int, str], bool]:
        return {
            (row.draft.id, identity): label.value == value
            for row in self.rows
            if (verdict := getattr(row, side))
            for identity, (label, value) in against_labels(self.session, verdict).items()
        }


def flips(session: Session, now: Verdict | None, before: Verdict | None) -> dict[Point, int]:
    """The points on which two verdicts differ, each with the earlier verdict's value."""
    if not (now and before):
        return {}
    earlier = {
        identity: said(before, about)
        for about, identity in session.identities(
            before.critique.rubric, session.answer_of(before)
        ).items()
    }
    return {
        about: was
        for about, identity in session.identities(
            now.critique.rubric, session.answer_of(now)
        ).items()
        if (was := earlier.get(identity)) is not None and said(now, about) not in (None, was)
    }
