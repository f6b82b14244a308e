"""This module fits an additive model: a penalised curve for each number, and an effect for each level."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.inputs import Scaling, softmax
from slang.models.learner import Model
from slang.models.smooth.features import Curves, features, relevant_curves
from slang.models.smooth.ridge import ridge_on_folds
from slang.tasks.prediction import Prediction


@stored("auto.additive")
@dataclass(frozen=True, eq=False)
class Additive(Model):
    """An `Additive` model adds up `curves`, of which each variable has one for each score."""

    curves: tuple[Curves, ...]
    intercepts: Array
    target: Scaling | None

    def scores(self, x: Frame) -> Array:
        return sum((each.apply(x) for each in self.curves), np.tile(self.intercepts, (len(x), 1)))

    def predict(self, x: Frame) -> Prediction:
        scores = self.scores(x)
        return Prediction(self.target.undone(scores[:, 0]) if self.target else softmax(scores))


def fit_additive(
    data: Data,
    held_out: Sequence[Array],
    relevance: Array,
    pieces: int = 12,
    line: float = 0.5,
    steps: float = 1.5,
) -> tuple[Additive, Array]:
    """Fit the variables whose `relevance` is above 0, with less of a penalty for the more relevant."""
    curves = relevant_curves(data.x, relevance, pieces, line, steps)
    basis = tuple(replace(each, heights=each.heights * relevance[each.column]) for each in curves)
    fitted, predicted = ridge_on_folds(features(basis, data.x), data, held_out)
    slopes = np.split(fitted.slopes, np.cumsum([len(each.heights) for each in basis]))
    summed = tuple(replace(each, heights=own.T @ each.heights) for each, own in zip(basis, slopes))
    return Additive(summed, fitted.intercepts, fitted.target), predicted
