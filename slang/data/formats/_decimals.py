"""This module settles the decimal mark of a text file whose first rows do not show it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from slang.data import numbers
from slang.data.cells import Cells, Reading
from slang.data.table import Column

_WORD = re.compile("[a-df-zA-DF-Z]")
# This many spellings of a column have a say.
_VOTES = 1000


def is_in_doubt(columns: Sequence[Cells | Column], reading: Reading, marks: str = ",") -> bool:
    """Tell whether the mark is unknown, and some column of text has a number with one of these marks."""
    if reading.dec or reading.decimal_seen:
        return False
    return any(any(_numbers_with(marks, column)) for column in columns)


def may_depend_on_others(columns: Sequence[Cells | Column], reading: Reading) -> bool:
    """Tell whether a column that was skipped could show that these have another mark."""
    has_points = bool(reading.decimals) and not (reading.dec or reading.decimal_seen)
    return has_points or is_in_doubt(columns, reading, ",.")


def settle(columns: Sequence[Cells | Column], reading: Reading) -> None:
    """Give all columns the mark that later rows show. One with decimal points outweighs any with commas."""
    if is_in_doubt(columns, reading):
        shown = {
            numbers.decimal_mark(itertools.islice(_numbers_with(",.", each), _VOTES)) for each in columns
        }
        reading.decimal_seen = "." if "." in shown else "," if "," in shown else None


def _numbers_with(marks: str, column: Cells | Column) -> Iterator[str]:
    if isinstance(column, Cells) and any(map("".join(column.texts).__contains__, marks)):
        texts = filter(re.compile(f"[{marks}]").search, itertools.filterfalse(_WORD.search, column.texts))
        yield from filter(numbers.is_number, map(str.strip, texts))
