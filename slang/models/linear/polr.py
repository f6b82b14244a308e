"""This module defines the `polr` learner, which fits McCullagh's (1980) models for ordered classes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from slang.core.errors import SlangError
from slang.core.limits import check_matrix
from slang.core.notes import note
from slang.core.parallel import checkpoint, importing
from slang.core.params import Choice
from slang.core.tags import stored
from slang.data.collation import sorted_levels
from slang.data.table import Array, Table
from slang.formula.frame import Data, Frame
from slang.models import abilities
from slang.models.estimates import Estimates, Likelihood
from slang.models.learner import Learner, Model
from slang.models.linear.inference import coefficient_table
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.robust import orthonormal
from slang.tasks.prediction import Prediction

MOST_STEPS = 100
# No distribution has any chance this far out, so it stands for the thresholds at infinity.
FAR = 700.0


def _distribution(method: str, z: Array) -> tuple[Array, Array, Array, Array]:
    """Return the latent error's lower and upper tails, its density, and the density's slope."""
    with importing:
        from scipy import special

    z = z.clip(-FAR, FAR)
    if method == "logistic":
        below, above = special.expit(z), special.expit(-z)
        return below, above, below * above, below * above * (above - below)
    if method == "probit":
        density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
        return special.ndtr(z), special.ndtr(-z), density, -z * density
    if method == "loglog":
        above, below, density, slope = _distribution("cloglog", -z)
        return below, above, density, -slope
    hazard = np.exp(z)
    density = np.exp(z - hazard)
    return -np.expm1(-hazard), np.exp(-hazard), density, density * (1 - hazard)


def _between(low: tuple[Array, ...], high: tuple[Array, ...]) -> Array:
    """Return the chance between two points, from whichever tail loses fewer digits."""
    return np.where(low[0] > 0.5, low[1] - high[1], high[0] - low[0])


@stored("polr")
@dataclass(frozen=True, eq=False)
class OrdinalRegression(Model):
    """An `OrdinalRegression` is a fitted `polr` model. Its estimates are the slopes, then the thresholds."""

    method: str
    found: Estimates
    log_likelihood: float
    rows: int
    total_weight: float

    def predict(self, x: Frame) -> Prediction:
        slopes, thresholds = np.split(np.nan_to_num(self.found.values), [x.design.shape[1]])
        eta = x.design @ slopes + (0 if x.offset is None else x.offset)
        ends = np.array([-np.inf, *thresholds, np.inf]) - eta[:, None]
        return Prediction(_between(*(_distribution(self.method, z) for z in (ends[:, :-1], ends[:, 1:]))))

    @abilities.estimates
    def estimates(self) -> Estimates:
        return self.found

    @abilities.likelihood
    def likelihood(self) -> Likelihood:
        parameters = int(np.isfinite(self.found.values).sum())
        return Likelihood(self.log_likelihood, parameters, self.rows, f"ordinal {self.method}")

    @abilities.coef
    def coef(self) -> Table:
        return coefficient_table(self.found)

    @abilities.glance
    def glance(self) -> Table:
        size, deviance = self.likelihood().parameters, -2 * self.log_likelihood
        row = {"n": self.total_weight, "loglik": self.log_likelihood, "aic": deviance + 2 * size}
        row |= {"bic": deviance + math.log(self.total_weight) * size, "deviance": deviance}
        return Table.from_rows([row | {"df_residual": self.total_weight - size}])


def _maximised(method: str, x: Array, y: Array, weights: Array, offset: Array) -> tuple[Array, Array, float]:
    """Return the slopes and thresholds, their covariance and the log-likelihood, by Newton's method."""
    shares = np.bincount(y, weights).cumsum()[:-1] / weights.sum()
    picks = np.eye(len(shares) + 2)[:, 1:-1]
    # Each row's lower and upper threshold, less its linear predictor, is linear in the parameters.
    lower, upper = np.column_stack([-x, picks[y]]), np.column_stack([-x, picks[y + 1]])

    def at(values: Array) -> tuple[float, Array, tuple[Array, ...], tuple[Array, ...]]:
        low = _distribution(method, np.where(y > 0, lower @ values - offset, -np.inf))
        high = _distribution(method, np.where(y < len(shares), upper @ values - offset, np.inf))
        chances = _between(low, high)
        return float(weights @ np.log(chances)) if chances.min() > 0 else -math.inf, chances, low, high

    values = np.append(
        -x.T @ (weights * offset), np.log(shares / (1 - shares)) / 4 + weights @ offset / weights.sum()
    )
    best, chances, low, high = at(values)
    if best == -math.inf:
        raise SlangError("The offset is too large for the classes to have a chance.")
    for _ in range(MOST_STEPS):
        checkpoint()
        scores = (upper.T * high[2] - lower.T * low[2]) / chances
        information = (scores * weights) @ scores.T
        information += (lower.T * (weights * low[3] / chances)) @ lower - (
            upper.T * (weights * high[3] / chances)
        ) @ upper
        covariance = np.linalg.pinv(information, 1e-15, hermitian=True)
        step = covariance @ (gradient := scores @ weights)
        if step @ gradient < 1e-14 * weights.sum():
            break
        while (tried := at(values + step))[0] < best - 1e-12 * abs(best):
            step = step / 2
        values, (best, chances, low, high) = values + step, tried
    # Near a true maximum Newton's steps vanish. Under separation they keep moving some rows.
    if max(np.abs(lower @ step).max(), np.abs(upper @ step).max()) > 0.01:
        note(
            "Some rows are separated, so some coefficients have no finite estimate or useful standard error."
        )
    return values, covariance, best


