"""The tasks and the drafts that come from the user."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from playground import limits
from playground.cases.case import Case
from playground.cases.conversation import is_conversation, read_transcript
from playground.cases.messages import Message, Reply
from playground.cases.ratings import pass_or_fail
from playground.engine.events import Recorded
from playground.engine.open_session import OpenSession
from playground.errors import BadInput, note
from playground.rubric.checks.base import format_named
from playground.rubric.rubric import Rubric
from playground.session.records import Answer, CaseChosen, CaseRecord
from playground.session.session import Session
from playground.text import column_name, encodable


def case_given(**given: Any) -> tuple[dict[str, Any], str | None]:
    """The fields of a case that the user gave, and the answer that came in a column of its own.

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
    from playground.cases.reading import case_of_object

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


def set_case(opened: OpenSession, case: Case, steps: Sequence[Message] = ()) -> CaseRecord:
    """Makes this the task to work on. Refuses one that the current rubric could not judge."""
    from playground.critic.questions import require_fit, require_variables

    limits.TEXT.check(case.request, "The task")
    limits.TEXT.check(case.context, "The context")
    rubric = opened.session.rubric
    require_fit(rubric, replace(case, context=case.context.strip()), steps=steps)
    if not case.reference and any(check.columns == {"reference"} for check in rubric.checks):
        raise BadInput(
            "A check compares with the reference, and the task has none: give --reference, or "
            "run a test set."
        )
    require_variables(rubric, [case])
    known = len(opened.session.records)
    if (kept := keep_case(opened, case)).id > known:
        opened.emit(Recorded(kept))
    return kept


def choose_case(
    opened: OpenSession,
    given: Mapping[str, Any],
    *,
    new_rubric: bool,
    steps: Sequence[Message] = (),
) -> CaseRecord:
    return set_case(opened, case_wanted(opened.session, given, new_rubric=new_rubric), steps)


def _changed(given: dict[str, Any], case: Case) -> dict[str, Any]:
    return given | {"task": case.task, "messages": case.messages} if "messages" in given else given


def case_to_continue(
    given: dict[str, Any], answer: str | None
) -> tuple[dict[str, Any], str | None]:
    """The case without the reply that was given, and that reply."""
    case, closing = Case(**given).without_closing_turn()
    return _changed(given, case), answer or closing


def case_to_draft(given: dict[str, Any], answer: str | None, rubric: Rubric) -> dict[str, Any]:
    """The author never sees the old reply. It is the reference as it would be in a test set."""
    given, old = case_to_continue(given, answer)
    rating = pass_or_fail(given.get("columns", {}).get("human", ""))
    if not old or given.get("reference") or rating == 0 or not (rating or rubric.reads_reference):
        return given
    note("The conversation's closing assistant turn is the reference.")
    return given | {"reference": old}


def answer_to_judge(
    given: dict[str, Any], answer: str | None, draft: str | None
) -> tuple[dict[str, Any], Reply]:
    """The draft, or else the answer that came with the case."""
    case, reply = Case(**given).without_answer(answer if draft is None else draft)
    if reply is None:
        raise BadInput(
            "There is nothing to judge: give the answer, or messages with an assistant turn."
        )
    if case.without_closing_turn()[1] is not None:
        from playground.cases.reading import FOLLOWS

        note(f"{FOLLOWS.capitalize()}.")
    return _changed(given, case), reply


def paste_draft(opened: OpenSession, case: CaseRecord, given: str | Reply) -> Answer:
    """An existing answer. The same one again is the same answer, with its labels."""
    reply = Reply(given) if isinstance(given, str) else given
    limits.TEXT.check(text := encodable(reply.text), "The draft")
    new = Answer(case=case.id, text=text, steps=reply.steps, later=reply.later, origin="pasted")
    rounds = (each for each in opened.session.rounds(case.id) if not each.repeat)
    same = (a for a in rounds if (a.text, a.steps, a.origin) == (text, new.steps, "pasted"))
    return next(same, None) or opened.add(new)


def edit_draft(opened: OpenSession, parent: Answer, text: str) -> Answer:
    limits.TEXT.check(text := encodable(text), "The draft")
    return opened.add(Answer(case=parent.case, text=text, origin="edited", parent=parent.id))
