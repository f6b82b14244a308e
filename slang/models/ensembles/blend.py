"""This module weighs models by their out-of-fold predictions, and holds the weighted mean of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import parallel_map
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Frame
from slang.formula.layout import Variable
from slang.models import abilities
from slang.models.folds import InnerFolds
from slang.models.learner import Model
from slang.tasks.prediction import Prediction

_STEPS = 25
_SHARED, _SHARED_AMONG = 0.4, 8
# A member whose loss is this much above the best has about a third of its share.
_CLOSE = 0.03
_LEAST_WEIGHT = 0.02


@stored("auto")
@dataclass(frozen=True, eq=False)
class Blend(Model):
    """A `Blend` predicts the mean of the predictions of its `models`, by their `weights`.

    `tried` has a row for each member that was fitted, with its name, weight and loss on the inner folds.
    `places` has each class's column in the members' predictions, if they order the classes another way.
    """

    models: tuple[Model, ...]
    weights: tuple[float, ...]
    tried: tuple[tuple[str, float, float | None], ...]
    rows: int
    places: tuple[int, ...] = ()

    def predict(self, x: Frame) -> Prediction:
        values = parallel_map(lambda model: model.predict(x).values, self.models)
        mean = np.average(values, axis=0, weights=self.weights)
        return Prediction(mean[:, list(self.places)] if self.places else mean)

    @property
    def averaged(self) -> list[tuple[Model, float]]:
        if self.places:
            return []
        return [(model, weight / sum(self.weights)) for model, weight in zip(self.models, self.weights)]

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "tried": len(self.tried), "members": len(self.models)}])

    def validate(self, columns: int) -> None:
        if not self.models or len(self.weights) != len(self.models):
            raise ValueError("the members of auto and their weights differ in number")
        for model in self.models:
            model.validate(columns)


@stored("auto.stacked")
@dataclass(frozen=True, eq=False)
class Stacked(Model):
    """A `Stacked` model gives `top` the predictions of `base` as more variables."""

    base: Model
    top: Model

    def predict(self, x: Frame) -> Prediction:
        return self.top.predict(with_predictions(x, self.base.predict(x).values))


def with_predictions(x: Frame, predicted: Array) -> Frame:
    columns = np.column_stack([predicted])
    columns = columns[:, 1:] if columns.shape[1] == 2 else columns
    added = (Variable(f"prediction{at}") for at in range(columns.shape[1]))
    return Frame.of(np.hstack([x.values, columns]), [*x.variables, *added])


def blend_weights(folds: InnerFolds, predictions: Sequence[Array], losses: Array) -> Array:
    """Weigh members by adding, again and again, the one that helps the mean most (Caruana et al. 2004).

    That choice fits some of the folds' noise, so part of the weight is shared among the few best `losses`.
    """
    y, classes = folds.y, predictions[0].ndim == 2
    parts = np.array([each[np.arange(len(y)), y] if classes else each - y for each in predictions])
    counts, total = np.zeros(len(parts)), np.zeros(len(y))
    for step in range(1, _STEPS + 1):
        means = (total + parts) / step
        each_row = -np.log(np.maximum(means, 1e-6)) if classes else np.square(means)
        best = np.nanargmin(np.average(each_row, axis=1, weights=folds.weights))
        counts[best] += 1
        total += parts[best]
    closeness = np.nan_to_num(np.exp((np.nanmin(losses) - losses) / (_CLOSE * np.nanmin(losses) or 1)))
    closeness[np.argsort(losses)[_SHARED_AMONG:]] = 0
    weights = (1 - _SHARED) * counts / _STEPS + _SHARED * closeness / closeness.sum()
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
