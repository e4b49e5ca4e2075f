"""Keeps a DataTable in step with its rows, touching only the cells that changed."""

from rich.text import Text
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from playground.views.marks import plain


def fill_table(table: "DataTable[Text]", headings: list[str], rows: list[list[Text]]) -> None:
    labels = [plain(heading) for heading in headings]
    same_columns = [x.label.plain for x in table.ordered_columns] == [x.plain for x in labels]
    # A DataTable's column grows with its cells, but is slow to shrink with them.
    shrunk = same_columns and any(
        max(cell.cell_len for cell in cells) < column.content_width
        for column, *cells in zip(table.ordered_columns, labels, *rows, strict=True)
    )
    if shrunk or not same_columns or table.row_count != len(rows):
        cursor = table.cursor_coordinate
        table.clear(columns=True)
        table.add_columns(*labels)
        table.add_rows(rows)
        table.move_cursor(row=cursor.row, column=cursor.column)
        return
    for y, row in enumerate(rows):
        for x, (cell, old) in enumerate(zip(row, table.get_row_at(y), strict=True)):
            if cell != old or cell.style != old.style:
                wider = cell.cell_len > table.ordered_columns[x].content_width
                table.update_cell_at(Coordinate(y, x), cell, update_width=wider)
