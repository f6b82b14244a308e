"""This module refits a generalised linear model without some columns, starting from its fit with them.

The information of the larger model serves every Newton step, so a step only reads the columns twice.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.linear.basis import cross_products, whiten
from slang.models.linear.families import GlmResponse
from slang.models.linear.newton import TOLERANCE, Solution, information

# The steps end when they promise to lower the deviance by less than this share.
SETTLED = 1e-13


def solve_without(z: Array, response: GlmResponse, whole: Solution, dropped: Array) -> Solution | None:
    """Return the solution without the `dropped` rows of `z`, or None if the steps do not shrink fast.

    Its `root` is empty, since that costs more than all the rest. `with_root` adds it.
    """
    root, shape = whole.root, whole.coefficients.shape
    if not (whole.converged and root.shape[1] == len(root) and 0 < len(dropped) < len(z)):
        return None
    fixed = root.reshape(*shape, -1)[:, dropped].reshape(-1, len(root))
    across, triangle = np.linalg.qr(fixed.T)
    move = -across @ np.linalg.solve(triangle.T, whole.coefficients[:, dropped].ravel())
    coefficients, promised = whole.coefficients, np.inf
    while True:
        checkpoint()
        step = (root @ move).reshape(shape)
        coefficients = coefficients + step
        coefficients[:, dropped] = 0
        eta = coefficients @ z + response.offset
        with np.errstate(all="ignore"):
            move = ((response.weights * response.family.derivatives(response.y, eta)[1]) @ z.T).ravel() @ root
            move -= across @ (move @ across)
            before, promised = promised, move @ move
        if not SETTLED * whole.deviance < promised < before / 2:
            break
    # Where some rows are separated the steps stall, and `glm` itself stops at this tolerance.
    if not (promised < TOLERANCE * whole.deviance and np.isfinite(deviance := response.deviance(eta))):
        return None
    return Solution(np.delete(coefficients, dropped, 1), eta, deviance, root[:0], np.delete(step, dropped, 1))


def with_root(z: Array, response: GlmResponse, solution: Solution) -> Solution | None:
    """Complete what `solve_without` found for the columns `z`. Return None if it is nearly singular."""
    if len(response.y) == 1:
        curvatures = response.family.derivatives(response.y, solution.eta)[0][0]
        products = cross_products(z, response.weights * curvatures)
    else:
        products = information(z, response, response.family.mean(solution.eta))
    kept, root = whiten(products, 1e-11 * products.diagonal())
    return replace(solution, root=root) if len(kept) == len(products) else None
