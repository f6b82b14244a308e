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
# These are rows of the array `work`. Those between them are spare.
AR, MA, FIRST, STATE, PULL, SHOCKS = 0, 1, 2, 3, 7, 9
# The variance of the unknown values before the series, and the least that shows their effect on a forecast.
DIFFUSE, VAGUE = 1e7, 1e5
SETTLED = 1e-7
SMALLEST_ROOT = 1.01

Orders = tuple[int, int, int, int, int]


@kernel(allocates=False, from_python=False)
def _polynomial(point: Array, orders: Orders, side: int, spare: Array, product: Array) -> int:
    """Multiply the plain and the seasonal polynomial of the `AR` or `MA` side, and return the degree."""
    degree, seasons, period = orders[side], orders[2 + side], orders[4]
    seasonal = spare[degree + 1 :]
    spare[0] = seasonal[0] = 1
    for i in range(degree):
        raise_degree(spare, i + 1, point[side * orders[0] + i])
    for i in range(seasons):
        raise_degree(seasonal, i + 1, point[orders[0] + orders[1] + side * orders[2] + i])
    for i in range(degree + 1):
        for j in range(seasons + 1):
            product[i + j * period] += spare[i] * seasonal[j]
    return degree + seasons * period


@kernel(allocates=False, from_python=False)
def _stationary(work: Array, p: int, q: int) -> None:
    """Find the covariances of the stationary state with its first entry."""
    ar, ma, first, partials, grown, pure = work[AR], work[MA], work[FIRST], work[4], work[5], work[6]
    used = max(p, q + 1)
    for i in range(p + 1):
        partials[i] = ar[i]
    pure[0] = 1.0 if to_partials(partials[: p + 1], 1.0) else np.nan
    for i in range(1, p + 1):
        pure[0] /= 1 - partials[i] * partials[i]
    for lag in range(1, used + q):
        if lag <= p:
            raise_degree(grown, lag, partials[lag])
        for i in range(1, min(lag, p) + 1):
            pure[lag] -= grown[i] * pure[lag - i]
    for shift in range(q + 1):
        weight = dot(ma[: q + 1 - shift], ma[shift:]) / (1 if shift else 2)
        if weight:
            for lag in range(used):
                first[lag] += weight * (pure[lag + shift] + pure[abs(lag - shift)])
    for lag in range(used - 1, 0, -1):
        for i in range(1, min(lag, p) + 1):
            first[lag] += ar[i] * first[lag - i]


@kernel(allocates=False, from_python=False, fastmath={"contract"})
def _fast(work: Array, p: int, q: int, exact: bool, series: Array) -> float:
    """Replace a differenced series by its standardised errors, and return their mean log variance.

    The `exact` recursion, of Morf, Sidhu and Kailath (1974), allows no gaps. It carries the change in the
    state's covariance, a vector, in place of the matrix. The other takes the first values as given, with no
    errors before them. Both shift a vector by moving along a longer one.
    """
    pull, first, ahead, gain, changes = work[AR, 1:], work[FIRST], work[STATE], work[7], work[8]
    size, variance, product = max(p, q + 1), first[0] if exact else 1.0, 1.0
    for i in range(size):
        gain[i] = changes[i] = (first[i + 1] if exact else work[MA, i + 1]) - pull[i] * variance
    for t in range(len(series)):
        state, change, mean, lead = ahead[t + 1 :], changes[t + 1 :], ahead[t], changes[t]
        move, share = (series[t] - mean) / variance, lead / variance
        if np.isnan(move):
            move = 0.0
        elif t < p and not exact:
            mean, move = series[t], 0.0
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
    return np.log(product) / len(series)


@kernel(allocates=False, from_python=False, fastmath={"contract"})
def _add(row: Array, values: Array, weight: float) -> None:
    for i in range(len(values)):
        row[i] += weight * values[i]


@kernel(allocates=False, from_python=False, fastmath={"contract"})
def _advance(row: Array, below: Array, a: Array, x: float, b: Array, y: float, c: Array, z: float) -> None:
    for i in range(len(row) - 1):
        row[i] = below[i + 1] + x * a[i] + y * b[i + 1] + z * c[i + 1]


