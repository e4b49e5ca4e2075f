"""Makes one table of the files that belong together, and says how they were read."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from playground import limits
from playground.cases.columns import USUAL_NAMES, Columns
from playground.errors import BadInput, note
from playground.files.objects import table_of_objects
from playground.files.table import Table
from playground.logs.format import Format, Json, Reading, without
from playground.logs.formats import JOINED
from playground.logs.recognising import Log, Numbered
from playground.logs.sample import Sample
from playground.templates import cell_text
from playground.text import column_name

Rows = list[tuple[int, Json]]
_FEW = 20  # values of one column, and characters of one rating
_MOST_COLUMNS = 200


@dataclass
class Part:
    """The files of one set that are in one format."""

    logs: list[Log]
    position: int = 0  # among the parts of one sample
    reading: Reading = field(default_factory=Reading)
    values: dict[str, set[str]] = field(
        default_factory=dict
    )  # which a sample has passed, by column

    def notice_values(self, row: Json) -> None:
        """A sample's ratings may all be 1, where those of the whole file run from 1 to 5."""
        for name, value in row.items():
            if name in self.values or len(self.values) < _MOST_COLUMNS:
                seen = self.values.setdefault(name, set())
                plain = len(seen) < _FEW and isinstance(value, str | int | float)
                if plain and len(text := cell_text(value).strip()) <= _FEW:
                    seen.add(text)

    @property
    def format(self) -> Format | None:
        return self.logs[0].format

    def rows(self, limit: limits.Limit) -> Numbered:
        if sum(log.file.size for log in self.logs) > limit.size:
            raise limit.refusal(" with ".join(str(log.file.path) for log in self.logs[:3]))
        records = itertools.chain.from_iterable(log.records(limit) for log in self.logs)
        if not self.format:
            yield from records
        elif self.format in JOINED:
            yield from enumerate(self.format.rows((r for _, r in records), self.reading), 1)
        else:
            for number, record in records:
                if record.get("rater") or self.reading.wanted(f"{self.position} {number}"):
                    yield from ((number, row) for row in self.format.rows([record], self.reading))

    def all_rows(self) -> Rows:
        limit = limits.LOG if self.format else limits.TABLE
        return list(itertools.islice(self.rows(limit), limits.ROWS + 1))


def sampled_rows(parts: Sequence[Part], size: int, seed: int) -> list[Rows]:
    """Each part's share of one sample. Only what may be in it is held."""
    sample: Sample[tuple[int, int, Json]] = Sample(size, seed)
    for n, part in enumerate(parts):
        part.position = n
        for id, number, row in _drawn(part, size, seed):
            sample.add(id, (n, number, row))
    kept: list[Rows] = [[] for _ in parts]
    for n, number, row in sorted(sample.items(), key=lambda item: item[:2]):
        kept[n].append((number, row))
    return kept


def _drawn(part: Part, size: int, seed: int) -> list[tuple[str, int, Json]]:
    """Some records hold no case, so more are read than are kept, and more again if need be."""
    pool, most = 2 * size + 50, 20 * size + 2000
    while True:
        candidates: Sample[None] = Sample(pool, seed)
        drawn: Sample[tuple[str, int, Json]] = Sample(size, seed)
        part.reading = Reading(candidates.wanted)
        for number, row in part.rows(limits.SAMPLED):
            part.notice_values(row)
            id = row.get("id") if part.format in JOINED else None
            if row.get("rater"):  # an answer is drawn with all of its raters' rows
                rest = without(row, "id", "rater", "human", "note", *USUAL_NAMES["note"])
                id = json.dumps({k: v for k, v in rest.items() if not k.startswith("human.")})
            key = str(id or f"{part.position} {number}")
            drawn.add(key, (key, number, row))
        if len(drawn) == size or not candidates.is_partial or pool == most:
            return drawn.items()
        pool = min(most, 3 * pool * size // len(drawn)) if drawn else most


def columns_of(name: str, parts: Sequence[tuple[Part, Rows]], sampled: bool) -> Columns | None:
    """None where a sample has drawn no row of this set."""
    listed = [row for _, rows in parts for row in rows]
    summary = "; ".join(_summary(parts))
    if not listed:
        if sampled and not any(part.reading.left_out for part, _ in parts):
            return None
        raise BadInput(f"{name} has no case: {summary}." if summary else f"{name} has no rows.")
    if len(listed) > limits.ROWS:
        raise BadInput(f"{name} is over the limit of {limits.ROWS:,} rows. {limits.TAKE_A_SAMPLE}")
    if summary:
        note(f"{name}: {'a sample of ' * sampled}{summary}.")
    if taskless := sum(_has_no_task(r) for part, rows in parts if part.format for _, r in rows):
        note(
            f"{name}: no task is logged for {taskless:,} of the answers, so the critic sees them "
            "alone. For a batch's results, also name the file of its requests."
        )
    if parts[1:]:
        listed = list(enumerate(_in_the_same_columns(name, parts), 1))
    in_task = (key for part, _ in parts if part.format for key in part.format.in_task)
    columns = Columns(table_of_objects(listed, name), read_as=dict.fromkeys(in_task, "task"))
    for part, _ in parts:
        columns.added.update(part.format.added if part.format else ())
        for key, values in part.values.items():
            columns.passed_over.setdefault(column_name(key), set()).update(values)
    return columns


def _has_no_task(row: Json) -> bool:
    turns = row.get("messages")
    if row.get("task") or not (isinstance(turns, list) and turns):
        return False
    return all(isinstance(t, dict) and t.get("role") in ("assistant", "model") for t in turns)


def _in_the_same_columns(name: str, parts: Sequence[tuple[Part, Rows]]) -> Iterator[Json]:
    """One file's `question` is another's `task`."""
    tables: list[Table] = [table_of_objects(rows, name) for _, rows in parts if rows]
    differ = len({frozenset(table.columns) for table in tables}) > 1
    for columns in map(Columns, tables):
        if differ:
            columns.apply_usual_names(("task", "messages", "answer"))
        for row in columns.table.rows:
            yield without(row.cells | row.values, *columns.read_as)


def _summary(parts: Sequence[tuple[Part, Rows]]) -> Iterator[str]:
    """As in: 212 Langfuse traces, 40 with a person's rating; 3 had no model call."""
    for format in dict.fromkeys(part.format for part, _ in parts):
        if not (format or parts[1:]):
            continue
        same = [(part, rows) for part, rows in parts if part.format is format]
        found = [row for _, rows in same for _, row in rows]
        left_out = Reading().left_out
        for part, _ in same:
            left_out.update(part.reading.left_out)
        # Several people's ratings of one trace are several rows.
        cases = {str(r.get("id", n)) if r.get("rater") else n: r for n, r in enumerate(found)}
        rated = sum(row.get("human") not in (None, "") for row in cases.values())
        noun = (format.noun if format else "row") + "s" * (len(cases) != 1)
        yield f"{len(cases):,} {noun}" + f", {rated:,} with a person's rating" * bool(rated)
        yield from (f"{count:,} {why}" for why, count in left_out.items() if count)
