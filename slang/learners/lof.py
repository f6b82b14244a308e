from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from slang.data.table import Array, Table
from slang.errors import SlangError
from slang.formula.frame import Data, Frame
from slang.learners import Learner, Model, Prediction
from slang.notes import note
from slang.params import Whole
from slang.unsupervised.points import Space, checked_points, training_points

if TYPE_CHECKING:
    from slang.neighbours.index import Found, Index

NEIGHBOURS = 20
TIED = 1e-12


@dataclass(frozen=True, eq=False)
class LocalOutliers(Model):
    """For each training row: the distance to its k-th neighbour, its density and its score."""

    space: Space
    k: int
    points: Array
    radii: Array
    densities: Array
    scores: Array

    def predict(self, x: Frame) -> Prediction:
        from slang.neighbours.index import Index

        queries = self.space.points(x)
        reach, around = _means(Index(self.points), queries, self.k, self.radii, self.densities, own=False)
        return Prediction(around * reach)

    def validate(self, columns: int) -> None:
        if not (self.points.ndim == 2 and np.isfinite(self.points).all() and 0 < self.k < len(self.points)):
            raise ValueError("the training rows do not give `k` neighbours")

    def glance(self) -> Table:
        return Table.of({"n": [len(self.points)], "k": [self.k], "max_score": [self.scores.max()]})

    def outliers(self) -> Table:
        order = np.argsort(-self.scores, kind="stable")
        return Table.of({"row": order + 1, "score": self.scores[order]})


def _means(
    index: Index, queries: Array, k: int, radii: Array, densities: Array, own: bool
) -> tuple[Array, ...]:
    """Each query's mean reachability distance to its neighbours, and their mean density.

    `own` says that the queries are the training rows, which are not their own neighbours.
    """
    of_point = np.empty((2, len(index.counts)))
    of_point[:, index.point_of_row] = radii, densities

    def average(found: Found) -> tuple[Array, ...]:
        starts, points = found.starts[:-1], found.points[: found.starts[-1]]
        weights = index.counts[points]
        weights[starts] -= own
        radius, density = of_point[:, points]
        reach = np.maximum(radius, np.sqrt(found.squares[: len(points)]))
        total = np.add.reduceat(weights, starts)
        return tuple(np.add.reduceat(weights * each, starts) / total for each in (reach, density))

    return index.search(queries, k + own, average, TIED)


def _radii(index: Index, queries: Array, k: int) -> Array:
    return np.sqrt(index.search(queries, k + 1, lambda found: (found.squares[found.starts[1:] - 1],))[0])


def _settle(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    checked_points(data.x)
    k = params["k"] or min(NEIGHBOURS, max(1, len(data) // 2))
    if k >= len(data):
        raise SlangError(
            f"`k` is {k:,}, but a row has only {len(data) - 1:,} others to be its neighbours.", "Lower `k`."
        )
    return {"k": k}


@Learner(
    params={
        "k": Whole(f"How many neighbours; if absent, {NEIGHBOURS}, or at most half the rows.", None, low=1)
    },
    model=LocalOutliers,
    targets=("none",),
    design=False,
    settle=_settle,
    summary=("outliers",),
    effort=10,
    example='data("usarrests")\n~ . | scale | lof(k=5)',
)
def lof(data: Data, rng: np.random.Generator, k: int) -> LocalOutliers:
    """The local outlier factor: near 1 for a row as crowded as its neighbours, higher for a lonelier one."""
    from slang.neighbours.index import Index

    space, points = training_points(data.x)
    index = Index(points)
    radii = _radii(index, points, k)
    if (stacked := radii == 0).any():
        note("Some rows have `k` or more copies. Their neighbourhoods reach to the nearest different row.")
        radii[stacked] = _radii(Index(np.unique(points, axis=0)), points[stacked], 1)
    densities = 1 / _means(index, points, k, radii, radii, own=True)[0]
    around = _means(index, points, k, radii, densities, own=True)[1]
    return LocalOutliers(space, k, points, radii, densities, around / densities)
