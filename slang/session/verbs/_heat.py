"""This module shows a table of numbers as a heat map."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.data.table import Column, Table, free_name
from slang.reports.blocks import Grid, Shown


def is_square(table: Table) -> bool:
    """Tell whether the first column names the others, as in a table of correlations."""
    first, *others = list(table.columns) or [""]
    return 0 < len(others) == len(table) and table[first].tolist() == others


def heat_map(table: Table) -> Shown:
    """Return the numbers, shaded. The first column that holds none names the rows."""
    numbers = table.select(name for name, column in table.columns.items() if column.kind == "number")
    if not numbers.columns or not len(table):
        raise SlangError("A heat map needs a table with numbers.")
    others = list(table.without(*numbers.columns).columns)
    if others[1:]:
        note("The heat map leaves out the columns that are not numbers", others[1:])
    rows = {free_name("row", numbers.columns): Column.of(np.arange(1, len(table) + 1))}
    shown = Table((table.select(others[:1]).columns or rows) | numbers.columns, "heatmap")
    return Shown((shown,), (Grid(shown, shaded=True, heat=True),))
