"""These kernels score two-way splits, and find the best way to divide a factor's levels in two.

A *tally* describes some rows in `width` numbers: their weight, then the weight of each class or the sum of
the target.
"""

import math
from typing import NamedTuple

import numpy as np

from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel


class LevelTallies(NamedTuple):
    """`LevelTallies` holds the working arrays for the search of one variable in one node."""

    tallies: Array  # one for each level or bin
    present: Array  # the positions in `tallies` that have rows
    keys: Array
    chosen: Array  # by position in `tallies`: 1 for the levels of one side
    total: Array  # the tally of all the levels
    left: Array
    axis: Array
    rows: Array  # by position in `tallies`, how many rows it has; empty if their weight stands for that

    @staticmethod
    def empty(size: int, width: int, counted: bool = False) -> "LevelTallies":
        present, chosen = np.zeros(size + 1, np.uint32), np.zeros(size, np.uint8)
        total, left, axis = np.zeros((3, width))
        rows = np.zeros(size if counted else 0)
        return LevelTallies(np.zeros((size, width)), present, np.zeros(size), chosen, total, left, axis, rows)


@inline_kernel
def _plogp(weight: float) -> float:
    return weight * math.log(weight) if weight > 0 else 0.0


@inline_kernel
def purity(tally: Array, width: int, entropy: bool) -> float:
    """Return minus the rows' weighted impurity, leaving out a term that no split changes."""
    result = 0.0
    for k in range(1, width):
        result += _plogp(tally[k]) if entropy else tally[k] * tally[k]
    return result - _plogp(tally[0]) if entropy else result / tally[0]


@inline_kernel
def split_purity(left: Array, total: Array, width: int, entropy: bool) -> float:
    """Return the purity of `left` plus that of the rest of `total`."""
    one = other = 0.0
    if entropy:
        for k in range(1, width):
            one += _plogp(left[k]) + _plogp(total[k] - left[k])
        return one - _plogp(left[0]) - _plogp(total[0] - left[0])
    for k in range(1, width):
        one += left[k] * left[k]
        other += (total[k] - left[k]) * (total[k] - left[k])
    return one / left[0] + other / (total[0] - left[0])


@inline_kernel
def midpoint(low: float, high: float) -> float:
    """Return a cut above `low` and not above `high`, even if they are neighbouring doubles."""
    middle = low / 2 + high / 2
    return middle if middle > low else high


@private_kernel
def sort_present(present: Array, keys: Array, count: int) -> None:
    """Sort both arrays by key, and by level where keys tie, with Shell's sort."""
    gap = count // 8 + 1
    while gap:
        for i in range(gap, count):
            level, key = present[i], keys[i]
            j = i
            while j >= gap and (keys[j - gap] > key or (keys[j - gap] == key and present[j - gap] > level)):
                present[j], keys[j] = present[j - gap], keys[j - gap]
                j -= gap
            present[j], keys[j] = level, key
        gap = gap // 3 + 1 if gap > 2 else gap - 1


@private_kernel
def _project(groups: LevelTallies, count: int, width: int) -> None:
    """Score levels on the first principal component of their class shares (Coppersmith, Hong and Hosking)."""
    tallies, present, keys, _, total, pull, axis, _ = groups
    commonest = 1
    for k in range(1, width):
        if total[k] > total[commonest]:
            commonest = k
    for k in range(1, width):
        axis[k] = 1.0 if k == commonest else -total[k] / total[0] / (k + 1)
    for _ in range(4):
        for k in range(width):
            pull[k] = 0.0
        for i in range(count):
            key = 0.0
            for k in range(1, width):
                key += tallies[present[i], k] * axis[k]
            keys[i] = key = key / tallies[present[i], 0]
            for k in range(width):
                pull[k] += tallies[present[i], k] * key
        for k in range(1, width):
            axis[k] = pull[k] - pull[0] * total[k] / total[0]


@inline_kernel
def _move(tallies: Array, rows: Array, level: int, sign: float, left: Array, width: int) -> float:
    """Add a level to `left` or take it away, and return the change in its number of rows."""
    for k in range(width):
        left[k] += sign * tallies[level, k]
    return sign * (rows[level] if len(rows) else tallies[level, 0])


@private_kernel
def best_subset(
    groups: LevelTallies,
    count: int,
    width: int,
    least: float,
    entropy: bool,
    tie: float,
    tried: int,
    ordered: bool,
) -> float:
    """Mark in `chosen` the best subset that leaves `least` rows on each side. Return its purity, or -inf.

    With numbers or two classes (`ordered`), the best split is a cut in the order of the levels' means. With
    more classes all subsets of up to `tried` levels are tried; beyond that, a good cut is improved by moving
    single levels. A later split must beat an earlier one by `tie`.
    """
    tallies, present, keys, chosen, total, left, _, rows = groups
    exhaustive = not ordered and count <= tried
    if ordered:
        for i in range(count):
            keys[i] = tallies[present[i], 1] / tallies[present[i], 0]
    elif not exhaustive:
        _project(groups, count, width)
    if not exhaustive:
        sort_present(present, keys, count)
    for k in range(width):
        left[k] = 0.0

    taken, everyone = 0.0, 0.0 if len(rows) else total[0]
    for i in range(count if len(rows) else 0):
        everyone += rows[present[i]]

    best, best_step = -np.inf, 0
    for step in range(1, 1 << (count - 1) if exhaustive else count):
        i, sign = step - 1, 1.0
        if exhaustive:  # In a Gray code each subset differs from the last by one level.
            i = 0
            while not step >> i & 1:
                i += 1
            sign = -1.0 if step >> (i + 1) & 1 else 1.0
        taken += _move(tallies, rows, present[i], sign, left, width)
        if taken >= least and everyone - taken >= least:
            found = split_purity(left, total, width, entropy)
            if found > best + tie:
                best, best_step = found, step
    for i in range(count):
        chosen[present[i]] = (best_step ^ best_step >> 1) >> i & 1 if exhaustive else i < best_step
    if ordered or exhaustive or not best_step:
        return best

    for i in range(best_step, count - 1):
        taken += _move(tallies, rows, present[i], -1.0, left, width)
    for step in range(2 * count):
        level = present[step % count]
        sign = -1.0 if chosen[level] else 1.0
        taken += _move(tallies, rows, level, sign, left, width)
        allowed = taken >= least and everyone - taken >= least
        found = split_purity(left, total, width, entropy) if allowed else best
        if found > best + tie:
            best, chosen[level] = found, sign > 0
        else:
            taken += _move(tallies, rows, level, -sign, left, width)
    return best
