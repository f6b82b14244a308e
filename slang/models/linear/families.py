"""This module defines the families of generalised linear models.

Targets, means and linear predictors (`eta`) have a row for each equation: one, or for the multinomial one
for each class after the first. `FAMILIES` has each family under its name, such as "binomial", and with
each other link under a name such as "binomial(probit)".
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import importing
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.linear.links import LINKS, TINY, Link


@dataclass(frozen=True, eq=False)
class Family:
    """A `Family` is a distribution of the target, with its variance, its deviance and a link.

    `links` names those that it can take, with the default first. Under its `canonical` link the slope of
    the mean is the variance. A family that `is_dispersed` has a dispersion to estimate. In one that
    `is_bounded`, the target can take a value that the mean only nears.
    """

    link: Link
    name: ClassVar[str]
    links: ClassVar[tuple[str, ...]]
    canonical: ClassVar[str] = ""
    is_dispersed: ClassVar[bool] = False
    is_bounded: ClassVar[bool] = True

    @property
    def label(self) -> str:
        return self.name if self.link.name == self.links[0] else f"{self.name}({self.link.name})"

    def start(self, y: Array, weights: Array) -> Array:
        """Return a linear predictor to start from."""
        return self.link(y)

    def mean(self, eta: Array) -> Array:
        return self.link.inverse(eta)

    def variance(self, mean: Array) -> Array:
        return np.maximum(mean * (1 - mean), TINY)

    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        """Return the expected curvature and the slope of each row's log-likelihood, before weighting."""
        mean = self.mean(eta)
        if self.link.name == self.canonical:
            return self.variance(mean), y - mean
        slope = self.link.slope(eta)
        if self.is_bounded:
            slope = np.maximum(slope, TINY)
        factor = slope / self.variance(mean)
        return slope * factor, (y - mean) * factor

    def deviances(self, y: Array, eta: Array) -> Array:
        """Return each row's deviance, before weighting. It is NaN where the mean is impossible."""
        raise NotImplementedError

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return -deviance / 2


class Gaussian(Family):
    """`Gaussian` is the family of normal errors."""

    name, canonical, is_dispersed, is_bounded = "gaussian", "identity", True, False
    links = ("identity", "log", "inverse", "sqrt")

    def start(self, y: Array, weights: Array) -> Array:
        return y if self is GAUSSIAN else self.link(np.where(y > 0, y, np.abs(y).mean() / 10))

    def variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def deviances(self, y: Array, eta: Array) -> Array:
        return (y[0] - self.mean(eta[0])) ** 2

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        if deviance <= 0:
            return math.inf
        rows, logs = np.count_nonzero(weights > 0), np.log(weights[(weights > 0) & (weights != 1)])
        return float(logs.sum() - rows * (math.log(2 * math.pi * deviance / rows) + 1)) / 2


class Binomial(Family):
    """`Binomial` is the family of two classes or of proportions."""

    name, canonical = "binomial", "logit"
    links = ("logit", "probit", "cloglog", "cauchit", "log", "identity")

    def start(self, y: Array, weights: Array) -> Array:
        return self.link((weights * y + 0.5) / (weights + 1))

    def deviances(self, y: Array, eta: Array) -> Array:
        if self.link.name == "logit":
            loss = np.log1p(np.exp(-np.abs(eta[0]))) + np.maximum(eta[0], 0) - y[0] * eta[0]
        else:
            mean = self.mean(eta[0])
            mean = np.where((mean < 0) | (mean > 1), np.nan, mean.clip(TINY, 1 - TINY))
            loss = -y[0] * np.log(mean) - (1 - y[0]) * np.log1p(-mean)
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
    """`Poisson` is the family of counts whose variance is their mean."""

    name, canonical = "poisson", "log"
    links = ("log", "identity", "sqrt")

    def start(self, y: Array, weights: Array) -> Array:
        return self.link(y + 0.1)

    def variance(self, mean: Array) -> Array:
        return np.maximum(mean, TINY)

    def deviances(self, y: Array, eta: Array) -> Array:
        logs = eta[0] if self.link.name == "log" else np.log(self.mean(_positive(eta[0])))
        return 2 * (_x_log_x(y[0]) - y[0] * logs - y[0] + self.mean(eta[0]))

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return float(weights @ (_x_log_x(y[0]) - y[0] - _log_factorial(y[0]))) - deviance / 2


