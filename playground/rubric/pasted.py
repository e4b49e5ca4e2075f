"""Makes a rubric from pasted questions, a pasted scale, or another tool's JSON."""

import json
import math
import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import tomlkit

from playground.errors import BadInput
from playground.rubric.hints import seems_to_want_no
from playground.text import one_line

_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d+[.)]\s+)?(?:\[[ xX]?\]\s*|[☐☑✓]\s*)?")
_NUMBER = r"[-+−]?\d{1,3}(?:[.,]\d{1,2})?"
_LEVEL = re.compile(
    rf"(?:[\s*|•\[(]|-(?!\d))*(?:(?:scores?|grades?|level|rating)(?: of)?\s*)?(?P<low>{_NUMBER})"
    rf"(?:\s*(?:[-–—]|to)\s*(?P<high>{_NUMBER}))?(?:\s*(?:%|points?|pts|stars?))?"
    r"(?:\s*\((?P<name>[^()]*)\))?[\s*\]]*(?P<mark>\)?[:=|–—-]|\)|\.(?!\d))[\s*]*(?P<said>.+?)[\s|]*",
    re.IGNORECASE,
)
_WORST = (
    r"(very |completely |totally )?"
    r"(poor|bad|wrong|terrible|awful|unacceptable|incorrect|useless|unhelpful|irrelevant|fail)"
)
_BEST = r"(very |fully )?(excellent|perfect|great|good|outstanding|best)"


@dataclass
class Pasted:
    questions: dict[str, str] = field(default_factory=dict)  # each with the answer that passes
    scale: dict[int, str] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # by question
    name: str = ""
    remarks: list[str] = field(default_factory=list)  # on how it was read; they become comments

    @property
    def text(self) -> str:
        """The rubric's TOML."""
        document = tomlkit.document()
        for remark in self.remarks:
            document.add(tomlkit.comment(one_line(remark, 400)))
        document["name"] = one_line(self.name, 60) or "New rubric"
        if grades := sorted(self.scale):
            document["pass_grade"] = grades[-2 if len(grades) > 3 else -1]
        if self.questions:
            document["criteria"] = [
                {"question": question, "expect": expect}
                | ({"weight": self.weights[question]} if question in self.weights else {})
                for question, expect in self.questions.items()
            ]
        if grades:
            document["scale"] = {str(grade): self.scale[grade] for grade in grades}
        return tomlkit.dumps(document)


def read_pasted(text: str) -> Pasted:
    """Questions with the answers that seem to pass, and a scale."""
    try:
        given = json.loads(re.sub(r"\A\s*```\w*|```\s*\Z", "", text))
    except (ValueError, RecursionError):
        given = None
    pasted = _from_json(given) if isinstance(given, dict | list) else _from_lines(text)
    if not (pasted.questions or pasted.scale):
        raise BadInput("There is nothing to make a rubric of: paste one question on each line.")
    return pasted


def _from_lines(text: str) -> Pasted:
    lines = [line for line in text.splitlines() if any(map(str.isalnum, line))]
    levels = [found for line in lines if (found := _LEVEL.fullmatch(line))]
    is_scale, listed = _is_scale(levels, lines), any(map(_is_listed, lines))
    pasted = Pasted(name=_title_of(text))
    described: list[str] = []
    items: list[str] = []
    for line in lines:
        bullet = _BULLET.match(line)
        assert bullet
        goes_on = line[0].isspace() and not bullet[0].strip()
        if is_scale and (level := _LEVEL.fullmatch(line)):
            described.append(": ".join(filter(None, level.group("name", "said"))))
        elif line.lstrip().startswith("#") or line.rstrip("* ").endswith(":"):
            continue  # a heading
        elif goes_on and described:
            described[-1] += f" {line.strip()}"
        elif goes_on and listed and items:
            items[-1] += f" {line.strip()}"
        elif not (is_scale and line.lstrip().startswith("|")):  # the header of a table of grades
            items.append(line[bullet.end() :].replace("**", "").strip().strip("*").strip())
    if is_scale:
        _add_scale(pasted, [level.group("low", "high") for level in levels], described)
    elif levels[1:] and not any(item.endswith("?") for item in items):
        pasted.remarks.append("The numbered lines were read as criteria. For grades, write 1: …")
    if len(items) > 1 and not is_scale and items[0] == pasted.name:
        del items[0]
    pasted.questions = {item: _expect(item) for item in items if item}
    return pasted


def _expect(question: str) -> str:
    return "no" if seems_to_want_no(question) else "yes"


