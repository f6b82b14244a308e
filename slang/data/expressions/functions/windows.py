"""These functions use the order of the rows, within each group of `by`."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Value, Whole
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import numbers
from slang.data.groups import by_size, reduced, sorted_rows, stable_order
from slang.data.table import Array, Column

_SHIFT = {
    "x": X,
    "n": Whole("How many rows away.", 1, low=1),
    "default": Value("The value where there is no such row. If absent, NA.", None, kind="vector"),
    "order_by": Value("What orders the rows. If absent, their order in the table.", None, kind="vector"),
}


def _by_size(context: Context, x: Column, rows: Array) -> list[Array]:
    """Return matrices that hold these rows in this order, with those of one group side by side."""
    groups = context.groups_of(x)
    return [each for _, each in by_size(rows, None if groups is None else groups[rows])]


def _shifted(
    context: Context, x: Column, back: int, default: Column | None, order_by: Column | None
) -> Column:
    context.uses_order = True
    if default is None:
        default = Column(np.array([np.nan]), "logical")
    if len(default) != 1 or not (default.kind == x.kind or default.missing.all()):
        raise SlangError(f"`default` must be one value of the column's type, which is {x.kind}.")
    if order_by is not None and len(order_by) != len(x):
        raise SlangError("`order_by` needs a value for each row.")
    order = np.arange(len(x)) if order_by is None else sorted_rows([order_by.values], len(x))
    same: Array | slice = slice(None)
    if (groups := context.groups_of(x)) is not None:
        order = order[stable_order(groups[order])]
        groups = groups[order]
        same = np.flatnonzero(groups[: -abs(back)] == groups[abs(back) :])
    earlier, later = order[: -abs(back)], order[abs(back) :]
    taking, giving = (later[same], earlier[same]) if back > 0 else (earlier[same], later[same])
    if back > 0:
        context.lags.append(np.array([taking, giving]))
    sources = np.full(len(x), len(x))
    sources[taking] = giving
    return Column.concat([x, default]).take(sources)


@Function(params=_SHIFT, example="airpassengers |> mutate(before = lag(passengers)) |> head")
def lag(context: Context, x: Column, n: int, default: Column | None, order_by: Column | None) -> Column:
    """The value of an earlier row."""
    return _shifted(context, x, n, default, order_by)


@Function(params=_SHIFT)
def lead(context: Context, x: Column, n: int, default: Column | None, order_by: Column | None) -> Column:
    """The value of a later row."""
    return _shifted(context, x, -n, default, order_by)


def _running(name: str, doc: str, accumulate: Callable[..., Array]) -> Function:
    def run(context: Context, x: Column) -> Column:
        context.uses_order, values, made = True, numbers(x, name), np.empty(len(x))
        for rows in _by_size(context, x, np.arange(len(x))):
            made[rows] = accumulate(values[rows], axis=1)
        return Column(made)

    return Function(name=name, doc=f"{doc} It is NA from the first NA on.", params={"x": X})(run)


cumsum = _running("cumsum", "The running total.", np.cumsum)
cummax = _running("cummax", "The largest value so far.", np.maximum.accumulate)
cummin = _running("cummin", "The smallest value so far.", np.minimum.accumulate)
cummean = _running(
    "cummean", "The running mean.", lambda rows, axis: rows.cumsum(axis) / np.arange(1, rows.shape[axis] + 1)
)


@Function()
def row_number(context: Context) -> Column:
    """Each row's position, from 1, in the table or in its group."""
    if context.rows is None:
        raise SlangError("`row_number()` counts a table's rows, so it belongs in a verb such as `mutate`.")
    return cumsum.run(context, Column(np.ones(context.rows)))


def _bin_ends(count: int, bins: int) -> Array:
    """Return how many of so many sorted values the bins up to each one hold. Larger bins come first."""
    return np.cumsum(count // bins + (np.arange(bins) < count % bins))


@Function(params={"x": X, "n": Whole("How many bins.", low=1, high=1000)})
def ntile(context: Context, x: Column, n: int) -> Column:
    """Each value's bin, from 1, among `n` of equal size. New rows are binned by the training rows' bins."""
    values, bins = numbers(x, "ntile"), np.ones(len(x))

    def of_rows(rows: Array) -> Array:
        if not rows.shape[1]:
            return np.full((len(rows), n), np.nan)
        return np.sort(rows)[:, _bin_ends(rows.shape[1], n) - 1]

    tops = functools.cache(lambda: reduced(values, context.groups_of(x), of_rows, ~x.missing))
    for index in range(n - 1):
        bins += values > context.summaries(values, lambda _, index=index: tops()[:, index])  # type: ignore[misc]
    if not context.replays and context.rows is not None:
        # In a verb, equal values are parted to keep the bins' sizes, as dplyr does.
        for rows in _by_size(context, x, sorted_rows([values], len(x))[: len(x) - x.missing.sum()]):
            bins[rows] = 1 + np.searchsorted(_bin_ends(rows.shape[1], n), np.arange(rows.shape[1]), "right")
    return Column(np.where(x.missing, np.nan, bins))
