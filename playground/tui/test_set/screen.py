"""What the test set screen does. A run belongs to one prompt, so that cannot change under it."""

from functools import partial

from textual import on

from playground.calibration.items import calibration_of
from playground.cases.columns import TEST_SET, Columns
from playground.cases.reading import cases_in, typed_table
from playground.errors import BadInput, notes_to
from playground.files.reading import shipped
from playground.files.writing import to_csv
from playground.logs.reading import read_test_set
from playground.loop import prompts
from playground.loop.rounds import models_for
from playground.rubric.rubric import load_rubric
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.generating import draft_cases
from playground.test_sets.matrix import Matrix, run_names
from playground.test_sets.running import add_cases, rescore
from playground.tui import common
from playground.tui.page import Action
from playground.tui.test_set.case_screen import CaseScreen
from playground.tui.test_set.layout import TestSetLayout
from playground.tui.test_set.runs import choose_filter, improve, run_all, run_matrix
from playground.tui.widgets.dialogs import Ask, Prompt, Read, Write
from playground.tui.widgets.file_dialogs import pick_file, save_as, typed_path
from playground.tui.widgets.rows import Rows
from playground.views.cursor import Cursor
from playground.views.matrix import comparison_view, letter

SCORING = {
    "The mean of model and code": (1, 1, False),
    "Code counts double": (1, 2, False),
    "The model counts double": (2, 1, False),
    "Code is a veto: a failed check scores 0, and the critic is not asked": (1, 1, True),
}


async def _rescore(screen: TestSetLayout, *runs: Evaluation) -> None:
    drafts = [draft for run in runs for draft in run.drafts if not draft.error]
    if size := await common.size_of_rerun(screen, drafts):
        await common.confirm(screen, "Judge the drafts again", f"This takes {size}.")
    async with screen.playground.job(*models_for(screen.session, runs[0].members)[1:]):
        await rescore(screen.engine, *runs)


async def run(screen: TestSetLayout, *, fresh: bool = False) -> None:
    screen.follow_prompt()
    await run_all(screen, [screen.evaluation], fresh=fresh)


def _use(screen: TestSetLayout, table: Columns) -> None:
    screen.use(add_cases(screen.session, table, needs_task=False))
    screen.engine.save()


