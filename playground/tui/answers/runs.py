"""Running a test set. A run belongs to one prompt, so that cannot change while it runs."""

from dataclasses import replace

from playground.errors import BadInput
from playground.loop import prompts
from playground.loop.rounds import models_for
from playground.models import names
from playground.session.records import Setup
from playground.test_sets import running
from playground.test_sets.evaluation import Evaluation, prompt_of, prompts_tried
from playground.test_sets.matrix import add_setups, run_names
from playground.tui import common
from playground.tui.answers.layout import AnswersLayout
from playground.tui.page import Action
from playground.tui.widgets.dialogs import Ask, Prompt, Tick

SCORING = {
    "The mean of model and code": (1, 1, False),
    "Code counts double": (1, 2, False),
    "The model counts double": (2, 1, False),
    "Code is a veto: a failed check scores 0, and the critic is not asked": (1, 1, True),
}


def runs_of(screen: AnswersLayout) -> list[Evaluation]:
    """Each prompt that has been run, and the current one."""
    setups = *prompts_tried(screen.session, screen.test_set), screen.session.setup
    return list(map(screen.run_of, {prompt_of(setup): setup for setup in setups}.values()))


async def _run_all(screen: AnswersLayout, runs: list[Evaluation], fresh: bool = False) -> None:
    screen.setup = None
    job = running.Evaluating(screen.engine, runs, fresh=fresh)
    await common.perform(screen, job, "Run the cases", times=4)


async def run(screen: AnswersLayout, *, fresh: bool = False) -> None:
    await _run_all(screen, [screen.run_of(screen.session.setup)], fresh)


async def rescore(screen: AnswersLayout, *runs: Evaluation) -> None:
    drafts = [draft for run in runs for draft in run.drafts if not draft.error]
    if size := await common.size_of_rerun(screen, drafts):
        await common.confirm(screen, "Judge the drafts again", f"This takes {size}.")
    async with screen.playground.job(*models_for(screen.session, runs[0].members)[1:]):
        await running.rescore(screen.engine, *runs)


async def judge_again(screen: AnswersLayout) -> None:
    if screen.playground.running:
        screen.playground.after_job = lambda: screen.start(judge_again)
    elif screen.listing.test_set:
        await rescore(screen, *runs_of(screen))


async def choose_run(screen: AnswersLayout) -> None:
    setups = [each.setup for each in runs_of(screen)]
    ask = Ask("Show another run", "Which?", *run_names(setups, 50))
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        screen.setup, screen.other = setups[chosen], None


async def run_matrix(screen: AnswersLayout) -> None:
    """Offers each author and each prompt that has been used in the session."""
    screen.playground.require_idle()
    now, used = screen.run_of(screen.session.setup), screen.session.all(Setup)
    authors = list(dict.fromkeys(setup.author for setup in used))
    prompts = list(
        {prompt_of(s)[1:4]: replace(s, author="", author_settings=None) for s in used}.values()
    )
    if len(authors) == len(prompts) == 1:
        raise BadInput("First swap the author, or edit a prompt. Each joins the choice.")
    titles = run_names(prompts, 50) if prompts[1:] else ["as it is"]
    choices = [f"author {names.short(a)}" for a in authors] + [f"prompt: {t}" for t in titles]
    lead = "Every ticked author runs every ticked prompt. space changes a tick."
    if not (ticked := await screen.app.push_screen_wait(Tick("Run a matrix", lead, *choices))):
        return
    changes: list[dict[str, str | None]] = [
        {"author": author, "system": s.system, "template": s.template, "prefill": s.prefill}
        for a, author in enumerate(authors)
        for p, s in enumerate(prompts, len(authors))
        if a in ticked and p in ticked
    ]
    if not changes:
        raise BadInput("Tick at least one author and one prompt.")
    await _run_all(screen, [replace(now, setup=s) for s in add_setups(screen.engine, changes)])


async def edit_prompt(screen: AnswersLayout, part: str) -> None:
    screen.playground.require_idle()
    await common.edit_prompt(screen, part, screen.row.case)


async def swap_author(screen: AnswersLayout) -> None:
    screen.playground.require_idle()
    await common.swap(screen, "author")


async def cure(screen: AnswersLayout, how: str) -> None:
    """Switches to the instruction or the prefill. Doing it again switches it off."""
    screen.playground.require_idle()
    setup, instruction = screen.session.setup, f"\n\n{prompts.CODE_ALONE}"
    fence = "```{{format}}" if screen.run_of(screen.session.setup).by_format else "```"
    template, prefill = setup.template.removesuffix(instruction), ""
    if how == "instruction" and template == setup.template:
        template += instruction
    elif how == "prefill" and setup.prefill != fence:
        prefill = fence
    screen.engine.configure(template=template, prefill=prefill)
    await run(screen)


async def scoring(screen: AnswersLayout) -> None:
    from playground.rubric.editing import with_scoring

    screen.playground.require_idle()
    if not screen.session.rubric.checks:
        raise BadInput("This rubric has no checks, so there is no code score to combine.")
    ask = Ask("Combine the scores", "For other weights, edit [weights] in the rubric.", *SCORING)
    if (chosen := await screen.app.push_screen_wait(ask)) is not None:
        screen.engine.use_rubric(
            with_scoring(screen.session.rubric, *list(SCORING.values())[chosen])
        )
        await judge_again(screen)


async def revisions(screen: AnswersLayout) -> None:
    screen.playground.require_idle()
    lead = "How many revisions may a failing case get? 0 measures first drafts."
    asked = Prompt("Revisions", lead, str(screen.revisions), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.revisions = int(typed)


async def repeats(screen: AnswersLayout) -> None:
    screen.playground.require_idle()
    lead = "How many times is each case drafted? More than once shows which cases are unstable."
    asked = Prompt("Repeats", lead, str(screen.repeats), common.whole_number)
    if typed := await screen.app.push_screen_wait(asked):
        screen.repeats = max(1, min(100, int(typed)))


async def improve(screen: AnswersLayout) -> None:
    from playground.tui.tuning.screen import begin
    from playground.tuning.improvement import Improvement
    from playground.tuning.search import Search

    search = Search(Improvement(screen.engine, screen.test_set))
    await begin(screen, search, lambda text: screen.engine.configure(system=text))


ACTIONS = [
    Action("Run afresh", lambda screen: run(screen, fresh=True), help="new drafts and verdicts"),
    Action("Show another run", choose_run, help="of an earlier prompt or author"),
    Action("Run a matrix", run_matrix, help="every author by every prompt that you choose"),
    Action("Improve the system prompt", improve, help="and test the gain on held-out cases"),
    Action("Swap the author", swap_author),
    Action("Edit the author's system prompt", lambda screen: edit_prompt(screen, "system")),
    Action("Edit the author's template", lambda screen: edit_prompt(screen, "template")),
    Action("Edit the author's prefill", lambda screen: edit_prompt(screen, "prefill")),
    Action("Ask for the code alone", lambda screen: cure(screen, "instruction")),
    Action("Prefill a code fence", lambda screen: cure(screen, "prefill")),
    Action("Combine the scores", scoring, help="the mean, other weights, or a veto"),
    Action("Set the revisions", revisions),
    Action("Set the repeats", repeats, help="to find unstable cases"),
]
