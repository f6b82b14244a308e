"""This module defines the `lof` learner, which scores rows by their local outlier factor."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.learner import Learner, Model
from slang.models.unsupervised.points import LARGEST_VALUE, Space, checked_points, training_points
from slang.tasks.prediction import Prediction

if TYPE_CHECKING:
    from slang.models.neighbours.index import Index, NeighbourLists, Reducer

NEIGHBOURS = 20
TIED = 1e-12
MOST_KEPT = 2**23


@stored("lof")
@dataclass(frozen=True, eq=False)
class LocalOutliers(Model):
    """`LocalOutliers` is a fitted `lof` model.

    For each training row it has the distance to the k-th neighbour (`radii`), the density and the score.
    """

    space: Space
    k: int
    points: Array
    radii: Array
    densities: Array
    scores: Array

    def predict(self, x: Frame) -> Prediction:
        from slang.models.neighbours.index import Index

        index = Index(self.points)
        average = _averager(index, self.radii, self.densities, own=False)
        points = self.space.points(x).clip(-LARGEST_VALUE, LARGEST_VALUE)
        reach, around = index.search(points, self.k, average, TIED)
        return Prediction(around * reach)

    def validate(self, columns: int) -> None:
        if not (self.points.ndim == 2 and np.isfinite(self.points).all() and 0 < self.k < len(self.points)):
            raise ValueError("the training rows do not give `k` neighbours")

    @abilities.glance
    def glance(self) -> Table:
        return Table.of({"n": [len(self.points)], "k": [self.k], "max_score": [self.scores.max()]})

    @abilities.outliers
    def outliers(self) -> Table:
        order = np.argsort(-self.scores, kind="stable")
        return Table.of({"row": order + 1, "score": self.scores[order]})


def _averager(index: Index, radii: Array, densities: Array, own: bool) -> Reducer:
    """Return a function that gives each query's mean reachability distance and mean neighbour density.

    `own` says that the queries are the training rows, which are not their own neighbours.
    """
    of_point = np.empty((2, len(index.counts)))
    of_point[:, index.point_of_row] = radii, densities

    def average(found: NeighbourLists) -> tuple[Array, ...]:
        starts, points = found.starts[:-1], found.points[: found.starts[-1]]
        weights = index.counts[points]
        weights[starts] -= own
        radius, density = of_point.take(points, axis=1)
        reach = np.maximum(radius, np.sqrt(found.squares[: len(points)]))
        total = np.add.reduceat(weights, starts)
        return tuple(np.add.reduceat(weights * each, starts) / total for each in (reach, density))

    return average


def _neighbourhoods(index: Index, queries: Array, k: int) -> tuple[Array, Callable[[Reducer], Array]]:
    """Return each query's distance to its k-th neighbour, and a function that revisits its neighbours.

    Those are kept, unless ties or a large `k` make them too many: then they are searched for each time.
    """
    from slang.models.neighbours.index import NeighbourLists

    width = k + 1 if len(queries) * k <= MOST_KEPT else 0

    def keep(found: NeighbourLists) -> tuple[Array, ...]:
        entries = np.minimum(found.starts[:-1, None] + np.arange(width), found.starts[-1] - 1)
        last = found.squares[found.starts[1:] - 1]
        return last, np.diff(found.starts), found.points[entries], found.squares[entries]

    last, sizes, points, squares = index.search(queries, k + 1, keep, TIED)
    is_kept = sizes <= width
    entries = (np.arange(width) < sizes[:, None]) & is_kept[:, None]
    kept = NeighbourLists(np.append(0, sizes[is_kept].cumsum()), points[entries], squares[entries])

    def again(use: Reducer) -> Array:
        means = np.empty((2, len(queries)))
        means[:, is_kept], means[:, ~is_kept] = use(kept), index.search(queries[~is_kept], k + 1, use, TIED)
        return means

    return np.sqrt(last), again


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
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
    resolve_params=_resolve_params,
    summary=("outliers",),
    effort=10,
    example='data("usarrests")\n~ . | scale | lof(k=5)',
)
def lof(data: Data, rng: np.random.Generator, k: int) -> LocalOutliers:
    """Scores each row by its local outlier factor.

    The score is near 1 for a row in as dense a region as its neighbours, and higher for a more isolated one.
    """
    from slang.models.neighbours.index import Index

    space, points = training_points(data.x)
    index = Index(points)
    radii, again = _neighbourhoods(index, points, k)
    if (stacked := radii == 0).any():
        note("Some rows have `k` or more copies. Their neighbourhoods reach to the nearest different row.")
        radii[stacked] = _neighbourhoods(Index(np.unique(points, axis=0)), points[stacked], 1)[0]
    densities = 1 / again(_averager(index, radii, radii, own=True))[0]
    around = again(_averager(index, radii, densities, own=True))[1]
    return LocalOutliers(space, k, points, radii, densities, around / densities)
