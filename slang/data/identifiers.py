"""Columns that only tell rows apart, and so predict nothing."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from slang.data.cells import ROW_NAMES, Cells
from slang.data.deferred import Deferred, widening
from slang.data.groups import row_hashes, sorted_unique
from slang.data.table import Column, Table

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|#")
# The last word of a name. Words such as `paid`, `acid` and `thyroid` only happen to end like `userid`.
_ID = re.compile(
    r"(?!.*(?:paid|acid|lipid|valid|fluid|liquid|solid|humid|rapid|hybrid|covid|oid)$|.{1,2}id$).*id|u?uid|guid|identifier|rownames"
)
_NUMBERED = {"no", "nr", "num", "number", "key"}
# These also name measurements, such as a price index, so their values must count the rows.
_COUNTERS = {
    *_NUMBERED,
    "index",
    "idx",
    "serial",
    "row",
    "rownum",
    "case",
    "obs",
    "record",
    "unnamed",
    "#",
    "pid",
}
# A few slips do not make an identifier a measurement.
DISTINCT_SHARE = 0.98


def identifiers(table: Table, but: Collection[str] = ()) -> list[str]:
    """Return the columns that only identify the rows, with text before numbers."""
    found = [name for name in table.columns if name not in but and _identifies(name, table)]
    return sorted(found, key=lambda name: table[name].kind != "factor")


def may_identify(name: str, first_rows: Cells | Column) -> bool:
    """Tell whether a column could prove to be an identifier, in the whole table or in some of its rows."""
    if (
        isinstance(first_rows, Cells)
        or first_rows.kind == "factor"
        or name == ROW_NAMES
        or any(_named_so(name))
    ):
        return True
    # Whole numbers that never repeat may turn out to be codes, and an empty start may turn out to be text.
    values = first_rows.values[~first_rows.missing]
    return first_rows.kind == "number" and not (values % 1).any() and len(set(values)) == len(values)


def _named_so(name: str) -> tuple[bool, bool]:
    """Tell whether a name surely is that of an identifier, and whether it may be that of a counter."""
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    sure = words[0] == "id" or bool(_ID.fullmatch(words[-1])) or (len(words) > 1 and words[-1] in _NUMBERED)
    return sure, words[-1] in _COUNTERS


def _identifies(name: str, table: Table) -> bool:
    if isinstance(column := table[name], Deferred):
        return False
    if name == ROW_NAMES or (name == "row" and bool((np.diff(column.values) > 0).all())):
        return True
    if column.kind == "factor" and 2 * len(column.levels) > len(column) and column.counts().max() == 1:
        return int(column.counts().sum()) > max(len(column) / 2, 1)
    sure, likely = _named_so(name)
    # R names a first column of row numbers `X`.
    likely = likely or (name == "X" == next(iter(table.columns)) and len(table.columns) > 2)
    if column.kind not in ("number", "factor") or not (sure or likely):
        return False
    return (sure or _counts_rows(column)) and _never_repeats(column, table)


def _never_repeats(column: Column, table: Table) -> bool:
    """Tell whether it holds whole numbers that repeat only where the whole row does."""
    known = ~column.missing
    values = column.values[known]
    if 2 * len(values) <= max(len(column), 2) or (values % 1).any():
        return False
    distinct = len(sorted_unique(values))
    if distinct >= DISTINCT_SHARE * len(values):
        return True
    return len(table.columns) > 2 and all(
        distinct == len(sorted_unique(row_hashes(columns, len(table))[known])) for columns in widening(table)
    )


def _counts_rows(column: Column) -> bool:
    """Tell whether the values rise down the table, or run from first to last with few gaps."""
    values = column.values[~column.missing]
    steps = np.diff(sorted_unique(values))
    return (
        column.kind == "number"
        and len(steps) > 1
        and (np.mean(steps == 1) >= 0.9 or bool(np.mean(np.diff(values) == 1) >= 0.5))
    )
