"""This module fits a regression with an effect for each level of some factors, without their columns.

By the theorem of Frisch, Waugh and Lovell, the slopes are those of the columns less their own effects. The
first factor is removed exactly, by group means, and the others by conjugate gradients on what that leaves.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.parallel import checkpoint, importing
from slang.data.table import Array
from slang.models.linear.basis import ALIASED, ROUNDING, dense, independent_columns
from slang.models.linear.families import GAUSSIAN, GlmResponse
from slang.models.linear.newton import ITERATIONS, TOLERANCE, solve

PRECISION = 1e-11
MOST_PASSES = 20_000


class Groups:
    """`Groups` holds each row's level of some factors, the largest first, and the rows' weights."""

    def __init__(self, codes: Sequence[Array], weights: Array) -> None:
        self.codes, self.weights = codes, weights
        self.totals = [np.bincount(each, weights) for each in codes]
        self.inverses = [np.divide(1, t, out=np.zeros_like(t), where=t > 0) for t in self.totals]
        self.converged = True
        # `crossed[i, j]` has the weight of each pair of levels of two factors.
        self.crossed = {(i, j): self._crossed(i, j) for j in range(len(codes)) for i in range(j)}

    def _crossed(self, one: int, other: int) -> Any:
        with importing:
            from scipy import sparse

        table = sparse.csr_array((self.weights, (self.codes[one], self.codes[other])))
        table.eliminate_zeros()
        return table

    @property
    def rank(self) -> int:
        """Return how many effects can be told apart. With over two factors it may be a little too many."""
        rank = sum(map(np.count_nonzero, self.totals))
        for later in range(1, len(self.codes)):
            rank -= max(self._islands(earlier, later) for earlier in range(later))
        return int(rank)

    def _islands(self, one: int, other: int) -> int:
        """Count the sets of levels of two factors that share no row with any level outside the set."""
        with importing:
            from scipy import sparse
            from scipy.sparse import csgraph

        pairs = self.crossed[one, other].tocoo()
        size = sum(pairs.shape)
        graph = sparse.csr_array((pairs.data, (pairs.row, pairs.col + pairs.shape[0])), (size, size))
        empty = size - np.count_nonzero(self.totals[one]) - np.count_nonzero(self.totals[other])
        return int(csgraph.connected_components(graph, directed=False)[0] - empty)

    def absorb(self, z: Array) -> list[Array]:
        """Take from each row of `z` its least-squares effects, and return them: a matrix for each factor.

        A row of `z` that the factors determine is set to exactly 0.
        """
        total = self.totals[0].sum()
        centres = z @ self.weights / total
        z -= centres[:, None]
        lengths = self._squared_lengths(z)
        sums = [np.array([np.bincount(each, self.weights * row) for row in z]).T for each in self.codes]
        effects = [sums[0] * self.inverses[0][:, None]]
        if len(self.codes) > 1:
            effects = self._joint_effects(sums, lengths)
        for codes, own in zip(self.codes, effects):
            for row, values in zip(z, own.T):
                row -= np.ascontiguousarray(values)[codes]
        z[self._squared_lengths(z) <= np.maximum(ALIASED**2 * lengths, total * (ROUNDING * centres) ** 2)] = 0
        return [effects[0] + centres, *effects[1:]]

    def _squared_lengths(self, z: Array) -> Array:
        return np.array([row @ (self.weights * row) for row in z])

    def _joint_effects(self, sums: list[Array], lengths: Array) -> list[Array]:
        with importing:
            from scipy import sparse

        later = range(1, len(self.codes))

        def block(i: int, j: int) -> Any:
            if i == j:
                return sparse.diags_array(self.totals[i])
            return self.crossed[i, j] if i < j else self.crossed[j, i].T

        shared = sparse.hstack([block(0, j) for j in later], format="csr")
        own = sparse.block_array([[block(i, j) for j in later] for i in later], format="csr")
        first, scale = self.inverses[0][:, None], np.concatenate(self.inverses[1:])[:, None]
        left = np.vstack(sums[1:]) - shared.T @ (first * sums[0])
        found, direction = np.zeros_like(left), np.zeros_like(left)
        size = np.ones(len(lengths))
        for _ in range(MOST_PASSES):
            checkpoint()
            previous, size = size, (left * left * scale).sum(axis=0)
            if not (moving := size > PRECISION**2 * lengths).any():
                break
            direction = scale * left + direction * np.divide(
                size, previous, np.zeros_like(size), where=moving
            )
            image = own @ direction - shared.T @ (first * (shared @ direction))
            bend = (direction * image).sum(axis=0)
            distance = np.divide(size, bend, np.zeros_like(size), where=moving & (bend > 0))
            found += distance * direction
            left -= distance * image
        else:
            self.converged = False
        ends = np.cumsum([len(self.totals[each]) for each in later])
        return [first * (sums[0] - shared @ found), *np.split(found, ends[:-1])]


@dataclass(frozen=True, eq=False)
class WithinFit:
    """A `WithinFit` has the slopes of the columns `kept`, and the `effects` of each factor's levels.

    `z` holds those columns less their own effects, and `means` their effects of the first factor. `root` is
    as in a `Solution`.
    """

    groups: Groups
    kept: Array
    coefficients: Array
    root: Array
    z: Array
    means: Array
    effects: list[Array]
    eta: Array
    deviance: float
    converged: bool


def solve_within(design: Array, codes: Sequence[Array], response: GlmResponse) -> WithinFit:
    """Fit by iteratively reweighted least squares, absorbing the factors anew under each set of weights."""
    family, deviance = response.family, np.inf
    eta = family.start(response.y, response.weights)
    for _ in range(4 * ITERATIONS):
        weights, working = response.weights, response.y
        if family is not GAUSSIAN:
            curvatures, scores = family.derivatives(response.y, eta)
            weights, working = weights * curvatures[0], eta + scores / curvatures
        groups, z = Groups(codes, weights), np.vstack([design.T, working - response.offset])
        effects = groups.absorb(z)
        basis = independent_columns(z[:-1].T, False, None if (weights == 1).all() else weights)
        found = solve(basis, GlmResponse(GAUSSIAN, z[-1:], weights, np.zeros(len(weights))))
        slopes = basis.unmixed(found.coefficients.T)[:, 0]
        eta, previous = working - z[-1:] + found.eta, deviance
        deviance = response.checked_deviance(eta)
        converged = family is GAUSSIAN or abs(deviance - previous) < TOLERANCE * (deviance + 0.1)
        if converged:
            break
    return WithinFit(
        groups,
        basis.kept,
        slopes,
        basis.unmixed(found.root),
        dense(basis.z) if basis.mixing is None else z[basis.kept],
        effects[0][:, basis.kept],
        [each[:, -1] - each[:, basis.kept] @ slopes for each in effects],
        eta,
        deviance,
        converged and groups.converged,
    )
