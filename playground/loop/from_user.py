"""Drafts and tasks that come from the user."""

from dataclasses import replace

from playground import limits
from playground.critic.questions import require_context
from playground.engine.events import Recorded
from playground.engine.open_session import OpenSession
from playground.rubric.checks import format_named
from playground.session.records import Draft, Task
from playground.session.session import Session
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


def set_task(opened: OpenSession, text: str, context: str = "", format: str = "") -> Task:
    """Makes this the task to work on. Refuses one that the rubric in force could not judge."""
    limits.TEXT.check(encodable(text).strip(), "The task")
    limits.TEXT.check(context := encodable(context).strip(), "The context")
    require_context(opened.session.rubric, Task(text=text, context=context))
    known = len(opened.session.records)
    if (task := keep_task(opened, text, context, format)).id > known:
        opened.emit(Recorded(task))
    return task


def keep_task(opened: OpenSession, text: str, context: str, format: str) -> Task:
    """The session's task with this content, added if it is new. No view moves to it."""
    task = Task(
        text=encodable(text).strip(),
        context=encodable(context).strip(),
        format=format_named(format),
    )
    same = (t for t in reversed(opened.session.tasks) if replace(t, id=0, at=None) == task)
    if not (kept := next(same, None)):
        kept = opened.session.add(task)
        opened.save()
    return kept


def choose_task(
    opened: OpenSession,
    text: str | None,
    context: str | None,
    format: str | None,
    *,
    new_rubric: bool,
) -> Task:
    task = task_wanted(opened.session, text, context, format, new_rubric=new_rubric)
    return set_task(opened, task.text, task.context, task.format)


def paste(opened: OpenSession, task: Task, text: str) -> Draft:
    """An existing answer as a draft. The same text again is the same draft, with its labels."""
    limits.TEXT.check(text := encodable(text), "The draft")
    rounds = opened.session.rounds(task.id)
    same = (draft for draft in rounds if draft.text == text and draft.origin == "pasted")
    return next(same, None) or opened.add(Draft(task=task.id, text=text, origin="pasted"))


def edit(opened: OpenSession, parent: Draft, text: str) -> Draft:
    limits.TEXT.check(text := encodable(text), "The draft")
    return opened.add(Draft(task=parent.task, text=text, origin="edited", parent=parent.id))
