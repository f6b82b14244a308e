"""This module defines the `gmm` learner, which chooses among Gaussian mixtures by BIC."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError, counted, listing
from slang.core.parallel import parallel_map
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import clip_extremes, labels_by_size
from slang.models.learner import Learner
from slang.models.unsupervised.clustering import Clustering
from slang.models.unsupervised.mixture import MixtureFit, Sample, fit_mixture, structures_for
from slang.models.unsupervised.points import (
    Space,
    check_distinct,
    check_numeric,
    checked_points,
    training_points,
)
from slang.tasks.prediction import Prediction

MOST_TRIED = 9
STARTS = 10


@stored("gmm")
@dataclass(frozen=True, eq=False)
class Mixture(Clustering):
    """A `Mixture` is a fitted `gmm` model, which assigns each row to its most probable component."""

    fitted: MixtureFit

    def assign(self, points: Array) -> Array:
        return self.fitted.components.memberships(points)[0].argmax(axis=0)

    def predict(self, x: Frame) -> Prediction:
        components = self.fitted.components
        members = components.memberships(clip_extremes(self.space.points(x), components.whitening))[0]
        chances = {f"prob_{number}": each for number, each in enumerate(members, 1)}
        return Prediction(members.argmax(axis=0) + 1.0, extra=chances)

    @abilities.clusters
    def clusters(self, data: Data) -> Table:
        members = self.fitted.components.memberships(self.space.points(data.x))[0]
        return super().clusters(data).with_columns({"probability": members.max(axis=0)})

    @abilities.glance
    def glance(self, data: Data) -> Table:
        fitted = self.fitted
        figures = {"covariance": [fitted.structure], "loglik": [fitted.loglik], "bic": [fitted.bic]}
        return super().glance(data).with_columns(figures)


def _resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    check_numeric(data.x, "gmm")
    points = checked_points(data.x)
    if constant := np.flatnonzero(points.min(axis=0) == points.max(axis=0)).tolist():
        names = Space.of(data.x.layout).names
        raise SlangError(
            f"`gmm` cannot use a column that never varies: {listing(names[at] for at in constant)}.",
            "Leave it out of the formula.",
        )
    check_distinct(points, params["k"] or 1)
    k, (rows, columns) = params["k"] or MOST_TRIED, points.shape
    hint = "Lower `k`, or reduce the columns with the `pca` step."
    limits.check_matrix("The working matrix of `gmm`", 16 * k, max(columns**2, rows), hint)
    return params


def _best_of_size(sample: Sample, k: int, seed: int, rival: float) -> MixtureFit | None:
    from slang.models.unsupervised.partition import best_partition

    points = sample.points
    starts: list[Array] = []
    for seen in (points, points / points.std(axis=0)):
        labels = best_partition(seen, k, STARTS, np.random.default_rng([seed, k]))
        labels = np.argsort(labels_by_size(labels, k))[labels]
        if not any(np.array_equal(labels, other) for other in starts):
            starts.append(labels)
    attempts = [(labels, each) for each in structures_for(k, points.shape[1]) for labels in starts]
    return _highest(parallel_map(lambda attempt: fit_mixture(sample, *attempt, rival), attempts))


def _highest(fits: list[MixtureFit | None]) -> MixtureFit | None:
    return max(filter(None, fits), key=lambda each: each.bic, default=None)


@Learner(
    params={"k": Whole(f"How many clusters; if absent, the best of 1 to {MOST_TRIED} by BIC.", None, low=1)},
    model=Mixture,
    targets=("none",),
    design=False,
    resolve_params=_resolve_params,
    summary=("clustering",),
    effort=50,
    example='data("iris")\n~ . - Species | gmm(k=3)',
)
def gmm(data: Data, rng: np.random.Generator, k: int | None) -> Mixture:
    """Fits a mixture of Gaussians, which gives each row a probability of being in each cluster.

    BIC chooses among mclust's fourteen structures for the clusters' covariances.
    """
    space, points = training_points(data.x, scaled=True)
    points, seed = np.asfortranarray(points), int(rng.integers(2**31))
    sizes = [k] if k else range(1, min(MOST_TRIED, len(np.unique(points, axis=0))) + 1)
    sample, best = Sample.of(points), None
    for size in sizes:
        best = _highest([best, _best_of_size(sample, size, seed, best.bic if best else -np.inf)])
    if best is None:
        raise SlangError(
            f"With {counted(sizes[0], 'cluster')}, a Gaussian shrinks onto a single point.",
            "Lower `k`, or use `kmeans`.",
        )
    members = best.components.memberships(points)[0]
    components = best.components.take(labels_by_size(members.argmax(axis=0), len(members)))
    return Mixture(space, components.means, replace(best, components=components))
