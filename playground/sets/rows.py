"""Reads a table's answers, and their ratings in the words and numbers that people use."""

import itertools
import re
from dataclasses import dataclass, replace
from typing import Literal

from playground.cases.case import Case
from playground.cases.columns import RATINGS, Columns
from playground.cases.messages import Reply
from playground.cases.ratings import WORDS, rating_text
from playground.cases.reading import CaseReader, with_defaults
from playground.errors import BadInput, nearest, note
from playground.files.table import TableRow
from playground.rubric.checks.base import format_named
from playground.rubric.points import CLAIMS, GRADE, PASS, PICK, QUESTION, Point
from playground.rubric.rubric import Rubric
from playground.session.records import TABLE_JUDGE, Answer, Label, Opinion, PointCritique
from playground.text import column_name, one_line, uncounted

SCORE_CUT = 0.5  # a recorded judge's score from 0 to 1 is a pass from here
_SLOT = re.compile(
    r"(?:(?:model|answer|response|output|option|assistant)_?)?(a|b|1|2)(?:\.0)?|(left|right|first|second)"
)
_TIE = re.compile(r"tie.*|draw|equal|same|both.*|neither|=")
_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|average|mean):?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,6}([.,]\d+)?(e[+-]?\d{1,2})?", re.IGNORECASE)
_FLAGS = {"true", "false", "yes", "no", "y", "n", "ok", "success", "failure", "valid", "-1"}
_RATING = re.compile(
    r"human|rat(ing|ed)|stars?\b|thumb|vote|feedback|label|verdict|grade|score|review|annotat|"
    r"helpful|correct|good|pass|like|approv|accept|satisf|csat|useful|\bok\b"
)
_NO_RATING = re.compile(r"status|cache|retr[yi]|error|count|judge.|llm|auto|model|(\b|_)(id|n)$")
_SLOTS: tuple[Literal["A", "B"], ...] = ("A", "B")
_ANSWERS = ("answer", "answer_a", "answer_b")


@dataclass(frozen=True)
class Entry:
    """A case with all that came with it. Its records name nothing until a session takes them."""

    case: Case
    answers: tuple[Answer, ...] = ()  # none, one, or a pair
    labels: tuple[Label, ...] = ()  # on the first answer
    recorded: tuple[PointCritique, ...] = ()  # by the table's judge: one for each answer, or none


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def rating_columns(columns: Columns) -> list[str]:
    """The columns and nested fields that are likely to hold people's ratings.

    Any flag or count can hold true, 1 or 5, so those need a name such as `helpful` or `stars`.
    """
    likely = []
    for path, texts in columns.values_by_path().items():
        if not (found := set(map(rating_text, texts)) - {""}) or _NO_RATING.search(path):
            continue
        named = _RATING.search(path) and all(
            t in WORDS or re.fullmatch(r"(\d|10)(\.0)?", t) for t in found
        )
        if named or found <= set(WORDS) - _FLAGS:
            likely.append(path)
    return likely


def entries_in(columns: Columns, rubric: Rubric, **defaults: str | None) -> list[Entry]:
    """`defaults` fill a case's empty `context` or `format`."""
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
    cells = _Cells(columns, rubric, pairs)
    reader.used |= {*cells.criteria, *cells.unknown, "verdict_in_view"}
    found = []
    for row in table.rows:
        case = reader.read(row)
        try:
            case = replace(case, format=format_named(row.text("format")))
        except BadInput as error:  # unless a check reads it, such a column may mean anything
            if any(check.type == "format" for check in rubric.checks):
                raise table.refusal(row, "format", str(error)) from None
        if pairs:
            replies = [row.cells.get(column) for column in ("answer_a", "answer_b")]
            answers = [
                Answer(case=0, text=text or "", origin="log", slot=slot, has_text=text is not None)
                for slot, text in zip(_SLOTS, replies, strict=True)
            ]
        else:
            case, reply = reader.split_off_answer(row, case)
            answers = [logged_answer(reply, cells.words(row))]
            if script := uncounted(answers[0].text)[0]:
                reader.remark(
                    row,
                    f"words in {script} cannot be counted, so the figures on length leave it out",
                )
        found.append(cells.read(row, with_defaults(case, row, defaults), answers))
    reader.finish(each.case for each in found)
    return found


