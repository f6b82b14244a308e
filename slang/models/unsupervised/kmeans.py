"""This module defines the `kmeans` learner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.inputs import labels_by_size
from slang.models.learner import Learner
from slang.models.unsupervised.clustering import Clustering, means_of
from slang.models.unsupervised.points import check_distinct, checked_points, training_points


@stored("kmeans")
@dataclass(frozen=True, eq=False)
class KMeans(Clustering):
    """`KMeans` is a fitted k-means model, which assigns each row to the nearest mean."""

    def assign(self, points: Array) -> Array:
        origin = self.means.mean(axis=0)
        means = self.means - origin
        halves = np.square(means).sum(axis=1) / 2
        pieces = np.array_split(points, 1 + len(points) * len(means) // 200_000)
        return np.concatenate([((piece - origin) @ means.T - halves).argmax(axis=1) for piece in pieces])


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    check_distinct(checked_points(data.x), params["k"])
    return params


@Learner(
    params={
        "k": Whole("How many clusters.", low=1, aliases=("centers",)),
        "nstart": Whole("How many random starts to take the best of.", 25, low=1, high=10_000),
    },
    model=KMeans,
    targets=("none",),
    design=False,
    resolve_params=_resolve_params,
    summary=("clustering",),
    effort=10,
    example='data("usarrests")\n~ . | scale | kmeans(k=4)',
)
def kmeans(data: Data, rng: np.random.Generator, k: int, nstart: int) -> KMeans:
    """Splits the rows into `k` clusters, with the least sum of squared distances to the clusters' means."""
    from slang.models.unsupervised.partition import best_partition

    space, points = training_points(data.x)
    labels = best_partition(points, k, nstart, rng)
    means = means_of(points, labels)
    return KMeans(space, means[labels_by_size(labels, len(means))])
