"""This module computes the likelihood of a regression with ARIMA errors, in three ways.

`orders` is (p, q, P, Q, period). A point has the partial autocorrelations of the four polynomials, which
keeps the model stationary and invertible (Jones 1980), and then the coefficients of the regressors.
The state is that of Harvey, Forecasting, Structural Time Series Models and the Kalman Filter, section 3.4.
"""

from typing import Any

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array
from slang.models.forecasting.kernels.optimiser import dot, minimise
from slang.models.forecasting.kernels.polynomials import raise_degree, to_partials

CONDITIONAL, FAST, KALMAN = range(3)
# The variance of the unknown values before the series, and the least that shows their effect on a forecast.
DIFFUSE, VAGUE = 1e7, 1e5
SETTLED = 1e-7
SMALLEST_ROOT = 1.01

Orders = tuple[int, int, int, int, int]


@kernel(from_python=False)
def _polynomial(point: Array, orders: Orders, side: int) -> Array:
    """Return the product of the plain and the seasonal polynomial, for the AR side (0) or the MA side (1)."""
    degree, seasons, period = orders[side], orders[2 + side], orders[4]
    plain, seasonal = np.empty(degree + 1), np.empty(seasons + 1)
    plain[0] = seasonal[0] = 1
    for i in range(degree):
        raise_degree(plain, i + 1, point[side * orders[0] + i])
    for i in range(seasons):
        raise_degree(seasonal, i + 1, point[orders[0] + orders[1] + side * orders[2] + i])
    product = np.zeros(degree + seasons * period + 1)
    for i in range(degree + 1):
        for j in range(seasons + 1):
            product[i + j * period] += plain[i] * seasonal[j]
    return product


@kernel(from_python=False)
def _stationary(ar: Array, ma: Array, size: int) -> Array:
    """Return the covariances of the stationary state with its first entry, padded with zeros to `size`."""
    p, q = len(ar) - 1, len(ma) - 1
    used = max(p, q + 1)
    partials, grown, pure = np.empty(p + 1), np.empty(p + 1), np.zeros(used + q + 1)
    for i in range(p + 1):
        partials[i] = ar[i]
    pure[0] = 1.0 if to_partials(partials, 1.0) else np.nan
    for i in range(1, p + 1):
        pure[0] /= 1 - partials[i] * partials[i]
    for lag in range(1, len(pure)):
        if lag <= p:
            raise_degree(grown, lag, partials[lag])
        for i in range(1, min(lag, p) + 1):
            pure[lag] -= grown[i] * pure[lag - i]
    first = np.zeros(size)
    for shift in range(q + 1):
        weight = dot(ma[: q + 1 - shift], ma[shift:]) / (1 if shift else 2)
        if weight:
            for lag in range(used):
                first[lag] += weight * (pure[lag + shift] + pure[abs(lag - shift)])
    for lag in range(used - 1, 0, -1):
        for i in range(1, min(lag, p) + 1):
            first[lag] += ar[i] * first[lag - i]
    return first


@kernel(from_python=False)
def _padded(values: Array, size: int) -> Array:
    longer = np.zeros(size)
    for i in range(len(values)):
        longer[i] = values[i]
    return longer


@kernel(from_python=False, fastmath={"contract"})
def _conditional(ar: Array, ma: Array, series: Array) -> float:
    """Replace a differenced series by its errors, given its first values and no errors before them."""
    size = max(len(ar), len(ma))
    pull, push, ahead = _padded(ar, size)[1:], _padded(ma, size)[1:], np.zeros(len(series) + size)
    for t in range(len(series)):
        value = ahead[t] if np.isnan(series[t]) else series[t]
        error = series[t] = value - ahead[t] if t >= len(ar) - 1 else 0.0
        state = ahead[t + 1 :]
        for i in range(size - 1):
            state[i] += push[i] * error - pull[i] * value
    return 0.0


@kernel(from_python=False, fastmath={"contract"})
def _fast(ar: Array, ma: Array, series: Array) -> float:
    """Replace a differenced series with no gaps by its standardised errors; return their mean log variance.

    The recursion of Morf, Sidhu and Kailath (1974) carries the change in the state's covariance, a vector, in
    place of the matrix. Shifting a vector is done by moving along a longer one.
    """
    size, count = max(len(ar) - 1, len(ma)), len(series)
    pull, first = _padded(ar, size + 1)[1:], _stationary(ar, ma, size + 1)
    variance, gain = first[0], np.empty(size)
    for i in range(size):
        gain[i] = first[i + 1] - pull[i] * variance
    ahead, changes, product = np.zeros(count + size + 1), _padded(gain, count + size + 1), 1.0
    for t in range(count):
        state, change, mean, lead = ahead[t + 1 :], changes[t + 1 :], ahead[t], changes[t]
        move, share = (series[t] - mean) / variance, lead / variance
        series[t] = move * np.sqrt(variance)
        product *= variance
        for i in range(size):
            state[i] += gain[i] * move - pull[i] * mean
        if variance > 1 + 1e-12:
            for i in range(size):
                moved = change[i] - pull[i] * lead
                change[i] = moved - gain[i] * share
                gain[i] -= moved * share
            variance -= lead * share
    return np.log(product) / count