def _is_scale(levels: list[re.Match[str]], lines: list[str]) -> bool:
    """Lines that are numbered 1. 2. 3. are criteria, unless their words or heading say grades."""
    if len(levels) < 2 or any(re.match(r"\[[ xX]?\]", level["said"]) for level in levels):
        return False
    if not all(level["mark"] in ".)" and level[0].lstrip()[0].isdigit() for level in levels):
        return True
    if any(level["said"].endswith("?") for level in levels):
        return False
    if [level["low"] for level in levels[:2]] != ["1", "2"]:
        return True
    above = "".join(lines[: lines.index(levels[0][0])][-1:]).lower()
    ends = f"{levels[0]['said']}\n{levels[-1]['said']}"
    return bool(
        re.search(rf"(?im)^(?:{_WORST}|{_BEST})\s*(?:[^\w\s]|$)", ends)
        or (re.search(r"\b(scale|grades|levels|scores)\b", above) and "criteri" not in above)
    )


def _add_scale(pasted: Pasted, bands: list[tuple[str, ...]], described: list[str]) -> None:
    """Each band is a grade, or the two ends of a range of grades."""
    numbers = [
        min(Fraction(end.replace("−", "-").replace(",", ".")) for end in band if end)
        for band in bands
    ]
    if max(numbers) < 0:  # those are bullets, and no minus signs
        numbers = [-number for number in numbers]
    if any(all(band) and band[1:] for band in bands):
        pasted.remarks.append("Each band of scores is one grade, named by its lowest score.")
    if (times := math.lcm(*(number.denominator for number in numbers))) > 1:
        pasted.remarks.append(f"Grades are whole numbers, so each was multiplied by {times}.")
    for number, said in zip(numbers, described, strict=True):
        if int(number * times) in pasted.scale:
            raise BadInput(f"Grade {float(number):g} is described twice.")
        if not said.strip():
            raise BadInput(f"Grade {float(number):g} has no description: say what earns it.")
        pasted.scale[int(number * times)] = " ".join(said.split())


def _title_of(text: str) -> str:
    """A plain first line that stands over bullets, or apart from the questions below it."""
    first, *rest = text.strip().splitlines() or [""]
    below = [line.rstrip() for line in rest if line.strip()]
    if not below or first.rstrip().endswith("?") or _is_listed(first):
        return ""
    apart = not rest[0].strip() and all(line.endswith("?") for line in below)
    return first.strip("#*: \t") if apart or all(map(_is_listed, below)) else ""


def _is_listed(line: str) -> bool:
    return _BULLET.sub("", line, count=1) != line.lstrip()


def _from_json(given: Any) -> Pasted:
    """Prometheus's `score1_description`, grades as keys, or HealthBench's criteria with points."""
    pasted, unused = Pasted(), dict[str, None]()
    levels: list[tuple[str, str]] = []

    def take(key: str, value: Any) -> None:
        grade = re.fullmatch(rf"(?:score|grade|level)?[ _]?({_NUMBER})(?:_description)?", key)
        if grade and isinstance(value, str):
            levels.append((grade[1], value))
        elif key not in ("", "criteria", "criterion", "question", "rubric", "rubrics", "levels"):
            unused[key] = None
        elif isinstance(value, list):
            for item in value:
                take("", item)
        elif isinstance(value, str) and value.strip():
            pasted.questions[" ".join(value.split())] = _expect(value)
        elif isinstance(value, dict):
            fields = {name.strip().lower(): item for name, item in value.items()}
            points, before = fields.pop("points", fields.pop("weight", None)), set(pasted.questions)
            for name, item in fields.items():
                take(name, item)
            for question in set(pasted.questions) - before if points is not None else ():
                _weigh(pasted, question, points)

    take("", given)
    if levels:
        _add_scale(pasted, [(grade,) for grade, _ in levels], [said for _, said in levels])
    pasted.remarks += [f"Not used: {', '.join(unused)}."] if unused else []
    return pasted


def _weigh(pasted: Pasted, question: str, points: object) -> None:
    """Negative points mark what must not happen."""
    if not isinstance(points, int | float) or not math.isfinite(points):
        raise BadInput(f"The points of “{one_line(question, 60)}” are not a number.")
    if points:
        pasted.questions[question] = "no" if points < 0 else "yes"
        pasted.weights[question] = abs(points)
    else:
        del pasted.questions[question]
        pasted.remarks.append(f"Left out, as it is worth no points: {question}")
