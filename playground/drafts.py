"""Drafts and tasks that come from the user."""

from playground import limits
from playground.bench import Bench
from playground.records import Draft, Task
from playground.rubric.form import format_named
from playground.session import Session
from playground.text import encodable


def task_wanted(
    session: Session,
    text: str | None,
    context: str | None,
    format: str | None,
    *,
    new_rubric: bool,
    unrun: bool = False,
) -> Task:
    """The task given, else the sample of a rubric just named, else the session's last.

    One that was only typed counts with `unrun`: the app shows it, where a command would run it.
    """
    rubric = session.rubric
    earlier = [task for task in session.tasks if unrun or session.of(Draft, task.id)][-1:]
    base = Task(text=rubric.task, context=rubric.context)
    if text is None and earlier and not (new_rubric and rubric.task):
        base = earlier[0]
    elif text is not None and text.strip() != rubric.task.strip():
        base = Task(text=text)  # the sample's context goes only with the sample
    return Task(
        text=base.text,
        context=base.context if context is None else context,
        format=base.format if format is None else format_named(format),
    )


def choose_task(
    bench: Bench, text: str | None, context: str | None, format: str | None, *, new_rubric: bool
) -> Task:
    task = task_wanted(bench.session, text, context, format, new_rubric=new_rubric)
    return bench.set_task(task.text, task.context, task.format)


def paste(bench: Bench, task: Task, text: str) -> Draft:
    """An existing answer as a draft. The same text again is the same draft, with its labels."""
    limits.TEXT.check(text := encodable(text), "The draft")
    rounds = bench.session.rounds(task.id)
    same = (draft for draft in rounds if draft.text == text and draft.origin == "pasted")
    return next(same, None) or bench.add(Draft(task=task.id, text=text, origin="pasted"))


def edit(bench: Bench, parent: Draft, text: str) -> Draft:
    limits.TEXT.check(text := encodable(text), "The draft")
    return bench.add(Draft(task=parent.task, text=text, origin="edited", parent=parent.id))
