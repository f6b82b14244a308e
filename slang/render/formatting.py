"""This module formats a Grid's cells as text, for the terminal, Markdown and the page alike."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from slang.core.errors import counted
from slang.data.table import Array, Column, Table
from slang.render.text import shortened
from slang.reports.blocks import Grid

MISSING = "NA"
SIGNIFICANT = 4
SMALLEST_FIXED = 1e-4
LARGEST_FIXED = 1e15
LONGEST_CELL = 2000
MOST_COLUMNS = 200


@dataclass(frozen=True)
class FormattedColumn:
    """This is one column of a table, formatted as text. `spreads` has each cell's deviation, or "".

    `shades` are shares from -1 to 1. `bars` are the two ends of each bar, on a scale from 0 to 1.
    """

    name: str
    column: Column
    cells: list[str]
    spreads: list[str]
    shades: Array | None = None
    bars: Array | None = None

    @property
    def numeric(self) -> bool:
        return self.column.kind == "number"


@dataclass(frozen=True)
class FormattedTable:
    """This is a table whose cells are formatted as text. `remark` counts what is not shown."""

    fields: list[FormattedColumn]
    rows: int
    best: frozenset[int]
    remark: str


def format_grid(grid: Grid, most: int) -> FormattedTable:
    table = grid.table.take(slice(most))
    names = [name for name in table.columns if name not in grid.spread.values()]
    shades = _heats(grid.table, len(table)) if grid.heat else _shades(table) if grid.shaded else {}
    fields = []
    for name in names[:MOST_COLUMNS]:
        column = table[name]
        cells, spreads = _cells(column), [""] * len(table)
        if name in grid.spread:
            places = decimals(column.values)
            deviations = table[grid.spread[name]].values
            places = max(places, min(decimals(deviations), SIGNIFICANT - 1 - _exponent(column.values)))
            cells = [number(value, places) for value in column.values]
            spreads = [f"{value:.{places}f}" if np.isfinite(value) else "" for value in deviations]
        bars = _bars(column.values) if name == grid.bars else None
        fields.append(FormattedColumn(name, column, cells, spreads, shades.get(name), bars))
    hidden = {"more row": len(grid.table) - len(table), "more column": len(names) - len(fields)}
    remark = " and ".join(counted(count, noun) for noun, count in hidden.items() if count)
    remark = f"… {remark}" if remark else "" if len(table) else "No rows."
    return FormattedTable(fields, len(table), frozenset(row for row in grid.best if row < len(table)), remark)


def decimals(values: Array) -> int:
    """Return the decimal places that show four digits of a typical value and three of a small one.

    Fewer places are used if the rest would all be zeros.
    """
    sizes = np.abs(values[np.isfinite(values)])
    fixed = sizes[(sizes >= SMALLEST_FIXED) & (sizes < LARGEST_FIXED)]
    if not len(fixed):
        return 0
    typical = max(SIGNIFICANT - 1 - _exponent(fixed), 1)
    wanted = min(max(typical, SIGNIFICANT - 2 - _exponent(fixed, 0.05)), typical + 2)
    steps = np.diff(fixed)
    if len(steps) > 1 and 0 < steps[0] < 1 and np.allclose(steps, steps[0], rtol=1e-3, atol=0):
        # Times such as 1998.083 and 1998.167 differ only in their last digits.
        wanted = max(wanted, min(1 - _exponent(steps), typical + 4))
    for places in range(max(wanted, 2) + 1):
        if np.allclose(fixed, fixed.round(places), rtol=1e-14, atol=0):
            return places
    return wanted


def _exponent(values: Array, quantile: float = 0.75) -> int:
    """Return the power of ten of a quantile of the absolute values."""
    sizes = np.sort(np.abs(values[np.isfinite(values) & (values != 0)]))
    return math.floor(math.log10(sizes[int(quantile * len(sizes))])) if len(sizes) else 0


def number(value: float, places: int) -> str:
    """Format a number. It gets an exponent if it is huge, or too small to show two digits in `places`."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    exact = math.isclose(value, round(value, places), rel_tol=1e-14)
    if abs(value) >= LARGEST_FIXED * 10 or (abs(value) < 0.95 * 10.0 ** (1 - places) and not exact):
        return f"{value:.2e}" if not SMALLEST_FIXED <= abs(value) < 1 else f"{value:.3g}"
    return f"{value + 0.0:.{places}f}"


def _cells(column: Column) -> list[str]:
    if column.kind == "number":
        places = decimals(column.values)
        return [number(value, places) for value in column.values.tolist()]
    words = {None: MISSING, True: "TRUE", False: "FALSE"}
    return [words.get(cell) or shortened(cell, LONGEST_CELL) for cell in column.tolist()]


def _shades(table: Table) -> dict[str, Array]:
    names = [name for name in list(table.columns)[1:] if table[name].kind == "number"]
    counts = np.nan_to_num(np.abs([table[name].values for name in names]), posinf=0)
    totals = counts.sum(axis=0)
    return dict(zip(names, counts / np.where(totals > 0, totals, 1)))


def _heats(table: Table, rows: int) -> dict[str, Array]:
    names = list(table.columns)[1:]
    values = np.nan_to_num([table[name].values for name in names], posinf=0, neginf=0)
    return dict(zip(names, values[:, :rows] / (np.abs(values).max(initial=0) or 1)))


def _bars(values: Array) -> Array:
    values = np.where(np.isfinite(values), values, 0)
    low, high = values.min(initial=0), values.max(initial=0)
    return (np.column_stack([np.minimum(values, 0), np.maximum(values, 0)]) - low) / (high - low or 1)
