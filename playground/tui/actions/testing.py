"""What the test set screen does. A run belongs to one prompt, so that cannot change under it."""

from typing import TYPE_CHECKING

from playground import prompts
from playground.cases.reading import COLUMNS, cases_in, read_cases, take_cases
from playground.cases.trial import Trial, check_cases, rescore, run_cases
from playground.csv_writing import to_csv
from playground.drafting import draft_cases
from playground.errors import BadInput
from playground.files import shipped
from playground.rubric.form import load_rubric
from playground.tables import Columns, Table, parse_table
from playground.tui.actions import common, rubrics
from playground.tui.dialogs import Ask, Prompt, Read, Write
from playground.tui.outside import pick_table, save_as, typed_path
from playground.tui.page import Action
from playground.views.trial import comparison_view, prompt_name

if TYPE_CHECKING:
    from playground.tui.cases_screen import CasesScreen

SCORING = {
    "The mean of model and code": (1, 1, False),
    "Code counts double": (1, 2, False),
    "The model counts double": (2, 1, False),
    "Code is a veto: a failed check scores 0, and the critic is not asked": (1, 1, True),
}


async def run(screen: "CasesScreen", *, fresh: bool = False) -> None:
    trial, setup = screen.trial, screen.session.setup
    check_cases(screen.bench, trial.collection)
    due = len(trial.cases) if fresh else len(trial.cases) - len(trial.judged)
    if due > 2 * common.FEW_CALLS:
        calls = f"{2 * due:,} calls" + " and the revisions'" * bool(screen.revisions)
        await common.confirm(screen, "Run the cases", f"{due:,} cases take about {calls}.")
    async with screen.playground.job(setup.author, setup.critic):
        await run_cases(screen.bench, trial.collection, screen.revisions, fresh=fresh)


async def _rescore(screen: "CasesScreen", *trials: Trial) -> None:
    drafts = [d for trial in trials for case in trial.cases for d in case.drafts if not d.error]
    if size := await common.size_of_rerun(screen, drafts):
        await common.confirm(screen, "Judge the drafts again", f"This takes {size}.")
    async with screen.playground.job(screen.session.setup.critic):
        for trial in trials:
            await rescore(screen.bench, trial)


def _use(screen: "CasesScreen", table: Table) -> None:
    screen.collection = take_cases(screen.session, table)
    screen.bench.save()


async def open_set(screen: "CasesScreen") -> None:
    screen.playground.require_idle()
    sets = {f"{c.name} (#{c.id})": c for c in screen.session.sets("cases")}
    starters = shipped("cases", ".csv")
    choices = dict.fromkeys(sets, "in this session") | dict.fromkeys(
        starters, "shipped, with its rubric"
    )
    picked = await pick_table(screen.app, "Open a test set", choices)
    if picked in sets:
        screen.collection = sets[picked]
    elif picked in starters:
        _use(screen, read_cases(starters[picked]))
        if (rubric := load_rubric(shipped("rubrics")[picked])).name != screen.session.rubric.name:
            screen.bench.use_rubric(rubric)
    elif picked:
        _use(
            screen,
            await common.read_mapped(
                screen, lambda renames: read_cases(typed_path(picked), renames), {"task"}
            ),
        )


async def edit_prompt(screen: "CasesScreen", part: str) -> None:
    screen.playground.require_idle()
    await rubrics.edit_prompt(screen, part, screen.trial.cases[0].task)


async def swap_author(screen: "CasesScreen") -> None:
    screen.playground.require_idle()
    await common.swap(screen, "author")


async def cure(screen: "CasesScreen", how: str) -> None:
    """Tries one cure in place of the other. The same key again goes back to neither."""
    screen.playground.require_idle()
    setup, instruction = screen.session.setup, f"\n\n{prompts.CODE_ALONE}"
    fence = "```{{format}}" if screen.trial.by_format else "```"
    template, prefill = setup.template.removesuffix(instruction), ""
    if how == "instruction" and template == setup.template:
        template += instruction
    elif how == "prefill" and setup.prefill != fence:
        prefill = fence
    screen.bench.configure(template=template, prefill=prefill)
    await run(screen)


async def judge_again(screen: "CasesScreen") -> None:
    if screen.playground.running:
        screen.playground.after_job = lambda: screen.start(judge_again)
    elif screen.collection:
        await _rescore(screen, screen.trial)


async def edit_rubric(screen: "CasesScreen") -> None:
    if await common.edit_rubric(screen):
        await judge_again(screen)


async def swap_critic(screen: "CasesScreen") -> None:
    if await common.swap(screen, "critic"):
        await judge_again(screen)


async def scoring(screen: "CasesScreen") -> None:
    from playground.rubric.writing import with_scoring

    screen.playground.require_idle()
    if not screen.session.rubric.checks:
        raise BadInput("This rubric has no checks, so there is no code score to combine.")
    ask = Ask("Combine the scores", "For other weights, edit [weights] in the rubric.", *SCORING)
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        screen.bench.use_rubric(
            with_scoring(screen.session.rubric, *list(SCORING.values())[chosen])
        )
        await _rescore(screen, screen.trial)


async def revisions(screen: "CasesScreen") -> None:
    screen.playground.require_idle()
    lead = "How many revisions may a failing case get? 0 measures first drafts."
    asked = Prompt("Revisions", lead, str(screen.revisions), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.revisions = int(typed)


async def compare(screen: "CasesScreen") -> None:
    trial = screen.trial
    others = [other.setup for other in reversed(trial.others)]
    if not (others and any(case.drafts for case in trial.cases)):
        raise BadInput("Run the set, change the prompt or the author, and run it again first.")
    choices = (f"{n} back: {prompt_name(setup)}" for n, setup in enumerate(others, 1))
    ask = Ask("Compare", f"{prompt_name(trial.setup)}, against:", *choices)
    if (chosen := 0 if len(others) == 1 else await screen.app.push_screen_wait(ask)) is None:
        return

    def before() -> Trial:
        return Trial(screen.session, trial.collection, others[chosen], screen.revisions)

    await _rescore(screen, before(), trial)  # both by the same rubric and critic
    screen.app.push_screen(Read("Comparison", comparison_view(before(), screen.trial)))


async def generate(screen: "CasesScreen") -> None:
    app = screen.playground
    lead = "Describe the tasks in a line. The author writes a dozen for you to review."
    if not (description := await app.push_screen_wait(Prompt("Generate cases", lead))):
        return
    async with app.job(screen.session.setup.author, doing="The author is writing cases."):
        text = await draft_cases(screen.bench, description, 12)

    def parse(typed: str, name: str = "The table") -> Table:
        cases_in(table := parse_table(typed, name, Columns(COLUMNS, {})))
        return table

    lead = "A model wrote these. Mend or delete any, then apply to save them."
    while typed := await app.push_screen_wait(Write("Review the cases", lead, text, parse)):
        text, table = typed, parse(typed)
        sheet = to_csv(
            table.columns, ([cells[c] for c in table.columns] for _, cells in table.rows)
        )
        if path := await save_as(app, "Save the cases", "cases.csv", sheet):
            return _use(screen, parse(text, path.with_suffix(".csv").name))


def calibrate(screen: "CasesScreen") -> None:
    from playground.calibration.comparing import now
    from playground.tui.calibration_screen import CalibrationScreen

    test = now(screen.session, (screen.trial.collection.id,), recorded=False)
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
]
