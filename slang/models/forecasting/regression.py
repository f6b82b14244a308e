"""This module fits a regression with ARIMA errors of given orders, by maximum likelihood."""

from __future__ import annotations

import math
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.forecasting.differencing import differenced
from slang.models.forecasting.forecaster import StateSpace, criteria
from slang.models.forecasting.history import History, interpolated, observed, sigma_of
from slang.models.forecasting.kernels import arma
from slang.models.linear.inference import ratio

ROUGH, FINE = 1e-3, 1e-7
LARGEST_PARTIAL, LARGEST_START = 0.99999, 0.95
ROUNDING = 1e-12
STEP = 1e-4


class Orders(NamedTuple):
    """`Orders` count the plain and seasonal AR and MA terms."""

    p: int
    q: int
    seasonal_p: int
    seasonal_q: int


class Fit(NamedTuple):
    """A `Fit` is an optimum. It is `sound` if no root is so near 1 that forecasts would be unstable."""

    aicc: float
    sound: bool
    orders: Orders
    point: Array
    deviance: float


def orthonormal(columns: Array) -> Array:
    """Return the matrix that turns the rows into orthonormal ones. It leaves out each row that is aliased."""
    basis, turn = np.empty((0, columns.shape[1])), np.empty((0, len(columns)))
    for column, unit in zip(columns, np.eye(len(columns))):
        shares = basis @ column
        rest = column - shares @ basis
        if (size := np.linalg.norm(rest)) > 1e-7 * np.linalg.norm(column):
            basis, turn = np.vstack([basis, rest / size]), np.vstack([turn, (unit - shares @ turn) / size])
    return turn


