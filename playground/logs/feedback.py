"""Feedback on traces, and which of it becomes a person's rating and a recorded judge's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from playground.cases.ratings import pass_or_fail
from playground.errors import note
from playground.logs.fields import number, present
from playground.logs.format import Json
from playground.text import column_name, one_line

Source = Literal["human", "judge", "unknown"]
_A_PERSONS = re.compile(
    r"(user|human|customer)(.?(score|feedback|rating|vote|label|thumbs?))?|thumbs?(.?up)?(.?down)?",
    re.IGNORECASE,
)
_A_FAULT = re.compile(r"toxic|hallucinat|harmful|unsafe|frustrat|\bbias|\bpii", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, slots=True)
class Feedback:
    trace: str = ""
    span: str = ""  # for feedback that names only a span
    name: str
    value: Any
    source: Source = "unknown"
    note: str = ""
    rater: str = ""
    summary: bool = False  # a mean, which counts only where the records behind it are missing

    @property
    def column(self) -> Source:
        """A score that looks for a fault is no rating, since its 1 would be read as a pass."""
        if _A_FAULT.search(self.name) or not _is_rating(self.value):
            return "unknown"
        if self.source == "unknown" and _A_PERSONS.fullmatch(self.name):
            return "human"
        return self.source


def _is_rating(value: Any) -> bool:
    return number(value) is not None or pass_or_fail(str(value)) is not None


def label_or_score(label: Any, score: Any) -> Any:
    """The label if it says pass or fail, and otherwise the score, if there is one."""
    return label if pass_or_fail(str(label)) is not None or not present(score) else score


def chosen_names(feedback: Iterable[Feedback]) -> dict[Source, str]:
    """The score that is read as `human`, and as `judge`. Each is the same for all of the traces."""
    counts = Counter((each.column, each.name) for each in feedback if present(each.value))
    chosen: dict[Source, str] = {}
    for column in ("human", "judge"):
        if names := [name for (its, name), _ in counts.most_common() if its == column]:
            chosen[column] = chosen["human"] if chosen.get("human") in names else names[0]
        if names[1:]:
            other = next(name for name in names if name != chosen[column])
            note(
                f"The score '{one_line(chosen[column], 40)}' is read as {column}. For another, "
                f"give --column {column}={one_line(_own_column(column, other), 60)}."
            )
    return chosen


def _own_column(source: Source, name: str) -> str:
    return column_name(f"{'score' if source == 'unknown' else source}_{name}")


def feedback_columns(feedback: Sequence[Feedback], chosen: dict[Source, str]) -> Json:
    scores: dict[tuple[Source, str], list[Feedback]] = {}
    recorded = {each.name for each in feedback if not each.summary}
    for each in feedback:
        if present(each.value) and not (each.summary and each.name in recorded):
            scores.setdefault((each.column, each.name), []).append(each)
    columns: Json = {}
    for (source, name), given in scores.items():
        column = source if chosen.get(source) == name else _own_column(source, name)
        columns[column] = _agreed([each.value for each in given])
        if column == "human":
            columns["note"] = "\n".join(dict.fromkeys(each.note for each in given if each.note))
            columns["rater"] = ", ".join(sorted({each.rater for each in given} - {""}))
    return columns


def _agreed(values: list[Any]) -> Any:
    """The value that most raters gave. After a tie there is none."""
    plain = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    (top, most), *rest = Counter(map(str, plain)).most_common(2)
    return None if rest and rest[0][1] == most else next(v for v in plain if str(v) == top)
