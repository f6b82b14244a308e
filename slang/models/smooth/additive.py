"""This module fits an additive model: a penalised curve for each number, and an effect for each level."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.folds import InnerFolds
from slang.models.inputs import Scaling
from slang.models.learner import Model
from slang.models.scores import response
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
        return Prediction(response(scores, self.target))


def fit_additive(folds: InnerFolds, relevance: Array, deadline: float) -> tuple[Additive, Array]:
    """Fit the variables whose `relevance` is above 0, with less of a penalty for the more relevant."""
    curves = relevant_curves(folds.data.x, relevance, pieces=12, line=0.5, ramps=1.5)
    basis = tuple(replace(each, heights=each.heights * relevance[each.column]) for each in curves)
    fitted, predicted = ridge_on_folds(features(basis, folds.data.x), folds, deadline)
    slopes = np.split(fitted.slopes, np.cumsum([len(each.heights) for each in basis]))
    summed = tuple(replace(each, heights=own.T @ each.heights) for each, own in zip(basis, slopes))
    return Additive(summed, fitted.intercepts, fitted.target), predicted