class QuasiBinomial(Binomial):
    """`QuasiBinomial` has the binomial's variance times a dispersion, and no likelihood."""

    name, is_dispersed = "quasibinomial", True

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return math.nan


class QuasiPoisson(Poisson):
    """`QuasiPoisson` has the Poisson's variance times a dispersion, and no likelihood."""

    name, is_dispersed = "quasipoisson", True

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        return math.nan


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Poisson):
    """`NegativeBinomial` is the family of counts whose variance is `mean + mean² / theta`."""

    theta: float
    name, canonical = "negative.binomial", ""

    def variance(self, mean: Array) -> Array:
        return np.maximum(mean + mean**2 / self.theta, TINY)

    def deviances(self, y: Array, eta: Array) -> Array:
        mean = self.mean(eta[0] if self.link.name == "log" else _positive(eta[0])).clip(1e-300)
        excess = (y[0] + self.theta) * np.log1p((y[0] - mean) / (mean + self.theta))
        return 2 * (_x_log_x(y[0]) - y[0] * np.log(mean) - excess)

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        with importing:
            from scipy import special

        counts, theta = y[0], self.theta
        ways = -special.betaln(theta, counts + 1) - np.log(theta + counts)
        best = _x_log_x(counts) - counts * np.log(theta + counts) - theta * np.log1p(counts / theta)
        return float(weights @ (ways + best)) - deviance / 2


class Gamma(Family):
    """`Gamma` is the family of positive numbers whose spread is in proportion to their mean."""

    name, is_dispersed, is_bounded = "Gamma", True, False
    links = ("inverse", "log", "identity", "sqrt")

    def variance(self, mean: Array) -> Array:
        return mean**2

    def deviances(self, y: Array, eta: Array) -> Array:
        ratios = y[0] / _positive(self.mean(eta[0]))
        return 2 * (ratios - 1 - np.log(ratios))

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        """Return it at the dispersion that R uses here, which is the mean deviance."""
        if deviance <= 0:
            return math.inf
        total = float(weights.sum())
        shape = total / deviance
        return total * (shape * math.log(shape) - shape - math.lgamma(shape) - 0.5) - weights @ np.log(y[0])


class InverseGaussian(Family):
    """`InverseGaussian` is the family of positive numbers whose variance grows as their mean cubed."""

    name, is_dispersed, is_bounded = "inverse.gaussian", True, False
    links = ("1/mu^2", "inverse", "log", "identity")

    def variance(self, mean: Array) -> Array:
        return mean**3

    def deviances(self, y: Array, eta: Array) -> Array:
        return (y[0] / _positive(self.mean(eta[0])) - 1) ** 2 / y[0]

    def log_likelihood(self, y: Array, weights: Array, deviance: float) -> float:
        if deviance <= 0:
            return math.inf
        total = float(weights.sum())
        return -(total * (math.log(2 * math.pi * deviance / total) + 1) + 3 * weights @ np.log(y[0])) / 2


class Multinomial(Family):
    """`Multinomial` is the family of several classes, with logits against the first class."""

    name, canonical = "multinomial", "logit"
    links = ("logit",)

    def start(self, y: Array, weights: Array) -> Array:
        return np.zeros_like(y)

    def deviances(self, y: Array, eta: Array) -> Array:
        return 2 * (self.normaliser(eta) - (y * eta).sum(axis=0))

    @staticmethod
    def normaliser(eta: Array) -> Array:
        top = eta.max(axis=0, initial=0)
        return top + np.log(np.exp(-top) + np.exp(eta - top).sum(axis=0))


_LOGITS = Link(
    "logit",
    lambda mean: np.log(np.maximum(mean, TINY) / np.maximum(1 - mean.sum(axis=0), TINY)),
    lambda eta: np.exp(eta - Multinomial.normaliser(eta)),
    LINKS["logit"].slope,
)
_KINDS = Gaussian, Binomial, Poisson, Gamma, InverseGaussian, QuasiBinomial, QuasiPoisson
FAMILIES: dict[str, Family] = {
    family.label: family
    for family in (*(kind(LINKS[link]) for kind in _KINDS for link in kind.links), Multinomial(_LOGITS))
}
GAUSSIAN = FAMILIES["gaussian"]


