"""This module minimises a mixed model's deviance, in few evaluations because its gradient is exact.

The deviance does not change with the sign of a triangle's column. So the search needs no bounds, and a
variance of zero is an ordinary stationary point.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array

TOLERANCE = 1e-9
STEPS, ROUNDS = 200, 6


@dataclass(frozen=True, eq=False)
class Point:
    """A `Point` is the fit at one value of the `parameters`, which start with `theta`.

    `bends` is a guess at the Hessian, and `update` at better parameters. `covariance` is that of the fixed
    coefficients `beta` for this `theta`, and `spreads` that of each group's `u`, in units of the
    `variance` of a residual of average weight.
    """

    parameters: Array
    deviance: float
    gradient: Array
    bends: Array
    update: Array
    beta: Array
    covariance: Array
    u: Array
    spreads: list[Array]
    variance: float = 1.0


@dataclass(frozen=True, eq=False)
class Optimum:
    """An `Optimum` is where a search ended. `root root'` is the covariance of the parameters.

    `drifts` has the derivative of the point's `covariance` along each parameter.
    """

    point: Point
    root: Array
    drifts: Array
    converged: bool


Criterion = Callable[[Array], Point]


def minimise(criterion: Criterion, start: Array) -> Optimum:
    """Search by BFGS. Then take the true Hessian, and go on if it shows a saddle or more to gain."""
    point = criterion(start)
    for _ in range(2):
        if (better := _tried(criterion, point.update)) and better.deviance < point.deviance:
            point = better
    inverse = np.linalg.inv(point.bends)
    for _ in range(ROUNDS):
        point = _descend(criterion, point, inverse)
        scales = point.bends.diagonal() ** -0.5
        hessian, drifts = _differences(criterion, point, 1e-4 * scales)
        sizes, directions = np.linalg.eigh(hessian * np.outer(scales, scales))
        directions *= scales[:, None]
        root = directions[:, sizes > 1e-6] * np.sqrt(2 / sizes[sizes > 1e-6])
        inverse = directions / np.abs(sizes).clip(1e-4) @ directions.T
        optimum = Optimum(point, root, drifts, bool(point.gradient @ inverse @ point.gradient < 1e-5))
        if sizes[0] < -1e-3 and (lower := _step(criterion, point, directions[:, 0], -1e-7)):
            point = lower
        elif optimum.converged:
            break
    return optimum


def _tried(criterion: Criterion, parameters: Array) -> Point | None:
    checkpoint()
    try:
        point = criterion(parameters)
    except np.linalg.LinAlgError:
        return None
    return point if np.isfinite(point.deviance + point.gradient.sum()) else None


def _step(criterion: Criterion, point: Point, step: Array, slack: float) -> Point | None:
    """Shorten a step until it lowers the deviance, or raises it by less than `slack`."""
    for _ in range(10):
        if (new := _tried(criterion, point.parameters + step)) and new.deviance < point.deviance + slack:
            return new
        step = step / 3
    return None


def _descend(criterion: Criterion, point: Point, inverse: Array) -> Point:
    for _ in range(STEPS):
        step = -inverse @ point.gradient
        if -step @ point.gradient < TOLERANCE:
            break
        step /= max(1, (np.abs(step) / (1 + np.abs(point.parameters))).max())
        if not (new := _step(criterion, point, step, 1e-13 * abs(point.deviance))):
            break
        step, change, point = new.parameters - point.parameters, new.gradient - point.gradient, new
        if (bend := step @ change) > 0:
            turn = np.eye(len(step)) - np.outer(step, change) / bend
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / bend
        else:
            inverse = 2 * inverse
    return point


def _differences(criterion: Criterion, point: Point, steps: Array) -> tuple[Array, Array]:
    """Return the Hessian, and the derivatives of the covariance along `theta`, by forward differences."""
    rows, drifts = [], []
    # Each step leads away from zero, so that it clears the floor under a triangle's diagonal.
    for at, step in enumerate(np.copysign(steps, point.parameters)):
        checkpoint()
        near = criterion(point.parameters + step * np.eye(len(steps))[at])
        rows.append((near.gradient - point.gradient) / step)
        drifts.append((near.covariance - point.covariance) / step)
    return (np.array(rows) + np.array(rows).T) / 2, np.array(drifts)
