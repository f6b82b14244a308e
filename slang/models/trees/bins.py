"""This module cuts variables into a few ordered bins, for symmetric trees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.inputs import columns_by_content

_PRIOR_ROWS = 10
_MOST_ORDERS = 3


@stored("auto.bins")
@dataclass(frozen=True, eq=False)
class Bins:
    """`Bins` gives a bin to each value of the variable at `column`.

    A value above i of the `edges` is in the bin `numbers[i]`, and a missing one is in the last of `numbers`.
    """

    column: int
    edges: Array
    numbers: Array

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1


def binned(bins: tuple[Bins, ...], x: Frame) -> Array:
    """Return a row of bins for each of `bins`. NaN sorts after infinity."""
    places = (np.searchsorted(np.append(each.edges, np.inf), x.values[:, each.column]) for each in bins)
    return np.array([each.numbers[own] for each, own in zip(bins, places)])


def bins_of(x: Frame, y: Array, weights: Array, most: int, rng: np.random.Generator) -> tuple[Bins, ...]:
    """Bin each variable. `y` has a row for each score, by which a factor's levels are put in order."""
    found = []
    for column in columns_by_content(x.values).tolist():
        variable, values = x.variables[column], x.values[:, column]
        if (levels := len(variable.levels)) > 2 and not variable.ordered:
            codes = np.nan_to_num(values, nan=levels).astype(np.intp)
            found += [
                Bins(column, np.arange(levels - 1) + 0.5, each)
                for each in _orders(codes, levels + 1, y, weights, most)
            ]
        else:
            found.append(_number_bins(column, values, most, rng))
    return tuple(found)


def _number_bins(column: int, values: Array, most: int, rng: np.random.Generator) -> Bins:
    """Cut at quantiles that are shifted at random, so that the folds together have many more cuts."""
    known = values[~np.isnan(values)]
    distinct, sizes = np.unique(known, return_counts=True)
    places = np.arange(len(distinct) - 1)
    if len(distinct) > most:
        # A value that fills many rows takes no more than one bin's share, and sparse tails get some too.
        gaps = np.gradient(distinct)
        shares = np.cumsum(
            np.minimum(sizes / len(known), 1 / most) + 0.25 * np.minimum(gaps / gaps.sum(), 1 / most)
        )
        wanted = (np.arange(most) + rng.random()) / most * shares[-1]
        places = np.unique(np.searchsorted(shares, wanted).clip(max=len(distinct) - 2))
    edges = distinct[places] / 2 + distinct[places + 1] / 2
    numbers = np.arange(len(edges) + 1)
    if len(known) == len(values):
        numbers = np.append(numbers, np.searchsorted(edges, np.median(known)))
    else:
        numbers = np.append(numbers + 1, 0) if rng.random() < 0.5 else np.append(numbers, len(numbers))
    return Bins(column, edges, numbers.astype(np.uint8))


def _orders(codes: Array, levels: int, y: Array, weights: Array, most: int) -> list[Array]:
    """Rank the levels by their shrunken mean targets, along each of the main directions of those means."""
    sizes, centred = np.bincount(codes, weights, levels), y - (y @ weights / (weights.sum() or 1))[:, None]
    means = np.array([np.bincount(codes, weights * each, levels) for each in centred]) / (sizes + _PRIOR_ROWS)
    directions = np.linalg.svd(means * np.sqrt(sizes), full_matrices=False)[0].T[
        : min(max(len(y) - 1, 1), _MOST_ORDERS)
    ]
    ranks = [np.unique(each @ means, return_inverse=True)[1] for each in directions]
    return [(each * min(levels, most) // levels).astype(np.uint8) for each in ranks]
