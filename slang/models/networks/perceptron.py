"""This module defines the `perceptron` learner."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Whole
from slang.core.tags import stored
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.calibration import sharpness
from slang.models.inputs import Scaling, columns_by_content, labels_by_size, softmax
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction


@stored("perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron(Model):
    """A `Perceptron` is a fitted linear classifier. `weights` has a row per class, with the bias last."""

    scaling: Scaling
    weights: Array
    rows: int
    passes: int
    converged: bool

    def predict(self, x: Frame) -> Prediction:
        return Prediction(softmax(self.scaling(x.design) @ self.weights[:, :-1].T + self.weights[:, -1]))

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([{"n": self.rows, "iterations": self.passes, "converged": self.converged}])


@Learner(
    model=Perceptron,
    params={"maxit": Whole("The most passes over the rows.", 20, low=1)},
    targets=("classes",),
    summary=("glance",),
    effort=3,
    example='data("iris")\nSpecies ~ . | perceptron; lda',
)
def perceptron(data: Data, rng: np.random.Generator, maxit: int) -> Perceptron:
    """Fits Rosenblatt's perceptron to scaled inputs, averaging its weights if the classes stay mixed."""
    from slang.models.networks.kernels import AHEAD, correct_mistakes

    design = data.x.design
    scaling, columns = Scaling.of_design(design), columns_by_content(design)
    rows = np.ones((len(data), len(columns) + 1))
    rows[:, :-1] = scaling(design)[:, columns]
    ranks = np.argsort(labels_by_size(data.y))
    y = ranks[data.y]
    weights, lags = np.zeros((2, len(ranks), rows.shape[1]))
    passes, converged = 0, False
    while passes < maxit and not converged:
        checkpoint()
        order = rng.permutation(len(y))
        converged = not correct_mistakes(rows, y, order, passes * len(y), weights, lags, np.empty(AHEAD))
        passes += 1
    if not converged:
        note("`perceptron` did not separate the classes in `maxit` passes, so it uses its average weights.")
        weights -= lags / (passes * len(y))
    weights *= sharpness(rows @ weights.T, y)
    restored = weights[ranks][:, np.append(np.argsort(columns), -1)]
    return Perceptron(scaling, restored, len(data), passes, converged)
