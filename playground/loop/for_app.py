"""The one dict that the user's app gets. Nothing in it tells the app how it will be judged."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from playground.cases.columns import RATINGS, USUAL_NAMES
from playground.cases.messages import Message, in_openai_shape
from playground.errors import BadInput
from playground.models.protocol import Request
from playground.session.records import CaseRecord, Setup
from playground.session.session import Session
from playground.templates import cell_text, names_in, render
from playground.text import column_name, encodable

_INPUTS = {"id", "task", "format", "context", "group"}
_JUDGED_BY = set(RATINGS) - _INPUTS
WITHHELD = frozenset(
    {"outputs", "answers", "references", "notes", "rating", "ratings", "assert", "left_out"}
    | {"score", "scores", "label", "chosen", "rejected", "reference_outputs"}
).union(_JUDGED_BY, *(USUAL_NAMES.get(name, ()) for name in _JUDGED_BY))
_WITHHELD_STARTS = "expected_", "__expected", "human."
SAMPLE = 50  # so many cases show whether a column is the reference under another name


def app_request(session: Session, setup: Setup, case: CaseRecord) -> Request:
    """The request for a first draft. It has no prompt of ours, and no logged step."""
    named = names_in(setup.template) | names_in(setup.system)
    if secret := sorted(filter(_is_withheld, named - {"messages"})):
        raise BadInput(f"An app never gets {{{{{secret[0]}}}}}: take it out of the prompt.")
    case = case.until_last_user_turn
    variables, turns = case.variables, list(case.messages)
    task = render(setup.template, variables) if case.task or named != {"task"} else ""
    if not (task.strip() or turns):
        raise BadInput("There is no task: say what the author should write.")
    turns[-1:] = [replace(turns[-1], text=task) if turns else Message(role="user", text=task)]
    system = render(setup.system, variables) if setup.system else case.system
    given = _columns(session, case) | {"task": task, "system": system, "context": case.context}
    return with_turns(Request(system, (), for_app=json.dumps(given)), turns)


def with_turns(request: Request, more: Sequence[Message]) -> Request:
    turns = (*request.messages, *more)
    given = json.loads(request.for_app) | {"messages": list(map(in_openai_shape, turns))}
    return replace(request, messages=turns, for_app=encodable(json.dumps(given)))


def _is_withheld(name: str) -> bool:
    name = column_name(name)
    return name.startswith(_WITHHELD_STARTS) or not WITHHELD.isdisjoint(name.split("."))


def _cells(case: CaseRecord) -> dict[str, Any]:
    return {**case.columns, **json.loads(case.values or "{}")}


def _holds_reference(case: CaseRecord, path: Sequence[str]) -> bool:
    value: Any = _cells(case)
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return cell_text(value).strip() == case.reference.strip()


def _columns(session: Session, case: CaseRecord) -> dict[str, Any]:
    others = session.of(CaseRecord, case.collection)[:SAMPLE] if case.collection else []
    referenced = [each for each in (case, *others) if each.reference]

    def kept(value: Any, *path: str) -> Any:
        if isinstance(value, list):
            return [kept(item, *path, "") for item in value]
        if not isinstance(value, dict):
            return value
        return {
            name: kept(item, *path, name)
            for name, item in value.items()
            if not _is_withheld(name)
            and not (referenced and all(_holds_reference(c, (*path, name)) for c in referenced))
        }

    ours = {"id": case.name, "format": case.format, "group": case.group}
    return {**kept(_cells(case)), **{name: text for name, text in ours.items() if text}}
