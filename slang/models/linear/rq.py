"""This module defines the `rq` learner, after Koenker's Quantile Regression (2005), chapters 3 and 6."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.params import Choice, Number
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.learner import Learner
from slang.models.linear.lm import WEIGHTS
from slang.models.linear.robust import RobustRegression, weighted_problem

NORMAL = NormalDist()
MOST_STEPS = 200
FEWEST_SAMPLED = 5000
# A residual under this share of the typical one is zero.
ZERO = 1e-7


def _longest_step(values: Array, changes: Array) -> float:
    """Return the share of a step, at most 1, that keeps all the values positive."""
    return 0.99995 / max((-changes / values).max(), 0.99995)


def _interior_point(x: Array, y: Array, tau: float) -> Array:
    """Minimise the quantile loss by Mehrotra's predictor and corrector, for a `y` of typical size 1.

    Row 0 of `parts` holds the negative parts of the residuals, and row 1 their positive parts. `duals` has
    the dual solution and its distance from 1.
    """
    values, signs = np.zeros(x.shape[1]), np.array([[1.0], [-1.0]])
    duals, parts = np.outer([1 - tau, tau], np.ones(len(y))), np.maximum(-signs * y, 0) + 0.1
    for _ in range(MOST_STEPS):
        checkpoint()
        if (gap := np.vdot(duals, parts)) < 1e-13 * len(y):
            return values
        spread = 1 / (parts / duals).sum(axis=0)
        weighted, aims = x.T * spread, np.zeros_like(parts)
        products, residuals = weighted @ x, y - x @ values
        for is_predictor in (True, False):
            wanted = residuals + (signs * aims / duals).sum(axis=0)
            move = np.linalg.lstsq(products, weighted @ wanted + x.T @ (duals[0] - 1 + tau), rcond=1e-15)[0]
            dual_move = signs * (spread * (wanted - x @ move))
            part_move = (aims - parts * dual_move) / duals - parts
            dual_step, step = _longest_step(duals, dual_move), _longest_step(parts, part_move)
            next_duals, next_parts = duals + dual_step * dual_move, parts + step * part_move
            if is_predictor:
                aims = (np.vdot(next_duals, next_parts) / gap) ** 3 * gap / parts.size - dual_move * part_move
        values, duals, parts = values + step * move, next_duals, next_parts
    note("The fit did not converge, so its coefficients may be off.")
    return values


def _minimised(x: Array, y: Array, tau: float) -> Array:
    """Minimise the quantile loss, on many rows by the preprocessing of Portnoy and Koenker (1997).

    A fit to a sample shows which rows lie well below or above the answer, and each of those two sets is
    added up into one row. If they all stay on their side, the smaller problem has solved the whole one.
    """
    size = int(math.sqrt(x.shape[1]) * len(y) ** (2 / 3))
    if len(y) < max(4 * size, FEWEST_SAMPLED):
        return _interior_point(x, y, tau)
    lengths = np.sqrt(np.einsum("ij,ij->i", x, x)) + 1e-100
    # A row with much leverage, such as one of a rare level, is always in the sample.
    sample = np.random.default_rng(0).random(len(y)) < size / len(y)
    sample |= lengths**2 > 10 * x.shape[1] / len(y)
    gaps = y - x @ _interior_point(x[sample], y[sample], tau)
    scores, share = np.where(np.abs(gaps) < ZERO, 0, gaps / lengths), np.mean(gaps < 0)
    while 2 * size < len(y):
        low, high = np.quantile(scores, np.clip(share + np.array([-size, size]) / len(y), 0, 1))
        sides = np.array([scores < low, scores > high])
        for _ in range(3):
            kept = ~sides.any(axis=0)
            values = _interior_point(np.vstack([x[kept], sides @ x]), np.append(y[kept], sides @ y), tau)
            gaps = y - x @ values
            if not (crossed := sides & [gaps > 0, gaps < 0]).any():
                return values
            if crossed.sum() > size:
                break
            sides &= ~crossed
        size *= 2
    return _interior_point(x, y, tau)


def _solved(x: Array, y: Array, tau: float) -> tuple[Array, Array]:
    """Return the best coefficients of orthonormal columns, and which rows they fit exactly."""
    start = x.T @ y
    left = y - x @ start
    size = max(np.abs(left).mean(), 1e-8 * np.abs(y).max()) or 1.0
    values = start + size * _minimised(x, left / size, tau)
    residuals = y - x @ values
    exact = np.abs(residuals) < ZERO * max(np.median(np.abs(residuals)), size / 1000)
    return values + np.linalg.lstsq(x[exact], residuals[exact])[0], exact


def _bandwidth(tau: float, rows: int) -> float:
    """Return Hall and Sheather's bandwidth, halved until it stays between 0 and 1 around `tau`."""
    z = NORMAL.inv_cdf(tau)
    width = (NORMAL.inv_cdf(0.975) ** 2 * 1.5 * NORMAL.pdf(z) ** 2 / (2 * z**2 + 1) / rows) ** (1 / 3)
    while width >= min(tau, 1 - tau):
        width /= 2
    return width


def _densities(x: Array, y: Array, residuals: Array, tau: float, se: str) -> Array:
    """Estimate the density of each row's target at its fitted quantile."""
    width = _bandwidth(tau, len(y))
    if se == "nid":
        rises = x @ (_solved(x, y, tau + width)[0] - _solved(x, y, tau - width)[0])
        return 2 * width / np.where(rises > ZERO * np.abs(residuals).mean(), rises, np.inf)
    spread = min(residuals.std(ddof=1), np.ptp(np.quantile(residuals, [0.25, 0.75])) / 1.34)
    width = (NORMAL.inv_cdf(tau + width) - NORMAL.inv_cdf(tau - width)) * spread or math.inf
    return np.exp(-((residuals / width) ** 2) / 2) / (width * math.sqrt(2 * math.pi))


@Learner(
    model=RobustRegression,
    params={
        "tau": Number("The quantile to fit.", 0.5, low=1e-6, high=1 - 1e-6),
        "se": Choice(
            "The standard errors: Hendricks and Koenker's sandwich, or Powell's kernel.",
            "nid",
            words=("nid", "ker"),
        ),
        "weights": WEIGHTS,
    },
    targets=("numbers",),
    missing="complete",
    intercept=True,
    accepts=("offset",),
    summary=("coef", "glance"),
    effort=20,
    example='data("mtcars")\nmpg ~ wt + hp | rq(tau=c(0.25, 0.75)) | coef',
)
def rq(data: Data, rng: np.random.Generator, tau: float, se: str, weights: str | None) -> RobustRegression:
    """Fits a quantile of the target as a linear function, as quantreg's `rq` does."""
    x, y, back = weighted_problem(data, data.weights)
    values, exact = _solved(x, y, tau)
    if not exact.any() or np.linalg.matrix_rank(x[exact], tol=1e-9) < len(values):
        note("Several sets of coefficients fit equally well, and these lie amid them.")
    residuals = np.where(exact, 0, y - x @ values)
    curvature = (x.T * _densities(x, y, residuals, tau, se)) @ x if residuals.any() else np.zeros((1, 1))
    if np.linalg.cond(curvature) < 1e12:
        covariance = tau * (1 - tau) * np.linalg.matrix_power(curvature, -2)
    else:
        note(
            "Too few distinct values lie near this quantile for standard errors. Try `bootstrap(200); coef`."
        )
        covariance = np.full((len(values),) * 2, np.nan)
    loss = residuals @ np.where(residuals < 0, tau - 1, tau)
    return RobustRegression.of(data, back, values, covariance, n=len(y), tau=tau, loss=float(loss))
