"""This module defines the `crf` learner, which fits a linear-chain conditional random field."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import importing
from slang.core.params import CarriedColumn, Number, Whole
from slang.core.tags import stored
from slang.data.groups import sorted_unique
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import Scaling
from slang.models.lbfgs import minimise
from slang.models.learner import Learner, Model
from slang.models.sequences.chains import Chains, transitions_table
from slang.tasks.prediction import Prediction


@stored("crf")
@dataclass(frozen=True, eq=False)
class RandomField(Model):
    """A `RandomField` scores a path by adding up `weights`, which have a column for each class.

    Their rows are for starting in it, for moving to it from each class, and then for each feature.
    """

    classes: tuple[str, ...]
    scaling: Scaling
    weights: Array
    sequence: str
    figures: dict[str, Any]

    @property
    def carried(self) -> tuple[str, ...]:
        return (self.sequence,)

    def validate(self, columns: int) -> None:
        if self.weights.ndim != 2 or not 0 < self.weights.shape[1] < len(self.weights):
            raise ValueError("the weights of crf have the wrong shape")

    def predict(self, x: Frame) -> Prediction:
        start, moves, slopes = _parts(self.weights)
        path, chances = Chains.of(x, self.sequence).decode(start, moves, _features(x, self.scaling) @ slopes)
        return Prediction(chances, path)

    @abilities.transitions
    def transitions(self) -> Table:
        return transitions_table(self.classes, "weight", *_parts(self.weights)[:2])

    @abilities.glance
    def glance(self) -> Table:
        return Table.from_rows([self.figures])


def _parts(weights: Array) -> tuple[Array, Array, Array]:
    return weights[0], weights[1 : 1 + weights.shape[1]], weights[1 + weights.shape[1] :]


def _features(x: Frame, scaling: Scaling) -> Any:
    """Return a sparse matrix with a column for each level and each scaled number. A missing value adds 0."""
    with importing:
        from scipy import sparse

    is_factor = np.array([bool(each.levels) for each in x.variables])
    ends = np.cumsum([0, *(len(each.levels) or 1 for each in x.variables)])
    columns = ends[:-1] + np.where(is_factor, np.nan_to_num(x.values), 0).astype(np.intp)
    values = np.where(np.isnan(x.values), 0, np.where(is_factor, 1, scaling(x.values)))
    starts = np.arange(len(x) + 1) * len(is_factor)
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(x), ends[-1]))


@Learner(
    model=RandomField,
    params={
        "sequence": CarriedColumn("The column that names each row's sequence, such as its sentence."),
        "decay": Number("The penalty on squared weights.", 0.1, low=0, simpler="higher"),
        "maxit": Whole("The most iterations of the optimiser.", 100, low=1),
    },
    targets=("classes",),
    missing="keep",
    design=False,
    effort=30,
    example='data("airquality")\nTemp > 80 ~ Wind + Ozone | crf(sequence=Month) | cv(5); scores; transitions',
)
def crf(data: Data, rng: np.random.Generator, sequence: str, decay: float, maxit: int) -> RandomField:
    """A conditional random field labels whole sequences, so that a row's class bears on its neighbours'."""
    if data.rows is not None and len(sorted_unique(data.rows)) < len(data):
        raise SlangError("`crf` cannot learn from repeated rows.", "Use `cv` or `holdout`, and no `balance`.")
    chains, k = Chains.of(data.x, sequence), len(data.classes)
    x, y = data.x.take(chains.order), data.y[chains.order]
    known = np.ma.masked_invalid(x.values)
    scaling = Scaling(known.mean(axis=0).filled(0), (1 / known.std(axis=0)).filled(0))
    features = _features(x, scaling)
    height = 1 + k + features.shape[1]
    limits.check_matrix("The working memory of `crf`", 30 * height + 8 * len(x), k, "Merge rare classes.")

    def counts(chances: Array, moves: Array) -> Array:
        return np.vstack([chances[chains.firsts].sum(axis=0), moves, features.T @ chances]).ravel()

    pairs = (k * y[:-1] + y[1:])[~chains.firsts[1:]]
    observed = counts(np.eye(k)[y], np.bincount(pairs, minlength=k * k).reshape(k, k))
    # Rare and common words differ vastly in curvature, and the optimiser is far quicker once they are alike.
    sizes = np.concatenate([[chains.firsts.sum()], np.bincount(y), features.power(2).sum(axis=0)])
    units = np.repeat(1 / np.sqrt(sizes / (4 * k) + 2 * decay + 1), k)

    def objective(point: Array) -> tuple[float, Array]:
        weights = point * units
        start, moves, slopes = _parts(weights.reshape(-1, k))
        chances, expected, log_total = chains.infer(start, moves, features @ slopes)
        gradient = counts(chances, expected) - observed + 2 * decay * weights
        return log_total + weights @ (decay * weights - observed), gradient * units

    found = minimise(objective, np.zeros(height * k), maxit)
    figures = {"n": len(x), "sequences": int(chains.firsts.sum()), "loss": float(found.value)}
    figures |= {"iterations": found.iterations, "converged": bool(found.converged)}
    return RandomField(data.classes, scaling, (found.point * units).reshape(-1, k), sequence, figures)
