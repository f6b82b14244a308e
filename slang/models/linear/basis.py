"""This module finds the independent columns of a model matrix, in a form safe for normal equations."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint, parallel_map
from slang.data.blocks import column_blocks, per_column
from slang.data.table import Array
from slang.formula.sparse import is_better_sparse, sparse_design

# R's tolerance: a column is aliased when earlier ones leave less than this share of its length.
ALIASED = 1e-7
# Cross-products cannot be trusted with a column that keeps less than this share of its squared length.
DOUBTFUL = 1e-7
ROUNDING = 1e-14
TOO_LARGE = "A predictor is infinite, or too large to square.", "Rescale it, or drop those rows."


@dataclass(frozen=True, eq=False)
class ColumnBasis:
    """A `ColumnBasis` is a basis `z` for the columns of a model matrix that are not aliased.

    `z` spans the columns `kept`, minus their `centre`, and its first k rows span the first k of those. The
    intercept, if any, is column 0. `z` is sparse when that is faster. It holds the columns themselves, unless
    they are nearly dependent: then `mixing` turns its coefficients into theirs. `whitener` is what `whiten`
    returns for the weighted cross-products of `z`.
    """

    z: Any
    kept: Array
    centre: Array
    whitener: Array
    mixing: Array | None = None

    def first(self, count: int) -> ColumnBasis:
        mixing = None if self.mixing is None else self.mixing[:count, :count]
        return ColumnBasis(
            self.z[:count], self.kept[:count], self.centre, self.whitener[:count, :count], mixing
        )

    def unmixed(self, coefficients: Array) -> Array:
        """Convert coefficients of `z`, along the second to last axis, to those of the kept columns."""
        return coefficients if self.mixing is None else self.mixing @ coefficients


def independent_columns(design: Any, intercept: bool, weights: Array | None) -> ColumnBasis:
    """Leave out each column that earlier ones determine, as R does, but judge it after centring."""
    z, centre = centred(design, intercept, weights)
    width, rows = z.shape
    total = rows if weights is None else weights.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        products = cross_products(z, weights) if width <= rows else None
        squares = products.diagonal() if products is not None else _squared_lengths(z, weights)
        negligible = np.maximum(ALIASED**2 * squares, total * (ROUNDING * centre) ** 2)
    if not np.isfinite(negligible).all():
        raise SlangError(*TOO_LARGE)
    if products is not None:
        kept, whitener = whiten(products, np.maximum(DOUBTFUL * squares, negligible))
        if len(kept) == width:
            return ColumnBasis(z, kept, centre, whitener)
        basis = ColumnBasis(z[kept], kept, centre, whitener)
        dropped = np.setdiff1d(np.flatnonzero(squares > negligible), kept, assume_unique=True)
        if _determines(basis, z, dropped, products, weights, negligible):
            return basis
    return _orthonormal(dense(z), centre, weights, negligible)


def centred(design: Any, intercept: bool, weights: Array | None) -> tuple[Any, Array]:
    """Return the centred columns and their centres. Mostly zero ones stay uncentred, and so stay sparse.

    The zeros count by their weight, so the mean of an uncentred column is never larger than its deviation.
    """
    (rows, width), columns = design.shape, design.T
    if isinstance(design, np.ndarray) and is_better_sparse(rows, width, design.__getitem__):
        columns = sparse_design((columns[block] for block in column_blocks(width, rows)), rows).T
    is_dense, total = isinstance(columns, np.ndarray), rows if weights is None else weights.sum()

    def sums(some: Any) -> Array:
        """Return each column's weight of rows that are not zero, and its weighted sum."""
        with np.errstate(over="ignore", invalid="ignore"):
            if weights is not None:
                return np.array([(some != 0) @ weights, some @ weights])
            counts = list(map(np.count_nonzero, some != 0)) if is_dense else np.diff(some.indptr)
            return np.array([counts, some.sum(axis=1)])

    filled, means = (per_column(sums, columns) if is_dense else sums(columns)) / total
    if not np.isfinite(means).all():
        raise SlangError(*TOO_LARGE)
    centre = np.append(0, np.where(filled > 0.5, means, 0)) if intercept else np.zeros(width)
    if not is_dense:
        from scipy import sparse

        ones = sparse.csr_array(np.ones((1, rows)))
        shifted = columns - sparse.csr_array(centre[intercept:, None]) @ ones
        return sparse.vstack([ones, shifted], format="csr") if intercept else shifted, centre
    z = np.empty((width + intercept, rows))
    z[:intercept], shifts, shifted = 1, centre[intercept:, None], z[intercept:]
    parallel_map(lambda at: np.subtract(columns[at], shifts[at], out=shifted[at]), column_blocks(width, rows))
    return z, centre


