"""Bringing in what the user already has: a list, a judge prompt, or a promptfoo project."""

import asyncio
from dataclasses import replace
from pathlib import Path

from playground.errors import BadInput
from playground.exchange.from_judge_prompt import from_judge_prompt, is_judge_prompt
from playground.exchange.imported import Imported, flags_and_settings
from playground.exchange.importing import import_file, require_room, write_files
from playground.logs.reading import read_test_set
from playground.loop.suggestions import draft_rubric, split_judge_prompt
from playground.rubric.file import RubricFile
from playground.rubric.pasted import Pasted, read_pasted
from playground.rubric.rubric import parse_rubric
from playground.test_sets.running import add_cases
from playground.text import count
from playground.tui.main import rubrics, screens
from playground.tui.main.layout import MainLayout
from playground.tui.main.passing_answers import PassingAnswers
from playground.tui.widgets.dialogs import Ask, Prompt, Read, Write
from playground.tui.widgets.file_dialogs import pick_file, typed_path
from playground.views.marks import lines, plain


async def _edit(screen: MainLayout, text: str) -> None:
    screen.playground.unapplied = text
    await rubrics.edit(screen)


async def _review(screen: MainLayout, pasted: Pasted) -> None:
    review = PassingAnswers(pasted.questions, len(pasted.scale))
    checked = await screen.app.push_screen_wait(review) if pasted.questions else {}
    if checked is not None:
        await _edit(screen, replace(pasted, questions=checked).text)


async def from_author(screen: MainLayout) -> None:
    if not (task := screen.task_editor.value.strip()):
        raise BadInput("Type a task first: the rubric is drafted from it.")
    author = screen.session.setup.author
    async with screen.playground.job(author, doing="The author is drafting a rubric."):
        pasted = await draft_rubric(screen.engine, task)
    await _review(screen, pasted)


async def from_paste(screen: MainLayout) -> None:
    def read(text: str) -> Imported | Pasted:
        return from_judge_prompt(text, "My judge") if is_judge_prompt(text) else read_pasted(text)

    lead = "Paste questions or a checklist, a scale as in “1: Wrong”, JSON, or your judge prompt."
    if text := await screen.app.push_screen_wait(Write("Paste a rubric", lead, "", read)):
        if isinstance(found := read(text), Pasted):
            await _review(screen, found)
        else:
            await _take_rubric(screen, found.files["rubric.toml"])


async def _take_rubric(screen: MainLayout, text: str) -> None:
    rubric = parse_rubric(text)
    if not any(criterion.prompt for criterion in rubric.criteria):
        return await _edit(screen, text)
    ways = "Run it as typed", "Have the author split it into criteria, for you to review"
    lead = "As typed, you test the judge that you really have. Split, you see which point failed."
    if (way := await screen.app.push_screen_wait(Ask("A judge prompt", lead, *ways))) == 0:
        await _edit(screen, text)
    elif way:
        screen.engine.use_rubric(rubric)  # so that both are versions, which can be compared
        author = screen.session.setup.author
        async with screen.playground.job(author, doing="The author is splitting the prompt."):
            pasted = await split_judge_prompt(screen.engine, rubric)
        screen.notify("To compare the two on your ratings, press ctrl+l and then c.", timeout=15)
        await _review(screen, pasted)


async def from_file(screen: MainLayout) -> None:
    screen.playground.require_idle()
    suffixes = (".yaml", ".yml", ".json", ".txt", ".md")
    if name := await pick_file(
        screen.app, "Import a promptfoo config or a judge prompt", {}, suffixes
    ):
        imported = await asyncio.to_thread(import_file, typed_path(name))
        if imported.runs:
            await _take_project(screen, imported)
        else:
            await _take_rubric(screen, imported.files["rubric.toml"])


def _run_name(run: dict[str, str]) -> str:
    flags, settings = flags_and_settings(run)
    return " · ".join([*flags.values(), *(pair for pair in settings if not pair.endswith("="))])


async def _take_project(screen: MainLayout, imported: Imported) -> None:
    """Saves the project's files, applies one of its prompts, and opens its cases."""
    app, files, runs = screen.playground, imported.files, imported.runs
    lead = f"The folder for {', '.join(files)}:"
    asked = Prompt(
        "Import", lead, "imported", lambda name: require_room(files, Path(name).expanduser())
    )
    if not (typed := await app.push_screen_wait(asked)):
        return
    write_files(files, folder := Path(typed).expanduser())
    which = Ask("Import", "Which first?", *map(_run_name, runs))
    chosen = await app.push_screen_wait(which) if runs[1:] else 0
    run, settings = flags_and_settings(runs[chosen or 0])
    setup = {flag: files[value].strip() if value in files else value for flag, value in run.items()}
    screen.engine.configure(settings, **{"system": "", "prefill": ""} | setup)
    screen.engine.use_rubric(parse_rubric(files["rubric.toml"]))
    app.rubric_file = RubricFile.of(folder / "rubric.toml", files["rubric.toml"])
    add_cases(screen.session, read_test_set(folder / "cases.jsonl"))
    screen.engine.save()
    screens.answers(screen)
    if left_out := imported.left_out:
        title = f"{count(len(left_out), 'thing')} left out"
        app.push_screen(Read(title, lines(*(plain(f"• {what}") for what in left_out))))
