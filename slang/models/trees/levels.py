"""This module decides which levels of a factor boosting may tell apart.

Trees can fit any noise through a factor with many small levels, and then neglect the other variables. So
such levels count as one, unless their rows differ by more than chance.
"""

from __future__ import annotations

import numpy as np

from slang.data.table import Array, Column

SMALL = 20
MANY = 10
# Fewer rows than this share can do little harm.
HARMLESS = 0.05
# Levels differ if the statistic is this many standard deviations above what chance would give.
BEYOND_CHANCE = 2.5
# A factor is encoded if it has more levels than the first, or more than the second and few rows for each.
_MANY_LEVELS, _SOME_LEVELS, _FEW_ROWS = 60, 20, 30


def has_many_levels(column: Column) -> bool:
    """Return whether trees learn better from the target's mean at each level than from sets of levels."""
    if len(column.levels) <= _SOME_LEVELS or column.ordered:
        return False
    levels = np.count_nonzero(column.counts())
    return bool(levels > min(_MANY_LEVELS, max(_SOME_LEVELS, len(column) / _FEW_ROWS)))


def doubtful_levels(codes: Array, levels: int) -> Array:
    """Marks the small levels, if they are enough to do harm."""
    sizes = np.bincount(codes, minlength=levels)
    small = sizes < SMALL
    return small & (np.count_nonzero(sizes[small]) > MANY and sizes[small].sum() > HARMLESS * len(codes))


def pooled_codes(pooled: Array) -> Array:
    """Return a code for each level. All levels marked in `pooled` get the code of the first of them."""
    return np.where(pooled, pooled.argmax(), np.arange(len(pooled)))


def levels_differ(codes: Array, residuals: Array) -> bool:
    """Test the levels by a one-way analysis of variance of `residuals`, which has a row for each score."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    between_df, within_df = len(sizes) - 1, len(codes) - len(sizes)
    if not within_df:
        return False
    centred = residuals - residuals.mean(axis=1, keepdims=True)
    between = sum((np.bincount(codes, each) ** 2 / sizes).sum() for each in centred)
    total = np.square(centred).sum()
    # Under chance, the levels' share of the variance has a beta distribution.
    expected = between_df / (len(codes) - 1)
    spread = np.sqrt(2 * expected * (1 - expected) / (len(codes) + 1))
    return bool(between > (expected + BEYOND_CHANCE * spread) * total)
