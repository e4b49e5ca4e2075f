"""The edits to a rubric that the author proposes, from the tuning rows on which the critic errs."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from playground.calibration.csv_export import rating_word
from playground.calibration.items import Item
from playground.critic.by_schema import TEXT, closed, one_of
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.loop.suggestions import ask_for_list
from playground.review.grouping import propose_kinds
from playground.rubric import editing
from playground.rubric.rubric import Criterion, Rubric, parse_rubric
from playground.templates import names_in
from playground.text import count, one_line
from playground.tuning import prompts
from playground.tuning.fitting import Rated, change, is_distracted
from playground.tuning.subject import Edit, in_turn, json_lines

_NAME = 'name = "From the ratings"\n'
EMPTY = _NAME + 'checks = [{ type = "min_words", value = 1 }]\n'  # it passes every answer
# With no rubric and no author, ratings teach this question.
GENERAL = _NAME + 'criteria = [{ id = "good", question = "Is the reply good?" }]\n'
EDITS = 4  # in one reply
WRONG, RIGHT, NOTES = 12, 4, 40  # rows that a prompt shows
LONGEST_QUESTION, LONGEST_GUIDANCE = 200, 400  # characters


def wording(rubric: Rubric) -> str:
    """All the text of a rubric that the author may write."""
    texts = (text for c in rubric.criteria for text in (c.question, c.guidance))
    return "\n".join([*texts, *rubric.scale.values()])


async def from_author(engine: Engine, rated: Rated, round: int, tried: list[str]) -> list[Edit]:
    failed = (item for item in rated.items if item.about == "pass" and not item.human)
    notes = {item.answer.id: "; ".join(said) for item in failed if (said := _notes([item]))}
    if rated.rubric.text == EMPTY and len(notes) > 1:
        proposed = await _first_criteria(engine, notes)
    else:
        proposed = await _edits(engine, rated, round, tried)
    more = {"draft_only": True} if is_distracted(engine, rated) else {}
    return [edit for each in proposed if (edit := _edit(rated, each, more))]


async def _first_criteria(engine: Engine, notes: dict[int, str]) -> list[dict[str, str]]:
    """One for each kind of failure in the notes."""
    return [
        {
            "action": "add",
            "target": "",
            "text": kind.question,
            "expect": kind.expect,
            "reason": f"{kind.name}, in {count(len(kind.answers), 'note')}.",
        }
        for kind in await propose_kinds(engine, notes)
    ]


def _shown(rated: Rated, item: Item) -> dict[str, object]:
    draft = item.answer
    case = rated.session.case_of(draft)
    findings = item.verdict.findings if item.verdict else []
    about = item.point
    shown = {
        "asked": one_line(case.request[-600:], 600),
        "context": one_line(case.context, 400),
        "reference": one_line(case.reference, 300),
        "answer": one_line(draft.text, 1200),
        "rated": "" if about == "pass" else about,
        "people": rating_word(item, item.human),
        "notes": [one_line(vote.note, 300) for vote in item.votes if vote.note][:3],
        "critic": rating_word(item, item.judge),
        "critic's answers": {
            f.about: one_line(f"{f.opinion.value}. {f.reason}" if f.opinion else f.reason)
            for f in findings
            if about in ("pass", f.about) and (f.opinion or f.met is False)
        },
    }
    return {key: value for key, value in shown.items() if value}


def _notes(items: Iterable[Item]) -> list[str]:
    return list(dict.fromkeys(one_line(v.note) for i in items for v in i.votes if v.note))


async def _edits(
    engine: Engine, rated: Rated, round: int, tried: list[str]
) -> list[dict[str, str]]:
    rubric, points = rated.rubric, {item.about for item in rated.items}
    actions = ["reword", "guidance"] if rated.criteria and points != {"grade"} else []
    if "pass" in points:
        actions += ["add", "split", "drop"] if rated.criteria else ["add"]
    actions += ["grade"] if "grade" in points else []
    wrong = [item for item, _ in rated.judged if not rated.is_right(item)]
    right = [item for item, _ in rated.judged if rated.is_right(item)]
    if not (actions and wrong):
        return []
    listed: list[dict[str, object]] = [
        {"id": about, **c.model_dump(include={"question", "expect", "guidance"})}
        for about, c in rubric.questions.items()
    ]
    listed += [{"checked by code": check.title} for check in rubric.checks if rubric.text != EMPTY]
    listed += [{"grade": grade, "means": text} for grade, text in rubric.scale.items()]
    prompt = prompts.EDITS.format(
        most=EDITS,
        rubric=json_lines(listed),
        wrong=json_lines(_shown(rated, item) for item in in_turn(wrong, WRONG, round)),
        right=json_lines(_shown(rated, item) for item in in_turn(right, RIGHT, round)),
        notes=json_lines(in_turn(_notes(i for i in rated.items if not i.human), NOTES, round)),
        tried=json_lines(tried),
        actions="\n".join(f"- {prompts.ACTIONS[action]}" for action in actions),
    )
    item = closed(
        reason=TEXT, action=one_of(*actions), target=TEXT, text=TEXT, second=TEXT,
        expect=one_of("yes", "no"),
    )  # fmt: skip
    found = await ask_for_list(engine, "edits", item, EDITS, prompt, reuse=True)
    return [each for each in found if each["action"].lower() in actions][: 2 * EDITS]


def _edit(rated: Rated, proposed: dict[str, str], more: dict[str, Any]) -> Edit | None:
    """None for one that is not whole, or too long."""
    action, target, reason = (
        proposed["action"].lower(),
        proposed["target"].lower(),
        proposed["reason"],
    )
    text, second = (" ".join(proposed.get(key, "").split()) for key in ("text", "second"))
    longest = LONGEST_QUESTION if action in ("add", "reword", "split") else LONGEST_GUIDANCE
    if (not text and action != "drop") or max(len(text), len(second)) > longest:
        return None
    if "{" in text + second and names_in(text + second) - rated.rubric.columns:
        return None
    if action == "add":
        values = {
            "question": text,
            **({"expect": "no"} if proposed["expect"].lower() == "no" else {}),
        }
        return change(action, f"Add: {text}", reason, partial(_add, values | more))
    if action == "grade":
        grade = next((g for g in rated.rubric.scale if str(g) == target), None)
        apply = partial(editing.with_grade, grade=grade or 0, meaning=text)
        return None if grade is None else change(action, f"Grade {grade}: {text}", reason, apply)
    by_id = {c.id.lower(): c for c in rated.criteria.values() if c.id}
    if not (old := (by_id | {str(k): c for k, c in rated.criteria.items()}).get(target)):
        return None
    if action == "drop":
        drop = partial(editing.without_criterion, question=old.question)
        return change(action, f"Drop: {old.question}", reason, drop)
    if action == "guidance":
        guide = partial(_rewrite, old, rated.rubric, {"guidance": text})
        return change(action, f"Guide “{one_line(old.question, 40)}”: {text}", reason, guide)
    more = more if old.scope == "answer" else {}
    reword = partial(_rewrite, old, rated.rubric, {"question": text, "threshold": None} | more)
    if action == "reword":
        return change(action, f"Reword as: {text}", reason, reword)
    kept = old.model_dump(include={"expect", "severity", "weight", "scope"}, exclude_defaults=True)
    added = {"question": second} | kept | more
    return change(action, f"Split into: {text} {second}", reason, lambda r: _add(added, reword(r)))


def _add(values: dict[str, Any], rubric: Rubric) -> Rubric:
    if any(c.question.casefold() == values["question"].casefold() for c in rubric.criteria):
        raise BadInput("The rubric asks that already.")
    if rubric.text == EMPTY:
        rubric = parse_rubric(f"{_NAME}per_case = true\n")
    return editing.with_criterion(rubric, values)


def _rewrite(old: Criterion, base: Rubric, values: dict[str, Any], rubric: Rubric) -> Rubric:
    """Changes a criterion of `base`, also where another edit has reworded it in place since."""
    asked = [criterion.question for criterion in rubric.criteria]
    if old.question not in asked and len(asked) == len(base.criteria):
        now = rubric.criteria[base.criteria.index(old)]
        old = old if now in base.criteria else now
    return editing.with_values(rubric, old.question, values)
