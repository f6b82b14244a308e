"""This module solves the dual problem of a support vector machine by sequential minimal optimisation.

It maximises `targets @ w - w @ K @ w / 2` for weights that sum to 0 and lie within bounds. Pairs are chosen
as in Fan, Chen and Lin (2005). The tolerance and the single precision of `K` are libsvm's, so that the
solution is too. A problem that takes too many steps, or that this precision spoils, goes to `interior.py`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from slang.core.errors import SlangError
from slang.core.notes import note
from slang.core.parallel import checkpoint
from slang.core.tags import stored
from slang.data.table import Array
from slang.models.discriminants.interior import solve_interior

KERNELS = ("radial", "linear", "polynomial", "sigmoid")
CELLS_A_PIECE = 2**19
_TOLERANCE = 1e-3
_STEPS_A_ROUND = 1000
_MOST_STEPS = 10**7
# This limits the rows times the square of the features, which is the work of one interior-point step.
_MOST_INTERIOR_WORK = 1e10
_MOST_CELLS_KEPT = 2**25
_MOST_ROWS_TO_PRECOMPUTE = 5_000
_IMPRECISE = (
    "Rounding would spoil this fit of `svm`, as its cost or its similarities are so large.",
    "Scale the predictors, or lower `cost` or `gamma`.",
)


@stored("svm.kernel")
@dataclass(frozen=True)
class Kernel:
    """A `Kernel` is the function that measures the similarity of two rows, with its parameters."""

    name: str
    gamma: float
    degree: int
    coef0: float

    def between(self, rows: Array, others: Array) -> Array:
        if self.name != "radial":
            return self._of_products(rows @ others.T)
        centre = others.sum(axis=0) / max(len(others), 1)
        rows, others = rows - centre, others - centre
        products = rows @ others.T
        products -= 0.5 * np.square(rows).sum(axis=1)[:, None]
        products -= 0.5 * np.square(others).sum(axis=1)
        products *= 2 * self.gamma
        return np.exp(products, out=products)

    def diagonal(self, rows: Array) -> Array:
        """Return each row's similarity to itself."""
        squares = np.einsum("ij,ij->i", rows, rows)
        return np.ones(len(rows)) if self.name == "radial" else self._of_products(squares)

    def rank(self, rows: int, columns: int) -> float:
        """Return how many `features` there can be. It is infinite for a kernel that may have none."""
        if self.name == "sigmoid" or (self.name == "polynomial" and self.coef0 < 0):
            return math.inf
        degree = self.degree if self.name == "polynomial" else 1
        return rows if self.name == "radial" else min(math.comb(columns + degree, degree), rows)

    def features(self, rows: Array) -> Array:
        """Return rows whose products are the similarities, by Cholesky's method with pivoting."""
        if self.name == "linear":
            return rows if rows.shape[1] <= len(rows) else np.asarray(np.linalg.qr(rows.T, mode="r")).T
        found, left = np.zeros((int(self.rank(*rows.shape)), len(rows))), self.diagonal(rows)
        least, count = 1e-15 * left.max(), 0
        while count < len(found) and left[pivot := left.argmax()] > least:
            checkpoint()
            own = self.between(rows, rows[pivot, None])[:, 0] - found[:count, pivot] @ found[:count]
            found[count] = own / np.sqrt(left[pivot])
            left -= found[count] ** 2
            count += 1
        return found[:count].T

    def _of_products(self, products: Array) -> Array:
        if self.name == "linear":
            return products
        products = self.gamma * products + self.coef0
        return np.tanh(products) if self.name == "sigmoid" else products**self.degree


