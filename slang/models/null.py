"""This module defines the `null` learner, which ignores the predictors."""

from dataclasses import dataclass

import numpy as np

from slang.core.params import ColumnName
from slang.core.tags import stored
from slang.data.table import Array
from slang.formula.frame import Data, Frame
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction, baseline


@stored("null")
@dataclass(frozen=True, eq=False)
class Constant(Model):
    """A `Constant` is a model that gives every row the same prediction."""

    answer: Array

    def predict(self, x: Frame) -> Prediction:
        return Prediction(np.repeat(self.answer[None], len(x), axis=0))


@Learner(
    model=Constant,
    params={"weights": ColumnName("A column of weights for the class shares or the mean.", None)},
    missing="keep",
    intercept=True,
    accepts=("offset", "s", "te", "|", "||"),
    effort=0,
    example='data("iris")\nSpecies ~ . | null; rpart',
)
def null(data: Data, rng: np.random.Generator, weights: str | None) -> Constant:
    """Predicts the majority class or the mean. This is the baseline that other models should beat."""
    return Constant(baseline(data.y, len(data.classes), data.weights))
