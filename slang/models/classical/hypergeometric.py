"""This module adds up the chances of the tables of counts that have given totals.

A table's chance is a constant divided by the factorials of its cells. The columns are cut into two halves,
each half's fillings are listed, and those whose row totals add up to the table's are matched.
"""

from __future__ import annotations

import math

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint, importing
from slang.data.table import Array

# Log chances closer than this are equal but for rounding.
SAME = 1e-7
MOST_FILLINGS = 12_000_000
TOO_LARGE = "The table is too large for an exact test.", "Use `simulate.p.value=TRUE`, or `chisq.test`."


def log_factorial(counts: Array) -> Array:
    with importing:
        from scipy import special

    return special.gammaln(counts + 1.0)


def no_likelier(counts: Array) -> float:
    """Return the chance of a table with these totals that is no likelier than this one."""
    counts = counts if len(counts) <= counts.shape[1] else counts.T
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    if math.prod((rows + 1).tolist()) >= 2**62:
        raise SlangError(*TOO_LARGE)
    places = np.cumprod([1, *rows[:-1] + 1])
    limit = SAME - log_factorial(counts).sum()
    halves: list[list[int]] = [[], []]
    for total in sorted(columns.tolist(), reverse=True):
        min(halves, key=lambda half: math.prod(each + 1 for each in half)).append(total)
    (keys, logs, ways), (other_keys, other_logs, other_ways) = (
        _fillings(rows, places, half, other, limit) for half, other in (halves, halves[::-1])
    )
    constant = log_factorial(np.append(rows, columns)).sum() - log_factorial(rows.sum())
    total = 0.0
    distinct, starts = np.unique(keys, return_index=True)
    matches = (np.searchsorted(other_keys, rows @ places - distinct, side) for side in ("left", "right"))
    for start, stop, first, last in zip(starts, [*starts[1:], len(keys)], *matches):
        ours, theirs = logs[start:stop], other_logs[first:last]
        running = np.append(0, np.cumsum(other_ways[first:last] * np.exp(theirs - theirs[-1])))
        within = running[np.searchsorted(theirs, limit - ours, "right")]
        total += (ways[start:stop] * np.exp(ours + theirs[-1] + constant)) @ within
    return total


def _best_rest(rows: Array, columns: Array) -> Array:
    """Return a bound on the log chance of a filling, for each set of row totals, by Lagrange's method."""
    bound = np.zeros(len(rows))
    for total in columns:
        expected = rows * total / columns.sum()
        cells, logs = np.floor(expected), np.log(np.where(rows > 0, expected, 1))
        bound += ((cells - expected) * logs - log_factorial(cells)).sum(axis=1)
    return bound


def _fillings(
    rows: Array, places: Array, columns: list[int], others: list[int], limit: float
) -> tuple[Array, Array, Array]:
    """List the ways to fill some columns, sorted by their key and then by their log chance.

    A key holds the row totals as digits, whose values are `places`. Fillings that are alike in both are
    listed once, and the third array counts them. Those that stay under `limit`, however they are
    completed with the rest and the `others`, are joined too.
    """
    keys, logs, ways = np.zeros(1, np.int64), np.zeros(1), np.ones(1)
    for at, total in enumerate(columns):
        left, factorials = np.full(len(keys), total), log_factorial(np.arange(total + 1))
        free = rows.sum() - sum(keys // place % (row + 1) for row, place in zip(rows, places))
        for row, place in zip(rows, places):
            checkpoint()
            room = row - keys // place % (row + 1)
            free = free - room
            least = np.maximum(left - free, 0)
            choices = np.minimum(left, room) - least + 1
            if choices.sum() > MOST_FILLINGS:
                raise SlangError(*TOO_LARGE)
            source = np.repeat(np.arange(len(keys)), choices)
            cell = np.arange(len(source)) - (np.cumsum(choices) - choices - least)[source]
            keys, logs = keys[source] + cell * place, logs[source] - factorials[cell]
            ways, left, free = ways[source], left[source] - cell, free[source]
        distinct, which = np.unique(keys, return_inverse=True)
        rest = _best_rest(
            rows - distinct[:, None] // places % (rows + 1), np.array(columns[at + 1 :] + others)
        )
        # None may be raised past its key's best, on which the other half's bounds rely.
        best = np.full(len(distinct), -np.inf)
        np.maximum.at(best, which, logs)
        raised = np.maximum(logs, np.minimum(limit - rest - SAME, best)[which])
        logs, ways = raised, ways * np.exp(logs - raised)
        order = np.lexsort((logs, keys))
        keys, logs = keys[order], logs[order]
        new = np.flatnonzero(np.append(True, (np.diff(keys) != 0) | (np.diff(logs) > SAME / 1000)))
        keys, logs, ways = keys[new], logs[new], np.add.reduceat(ways[order], new)
    return keys, logs, ways
