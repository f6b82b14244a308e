"""This module defines the families of generalised linear models, each with its canonical link.

Targets, means and linear predictors (`eta`) have a row for each equation: one, or for the multinomial one
for each class after the first.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array
from slang.formula.frame import Data

TINY = float(np.finfo(float).eps)


class Family:
    """A `Family` is a distribution of the target, with its link, variance and deviance."""

    name: str

    def start(self, y: Array, weights: Array) -> Array:
        """Return a linear predictor to start from."""
        return self.link(y)

    def link(self, mean: Array) -> Array:
        raise NotImplementedError

    def mean(self, eta: Array) -> Array:
        raise NotImplementedError

    def variance(self, mean: Array) -> Array:
        return np.maximum(mean * (1 - mean), TINY)

    def deviances(self, y: Array, eta: Array) -> Array:
        """Return each training row's deviance, before weighting."""
        raise NotImplementedError

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return -deviance / 2


class Gaussian(Family):
    """`Gaussian` is the family of normal errors, with the identity link."""

    name = "gaussian"

    def link(self, mean: Array) -> Array:
        return mean

    def mean(self, eta: Array) -> Array:
        return eta

    def variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def deviances(self, y: Array, eta: Array) -> Array:
        return (y[0] - eta[0]) ** 2

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        used = weights[weights > 0]
        if deviance <= 0:
            return math.inf
        return float(np.log(used).sum() - len(used) * (math.log(2 * math.pi * deviance / len(used)) + 1)) / 2


class Binomial(Family):
    """`Binomial` is the family of two classes or of proportions, with the logit link."""

    name = "binomial"

    def start(self, y: Array, weights: Array) -> Array:
        return self.link((weights * y + 0.5) / (weights + 1))

    def link(self, mean: Array) -> Array:
        mean = mean.clip(TINY, 1 - TINY)
        return np.log(mean / (1 - mean))

    def mean(self, eta: Array) -> Array:
        return 1 / (1 + np.exp(np.minimum(-eta, 700)))

    def deviances(self, y: Array, eta: Array) -> Array:
        loss = np.log1p(np.exp(-np.abs(eta[0]))) + np.maximum(eta[0], 0) - y[0] * eta[0]
        if (y * (1 - y)).any():
            loss += _x_log_x(y[0]) + _x_log_x(1 - y[0])
        return 2 * loss

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        mixed = (y[0] > 0) & (y[0] < 1)
        shares, trials = y[0, mixed], weights[mixed]
        ways = (
            _log_factorial(trials) - _log_factorial(trials * shares) - _log_factorial(trials * (1 - shares))
        )
        return float(ways.sum() + trials @ (_x_log_x(shares) + _x_log_x(1 - shares))) - deviance / 2


class Poisson(Family):
    """`Poisson` is the family of counts, with the log link."""

    name = "poisson"

    def start(self, y: Array, weights: Array) -> Array:
        return self.link(y + 0.1)

    def link(self, mean: Array) -> Array:
        return np.log(np.maximum(mean, TINY))

    def mean(self, eta: Array) -> Array:
        return np.exp(np.minimum(eta, 300))

    def variance(self, mean: Array) -> Array:
        return np.maximum(mean, TINY)

    def deviances(self, y: Array, eta: Array) -> Array:
        return 2 * (_x_log_x(y[0]) - y[0] * eta[0] - y[0] + self.mean(eta[0]))

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return float(weights @ (_x_log_x(y[0]) - y[0] - _log_factorial(y[0]))) - deviance / 2


