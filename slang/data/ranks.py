"""Ranks, as R's `rank` gives them."""

import numpy as np

from slang.data.table import Array


def tied_ranks(values: Array) -> Array:
    """Tied values share the mean of their ranks, and a missing value has none."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (np.cumsum(counts) - (counts - 1) / 2)[position])
