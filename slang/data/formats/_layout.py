"""This module finds the table in the first rows of a text file or a sheet, and drops what is empty."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slang.core.errors import SlangError, counted
from slang.data import numbers
from slang.data.cells import ROW_NAMES, Cells, Raw, Reading
from slang.data.dates import is_date
from slang.data.formats._decimals import shown_by
from slang.data.levels import tidied
from slang.data.table import Array, Column
from slang.data.types import typed

HEAD_ROWS = 100
# A batch is some rows of each column, and which of those rows are empty in all the typed columns.
Batch = tuple[list[Cells | Column], Array | None]
_TOTALS = ("total", "totals", "grand total", "sum", "合计", "总计")
# What survey tools and instruments write under the name of a column: a question, a kind of answer or a unit.
_DESCRIPTION = re.compile(r".*\w.*[?？].*|(?:Open-Ended )?Response|\[.+\]|\(.+\)|[$€£¥₹%]|°[CF]", re.DOTALL)


class Row(NamedTuple):
    """A row has its cells, and the first and last line that it takes in the file, counting from 1."""

    line: int
    end: int
    cells: list[str]


@dataclass(frozen=True)
class TableLayout:
    """This says where a file's table is. `above` counts the lines before the first row of data.

    The columns in `unnamed` are dropped if they are empty.
    """

    names: list[str]
    unnamed: frozenset[str]
    above: int
    headed: bool


def find_layout(head: Sequence[Row], reading: Reading) -> TableLayout:
    rows = [Row(line, end, list(tidied(cells))) for line, end, cells in head if "".join(cells).strip()]
    if not rows:
        left = f" after its first {counted(reading.skip, 'line')}" if reading.skip else ""
        raise SlangError(f"{reading.source} is empty{left}.", "A table needs a header or a row of values.")
    if reading.skip is None and (start := _title_rows(rows, reading)):
        rows = rows[start:]
        skip = rows[0].line - 1
        reading.infer(f"{counted(skip, 'line')} above the table left out (`skip={skip}`)")
    first, below = rows[0], [row.cells for row in rows[1:]]
    reading.decimal_seen = reading.decimal_seen or shown_by(below[: 1 + 200 // len(first.cells)], reading)
    header = _has_header(first.cells, below, reading) if reading.header is None else reading.header
    if header:
        given = ["", *first.cells] if _lacks_row_names(first.cells, below) else first.cells
    else:
        given = [f"V{index + 1}" for index in range(len(first.cells))]
    unnamed = [index for index, name in enumerate(given) if not (name and header)]
    if reading.names:
        given, unnamed = _renamed(given, [first.cells, *below], reading), []
    names = reading.column_names(given, f"line {first.line}")
    above = first.line - 1
    if header:
        if more := _description_rows(first.cells, below):
            reading.infer(f"{counted(more, 'row')} of questions, codes or units under the header left out")
        above = rows[more].end
    return TableLayout(names, frozenset(names[index] for index in unnamed), above, header)


def cleared(raw: Raw, layout: TableLayout, reading: Reading, empty_rows: Array | None = None) -> Raw:
    """Drop empty rows and unnamed empty columns. `empty_rows` marks the rows empty in typed columns."""
    columns = {
        name: cells
        for name, cells in raw.columns.items()
        if name not in layout.unnamed or not (isinstance(cells, Cells) and cells.blank.all())
    }
    if not columns:
        return raw
    first = next(iter(columns.values()))
    if ROW_NAMES in layout.unnamed and ROW_NAMES in columns:
        reading.infer(f"its unnamed first column as `{ROW_NAMES}`")
    # At prediction an empty row still gets its answer, so that answers line up with the file.
    if reading.like or len(columns) == 1:
        return Raw(columns, raw.place)
    empty = np.ones(len(first), bool) if empty_rows is None else empty_rows
    for cells in columns.values():
        if isinstance(cells, Cells) and empty.any():
            empty = empty & cells.blank
    if empty.any():
        reading.infer(f"{counted(int(empty.sum()), 'empty row')} left out")
    elif not isinstance(first, Cells):
        return Raw(columns, raw.place)
    kept = np.flatnonzero(~empty)
    last = first.texts[first.codes[kept[-1]]].strip() if isinstance(first, Cells) and len(kept) > 2 else ""
    if last.lower().rstrip(":") in _TOTALS:
        if any(_ends_in_sum(cells, kept, reading) for cells in columns.values()):
            reading.infer(f"its last row, `{last}`, left out as the sum of the others")
            kept = kept[:-1]
        else:
            reading.infer(f"its last row, `{last}`, as data (`head(-1)` leaves it out)")
    if len(kept) == len(first):
        return Raw(columns, raw.place)
    columns = {
        name: cells.take(kept) if isinstance(cells, Column) else Cells(cells.texts, cells.codes[kept])
        for name, cells in columns.items()
    }
    return Raw(columns, lambda row: raw.place(int(kept[row])))


def needs_all_columns(*columns: Cells | Column) -> bool:
    """Tell whether a cell of these columns may begin a row of totals, or one of no-break or wide spaces."""
    name = re.compile(rf"\n\s*(?:(?:{'|'.join(_TOTALS)}):*|[\xa0\u3000])\s*\n")
    return any(
        name.search("\n".join(["", *each.texts, ""]).lower()) for each in columns if isinstance(each, Cells)
    )


def first_rows(head: Sequence[Row], layout: TableLayout, reading: Reading) -> dict[str, Cells | Column]:
    """Return the named columns of a file's first rows, typed as far as those rows allow."""
    rows = [row.cells for row in head if row.line > layout.above and len(row.cells) == len(layout.names)]
    columns: dict[str, Cells | Column] = {}
    for name, cells in zip(layout.names, zip(*rows)):
        if name not in layout.unnamed:
            columns[name] = Cells.of(cells)
            if reading.uses and not reading.uses.studies:  # Only a study asks what the other columns hold.
                continue
            with suppress(SlangError):
                apart = Reading(
                    reading.source, dec=reading.dec, na=reading.na, decimal_seen=reading.decimal_seen
                )
                columns[name] = typed(Raw({name: columns[name]}), apart)[name]
    return columns


