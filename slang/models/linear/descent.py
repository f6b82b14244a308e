"""This module minimises a penalised deviance by proximal Newton steps, for several row weightings at once.

The folds of a cross-validation are such weightings, so one pass over the design serves them all.
Coefficients are indexed by fit, equation and column; linear predictors by equation, fit and training row.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.linear.basis import cross_products
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.kernels import Columns, combine, descend, multiply
from slang.models.linear.newton import information
from slang.models.linear.screening import Screen
from slang.models.linear.shrinkage import StandardisedDesign

STEPS = 1000
# A fit gives up after this many steps with no move smaller than its smallest yet.
PATIENCE = 30


def passes(work: int) -> int:
    """Return how many passes of `work` multiplications suit one kernel call, which cannot be stopped."""
    return min(10**9 // (work + 1) + 1, 1000)


def combined(beta: Array, z: Any) -> Array:
    """Return `beta @ z`, reading only the columns in use when those are few."""
    if (
        isinstance(z, np.ndarray)
        and (len(z) > 200 or z.size > 10**5)
        and 3 * len(used := np.flatnonzero(beta.any(axis=0))) < len(z)
    ):
        return beta[:, used] @ z[used]
    return beta @ z


def _hessians(z: Any, weights: Array) -> Any:
    """Return the cross-products for each row of `weights`, one below the other, and sparse if `z` is."""
    if isinstance(z, np.ndarray):
        return np.vstack(
            [
                cross_products(z, None) * each[0] if np.ptp(each) == 0 else cross_products(z, each)
                for each in weights
            ]
        )
    from scipy import sparse

    by_row = z.T.tocsr()
    return sparse.vstack([(z * each).tocsr() @ by_row for each in weights], format="csr")


class Descent:
    """A `Descent` is the base class of the solvers, which differ in how they take a step.

    Each row of `weights` sums to 1. `beta` is the latest solution, and the start of the next.
    """

    def __init__(self, z: Any, response: GlmResponse, weights: Array, beta: Array) -> None:
        self.z, self.response, self.weights, self.beta = z, response, weights, beta
        self.family, self.y = response.family, response.y[:, None]

    def restart(self, beta: Array) -> None:
        """Go on from `beta`, forgetting all earlier work."""
        self.beta = beta.copy()

    def combined(self, beta: Array) -> Array:
        return combined(beta, self.z)

    def eta(self, beta: Array) -> Array:
        eta = self.combined(beta.transpose(1, 0, 2).reshape(-1, beta.shape[2]))
        eta += self.response.offset
        return eta.reshape(len(self.y), len(beta), -1)

    def deviances(self, beta: Array) -> Array:
        return np.vecdot(self.family.deviances(self.y, self.eta(beta)), self.weights)

    def solve(self, l1: Array, l2: Array, tolerance: float) -> bool:
        """Solve, and tell whether it converged. Penalties have a row per fit and an entry per column."""
        moves = [np.inf, np.inf]
        for _ in range(STEPS):
            checkpoint()
            before = None if self.family is GAUSSIAN else self.beta.copy()
            moves.append(self.step(l1, l2, tolerance, is_slow=moves[-1] > moves[-2] / 25))
            if len(self.y) > 1:
                self._balance(l1, l2)
            if moves[-1] < tolerance:
                return True
            if len(moves) - np.argmin(moves) > PATIENCE:
                break
            if before is not None and np.abs(self.beta - before).max() > 0.25:
                self._back_off(before, l1, l2)
        return False

    def step(self, l1: Array, l2: Array, tolerance: float, is_slow: bool) -> float:
        """Moves `beta` to the minimum of a quadratic approximation, and says how far that was."""
        raise NotImplementedError

    def _back_off(self, before: Array, l1: Array, l2: Array) -> None:
        """Halve a long step until it no longer raises the penalised loss."""

        def loss(beta: Array) -> Array:
            penalty = np.abs(beta) * l1[:, None] + beta**2 * l2[:, None] / 2
            return self.deviances(beta) / 2 + penalty.sum(axis=(1, 2))

        allowed = loss(before) * (1 + 1e-9)
        for _ in range(30):
            if not (worse := loss(self.beta) > allowed).any():
                break
            self.beta[worse] = (self.beta[worse] + before[worse]) / 2

    def _balance(self, l1: Array, l2: Array) -> None:
        """Shifting a column's coefficients alike in all classes changes only the penalty, which coordinate
        descent is slow to find. The best shift is a median (Li and Osher, 2009)."""
        classes = len(self.y)
        middle = np.where((l2 == 0) & (l1 > 0), 0, self.beta.mean(axis=1))
        reach = l1 / (np.maximum(l2, 1e-100) * classes)
        poles = middle[:, None] + reach[:, None] * np.arange(-classes, classes + 1, 2)[:, None]
        self.beta -= np.sort(np.concatenate([self.beta, poles], axis=1), axis=1)[:, classes, None]


class CovarianceUpdates(Descent):
    """`CovarianceUpdates` is the solver for few columns, which works on their cross-products.

    It keeps the Hessians, and computes them again only when steps stop shrinking fast.
    """

    hessians: Columns | None = None

    def restart(self, beta: Array) -> None:
        super().restart(beta)
        self.hessians = None

    def step(self, l1: Array, l2: Array, tolerance: float, is_slow: bool) -> float:
        mean = self.family.mean(self.eta(self.beta))
        if self.hessians is None or is_slow:
            fits = (replace(self.response, weights=weights) for weights in self.weights)
            self.hessians = Columns.of(
                np.array([information(self.z, fit, mean[:, at]) for at, fit in enumerate(fits)])
            )
        np.subtract(self.y, mean, out=mean)
        mean *= self.weights
        slopes = (mean.reshape(-1, mean.shape[2]) @ self.z.T).reshape(len(self.y), len(self.beta), -1)
        return self._descend(self.hessians, slopes.transpose(1, 0, 2), l1, l2, tolerance)

    def _descend(self, hessians: Columns, slopes: Array, l1: Array, l2: Array, tolerance: float) -> float:
        flat = self.beta.reshape(len(self.beta), -1)
        slopes = np.ascontiguousarray(slopes).reshape(flat.shape)
        penalties = (np.concatenate([each] * len(self.y), axis=1) for each in (l1, l2))
        no_weights, everything = np.empty((len(flat), 0)), np.ones(flat.shape, bool)
        most = passes(len(hessians.values))
        return descend(hessians, no_weights, slopes, everything, flat, *penalties, tolerance / 10, most)


class LeastSquares(CovarianceUpdates):
    """`LeastSquares` is the solver for a numeric target and few columns. It reads the rows only once."""

    def __init__(self, z: Any, response: GlmResponse, weights: Array, beta: Array) -> None:
        super().__init__(z, response, weights, beta)
        self.origin = beta.copy()
        left, hessians, size = (self.y - self.eta(beta))[0], _hessians(z, weights), z.shape[0]
        self.fixed = Columns.of(hessians)
        self.products = [hessians[start : start + size] for start in range(0, hessians.shape[0], size)]
        pulls = weights * left
        self.slopes, self.squares = pulls @ z.T, np.vecdot(pulls, left)

    def _slopes(self, beta: Array) -> Array:
        return self.slopes - [own @ move for own, (move,) in zip(self.products, beta - self.origin)]

    def deviances(self, beta: Array) -> Array:
        return self.squares - np.vecdot((beta - self.origin)[:, 0], self.slopes + self._slopes(beta))

    def step(self, l1: Array, l2: Array, tolerance: float, is_slow: bool) -> float:
        return self._descend(self.fixed, self._slopes(self.beta), l1, l2, tolerance)


class NaiveUpdates(Descent):
    """`NaiveUpdates` is the solver for many columns, which works on the residuals of the rows.

    It takes one class at a time, and only the columns that are in use or about to be.
    """

    def __init__(
        self, scaled: StandardisedDesign, response: GlmResponse, weights: Array, beta: Array
    ) -> None:
        super().__init__(scaled.z, response, weights, beta)
        self.columns, (columns, rows) = Columns.of(scaled.z), scaled.z.shape
        # On a long table the bounds of a screen are too loose to save work.
        is_screened = rows < columns and isinstance(scaled.z, np.ndarray)
        self.screens = [Screen(scaled, len(beta)) for _ in self.y] if is_screened else []

    def step(self, l1: Array, l2: Array, tolerance: float, is_slow: bool) -> float:
        moved = 0.0
        for equation, (y, mean) in enumerate(zip(self.y, self._means())):
            pulls = self.weights * (y - mean)
            beta = self.beta[:, 0] if len(self.y) == 1 else self.beta[:, equation].copy()
            working = self._working(equation, beta, pulls, l1)
            weights = self.weights * self.family.variance(mean)
            most = passes(int(np.count_nonzero(working)) * self.z.size // self.z.shape[0])
            moved = max(moved, descend(self.columns, weights, pulls, working, beta, l1, l2, tolerance, most))
            if len(self.y) > 1:
                self.beta[:, equation] = self._damped(self.beta[:, equation], beta)
        return moved

    def combined(self, beta: Array) -> Array:
        if isinstance(self.z, np.ndarray):
            return combined(beta, self.z)
        combine(self.columns, np.ascontiguousarray(beta), totals := np.zeros((len(beta), self.z.shape[1])))
        return totals

    def _working(self, equation: int, beta: Array, pulls: Array, l1: Array) -> Array:
        """Mark the coefficients that are not zero, and those whose slope exceeds their penalty."""
        if self.screens:
            return self.screens[equation].working(beta, pulls, l1)
        if isinstance(self.z, np.ndarray):
            slopes = pulls @ self.z.T
        else:
            multiply(self.columns, pulls, slopes := np.empty(beta.shape))
        return (beta != 0) | (np.abs(slopes) > l1)

    def _damped(self, before: Array, beta: Array) -> Array:
        """Shorten a long step to one that must lower the loss (Sun and Tran-Dinh, 2019).

        A rare class has so little curvature that its full step can overshoot, and mislead the later classes.
        """
        reach = np.abs(self.combined(beta - before)).max(axis=1, keepdims=True)
        return np.where(reach > 1, before + (beta - before) * np.log1p(reach) / np.maximum(reach, 1), beta)

    def _means(self) -> Iterator[Array]:
        """Yield each equation's mean, allowing for the moves made meanwhile in the equations before it.

        Running sums of the odds spare a pass over all the classes for each class.
        """
        eta = self.eta(self.beta)
        if len(eta) == 1:
            yield self.family.mean(eta)[0]
            return
        top = eta.max(axis=0)

        def odds(eta: Array) -> Array:
            return np.exp((eta - top).clip(-300, 300))

        before = odds(eta)
        done, waiting = np.zeros_like(top), before[::-1].cumsum(axis=0)[::-1]
        for equation, own in enumerate(before):
            yield own / (done + waiting[equation])
            done += odds(self.combined(self.beta[:, equation]))


def _has_sparse_products(z: Any) -> bool:
    """Tell whether the cross-products of a sparse design surely have no more than a few times its entries."""
    columns, rows = z.shape
    is_long = np.diff(z.indptr) > columns
    in_row = np.bincount(z[np.flatnonzero(~is_long)].indices, minlength=rows)
    return min(2 * int(is_long.sum()) * columns + int(in_row @ in_row), columns**2) <= 3 * z.size


def descent(scaled: StandardisedDesign, response: GlmResponse, weights: Array, beta: Array) -> Descent:
    columns, rows = scaled.z.shape
    if not isinstance(scaled.z, np.ndarray):
        if response.family is GAUSSIAN and _has_sparse_products(scaled.z):
            return LeastSquares(scaled.z, response, weights, beta)
    elif response.family is GAUSSIAN:
        if columns <= min(max(rows, 100), 1000):
            return LeastSquares(scaled.z, response, weights, beta)
    elif columns <= 200 and columns * len(response.y) <= 600:
        return CovarianceUpdates(scaled.z, response, weights, beta)
    return NaiveUpdates(scaled, response, weights, beta)
