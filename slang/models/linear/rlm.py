"""This module defines the `rlm` learner, after Huber's Robust Statistics (1981), chapter 7."""

from __future__ import annotations

import numpy as np

from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Choice, Number, Whole
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.inference import ratio
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.robust import RobustRegression, weighted_problem

NORMAL_MAD = 0.6745
TOLERANCE = 1e-4


def _influence(psi: str, k: float | None, residuals: Array) -> tuple[Array, Array]:
    """Return the weight of each scaled residual, and the slope of the influence function there."""
    sizes = np.maximum(
        np.abs(residuals) / (k or {"psi.huber": 1.345, "psi.bisquare": 4.685}.get(psi, 2)), 1e-300
    )
    if psi == "psi.huber":
        return np.minimum(1 / sizes, 1), np.where(sizes <= 1, 1.0, 0.0)
    if psi == "psi.bisquare":
        squares = np.minimum(sizes, 1) ** 2
        return (1 - squares) ** 2, (1 - squares) * (1 - 5 * squares)
    slopes = np.select([sizes <= 1, sizes <= 2, sizes <= 4], [1, 0, -0.5])
    return np.minimum(sizes, np.clip(2 - sizes / 2, 0, 1)) / sizes, slopes


@Learner(
    model=RobustRegression,
    params={
        "psi": Choice(
            "How a large residual's influence is limited.",
            "psi.huber",
            words=("psi.huber", "psi.bisquare", "psi.hampel"),
        ),
        "k": Number("The tuning constant; if absent, 1.345, 4.685 or 2 for the three `psi`.", None, above=0),
        "maxit": Whole("The most iterations.", 200, low=1, high=100_000),
        "weights": WEIGHTS,
    },
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=("offset",),
    summary=("coef", "glance"),
    effort=5,
    example='data("mtcars")\nmpg ~ wt + hp | rlm | coef',
)
def rlm(
    data: Data, rng: np.random.Generator, psi: str, k: float | None, maxit: int, weights: str | None
) -> RobustRegression:
    """Fits a linear regression in which outlying targets count for less, as MASS's `rlm` does."""
    x, y, back = weighted_problem(data, None if data.weights is None else np.sqrt(data.weights))
    (rows, width), values = x.shape, x.T @ y
    residuals, rounding = y - x @ values, 1e-13 * np.abs(y).max()
    for _ in range(maxit):
        checkpoint()
        if (scale := np.median(np.abs(residuals)) / NORMAL_MAD) <= rounding:
            note("Half of the rows are fitted exactly, so there are no standard errors.")
            return RobustRegression.of(data, back, values, np.full((width, width), np.nan), n=rows, sigma=0)
        weighted = x.T * _influence(psi, k, residuals / scale)[0]
        values = values + np.linalg.lstsq(weighted @ x, weighted @ residuals)[0]
        earlier, residuals = residuals, y - x @ values
        if np.linalg.norm(earlier - residuals) <= TOLERANCE * np.linalg.norm(earlier):
            break
    else:
        note("The fit did not converge, so its coefficients may be off. Raise `maxit`.")
    shares, slopes = _influence(psi, k, residuals / scale)
    correction = 1 + ratio(width * slopes.var(ddof=1), rows * slopes.mean() ** 2)
    variance = ratio(np.square(residuals * shares).sum() * correction**2, (rows - width) * slopes.mean() ** 2)
    return RobustRegression.of(data, back, values, variance * np.eye(width), n=rows, sigma=scale)
