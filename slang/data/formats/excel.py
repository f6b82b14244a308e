"""This module reads Excel and OpenDocument sheets."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    CellErrorType,
    SheetVisibleEnum,
)

from slang.core.errors import SlangError, listing
from slang.core.limits import check_matrix
from slang.core.params import spelled
from slang.data.cells import Cells, Raw, Reading
from slang.data.formats import Source
from slang.data.formats._damage import read_as
from slang.data.formats._layout import HEAD_ROWS, Row, TableLayout, cleared, find_layout
from slang.data.formats._sheet_xml import Survey, survey
from slang.data.numbers import are_exact, is_number
from slang.data.table import Column

_NO_VALUE = CellError(CellErrorType.Other, "")


@Source(
    name="excel",
    suffixes=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    options=("sheet", "dec", "header", "names", "skip", "na"),
    sheets=lambda path: headers(path),
)
def read(path: Path, reading: Reading) -> Iterator[Raw]:
    """Reads a sheet of an Excel or OpenDocument workbook."""
    with read_as("a spreadsheet", reading), CalamineWorkbook.from_path(path) as book:
        sheet, (merges, unworked) = _chosen(book, path, reading)
        values = _values(sheet, unworked, reading)
    dec = reading.decimal_seen = reading.dec or "."
    reading.typed_numbers = True
    top, left = sheet.start or (0, 0)
    layout = _layout(values, top, dec, reading)
    rows = values[layout.above - top :]
    for (first, column), (last, _) in sheet.merged_cell_ranges if merges else ():
        _fill_down(rows, first - layout.above, last - layout.above, column - left, layout.names, reading)
    cells, width = list(chain.from_iterable(rows)), len(values[0])
    columns, empty_rows = {}, np.ones(len(rows), bool)
    for at, name in enumerate(layout.names):
        own = cells[at::width]
        if CellError in set(map(type, own)):
            empty_rows &= [not isinstance(cell, CellError) for cell in own]
            own = _without_errors(name, own, reading)
        columns[name] = found = _column(name, own, dec, reading)
        if isinstance(found, Column):
            empty_rows &= found.missing
    yield cleared(Raw(columns, lambda row: f"row {layout.above + row + 1}"), layout, reading, empty_rows)


def headers(path: Path) -> dict[str, list[str]]:
    """Return the column names of each sheet that holds a table."""
    found = {}
    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(path) as book:
        for name in _visible_first(book):
            with suppress(SlangError):
                values = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
                found[name] = _layout(values, 0, ".", Reading(name)).names
    return found


def _layout(values: list[list[Any]], top: int, dec: str, reading: Reading) -> TableLayout:
    skipped = max((reading.skip or 0) - top, 0)
    head = [
        Row(line, line, [_text(value, dec) for value in cells])
        for line, cells in enumerate(values[skipped : skipped + HEAD_ROWS], top + skipped + 1)
    ]
    return find_layout(head, reading)


def _values(sheet: CalamineSheet, unworked: list[tuple[int, int]], reading: Reading) -> list[list[Any]]:
    """Return the sheet's rows. A formula with no value is an error, and may lie below the last value."""
    (top, left), (bottom, right) = sheet.start or (0, 0), sheet.end or (0, 0)
    bottom = max([bottom, *(row for row, _ in unworked)])
    check_matrix(f"The sheet in {reading.source}", bottom, right, "Delete its stray cells.")
    values: list[list[Any]] = sheet.to_python(preserve_errors=True)
    if values:
        values += [[""] * sheet.width for _ in range(bottom + 1 - top - len(values))]
        for row, column in unworked:
            if row >= top and left <= column <= right:
                values[row - top][column - left] = _NO_VALUE
    return values


def _fill_down(
    rows: list[list[Any]], first: int, last: int, at: int, names: list[str], reading: Reading
) -> None:
    """Give a merged cell's value to each row of data that it spans. The file has it in the first alone."""
    if 0 <= first < min(last, len(rows)) and 0 <= at < len(names):
        for row in rows[first + 1 : last + 1]:
            row[at] = rows[first][at]
        reading.infer("merged cells repeated for each of their rows", names[at])


def _without_errors(name: str, cells: list[Any], reading: Reading) -> list[Any]:
    errors = {cell.value for cell in cells if isinstance(cell, CellError)}
    if shown := sorted(errors - {_NO_VALUE.value}):
        reading.infer(f"{listing(shown)} as missing", name)
    if _NO_VALUE.value in errors:
        reading.infer("formulas that have no value yet (save it from a spreadsheet) as missing", name)
    return ["" if isinstance(cell, CellError) else cell for cell in cells]


def _column(name: str, cells: list[Any], dec: str, reading: Reading) -> Cells | Column:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return Cells.of(cells)
    if timedelta in kinds:
        reading.infer("durations as days", name)
        cells = [cell / timedelta(days=1) if isinstance(cell, timedelta) else cell for cell in cells]
        kinds = set(map(type, cells))
    if str in kinds:
        cells_or_gaps = [np.nan if cell == "" else cell for cell in cells]
        kinds = set(map(type, cells_or_gaps))
    else:
        cells_or_gaps = cells
    if (
        cells
        and kinds <= {float, int}
        and reading.takes_numbers(name)
        and not any(map(is_number, reading.na))
    ):
        values = np.array(cells_or_gaps, float)
        if are_exact(values):
            return Column(values)
    return Cells.of([_text(cell, dec) for cell in cells])


def _chosen(book: CalamineWorkbook, path: Path, reading: Reading) -> tuple[CalamineSheet, Survey]:
    def loaded(name: str) -> tuple[CalamineSheet, Survey]:
        found = survey(path, name)
        return book.get_sheet_by_name(name, load_merged_cells=found.may_merge), found

    names, wanted = book.sheet_names, reading.sheet
    if wanted is None:
        for name in _visible_first(book):
            sheet, found = loaded(name)
            if sheet.height:
                break
        if len(names) > 1:
            reading.infer(f"`sheet={spelled(sheet.name)}`, of {len(names)} sheets")
        return sheet, found
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        wanted = names[wanted - 1]
    if not isinstance(wanted, str) or wanted not in names:
        raise SlangError(f"{reading.source} has no sheet `{wanted}`.", f"It has {listing(names, 12)}.")
    return loaded(wanted)


def _visible_first(book: CalamineWorkbook) -> list[str]:
    sheets = sorted(book.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return [sheet.name for sheet in sheets]


def _text(value: Any, dec: str) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", dec)
    return str(value).upper() if isinstance(value, bool) else str(value)
