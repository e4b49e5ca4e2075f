"""Reads a table's ratings, in the words and numbers that people use."""

import contextlib
import itertools
import re
from dataclasses import dataclass, replace
from typing import Literal

from playground.cases.case import Case
from playground.cases.columns import RATINGS, Columns
from playground.cases.reading import CaseReader
from playground.errors import BadInput, nearest, note
from playground.files.table import Table, TableRow
from playground.rubric.checks.base import format_named
from playground.rubric.rubric import Rubric
from playground.session.records import Row
from playground.text import column_name, countable_words, one_line, uncounted

_YES = """
pass passed yes y true supported up thumbs_up thumbsup +1 good correct right ok okay positive like
liked helpful accept accepted approve approved success valid met 👍 ✓ ✔ ✅
oui vrai bon ja wahr gut richtig sí si verdadero bueno correcto sim certo vero
да верно 是 对 好 はい
"""
_NO = """
fail failed no n false unsupported down thumbs_down thumbsdown -1 bad incorrect wrong negative
dislike disliked unhelpful not_helpful not_ok reject rejected failure invalid missed not_met
👎 ✗ ✘ ❌ non faux mauvais nein falsch schlecht falso malo incorrecto não nao errado nee
нет неверно 否 错 差 いいえ
"""
WORDS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)
SCORE_CUT = 0.5  # a recorded judge's score from 0 to 1 is a pass from here
_SLOT = re.compile(
    r"(?:(?:model|answer|response|output|option|assistant)_?)?(a|b|1|2)(?:\.0)?|(left|right|first|second)"
)
_TIE = re.compile(r"tie.*|draw|equal|same|both.*|neither|=")
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|average|mean):?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,6}([.,]\d+)?(e[+-]?\d{1,2})?", re.IGNORECASE)
_ANSWERS = ("answer", "answer_a", "answer_b")


@dataclass(frozen=True)
class RatedRow:
    row: Row
    case: Case
    answers: list[str]  # none, one, or a pair


def _word(text: str) -> str:
    """Without letter case, a closing mark, or an emoji's skin tone."""
    word = re.sub("[\ufe0f\U0001f3fb-\U0001f3ff]", "", text).strip(":.! ").lower()
    return re.sub(r"(?<=\w)[\s-]+", "_", word)


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def rating_columns(columns: Columns) -> list[str]:
    """The columns and nested fields that hold nothing but passes and fails."""
    cells = {
        path: set(map(_word, texts)) - {""} for path, texts in columns.values_by_path().items()
    }
    return [column for column, found in cells.items() if found and found <= {*WORDS, "0", "1"}]


def rated_rows(columns: Columns, rubric: Rubric) -> list[RatedRow]:
    reader = CaseReader(columns, RATINGS, rubric.columns)
    table, headings = reader.table, set(reader.table.columns)
    pairs = bool(headings & {"answer_a", "answer_b", "first", "second"})
    for both in ({"answer_a", "answer_b"}, {"first", "second"}):
        if len(both & headings) == 1:
            raise BadInput(
                f"{table.name} has the column {min(both & headings)}, but not "
                f"{min(both - headings)}."
            )
    if pairs and headings & {"answer", "judge"}:
        raise BadInput(f"{table.name} mixes pairs and single answers: put them in two files.")
    cells = _Cells(table, rubric, pairs)
    reader.used |= {*cells.criteria, *cells.unknown, "verdict_in_view"}
    found = []
    for row in table.rows:
        case, reply = reader.read(row, reply_is="answer")
        answers = [row.cells[column] for column in _ANSWERS if column in headings]
        if reply is not None and not pairs:
            answers = [reply]
        with contextlib.suppress(BadInput):  # here, a column of this name may mean anything
            case = replace(case, format=format_named(row.text("format")))
        if answers and (script := uncounted(answers[0])[0]):
            reader.remark(
                row, f"words in {script} cannot be counted, so the figures on length leave it out"
            )
        found.append(RatedRow(cells.read(row, answers), case, answers))
    reader.finish(each.case for each in found)
    return found