class Multinomial(Family):
    """`Multinomial` is the family of several classes, with logits against the first class."""

    name = "multinomial"

    def start(self, y: Array, weights: Array) -> Array:
        return np.zeros_like(y)

    def link(self, mean: Array) -> Array:
        return np.log(np.maximum(mean, TINY) / np.maximum(1 - mean.sum(axis=0), TINY))

    def mean(self, eta: Array) -> Array:
        return np.exp(eta - self.normaliser(eta))

    def deviances(self, y: Array, eta: Array) -> Array:
        return 2 * (self.normaliser(eta) - (y * eta).sum(axis=0))

    @staticmethod
    def normaliser(eta: Array) -> Array:
        top = eta.max(axis=0, initial=0)
        return top + np.log(np.exp(-top) + np.exp(eta - top).sum(axis=0))


GAUSSIAN = Gaussian()
FAMILIES = {family.name: family for family in (GAUSSIAN, Binomial(), Poisson(), Multinomial())}


def _x_log_x(values: Array) -> Array:
    return values * np.log(np.where(values > 0, values, 1))


def _log_factorial(values: Array) -> Array:
    distinct, positions = np.unique(values, return_inverse=True)
    return np.array([math.lgamma(value + 1) for value in distinct.tolist()])[positions]


def family_for(data: Data, name: str | None) -> str:
    """Return the family asked for, after checking it, or else the one that the target implies."""
    classes = len(data.classes)
    if name is None:
        return "gaussian" if not classes else "binomial" if classes == 2 else "multinomial"
    if classes and name in ("gaussian", "poisson"):
        hint = "Leave `family` out, or write the target as `as.numeric(y)`."
        raise SlangError(f"The {name} family needs numbers, but the target has classes.", hint)
    if classes > 2 and name == "binomial":
        message = f"The binomial family needs two classes, but the target has {classes:,}."
        raise SlangError(message, "Leave `family` out, or compare the target with one class.")
    if not classes and (name == "multinomial" or (name == "binomial" and (data.y * (1 - data.y) < 0).any())):
        wanted = "classes, or shares from 0 to 1" if name == "binomial" else "classes"
        raise SlangError(f"The {name} family needs {wanted}.", "Write the target as `factor(y)`.")
    if name == "poisson" and (data.y < 0).any():
        raise SlangError("The poisson family needs counts, but the target has negative values.")
    return name


@dataclass(frozen=True, eq=False)
class GlmResponse:
    """A `GlmResponse` is a target in the form that the solvers take, with its family, weights and offset."""

    family: Family
    y: Array
    weights: Array
    offset: Array

    @staticmethod
    def of(data: Data, family: str) -> GlmResponse:
        if family == "multinomial":
            y = data.y == np.arange(1, len(data.classes))[:, None]
            if data.x.offset is not None:
                raise SlangError("A multinomial model cannot take an offset.", "Remove `offset()`.")
        else:
            y = (data.y == data.positive if data.classes else data.y)[None]
        weights = np.ones(len(data)) if data.weights is None else data.weights
        offset = np.zeros(len(data)) if data.x.offset is None else data.x.offset
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise SlangError("Weights must be known, none negative and not all zero.")
        if not (np.abs(y - offset) < 1e150).all():
            hint = "Drop those rows with `filter`."
            raise SlangError("The target or the offset is infinite, missing or too large to square.", hint)
        return GlmResponse(FAMILIES[family], y.astype(float, copy=False), weights, offset)

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self.weights))

    def take(self, rows: Array) -> GlmResponse:
        return GlmResponse(self.family, self.y[:, rows], self.weights[rows], self.offset[rows])

    def deviance(self, eta: Array) -> float:
        return max(float(self.weights @ self.family.deviances(self.y, eta)), 0.0)


def predicted_values(family: str, eta: Array, positive: int | None) -> Array:
    """Turn a linear predictor into probabilities, or into numbers where there is no `positive` class."""
    if family == "multinomial":
        return np.exp(np.vstack([np.zeros(eta.shape[1]), eta]) - Multinomial.normaliser(eta)).T
    if positive is None:
        return FAMILIES[family].mean(eta[0])
    return FAMILIES[family].mean(eta.T * ([-1, 1] if positive else [1, -1]))
