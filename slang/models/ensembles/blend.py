"""This module weighs models by their out-of-fold predictions, and holds the weighted mean of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.models import abilities
from slang.models.learner import Model
from slang.tasks.prediction import Prediction

_STEPS = 25


@stored("auto")
@dataclass(frozen=True, eq=False)
class Blend(Model):
    """A `Blend` predicts the mean of the predictions of its `models`, by their `weights`.

    `tried` has a row for each member that was fitted, with its name, weight and loss on the inner folds.
    """

    models: tuple[Model, ...]
    weights: tuple[float, ...]
    tried: tuple[tuple[str, float, float | None], ...]
    rows: int

    def predict(self, x: Frame) -> Prediction:
        values = parallel_map(lambda model: model.predict(x).values, self.models)
        return Prediction(np.average(values, axis=0, weights=self.weights))

    @property
    def averaged(self) -> list[tuple[Model, float]]:
        return [(model, weight / sum(self.weights)) for model, weight in zip(self.models, self.weights)]

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "tried": len(self.tried), "members": len(self.models)}])

    def validate(self, columns: int) -> None:
        if not self.models or len(self.weights) != len(self.models):
            raise ValueError("the members of auto and their weights differ in number")
        for model in self.models:
            model.validate(columns)


def greedy_weights(y: Array, predictions: Sequence[Array], weights: Array | None) -> Array:
    """Weigh members by adding, again and again, the one that helps the mean most (Caruana et al. 2004)."""
    classes = predictions[0].ndim == 2
    parts = np.array([each[np.arange(len(y)), y] if classes else each - y for each in predictions])
    counts, total = np.zeros(len(parts)), np.zeros(len(y))
    for step in range(1, _STEPS + 1):
        means = (total + parts) / step
        losses = -np.log(np.maximum(means, 1e-6)) if classes else np.square(means)
        best = np.nanargmin(np.average(losses, axis=1, weights=weights))
        counts[best] += 1
        total += parts[best]
    return counts / _STEPS
