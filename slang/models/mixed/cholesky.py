"""This module factors the sparse matrix of a mixed model's random effects.

The matrix is block diagonal within one grouping, so the largest is eliminated at almost no cost, and so is
each grouping that it is nested in. What remains belongs to the crossed groupings. It fills in whatever the
order, so it gets a dense Cholesky factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from slang.core.parallel import checkpoint, importing
from slang.data.table import Array

# How many numbers a temporary dense matrix may hold.
CELLS = 2**19


def block_diagonal(blocks: Array) -> Any:
    """Return the sparse matrix that has a stack of square blocks down its diagonal."""
    with importing:
        from scipy import sparse

    count, width, _ = blocks.shape
    layout = blocks, np.arange(count, dtype=np.int32), np.arange(count + 1, dtype=np.int32)
    return sparse.bsr_array(layout, shape=(count * width,) * 2).tocsr()


class Cholesky:
    """A `Cholesky` is a factored positive definite matrix. `nested` has (groups, width) for its first blocks.

    The inverse is `root root' + basis inverse(rest) basis'`, where `root` and `basis` are sparse.
    """

    def __init__(self, matrix: Any, nested: Sequence[tuple[int, int]]) -> None:
        with importing:
            from scipy import linalg, sparse

        self.basis = sparse.eye_array(matrix.shape[0], format="csr")
        self.log_determinant = 0.0
        roots = []
        for stage, (count, width) in enumerate(nested, 1):
            size, top = count * width, matrix[: count * width]
            own, blocks = top[:, :size].tocoo(), np.zeros((count, width, width))
            blocks[own.row // width, own.row % width, own.col % width] = own.data
            lower = np.linalg.cholesky(blocks)
            self.log_determinant += 2 * float(np.log(lower.diagonal(0, 1, 2)).sum())
            whitener = block_diagonal(np.linalg.inv(lower))
            shared, root = whitener @ top[:, size:], self.basis[:, :size] @ whitener.T
            self.basis = self.basis[:, size:] - root @ shared
            matrix, removed = matrix[size:, size:], shared.T.tocsr() @ shared
            matrix = matrix - removed if stage < len(nested) else matrix.toarray() - removed.toarray()
            roots.append(root)
        self.root = sparse.hstack(roots, format="csr")
        self.lower = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant += 2 * float(np.log(self.lower.diagonal()).sum())

    def solve(self, right: Array) -> Array:
        from scipy import linalg

        solved = self.root @ (self.root.T @ right)
        if len(self.lower):
            rest = linalg.cho_solve((self.lower, True), self.basis.T @ right, check_finite=False)
            solved += self.basis @ rest
        return solved

    @cached_property
    def _rest_inverse(self) -> Array:
        from scipy.linalg import lapack

        inverse = lapack.dpotri(self.lower, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        return inverse.T

    def picked(self, rows: Any, columns: Array) -> Array:
        """Multiply the sparse `rows` by the inverse, and return from each row only its own `columns`."""
        near, far = rows @ self.root, (rows @ self.basis).tocsc()
        picked = np.column_stack([near.multiply(self.root[each]).sum(axis=1) for each in columns.T])
        step = max(CELLS // self.basis.shape[0], 1)
        for start in range(0, len(self.lower), step):
            checkpoint()
            products = self.basis @ self._rest_inverse[:, start : start + step]
            part = far[:, start : start + step].tocoo()
            for slot, each in enumerate(columns.T):
                terms = part.data * products[each[part.row], part.col]
                picked[:, slot] += np.bincount(part.row, terms, len(picked))
        return picked


class DenseCholesky:
    """A `DenseCholesky` does the same for a small matrix, where sparse arithmetic would cost more."""

    def __init__(self, matrix: Array) -> None:
        self.log_determinant = 2 * float(np.log(np.linalg.cholesky(matrix).diagonal()).sum())
        self.matrix = matrix

    def solve(self, right: Array) -> Array:
        return np.linalg.solve(self.matrix, right)

    def picked(self, rows: Array, columns: Array) -> Array:
        return np.take_along_axis(rows @ np.linalg.inv(self.matrix), columns, axis=1)


Factor = Cholesky | DenseCholesky