def _ends_in_sum(cells: Cells | Column, rows: Array, reading: Reading) -> bool:
    """Return whether the last of these rows holds the sum of two or more numbers above it."""
    if isinstance(cells, Cells):
        dec = reading.dec or reading.decimal_seen or "."
        cells = Column(numbers.values(map(str.strip, cells.texts), dec)[cells.codes])
    above, last = np.nan_to_num(cells.values[rows[:-1]]), cells.values[rows[-1]]
    return bool(np.count_nonzero(above) > 1 and np.isclose(above.sum(), last, rtol=1e-3))


def _is_value(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and (numbers.is_number(cell) or is_date(cell))


def _is_word(cell: str) -> bool:
    return bool(cell) and not numbers.is_mark(cell) and not _is_value(cell)


def _under(below: list[list[str]], index: int) -> list[str]:
    return [cells[index] for cells in below if index < len(cells)]


def _names_values(cells: list[str], below: list[list[str]]) -> bool:
    """Return whether a word of this row stands over numbers or dates."""
    for index, cell in enumerate(cells):
        under = _under(below[:10], index)
        if _is_word(cell) and sum(map(_is_value, under)) > sum(map(_is_word, under)):
            return True
    return False


def _description_rows(header: list[str], below: list[list[str]]) -> int:
    """Return how many rows under the header describe the columns, as those of a survey export do."""
    found = 0
    for count, cells in enumerate(below[:3], 1):
        if any(map(_is_value, cells)) or len(cells) != len(header):
            break
        describes = [
            cell if _DESCRIPTION.fullmatch(cell) or _letters(cell) == _letters(name) else ""
            for name, cell in zip(header, cells)
        ]
        if all(cell.startswith('{"ImportId":') for cell in cells) or _names_values(describes, below[count:]):
            found = count
    return found


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).lower()


