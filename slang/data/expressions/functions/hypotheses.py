"""These functions serve hypothesis tests: one pairs two columns, and one adjusts p-values."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Choice, Value, Whole
from slang.data.expressions.functions import Context, Function, X
from slang.data.expressions.operators import common_length
from slang.data.groups import by_size, sorted_rows
from slang.data.table import Array, Column


@Function(name="Pair", params={"x": X, "y": X})
def pair(context: Context, x: Column, y: Column) -> Column:
    """The differences `x - y`, for a paired test such as `Pair(after, before) ~ 1 | t.test`."""
    if "factor" in (x.kind, y.kind):
        raise SlangError("`Pair` needs two columns of numbers.")
    common_length(x, y)
    return Column(x.values - y.values)


@Function(
    name="p.adjust",
    params={
        "p": Value("The p-values.", kind="vector"),
        "method": Choice(
            "The adjustment.",
            "holm",
            words=("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"),
        ),
        "n": Whole(
            "How many tests were made; if absent, as many as there are p-values.", None, low=1, high=10**8
        ),
    },
)
def p_adjust(context: Context, p: Column, method: str, n: int | None) -> Column:
    """Adjusts p-values for the number of tests, by Holm's method unless another is named."""
    known = np.flatnonzero(~p.missing)
    if len(known) and (p.kind != "number" or p.values[known].min() < 0 or p.values[known].max() > 1):
        raise SlangError("`p.adjust` needs numbers from 0 to 1.")
    groups, adjusted = context.groups_of(p), np.full(len(p), np.nan)
    order = known[sorted_rows([p.values[known]], len(known))]
    groups = None if groups is None else groups[order]
    sizes = np.array([len(order)]) if groups is None else np.bincount(groups)
    if n and (sizes > n).any():
        raise SlangError(f"`n` must be at least the number of p-values, which is {sizes[sizes > n][0]:,}.")
    for _, rows in by_size(order, groups):
        adjusted[rows] = np.minimum(_adjusted(p.values[rows], method, n or rows.shape[1]), 1)
    return Column(adjusted)


def _adjusted(p: Array, method: str, n: int) -> Array:
    """Adjust each row of p-values, which are in rising order."""
    ranks = np.arange(1, p.shape[1] + 1)
    if method in ("none", "bonferroni"):
        return p if method == "none" else n * p
    if method == "holm":
        return np.maximum.accumulate((n + 1 - ranks) * p, axis=1)
    if method == "hommel":
        return np.array([_hommel(np.append(row, np.ones(n - len(row))))[: len(row)] for row in p])
    factors = n + 1 - ranks if method == "hochberg" else n / ranks
    if method == "BY":
        factors = factors * (1 / np.arange(1, n + 1)).sum()
    return np.minimum.accumulate((factors * p)[:, ::-1], axis=1)[:, ::-1]


def _hommel(p: Array) -> Array:
    """Return, for each hypothesis, the largest Simes p-value among the sets that hold it."""
    if len(p) > 50_000:
        raise SlangError("Hommel's method takes at most 50,000 tests.", "Hochberg's is nearly as strong.")
    adjusted = p
    for size in range(2, len(p) + 1):
        simes = (size * p[-size:] / np.arange(1, size + 1)).min()
        adjusted = np.maximum(adjusted, np.minimum(size * p, simes))
    return adjusted
