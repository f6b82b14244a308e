"""This module defines the `hclust` learner, which is agglomerative hierarchical clustering."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import checkpoint, parallel_map
from slang.core.params import Choice, Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data
from slang.models import abilities
from slang.models.inputs import labels_by_size
from slang.models.learner import Learner
from slang.models.unsupervised.clustering import Clustering, means_of
from slang.models.unsupervised.points import check_distinct, checked_points, training_points

METHODS = ("single", "complete", "average", "ward.D2")
MOST_ROWS = 25_000
ROWS_AT_ONCE = 128


@stored("hclust")
@dataclass(frozen=True, eq=False)
class Hierarchy(Clustering):
    """A `Hierarchy` is a fitted tree of clusters.

    Each of `pairs` names two merged clusters by their first rows. `labels` is None if the tree is not cut.
    """

    points: Array
    pairs: Array
    heights: Array
    labels: Array | None
    distance: str = "euclidean"

    def training_labels(self, points: Array) -> Array:
        if self.labels is None:
            raise SlangError("This tree is not cut into clusters.", "Say how many, as in `hclust(k=3)`.")
        return self.labels

    def assign(self, points: Array) -> Array:
        """Return the cluster of each point's nearest training row."""
        from slang.models.neighbours.index import Index

        labels, index = self.training_labels(points), Index(_placed(self.points, self.distance))
        label_of_point = np.empty(len(index.counts), np.intp)
        label_of_point[index.point_of_row] = labels
        return index.search(
            _placed(points, self.distance),
            1,
            lambda found: (label_of_point[found.points[found.starts[:-1]]],),
        )[0]

    def validate(self, columns: int) -> None:
        if not (self.points.ndim == 2 and self.points.size and np.isfinite(self.points).all()):
            raise ValueError("the training rows are not a matrix of numbers")

    @abilities.glance
    def glance(self, data: Data) -> Table:
        return Table.of({"n": [len(data)]}) if self.labels is None else super().glance(data)

    @abilities.merges
    def merges(self) -> Table:
        """List the merges. As in R, `left` and `right` hold an earlier step, or minus a row's number."""
        names, sizes = list(range(-1, -len(self.points) - 1, -1)), [1] * len(self.points)
        merges = []
        for step, (first, second) in enumerate(self.pairs.tolist(), 1):
            sizes[first] += sizes[second]
            left, right = sorted((names[first], names[second]), key=lambda name: (name > 0, abs(name)))
            merges.append((sizes[first], left, right))
            names[first] = step
        columns = dict(zip(("size", "left", "right"), np.array(merges).T))
        return Table.of({"step": np.arange(1, len(merges) + 1), "height": self.heights} | columns)

    @abilities.distances
    def distances(self) -> Table:
        count = len(self.points)
        hint = "Take fewer rows first, with `head` or `filter`."
        limits.check_matrix("The table of distances", count * (count - 1) // 2, 16, hint)
        first, second = np.triu_indices(count, 1)
        return Table.of(
            {"from": first + 1, "to": second + 1, "distance": _distances(self.points, self.distance)[0]}
        )


def _placed(points: Array, distance: str) -> Array:
    """Return the points, or for "correlation" ones whose squared distance is 1 less their correlation."""
    if distance == "euclidean":
        return points
    if len(flat := np.flatnonzero(np.ptp(points, axis=1) == 0)):
        raise SlangError(f"Row {flat[0] + 1:,} has one value in every column, so it has no correlation.")
    centred = points - points.mean(axis=1, keepdims=True)
    return centred / np.sqrt(2 * np.square(centred).sum(axis=1, keepdims=True))


def _distances(points: Array, distance: str) -> tuple[Array, Array]:
    """Return all distances, and offsets such that the one from row i to a later j is at `offsets[i] + j`."""
    from slang.models.unsupervised.kernels import fill_distances

    count, columns = len(points), np.array(_placed(points, distance).T, order="C")
    rows = np.arange(count)
    offsets = rows * count - (rows + 1) * (rows + 2) // 2
    distances = np.empty(count * (count - 1) // 2)
    parallel_map(
        lambda start: fill_distances(columns, start, min(start + ROWS_AT_ONCE, count), offsets, distances),
        range(0, count, ROWS_AT_ONCE),
    )
    if distance == "correlation":
        distances *= distances
    return distances, offsets


def _grow(points: Array, method: str, distance: str) -> tuple[Array, Array]:
    """Returns the merges and their heights. SciPy breaks ties unlike R, and so finds other clusters."""
    from slang.models.unsupervised.kernels import agglomerate

    count = len(points)
    distances, offsets = _distances(points, distance)
    if method == "ward.D2":
        distances *= distances
    alive, state = np.arange(count), (np.ones(count), np.full(count, -1), np.empty(count))
    pairs, heights = np.empty((count - 1, 2), np.intp), np.empty(count - 1)
    for done in range(0, count - 1, ROWS_AT_ONCE):
        checkpoint()
        steps = slice(done, done + ROWS_AT_ONCE)
        left = alive[: count - done]
        agglomerate(distances, offsets, METHODS.index(method), left, *state, pairs[steps], heights[steps])
    return pairs, np.sqrt(heights) if method == "ward.D2" else heights


def _cut(pairs: Array, k: int) -> Array:
    root = np.arange(len(pairs) + 1)
    for first, second in pairs[: len(root) - k][::-1].tolist():
        root[second] = root[first]
    labels = np.unique(root, return_inverse=True)[1]
    return np.argsort(labels_by_size(labels, k))[labels]


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if (rows := len(data)) > MOST_ROWS:
        raise SlangError(
            f"The distances between {rows:,} rows would take {4 * rows * (rows - 1) / 2**30:,.1f} GB; "
            f"`hclust` takes at most {MOST_ROWS:,} rows.",
            "Use `kmeans`, which needs no such matrix, or fewer rows.",
        )
    check_distinct(checked_points(data.x), params["k"] or 1)
    return params


@Learner(
    params={
        "k": Whole("How many clusters to cut the tree into; if absent, it is not cut.", None, low=1),
        "method": Choice("How the distance between two clusters is measured.", "complete", words=METHODS),
        "distance": Choice(
            "The distance between two rows: Euclidean, or 1 less their correlation.",
            "euclidean",
            words=("euclidean", "correlation"),
        ),
    },
    model=Hierarchy,
    targets=("none",),
    design=False,
    shares=("k",),
    resolve_params=_resolve_params,
    summary=("clustering",),
    effort=20,
    example='data("usarrests")\n~ . | scale | hclust(k=4, method="ward.D2")',
)
def hclust(
    data: Data, rng: np.random.Generator, k: tuple[int | None, ...], method: str, distance: str
) -> list[Hierarchy]:
    """Builds a tree of clusters by repeatedly merging the two nearest ones."""
    space, points = training_points(data.x)
    pairs, heights = _grow(points, method, distance)
    cuts = [None if each is None else _cut(pairs, each) for each in k]
    return [
        Hierarchy(
            space, points[:0] if cut is None else means_of(points, cut), points, pairs, heights, cut, distance
        )
        for cut in cuts
    ]
