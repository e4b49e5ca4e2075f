"""A person's labels, and how a verdict fares against them."""

from playground.rubric.points import GRADE, PASS, Point
from playground.session.records import Answer, Critique, Label
from playground.session.session import Session
from playground.session.verdict import Verdict


def said(verdict: Verdict, about: Point) -> int | None:
    """The verdict on one point, as a label's value: 1, 0 or a grade. None if it has none."""
    if verdict.error:
        return None
    if about == GRADE:
        return verdict.grade
    finding = verdict.finding(about)
    met = verdict.passed if about == PASS else finding.met if finding else None
    return None if met is None else int(met)


def _labels_for(session: Session, verdict: Verdict) -> dict[str, Label]:
    critique = verdict.critique
    return session.labels(session.get(Answer, critique.answer), version=critique.rubric)


def against_labels(session: Session, verdict: Verdict) -> dict[str, tuple[Label, int]]:
    """Pairs each label on the draft with the verdict's value, by the point's identity.

    A critic that has learned from the label is scored on what it would have said without it.
    """
    if verdict.rubric.holds_example(session.answer_of(verdict).text):
        return {}
    labels = _labels_for(session, verdict)
    verdict = session.verdict_of(session.get(Critique, verdict.critique.id), unseen=True)
    return {
        identity: (labels[identity], value)
        for about, identity in session.identities(
            verdict.critique.rubric, session.answer_of(verdict)
        ).items()
        if identity in labels and (value := said(verdict, about)) is not None
    }


def label_on(session: Session, verdict: Verdict, about: Point) -> Label | None:
    return _labels_for(session, verdict).get(
        session.identities(verdict.critique.rubric, session.answer_of(verdict))[about]
    )
