"""This module holds the recursions of exponential smoothing.

They are those of Hyndman, Koehler, Ord and Snyder, Forecasting with Exponential Smoothing (2008), chapter 2.
"""

from typing import Any

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array
from slang.models.forecasting.kernels.optimiser import dot, minimise
from slang.models.forecasting.kernels.polynomials import to_partials

LEAST_RATE = 1e-4


@kernel(allocates=False, from_python=False)
def _errors(point: Array, problem: Any, out: Array) -> float:
    """Run the model, and leave its forecasts in `fitted`.

    `last` gets alpha, beta, gamma, phi, the level, the slope, the factor on the errors, and then the season.

    The point has alpha and the level; then beta and the slope; then phi; then gamma and all but one of the
    season, each if the form has them. Beta and gamma are given as shares of the room that alpha leaves.
    """
    y, (relative, trend, multiplicative, period), fitted, last, polynomial = problem
    alpha, level, beta, slope, phi, gamma = point[0], point[1], 0.0, 0.0, 1.0, 0.0
    if trend:
        beta, slope = LEAST_RATE + point[2] * (alpha - LEAST_RATE), point[3]
    if trend == 2:
        phi = point[4]
    season, first = last[7:], len(point) - period
    season[period - 1] = period if multiplicative else 0
    for i in range(period - 1):
        season[i] = point[first + 1 + i]
        season[period - 1] -= season[i]
    if period > 1:
        gamma = LEAST_RATE + point[first] * (1 - alpha - LEAST_RATE)
    if period > 1 and trend:
        # The model must forget its distant past: see chapter 10.
        for i in range(2, period + 1):
            polynomial[i] = alpha + phi * (beta - alpha)
        polynomial[0], polynomial[1] = 1, alpha + phi * (beta - 1)
        polynomial[period] += gamma - 1
        polynomial[period + 1] = phi * (1 - alpha - gamma)
        if not to_partials(polynomial, 1 - 1e-6):
            return np.inf
    place, seen, product, logs, variance, echo = 0, 0, 1.0, 0.0, 1.0, 0.0
    for t in range(len(y)):
        slope *= phi
        level += slope
        mean = level * season[place] if multiplicative else level + season[place]
        fitted[t], out[t] = mean, 0.0
        if np.isnan(y[t]):
            # The error after a gap is one of several steps, with their variance.
            echo = phi * (echo + beta)
            variance += (alpha + echo) ** 2
        else:
            error, spread = y[t] - mean, abs(mean) if relative else 1.0
            if variance > 1:
                spread, variance, echo = spread * np.sqrt(variance), 1.0, 0.0
            out[t] = error / spread
            seen, product = seen + 1, product * spread
            if not 1e-100 < product < 1e100:
                logs, product = logs + np.log(product), 1.0
            move = error / season[place] if multiplicative else error
            season[place] += gamma * (error / level if multiplicative else error)
            level += alpha * move
            slope += beta * move
        place = place + 1 if place + 1 < period else 0
    spread = np.exp((logs + np.log(product)) / seen)
    last[0], last[1], last[2], last[3], last[4], last[5], last[6] = (
        alpha,
        beta,
        gamma,
        phi,
        level,
        slope,
        spread,
    )
    for t in range(len(y)):
        out[t] *= spread
    return dot(out, out)


@kernel
def fit(
    y: Array, form: tuple[int, int, int, int], point: Array, bounds: Array, tolerance: float, fitted: Array
) -> tuple[float, Array, Array]:
    """Move the point to the greatest likelihood. Return the sum of squares, the errors and `last`."""
    last, errors = np.empty(7 + form[3]), np.empty(len(y))
    problem = y, form, fitted, last, np.empty(form[3] + 2)
    minimise(_errors, problem, len(y), point, bounds, tolerance)
    return _errors(point, problem, errors), errors, last
