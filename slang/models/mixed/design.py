"""This module builds the sparse model matrix `z` of the random effects, and their covariance.

A group's effects are a lower triangle (lme4's Lambda) times independent standard normal ones, `u`. The free
entries of the groupings' triangles are the parameters `theta`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import importing
from slang.data.table import Array
from slang.formula.frame import Frame
from slang.models.linear.basis import whiten
from slang.models.mixed.cholesky import Cholesky, DenseCholesky, Factor, block_diagonal
from slang.models.mixed.terms import Grouping

# Derivatives divide by a triangle's diagonal, so it is kept this far from zero.
FLOOR = 1e-6
# Dense matrices are quicker where the rows times the squared number of effects is at most this.
DENSE = 10**6


@dataclass(frozen=True, eq=False)
class Part:
    """A `Part` is one grouping's share of `z`, which has `width` columns for each of `count` groups.

    `columns` are the grouping's own times `scaling`, which makes each block orthonormal, so that the search
    does not depend on units or origins. `free` marks the triangle's parameters.
    """

    grouping: Grouping
    codes: Array
    columns: Array
    scaling: Array
    free: Array
    count: int
    width: int

    @staticmethod
    def of(grouping: Grouping, x: Frame) -> Part:
        columns, together = grouping.columns(x), grouping.owners == grouping.owners[:, None]
        products = np.where(together, columns.T @ columns / len(x), 0)
        kept, scaling = whiten(products, 1e-13 * products.diagonal())
        if len(kept) < len(products):
            name = np.delete(grouping.names, kept)[0]
            message = f"The random slope `{name}` of `{grouping.label}` is constant, or repeats other terms."
            raise SlangError(message, "Leave it out of the random term.")
        shape = len(grouping.groups), len(products)
        return Part(grouping, grouping.codes(x), columns @ scaling, scaling, np.tril(together), *shape)

    def is_within(self, outer: Part) -> bool:
        """Tell whether each of its groups lies in one group of `outer`."""
        owner = np.empty(self.count, np.intp)
        owner[self.codes] = outer.codes
        return bool((owner[self.codes] == outer.codes).all())


def _nesting(inner: Part, parts: Sequence[Part]) -> list[Part]:
    """Return a part, then one that it lies within, and so on outwards."""
    chain = [inner]
    for part in parts:
        if part not in chain and chain[-1].is_within(part):
            chain.append(part)
    return chain


def _effects(parts: Sequence[Part]) -> int:
    return sum(part.count * part.width for part in parts)


class Design:
    """A `Design` is the model matrix of all the random effects, with the nested groupings first."""

    def __init__(self, groupings: Sequence[Grouping], x: Frame) -> None:
        with importing:
            from scipy import sparse

        parts = [Part.of(each, x) for each in groupings]
        nested = max((_nesting(part, parts) for part in parts), key=_effects)
        self.parts = nested + [part for part in parts if part not in nested]
        self.nested = [(part.count, part.width) for part in nested]
        self.ends = np.cumsum([0, *(part.count * part.width for part in self.parts)])
        crossed, hint = (
            _effects(parts) - _effects(nested),
            "Leave out a crossed grouping, or slopes.",
        )
        limits.check_matrix("The matrix of the crossed random effects", crossed, crossed, hint)
        # For each row of the table, and for each row of `z' z`, the columns of its own groups.
        self.slots = np.hstack([self._slots(at, part.codes) for at, part in enumerate(self.parts)])
        widest = max(part.width for part in parts)
        self.own_slots = np.vstack(
            [
                self._slots(at, np.arange(part.count).repeat(part.width))[:, np.arange(widest) % part.width]
                for at, part in enumerate(self.parts)
            ]
        )
        values = np.hstack([part.columns for part in self.parts])
        starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
        self.z = sparse.csr_array((values.ravel(), self.slots.ravel(), starts), (len(x), self.ends[-1]))
        self.identity = sparse.eye_array(self.ends[-1], format="csr")
        self.is_dense = max(len(x), self.ends[-1]) * int(self.ends[-1]) ** 2 <= DENSE
        if self.is_dense:
            self.z, self.identity = self.z.toarray(), self.identity.toarray()
        self.start = self.packed([np.eye(part.width) for part in self.parts])

    def _slots(self, at: int, codes: Array) -> Array:
        width = self.parts[at].width
        return (self.ends[at] + codes[:, None] * width + np.arange(width)).astype(np.int32)

    def packed(self, matrices: Sequence[Array]) -> Array:
        """Return the entries of a matrix for each grouping that stand where its parameters do."""
        return np.concatenate([each[part.free] for part, each in zip(self.parts, matrices)])

    def triangles(self, theta: Array) -> list[Array]:
        triangles = []
        for part in self.parts:
            triangle, count = np.zeros(part.free.shape), part.free.sum()
            triangle[part.free], theta = theta[:count], theta[count:]
            sizes = triangle.diagonal()
            np.fill_diagonal(triangle, np.copysign(np.maximum(np.abs(sizes), FLOOR), sizes))
            triangles.append(triangle)
        return triangles

    def spread(self, theta: Array) -> Any:
        """Return the matrix that turns `u` into the effects."""
        from scipy import sparse

        if self.is_dense:
            spread = np.zeros(self.identity.shape)
            for at, (part, each) in enumerate(zip(self.parts, self.triangles(theta))):
                slots = self._slots(at, np.arange(part.count))
                spread[slots[:, :, None], slots[:, None]] = each
            return spread
        stacks = (np.tile(each, (part.count, 1, 1)) for part, each in zip(self.parts, self.triangles(theta)))
        return sparse.block_diag([block_diagonal(each) for each in stacks], format="csr")

    def factored(self, products: Any) -> Factor:
        matrix = products + self.identity
        return DenseCholesky(matrix) if self.is_dense else Cholesky(matrix.tocsr(), self.nested)

    def split(self, values: Array) -> list[Array]:
        """Cut an array with a row for each column of `z` into one for each grouping: groups, width, rest."""
        pieces = np.split(values, self.ends[1:-1])
        return [
            each.reshape(part.count, part.width, values[0].size) for part, each in zip(self.parts, pieces)
        ]

    def moments(self, left: Array, right: Array) -> list[Array]:
        """Return for each grouping the sum, over its groups, of their `left` times their `right'`."""
        return [np.einsum("gik,gjk->ij", *pair) for pair in zip(self.split(left), self.split(right))]

    def covariances(self, factor: Factor) -> list[Array]:
        """Return for each grouping the covariance of each group's `u`, given the rows."""
        blocks = self.split(factor.picked(self.identity, self.own_slots))
        return [each[:, :, : part.width] for part, each in zip(self.parts, blocks)]

    def derivatives(self, theta: Array, covariances: list[Array], found: list[Array]) -> tuple[Array, ...]:
        """Return the deviance's gradient, a guess at its curvatures, and a fixed-point update of `theta`.

        At the optimum, the moments `found` in the estimates of `u` make up what its `covariances` lack of 1.
        """
        slopes, bends, updates = [], [], []
        for part, triangle, left, seen in zip(self.parts, self.triangles(theta), covariances, found):
            due = (np.eye(part.width) - left).sum(axis=0)
            inverse, shares = np.linalg.inv(triangle), due.diagonal().clip(1e-12)
            slopes.append(2 * inverse.T @ (due - seen))
            precisions = (inverse.T @ due @ inverse).diagonal().clip(1e-12)
            bend = np.outer(precisions, shares) / part.count * (2 + 2 * np.eye(part.width))
            bends.append(bend + np.abs(slopes[-1].diagonal() * inverse.diagonal())[:, None] + 1e-2)
            updates.append(triangle * np.sqrt(seen.diagonal() / shares).clip(0.2, 100))
        return self.packed(slopes), self.packed(bends), self.packed(updates)
