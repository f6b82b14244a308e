"""This module scales learners' inputs, and orders columns and classes by content and not by name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array


def centre_and_spread(values: Array) -> tuple[Array, Array]:
    """Returns each column's mean and standard deviation, which for a constant are exactly its value and 0."""
    lowest = values.min(axis=0)
    centre = np.where(lowest < values.max(axis=0), values.mean(axis=0), lowest)
    squares = values - centre
    squares *= squares
    return centre, np.sqrt(squares.sum(axis=0) / max(len(values) - 1, 1))


@stored("scaling")
@dataclass(frozen=True, eq=False)
class Scaling:
    """A `Scaling` subtracts `centre` and multiplies by `factor`, which is 0 for a constant column."""

    centre: Array
    factor: Array

    @staticmethod
    def of(values: Array, spared: Array | bool = False) -> Scaling:
        """Learn to scale each column to mean 0 and standard deviation 1, except the `spared` columns."""
        centre, spread = centre_and_spread(values)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        return Scaling(np.where(spared, 0.0, centre), np.where(spared, 1.0, factor))

    @staticmethod
    def of_design(design: Array) -> Scaling:
        """Learn to scale all but the 0/1 columns, where scaling would make a rare level an outlier."""
        binary = ((design == 0) | (design == 1)).all(axis=0)
        return Scaling.of(design, spared=binary & design.any(axis=0) & ~design.all(axis=0))

    def __call__(self, values: Array) -> Array:
        scaled = values - self.centre
        scaled *= self.factor
        return scaled

    def undone(self, scaled: Array) -> Array:
        return self.centre + np.divide(scaled, self.factor, out=np.zeros_like(scaled), where=self.factor > 0)


def clip_extremes(rows: Array, matrices: Array) -> Array:
    """Clip extreme values in `rows`, so that their product with each matrix can be squared."""
    bounds = 1e100 / np.abs(matrices).max(axis=(0, 2), initial=1e-200)
    return rows.clip(-bounds, bounds)


def columns_by_content(values: Any) -> Array:
    """Return an order of the columns that depends neither on their names nor on their given order."""
    weights = np.sqrt(np.arange(values.shape[0]) + np.pi)
    if not isinstance(values, np.ndarray):  # It is sparse.
        return np.argsort(weights @ values, kind="stable")
    if np.isnan(values).any():
        values = np.nan_to_num(values, nan=-np.pi)
    keys = np.einsum("ij,i->j", values, weights)
    return np.argsort(keys, kind="stable")


def labels_by_size(y: Array, count: int = 0) -> Array:
    """Order classes or clusters from largest to smallest, then by first row, so names do not matter."""
    sizes = np.bincount(y, minlength=count)
    first = np.full(len(sizes), len(y))
    np.minimum.at(first, y, np.arange(len(y)))
    return np.lexsort((first, -sizes))


def softmax(scores: Array) -> Array:
    """Returns log-odds as probabilities. The last axis runs over the classes."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def logistic(scores: Array, out: Array | None = None) -> Array:
    shares = np.tanh(np.multiply(0.5, scores, out=out), out=out)
    shares *= 0.5
    shares += 0.5
    return shares
