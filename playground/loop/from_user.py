"""The tasks and the drafts that come from the user."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from playground import limits
from playground.cases.case import Case
from playground.cases.conversation import Message, is_conversation, read_transcript
from playground.cases.reading import case_of_object
from playground.critic.questions import mistakes_in_places, require_fit
from playground.engine.events import Recorded
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, note
from playground.rubric.checks.base import format_named
from playground.session.records import CaseChosen, CaseRecord, Draft
from playground.session.session import Session
from playground.text import column_name, encodable


def case_given(**given: Any) -> tuple[dict[str, Any], str | None]:
    """The fields of a case that the user gave, and its conversation's closing reply if it has one.

    Takes `task`, `context`, `reference`, `format`, `messages` and `columns`. None is not given.
    """
    messages, columns = given.pop("messages", None), given.pop("columns", None)
    fields = {name: encodable(text).strip() for name, text in given.items() if text is not None}
    for name, text in fields.items():
        limits.TEXT.check(text, f"The {name}")
    if "format" in fields:
        fields["format"] = format_named(fields["format"])
    if messages is None and not columns:
        return fields, None
    messages = list(messages) if isinstance(messages, tuple) else messages
    row = {column_name(name): value for name, value in (columns or {}).items()}
    if isinstance(messages, dict):
        row |= messages
    elif messages is not None:
        if not (
            is_conversation(messages) or (isinstance(messages, str) and read_transcript(messages))
        ):
            raise BadInput("The messages should be a list, each with a role and its content.")
        row["messages"] = messages
    case, reply = case_of_object(
        row | {name: text for name, text in fields.items() if text},
        "The case",
        named=set(map(column_name, columns or ())),
    )
    return {name: value for name, value in case.fields().items() if value} | (
        {"task": case.task} if messages else {}
    ), reply


def case_wanted(
    session: Session, given: Mapping[str, Any], *, new_rubric: bool, unrun: bool = False
) -> Case:
    """The task given, else the sample of a rubric just named, else the session's last task.

    With `unrun`, a task that was typed and never run counts as the last.
    """
    rubric, last = session.rubric, session.last_task(drafted=not unrun)
    base = Case(task=rubric.task, context=rubric.context)
    if "task" not in given and last and not (new_rubric and rubric.task):
        base = Case(**last.fields())
    elif given.get("task", base.task).strip() != base.task.strip() or "messages" in given:
        base = Case()  # the sample's context goes only with the sample
    return replace(base, **given)


def keep_case(opened: OpenSession, case: Case) -> CaseRecord:
    """Makes this the session's last task, adding it if it is new. No view moves to it."""
    session = opened.session
    case = replace(case, task=encodable(case.task).strip(), context=encodable(case.context).strip())
    same = (each for each in reversed(session.tasks) if each.fields() == case.fields())
    if not (kept := next(same, None)):
        kept = session.add(CaseRecord(**case.fields()))
        opened.save()
    elif kept is not session.last_task():
        session.add(CaseChosen(case=kept.id))
        opened.save()
    return kept


def set_case(opened: OpenSession, case: Case) -> CaseRecord:
    """Makes this the task to work on. Refuses one that the rubric in force could not judge."""
    limits.TEXT.check(case.request, "The task")
    limits.TEXT.check(case.context, "The context")
    rubric = opened.session.rubric
    require_fit(rubric, replace(case, context=case.context.strip()))
    if not case.reference and any(check.columns == {"reference"} for check in rubric.checks):
        raise BadInput(
            "A check compares with the reference, and the task has none: give --reference, or "
            "run a test set."
        )
    for slip in mistakes_in_places(rubric, [case]):
        opened.notice(slip)
    known = len(opened.session.records)
    if (kept := keep_case(opened, case)).id > known:
        opened.emit(Recorded(kept))
    return kept


def choose_case(opened: OpenSession, given: Mapping[str, Any], *, new_rubric: bool) -> CaseRecord:
    return set_case(opened, case_wanted(opened.session, given, new_rubric=new_rubric))


def with_reply_as_reference(given: dict[str, Any], reply: str | None) -> dict[str, Any]:
    """For a run: the author writes the reply anew, and never sees the one that was given."""
    if reply:
        use = (
            "is not used, since a reference is given"
            if given.get("reference")
            else "is the reference"
        )
        note(f"The conversation's closing assistant turn {use}.")
    return {"reference": reply, **given} if reply else given


def answer_to_judge(
    given: dict[str, Any], reply: str | None, draft: str | None
) -> tuple[dict[str, Any], str]:
    """The draft, or else the conversation's closing reply. Given both, the draft follows it."""
    if draft is None:
        if reply is None:
            raise BadInput(
                "There is nothing to judge: give the answer, or messages that end with the "
                "assistant's turn."
            )
        return given, reply
    if reply is not None and reply.strip() != draft.strip():
        note(
            "The conversation's closing assistant turn is not the answer, so the answer is "
            "judged as the turn after it."
        )
        before = given.get("messages") or (Message(role="user", text=given.get("task", "")),)
        given = given | {"messages": (*before, Message(role="assistant", text=reply))}
    return given, draft


def paste_draft(opened: OpenSession, case: CaseRecord, text: str) -> Draft:
    """An existing answer as a draft. The same text again is the same draft, with its labels."""
    limits.TEXT.check(text := encodable(text), "The draft")
    rounds = opened.session.rounds(case.id)
    same = (draft for draft in rounds if draft.text == text and draft.origin == "pasted")
    return next(same, None) or opened.add(Draft(case=case.id, text=text, origin="pasted"))


def edit_draft(opened: OpenSession, parent: Draft, text: str) -> Draft:
    limits.TEXT.check(text := encodable(text), "The draft")
    return opened.add(Draft(case=parent.case, text=text, origin="edited", parent=parent.id))
