"""The set's full report, and tuning the rubric against its ratings."""

from functools import partial

from rich.console import Group, RenderableType

from playground.calibration.csv_export import labels_csv
from playground.calibration.holdout import split, units_of
from playground.calibration.report import Report
from playground.errors import BadInput
from playground.rubric.editing import with_example, with_pass_score
from playground.rubric.rubric import parse_rubric
from playground.session.records import Holdout, LessonStart
from playground.sets.adding import add_answers, typed_ratings
from playground.test_sets.evaluation import prompt_of
from playground.test_sets.matrix import Matrix
from playground.text import count
from playground.tui import common
from playground.tui.answers.judging import judge
from playground.tui.answers.layout import AnswersLayout
from playground.tui.answers.runs import runs_of
from playground.tui.widgets.dialogs import Ask, Prompt, Read, Write
from playground.tuning.alignment import alignment_of
from playground.tuning.fitting import corrections
from playground.tuning.search import Search
from playground.views.evaluation import headline, summary
from playground.views.figures import figure_words
from playground.views.marks import heading
from playground.views.matrix import comparison_view, runs_view
from playground.views.report import report_view

CURES = "Two cures are in the palette: “Ask for the code alone” and “Prefill a code fence”."


def report_of(screen: AnswersLayout) -> Report:
    return Report(screen.session, screen.test)


def show_report(screen: AnswersLayout) -> None:
    parts, report = list[RenderableType](), report_of(screen)
    if run := screen.now.run:
        matrix = Matrix(runs_of(screen))
        parts += [runs_view(matrix), heading("On view")] if matrix.runs[1:] else []
        parts += [headline(run), summary(run, CURES)] if run.judged else []
        if screen.other and (other := screen.other.run) and other != run:
            prompts = [prompt_of(each.setup) for each in matrix.runs]
            both = (prompts.index(prompt_of(each.setup)) for each in (other, run))
            parts += [heading("The comparison"), comparison_view(matrix, *both)]
    if report.unrated < len(report.every) or report.pair_items:
        parts.append(report_view(report))
    if not parts:
        raise BadInput("There is nothing to report yet. Rate some answers, or run the set.")
    if screen.session.all(LessonStart) and not (test := screen.test).id:
        screen.engine.add(test)  # a lesson reads its progress from the session
    screen.app.push_screen(Read("Report", Group(*parts)))


async def align(screen: AnswersLayout) -> None:
    from playground.tui.tuning.screen import begin

    def apply(text: str) -> None:
        screen.engine.use_rubric(parse_rubric(text))
        screen.start(judge)

    subject = alignment_of(screen.engine, screen.test, None, screen.session.setup.author)
    await begin(screen, Search(subject), apply)


async def make_example(screen: AnswersLayout) -> None:
    session, report, answer = screen.session, report_of(screen), screen.seen(screen.row).answer
    item = next((each for each in report.disagreements if each.answer is answer), None)
    if not (item and (found := corrections(session, session.version, item))):
        raise BadInput("Select an answer on which the critic disagrees with its rating.")
    choices = (f"{question} {example.answer.title()}." for question, example in found.items())
    ask = Ask("Make it an example", "Which answer should the critic have given?", *choices)
    # A person who failed the whole answer may have had a reason that no criterion asks about.
    plain = len(found) == 1 and (item.human or item.about != "pass")
    if (chosen := 0 if plain else await screen.app.push_screen_wait(ask)) is not None:
        screen.engine.use_rubric(with_example(session.rubric, *list(found.items())[chosen]))
        await judge(screen)


def hold_back(screen: AnswersLayout) -> None:
    """Holds rows back or, if some are, gives them back."""
    report = report_of(screen)
    if report.held:
        screen.engine.add(Holdout(tuning=tuple(units_of(screen.session, report.every))))
        screen.notify("No row is held back now.")
    elif (holdout := split(units_of(screen.session, report.counted), 0)).held:
        screen.engine.add(holdout)
        said = f"{count(len(holdout.held), 'row')} held back, for the report to test your edits on."
        screen.notify(f"{said} One whose disagreement you have already read is a weaker test.")
    else:
        raise BadInput("There are too few rated answers, or too few groups, to hold some back.")


async def pass_score(screen: AnswersLayout) -> None:
    bars = sorted(
        report_of(screen).by_pass_score.items(), key=lambda bar: (-(bar[1].value or 0), -bar[0])
    )
    if not bars:
        raise BadInput("This needs pass or fail ratings, judged by the current rubric.")
    choices = [
        f"pass_score = {bar:g}: agrees {figure_words('share', f)[0]}" for bar, f in bars[:12]
    ]
    lead = (
        f"The best on {count(bars[0][1].n, 'row')} comes first. On other rows it may do less well."
    )
    if (
        chosen := await screen.app.push_screen_wait(Ask("Apply a pass score", lead, *choices))
    ) is not None:
        screen.engine.use_rubric(with_pass_score(screen.session.rubric, bars[chosen][0]))
        await judge(screen)


async def long_words(screen: AnswersLayout) -> None:
    asked = Prompt(
        "Long answers",
        "From how many words is an answer long?",
        str(report_of(screen).long_from),
        common.whole_number,
    )
    if typed := await screen.app.push_screen_wait(asked):
        screen.long_words = max(1, int(typed))


async def edit_table(screen: AnswersLayout) -> None:
    """Edits the set's pairs, or else its answers, as CSV. The result becomes a new set."""
    report, session = report_of(screen), screen.session
    pairs = bool(report.pair_items)
    text = labels_csv(report, pairs=pairs, guard=False).replace("\r\n", "\n").strip()
    name = "edited pairs" if pairs else "edited ratings"
    read = partial(typed_ratings, name=name, rubric=session.rubric)
    lead = "Change it, or paste a table. It becomes a new set, which replaces this one."
    if typed := await screen.app.push_screen_wait(
        Write("The set as CSV", lead, text or "answer,human\n", read)
    ):
        of_pairs = {session.case_of(item.answer).collection for item in report.pair_items}
        kept = tuple(c for c in screen.test.collections if pairs and c not in of_pairs)
        edited = {c.id for c in session.sets(logged=True)} & set(screen.test.collections) - set(
            kept
        )
        added = add_answers(screen.engine, read(typed), replaces=edited)
        screen.engine.save()
        screen.use((*(id for id in kept if id not in added.replaces), added.id))


async def let_a_room_rate(screen: AnswersLayout) -> None:
    from playground.tui.room.screen import open_room

    await screen.playground.stop()
    await open_room(screen, screen.test, lambda: screen.start(judge))