def logged_answer(reply: Reply | None, words: int | None = None) -> Answer:
    given = vars(reply or Reply(""))
    return Answer(case=0, origin="log", has_text=reply is not None, words=words, **given)


def _recorded(about: Point, value: float | None) -> PointCritique:
    words = {PICK: "ab", GRADE: ""}.get(about, ("no", "yes"))
    said = "" if value is None else words[int(value)] if words else str(float(value))
    opinions = (Opinion(about=about, value=said),) if said else ()
    return PointCritique(answer=0, rubric=0, critic=TABLE_JUDGE, about=about, opinions=opinions)


class _Cells:
    """Works out from a whole table what kind its ratings are, and then reads each row's."""

    def __init__(self, columns: Columns, rubric: Rubric, pairs: bool) -> None:
        table = columns.table
        self.table, self.rubric, self.pairs = table, rubric, pairs
        human, judge = map(columns.before_sampling, ("human", "judge"))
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
        in_words = sum(
            rating_text(text) in WORDS and _number(text) is None for text in human + judge
        )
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
        ids = {f"human.{column_name(id)}": about for id, about in rubric.criterion_ids.items()}
        self.criteria = {column: about for column, about in ids.items() if column in table.columns}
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

    def read(self, row: TableRow, case: Case, answers: list[Answer]) -> Entry:
        about = PICK if self.pairs else GRADE if self.graded else self._point(row)
        if about == PICK:
            human, *judged = (self._slot(row, c) for c in ("human", "first", "second"))
        else:
            human, *judged = (self._rating(row, c, self.graded) for c in ("human", "judge"))
        values = {
            point: float(yes == (self.rubric.questions[point].expect == "yes"))
            for column, point in self.criteria.items()
            if about != PICK and (yes := self._rating(row, column, False)) is not None
        }
        if values and about not in (PASS, GRADE):
            raise self.table.refusal(
                row, "criterion", "a row with human.ID ratings cannot have a question of its own."
            )
        rater, note, question = map(row.text, ("rater", "note", "criterion"))
        given = {about: human} if human is not None or (not values and (rater or note)) else {}
        labels = (
            Label(
                answer=0,
                rubric=0,
                about=point,
                value=value,
                note=note,
                rater=rater,
                blind=True,
                imported=True,
            )
            for point, value in {**values, **given}.items()
        )
        if about == QUESTION:
            case = replace(case, question=question)
        elif about == CLAIMS:
            case = replace(case, own_rubric=f"grounded = true\n{case.own_rubric}")
        elif about == PICK and question:
            case = replace(case, columns=case.columns | {"criterion": question})
        has_judge = "judge" in row.cells or "first" in row.cells
        recorded = tuple(_recorded(about, value) for value in judged if has_judge)
        return Entry(case, tuple(answers), tuple(labels), recorded)

    def _refusal(self, row: TableRow, column: str, wanted: str) -> BadInput:
        return self.table.refusal(
            row, column, f"'{one_line(row.text(column), 40)}' is not {wanted}"
        )

    def _point(self, row: TableRow) -> Point:
        """What the row's yes or no is about. If the row does not say, the table decides."""
        said = f"{row.text('human')} {row.text('judge')}".lower()
        if "supported" in said:
            return CLAIMS
        if row.text("criterion"):
            return QUESTION
        return CLAIMS if self.grounded and "pass" not in said and "fail" not in said else PASS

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
        if (word := rating_text(text)) in WORDS:
            return WORDS[word]
        if number is None and any(map(str.isdigit, text)):
            raise self._refusal(row, column, "a rating. Write a grade as its number alone.")
        usual = ["pass", "fail", "yes", "no", "up", "down", "good", "bad", "correct", "incorrect"]
        raise self._refusal(row, column, f"a pass or a fail. {nearest(word, usual)}")

    def _slot(self, row: TableRow, column: str) -> float | None:
        word = rating_text(row.text(column))
        if not word or (column == "human" and _TIE.fullmatch(word)):
            return None
        if not (slot := _SLOT.fullmatch(word)):
            raise self._refusal(row, column, "A or B, or 1 or 2.")
        return int((slot[1] or slot[2]) in ("b", "2", "right", "second"))

    def words(self, row: TableRow) -> int | None:
        if not (text := row.text("words")):
            return None
        number = _number(text)
        if number is None or number % 1 or number < 0 or re.search(r"[.,]000$", text):
            raise self._refusal(row, "words", "a whole number.")
        return int(number)
