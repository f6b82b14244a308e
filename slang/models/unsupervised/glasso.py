"""This module defines the `glasso` learner, which is the graphical lasso."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Number
from slang.core.tags import stored
from slang.data.table import Array, Column, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.unsupervised.points import check_numeric, checked_points, training_points
from slang.tasks.prediction import Prediction

MOST_SWEEPS = 500


@stored("glasso")
@dataclass(frozen=True, eq=False)
class Graph(Model):
    """A `Graph` is a fitted graphical lasso. Its edges are the partial correlations that are not zero."""

    names: tuple[str, ...]
    partial_correlations: Array
    rho: float
    rows: int

    def predict(self, x: Frame) -> Prediction:
        raise SlangError("`glasso` relates columns, and makes no predictions.", "Ask for its `edges`.")

    @abilities.glance
    def glance(self) -> Table:
        return Table.of({"n": [self.rows], "rho": [self.rho], "edges": [len(self.edges())]})

    @abilities.edges
    def edges(self) -> Table:
        first, second = np.nonzero(np.triu(self.partial_correlations, 1))
        strength = self.partial_correlations[first, second]
        ends = {"from": Column.coded(first, self.names), "to": Column.coded(second, self.names)}
        return Table.of(ends | {"partial_cor": strength}).take(np.argsort(-np.abs(strength), kind="stable"))


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    check_numeric(data.x, "glasso")
    points = checked_points(data.x)
    columns = points.shape[1]
    if columns < 2:
        raise SlangError("`glasso` needs at least two numeric columns to relate.", "Name more columns.")
    limits.check_matrix("The working matrix of `glasso`", 6 * columns, columns, "Use fewer columns.")
    if params["rho"] == 0 and np.linalg.matrix_rank(points - points.mean(axis=0)) < columns:
        raise SlangError("With `rho=0`, no column may be determined by the others.", "Use a `rho` above 0.")
    return params


def _precision(target: Array, penalty: Array) -> Array:
    """Run block coordinate descent (Friedman, Hastie and Tibshirani, 2008) on a matrix with unit diagonal."""
    from slang.models.unsupervised.kernels import lasso_column

    covariance, slopes = target.copy(), np.zeros_like(target)
    for _ in range(MOST_SWEEPS):
        change = 0.0
        for column in range(len(target)):
            checkpoint()
            change = max(
                change, lasso_column(target[column], penalty[column], column, covariance, slopes[column])
            )
        if change < 1e-8:
            break
    else:
        note("`glasso` did not converge. A larger `rho` or the `scale` step helps.")
    precision = (np.eye(len(target)) - slopes) / (1 - (covariance * slopes).sum(axis=1, keepdims=True))
    return (precision + precision.T) / 2


@Learner(
    params={"rho": Number("The penalty, on the scale of the covariances. More gives fewer edges.", low=0)},
    model=Graph,
    targets=("none",),
    design=False,
    resolve_params=_resolve_params,
    summary=("glance", "edges"),
    effort=5,
    example='data("mtcars")\n~ . | scale | glasso(rho=0.4)',
)
def glasso(data: Data, rng: np.random.Generator, rho: float) -> Graph:
    """The graphical lasso finds which columns are still related once all the others are accounted for."""
    space, points = training_points(data.x)
    covariance = np.cov(points, rowvar=False) + rho * np.eye(len(space.names))
    units = _outer_roots(covariance)
    precision = _precision(covariance / units, rho / units) if rho else np.linalg.inv(covariance / units)
    return Graph(space.names, -precision / _outer_roots(precision), rho, len(data))


def _outer_roots(matrix: Array) -> Array:
    roots = np.sqrt(matrix.diagonal())
    return np.outer(roots, roots)
