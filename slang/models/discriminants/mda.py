"""This module defines the `mda` learner, which is mixture discriminant analysis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.parallel import checkpoint
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import Scaling, labels_by_size, softmax
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

STARTS = 5
# This share of each direction's variance is added within subclasses, where a dummy variable may have none.
RIDGE = 1e-6


@stored("mda")
@dataclass(frozen=True, eq=False)
class MixtureDiscriminant(Model):
    """A `MixtureDiscriminant` has a linear score for each subclass. `owners` gives each subclass's class."""

    scaling: Scaling
    slopes: Array
    intercepts: Array
    owners: Array
    rows: int

    def predict(self, x: Frame) -> Prediction:
        shares = softmax(self.scaling(x.design) @ self.slopes + self.intercepts)
        return Prediction(shares @ np.eye(self.owners.max() + 1)[self.owners])

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "subclasses": len(self.owners)}])


def _first_members(points: Array, k: int, rng: np.random.Generator) -> Array:
    """Return whether each row of one class is in each of its k-means clusters."""
    from slang.models.unsupervised.partition import best_partition

    k = min(k, len(np.unique(points, axis=0)) // 2)
    labels = best_partition(np.asfortranarray(points), k, STARTS, rng) if k > 1 else np.zeros(len(points))
    return labels[:, None] == np.unique(labels)


@Learner(
    model=MixtureDiscriminant,
    params={
        "subclasses": Whole(
            "The Gaussians in each class; at most one for every two distinct rows.", 3, low=1
        ),
        "iter": Whole("The rounds of the EM algorithm.", 5, low=1),
    },
    targets=("classes",),
    effort=5,
    example='data("iris")\nSpecies ~ . | mda(subclasses=1:3) | cv(5)',
)
def mda(data: Data, rng: np.random.Generator, subclasses: int, iter: int) -> MixtureDiscriminant:
    """Mixture discriminant analysis takes each class as several Gaussians, all with one covariance."""
    scaling = Scaling.of_design(data.x.design)
    scaled, order = scaling(data.x.design), labels_by_size(data.y)
    centre = scaled.mean(axis=0)
    _, spreads, axes = np.linalg.svd(np.linalg.qr(scaled - centre, "r"), full_matrices=False)
    kept = spreads > 1e-7 * spreads.max(initial=0)
    whitening = axes[kept].T / spreads[kept]
    # These points' cross products are the identity, so those within subclasses follow from the means.
    points = [(scaled[data.y == each] - centre) @ whitening for each in order]
    members = [_first_members(scaled[data.y == each], subclasses, rng) for each in order]
    owners = np.repeat(order, [each.shape[1] for each in members])
    for _ in range(iter):
        checkpoint()
        sizes = np.concatenate([each.sum(axis=0) for each in members]) + 1e-100
        means = np.hstack([own.T @ shares for own, shares in zip(points, members)]) / sizes
        within = (1 + RIDGE) * np.eye(len(means)) - (means * sizes) @ means.T
        slopes = np.linalg.solve(within, means) * max(len(data) - len(owners), 1)
        intercepts = np.log(sizes) - (means * slopes).sum(axis=0) / 2
        members = [
            softmax(own @ slopes[:, owners == each] + intercepts[owners == each])
            for own, each in zip(points, order)
        ]
    slopes = whitening @ slopes
    return MixtureDiscriminant(scaling, slopes, intercepts - centre @ slopes, owners, len(data))
