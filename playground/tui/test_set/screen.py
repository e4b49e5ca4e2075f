"""What the test set screen does. A run belongs to one prompt, so that cannot change under it."""

from textual import on
from textual.app import ComposeResult
from textual.widgets import DataTable

from playground.calibration.items import calibration_of
from playground.cases.columns import TEST_SET, Columns
from playground.cases.reading import cases_in, read_test_set, typed_table
from playground.errors import BadInput, notes_to
from playground.files.reading import shipped
from playground.files.writing import to_csv
from playground.loop import prompts
from playground.loop.author import check_cases
from playground.loop.rounds import models_for, run_loop
from playground.rubric.rubric import load_rubric
from playground.session.records import CaseRecord
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.generating import draft_cases
from playground.test_sets.running import add_cases, rescore, run_cases
from playground.text import one_line
from playground.tui import common
from playground.tui.page import Action
from playground.tui.round_page import RoundPage, looking
from playground.tui.test_set.layout import TestSetLayout
from playground.tui.verdict_actions import LABELLING, SIGNING_OFF, in_question
from playground.tui.widgets.dialogs import Ask, Prompt, Read, Write
from playground.tui.widgets.file_dialogs import pick_file, save_as, typed_path
from playground.tui.widgets.lines import footer, quiet
from playground.views.cursor import Cursor
from playground.views.evaluation import comparison_view, prompt_name
from playground.views.marks import gist, plain

SCORING = {
    "The mean of model and code": (1, 1, False),
    "Code counts double": (1, 2, False),
    "The model counts double": (2, 1, False),
    "Code is a veto: a failed check scores 0, and the critic is not asked": (1, 1, True),
}


async def run(screen: TestSetLayout, *, fresh: bool = False) -> None:
    evaluation = screen.evaluation
    cases = screen.session.of(CaseRecord, evaluation.collection.id)
    check_cases(screen.engine, cases)
    due = len(evaluation.cases) if fresh else len(evaluation.cases) - len(evaluation.judged)
    if due > 2 * common.FEW_CALLS:
        calls = f"{2 * due:,} calls" + (" and the revisions'" if screen.revisions else "")
        await common.confirm(screen, "Run the cases", f"{due:,} cases take about {calls}.")
    async with screen.playground.job(*models_for(screen.session, cases)):
        await run_cases(screen.engine, cases, screen.revisions, fresh=fresh)


async def _rescore(screen: TestSetLayout, *evaluations: Evaluation) -> None:
    drafts = [
        d
        for evaluation in evaluations
        for case in evaluation.cases
        for d in case.drafts
        if not d.error
    ]
    if size := await common.size_of_rerun(screen, drafts):
        await common.confirm(screen, "Judge the drafts again", f"This takes {size}.")
    cases = [result.case for evaluation in evaluations for result in evaluation.cases]
    async with screen.playground.job(*models_for(screen.session, cases)[1:]):
        for evaluation in evaluations:
            await rescore(screen.engine, evaluation)


def _use(screen: TestSetLayout, table: Columns) -> None:
    screen.collection = add_cases(screen.session, table, needs_task=False)
    screen.engine.save()