async def open_set(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    sets = {f"{c.name} (#{c.id})": c for c in screen.session.sets(logged=False)}
    starters = shipped("cases", ".csv")
    choices = dict.fromkeys(sets, "in this session") | dict.fromkeys(
        starters, "shipped, with its rubric"
    )
    picked = await pick_file(screen.app, "Open a test set", choices)
    if picked in sets:
        screen.use(sets[picked])
    elif picked in starters:
        _use(screen, read_test_set(starters[picked]))
        if (
            rubric := load_rubric((shipped("cases") | shipped("rubrics"))[picked])
        ).name != screen.session.rubric.name:
            screen.engine.use_rubric(rubric)
    elif picked:
        _use(
            screen,
            await common.read_mapped(
                screen,
                lambda renames: read_test_set(typed_path(picked), renames),
                lambda table: common.lacks(table, "task", "messages"),
            ),
        )


async def edit_prompt(screen: TestSetLayout, part: str) -> None:
    screen.playground.require_idle()
    await common.edit_prompt(screen, part, screen.evaluation.members[0])


async def swap_author(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    await common.swap(screen, "author")


async def cure(screen: TestSetLayout, how: str) -> None:
    """Switches to the instruction or the prefill. The same key again switches it off."""
    screen.playground.require_idle()
    setup, instruction = screen.session.setup, f"\n\n{prompts.CODE_ALONE}"
    fence = "```{{format}}" if screen.evaluation.by_format else "```"
    template, prefill = setup.template.removesuffix(instruction), ""
    if how == "instruction" and template == setup.template:
        template += instruction
    elif how == "prefill" and setup.prefill != fence:
        prefill = fence
    screen.engine.configure(template=template, prefill=prefill)
    await run(screen)


async def judge_again(screen: TestSetLayout) -> None:
    if screen.playground.running:
        screen.playground.after_job = lambda: screen.start(judge_again)
    elif screen.collection:
        await _rescore(screen, *screen.runs)


async def edit_rubric(screen: TestSetLayout) -> None:
    if await common.edit_rubric(screen):
        await judge_again(screen)


async def swap_critic(screen: TestSetLayout) -> None:
    if await common.swap(screen, "critic"):
        await judge_again(screen)


async def scoring(screen: TestSetLayout) -> None:
    from playground.rubric.editing import with_scoring

    screen.playground.require_idle()
    if not screen.session.rubric.checks:
        raise BadInput("This rubric has no checks, so there is no code score to combine.")
    ask = Ask("Combine the scores", "For other weights, edit [weights] in the rubric.", *SCORING)
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        screen.engine.use_rubric(
            with_scoring(screen.session.rubric, *list(SCORING.values())[chosen])
        )
        await _rescore(screen, *screen.runs)


async def revisions(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    lead = "How many revisions may a failing case get? 0 measures first drafts."
    asked = Prompt("Revisions", lead, str(screen.revisions), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.revisions = int(typed)


async def repeats(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    lead = "How many times is each case drafted? More than once shows which cases are unstable."
    asked = Prompt("Repeats", lead, str(screen.repeats), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.repeats = max(1, min(100, int(typed)))


async def compare(screen: TestSetLayout) -> None:
    runs, here = screen.runs, screen.position
    if not (others := [n for n in reversed(range(len(runs))) if n != here]):
        raise BadInput("Run the set, change the prompt or the author, and run it again first.")
    names = [f"{letter(n)} {name}" for n, name in enumerate(run_names([r.setup for r in runs]))]
    ask = Ask("Compare", f"{names[here]}, against:", *(names[n] for n in others))
    if (chosen := await screen.app.push_screen_wait(ask) if others[1:] else 0) is not None:
        await _rescore(screen, runs[others[chosen]], runs[here])  # by the same rubric and critic
        view = comparison_view(Matrix(screen.runs), others[chosen], here)
        screen.app.push_screen(Read("Comparison", view))


async def generate(screen: TestSetLayout) -> None:
    app = screen.playground
    lead = "Describe the tasks in a line. The author writes a dozen for you to review."
    if not (description := await app.push_screen_wait(Prompt("Generate cases", lead))):
        return
    async with app.job(screen.session.setup.author, doing="The author is writing cases."):
        text = await draft_cases(screen.engine, description, 12)

    def parse(typed: str, name: str = "The table") -> Columns:
        with notes_to(str):
            cases_in(typed_table(typed, name, TEST_SET))
        return typed_table(typed, name, TEST_SET)

    lead = "A model wrote these. Mend or delete any, then apply to save them."
    while typed := await app.push_screen_wait(Write("Review the cases", lead, text, parse)):
        text, table = typed, parse(typed).table
        sheet = to_csv(table.columns, ([row.cells[c] for c in table.columns] for row in table.rows))
        if path := await save_as(app, "Save the cases", "cases.csv", sheet):
            return _use(screen, parse(text, path.with_suffix(".csv").name))


def calibrate(screen: TestSetLayout) -> None:
    from playground.tui.calibration.screen import CalibrationScreen

    test = calibration_of(screen.session, (screen.evaluation.collection.id,), recorded=False)
    screen.app.push_screen(CalibrationScreen(test))


ACTIONS = [
    Action("Back", common.stop_or_leave, "escape", "Back", "or stops the run"),
    Action("Run the cases", run, "ctrl+r", "Run", "resumes where it stopped"),
    Action("Open a test set", open_set, "o", "Open"),
    Action("Edit the rubric", edit_rubric, "ctrl+o", "Rubric"),
    Action("Swap the critic", swap_critic, "ctrl+t", "Critic"),
    Action("Rate these drafts", calibrate, "ctrl+l", help="tests the critic against you"),
    Action("Open this case in the panes", lambda screen: screen.open_case(), "enter"),
    Action(
        "Run afresh", lambda screen: run(screen, fresh=True), "f", help="new drafts and verdicts"
    ),
    Action("Swap the author", swap_author, "T"),
    Action("Edit the template", lambda screen: edit_prompt(screen, "template"), "t"),
    Action("Edit the system prompt", lambda screen: edit_prompt(screen, "system"), "s"),
    Action("Edit the prefill", lambda screen: edit_prompt(screen, "prefill"), "P"),
    Action("Ask for the code alone", lambda screen: cure(screen, "instruction"), "i"),
    Action("Prefill a code fence", lambda screen: cure(screen, "prefill"), "p"),
    Action("Combine the scores", scoring, "w", help="the mean, other weights, or a veto"),
    Action("Set the revisions", revisions, "v"),
    Action("Set the repeats", repeats, "n", help="to find unstable cases"),
    Action("Run a matrix", run_matrix, "m", help="every author by every prompt that you choose"),
    Action("Earlier run", lambda screen: screen.move_across(-1), "left"),
    Action("Later run", lambda screen: screen.move_across(1), "right"),
    Action(
        "Filter the cases", choose_filter, "slash", help="failures, disagreements or one criterion"
    ),
    Action("Compare", compare, "c", help="the selected run and another, side by side"),
    Action("Improve the system prompt", improve, "u", help="and test the gain on held-out cases"),
    Action("Generate cases", generate, "g"),
    Action("Export the session", common.export, "E", help="Markdown, HTML or promptfoo"),
]


class TestSetScreen(TestSetLayout):
    ACTIONS = {"Test sets": ACTIONS, "The app": common.GENERAL}

    @on(Rows.Chosen)
    def open_case(self) -> None:
        if self.positions and self.is_active:
            run = self.runs[self.position]
            result = run.result(run.members[self.positions[self.table.row]])
            view = Cursor(self.session, live=True, case=result.case)
            if result.draft:
                view.show(result.draft)
            view.pane = "critic"
            self.app.push_screen(CaseScreen(view, result.case, partial(judge_again, self)))
