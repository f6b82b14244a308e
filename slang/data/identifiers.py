"""Columns that only tell rows apart, and so predict nothing."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from slang.data.cells import ROW_NAMES
from slang.data.groups import row_hashes
from slang.data.table import Column, Table

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|#")
_SURE = {"id", "identifier", "uid", "rowid", "rownames"}
# These also name measurements, such as a price index or the amount paid, so the values must count the rows.
_LIKELY = re.compile(r".*id|index|idx|key|no|nr|num|number|serial|row|rownum|case|obs|record|unnamed|#")


def identifiers(table: Table, but: Collection[str] = ()) -> list[str]:
    """Return the columns that only identify the rows, with text before numbers."""
    found = [name for name in table.columns if name not in but and _identifies(name, table)]
    return sorted(found, key=lambda name: table[name].kind != "factor")


def _identifies(name: str, table: Table) -> bool:
    column = table[name]
    if name == ROW_NAMES or (name == "row" and bool((np.diff(column.values) > 0).all())):
        return True
    if column.kind == "factor" and 2 * len(column.levels) > len(column) and column.counts().max() == 1:
        return int(column.counts().sum()) > max(len(column) / 2, 1)
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    sure = not _SURE.isdisjoint((words[0], words[-1]))
    if column.kind not in ("number", "factor") or not (sure or _LIKELY.fullmatch(words[-1])):
        return False
    return _never_repeats(column, table) and (sure or _counts_rows(column))


def _never_repeats(column: Column, table: Table) -> bool:
    """Tell whether it holds whole numbers that repeat only where the whole row does."""
    known = ~column.missing
    values = column.values[known]
    if 2 * len(values) <= max(len(column), 2) or (values % 1).any():
        return False
    distinct = len(np.unique(values))
    if distinct == len(values) or len(table.columns) < 3:
        return distinct == len(values)
    return distinct == len(np.unique(row_hashes(table.columns.values(), len(table))[known]))


def _counts_rows(column: Column) -> bool:
    """Tell whether the values rise down the table, or run from first to last with few gaps."""
    values = column.values[~column.missing]
    steps = np.diff(np.unique(values))
    return (
        column.kind == "number"
        and len(steps) > 1
        and (np.mean(steps == 1) >= 0.9 or bool(np.mean(np.diff(values) == 1) >= 0.5))
    )