def _title_rows(rows: list[Row], reading: Reading) -> int:
    """Return how many rows stand above the table, whether or not it has a header."""
    if reading.header is not False and (start := _rows_above_header(rows)):
        return start
    start = next((at for at, row in enumerate(rows) if len(row.cells) > 1 or _is_value(row.cells[0])), 0)
    table = [row.cells for row in rows[start:]]
    if len(table) <= start or len(set(map(len, table))) > 1 or len(table[0]) == 1:
        return 0
    # A lone name over two columns is the header of a table with row names.
    named = start == 1 and reading.header is not False and _lacks_row_names(rows[0].cells, table)
    return 0 if named else start


def _rows_above_header(rows: list[Row]) -> int:
    """Return how many rows stand above the header, which is the first row to fill the columns in use."""
    counts = [len(row.cells) - row.cells.count("") for row in rows]
    if counts[0] >= max(counts):
        return 0
    filled = [[index for index, cell in enumerate(row.cells) if cell] for row in rows]
    uses = Counter(index for indexes in filled for index in indexes)
    used = sorted(index for index, count in uses.items() if 2 * count >= len(rows))
    start = next((at for at, indexes in enumerate(filled) if set(used[1:]) <= set(indexes)), 0)
    cells, below = rows[start].cells, [row.cells for row in rows[start + 1 :]]
    if not start or not below or len(cells) != len(below[0]):
        return 0
    if not any(map(_is_value, cells)):
        lone = len(used) > 1 and all(len(indexes) == 1 for indexes in filled[:start])
        short = start == 1 and len(rows[0].cells) == len(cells) - 1 and rows[1].line == rows[0].end + 1
        return start if (lone and not short) or _names_values(cells, below) else 0
    sparse = all(2 * len(indexes) < len(used) for indexes in filled[:start])
    return start if sparse and (_names_values(cells, below) or _is_series(cells, below)) else 0


def _has_header(cells: list[str], below: list[list[str]], reading: Reading) -> bool:
    if not reading.like.keys().isdisjoint(cells) or _names_values(cells, below):
        return True
    if not any(map(_is_value, cells)):
        others = [row for row in below if row != cells]
        if len(cells) < 3 or not all(cell in _under(others, index) for index, cell in enumerate(cells)):
            return True
    elif _is_series(cells, below) or _lacks_row_names(cells, below):
        reading.infer("the numbers of its first row as names (`header=TRUE`)")
        return True
    reading.infer(
        "no header (`header=FALSE`)" + ("" if reading.names else ", so columns are named V1, V2 and so on")
    )
    return False


def _is_series(cells: list[str], below: list[list[str]]) -> bool:
    """Return whether the row's numbers name columns, as years, wavelengths or 0, 1, 2, ... do."""
    values = [float(cell) for cell in cells if numbers.PLAIN.fullmatch(cell)]
    words = [(index, cell) for index, cell in enumerate(cells) if _is_word(cell)]
    if not values or any(cell in _under(below, index) for index, cell in words):
        return False
    steps = set(np.diff(values).tolist())
    if len(steps) > 1 or min(steps, default=1) <= 0:
        return False
    years = all(value.is_integer() and 1800 <= value <= 2100 for value in values)
    if len(values) < 3:
        return years if words or len(values) == 2 else False
    return years or bool(words) or not cells[0] or values[:2] == [0, 1]


def _lacks_row_names(cells: list[str], below: list[list[str]]) -> bool:
    """Return whether the header is one name short, as R's write.table leaves it for row names."""
    return (
        bool(below)
        and all(len(row) == len(cells) + 1 for row in below)
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
    )


def _renamed(given: list[str], rows: list[list[str]], reading: Reading) -> list[str]:
    names = list(reading.names or ())
    if len(names) > len(given) or any(any(cells[len(names) : len(given)]) for cells in rows):
        has = f"{reading.source} has {counted(len(given), 'column')}"
        raise SlangError(f"`names` gives {counted(len(names), 'name')}, but {has}.", "Name every column.")
    return names
