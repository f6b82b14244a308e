"""This module defines the links of generalised linear models, under R's names."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array

TINY = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Link:
    """A `Link`, when called, turns means into linear predictors (`eta`).

    `inverse(eta)` gives the means, and `slope(eta)` their derivative.
    """

    name: str
    function: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    def __call__(self, mean: Array) -> Array:
        return self.function(mean)

    def bounds(self, eta: Array, reach: Array) -> tuple[Array, Array]:
        """Return the lower and the upper mean within `reach` of each linear predictor."""
        low, high = eta - reach, eta + reach
        if self.name in ("sqrt", "inverse", "1/mu^2"):  # These turn at 0.
            low, high = np.where(eta > 0, low.clip(0), low), np.where(eta > 0, high, high.clip(None, -0.0))
        with np.errstate(all="ignore"):
            ends = self.inverse(low), self.inverse(high)
        return np.minimum(*ends), np.maximum(*ends)


def _share(mean: Array) -> Array:
    return np.clip(mean, TINY, 1 - TINY)


def _exp(eta: Array) -> Array:
    return np.exp(np.minimum(eta, 300))


def _normal_quantile(mean: Array) -> Array:
    with importing:
        from scipy import special

    return special.ndtri(_share(mean))


def _normal_share(eta: Array) -> Array:
    with importing:
        from scipy import special

    return special.ndtr(eta)


LINKS = {
    link.name: link
    for link in (
        Link("identity", lambda mean: mean, lambda eta: eta, np.ones_like),
        Link("log", lambda mean: np.log(np.where(mean > 0, mean, TINY)), _exp, _exp),
        Link(
            "logit",
            lambda mean: np.log(_share(mean) / (1 - _share(mean))),
            lambda eta: 1 / (1 + np.exp(np.minimum(-eta, 700))),
            lambda eta: np.exp(-np.abs(eta)) / (1 + np.exp(-np.abs(eta))) ** 2,
        ),
        Link(
            "probit",
            _normal_quantile,
            _normal_share,
            lambda eta: np.exp(-(eta**2) / 2) / math.sqrt(2 * math.pi),
        ),
        Link(
            "cloglog",
            lambda mean: np.log(-np.log1p(-_share(mean))),
            lambda eta: -np.expm1(-_exp(eta)),
            lambda eta: np.exp(eta - _exp(eta)),
        ),
        Link(
            "cauchit",
            lambda mean: np.tan(math.pi * (_share(mean) - 0.5)),
            lambda eta: 0.5 + np.arctan(eta) / math.pi,
            lambda eta: 1 / (math.pi * (1 + eta**2)),
        ),
        Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta),
        Link("inverse", lambda mean: 1 / mean, lambda eta: 1 / eta, lambda eta: -1 / eta**2),
        Link("1/mu^2", lambda mean: 1 / mean**2, lambda eta: eta**-0.5, lambda eta: -(eta**-1.5) / 2),
    )
}
