"""This module estimates densities with a Gaussian kernel and Silverman's rule for its width, as R does."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.core.notes import note
from slang.data.table import Array
from slang.reports.blocks import Layer

POINTS = 512
# Values are rounded to this share of the kernel's width, so that few distinct ones are within its reach.
GRAIN = 1 / 32
REACH = 6


def densities(values: Array, groups: dict[str, Array]) -> Iterator[Layer]:
    for series, rows in groups.items():
        if len(rows) < 2:
            note("A density needs two rows or more, so a group of one row is left out.")
        else:
            yield Layer("line", *_density(values[rows]), series)


def _density(values: Array) -> tuple[Array, Array]:
    deviation, (lower, upper) = values.std(ddof=1), np.quantile(values, [0.25, 0.75])
    spread = min(deviation, (upper - lower) / 1.34) or deviation or abs(values[0]) or 1
    width = 0.9 * spread * len(values) ** -0.2
    x = np.linspace(values.min() - 3 * width, values.max() + 3 * width, POINTS)
    if x[1] - x[0] > width:  # Outliers have made the steps so long that they could miss a peak.
        steps = np.unique(np.round(values / width))[:, None] + np.arange(-REACH - 1, REACH + 2)
        x = np.unique(steps) * width
    grains, counts = np.unique(np.round((values - x[0]) / width / GRAIN), return_counts=True)
    centres, heights = grains * GRAIN, []
    for at in (x - x[0]) / width:
        close = slice(*np.searchsorted(centres, [at - REACH, at + REACH]))
        heights.append(np.exp(-0.5 * np.square(centres[close] - at)) @ counts[close])
    return x, np.array(heights) / (len(values) * width * np.sqrt(2 * np.pi))