async def open_set(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    sets = {f"{c.name} (#{c.id})": c for c in screen.session.sets("cases")}
    starters = shipped("cases", ".csv")
    choices = dict.fromkeys(sets, "in this session") | dict.fromkeys(
        starters, "shipped, with its rubric"
    )
    picked = await pick_file(screen.app, "Open a test set", choices)
    if picked in sets:
        screen.collection = sets[picked]
    elif picked in starters:
        _use(screen, read_test_set(starters[picked]))
        if (rubric := load_rubric(shipped("rubrics")[picked])).name != screen.session.rubric.name:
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
    await common.edit_prompt(screen, part, screen.evaluation.cases[0].case)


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
        await _rescore(screen, screen.evaluation)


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
        await _rescore(screen, screen.evaluation)


async def revisions(screen: TestSetLayout) -> None:
    screen.playground.require_idle()
    lead = "How many revisions may a failing case get? 0 measures first drafts."
    asked = Prompt("Revisions", lead, str(screen.revisions), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.revisions = int(typed)


async def compare(screen: TestSetLayout) -> None:
    evaluation = screen.evaluation
    others = [other.setup for other in reversed(evaluation.others)]
    if not (others and any(case.drafts for case in evaluation.cases)):
        raise BadInput("Run the set, change the prompt or the author, and run it again first.")
    choices = (f"{n} back: {prompt_name(setup)}" for n, setup in enumerate(others, 1))
    ask = Ask("Compare", f"{prompt_name(evaluation.setup)}, against:", *choices)
    if (chosen := 0 if len(others) == 1 else await screen.app.push_screen_wait(ask)) is None:
        return

    def before() -> Evaluation:
        return Evaluation(screen.session, evaluation.collection, others[chosen], screen.revisions)

    await _rescore(screen, before(), evaluation)  # both by the same rubric and critic
    screen.app.push_screen(Read("Comparison", comparison_view(before(), screen.evaluation)))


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
    Action("Compare", compare, "c", help="with another prompt or author that has run"),
    Action("Generate cases", generate, "g"),
    Action("Export the session", common.export, "E", help="Markdown, HTML or promptfoo"),
]


class TestSetScreen(TestSetLayout):
    ACTIONS = {"Test sets": ACTIONS, "The app": common.GENERAL}

    @on(DataTable.RowSelected)
    def open_case(self) -> None:
        if self.collection and self.is_active:
            case, view = (
                self.evaluation.cases[self._table.cursor_row],
                Cursor(self.session, live=True),
            )
            view.show_case(case.case)
            if case.draft:
                view.show(case.draft)
            view.pane = "critic"
            self.app.push_screen(CaseScreen(self, view, case.case))


class CaseScreen(RoundPage):
    AUTO_FOCUS = "#critic"
    ACTIONS = {
        "A case": [
            Action("Back", lambda page: page.leave(), "escape", "Back", "or stops this case"),
            Action(
                "Run this case",
                lambda page: page.run(),
                "ctrl+r",
                "Run",
                "drafts, judges and revises",
            ),
            Action("Edit the rubric", lambda page: page.edit_rubric(), "ctrl+o", "Rubric"),
            *LABELLING,
            *SIGNING_OFF,
        ],
        "Looking": looking(),
        "The app": common.GENERAL,
    }

    def __init__(self, cases: TestSetLayout, view: Cursor, case: CaseRecord) -> None:
        super().__init__(view)
        self._cases, self._case = cases, case
        self._job: object = None

    async def run(self) -> None:
        check_cases(self.engine, [self._case])
        draft = self.view.draft
        verdict = self.session.verdict(draft) if draft else None
        start = None if not draft or draft.error or (verdict and verdict.passed) else draft
        async with self.playground.job(*models_for(self.session, [self._case])):
            self.view.following, self._job = True, self.playground.running
            await run_loop(self.engine, self._case, start, revisions=self.playground.revisions)

    async def leave(self) -> None:
        if self._job and self._job is self.playground.running:
            await self.playground.stop()
        elif self.is_active:
            self.app.pop_screen()

    async def edit_rubric(self) -> None:
        if await common.edit_rubric(self, *in_question(self)):
            await judge_again(self._cases)

    def compose(self) -> ComposeResult:
        yield self.banner
        yield self.panes
        yield self.caption
        yield self.line
        yield footer()

    def draw(self) -> None:
        case = self._case
        context = quiet(f" · {one_line(case.context, 300)}" if case.context else "")
        self.banner.set(plain(f"{case.name} · ", "bold") + plain(one_line(gist(case))) + context)
        self.draw_panes()
        idle = self.result() + quiet("ctrl+r runs this case. d disagrees with the selected line.")
        self.line.set(self.status(quiet(self.view.caption) if self.playground.running else idle))
