"""This module defines the `impute` step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError, counted
from slang.core.parallel import parallel_map
from slang.core.params import Choice, Whole
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.missing import Fill, typical
from slang.models.step import Step, Transform
from slang.models.steps.scale import Standardise, standardise

DISTANCES_AT_ONCE = 500_000
NEIGHBOURS = 10


@stored("impute.knn")
@dataclass(frozen=True, eq=False)
class NeighbourFill(Transform):
    """`NeighbourFill` imputes from the nearest complete rows (`donors`), weighted by exp(-distance)."""

    donors: Array
    scaling: Standardise
    k: int

    def apply(self, x: Frame) -> Frame:
        if not x.has_missing:
            return x
        levels = np.array([len(variable.levels) for variable in x.variables])
        donors = self.scaling.apply(replace(x, values=self.donors)).values
        numbers = donors[:, levels == 0].T
        powers = np.vstack([numbers, numbers**2])
        codes = donors[:, levels > 0].T.astype(np.float32)
        scaled, values = self.scaling.apply(x).values, x.values.copy(order="F")

        def fill(rows: Array) -> None:
            squares = _squares(scaled[rows][:, levels == 0], powers)
            squares += _mismatches(scaled[rows][:, levels > 0], codes)
            row, donor, weight = self._neighbours(squares)
            for column in np.flatnonzero(np.isnan(values[rows]).any(axis=0)):
                answers = _weighted(self.donors[donor, column], row, weight, levels[column])
                gaps = np.isnan(values[rows, column])
                values[rows[gaps], column] = answers[gaps]

        incomplete = np.flatnonzero(np.isnan(values).any(axis=1))
        size = max(1, DISTANCES_AT_ONCE // len(donors))
        parallel_map(fill, [incomplete[start : start + size] for start in range(0, len(incomplete), size)])
        groups = [index for index, variable in enumerate(x.variables) if variable.grouping]
        values[:, groups] = x.values[:, groups]
        return replace(x, values=values)

    def _neighbours(self, squares: Array) -> tuple[Array, Array, Array]:
        """Return pairs of a row and a donor, with their weights. Donors tied with the k-th count too."""
        nearest = np.partition(squares, self.k - 1, axis=1)[:, : self.k]
        reach = nearest[:, -1:] + 1e-10 * (1 + nearest[:, -1:])
        row, donor = np.nonzero(squares <= reach)
        # Measured from the nearest donor, the weights of a far-off row cannot all round to 0.
        return row, donor, np.exp(np.sqrt(nearest.min(axis=1))[row] - np.sqrt(squares[row, donor]))


def _squares(rows: Array, powers: Array) -> Array:
    """Return the squared distances to the donors, over the numbers that each row has."""
    known = np.nan_to_num(rows)
    squares = np.hstack([-2 * known, ~np.isnan(rows)]) @ powers
    squares += np.square(known).sum(axis=1, keepdims=True)
    return np.maximum(squares, 0, out=squares)


def _mismatches(rows: Array, codes: Array) -> Array:
    counts = np.zeros((len(rows), codes.shape[1]), np.int32)
    for own, theirs in zip(rows.T.astype(np.float32), codes):
        counts += own[:, None] != theirs
    return counts - np.isnan(rows).sum(axis=1, keepdims=True, dtype=np.int32)


def _weighted(values: Array, row: Array, weight: Array, levels: int) -> Array:
    """Return each row's weighted mean, or for a factor the level with the most weight."""
    if not levels:
        return np.bincount(row, weight * values) / np.bincount(row, weight)
    votes = np.bincount(
        row * levels + values.clip(0, levels - 1).astype(np.intp), weight, (row[-1] + 1) * levels
    )
    return votes.reshape(-1, levels).argmax(axis=1)


def _donors(x: Frame, k: int) -> Array:
    donors = x.values[~np.isnan(x.values).any(axis=1)]
    if len(donors) < k:
        raise SlangError(
            f"`impute` needs {counted(k, 'complete training row')} as neighbours, and finds {len(donors):,}.",
            'Lower `k`, leave out the columns that are mostly missing, or use `method="median"`.',
        )
    return donors


def _check(data: Data, params: Mapping[str, Any]) -> None:
    if params["method"] == "knn":
        _donors(data.x, params["k"] or NEIGHBOURS)
    elif params["k"] is not None:
        raise SlangError("`k` applies only to imputing by neighbours.", 'Add `method="knn"`.')


@Step(
    params={
        "method": Choice("What stands in for a missing number.", "median", words=("median", "mean", "knn")),
        "k": Whole(f'How many neighbours "knn" uses; {NEIGHBOURS} if absent.', None, low=1),
    },
    check=_check,
    example='data("airquality")\nOzone ~ . | impute(method="knn", k=10) | lm',
)
def impute(data: Data, rng: np.random.Generator, method: str, k: int | None) -> Transform:
    """Fills in missing predictors with the training median or mean, or from the most similar rows.

    A factor gets its most common level. With "knn", nearer rows count for more.
    """
    if method != "knn":
        return Fill(typical(data.x, mean=method == "mean"))
    k = k or NEIGHBOURS
    return NeighbourFill(_donors(data.x, k), standardise(data.x), k)
