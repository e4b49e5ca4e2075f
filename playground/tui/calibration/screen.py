"""What the calibration screen does."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from playground.calibration.asking import ways_to_rate
from playground.calibration.csv_export import labels_csv, report_csv
from playground.calibration.items import calibration_of
from playground.calibration.report import Report
from playground.calibration.running import Calibrating
from playground.cases.columns import Columns
from playground.errors import BadInput
from playground.session.records import RubricVersion
from playground.sets.adding import Source, add_answers, read_sources, typed_ratings
from playground.sets.members import answers_of
from playground.sets.rows import rating_columns
from playground.text import count
from playground.tui import common
from playground.tui.calibration import tuning
from playground.tui.calibration.layout import CalibrationLayout
from playground.tui.page import Action
from playground.tui.rating.screen import RatingScreen, most_useful_first, points_to_rate
from playground.tui.widgets.dialogs import Ask, Prompt, Write
from playground.tui.widgets.file_dialogs import pick_file, save_as, typed_path
from playground.views.disagreement import disagreement_view
from playground.views.figures import figure_words


async def judge(screen: CalibrationLayout, *, recorded: bool = False, version: int = 0) -> None:
    """Tests the rubric and the critic in force, or with `recorded` a table's own judge."""
    if screen.playground.running:
        again = partial(judge, recorded=recorded)
        screen.playground.after_job = lambda: screen.start(again) if screen.is_attached else None
        return
    engine, shown = screen.engine, screen.test
    test = calibration_of(screen.session, shown.collections, recorded, shown.long_words)
    test = replace(test, rubric=version or test.rubric)
    job = Calibrating(engine, test)
    due = job.whole or job.alone
    if not (due or (report := Report(screen.session, test)).items or report.pair_items):
        screen.test = test
        return
    try:
        await (common.perform(screen, job, "Judge the set") if due else job.run())
    finally:
        if job.test.id and screen.test.collections == test.collections:  # and no other was opened
            screen.test = job.test


async def show(screen: CalibrationLayout, collections: tuple[int, ...]) -> None:
    test = calibration_of(screen.session, collections, recorded=True)
    Report(screen.session, test)  # refuses sets that cannot share a report
    screen.test = test
    await judge(screen, recorded=True)


async def _take(
    screen: CalibrationLayout, source: Source, keep: tuple[int, ...], replaces: Iterable[int] = ()
) -> None:
    collection = add_answers(screen.engine, source, replaces=replaces)
    keep = tuple(id for id in keep if id not in collection.replaces)
    screen.engine.save()
    await show(screen, tuple(dict.fromkeys((*keep, collection.id))))


def _lacking(source: Source) -> str:
    if not isinstance(columns := source.content, Columns):
        return ""
    likely = [
        column
        for column in rating_columns(columns)
        if column != "judge" and not column.startswith("human")
    ]
    if likely and not any(column.startswith("human") for column in columns.table.columns):
        return f"It has no column human. If {likely[0]} holds the ratings, type human={likely[0]}."
    return common.lacks(columns, "answer", "answer_a", "first", "judge", "messages", "task")


async def open_set(screen: CalibrationLayout, *, add: bool = False) -> None:
    session = screen.session
    sets: dict[str, tuple[int, ...]] = {} if add else {"this session's drafts": ()}
    sets |= {f"{c.name} (#{c.id})": (c.id,) for c in session.sets()}
    keep = screen.test.collections if add else ()
    picked = await pick_file(
        screen.app, "Open a set of answers", dict.fromkeys(sets, "in this session"), sessions=True
    )
    if picked in sets:
        await show(screen, tuple(dict.fromkeys((*keep, *sets[picked]))))
    elif picked:
        source = await common.read_mapped(
            screen,
            lambda renames: read_sources([typed_path(picked)], renames)[0],
            _lacking,
        )
        await _take(screen, source, keep)


async def edit_table(screen: CalibrationLayout) -> None:
    """Edits the set's pairs, or else its answers, as CSV. The result becomes a new set."""
    report, session = screen.report, screen.session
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
        await _take(screen, read(typed), kept, edited)


async def rate(screen: CalibrationLayout) -> None:
    session, rubric = screen.session, screen.session.rubric
    ways = ways_to_rate(rubric)
    answers = answers_of(session, screen.test.collections)
    left = {how: points for how in ways if (points := points_to_rate(session, answers, how))}
    if not left:
        raise BadInput("Nothing is left to rate here. Run some tasks, or open a file of answers.")
    choices = (f"{ways[how]} ({len(points)} to go)" for how, points in left.items())
    chosen = (
        0
        if len(left) == 1
        else await screen.app.push_screen_wait(Ask("Rate blind", "How?", *choices))
    )
    if chosen is not None:
        points = most_useful_first(screen.engine, list(left.values())[chosen])
        screen.app.push_screen(RatingScreen(points, lambda: screen.start(_after_rating)))


