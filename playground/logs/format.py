"""What a reader of logs is: it recognises its format, and gives rows in our own columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
Wanted = Callable[[str], bool]  # by a case's id: False if no sample can hold it


@dataclass
class Reading:
    """One set of files, while it is read."""

    wanted: Wanted = lambda _: True
    left_out: Counter[str] = field(default_factory=Counter)  # by why, as in "had no model call"


@dataclass(frozen=True)
class Format:
    """A record is a line of JSON Lines, a row of a table, an item of a list, or a whole object."""

    noun: str  # as in "212 Langfuse traces", in the singular
    recognises: Callable[[Json], bool]  # by one of the first records
    rows: Callable[[Iterable[Json], Reading], Iterator[Json]]
    in_task: tuple[str, ...] = ()  # columns that are now in the task, and stay for templates
    added: tuple[str, ...] = ()  # columns that we work out, and that nothing needs to read


def without(record: Json, *keys: str) -> Json:
    return {key: value for key, value in record.items() if key not in keys}