@kernel(from_python=False, fastmath={"contract"})
def _kalman(ar: Array, ma: Array, differences: Array, series: Array) -> tuple[float, Array, Array]:
    """Replace a series by its standardised errors, which are NaN at gaps and where the start is unknown.

    Return their mean log variance, and the mean and covariance of the state at the last time.
    """
    size = max(len(ar) + len(differences) - 2, len(ma))
    pull, push, first = _padded(ar, size + 1), _padded(ma, size), _stationary(ar, ma, size + 1)
    state, cover, column = np.zeros(size + 1), np.zeros((size + 1, size + 1)), np.zeros(size + 1)
    for i in range(size - 1, -1, -1):
        for j in range(size):
            cover[i, j] = cover[i + 1, j + 1] + push[i] * push[j] - pull[i + 1] * first[j + 1]
            cover[i, j] += pull[j + 1] * (pull[i + 1] * first[0] - first[i + 1])
    for lag in range(len(differences)):
        for i in range(len(ar)):
            if lag:
                pull[lag + i] += differences[lag] * ar[i]
                for j in range(len(ar)):
                    cover[lag - 1 + i, lag - 1 + j] += DIFFUSE * ar[i] * ar[j]
    logs, seen, settled = 0.0, 0, False
    for t in range(len(series)):
        known = not np.isnan(series[t])
        if t:
            mean = state[0]
            for i in range(size):
                state[i] = state[i + 1] - pull[i + 1] * mean
        settled = settled and known
        if t and not settled:
            for i in range(size):
                column[i] = cover[0, i]
            for i in range(size):
                row, below, lead = cover[i], cover[i + 1], pull[i + 1] * column[0] - column[i + 1]
                for j in range(size):
                    row[j] = (
                        below[j + 1] + push[i] * push[j] + lead * pull[j + 1] - pull[i + 1] * column[j + 1]
                    )
        if not known:
            continue
        for i in range(size):
            column[i] = push[i] if settled else cover[0, i]
        variance, error = column[0], series[t] - state[0]
        for i in range(size):
            state[i] += column[i] * (error / variance)
        if not settled:
            trace = 0.0
            for i in range(size):
                row, share = cover[i], column[i] / variance
                for j in range(size):
                    row[j] -= share * column[j]
                trace += row[i]
            settled = trace < SETTLED
        series[t] = np.nan
        if variance < VAGUE or len(differences) == 1:
            series[t], logs, seen = error / np.sqrt(variance), logs + np.log(variance), seen + 1
    return logs / max(seen, 1), state, cover


@kernel(allocates=False, from_python=False)
def _unexplained(point: Array, y: Array, regressors: Array, out: Array) -> None:
    for t in range(len(y)):
        out[t] = y[t]
    for k in range(len(regressors)):
        slope = point[len(point) - len(regressors) + k]
        for t in range(len(y)):
            out[t] -= slope * regressors[k, t]


@kernel(from_python=False)
def _errors(point: Array, problem: Any, out: Array) -> float:
    y, regressors, differences, orders, method = problem
    ar, ma = _polynomial(point, orders, np.intp(0)), _polynomial(point, orders, np.intp(1))
    _unexplained(point, y, regressors, out)
    if method == KALMAN:
        log_variance = _kalman(ar, ma, differences, out)[0]
    else:
        log_variance = _fast(ar, ma, out) if method == FAST else _conditional(ar, ma, out)
    if not np.isfinite(log_variance):
        return np.inf
    spread = np.exp(log_variance / 2)
    for t in range(len(y)):
        out[t] = 0.0 if np.isnan(out[t]) else out[t] * spread
    return dot(out, out)


@kernel
def fit(problem: Any, point: Array, bounds: Array, tolerance: float) -> tuple[float, bool]:
    """Move the point to the best fit. Return the sum of squares, and whether all roots are clear of 1.

    The problem is (y, regressors, differences, orders, method). Only `KALMAN` takes undifferenced data.
    """
    squares = minimise(_errors, problem, len(problem[0]), point, bounds, tolerance)
    clear = True
    for side in range(2):
        clear &= to_partials(_polynomial(point, problem[3], side), SMALLEST_ROOT)
    return squares, clear


@kernel
def squares_at(problem: Any, points: Array) -> Array:
    squares, out = np.empty(len(points)), np.empty(len(problem[0]))
    for i in range(len(points)):
        squares[i] = _errors(points[i], problem, out)
    return squares


@kernel
def filtered(problem: Any, point: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Return the two polynomials, the standardised errors, and the last state with its covariance."""
    y, regressors, differences, orders, _ = problem
    ar, ma, errors = (
        _polynomial(point, orders, np.intp(0)),
        _polynomial(point, orders, np.intp(1)),
        np.empty(len(y)),
    )
    _unexplained(point, y, regressors, errors)
    _, state, cover = _kalman(ar, ma, differences, errors)
    return ar, ma, errors, state, cover
