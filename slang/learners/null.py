from dataclasses import dataclass

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.learners import Learner, Model, Prediction
from slang.params import ColumnName
from slang.tags import stored


@stored("null")
@dataclass(frozen=True, eq=False)
class Constant(Model):
    answer: Array

    def predict(self, x: Frame) -> Prediction:
        return Prediction(np.repeat(self.answer[None], len(x), axis=0))


def baseline(y: Array, classes: int, weights: Array | None = None) -> Array:
    """The share of each class, or the mean of numbers."""
    if weights is None or not weights.any():
        weights = np.ones(len(y))
    if classes:
        return np.bincount(y, weights, minlength=classes) / weights.sum()
    return np.asarray(np.average(y, weights=weights))


@Learner(
    model=Constant,
    params={"weights": ColumnName("A column of weights for the class shares or the mean.", None)},
    missing="keep",
    accepts=("offset", "s"),
    effort=0,
    example='data("iris")\nSpecies ~ . | null; rpart',
)
def null(data: Data, rng: np.random.Generator, weights: str | None) -> Constant:
    """The baseline to beat: the majority class, or the mean."""
    return Constant(baseline(data.y, len(data.classes), data.weights))
