"""This module defines the `encode` step."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core.params import PredictorName
from slang.core.tags import stored
from slang.data.groups import sorted_unique
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.formula.layout import Variable
from slang.models.step import Step, Transform
from slang.models.steps._targets import inner_folds, row_weights, target_columns, target_names
from slang.models.steps._terms import position, replaced

MOST_PRIOR_ROWS = 1000.0


@stored("encode.means")
@dataclass(frozen=True, eq=False)
class LevelMeans:
    """`LevelMeans` holds how far the target's mean at each of a variable's `keys` is from the overall mean.

    Each is shrunk as if `prior_rows` rows with the overall mean were added. `effects` ends in a row of 0.
    """

    column: int
    variables: tuple[Variable, ...]
    keys: Array
    effects: Array
    prior_rows: float


@stored("encode")
@dataclass(frozen=True, eq=False)
class TargetEncoding(Transform):
    """`TargetEncoding` is the transform that replaces factors by the target's mean at each level."""

    factors: tuple[LevelMeans, ...]
    mean: Array
    seed: int

    def apply(self, x: Frame) -> Frame:
        for each in self.factors:
            effects = each.effects[_places(x.values[:, each.column], each.keys)]
            x = replaced(x, each.column, each.variables, self.mean + effects)
        return x

    def apply_to_training(self, data: Data) -> Data:
        """Give each row the means of the other folds, so that no row's column holds its own target."""
        x, y, weights, folds = data.x, target_columns(data), row_weights(data), inner_folds(data, self.seed)
        for each in self.factors:
            places, effects = _places(x.values[:, each.column], each.keys), np.zeros(y.shape)
            for held in folds:
                learned = _effects(places, len(each.keys), y, np.where(held, 0, weights), each.prior_rows)
                effects[held] = learned[places[held]]
            x = replaced(x, each.column, each.variables, self.mean + effects)
        return replace(data, x=x)


def _places(values: Array, keys: Array) -> Array:
    """Return each value's position in the sorted `keys`, or their count if it is not there."""
    places = np.searchsorted(keys, values)
    return np.where(np.append(keys, np.nan)[places] == values, places, len(keys))


def _totals(places: Array, levels: int, y: Array, weights: Array) -> tuple[Array, Array]:
    """Return each level's weight, and its sum of the targets' differences from their mean."""
    weighted = weights[:, None] * (y - weights @ y / (weights.sum() or 1))
    sums = np.column_stack([np.bincount(places, each, levels + 1) for each in weighted.T])
    return np.bincount(places, weights, levels + 1)[:levels, None], sums[:levels]


def _effects(places: Array, levels: int, y: Array, weights: Array, prior_rows: float) -> Array:
    sizes, sums = _totals(places, levels, y, weights)
    return np.vstack([sums / (sizes + prior_rows), np.zeros(y.shape[1])])


def _prior_rows(places: Array, levels: int, y: Array, weights: Array) -> float:
    """Return the ratio of the variances within and between levels, by a one-way analysis of variance."""
    known = (places < levels) & (weights > 0)
    places, y, weights = places[known], y[known], weights[known]
    used = len(sorted_unique(places))
    if not 1 < used < len(y):
        return MOST_PRIOR_ROWS
    sizes, sums = _totals(places, levels, y, weights)
    explained = (sums**2 / np.where(sizes > 0, sizes, 1)).sum()
    total = (weights @ (y - np.average(y, axis=0, weights=weights)) ** 2).sum()
    within = (total - explained) / (len(y) - used)
    between = (explained - (used - 1) * within) / (sizes.sum() - (sizes**2).sum() / sizes.sum())
    return float(np.clip(within / between, 0.1, MOST_PRIOR_ROWS)) if between > 0 else MOST_PRIOR_ROWS


@Step(
    params={
        "...": PredictorName("The factors, or numbers that are codes.", kinds=("factor", "number", "logical"))
    },
    targets=("classes", "numbers"),
    reshapes=True,
    example='data("mtcars")\nmpg ~ wt + carb | encode(carb) | lm',
)
def encode(data: Data, rng: np.random.Generator, rest: list[tuple[Any, str]]) -> TargetEncoding:
    """Replaces a factor with many levels by the target's mean at each level, found out of fold.

    Small levels are shrunk towards the overall mean, which is also what a new or missing level gets.
    """
    y, weights, factors = target_columns(data), row_weights(data), []
    for name in dict.fromkeys(name for _, name in rest):
        column = position(data.x, name)
        values = data.x.values[:, column]
        keys = np.unique(values[~np.isnan(values)])
        places = _places(values, keys)
        prior_rows = _prior_rows(places, len(keys), y, weights)
        variables = tuple(Variable(each, source=name) for each in target_names(data, f"{name}_mean"))
        effects = _effects(places, len(keys), y, weights, prior_rows)
        factors.append(LevelMeans(column, variables, keys, effects, prior_rows))
    return TargetEncoding(tuple(factors), np.average(y, axis=0, weights=weights), int(rng.integers(2**31)))
