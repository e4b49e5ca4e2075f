import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground import BadInput
from playground.files.tables import parse_table, read_table
from playground.files.writing import to_csv
from tests.kit import cells_of, write

ROWS = [
    ["id", "answer", "human", "judge"],
    ["a", "Café, “naïve”; yes\nand more", "3", "2.5"],
    ["b", 'He said "no"', "1", "1"],
    ["c", "Short", "2", "3"],
]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def sheet(rows=ROWS, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows(rows)
    return out.getvalue()


def workbook():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["My ratings"], [], ROWS[0], *([*r[:2], *map(float, r[2:])] for r in ROWS[1:])):
        book.active.append(row)
    book.save(out)
    return out.getvalue()


SAVED = {
    "semicolons.csv": sheet(delimiter=";").replace("2.5", "2,5"),
    "tabs.tsv": sheet(delimiter="\t", lineterminator="\n"),
    "bom.csv": sheet().encode("utf-8-sig"),
    "unicode.txt": sheet(delimiter="\t").encode("utf-16"),
    "windows.CSV": sheet().encode("cp1252"),
    "capitals.csv": sheet([[" ID", "Answer", "HUMAN ", "Judge"], *ROWS[1:]]),
    "title.csv": sheet([["Ratings, week 3"], [], ROWS[0], ROWS[1], [""] * 4, *ROWS[2:], []]),
    "hint.csv": "sep=;\n" + sheet(delimiter=";"),
    "from-a-chat.csv": f"```csv\n{sheet()}```\n",
    "list.json": json.dumps(OBJECTS, indent=2),
    "columns.json": json.dumps({key: [row[key] for row in OBJECTS] for key in ROWS[0]}),
    "pandas.json": json.dumps({k: dict(enumerate(row[k] for row in OBJECTS)) for k in ROWS[0]}),
    "wrapped.json": json.dumps({"rows": OBJECTS}),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "book.xlsx": workbook(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_report(cli, name):
    clean = cli(f"calibrate {write('clean.csv', sheet())} --json").json
    assert cli(f"calibrate {write(name, SAVED[name])} --json").json == clean
    assert clean["n"] == 3


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "human,judge\n\npass,fail\npas,fail", "row 4, column human: 'pas'"),
        ("a.csv", "human,judge\n3,2\n2,good", "row 3, column judge"),
        ("a.csv", "human,judge,words\n3,2,many", "row 2, column words"),
        ("a.csv", "id,human,judge\na,3,2\nb,2,2\nTotal,5,4", "row 4, column id: 'Total'"),
        ("a.csv", "id,human,judge\na,3,2\nb,2,2\naverage:,2.5,2", "reads as a summary"),
        ("a.csv", "first,second\nA,C", "row 2, column second"),
        ("a.csv", "answer,human\nYes, it is,pass", "row 2: it has 3 cells"),
        ("a.csv", 'answer,human\n"open,pass\nb,fail', "not closed"),
        ("a.csv", "human,Human\n1,1", "appears twice"),
        ("a.csv", "rating,model\n1,1", "--column"),
        ("a.csv", "human,judge\n", "no rows"),
        ("a.jsonl", '{"human": 1}\n{"human": ', "line 2"),
        ("a.xlsx", "not a workbook", "not an xlsx"),
        ("a.xls", "old", "save it as xlsx"),
    ],
)
def test_a_bad_table_is_refused_by_its_place(cli, name, content, said):
    result = cli(f"calibrate {write(name, content)}")
    assert (result.status, Path("sessions").exists()) == (2, False)
    assert said in result.err


def test_other_names_can_be_mapped(cli):
    write("a.csv", "My Rating,judge,model\npass,x,PASS\nFail,x,Yes")
    assert cli("calibrate a.csv --json --column judge=model --column", "human=my rating").json[
        "exact"
    ] == pytest.approx(0.5)


def test_text_never_becomes_a_formula():
    written = to_csv(["task"], [["=1+1"], [" @x"], ["-2"], [-2.0], ["'-' is fine"]])
    first = [row[0] for row in csv.reader(written.splitlines())]
    assert first == ["\ufefftask", "'=1+1", "' @x", "'-2", "-2", "'-' is fine"]
    again = read_table(Path(write("a.csv", written)), COLUMNS)
    assert again.columns == ("task",)
    assert [cells["task"] for cells in cells_of(again)] == [
        "=1+1",
        " @x",
        "-2",
        "-2",
        "'-' is fine",
    ]


def test_a_merged_cell_speaks_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (["Title"], ["answer", "task"], ["a", "One"], ["b"], [], ["c"], ["d", "Two"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B5")
    book.save("a.xlsx")
    tasks = [cells["task"] for cells in cells_of(read_table(Path("a.xlsx"), COLUMNS))]
    assert tasks == ["One", "One", "", "Two"]


def test_a_markdown_tables_rule_is_no_row():
    table = parse_table("| task | answer |\n|---|:-:|\n| A | b |\n", "pasted", COLUMNS)
    assert [cells["task"].strip() for cells in cells_of(table)] == ["A"]
    assert len(parse_table("task,answer\n---,\nA,b", "pasted", COLUMNS).rows) == 2


HEADER = ("task", "answer")
COLUMNS = frozenset(HEADER)
CELLS = st.text(',;\t|"\n aé', min_size=1, max_size=8).filter(lambda cell: cell == cell.strip())


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    table = parse_table(sheet([HEADER, *rows], delimiter=separator), "a.csv", COLUMNS)
    assert [tuple(cells.values()) for cells in cells_of(table)] == rows


@given(st.lists(st.sampled_from(["task", *',;"\n{}[]:']) | st.text(max_size=3)).map("".join))
def test_any_text_is_a_table_or_a_message(text):
    try:
        assert parse_table(text, "pasted", COLUMNS).rows
    except BadInput as error:
        assert str(error).startswith("pasted")


def test_unknown_headings_are_taken_and_not_the_title_above_them():
    assert parse_table("Quiz marks;\nWho;Mark\nWhy?;1", "a.csv", COLUMNS).columns == ("who", "mark")
    assert parse_table("Who\nWhy?\nHello, world", "a.csv", COLUMNS).columns == ("who",)


@pytest.mark.parametrize(
    "rows",
    [
        "id,answer,human,judge\nmax,max(a),3,3\nsum,sum(a),3,2",
        "id,human,judge\nsum,3,2\nmax,1,1",
        "id,human,judge\nmax,pass,pass\nmean,fail,pass",
    ],
)
def test_a_row_that_is_only_named_like_a_summary_is_a_row(cli, rows):
    assert cli("calibrate --json", write("a.csv", rows)).json["n"] == 2
