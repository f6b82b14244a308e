"""This module finds floors for the deviance of a fitted regression after some columns leave or join it.

For least squares the floors are exact. For the other canonical links they come from duality: any means that
meet a model's score equations bound its deviance from below, and one Newton step gives such means.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.newton import Solution

# These shares of a change are given up, for rounding and for a fit that has not quite converged.
ROUNDING_MARGIN, NEWTON_MARGIN = 1e-6, 0.05
CELLS_A_BLOCK = 2**18


class Floors:
    """`Floors` bounds the deviances of the neighbours of the `solution` that was found for the columns `z`.

    `means` has a row for every class, the first included. Where there is no bound, it is minus infinity.
    """

    def __init__(self, z: Array, response: GlmResponse, solution: Solution) -> None:
        self.z, self.response, self.solution = z, response, solution
        self.means = self.mean = response.family.mean(solution.eta)
        if response.family.name in ("binomial", "multinomial"):
            self.means = np.vstack([1 - self.mean.sum(axis=0), self.mean])

    @staticmethod
    def exist_for(response: GlmResponse, solution: Solution) -> bool:
        family, (size, rank) = response.family, solution.root.shape
        is_canonical = family.link.name == family.canonical
        return (family is GAUSSIAN or (is_canonical and not family.is_dispersed)) and (
            solution.converged and size == rank
        )

    def without(self, starts: Array, widths: list[int]) -> Array:
        """Return a floor for dropping each term. The terms own the rows of `z` from their `starts` on."""
        coefficients, rises = self.solution.coefficients, np.zeros(len(widths))
        roots = self.solution.root.reshape(*coefficients.shape, -1)
        for terms, columns in self._blocks(starts, widths):
            root = roots[:, columns].transpose(1, 0, 2, 3).reshape(len(terms), -1, roots.shape[2])
            estimates = coefficients[:, columns].transpose(1, 0, 2).reshape(len(terms), -1)
            pulls = np.linalg.solve(root @ root.transpose(0, 2, 1), estimates[..., None])
            moves, walds = (root * pulls).sum(axis=1), np.vecdot(estimates, pulls[..., 0])
            if self.response.family is GAUSSIAN:
                rises[terms] = walds * (1 - ROUNDING_MARGIN)
                continue
            changes = self._relative_changes(-(moves @ roots.transpose(0, 2, 1)) @ self.z)
            shares = 0.99 / np.maximum(-changes.min(axis=(0, 2)), 1)
            rise = 2 * shares * walds - self._divergences(shares[:, None] * changes)
            rises[terms] = rise * (1 - NEWTON_MARGIN) - 1e-3
        return self.solution.deviance + rises

    def joined_by(self, z: Array, starts: Array, widths: list[int]) -> Array:
        """Return a floor for adding each term. The terms own the rows of `z` from their `starts` on."""
        gains, response, root = np.full(len(widths), np.inf), self.response, self.solution.root
        if len(self.mean) > 1:
            return -gains
        weights = response.weights * response.family.variance(self.mean[0])
        for terms, columns in self._blocks(starts, widths):
            left = z[columns.ravel()]
            squares = (left**2 @ weights).reshape(columns.shape)
            for _ in range(2):  # The second pass wins back the digits that cross-products lose.
                left -= (left * weights) @ self.z.T @ root @ root.T @ self.z
            left = left.reshape(*columns.shape, -1)
            products = left * weights @ left.transpose(0, 2, 1)
            # Only a real fit can tell which columns are aliased.
            is_clear = np.linalg.eigvalsh(products)[:, 0] > 1e-7 * squares.max(axis=1)
            terms, left = terms[is_clear], left[is_clear]
            slopes = left @ (response.weights * (response.y - self.mean))[0]
            steps = np.linalg.solve(products[is_clear], slopes[..., None])[..., 0]
            if response.family is GAUSSIAN:
                gains[terms] = np.vecdot(steps, slopes) * (1 + ROUNDING_MARGIN)
                continue
            changes = self._relative_changes(np.einsum("tj,tji->ti", steps, left)[None])
            is_possible = changes.min(axis=(0, 2)) > -1
            gains[terms[is_possible]] = (
                self._divergences(changes[:, is_possible]) * (1 + NEWTON_MARGIN) + 1e-3
            )
        return self.solution.deviance - gains

    def _relative_changes(self, shifts: Array) -> Array:
        """Return by what share each of `means` changes with the linear predictor, by class, term and row."""
        if self.response.family.name == "poisson":
            return shifts
        first = -np.einsum("ci,cti->ti", self.mean, shifts)[None]
        return np.concatenate([first, shifts + first])

    def _divergences(self, changes: Array) -> Array:
        """Return for each term the deviance that `means` would have if the target were so much larger."""
        each = (1 + changes) * np.log1p(changes) - changes
        return 2 * (each @ (self.means * self.response.weights)[..., None]).sum(axis=(0, 2))

    def _blocks(self, starts: Array, widths: list[int]) -> Iterator[tuple[Array, Array]]:
        """Yield some terms of equal width at a time, as their positions and a row of columns for each."""
        for width in set(widths) - {0}:
            terms = np.flatnonzero(np.equal(widths, width))
            count = max(CELLS_A_BLOCK // (width * self.means.size), 1)
            for first in range(0, len(terms), count):
                checkpoint()
                some = terms[first : first + count]
                yield some, starts[some, None] + np.arange(width)
