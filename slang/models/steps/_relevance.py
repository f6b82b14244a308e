"""This module measures how much each variable, taken alone, tells about the target."""

from __future__ import annotations

import math

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.blocks import has_missing, per_column
from slang.data.table import Array
from slang.formula.frame import Data

TARGET_BINS = 5


def correlations(data: Data) -> Array:
    """Return each variable's absolute correlation with the target, over the rows that have a value.

    Between a number and a factor this is the correlation ratio, and between two factors the root of Goodman
    and Kruskal's tau. Both are the plain correlation when a factor has two levels.
    """
    values, size = data.x.values, len(data.classes)
    is_factor = np.array([bool(variable.levels) for variable in data.x.variables], bool)
    squares = np.zeros(len(is_factor))
    squares[~is_factor] = _explained_of_numbers(
        values.T[~is_factor] if is_factor.any() else values.T, data.y, size
    )
    for index in np.flatnonzero(is_factor):
        known = ~np.isnan(values[:, index])
        codes, y = values[known, index].astype(np.intp), data.y[known]
        if len(y) and y.min() < y.max():
            squares[index] = _tau(_crossed(codes, y, size)) if size else _explained_by_levels(y, codes)
    return np.sqrt(np.maximum(squares, 0))


def _explained_of_numbers(values: Array, y: Array, classes: int) -> Array:
    """Return the share of variance that each row of `values` and the target have in common."""
    targets = (y == np.arange(classes)[:, None]).astype(float) if classes else (y - y.mean())[None]
    powers = targets if classes else np.vstack([targets, targets**2])
    totals = powers.sum(axis=1)

    def of(columns: Array) -> Array:
        # Subtracting a value of the column first leaves a constant exactly 0.
        centred = columns - np.fmax.reduce(columns, axis=1, keepdims=True)
        gaps = np.isnan(centred) if has_missing(centred) else None
        rows, sums = np.full(len(columns), len(y)), totals[None]
        if gaps is not None:
            centred[gaps] = 0
            rows, sums = np.maximum(len(y) - gaps.sum(axis=1), 1), ~gaps @ powers.T
        centred -= (centred.sum(axis=1) / rows)[:, None]
        if gaps is not None:
            centred[gaps] = 0
        shared = np.square(centred @ targets.T)
        if classes:
            explained = (shared / np.maximum(sums, 1)).sum(axis=1)
        else:
            explained = _ratio(shared[:, 0], sums[:, 1] - np.square(sums[:, 0]) / rows)
        return _ratio(explained, np.vecdot(centred, centred))

    return per_column(of, values)


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


def _explained_by_levels(y: Array, codes: Array) -> float:
    y = y - y.mean()
    return _ratio(np.bincount(codes, y) ** 2, np.bincount(codes)).sum() / (y @ y)


def _tau(counts: Array) -> float:
    shares = counts / counts.sum()
    by_chance = np.square(shares.sum(axis=0)).sum()
    return (_ratio(np.square(shares).sum(axis=1), shares.sum(axis=1)).sum() - by_chance) / (1 - by_chance)


def _crossed(codes: Array, y: Array, classes: int) -> Array:
    """Return a table of counts, with a row for each code and a column for each class."""
    return np.bincount(codes * classes + y, minlength=(codes.max() + 1) * classes).reshape(-1, classes)


def information_gains(data: Data) -> Array:
    """Return gains in bits. Numbers are binned first, and a numeric target into five bins of equal count."""
    y, size = data.y, len(data.classes)
    if not size:
        y, size = np.searchsorted(np.quantile(y, np.arange(1, TARGET_BINS) / TARGET_BINS), y), TARGET_BINS
    gains = np.zeros(len(data.x.variables))
    for index, (variable, values) in enumerate(zip(data.x.variables, data.x.values.T)):
        checkpoint()
        known = ~np.isnan(values)
        if not known.any():
            continue
        counts = _crossed(np.unique(values[known], return_inverse=True)[1], y[known], size)
        counts = counts if variable.levels else _intervals(counts)
        # Rows without a value are spread over the values, so they dilute the gain.
        counts = counts + np.outer(counts.sum(axis=1) / known.sum(), np.bincount(y[~known], minlength=size))
        gains[index] = (_bits(counts.sum(axis=0)) - _bits(counts).sum()) / len(y)
    return gains


def _bits(counts: Array) -> Array:
    """Return the entropy of counts along the last axis, times their sum."""

    def weighted_log(values: Array) -> Array:
        return values * np.log2(np.maximum(values, 1e-300))

    return weighted_log(counts.sum(axis=-1)) - weighted_log(counts).sum(axis=-1)


def _intervals(counts: Array) -> Array:
    """Merges the class counts of sorted values into intervals, by Fayyad and Irani's (1993) rule."""
    waiting, done = [counts], []
    while waiting:
        part = waiting.pop()
        if cut := _best_cut(part):
            waiting += [part[:cut], part[cut:]]
        else:
            done.append(part.sum(axis=0))
    return np.array(done)


def _best_cut(counts: Array) -> int:
    """Return how many values go to the left, or 0 if no cut saves more bits than it takes to describe."""
    if len(counts) < 2:
        return 0
    total, left = counts.sum(axis=0), counts[:-1].cumsum(axis=0)
    remaining = _bits(left) + _bits(total - left)
    best = int(remaining.round(9).argmin())
    sides = np.array([total, left[best], total - left[best]])
    bits, classes = _bits(sides), np.count_nonzero(sides, axis=1)
    coding = classes * bits / sides.sum(axis=1)
    cost = math.log2(len(left)) + math.log2(3 ** int(classes[0]) - 2) - coding[0] + coding[1] + coding[2]
    return best + 1 if bits[0] - remaining[best] > max(cost, 1e-9) else 0
