"""Mending the rubric from the calibration screen: by a search, or by hand."""

from collections.abc import Callable

from playground.calibration.holdout import split, units_of
from playground.errors import BadInput
from playground.rubric.editing import with_example
from playground.rubric.rubric import parse_rubric
from playground.session.records import Holdout
from playground.tui.calibration.layout import CalibrationLayout
from playground.tui.widgets.dialogs import Ask
from playground.tuning.alignment import alignment_of
from playground.tuning.fitting import corrections
from playground.tuning.search import Search

Judge = Callable[[CalibrationLayout], object]


async def align(screen: CalibrationLayout, judge: Judge) -> None:
    from playground.tui.tuning.screen import begin

    def apply(text: str) -> None:
        screen.engine.use_rubric(parse_rubric(text))
        screen.start(judge)

    await begin(
        screen,
        Search(alignment_of(screen.engine, screen.test, None, screen.session.setup.author)),
        apply,
    )


async def make_example(screen: CalibrationLayout, judge: Judge) -> None:
    session, item = screen.session, screen.selected
    if screen.report.stale or not (
        item and (found := corrections(session, screen.test.rubric, item))
    ):
        raise BadInput("Select a disagreement on a criterion of the rubric in force.")
    choices = (f"{question} {example.answer.title()}." for question, example in found.items())
    ask = Ask("Make it an example", "Which answer should the critic have given?", *choices)
    # A person who failed the whole answer may have had a reason that no criterion asks about.
    plain = len(found) == 1 and (item.human or item.about != "pass")
    if (chosen := 0 if plain else await screen.app.push_screen_wait(ask)) is not None:
        screen.engine.use_rubric(with_example(session.rubric, *list(found.items())[chosen]))
        screen.start(judge)


def hold_back(screen: CalibrationLayout) -> None:
    """Holds rows back or, if some are, gives them back."""
    units = units_of(screen.session, screen.report.counted)
    if screen.report.held:
        screen.engine.add(Holdout(tuning=tuple(units_of(screen.session, screen.report.every))))
    elif (holdout := split(units, 0)).held:
        screen.engine.add(holdout)
        screen.notify("A row whose disagreement you have already read is a weaker test.")
    else:
        raise BadInput("There are too few rated answers, or too few groups, to hold some back.")
    screen.on_screen_resume()
