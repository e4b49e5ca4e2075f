"""Judging the set, changing what it is judged by, and comparing."""

from dataclasses import replace

from playground.errors import BadInput
from playground.models import names
from playground.review import filters
from playground.review.judging import Reviewing
from playground.review.listing import Side
from playground.session.records import RubricVersion
from playground.test_sets.evaluation import prompt_of, prompts_tried
from playground.tui import common
from playground.tui.answers import runs
from playground.tui.answers.layout import AnswersLayout
from playground.tui.widgets.dialogs import Ask, Pick
from playground.views.answers import judged_view

ALL = "All the answers"


async def judge(screen: AnswersLayout, *, asked: bool = False) -> None:
    """From the selected row on, so that the next answers to be read are the next to be judged."""
    app, rows = screen.playground, screen.listing.rows
    if screen.listing.test_set:
        return await (runs.run(screen) if asked else runs.judge_again(screen))
    if app.running:
        app.after_job = lambda: screen.start(judge) if screen.is_attached else None
        return None
    at = rows.index(screen.row) if rows else 0
    answers = [row.alike[0] for row in (*rows[at:], *rows[:at])]
    test = replace(screen.test, id=0, at=None, recorded=False, error="")
    if not (job := Reviewing(screen.engine, test, answers)).is_empty:
        await common.perform(screen, job, "Judge the set")
    elif asked:
        raise BadInput(
            "The rubric asks nothing yet. k makes criteria of your notes, or use ctrl+o."
        )
    return None


async def edit_rubric(screen: AnswersLayout) -> None:
    seen = screen.seen(screen.row) if screen.shown else None
    verdict = seen.verdict if seen and not screen.hides(seen) else None
    beside = judged_view(screen.session, seen) if seen and verdict else None
    find = verdict.misses[0].title if verdict and verdict.misses else ""
    if await common.edit_rubric(screen, beside, find):
        await _anew(screen)


async def swap_critic(screen: AnswersLayout) -> None:
    if await common.swap(screen, "critic"):
        await _anew(screen)


async def _anew(screen: AnswersLayout) -> None:
    if not screen.listing.test_set:
        await screen.playground.stop()
    await judge(screen)


async def compare(screen: AnswersLayout) -> None:
    session, now, sides = screen.session, screen.now, dict[str, Side]()
    if now.run:
        tried = reversed(prompts_tried(session, screen.test_set))
        for setup in (each for each in tried if prompt_of(each) != prompt_of(now.run.setup)):
            side = replace(now, run=screen.run_of(setup))
            sides[f"The run with {screen.names(side)[1]}"] = side
    for side in screen.listing.earlier(now):
        name = f"{session.version_name(side.version)} · {session.rubric_at(side.version).name}"
        sides[f"{name} · {names.short(side.critic)}"] = side
    if not now.run:  # these can judge the set now
        for old in reversed(session.all(RubricVersion)[:-1]):
            side, rubric = replace(now, version=old.id), session.rubric_at(old.id)
            if side not in sides.values() and not rubric.is_blank:
                sides[f"{session.version_name(old.id)} · {rubric.name}"] = side
    if not sides:
        raise BadInput(
            "There is nothing to compare yet. Change the rubric, the critic or a prompt."
        )
    ask = Ask("Compare", "What is on view, against:", *sides)
    if (chosen := await screen.app.push_screen_wait(ask) if len(sides) > 1 else 0) is None:
        return
    screen.other = other = list(sides.values())[chosen]
    screen.narrow(None)
    if now.run and other.run and other.run != now.run:
        await runs.rescore(screen, other.run, now.run)  # by the same rubric and critic
    elif not (now.run or screen.playground.running) and other.critic == now.critic:
        test = replace(screen.test, id=0, at=None, rubric=other.version, recorded=False)
        job = Reviewing(screen.engine, test, [row.alike[0] for row in screen.listing.rows])
        await common.perform(screen, job, "Judge the set by that version")
        await judge(screen)
    if screen.other is other and not (screen.filter or screen.table.row):
        screen.narrow(None)  # with the flips that were judged since


async def choose_filter(screen: AnswersLayout) -> None:
    offered = {each.name: each for each in filters.offered(screen.listing, screen.tally)}
    choices = dict.fromkeys([*([ALL] if screen.filter else []), *offered], "")
    picker = Pick("Search or filter", choices, typed="words to find, or COLUMN=VALUE")
    if text := await screen.app.push_screen_wait(picker):
        by = offered.get(text) or filters.typed(screen.listing, text)
        screen.narrow(None if text == ALL else by)
