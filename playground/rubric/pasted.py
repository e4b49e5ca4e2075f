"""Makes a rubric from a pasted list of questions or a pasted scale."""

import json
import re

import tomlkit

from playground.errors import BadInput
from playground.rubric.hints import seems_to_want_no

_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d+[.)]\s+)?(?:\[[ xX]?\]\s*|[☐☑✓]\s*)?")
_LEVEL = re.compile(
    r"[\s*|-]*(?:(?:score|grade|level)\s*)?(\d{1,3})[\s*]*([:=.)|–—-])[\s*]*(.+?)[\s|]*", re.I
)


def read_list(text: str) -> tuple[dict[str, str], dict[int, str]]:
    """Questions with the answers that seem to pass, and a scale, from pasted text."""
    text = _from_json(text) or text
    lines = [line for line in text.splitlines() if any(map(str.isalnum, line))]
    levels = [found for line in lines if (found := _LEVEL.fullmatch(line))]
    # "1. Is it kind?" is a numbered question, and "1. Wrong" is a grade if no such line asks.
    numbered = all(found[2] in ".)" and found[0].lstrip()[0].isdigit() for found in levels)
    is_scale = len(levels) > 1 and not any(found[3].endswith("?") for found in levels if numbered)
    is_scale &= not any(re.search(r"\[[ xX]?\]", found[3][:4]) for found in levels)
    scale: dict[int, str] = {}
    items: list[str] = []
    listed = any(map(_is_listed, lines))
    for line in lines:
        bullet = _BULLET.match(line)
        assert bullet
        if is_scale and (level := _LEVEL.fullmatch(line)):
            if int(level[1]) in scale:
                raise BadInput(f"Grade {level[1]} is described twice.")
            scale[int(level[1])] = level[3]
        elif line.lstrip().startswith("#") or line.rstrip().endswith(":"):
            continue  # a heading
        elif line[0].isspace() and not bullet[0].strip() and scale:
            scale[list(scale)[-1]] += f" {line.strip()}"
        elif line[0].isspace() and not bullet[0].strip() and listed and items:
            items[-1] += f" {line.strip()}"
        else:
            items.append(line[bullet.end() :].strip().strip("*").strip())
    scale = {grade: said.strip() for grade, said in scale.items()}
    if blank := [grade for grade, said in scale.items() if not said]:
        raise BadInput(f"Grade {blank[0]} has no description: say what earns it.")
    if len(items) > 1 and not scale and items[0] == title_of(text):
        del items[0]
    if not (any(items) or scale):
        raise BadInput("There is nothing to make a rubric of: paste one question on each line.")
    return {item: "no" if seems_to_want_no(item) else "yes" for item in items if item}, scale


def title_of(text: str) -> str:
    """A plain first line that stands over bullets, or apart from the questions below it."""
    first, *rest = text.strip().splitlines() or [""]
    below = [line.rstrip() for line in rest if line.strip()]
    if not below or first.rstrip().endswith("?") or _is_listed(first):
        return ""
    apart = not rest[0].strip() and all(line.endswith("?") for line in below)
    return first.strip("#*: \t") if apart or all(map(_is_listed, below)) else ""


def _is_listed(line: str) -> bool:
    return _BULLET.sub("", line, count=1) != line.lstrip()


def _from_json(text: str) -> str:
    """A scale as JSON: grades as keys, at the top or under `levels` beside a `criterion`."""
    try:
        given = json.loads(text)
        levels = [
            f"{int(n)}: {' '.join(said.split())}" for n, said in given.get("levels", given).items()
        ]
        return "\n".join([" ".join(given.get("criterion", "").split()), *levels])
    except (ValueError, AttributeError, RecursionError):
        return ""


def rubric_text(
    questions: dict[str, str], scale: dict[int, str], note: str = "", name: str = ""
) -> str:
    document = tomlkit.document()
    if note:
        document.add(tomlkit.comment(note))
    document["name"] = name or "New rubric"
    if scale:
        grades = sorted(scale)
        document["pass_grade"] = grades[-2 if len(grades) > 3 else -1]
    if questions:
        document["criteria"] = [
            {"question": q, "expect": expect} for q, expect in questions.items()
        ]
    if scale:
        document["scale"] = {str(grade): scale[grade] for grade in sorted(scale)}
    return tomlkit.dumps(document)
