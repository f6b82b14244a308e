"""This module settles a text file's decimal mark, by its first rows or else by all of them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from slang.core.errors import SlangError
from slang.data import numbers
from slang.data.cells import Cells, Reading
from slang.data.table import Column

_WORD = re.compile("[a-df-zA-DF-Z]")
# This many spellings of a column have a say.
_VOTES = 1000


def shown_by(rows: Sequence[Sequence[str]], reading: Reading) -> str | None:
    """Return the mark that the first rows show, if any. A comma counts only in a column of numbers."""
    mark = numbers.decimal_mark(itertools.chain.from_iterable(rows))
    columns = map(Cells.of, itertools.zip_longest(*rows, fillvalue=""))
    if mark == "," and not any(_mark_of(each, reading) == "," for each in columns):
        return None
    return mark


def is_in_doubt(columns: Sequence[Cells | Column], reading: Reading, marks: str = ",") -> bool:
    """Tell whether the mark is unknown, and some column of text has a number with one of these marks."""
    if reading.dec or reading.decimal_seen:
        return False
    return any(any(_numbers_with(marks, column, reading)) for column in columns)


def may_depend_on_others(columns: Sequence[Cells | Column], reading: Reading) -> bool:
    """Tell whether a column that was skipped could show that these have another mark."""
    has_points = bool(reading.decimals) and not (reading.dec or reading.decimal_seen)
    return has_points or is_in_doubt(columns, reading, ",.")


def settle(columns: Sequence[Cells | Column], reading: Reading, sep: str) -> None:
    """Give all columns the mark that later rows show. One with decimal points outweighs any with commas."""
    if is_in_doubt(columns, reading):
        shown = {_mark_of(each, reading) for each in columns}
        reading.decimal_seen = "." if "." in shown else "," if "," in shown else None
        # A file that commas separate seldom has decimal commas, so a late one is too little to go on.
        points = (
            text
            for each in columns
            if not _mark_of(each, reading)
            for text in _numbers_with(".", each, reading)
        )
        if sep == reading.decimal_seen == "," and (text := next(points, None)):
            raise SlangError(
                f"The point of `{text}` may mark thousands or decimals, as {reading.source} has both marks.",
                'Read the file with `dec="."` if it marks decimals, or `dec=","` if it marks thousands.',
            )


def _mark_of(column: Cells | Column, reading: Reading) -> str | None:
    return numbers.decimal_mark(itertools.islice(_numbers_with(",.", column, reading), _VOTES))


def _numbers_with(marks: str, column: Cells | Column, reading: Reading) -> Iterator[str]:
    """Yield the numbers that have one of these marks. A comment such as `2,3` among words is not one."""
    if isinstance(column, Cells) and any(map("".join(column.texts).__contains__, marks)):
        texts = filter(re.compile(f"[{marks}]").search, itertools.filterfalse(_WORD.search, column.texts))
        found = filter(numbers.is_number, map(str.strip, texts))
        if (first := next(found, None)) and not _is_mostly_words(column, reading):
            yield first
            yield from found


def _is_mostly_words(cells: Cells, reading: Reading) -> bool:
    lead = 0
    for text, rows in zip(map(str.strip, cells.texts[:_VOTES]), np.bincount(cells.codes)):
        if text and text not in reading.na and not numbers.is_mark(text):
            lead += -rows if numbers.is_number(text) else rows
    return bool(lead > 0)