def dense(z: Any) -> Array:
    return z if isinstance(z, np.ndarray) else z.toarray()


def _squared_lengths(z: Any, weights: Array | None) -> Array:
    return (z * z).sum(axis=1) if weights is None else (z * z) @ weights


def cross_products(z: Any, weights: Array | None) -> Array:
    """Return `z diag(weights) z'`, for weights that are not negative."""
    if not isinstance(z, np.ndarray):
        return ((z if weights is None else z * weights).tocsr() @ z.T).toarray()
    roots = None if weights is None else np.sqrt(weights)
    rows = z.shape[1]
    # A piece fits in the processor's cache. A share is a run of pieces that an idle thread can take.
    piece = max(1024, 2**16 // max(len(z), 1))
    share = piece * max(8, -(-rows // (4 * piece)))

    def summed(first: int) -> Array:
        total = np.zeros((len(z), len(z)))
        for start in range(first, min(first + share, rows), piece):
            checkpoint()
            some = slice(start, start + piece)
            scaled = z[:, some] if roots is None else z[:, some] * roots[some]
            total += scaled @ scaled.T
        return total

    return summed(0) if rows <= share else np.sum(parallel_map(summed, range(0, rows, share)), axis=0)


def whiten(products: Array, floors: Array) -> tuple[Array, Array]:
    """Compute an inverse Cholesky factor, skipping each column whose pivot is not above its floor.

    Returns the columns kept, and an upper triangle W such that W W' is the inverse of their products.
    """
    size = len(products)
    if size <= 96:
        with suppress(np.linalg.LinAlgError):
            lower = np.linalg.cholesky(products)
            if (lower.diagonal() ** 2 > floors).all():
                return np.arange(size), np.linalg.inv(lower.T)
        if size == 1:
            return np.arange(0), np.zeros((0, 0))
    checkpoint()
    half = size // 2
    early, top = whiten(products[:half, :half], floors[:half])
    shared = top.T @ products[early, half:]
    late, bottom = whiten(products[half:, half:] - shared.T @ shared, floors[half:])
    whitener = np.zeros((len(early) + len(late),) * 2)
    whitener[: len(early), : len(early)] = top
    whitener[: len(early), len(early) :] = -(top @ shared[:, late]) @ bottom
    whitener[len(early) :, len(early) :] = bottom
    return np.concatenate([early, late + half]), whitener


def _determines(
    basis: ColumnBasis, z: Any, dropped: Array, products: Array, weights: Array | None, negligible: Array
) -> bool:
    """Tell whether the rows themselves confirm that earlier columns determine the dropped ones."""
    for start in range(0, len(dropped), 64):
        checkpoint()
        some = dropped[start : start + 64]
        effects = products[np.ix_(some, basis.kept)] @ basis.whitener * (basis.kept < some[:, None])
        left = dense(z[some]) - effects @ basis.whitener.T @ basis.z
        if (_squared_lengths(left, weights) > negligible[some]).any():
            return False
    return True


def triangle(z: Array) -> Array:
    """Return a matrix with the same cross-products as `z`, and no more training rows than design columns."""
    return np.asarray(np.linalg.qr(z.T, mode="r")).T


def _orthonormal(z: Array, centre: Array, weights: Array | None, negligible: Array) -> ColumnBasis:
    """Find the basis slowly and accurately, by Gram-Schmidt applied twice to the R of a QR decomposition."""
    weighted = z if weights is None else z * np.sqrt(weights)
    columns = triangle(weighted)
    directions = np.zeros((columns.shape[1],) * 2)
    kept: list[int] = []
    for index, left in enumerate(columns):
        if len(kept) == len(directions):
            break
        checkpoint()
        earlier = directions[: len(kept)]
        for _ in range(2):
            left = left - (earlier @ left) @ earlier
        if left @ left > negligible[index]:
            directions[len(kept)] = left / np.linalg.norm(left)
            kept.append(index)
    mixing = np.linalg.inv(np.triu(directions[: len(kept)] @ columns[kept].T))
    return ColumnBasis(mixing.T @ z[kept], np.array(kept, np.intp), centre, np.eye(len(kept)), mixing)
