"""This module defines the `glm.nb` learner, a regression for overdispersed counts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import collecting, note
from slang.core.parallel import importing
from slang.core.params import Choice
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.families import FAMILIES, NegativeBinomial
from slang.models.linear.links import LINKS
from slang.models.linear.lm import OPTIONS, check_options
from slang.models.linear.model import Regression
from slang.models.linear.regress import regress

# At the largest `theta` the model cannot be told from the Poisson.
LEAST_THETA, MOST_THETA = 1e-6, 1e6
ROUNDS = 50


def best_theta(y: Array, mean: Array, weights: Array) -> float:
    """Return the `theta` of greatest likelihood for these means, by halving a bracket on a log scale."""
    with importing:
        from scipy.special import digamma

    counts, positions = np.unique(y, return_inverse=True)
    totals = np.bincount(positions, weights)
    low, high = math.log(LEAST_THETA), math.log(MOST_THETA)
    while high - low > 1e-9:
        theta = math.exp(middle := (low + high) / 2)
        slope = totals @ (digamma(counts + theta) - digamma(theta))
        slope += weights @ ((mean - y) / (mean + theta) - np.log1p(mean / theta))
        low, high = (middle, high) if slope > 0 else (low, middle)
    return math.exp(low)


def resolve_params(data: Data, params: Mapping[str, Any]) -> Mapping[str, Any]:
    if (data.y < 0).any():
        raise SlangError("`glm.nb` needs counts, but the target has negative values.")
    return check_options(data, params)


@Learner(
    name="glm.nb",
    model=Regression,
    params={"link": Choice("The link.", "log", words=NegativeBinomial.links), **OPTIONS},
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=("offset",),
    resolve_params=resolve_params,
    summary=("coef", "glance"),
    effort=20,
    example='data("airquality")\nOzone ~ Temp + Wind | glm.nb | coef; glance',
)
def glm_nb(
    data: Data, rng: np.random.Generator, link: str, weights: str | None, subset: Any, **options: Any
) -> Regression:
    """Fits a negative binomial regression, with `theta` by maximum likelihood, as MASS's `glm.nb` does."""
    family, theta = FAMILIES["poisson" if link == "log" else f"poisson({link})"], math.inf
    shares = np.ones(len(data)) if data.weights is None else data.weights
    for _ in range(ROUNDS):
        with collecting():  # Only the last fit's notes matter.
            mean = regress(data, family).predict(data.x).values
        previous, theta = theta, best_theta(data.y, mean, shares)
        family = NegativeBinomial(LINKS[link], theta)
        if abs(1 / theta - 1 / previous) < 1e-7 * (1 / theta + 0.1):
            break
    else:
        note("`theta` did not converge, so the fit may be off.")
    if theta > MOST_THETA / 100:
        note("The counts are not overdispersed, so `theta` has no finite estimate and this is a Poisson fit.")
    return regress(data, family, **options)
