"""This module finds floors for the deviance of a fitted regression after some columns leave or join it.

For least squares the floors are exact. For the other canonical links they come from duality: any means that
meet a model's score equations bound its deviance from below, and one Newton step gives such means.
"""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.newton import Solution

# These shares of a change are given up, for rounding and for a fit that has not quite converged.
ROUNDING_MARGIN, NEWTON_MARGIN = 1e-6, 0.05


class Floors:
    """`Floors` bounds the deviances of the neighbours of the `solution` that was found for the columns `z`.

    A term's columns are given by its `widths`, one term after another. No bound is minus infinity.
    """

    def __init__(self, z: Array, response: GlmResponse, solution: Solution) -> None:
        self.z, self.response, self.solution = z, response, solution
        self.mean = response.family.mean(solution.eta)

    @staticmethod
    def exist_for(response: GlmResponse, solution: Solution) -> bool:
        family, (size, rank) = response.family, solution.root.shape
        is_canonical = family.link.name == family.canonical
        return (family is GAUSSIAN or (is_canonical and not family.is_dispersed)) and (
            solution.converged and size == rank
        )

    def without(self, widths: list[int]) -> Array:
        """Return a floor for dropping each term. The terms own the last rows of `z`."""
        coefficients, rises = self.solution.coefficients, np.zeros(len(widths))
        first = len(self.z) - sum(widths)
        roots = self.solution.root.reshape(*coefficients.shape, -1)
        for terms, columns in _by_width(widths):
            root = roots[:, first + columns].transpose(1, 0, 2, 3).reshape(len(terms), -1, roots.shape[2])
            estimates = coefficients[:, first + columns].transpose(1, 0, 2).reshape(len(terms), -1)
            pulls = np.linalg.solve(root @ root.transpose(0, 2, 1), estimates[..., None])
            moves, walds = (root * pulls).sum(axis=1), np.vecdot(estimates, pulls[..., 0])
            if self.response.family is GAUSSIAN:
                rises[terms] = walds * (1 - ROUNDING_MARGIN)
                continue
            for term, move, wald in zip(terms, moves, walds):
                mean, change = self._relative_change(-(roots @ move) @ self.z)
                share = 0.99 / max(-change.min(), 1)
                rise = 2 * share * wald - self._divergence(mean, share * change)
                rises[term] = rise * (1 - NEWTON_MARGIN) - 1e-3
        return self.solution.deviance + rises

    def joined_by(self, new: Array, widths: list[int]) -> Array:
        """Return a floor for adding each term. The terms own the rows of `new`."""
        gains, response, root = np.full(len(widths), np.inf), self.response, self.solution.root
        if len(self.mean) > 1:
            return -gains
        weights = response.weights * response.family.variance(self.mean[0])
        left = new
        for _ in range(2):  # The second pass wins back the digits that cross-products lose.
            left = left - (left * weights) @ self.z.T @ root @ root.T @ self.z
        slopes, squares = left @ (response.weights * (response.y - self.mean))[0], new**2 @ weights
        for terms, columns in _by_width(widths):
            own = left[columns]
            products = own * weights @ own.transpose(0, 2, 1)
            # Only a real fit can tell which columns are aliased.
            is_clear = np.linalg.eigvalsh(products)[:, 0] > 1e-7 * squares[columns].max(axis=1)
            terms, columns = terms[is_clear], columns[is_clear]
            steps = np.linalg.solve(products[is_clear], slopes[columns, None])[..., 0]
            if response.family is GAUSSIAN:
                gains[terms] = np.vecdot(steps, slopes[columns]) * (1 + ROUNDING_MARGIN)
                continue
            for term, step, some in zip(terms, steps, columns):
                mean, change = self._relative_change(step[None] @ left[some])
                if change.min() > -1:
                    gains[term] = self._divergence(mean, change) * (1 + NEWTON_MARGIN) + 1e-3
        return self.solution.deviance - gains

    def _relative_change(self, shift: Array) -> tuple[Array, Array]:
        """Return the means of all classes, and by what share each changes with the linear predictor."""
        if self.response.family.name == "poisson":
            return self.mean, shift
        mean = np.vstack([1 - self.mean.sum(axis=0), self.mean])
        return mean, np.vstack([np.zeros(shift.shape[1]), shift]) - (self.mean * shift).sum(axis=0)

    def _divergence(self, mean: Array, change: Array) -> float:
        """Return the deviance that `mean` would have if the target were `mean * (1 + change)`."""
        return 2 * float(
            (mean * ((1 + change) * np.log1p(change) - change)).sum(axis=0) @ self.response.weights
        )


def _by_width(widths: list[int]) -> list[tuple[Array, Array]]:
    """Group the terms of equal width. Each group is their positions, and a row of columns for each."""
    sizes = np.array(widths, np.intp)
    starts = sizes.cumsum() - sizes
    groups = [(np.flatnonzero(sizes == width), width) for width in set(widths) - {0}]
    return [(terms, starts[terms, None] + np.arange(width)) for terms, width in groups]