class Regression:
    """A `Regression` is a series with its regressors and differences, ready to be fitted with any orders.

    The optimiser sees the residuals of least squares and orthogonal regressors, all of unit size once they
    are differenced. The `constant` is a mean if there is no difference, and a drift if there is one.
    """

    def __init__(self, history: History, d: int, seasonal_d: int, constant: bool) -> None:
        y, period = history.values, history.period
        self.history, self.d, self.seasonal_d, self.constant = history, d, seasonal_d, constant
        self.integrated = d + seasonal_d > 0
        line = np.arange(1.0, len(y) + 1) if self.integrated else np.ones(len(y))
        rows = np.vstack([y, *([line] if constant else []), history.regressors])
        filled = np.array([interpolated(row) for row in rows])
        changes = differenced(filled, d, seasonal_d, period)
        # What is left of a regressor that the differences remove is rounding.
        changes[np.abs(changes).max(axis=1) <= ROUNDING * np.abs(filled).max(axis=1)] = 0
        self.turn = orthonormal(changes[1:]) * math.sqrt(changes.shape[1])
        self.start = self.turn.T @ (self.turn @ changes[1:] @ changes[0]) / changes.shape[1]
        size = math.sqrt(np.mean((changes[0] - self.start @ changes[1:]) ** 2))
        self.is_exact = size <= ROUNDING * np.abs(filled[0]).max()
        rest = y - self.start @ filled[1:]
        self.origin = rest[0] if self.integrated else 0.0
        self.scale = (np.ptp(filled[0]) or 1.0) if self.is_exact else size
        self.y, self.x = (rest - self.origin) / self.scale, self.turn @ filled[1:]
        self.lost = len(y) - changes.shape[1]
        self.count = len(observed(y)) - self.lost
        seasonal = np.concatenate([[1], np.zeros(period - 1), [-1]])
        self.differences = reduce(np.convolve, [[1, -1]] * d + [seasonal] * seasonal_d, np.ones(1))
        self.changes = [differenced(each, d, seasonal_d, period) for each in (self.y, self.x)]
        self.exact_method = arma.KALMAN if np.isnan(y).any() else arma.FAST
        self.known = ~np.isnan(self.changes[0])

    def _problem(self, orders: Orders, method: int) -> tuple[Any, ...]:
        y, x = (self.y, self.x) if method == arma.KALMAN else self.changes
        return arma.problem_of(y, x, self.differences, (*orders, self.history.period), method)

    def fit(self, orders: Orders, exact: bool, start: Array | None = None, tolerance: float = ROUGH) -> Fit:
        """Maximise the `exact` likelihood, or else the one that is conditional on the first values."""
        checkpoint()
        terms = sum(orders)
        point = np.zeros(terms + len(self.x)) if start is None else start.copy()
        bounds = _bounds(terms, len(self.x), LARGEST_PARTIAL)
        problem = self._problem(orders, self.exact_method if exact else arma.CONDITIONAL)
        squares, sound = arma.fit(problem, point, bounds, tolerance)
        used = self.count if exact else self.known[orders.p + orders.seasonal_p * self.history.period :].sum()
        variance = max(squares / used, ROUNDING**2) if used > len(point) and squares < math.inf else math.inf
        deviance = self.count * (math.log(2 * math.pi * variance) + 2 * math.log(self.scale) + 1)
        return Fit(criteria(deviance, len(point) + 1, self.count)["aicc"], sound, orders, point, deviance)

    def fit_exactly(self, orders: Orders) -> Fit:
        """Maximise the exact likelihood, starting from the conditional optimum."""
        start = np.zeros(sum(orders) + len(self.x))
        bounds = _bounds(sum(orders), len(self.x), LARGEST_START)
        arma.fit(self._problem(orders, arma.CONDITIONAL), start, bounds, 10 * ROUGH)
        return self.fit(orders, True, start)

    def model(self, fit: Fit) -> StateSpace:
        fit = self.fit(fit.orders, True, fit.point, FINE)
        orders, point, terms = fit.orders, fit.point, sum(fit.orders)
        *_, work, covariance = problem = self._problem(orders, arma.KALMAN)
        arma.errors(point, problem, np.empty(len(self.y)))
        size, shocks = len(covariance) - 1, work[arma.SHOCKS, : len(self.y)]
        transition, push = np.eye(size, k=1), work[arma.MA, :size]
        transition[:, 0] = -work[arma.PULL, 1 : size + 1]
        estimates, errors = self._estimates(fit)
        slopes = estimates[terms:].copy()
        estimates[terms:][~self.turn.any(axis=0)] = np.nan
        prefixes = ("ar", "ma", "sar", "sma")
        names = [f"{prefix}{lag + 1}" for prefix, count in zip(prefixes, orders) for lag in range(count)]
        names += ["drift" if self.integrated else "intercept"] if self.constant else []
        constant = slopes[0] if self.constant else 0.0
        return StateSpace(
            method=self._method(orders),
            sigma=0.0 if self.is_exact else self.scale * sigma_of(shocks, len(point)),
            shocks=self.scale * shocks,
            slopes=slopes[int(self.constant) :],
            coefficients=dict(zip([*names, *self.history.names], zip(estimates.tolist(), errors.tolist()))),
            figures=criteria(fit.deviance, len(point) + 1, self.count),
            arma_terms=terms,
            level=self.origin + constant * (len(self.y) if self.integrated else 1),
            slope=constant if self.integrated else 0.0,
            loading=np.eye(1, size)[0],
            state=self.scale * work[arma.STATE, :size],
            covariance=covariance[:size, :size].copy(),
            transition=transition,
            shock=np.outer(push, push),
        )

    def _method(self, orders: Orders) -> str:
        name = f"ARIMA({orders.p},{self.d},{orders.q})"
        if any(seasonal := (orders.seasonal_p, self.seasonal_d, orders.seasonal_q)):
            name += f"({','.join(map(str, seasonal))})[{self.history.period}]"
        if self.history.names:
            return f"Regression with {name} errors"
        if self.integrated:
            return f"{name} with drift" if self.constant else name
        return f"{name} with {'non-zero' if self.constant else 'zero'} mean"

    def _estimates(self, fit: Fit) -> tuple[Array, Array]:
        """Return the coefficients, and their standard errors by the curvature of the log likelihood."""
        size, terms = len(fit.point), sum(fit.orders)
        points = fit.point + STEP * np.eye(size + 1, size, k=-1)
        parts, first = [], 0
        for count, sign in zip(fit.orders, (1, -1, 1, -1)):
            weights = points[:, first : first + count].copy()
            for degree in range(1, count):
                weights[:, :degree] -= weights[:, degree, None] * weights[:, degree - 1 :: -1]
            parts.append(sign * weights)
            first += count
        estimates = np.hstack([*parts, self.start + self.scale * points[:, terms:] @ self.turn])
        variances = np.zeros(estimates.shape[1])
        if size and not self.is_exact and np.isfinite(curvature := self._curvature(fit)).all():
            slopes = (estimates[1:] - estimates[0]) / STEP
            variances = np.sum(slopes * np.linalg.lstsq(curvature, slopes)[0], axis=0)
        return estimates[0], np.sqrt(np.where(variances > 0, variances, np.nan))

    def _curvature(self, fit: Fit) -> Array:
        """Return the second derivatives of minus the log likelihood, by differences."""
        problem, moves = self._problem(fit.orders, self.exact_method), STEP * np.eye(len(fit.point))
        errors = np.empty((len(moves) + 1, len(problem[0])))
        for move, out in zip([*moves, 0], errors):
            least = arma.errors(fit.point + move, problem, out)
        # The errors are linear in the regressors' coefficients, so those need only first derivatives.
        slopes = (errors[:-1] - errors[-1]) / STEP
        bends = 2 * slopes @ slopes.T
        for i in range(sum(fit.orders)):
            for j in range(i, len(moves)):
                ways = moves[i] + moves[j], moves[i] - moves[j]
                up, down, left, right = (
                    arma.errors(fit.point + sign * way, problem, out) for way in ways for sign in (1, -1)
                )
                bends[i, j] = bends[j, i] = (up + down - left - right) / (2 * STEP) ** 2
        return self.count / 2 * ratio(bends, least)


@cache
def _bounds(terms: int, regressors: int, largest: float) -> Array:
    return np.outer([-1, 1], [largest] * terms + [np.inf] * regressors)
