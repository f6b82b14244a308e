"""Spreadsheets."""

import pytest
import xlsxwriter
from support import run_spec

from slang.core.notes import collecting
from slang.data.read import read_table
from slang.data.table import Table
from slang.data.write import write_table

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "t.xlsx")


def add(book, rows, name=None, top=0, left=0):
    sheet = book.add_worksheet(name)
    for index, row in enumerate(rows):
        sheet.write_row(top + index, left, row)
    return sheet


def read(book, **options):
    book.close()
    with collecting() as notes:
        table = read_table(book.filename, **options)
    return {name: column.tolist() for name, column in table.columns.items()}, " ".join(map(str, notes))


def test_the_first_visible_sheet_with_cells_is_read(book):
    hidden, empty = add(book, [["x"], [1]], "Lookup"), add(book, [])
    add(book, [["x"], [2]], "Data")
    empty.activate()
    hidden.hide()
    cells, notes = read(book)
    assert cells == {"x": [2]} and 'sheet="Data"' in notes
    assert read_table(book.filename, sheet=1).rows() == [{"x": 1}]


def test_errors_are_missing_and_keep_their_rows(book):
    sheet = add(book, [["x", "g"], [1, "a"], [], [], [3, "b"]])
    sheet.write_formula("A3", "=1/0", value="#DIV/0!")
    sheet.write_formula("B3", "=Z9", value="#REF!")
    cells, notes = read(book)
    assert cells == {"x": [1, None, 3], "g": ["a", None, "b"]}
    assert "`#DIV/0!` as missing in `x`" in notes and "`#REF!` as missing in `g`" in notes


@pytest.mark.parametrize("stored", ["", 0])
def test_formulas_that_were_never_worked_out_are_missing(book, stored):
    add(book, [])
    sheet = add(book, [["x", "y"], [1], [2, 5]], top=1, left=26)
    for cell in ("AB3", "AA5", "AB5"):
        sheet.write_formula(cell, "=AA3*2", value=stored)
    cells, notes = read(book)
    assert cells == {"x": [1, 2, None], "y": [None, 5, None]} and "formulas that have no value" in notes


def test_formulas_with_values_are_read(book):
    sheet = add(book, [["x", "y"], [0], [2]])
    sheet.write_formula("B2", "=A2*2", value=0)
    sheet.write_formula("B3", "=A3*2", value=4)
    assert read(book) == ({"x": [0, 2], "y": [0, 4]}, "")


def test_a_merged_cell_holds_for_each_of_its_rows(book):
    sheet = add(book, [["region", "x"], [None, 1], [None, 2], [None, 3], ["South", 4]], top=2, left=1)
    sheet.merge_range("B1:C2", "Sales")
    sheet.merge_range("B4:B5", "North")
    cells, notes = read(book)
    assert cells == {"region": ["North", "North", None, "South"], "x": [1, 2, 3, 4]}
    assert "merged cells" in notes


def test_text_that_looks_like_markup_is_written_as_text(tmp_path):
    write_table(Table.of({"x": ["<r>a</r>", "b"]}), tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["x"].tolist() == ["<r>a</r>", "b"]


def test_durations_are_days(book):
    add(book, [["t"]]).write_column("A2", [0.25, 1.5], book.add_format({"num_format": "[h]:mm"}))
    assert read(book)[0] == {"t": [0.25, 1.5]}


def test_a_column_on_another_sheet_is_pointed_to(book):
    add(book, [["About"], ["Made in 2024"]], "Notes")
    add(book, [["Sales"], [], ["x", "y"], [1, 2], [2, 5], [3, 5]], "Data")
    book.close()
    errors = run_spec(f'data("{book.filename}"); y ~ z | lm', status=2).errors
    assert ['sheet="Data")' in error.hint for error in errors] == [True, False]
    dropped = run_spec(f'data(read("{book.filename}", sheet=2) |> select(x)); y ~ x | lm', status=2).errors
    assert "sheet" not in dropped[0].hint


def test_a_chart_sheet_before_the_table_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=rows!$A$2:$A$3"})
        book.add_chartsheet().set_chart(chart)
        book.add_worksheet("rows").write_column(0, 0, ["x", 1, 2])
    assert read_table(tmp_path / "t.xlsx")["x"].tolist() == [1, 2]
