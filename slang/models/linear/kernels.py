"""These kernels minimise a quadratic with an elastic-net penalty.

Coordinate descent (Friedman, Hastie and Tibshirani, 2010) finds which coefficients are not zero. It crawls
when columns are correlated, so between its sweeps conjugate gradients move those coefficients together.

The quadratic comes in one of two forms. Without `weights`, `matrix` is its Hessian and `pull` its downhill
slope. With them, `matrix` holds the design columns and `pull` the weighted residuals. Either may be sparse.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

# Sums may be reordered, for speed; infinities keep their meaning.
REORDER = {"reassoc", "contract"}
inner_kernel = kernel(allocates=False, from_python=False, fastmath=REORDER)


class Columns(NamedTuple):
    """This is a matrix whose column `j` has the `values` from `starts[j]` to `starts[j + 1]`.

    `rows` places the values of a column that is not full.
    """

    values: Array
    rows: Array
    starts: Array

    @staticmethod
    def of(columns: Any) -> Columns:
        """Take the columns from the last axis of an array, or from the rows of a sparse one."""
        if isinstance(columns, np.ndarray):
            starts = np.arange(0, columns.size + 1, max(columns.shape[-1], 1))
            return Columns(columns.ravel(), np.empty(0, np.uint32), starts)
        columns.sort_indices()
        return Columns(columns.data, columns.indices.astype(np.uint32), columns.indptr.astype(np.intp))


@inner_kernel
def _product(matrix: Columns, j: int, pull: Array) -> float:
    start, end = matrix.starts[j], matrix.starts[j + 1]
    values, rows, slope = matrix.values[start:end], matrix.rows[start:end], 0.0
    if len(values) == len(pull):
        for i in range(len(values)):
            slope += values[i] * pull[i]
    else:
        for i in range(len(values)):
            slope += values[i] * pull[rows[i]]
    return slope


@inner_kernel
def _slope(matrix: Columns, weights: Array, pull: Array, j: int) -> float:
    return _product(matrix, j, pull) if len(weights) else pull[j]


@inner_kernel
def _curvature(matrix: Columns, weights: Array, j: int) -> float:
    start, end = matrix.starts[j], matrix.starts[j + 1]
    values, rows, curvature = matrix.values[start:end], matrix.rows[start:end], 0.0
    if len(weights) == 0 and len(values) == len(matrix.starts) - 1:
        return values[j]
    if len(weights) == 0:
        for i in range(len(values)):
            curvature += values[i] if rows[i] == j else 0.0
    elif len(values) == len(weights):
        for i in range(len(values)):
            curvature += weights[i] * values[i] * values[i]
    else:
        for i in range(len(values)):
            curvature += weights[rows[i]] * values[i] * values[i]
    return curvature


@inner_kernel
def _add(values: Array, rows: Array, weights: Array, times: float, total: Array) -> None:
    """Add a multiple of a column to `total`, weighted if there are weights."""
    if len(values) < len(total):
        for i in range(len(values)):
            total[rows[i]] += times * values[i] * (weights[rows[i]] if len(weights) else 1.0)
    elif len(weights):
        for i in range(len(values)):
            total[i] += times * weights[i] * values[i]
    else:
        for i in range(len(values)):
            total[i] += times * values[i]


@inner_kernel
def _add_column(matrix: Columns, j: int, weights: Array, times: float, total: Array) -> None:
    start, end = matrix.starts[j], matrix.starts[j + 1]
    _add(matrix.values[start:end], matrix.rows[start:end], weights, times, total)


@kernel(allocates=False, fastmath=REORDER)
def combine(matrix: Columns, betas: Array, totals: Array) -> None:
    """Add to each row of `totals` the columns times that row of `betas`."""
    for fit in range(len(betas)):
        for j in range(betas.shape[1]):
            if betas[fit, j] != 0:
                _add_column(matrix, j, betas[fit, :0], betas[fit, j], totals[fit])


@kernel(allocates=False, fastmath=REORDER)
def multiply(matrix: Columns, pulls: Array, slopes: Array) -> None:
    """Fill each row of `slopes` with the products of the columns with that row of `pulls`."""
    for fit in range(len(pulls)):
        for j in range(slopes.shape[1]):
            slopes[fit, j] = _product(matrix, j, pulls[fit])


@kernel(fastmath=REORDER)
def _conjugate_gradients(
    matrix: Columns,
    weights: Array,
    pull: Array,
    chosen: Array,
    curvatures: Array,
    beta: Array,
    l1: Array,
    l2: Array,
    tolerance: float,
) -> int:
    """Move coefficients without changing a sign; one that reaches zero stays there. Count the passes made."""
    direction, slopes, image = np.zeros(len(beta)), np.zeros(len(beta)), np.zeros(len(pull))
    previous, stops, passes, unweighted = np.inf, 0, 0, weights[:0]
    while passes < 50 and stops < 2:
        passes += 1
        size = largest = 0.0
        for j in chosen:
            slopes[j] = 0.0
            if (beta[j] != 0 or l1[j] == 0) and curvatures[j] + l2[j] > 0:
                slope = _slope(matrix, weights, pull, j) - l2[j] * beta[j] - l1[j] * np.sign(beta[j])
                slopes[j] = slope / (curvatures[j] + l2[j])
                size += slope * slopes[j]
                largest = max(largest, curvatures[j] * slopes[j] ** 2)
        if largest < tolerance / 10:
            break
        image.fill(0.0)
        bend, limit, stopped = 0.0, np.inf, -1
        for j in chosen:
            heading = direction[j] = slopes[j] + size / previous * direction[j]
            if heading != 0:
                bend += l2[j] * heading**2
                _add_column(matrix, j, unweighted, heading, image)
                if l1[j] > 0 and 0 < -beta[j] / heading < limit:
                    limit, stopped = -beta[j] / heading, j
        if len(weights) == 0:
            for j in chosen:
                bend += direction[j] * image[j]
        for i in range(len(weights)):
            bend += weights[i] * image[i] ** 2
        if not bend > 1e-14 * size:
            break
        distance = min(size / bend, limit)
        for j in chosen:
            beta[j] += distance * direction[j]
        _add(image, matrix.rows, weights, -distance, pull)
        previous = size
        if distance == limit:
            beta[stopped], previous, stops = 0.0, np.inf, stops + 1
    return passes


@kernel(fastmath=REORDER)
def descend(
    matrices: Columns,
    all_weights: Array,
    pulls: Array,
    working: Array,
    betas: Array,
    l1: Array,
    l2: Array,
    tolerance: float,
    most_passes: int,
) -> float:
    """Update the `working` entries of `betas`, which has a row for each fit. Each has its own Hessian.

    A move's size is its square times its curvature. A fit is done when no move in a sweep is as large as
    `tolerance`. Returns the size of the largest move from start to end.
    """
    moved = 0.0
    curvatures, start = np.zeros(betas.shape[1]), np.zeros(betas.shape[1])
    places = np.zeros(betas.shape[1], np.intp)
    for fit in range(len(betas)):
        weights, pull, beta = all_weights[fit], pulls[fit], betas[fit]
        first = 0 if len(weights) else fit * len(beta)
        matrix = Columns(matrices.values, matrices.rows, matrices.starts[first : first + len(beta) + 1])
        count = passes = 0
        for j in range(len(beta)):
            if working[fit, j]:
                places[count], curvatures[j], start[j] = j, _curvature(matrix, weights, j), beta[j]
                count += 1
        chosen = places[:count]
        while passes < most_passes:
            largest = 0.0
            for j in chosen:
                wanted = _slope(matrix, weights, pull, j) + curvatures[j] * beta[j]
                excess, bend = abs(wanted) - l1[fit, j], curvatures[j] + l2[fit, j]
                shrunk = np.sign(wanted) * excess / bend if excess > 0 and bend > 0 else 0.0
                if shrunk != beta[j]:
                    _add_column(matrix, j, weights, beta[j] - shrunk, pull)
                    largest = max(largest, curvatures[j] * (shrunk - beta[j]) ** 2)
                    beta[j] = shrunk
            if largest < tolerance:
                break
            passes += 1 + _conjugate_gradients(
                matrix, weights, pull, chosen, curvatures, beta, l1[fit], l2[fit], tolerance
            )
        for j in chosen:
            moved = max(moved, curvatures[j] * (beta[j] - start[j]) ** 2)
    return moved


@kernel(allocates=False, fastmath=REORDER)
def screen(
    z: Array,
    norms: Array,
    betas: Array,
    pulls: Array,
    l1: Array,
    working: Array,
    slopes: Array,
    sizes: Array,
    drifts: Array,
    most: int,
) -> bool:
    """Mark the `working` coefficients, as `Screen` describes. Give up if over `most` slopes are in doubt."""
    doubtful = 0
    for fit in range(len(betas)):
        for j in range(len(z)):
            may_enter = abs(slopes[fit, j]) * sizes[fit] + drifts[fit] * norms[j] > l1[fit, j]
            working[fit, j] = may_enter | (betas[fit, j] != 0)
            doubtful += may_enter & (betas[fit, j] == 0)
        if doubtful > most:
            return False
    for fit in range(len(betas)):
        for j in range(len(z)):
            if working[fit, j] and betas[fit, j] == 0:
                slope = 0.0
                for i in range(z.shape[1]):
                    slope += z[j, i] * pulls[fit, i]
                working[fit, j] = abs(slope) > l1[fit, j]
    return True
