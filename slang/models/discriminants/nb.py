"""This module defines the `nb` learner, which is naive Bayes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.parallel import parallel_map
from slang.core.params import Number
from slang.core.tags import stored
from slang.data.blocks import column_blocks
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.inputs import softmax
from slang.models.learner import Learner, Model
from slang.tasks.prediction import Prediction

# As in e1071, this stands in for a probability, a density or a standard deviation of zero.
_THRESHOLD = 0.001
_LOG_OF_ZERO = -1075 * np.log(2)


@stored("nb.normal")
@dataclass(frozen=True, eq=False)
class NormalDensity:
    """A `NormalDensity` holds a numeric variable's mean and standard deviation in each class."""

    mean: Array
    sd: Array

    def log_likelihoods(self, values: Array) -> Array:
        """Return the log densities of the values, with a row for each class."""
        with np.errstate(over="ignore"):
            logs = np.square((values - self.mean[:, None]) / self.sd[:, None])
        logs *= -0.5
        logs -= np.log(self.sd * np.sqrt(2 * np.pi))[:, None]
        logs[logs < _LOG_OF_ZERO] = np.log(_THRESHOLD)
        logs[:, np.isnan(values)] = 0
        return logs


@stored("nb.shares")
@dataclass(frozen=True, eq=False)
class LevelProbabilities:
    """`LevelProbabilities` holds each class's log probability of each level of a factor.

    A last column of 0 stands for a missing value.
    """

    logs: Array

    def log_likelihoods(self, codes: Array) -> Array:
        return self.logs.take(np.fmin(codes, self.logs.shape[1] - 1).astype(np.intp), axis=1)


@stored("nb")
@dataclass(frozen=True, eq=False)
class NaiveBayes(Model):
    """`NaiveBayes` is a fitted naive Bayes model. An uninformative variable has None in `variables`."""

    sizes: Array
    variables: tuple[NormalDensity | LevelProbabilities | None, ...]

    def predict(self, x: Frame) -> Prediction:
        scores = np.repeat(np.log(self.sizes)[:, None], len(x), axis=1)
        for variable, values in zip(self.variables, x.values.T):
            if variable:
                scores += variable.log_likelihoods(values)
        return Prediction(softmax(scores.T))

    @abilities.conditionals
    def conditionals(self, data: Data) -> Table:
        figures = [("(prior)", "share", self.sizes / self.sizes.sum())]
        for variable, fitted, column in zip(data.x.variables, self.variables, data.x.values.T):
            if isinstance(fitted, NormalDensity):
                figures += [(variable.name, "mean", fitted.mean), (variable.name, "sd", fitted.sd)]
            elif fitted:
                levels = np.unique(column[~np.isnan(column)]).astype(np.intp)
                figures += [(variable.name, variable.levels[at], np.exp(fitted.logs[:, at])) for at in levels]
        return Table.from_rows(
            [
                {"variable": name, "figure": figure, "given": given, "value": value}
                for name, figure, values in figures
                for given, value in zip(data.classes, values.tolist())
            ]
        )

    @abilities.glance
    def glance(self) -> Table:
        used = sum(variable is not None for variable in self.variables)
        return Table.from_rows([{"n": int(self.sizes.sum()), "variables": used}])


def _normal_density(values: Array, y: Array, classes: int) -> NormalDensity | None:
    """Estimate the densities from rows that are sorted by class.

    A class with too few values takes the mean or deviation of all rows.
    """
    if not len(values) or values.min() == values.max():
        return None
    bounds = y.searchsorted(np.arange(classes + 1))
    sizes, (mean, sd) = np.diff(bounds), np.zeros((2, classes))
    starts, counts = bounds[:-1][sizes > 0], sizes[sizes > 0]
    # Measured from one of its own values, a class that is constant has a deviation of exactly 0.
    deviations = values - values[starts].repeat(counts)
    shifts = np.add.reduceat(deviations, starts) / counts
    deviations -= shifts.repeat(counts)
    mean[sizes > 0] = values[starts] + shifts
    squares = np.add.reduceat(np.square(deviations, out=deviations), starts)
    sd[sizes > 0] = np.sqrt(squares / np.maximum(counts - 1, 1))
    if sizes.min() < 2:
        mean[sizes == 0], sd[sizes < 2] = values.mean(), values.std(ddof=1)
    return NormalDensity(mean, np.where(sd > 0, sd, _THRESHOLD))


def _level_probabilities(
    codes: Array, y: Array, classes: int, levels: int, laplace: float
) -> LevelProbabilities:
    counts = np.bincount(y * levels + codes.astype(np.intp), minlength=classes * levels).reshape(classes, -1)
    seen = counts.any(axis=0)
    if not laplace:  # A class with no values at all takes the shares of all rows.
        counts[~counts.any(axis=1)] = counts.sum(axis=0)
    shares = (counts[:, seen] + laplace) / (counts.sum(axis=1, keepdims=True) + laplace * levels)
    logs = np.zeros((classes, levels + 1))
    logs[:, np.flatnonzero(seen)] = np.log(np.where(shares > 0, shares, _THRESHOLD))
    return LevelProbabilities(logs)


@Learner(
    model=NaiveBayes,
    aliases=("naiveBayes",),
    params={"laplace": Number("A count added to every level of a factor in every class.", 0.0, low=0)},
    targets=("classes",),
    missing="keep",
    design=False,
    ranges={"laplace": (0.0, 0.5, 1.0, 3.0, 10.0)},
    example='data("iris")\nSpecies ~ . | nb',
)
def nb(data: Data, rng: np.random.Generator, laplace: float) -> NaiveBayes:
    """Naive Bayes assumes that, within a class, numbers are normal and all variables are independent."""
    classes, columns = len(data.classes), range(len(data.x.variables))
    order = data.y.astype(np.min_scalar_type(classes)).argsort(kind="stable")
    y = data.y[order]

    def estimate(column: int) -> NormalDensity | LevelProbabilities | None:
        values, levels = data.x.values[:, column].take(order), len(data.x.variables[column].levels)
        known = ~np.isnan(values) if data.x.has_missing else slice(None)
        given = (values[known], y[known], classes)
        return _level_probabilities(*given, levels, laplace) if levels else _normal_density(*given)

    made = parallel_map(
        lambda block: list(map(estimate, columns[block])), column_blocks(len(columns), len(y))
    )
    return NaiveBayes(np.bincount(data.y), tuple(each for block in made for each in block))