class Solver:
    """A `Solver` solves any number of problems whose variables stand for some of the same rows."""

    def __init__(self, rows: Array, kernel: Kernel) -> None:
        self.rows, self.kernel = rows, kernel
        # On a short or wide table one matrix product outruns rows made on demand, and serves every problem.
        pays = len(rows) <= min(2_000 + 20 * rows.shape[1], _MOST_ROWS_TO_PRECOMPUTE)
        with np.errstate(all="ignore"):
            self._diagonal = kernel.diagonal(rows)
            self._whole = self._similarities(rows, rows) if pays else None

    def __call__(self, points: Array, targets: Array, bounds: Array) -> tuple[Array, float]:
        """Return the weights, each between 0 and its bound, and the intercept. `points` index the rows."""
        lows, highs = np.minimum(bounds, 0), np.maximum(bounds, 0)
        variables = np.stack([np.zeros(len(points)), targets, lows, highs])
        rank, most = self.kernel.rank(len(points), self.rows.shape[1]), max(_MOST_STEPS, 100 * len(points))
        if has_interior := len(points) * rank**2 <= _MOST_INTERIOR_WORK:
            most = min(most, 20_000 + 10 * len(points) + 4 * int(rank) ** 2)
        _, top, bottom = self._optimise(variables, points, 0, most)
        if not np.isfinite(variables).all():
            raise SlangError("The kernel of `svm` overflows.", "Lower `degree` or `gamma`, or scale.")
        weights, slopes = variables[:2]
        spread = max(targets.std(), 0.1)
        is_spoilt = self._rounding_exceeds(spread * (0.01 if has_interior else 0.1), points, weights)
        if has_interior and (is_spoilt or top - bottom >= _TOLERANCE):
            return self._precisely(points, targets, lows, highs, 0.1 * spread)
        if is_spoilt:
            raise SlangError(*_IMPRECISE)
        if top - bottom >= _TOLERANCE:
            note("`svm` stopped before it converged; a lower `cost` helps.")
        free = (lows < weights) & (weights < highs)
        return weights, slopes[free].mean() if free.any() else (top + bottom) / 2

    def _precisely(
        self, points: Array, targets: Array, lows: Array, highs: Array, limit: float
    ) -> tuple[Array, float]:
        """Solve in double precision. Refuse if even that leaves the decision values off by over `limit`."""
        rows, some = self.rows[points], slice(None, None, len(points) // 64 + 1)
        violation, weights, fitted = solve_interior(
            self.kernel.features(rows), targets, lows, highs, _TOLERANCE
        )
        intercepts = fitted[some] - self.kernel.between(rows[some], rows) @ weights
        if not violation + np.ptp(intercepts) < limit:
            raise SlangError(*_IMPRECISE)
        return weights, intercepts.mean()

    def _rounding_exceeds(self, limit: float, points: Array, weights: Array) -> bool:
        """Say whether the single precision of `K` moves the decision values by more than a limit."""
        if np.finfo(np.float32).eps * np.abs(weights * self._diagonal[points]).sum() <= limit:
            return False
        exact = self.kernel.between(self.rows[points[:: len(points) // 16 + 1]], self.rows[points])
        return bool(((exact - exact.astype(np.float32)) @ weights).std() > limit)

    def _optimise(self, variables: Array, points: Array, step: int, most: int) -> tuple[int, float, float]:
        """Improve the weights in place. Once most rest at a bound, the others are solved for alone."""
        from slang.models.discriminants.kernels import improve

        weights, slopes, lows, highs = variables
        kernel, diagonal, cache = self.kernel, self._diagonal[points], None
        form = (KERNELS.index(kernel.name), float(kernel.gamma), kernel.degree, float(kernel.coef0))
        while True:
            checkpoint()
            places, *arrays = cache = cache or self._cache(points)
            last = min(step + _STEPS_A_ROUND, most)
            step, top, bottom = improve(*variables, places, diagonal, _TOLERANCE, step, last, *form, *arrays)
            if not top - bottom >= _TOLERANCE or step == most:
                return step, top, bottom
            resting = ((weights == lows) & (slopes < bottom)) | ((weights == highs) & (slopes > top))
            if resting.mean() > 0.4:
                cache, arrays = None, []
                active, moving = variables.compress(~resting, axis=1), points[~resting]
                step = self._optimise(active, moving, step, most)[0]
                changes = active[0] - weights[~resting]
                slopes[resting] -= self._sums(points[resting], moving[changes != 0], changes[changes != 0])
                variables[:, ~resting] = active

    def _cache(self, points: Array) -> tuple[Array, ...]:
        """Return each variable's place among the distinct points, and the arrays that keep similarities."""
        if self._whole is not None:
            none, slots = np.empty(0, np.intp), np.arange(len(self.rows))
            return points.astype(np.uint32), np.empty((0, 0)), self._whole, slots, none, none, np.empty(0)
        distinct, places = np.unique(points, return_inverse=True)
        count, columns = len(distinct), np.ascontiguousarray(self.rows[distinct].T)
        kept = np.empty((min(count, _MOST_CELLS_KEPT // count + 2), count), np.float32)
        slots, owners, used = np.full(count, -1), np.full(len(kept), -1), np.full(len(kept), -1)
        return places.astype(np.uint32), columns, kept, slots, owners, used, np.empty(count)

    def _similarities(self, rows: Array, others: Array) -> Array:
        made, size = np.empty((len(rows), len(others)), np.float32), max(CELLS_A_PIECE // len(others), 256)
        for start in range(0, len(rows), size):
            made[start : start + size] = self.kernel.between(rows[start : start + size], others)
        return made

    def _sums(self, points: Array, others: Array, weights: Array) -> Array:
        """Return each point's weighted sum of similarities to the others."""
        sums, size = np.zeros(len(points)), CELLS_A_PIECE // len(points) + 32
        for start in range(0, len(others), size):
            checkpoint()
            some = others[start : start + size]
            if self._whole is None:
                similarities = self._similarities(self.rows[some], self.rows[points])
            else:
                similarities = self._whole[some][:, points]
            sums += weights[start : start + size] @ similarities
        return sums