def _positive(values: Array) -> Array:
    return np.where(values > 0, values, np.nan)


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
    kind = FAMILIES[name]
    if classes and not isinstance(kind, Binomial | Multinomial):
        hint = "Leave `family` out, or write the target as `as.numeric(y)`."
        raise SlangError(f"The {kind.name} family needs numbers, but the target has classes.", hint)
    if classes > 2 and isinstance(kind, Binomial):
        message = f"The {kind.name} family needs two classes, but the target has {classes:,}."
        raise SlangError(message, "Leave `family` out, or compare the target with one class.")
    if not classes and (
        name == "multinomial" or (isinstance(kind, Binomial) and (data.y * (1 - data.y) < 0).any())
    ):
        wanted = "classes" if name == "multinomial" else "classes, or shares from 0 to 1"
        raise SlangError(f"The {kind.name} family needs {wanted}.", "Write the target as `factor(y)`.")
    if isinstance(kind, Poisson) and (data.y < 0).any():
        raise SlangError(f"The {kind.name} family needs counts, but the target has negative values.")
    if isinstance(kind, Gamma | InverseGaussian) and (data.y <= 0).any():
        hint = "With zeros, use `family=quasipoisson`."
        raise SlangError(f"The {kind.name} family needs a target that is above 0 in every row.", hint)
    return name


@dataclass(frozen=True, eq=False)
class GlmResponse:
    """A `GlmResponse` is a target in the form that the solvers take, with its family, weights and offset."""

    family: Family
    y: Array
    weights: Array
    offset: Array

    @staticmethod
    def of(data: Data, family: str | Family) -> GlmResponse:
        family = FAMILIES[family] if isinstance(family, str) else family
        if isinstance(family, Multinomial):
            y = data.y == np.arange(1, len(data.classes))[:, None]
            if data.x.offset is not None:
                raise SlangError("A multinomial model cannot take an offset.", "Remove `offset()`.")
        else:
            y = (data.y == data.positive if data.classes else data.y)[None]
        weights = np.ones(len(data)) if data.weights is None else data.weights
        offset = np.zeros(len(data)) if data.x.offset is None else data.x.offset
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise SlangError("Weights must be known, none negative and not all zero.")
        net = y if data.x.offset is None else y - offset
        if not max(net.max(initial=0), -float(net.min(initial=0))) < 1e150:
            hint = "Drop those rows with `filter`."
            raise SlangError("The target or the offset is infinite, missing or too large to square.", hint)
        return GlmResponse(family, y.astype(float, copy=False), weights, offset)

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self.weights))

    def take(self, rows: Array) -> GlmResponse:
        return GlmResponse(self.family, self.y[:, rows], self.weights[rows], self.offset[rows])

    def deviance(self, eta: Array) -> float:
        """Return the deviance, which is NaN if some mean is impossible."""
        with np.errstate(all="ignore"):
            return max(float(self.weights @ self.family.deviances(self.y, eta)), 0.0)

    def checked_deviance(self, eta: Array) -> float:
        if not math.isfinite(deviance := self.deviance(eta)):
            raise SlangError(
                f"No fit was found whose means are possible for the {self.family.name} family.",
                f"Use another link than {self.family.link.name}, or fewer terms.",
            )
        return deviance

    def pearson(self, eta: Array) -> float:
        """Return the sum of the squared Pearson residuals."""
        mean = self.family.mean(eta)
        return float((self.weights * (self.y - mean) ** 2 / self.family.variance(mean)).sum())


def predicted_values(family: str | Family, eta: Array, positive: int | None) -> Array:
    """Turn a linear predictor into probabilities, or into numbers where there is no `positive` class."""
    family = FAMILIES[family] if isinstance(family, str) else family
    if isinstance(family, Multinomial):
        return np.exp(np.vstack([np.zeros(eta.shape[1]), eta]) - Multinomial.normaliser(eta)).T
    if positive is not None and family.link.name == "logit":
        return family.mean(eta.T * ([-1, 1] if positive else [1, -1]))
    with np.errstate(all="ignore"):
        mean = family.mean(eta[0])
    if isinstance(family, Binomial):
        mean = mean.clip(0, 1)
    return mean if positive is None else np.column_stack([1 - mean, mean] if positive else [mean, 1 - mean])