@Learner(
    model=OrdinalRegression,
    params={
        "method": Choice("The link.", "logistic", words=("logistic", "probit", "cloglog", "loglog")),
        "weights": WEIGHTS,
    },
    targets=("classes",),
    asks_for=lambda params: "classes",
    missing="complete",
    intercept=True,
    accepts=("offset",),
    summary=("coef", "glance"),
    effort=10,
    example='data("mtcars")\ngear ~ wt + qsec | polr | coef',
)
def polr(data: Data, rng: np.random.Generator, method: str, weights: str | None) -> OrdinalRegression:
    """Fits a proportional-odds model to classes in the order of their levels, as MASS's `polr` does."""
    classes, layout = data.classes, data.x.layout
    if len(classes) > 2 and classes == sorted_levels(classes) and all(each[:1].isalpha() for each in classes):
        note("The classes are in alphabetical order, which `factor(y, levels=)` changes", classes)
    if not layout.intercept:
        note("The thresholds stand for the intercept, so the formula cannot remove it.")
    counts = np.ones(len(data)) if data.weights is None else data.weights
    if not np.bincount(data.y, counts).all():
        raise SlangError("Each class needs a row whose weight is above 0.")
    check_matrix("The ordinal model", len(data), layout.width + len(classes), "Merge classes with `cut`.")
    columns, back = orthonormal(data, True, counts)
    offset, used = np.zeros(len(data)) if data.x.offset is None else data.x.offset, counts > 0
    values, covariance, best = _maximised(method, columns[used, 1:], data.y[used], counts[used], offset[used])
    # The thresholds take the intercept's place, with the opposite sign.
    cuts = len(classes) - 1
    back = np.block(
        [[back[1:, 1:], np.zeros((len(back) - 1, cuts))], [-np.tile(back[0, 1:], (cuts, 1)), np.eye(cuts)]]
    )
    back[np.isnan(back).any(axis=1)] = np.nan
    names = (*layout.design_names, *map("|".join, pairwise(classes)))
    found = Estimates(names, back @ values, back @ covariance @ back.T, layout, latent=True)
    return OrdinalRegression(method, found, best, int(used.sum()), float(counts.sum()))
