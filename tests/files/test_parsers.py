"""Whatever can be written in a format that we parse is read as it was meant."""

import itertools
import json
from pathlib import Path

import openpyxl
from hypothesis import given
from hypothesis import strategies as st

from playground import BadInput
from playground.cases.case import Case
from playground.cases.reading import typed_table
from playground.files.objects import parse_yaml
from playground.files.tables import parse_table, read_table
from playground.files.writing import to_csv
from playground.models.config import Config
from playground.models.providers import canonical
from playground.rubric.rubric import parse_rubric
from playground.sets.rows import entries_in
from playground.templates import render
from tests.kit import RUBRIC, cells_of, write

HEADER = ("task", "answer")
COLUMNS = frozenset(HEADER)


def rows_of(alphabet):
    cells = st.text(alphabet, min_size=1, max_size=6).filter(lambda cell: cell == cell.strip())
    return st.lists(st.tuples(cells, cells), min_size=1, max_size=12)


def cells_in(table):
    return [(cells["task"], cells["answer"]) for cells in cells_of(table)]


@given(rows_of('{}[]",:\\\n\u2028 aé1'), st.sampled_from([None, 2]))
def test_every_layout_of_json_gives_the_same_rows(rows, indent):
    objects = [dict(zip(HEADER, row, strict=True)) for row in rows]
    lists = {column: [each[column] for each in objects] for column in HEADER}
    indexed = {column: dict(enumerate(cells)) for column, cells in lists.items()}
    layouts = objects, {"rows": objects}, lists, indexed
    texts = [json.dumps(layout, indent=indent, ensure_ascii=False) for layout in layouts]
    for text in (*texts, "\n".join(json.dumps(each, ensure_ascii=False) for each in objects)):
        assert cells_in(parse_table(text, "a.json", COLUMNS)) == rows


@given(rows_of("ab"), st.integers(0, 3))
def test_merging_equal_cells_downwards_changes_no_row(rows, above):
    rows = [(task, f"{answer}{n}") for n, (task, answer) in enumerate(sorted(rows))]
    book, top = openpyxl.Workbook(), above + 2
    for row in (*[["A title"]] * above, HEADER, *rows):
        book.active.append(row)
    for _, equal in itertools.groupby(task for task, _ in rows):
        end = top + len(list(equal))
        book.active.merge_cells(f"A{top}:A{end - 1}")
        top = end
    book.save("a.xlsx")
    assert cells_in(read_table(Path("a.xlsx"), COLUMNS)) == rows


@given(rows_of(",;-: aé"), st.sampled_from(["---", ":--", ":-:", " --- "]), st.booleans())
def test_a_markdown_table_gives_its_rows(rows, rule, fenced):
    lines = ["| task | answer |", f"|{rule}|{rule}|", *(f"| {a} | {b} |" for a, b in rows)]
    table = parse_table("\n".join(["```"] * fenced + lines + ["```"] * fenced), "pasted", COLUMNS)
    assert [(task.strip(), answer.strip()) for task, answer in cells_in(table)] == rows


@given(rows_of("=+-@'\",;\n a"))
def test_our_own_csv_is_read_back_without_its_guards(rows):
    path = Path(write("a.csv", to_csv(HEADER, rows)))
    assert cells_in(read_table(path, COLUMNS)) == rows


RATINGS = st.sampled_from(["Pass", "no", "supported", *"015.,-/ "]) | st.text(max_size=2)


@given(st.lists(st.lists(RATINGS, max_size=3).map("".join), min_size=1, max_size=3))
def test_any_cell_is_a_rating_or_a_message_that_names_its_row(cells):
    text = json.dumps([{"answer": "A", "human": cell} for cell in cells])
    table = typed_table(text, "a.json", ("answer", "human"))
    try:
        rows = [each.labels for each in entries_in(table, parse_rubric(RUBRIC))]
    except BadInput as error:
        assert str(error).startswith("a.json, row ")
    else:
        assert [not labels for labels in rows] == [not cell.strip() for cell in cells]
        assert all(x.about == "grade" or x.value in (0, 1) for labels in rows for x in labels)


NAMES = st.sampled_from(["local", "OpenAI", "anthropic", "claude-", ".gguf", *":/ aB"])


@given(st.lists(NAMES, max_size=6).map("".join))
def test_a_models_name_has_one_spelling_or_gets_a_message(name):
    try:
        spelled = canonical(name, Config())
    except BadInput as error:
        assert str(error).startswith("'")
    else:
        assert canonical(spelled, Config()) == spelled


BRACES = st.lists(st.sampled_from(["{{task}}", "{{context}}", r"\1", *"{}\\ a"])).map("".join)


@given(BRACES, BRACES)
def test_what_fills_a_prompt_is_never_read_as_a_place(text, context):
    filled = render("{{task}} | {{ Context }}", Case(task=text, context=context).variables)
    assert filled == f"{text} | {context}"


def test_a_question_mark_may_end_a_text_in_yamls_braces():
    assert parse_yaml("vars: {q: Where is it?, n: 1}", "a") == {
        "vars": {"q": "Where is it?", "n": 1}
    }
