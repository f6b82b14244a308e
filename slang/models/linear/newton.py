"""This module fits by iteratively reweighted least squares, starting and stopping as R's `glm` does."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from slang.core import limits
from slang.core.parallel import checkpoint, parallel_map
from slang.data.blocks import row_pieces
from slang.data.table import Array
from slang.models.linear.basis import ColumnBasis, cross_products, triangle, whiten
from slang.models.linear.families import GAUSSIAN, GlmResponse

TOLERANCE = 1e-8
ITERATIONS = 25
SLOW_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class Solution:
    """A `Solution` is the result of maximising a likelihood.

    `coefficients` and the last `step` have a row for each equation. `root root'` is the inverse of the
    information, with the equations one after another.
    """

    coefficients: Array
    eta: Array
    deviance: float
    root: Array
    step: Array
    converged: bool = True


def solve(basis: ColumnBasis, response: GlmResponse, start: Array | None = None) -> Solution:
    if response.family is not GAUSSIAN:
        return maximise(basis.z, response, start)
    z, coefficients, eta = basis.z, np.zeros((1, len(basis.kept))), response.offset[None].copy()
    pieces = row_pieces(z.T) if isinstance(z, np.ndarray) else [slice(None)]

    def columns(rows: slice) -> Any:
        return z[:, rows] if len(pieces) > 1 else z

    def predict(rows: slice) -> None:
        np.add(coefficients @ columns(rows), response.offset[rows], out=eta[:, rows])

    def pull(rows: slice) -> Array:
        if coefficients.any():
            predict(rows)
        return (response.weights[rows] * (response.y[:, rows] - eta[:, rows])) @ columns(rows).T

    for _ in range(2):  # The second pass wins back the digits that cross-products lose.
        coefficients += sum(parallel_map(pull, pieces)) @ basis.whitener @ basis.whitener.T
    parallel_map(predict, pieces)
    return Solution(coefficients, eta, response.deviance(eta), basis.whitener, np.zeros_like(coefficients))


def maximise(
    z: Any, response: GlmResponse, start: Array | None = None, ridge: Array | None = None
) -> Solution:
    """Maximise the likelihood by Newton's method.

    `start` is a linear predictor, which need not lie in the span of `z`. `ridge` adds each squared
    coefficient of one equation, times its entry, to what is minimised.
    """
    family, y, weights = response.family, response.y, response.weights
    size = len(y) * z.shape[0]
    limits.check_matrix("The information matrix", size, size, "Use fewer terms or classes, or use `ridge`.")
    ridge = np.zeros(size) if ridge is None else ridge
    eta = family.start(y, weights) if start is None else start
    loss = response.deviance(eta)
    coefficients = np.zeros((len(y), z.shape[0]))
    is_quick = len(y) == 1 and family.link.name == family.canonical
    for iteration in range(ITERATIONS if is_quick else SLOW_ITERATIONS):
        checkpoint()
        curvatures, pull = family.derivatives(y, eta)
        if len(y) == 1:
            curvature = cross_products(z, weights * curvatures[0])
        else:
            curvature = information(z, response, mean := family.mean(eta))
        curvature[np.diag_indices(size)] += ridge
        root = inverse_root(curvature)
        if iteration == 0:
            unexplained = eta - response.offset
            pull += curvatures * unexplained
            if len(y) > 1:
                pull -= mean * ((mean * unexplained).sum(axis=0) - mean * unexplained)
        slope = ((weights * pull) @ z.T).ravel() - ridge * coefficients.ravel()
        step = (root @ (slope @ root)).reshape(coefficients.shape)
        previous = loss
        slack = TOLERANCE * (previous + 0.1)
        for _ in range(40):
            eta = (coefficients + step) @ z + response.offset
            deviance = response.deviance(eta)
            loss = deviance + ridge @ (coefficients + step).ravel() ** 2
            if loss <= previous + slack or (iteration == 0 and np.isfinite(loss)):
                break
            if iteration == 0 and not coefficients.any() and len(y) == 1:
                # The first step led to impossible means, so it retreats towards a constant one.
                level = family.link(y @ weights / weights.sum()) - response.offset
                coefficients = (weights * curvatures * level) @ z.T @ root @ root.T
                step -= coefficients
            step /= 2
        else:
            deviance = response.checked_deviance(eta)
        coefficients += step
        if converged := abs(loss - previous) < slack and (iteration > 0 or start is None):
            break
    return Solution(coefficients, eta, deviance, root, step, bool(converged))


def condensed(z: Array, response: GlmResponse) -> tuple[Array, GlmResponse]:
    """Return a least-squares problem with the same solution and sums of squares, but only a few rows."""
    small = triangle(np.vstack([z, response.y - response.offset]) * np.sqrt(response.weights))
    return small[:-1], GlmResponse(GAUSSIAN, small[-1:], np.ones(small.shape[1]), np.zeros(small.shape[1]))


def information(z: Any, response: GlmResponse, mean: Array) -> Array:
    variances = response.weights * response.family.variance(mean)
    if len(mean) == 1:
        return cross_products(z, variances[0])
    if isinstance(z, np.ndarray) and len(z) <= min(8 * len(mean), 64):
        return _narrow_information(z, response.weights, mean, variances)
    blocks = np.empty((len(mean), z.shape[0]) * 2)
    for one, other in itertools.combinations_with_replacement(range(len(mean)), 2):
        if one == other:
            blocks[one, :, one] = cross_products(z, variances[one])
        else:
            shared = -cross_products(z, response.weights * mean[one] * mean[other])
            blocks[one, :, other] = blocks[other, :, one] = shared
    return blocks.reshape((len(mean) * z.shape[0],) * 2)


def _narrow_information(z: Array, weights: Array, mean: Array, variances: Array) -> Array:
    """Compute the information for few columns, in one large product because many small ones are slow."""
    (one, other), (left, right) = np.triu_indices(len(mean)), np.triu_indices(len(z))
    piece = max(2**16 // (len(one) + len(left)), 128)

    def summed(first: int) -> Array:
        total = np.zeros((len(one), len(left)))
        for start in range(first, min(first + 32 * piece, len(weights)), piece):
            checkpoint()
            rows = slice(start, start + piece)
            shared = (mean[:, rows] * -weights[rows])[one]
            shared *= mean[other, rows]
            shared[one == other] = variances[:, rows]
            products = z[left, rows]
            products *= z[right, rows]
            total += shared @ products.T
        return total

    total = sum(parallel_map(summed, range(0, len(weights), 32 * piece)))
    blocks = np.empty((len(mean), len(z)) * 2)
    for rows, columns in ((one[:, None], other[:, None]), (other[:, None], one[:, None])):
        blocks[rows, left, columns, right] = blocks[rows, right, columns, left] = total
    return blocks.reshape((len(mean) * len(z),) * 2)


def inverse_root(information: Array) -> Array:
    """Return a root of the inverse information. Flat directions get rows of zeros, so no step moves them."""
    kept, whitener = whiten(information, 1e-13 * information.diagonal())
    if len(kept) == len(information):
        return whitener
    root = np.zeros((len(information), len(kept)))
    root[kept] = whitener
    return root
