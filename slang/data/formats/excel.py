"""Excel and OpenDocument sheets."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook

from slang.data.cells import Cells, Raw, Reading
from slang.data.formats._damage import read_as
from slang.data.formats._layout import HEAD_ROWS, Row, cleared, find_layout
from slang.data.numbers import are_exact, is_number
from slang.data.table import Column
from slang.errors import SlangError, listing
from slang.limits import check_matrix
from slang.params import spelled

OPTIONS = ("sheet", "dec", "header", "names", "skip", "na")


def read(path: Path, reading: Reading) -> Iterator[Raw]:
    with read_as("a spreadsheet", reading):
        book = CalamineWorkbook.from_path(path)
        sheet = _chosen(book, reading)
        last_row, last_column = sheet.end or (0, 0)
        check_matrix(f"The sheet in {reading.source}", last_row, last_column, "Delete its stray cells.")
        values = sheet.to_python()
    dec = reading.decimal_seen = reading.dec or "."
    top = (sheet.start or (0, 0))[0]
    skipped = max((reading.skip or 0) - top, 0)
    head = [
        Row(line, line, [_text(value, dec) for value in cells])
        for line, cells in enumerate(values[skipped : skipped + HEAD_ROWS], top + skipped + 1)
    ]
    layout = find_layout(head, reading)
    rows = values[layout.above - top :]
    cells, width = list(chain.from_iterable(rows)), len(values[0])
    columns = {name: _column(name, cells[at::width], dec, reading) for at, name in enumerate(layout.names)}
    empty_rows = np.ones(len(rows), bool)
    for column in columns.values():
        if isinstance(column, Column):
            empty_rows &= column.missing
    yield cleared(Raw(columns, lambda row: f"row {layout.above + row + 1}"), layout, reading, empty_rows)


def _column(name: str, cells: list[Any], dec: str, reading: Reading) -> Cells | Column:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return Cells.of(cells)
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


def _chosen(book: CalamineWorkbook, reading: Reading) -> Any:
    names, wanted = book.sheet_names, reading.sheet
    if wanted is None:
        sheets = map(book.get_sheet_by_name, names)
        sheet = next((sheet for sheet in sheets if sheet.height), None) or book.get_sheet_by_index(0)
        if len(names) > 1:
            reading.infer(f"`sheet={spelled(sheet.name)}`, of {len(names)} sheets")
        return sheet
    if str(wanted) in names and isinstance(wanted, str):
        return book.get_sheet_by_name(wanted)
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return book.get_sheet_by_index(wanted - 1)
    raise SlangError(f"{reading.source} has no sheet `{wanted}`.", f"It has {listing(names, 12)}.")


def _text(value: Any, dec: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", dec)
    return str(value).upper() if isinstance(value, bool) else str(value)