async def let_a_room_rate(screen: CalibrationLayout) -> None:
    from playground.tui.room.screen import open_room

    await open_room(screen, screen.test, lambda: screen.start(_after_rating))


async def _after_rating(screen: CalibrationLayout) -> None:
    await judge(screen, recorded=screen.test.recorded)


async def edit_rubric(screen: CalibrationLayout) -> None:
    item, beside, find = screen.selected, None, ""
    if item:
        beside, find = disagreement_view(screen.report, item), item.question
        if not find and item.verdict and item.verdict.misses:
            find = item.verdict.misses[0].title
    if await common.edit_rubric(screen, beside, find):
        await judge(screen)


async def compare(screen: CalibrationLayout) -> None:
    """Judges the set by an earlier rubric version and then by the one in force."""
    session = screen.session
    screen.playground.require_idle()
    if not (versions := [each.id for each in session.all(RubricVersion)[-2::-1]]):
        raise BadInput("The rubric has only one version so far.")
    names = (f"{session.version_name(v)} · {session.rubric_at(v).name}" for v in versions)
    ask = Ask("Compare", "The rubric in force, against:", *names)
    if (chosen := await screen.app.push_screen_wait(ask) if versions[1:] else 0) is not None:
        await judge(screen, version=versions[chosen])
        await judge(screen)


async def swap(screen: CalibrationLayout) -> None:
    if await common.swap(screen, "critic"):
        await judge(screen)


async def pass_score(screen: CalibrationLayout) -> None:
    from playground.rubric.editing import with_pass_score

    bars = sorted(
        screen.report.by_pass_score.items(), key=lambda bar: (-(bar[1].value or 0), -bar[0])
    )
    if not bars or screen.report.stale:
        raise BadInput("This needs pass or fail ratings, judged by the rubric in force.")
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


async def long_words(screen: CalibrationLayout) -> None:
    asked = Prompt(
        "Long answers",
        "From how many words is an answer long?",
        str(screen.report.long_from),
        common.whole_number,
    )
    if typed := await screen.app.push_screen_wait(asked):
        screen.test = replace(screen.test, long_words=max(1, int(typed)))


async def export(screen: CalibrationLayout) -> None:
    report = screen.report
    sheets = {"report": report_csv(report)}
    sheets |= {"labels": labels_csv(report)} if report.every else {}
    sheets |= {"pairs": labels_csv(report, pairs=True)} if report.pair_items else {}
    ask = Ask("Export as CSV", "What?", *(f"The {name}" for name in sheets))
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        name, text = list(sheets.items())[chosen]
        await save_as(screen.app, f"Export the {name}", f"{name}.csv", text)


ACTIONS = [
    Action("Back", common.stop_or_leave, "escape", "Back", "or stops the critic"),
    Action("Judge the set", judge, "ctrl+r", "", "by the rubric and the critic in force"),
    Action("Edit the rubric", edit_rubric, "ctrl+o", "Rubric", "then shows before and after"),
    Action("Swap the critic", swap, "ctrl+t"),
    Action("Compare with an earlier version", compare, "c", help="of the rubric, on these ratings"),
    Action(
        "Align the rubric",
        lambda s: tuning.align(s, judge),
        "m",
        "Align",
        "mends it from these ratings, and tests the gain",
    ),
    Action(
        "Make this an example",
        lambda s: tuning.make_example(s, judge),
        "plus",
        help="the selected disagreement",
    ),
    Action(
        "Hold rows back",
        lambda s: tuning.hold_back(s),
        "h",
        help="to test hand edits on; again gives them back",
    ),
    Action("Rate blind", rate, "r", "Rate"),
    Action("Let a room rate", let_a_room_rate, "w", help="on a web page, with a QR code"),
    Action("Open a set", open_set, "o", "Open", "a table, or a session"),
    Action("Add a file to the set", lambda screen: open_set(screen, add=True), "a"),
    Action("Report or disagreements", lambda screen: screen.show_disagreements(), "d"),
    Action("Apply a pass score", pass_score, "p"),
    Action("Edit or paste the table", edit_table, "e"),
    Action("Say which answers are long", long_words, "l"),
    Action("Export as CSV", export, "x"),
]


class CalibrationScreen(CalibrationLayout):
    ACTIONS = {"Calibration": ACTIONS, "The app": common.GENERAL}

    def on_mount(self) -> None:
        self.start(common.settle_meanings)
