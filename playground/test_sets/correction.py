"""The pass rate, corrected for the critic's errors: by a random sample, else by a calibration."""

from dataclasses import dataclass

from playground.calibration.items import Item
from playground.calibration.report import Report
from playground.rubric.points import PASS
from playground.session.records import Calibration, Label
from playground.session.session import Session
from playground.statistics import Figure, corrected_share, grouped_share, independent
from playground.test_sets.results import Results
from playground.test_sets.true_rate import TrueRate, true_rate
from playground.text import count


@dataclass(frozen=True)
class Correction:
    figure: Figure
    source: str  # the ratings that it rests on
    why_not: str = ""
    sample: TrueRate | None = None  # where the ratings are of these very answers


def current_calibration(session: Session) -> Report | None:
    """The latest that tested the current rubric and critic."""
    for test in reversed(session.all(Calibration)):
        same = session.rubric_at(test.rubric).text == session.rubric.text
        if (
            same
            and test.critic == session.setup.critic
            and not test.recorded
            and (report := Report(session, test)).items
            and not report.stale
        ):
            return report
    return None


def _fair(report: Report) -> list[Item]:
    """The ratings of whole answers that were blind, not tuned on, and not picked for being hard."""
    biased = {item.answer.id for item in report.tuned}
    biased |= {label.answer for label in report.session.all(Label) if label.chosen == "hard"}
    whole = (item for item in report.items if item.about == PASS)
    return [item for item in whole if not item.seen and item.answer.id not in biased]


def correction(run: Results) -> Correction | None:
    session, answers = run.session, (result.draft for result in run.judged if result.draft)
    if sample := true_rate(session, answers, session.version, session.setup.critic):
        source = f"your {count(sample.figure.n, 'rating')} of a random sample of these answers"
        return Correction(sample.figure, source, sample=sample)
    if not (run.judged and (report := current_calibration(session))):
        return None
    items, nothing = _fair(report), Figure(None, 0)
    source = f"{count(len(items), 'rating')} of {report.name}"
    on_passes, on_fails = (
        grouped_share([(item.group, not item.gap) for item in items if item.human == side])
        for side in (1, 0)
    )
    if run.revisions:
        why = "revising until the critic passes a draft changes how often it errs"
    elif not (on_passes.n and on_fails.n):
        why = "it takes blind passes and fails that were neither tuned on nor picked as hard"
    elif (
        found := corrected_share(*map(independent, (run.figures[1], on_passes, on_fails)))
    ).interval:
        return Correction(found, source)
    else:
        why = f"on {source}, the critic is not shown to be better than chance"
    return Correction(nothing, source, why)
