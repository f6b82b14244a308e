"""This module computes covariances that allow for unequal variances and for clusters of rows.

It follows Zeileis (2006) and Zeileis, Köll and Graham (2020), in the Journal of Statistical Software.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.notes import note
from slang.data.table import Array

FEW_CLUSTERS = 20


@dataclass(frozen=True, eq=False)
class Sandwich:
    """A `Sandwich` is a kind of robust error, from "HC0" to "HC3", with the rows' codes in any clusters."""

    kind: str
    clusters: Mapping[str, Array]

    @property
    def needs_leverage(self) -> bool:
        return self.kind in ("HC2", "HC3")

    @property
    def label(self) -> str:
        return f"clustered by {' and '.join(self.clusters)}" if self.clusters else f"robust ({self.kind})"

    def fewest(self, used: Array) -> int | None:
        """Return the number of clusters among the `used` rows, by the column that has the fewest."""
        return min((_count(codes, used) for codes in self.clusters.values()), default=None)

    def covariance(
        self,
        z: Array,
        root: Array,
        scores: Array,
        leverage: Array | None,
        used: Array,
        parameters: float,
        by_fewest: bool = False,
    ) -> Array:
        """Return the covariance of the coefficients of `z`, whose inverse information is `root root'`.

        `scores` has the slope of each row's log-likelihood, and `used` marks the rows that count. With
        `by_fewest` each way of clustering is corrected by the smallest number of clusters, and not its own.
        """
        rows, fewest = int(used.sum()), self.fewest(used)
        if leverage is not None:
            # A row that is fitted exactly has no residual to inflate.
            free = np.where(leverage < 1 - 1e-10, 1 - leverage, np.inf)
            scores = scores / (free if self.kind == "HC3" else np.sqrt(free))
        pulls = root.T @ z
        pulls *= scores
        if fewest is None:
            meat = pulls @ pulls.T
        else:
            _check_count(fewest)
            meat = np.zeros((len(pulls),) * 2)
            for size in range(1, len(self.clusters) + 1):
                for together in combinations(self.clusters.values(), size):
                    codes = _crossed(together)
                    sums = np.array([np.bincount(codes, each) for each in pulls], ndmin=2)
                    count = fewest if by_fewest else _count(codes, used)
                    meat -= (-1) ** size * count / (count - 1) * (sums @ sums.T)
        if self.kind == "HC1":
            meat *= (rows - (fewest is not None)) / (rows - parameters) if rows > parameters else np.nan
        return root @ meat @ root.T


def _count(codes: Array, used: Array) -> int:
    return int(np.count_nonzero(np.bincount(codes, used)))


def _crossed(factors: tuple[Array, ...]) -> Array:
    codes = factors[0]
    for other in factors[1:]:
        codes = np.unique(codes * (other.max() + 1) + other, return_inverse=True)[1]
    return codes


def _check_count(clusters: int) -> None:
    if clusters < 2:
        raise SlangError("Clustered errors need at least two clusters.", 'Use `se="HC3"` instead.')
    if clusters < FEW_CLUSTERS:
        note(f"With only {counted(clusters, 'cluster')}, clustered errors tend to be too small.")
