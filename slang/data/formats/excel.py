"""Excel and OpenDocument sheets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from slang.data.cells import Cells, Raw, Reading
from slang.data.formats._damage import read_as
from slang.data.formats._layout import HEAD_ROWS, Row, cleared, find_layout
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
    rows = [
        Row(line, line, [_text(value, dec) for value in cells])
        for line, cells in enumerate(values, 1 + (sheet.start or (0, 0))[0])
        if line > (reading.skip or 0)
    ]
    layout = find_layout(rows[:HEAD_ROWS], reading)
    rows = [row for row in rows if row.line > layout.above]
    columns = {name: Cells.of([row.cells[index] for row in rows]) for index, name in enumerate(layout.names)}
    yield cleared(Raw(columns, lambda row: f"row {rows[row].line}"), layout, reading)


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