@kernel(allocates=False, from_python=False)
def _kalman(work: Array, p: int, differences: Array, cover: Array, series: Array) -> float:
    """Replace a series by its standardised errors, which are NaN at gaps and where the start is unknown.

    Return their mean log variance. The last state is left in `work`, and its covariance in `cover`.
    """
    size = len(cover) - 1
    ar, push, first, state = work[AR, : p + 1], work[MA], work[FIRST], work[STATE]
    pull, column = work[PULL], work[8]
    for i in range(size - 1, -1, -1):
        lead = work[AR, i + 1]
        _advance(
            cover[i], cover[i + 1], push, push[i], work[AR], lead * first[0] - first[i + 1], first, -lead
        )
    for lag in range(len(differences)):
        _add(pull[lag:], ar, differences[lag])
        for i in range(p + 1 if lag else 0):
            _add(cover[lag - 1 + i, lag - 1 :], ar, DIFFUSE * ar[i])
    logs, seen, settled, unknown = 0.0, 0, False, len(differences) - 1
    for t in range(len(series)):
        known = not np.isnan(series[t])
        settled = settled and known
        if t:
            _advance(state[: size + 1], state, push, 0.0, pull, -state[0], pull, 0.0)
        if t and not settled:
            for i in range(size):
                column[i] = cover[0, i]
            for i in range(size):
                lead = pull[i + 1] * column[0] - column[i + 1]
                _advance(cover[i], cover[i + 1], push, push[i], pull, lead, column, -pull[i + 1])
        if not known:
            continue
        for i in range(size):
            column[i] = push[i] if settled else cover[0, i]
        variance, error = column[0], series[t] - state[0]
        _add(state, column[:size], error / variance)
        if not settled:
            trace = 0.0
            for i in range(size):
                _add(cover[i], column[:size], -column[i] / variance)
                trace += cover[i, i]
            settled = trace < SETTLED
        if unknown and variance > VAGUE:
            series[t], unknown = np.nan, unknown - 1
        else:
            series[t], logs, seen = error / np.sqrt(variance), logs + np.log(variance), seen + 1
    return logs / max(seen, 1)


@kernel(allocates=False)
def errors(point: Array, problem: Any, out: Array) -> float:
    """Write the errors for `minimise`, and leave the standardised ones in the row `SHOCKS` of `work`."""
    y, regressors, differences, orders, method, work, cover = problem
    for row in range(len(work)):
        for i in range(work.shape[1]):
            work[row, i] = 0.0
    p = _polynomial(point, orders, np.intp(AR), work[SHOCKS], work[AR])
    q = _polynomial(point, orders, np.intp(MA), work[SHOCKS], work[MA])
    shocks = work[SHOCKS, : len(y)]
    for t in range(len(y)):
        shocks[t] = y[t]
    for k in range(len(regressors)):
        _add(shocks, regressors[k], -point[len(point) - len(regressors) + k])
    if method != CONDITIONAL:
        _stationary(work, p, q)
    if method == KALMAN:
        log_variance = _kalman(work, p, differences, cover, shocks)
    else:
        log_variance = _fast(work, p, q, method == FAST, shocks)
    if not np.isfinite(log_variance):
        return np.inf
    spread = np.exp(log_variance / 2)
    for t in range(len(y)):
        out[t] = 0.0 if np.isnan(shocks[t]) else shocks[t] * spread
    return dot(out, out)


@kernel
def fit(problem: Any, point: Array, bounds: Array, tolerance: float) -> tuple[float, bool]:
    """Move the point to the best fit. Return the sum of squares, and whether all roots are clear of 1."""
    y, _, _, (p, q, seasonal_p, seasonal_q, period), _, work, _ = problem
    squares = minimise(errors, problem, len(y), point, bounds, tolerance)
    ar, ma = work[AR, : p + seasonal_p * period + 1], work[MA, : q + seasonal_q * period + 1]
    return squares, to_partials(ar, SMALLEST_ROOT) and to_partials(ma, SMALLEST_ROOT)


def problem_of(
    y: Array, regressors: Array, differences: Array, orders: Orders, method: int
) -> tuple[Any, ...]:
    """Return what `fit` and `errors` take, with room to work in. Only `KALMAN` takes undifferenced data."""
    p, q, seasonal_p, seasonal_q, period = orders
    size = max(p + seasonal_p * period + len(differences) - 1, q + seasonal_q * period + 1)
    work = np.empty((SHOCKS + 1, max(len(y), size) + size + 2))
    return (
        y,
        regressors,
        differences,
        orders,
        method,
        work,
        np.zeros((size + 1 if method == KALMAN else 0,) * 2),
    )