class _Cells:
    """Works out from a whole table what kind its ratings are, and then reads each row's."""

    def __init__(self, table: Table, rubric: Rubric, pairs: bool) -> None:
        self.table, self.pairs = table, pairs
        human, judge = ([row.text(column) for row in table.rows] for column in ("human", "judge"))
        self.grounded = any(text.lower().endswith("supported") for text in human + judge)
        self._refuse_summaries()
        ours, theirs = (
            [n for text in side if (n := _number(text)) is not None] for side in (human, judge)
        )
        self.scores = (
            set(ours) <= {0, 1}
            and any(human)
            and any(0 < n < 1 for n in theirs)
            and all(0 <= n <= 1 for n in theirs)
        )
        numbers = set(ours + theirs)
        in_words = sum(_word(text) in WORDS and _number(text) is None for text in human + judge)
        plain = numbers <= {0, 1} or (numbers <= {-1, 1} and not theirs)
        on_scale = bool(rubric.scale) and numbers <= set(rubric.scale)
        self.graded = (
            not (pairs or self.scores) and len(ours + theirs) > in_words and (on_scale or not plain)
        )
        if self.scores:
            note(
                f"{table.name}: the judge's scores run from 0 to 1, and {SCORE_CUT} or more is "
                "read as a pass."
            )
        ids = {f"human.{column_name(id)}" for id in rubric.criterion_ids}
        self.criteria = [column for column in table.columns if column in ids]
        self.unknown = [c for c in table.columns if c.startswith("human.") and c not in ids]
        for column in self.unknown:
            advice = nearest(column, ids) if ids else "Give a --rubric that has it."
            note(
                f"{table.name}: {column} is not used, since the rubric has no criterion with that "
                f"id. {advice}"
            )

    def _refuse_summaries(self) -> None:
        """A last row named Total or Mean, with no text, and a rating that sums up the others."""
        rows = list(self.table.rows)
        last = []
        while rows and _SUMMARY.fullmatch(rows[-1].text("id")):
            last.append(rows.pop())
        for row, column in itertools.product(last, ("human", "judge")):
            others = [n for each in rows if (n := _number(each.text(column))) is not None]
            number = _number(row.text(column))
            if number is None or not others or any(map(row.text, ("task", "messages", *_ANSWERS))):
                continue
            if number not in others or any(
                abs(number - n) < 0.01 for n in (sum(others), sum(others) / len(others))
            ):
                raise self.table.refusal(
                    row, "id", f"'{row.text('id')}' reads as a summary. Remove or rename the row."
                )

    def read(self, row: TableRow, answers: list[str]) -> Row:
        read = Row(
            collection=0,
            name=row.text("id") or f"row {row.number}",
            kind="pair",
            criterion=row.text("criterion"),
            recorded="judge" in row.cells or "first" in row.cells,
            note=row.text("note"),
            rater=row.text("rater"),
            group="" if answers else row.text("group"),
        )
        if self.pairs:
            human, first, second = (self._slot(row, c) for c in ("human", "first", "second"))
            return replace(read, human=human, first=first, second=second)
        given = {column: self._rating(row, column, False) for column in self.criteria}
        read = replace(
            read,
            kind="grade" if self.graded else self._kind(row),
            human=self._rating(row, "human", self.graded),
            judge=self._rating(row, "judge", self.graded),
            words=self._words(row, answers),
            ratings={c.removeprefix("human."): float(v) for c, v in given.items() if v is not None},
        )
        if read.ratings and not read.by_rubric:
            raise self.table.refusal(
                row, "criterion", "a row with human.ID ratings cannot have a question of its own."
            )
        return read

    def _refusal(self, row: TableRow, column: str, wanted: str) -> BadInput:
        return self.table.refusal(
            row, column, f"'{one_line(row.text(column), 40)}' is not {wanted}"
        )

    def _kind(self, row: TableRow) -> Literal["pass", "criterion", "claims"]:
        """What the row's yes or no is about. If the row does not say, the table decides."""
        said = f"{row.text('human')} {row.text('judge')}".lower()
        if "supported" in said:
            return "claims"
        if row.text("criterion"):
            return "criterion"
        return "claims" if self.grounded and "pass" not in said and "fail" not in said else "pass"

    def _rating(self, row: TableRow, column: str, graded: bool) -> float | None:
        if not (text := row.text(column)):
            return None
        number = _number(text)
        if graded and number is None:
            raise self._refusal(row, column, "a number, and the other ratings are grades.")
        if graded or number in (0, 1):
            return number
        if self.scores and column == "judge" and number is not None:
            return int(number >= SCORE_CUT)
        if (word := _word(text)) in WORDS:
            return WORDS[word]
        if number is None and any(map(str.isdigit, text)):
            raise self._refusal(row, column, "a rating. Write a grade as its number alone.")
        usual = ["pass", "fail", "yes", "no", "up", "down", "good", "bad", "correct", "incorrect"]
        raise self._refusal(row, column, f"a pass or a fail. {nearest(word, usual)}")

    def _slot(self, row: TableRow, column: str) -> int | None:
        word = _word(row.text(column))
        if not word or (column == "human" and _TIE.fullmatch(word)):
            return None
        if not (slot := _SLOT.fullmatch(word)):
            raise self._refusal(row, column, "A or B, or 1 or 2.")
        return int((slot[1] or slot[2]) in ("b", "2", "right", "second"))

    def _words(self, row: TableRow, answers: list[str]) -> int | None:
        if not (text := row.text("words")):
            return countable_words(answers[0]) if answers else None
        number = _number(text)
        if number is None or number % 1 or number < 0 or re.search(r"[.,]000$", text):
            raise self._refusal(row, "words", "a whole number.")
        return int(number)
