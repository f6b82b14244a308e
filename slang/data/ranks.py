"""This module ranks values as R's `rank` does."""

import numpy as np

from slang.data.table import Array


def tied_ranks(values: Array, weights: Array | None = None) -> Array:
    """Return ranks in which ties share their mean and a missing value has none. A weight counts copies."""
    position = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(position, weights)
    return np.where(np.isnan(values), np.nan, (np.cumsum(counts) - (counts - 1) / 2)[position])
