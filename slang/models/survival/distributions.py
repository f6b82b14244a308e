"""This module defines the distributions of `survreg`, and the survival curves that they give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from slang.core.parallel import importing
from slang.core.tags import stored
from slang.data.table import Array
from slang.models.inputs import logistic
from slang.tasks.survival_curves import Curves

# A logarithm, with its first and second derivatives.
Derivatives = tuple[Array, Array, Array]


@dataclass(frozen=True)
class Distribution:
    """A `Distribution` is that of the standardised error. It gives the logarithm of each of its functions."""

    density: Callable[[Array], Derivatives]
    survival: Callable[[Array], Derivatives]
    median: float = 0.0


def _extreme_survival(z: Array) -> Derivatives:
    value = -np.exp(np.minimum(z, 300))
    return value, value, value


def _extreme_density(z: Array) -> Derivatives:
    value = _extreme_survival(z)[0]
    return z + value, 1 + value, value


def _logistic_survival(z: Array) -> Derivatives:
    below = logistic(z)
    return -np.logaddexp(0, z), -below, below * (below - 1)


def _logistic_density(z: Array) -> Derivatives:
    value, slope, bend = _logistic_survival(z)
    return z + 2 * value, 1 + 2 * slope, 2 * bend


def _normal_density(z: Array) -> Derivatives:
    return -(z**2 + np.log(2 * np.pi)) / 2, -z, -np.ones_like(z)


def _normal_survival(z: Array) -> Derivatives:
    with importing:
        from scipy.special import log_ndtr

    value = log_ndtr(-z)
    hazard = np.exp(_normal_density(z)[0] - value)
    return value, -hazard, hazard * (z - hazard)


_EXTREME = Distribution(_extreme_density, _extreme_survival, float(np.log(np.log(2))))
_LOGISTIC = Distribution(_logistic_density, _logistic_survival)
_NORMAL = Distribution(_normal_density, _normal_survival)
OF_LOG_TIME = {"weibull": _EXTREME, "exponential": _EXTREME, "lognormal": _NORMAL, "loglogistic": _LOGISTIC}
DISTRIBUTIONS = OF_LOG_TIME | {"gaussian": _NORMAL, "logistic": _LOGISTIC}


@stored("survreg.curves")
@dataclass(frozen=True, eq=False)
class ParametricCurves(Curves):
    """These curves come from one of DISTRIBUTIONS, with a location and a scale for each row."""

    distribution: str
    locations: Array
    scales: Array

    def __len__(self) -> int:
        return len(self.locations)

    def at(self, times: Array) -> Array:
        with np.errstate(all="ignore"):
            times = np.log(times) if self.distribution in OF_LOG_TIME else times
            z = (times - self.locations[:, None]) / self.scales[:, None]
            return np.exp(DISTRIBUTIONS[self.distribution].survival(z)[0])

    def take(self, rows: Array | slice) -> Curves:
        return replace(self, locations=self.locations[rows], scales=self.scales[rows])

    def medians(self) -> Array:
        middles = self.locations + self.scales * DISTRIBUTIONS[self.distribution].median
        return np.exp(np.minimum(middles, 700)) if self.distribution in OF_LOG_TIME else middles
