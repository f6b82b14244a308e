"""These kernels minimise a quadratic with an elastic-net penalty.

Coordinate descent (Friedman, Hastie and Tibshirani, 2010) finds which coefficients are not zero. It crawls
when columns are correlated, so between its sweeps conjugate gradients move those coefficients together.

The quadratic comes in one of two forms. Without `weights`, `matrix` is its Hessian and `pull` its downhill
slope. With them, `matrix` holds the design columns and `pull` the weighted residuals.
"""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

# Sums may be reordered, for speed; infinities keep their meaning.
REORDER = {"reassoc", "contract"}


@kernel(fastmath=REORDER)
def _slope(matrix: Array, weights: Array, pull: Array, j: int) -> float:
    if len(weights) == 0:
        return pull[j]
    slope = 0.0
    for i in range(len(pull)):
        slope += matrix[j, i] * pull[i]
    return slope


@kernel(fastmath=REORDER)
def _curvature(matrix: Array, weights: Array, j: int) -> float:
    if len(weights) == 0:
        return matrix[j, j]
    curvature = 0.0
    for i in range(len(weights)):
        curvature += weights[i] * matrix[j, i] * matrix[j, i]
    return curvature


@kernel(fastmath=REORDER)
def _move(weights: Array, pull: Array, image: Array, distance: float) -> None:
    if len(weights) == 0:
        for i in range(len(pull)):
            pull[i] -= distance * image[i]
    else:
        for i in range(len(pull)):
            pull[i] -= distance * weights[i] * image[i]


@kernel(fastmath=REORDER)
def _conjugate_gradients(
    matrix: Array,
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
    previous, stops, passes = np.inf, 0, 0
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
                for i in range(len(image)):
                    image[i] += heading * matrix[j, i]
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
        _move(weights, pull, image, distance)
        previous = size
        if distance == limit:
            beta[stopped], previous, stops = 0.0, np.inf, stops + 1
    return passes


@kernel(fastmath=REORDER)
def descend(
    matrices: Array,
    all_weights: Array,
    pulls: Array,
    working: Array,
    betas: Array,
    l1: Array,
    l2: Array,
    tolerance: float,
    most_passes: int,
) -> float:
    """Update the `working` entries of `betas`, which has a row for each fit. Fits may share one matrix.

    A move's size is its square times its curvature. A fit is done when no move in a sweep is as large as
    `tolerance`. Returns the size of the largest move from start to end.
    """
    moved = 0.0
    curvatures, start = np.zeros(betas.shape[1]), np.zeros(betas.shape[1])
    places = np.zeros(betas.shape[1], np.intp)
    for fit in range(len(betas)):
        matrix, weights, pull, beta = matrices[fit % len(matrices)], all_weights[fit], pulls[fit], betas[fit]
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
                    _move(weights, pull, matrix[j], shrunk - beta[j])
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
