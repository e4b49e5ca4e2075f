"""A person's labels, and how a verdict fares against them."""

from playground.bench import Bench
from playground.records import Draft, Label
from playground.session import Session
from playground.text import encodable
from playground.verdict import Verdict


def said(verdict: Verdict, about: str) -> int | None:
    """What the verdict says on a point, in a label's terms. None where it says nothing."""
    if verdict.error:
        return None
    if about == "grade":
        return verdict.grade
    finding = verdict.finding(about)
    met = verdict.passed if about == "pass" else finding.met if finding else None
    return None if met is None else int(met)


def _labels_for(session: Session, verdict: Verdict) -> dict[str, Label]:
    critique = verdict.critique
    return session.labels(session.get(Draft, critique.draft), version=critique.rubric)


def against_labels(session: Session, verdict: Verdict) -> dict[str, tuple[Label, int]]:
    """By identity: each label on the draft that the verdict speaks to, with what it says."""
    labels = _labels_for(session, verdict)
    return {
        identity: (labels[identity], value)
        for about, identity in session.identities(verdict.critique.rubric).items()
        if identity in labels and (value := said(verdict, about)) is not None
    }


def standing(session: Session, verdict: Verdict, about: str) -> Label | None:
    return _labels_for(session, verdict).get(session.identities(verdict.critique.rubric)[about])


def label(bench: Bench, verdict: Verdict, about: str, value: int | None, note: str = "") -> None:
    """Records what the user says with this verdict in view. None withdraws a label."""
    draft, rubric = verdict.critique.draft, verdict.critique.rubric
    bench.add(Label(draft=draft, rubric=rubric, about=about, value=value, note=encodable(note)))
