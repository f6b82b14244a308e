"""This module minimises a sum of squares within bounds, by the method of Levenberg and Marquardt.

With the variance concentrated out, a normal likelihood is a sum of squares: that of the standardised errors
times the geometric mean of their standard deviations. So one optimiser serves every forecaster.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

DIFFERENCE = 1e-6
MOST_ITERATIONS = 200
MOST_DAMPING = 1e8


@kernel(fastmath={"reassoc", "contract"}, allocates=False, from_python=False)
def dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(allocates=False, from_python=False)
def _step(system: Array, damping: float, point: Array, bounds: Array, factor: Array, trial: Array) -> None:
    """Write the damped Gauss-Newton step's end to `trial`. The last row of `system` is the gradient.

    A parameter stays at a bound that the gradient presses it against.
    """
    size = len(point)
    for i in range(size + 1):
        for j in range(min(i + 1, size)):
            rest = system[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if i != j:
                factor[i, j] = rest / factor[j, j]
            elif point[i] == bounds[int(system[size, i] < 0), i] or system[i, i] == 0:
                factor[i, i] = np.inf
            else:
                factor[i, i] = np.sqrt(rest + damping * system[i, i])
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            factor[size, i] -= factor[j, i] * factor[size, j]
        factor[size, i] /= factor[i, i]
        trial[i] = min(max(point[i] - factor[size, i], bounds[0, i]), bounds[1, i])


@kernel(inline="always")
def minimise(
    errors: Callable[..., float], problem: Any, count: int, point: Array, bounds: Array, tolerance: float
) -> float:
    """Move `point` to a minimum between the two rows of `bounds`, and return the sum of squares there.

    `errors(point, problem, out)` writes `count` errors and returns their sum of squares, or infinity where
    the point is not allowed. Its last call is at the minimum. The search ends when twice the log likelihood
    gains less than `tolerance`.
    """
    size = len(point)
    slopes, spare, trial = np.empty((size + 1, count)), np.empty(count), np.empty(size)
    system, factor = np.empty((size + 1, size)), np.empty((size + 1, size))
    best, damping = errors(point, problem, slopes[size]), 0.1
    for _ in range(MOST_ITERATIONS):
        if size == 0 or not 0 < best < np.inf:
            break
        for i in range(size):
            kept = point[i]
            change = DIFFERENCE if kept + DIFFERENCE < bounds[1, i] else -DIFFERENCE
            point[i] += change
            allowed = errors(point, problem, spare) < np.inf
            point[i] = kept
            for t in range(count):
                slopes[i, t] = (spare[t] - slopes[size, t]) / change if allowed else 0.0
        for i in range(size + 1):
            for j in range(min(i + 1, size)):
                system[i, j] = dot(slopes[i], slopes[j])
        found = np.inf
        while damping < MOST_DAMPING:
            _step(system, damping, point, bounds, factor, trial)
            found = errors(trial, problem, slopes[size])
            if found < best:
                break
            damping *= 5
        if not found < best:
            break
        # More damping shortens the next step if this one gained little of what the gradient promised.
        promised = 0.0
        for i in range(size):
            promised += system[size, i] * (point[i] - trial[i])
            point[i] = trial[i]
        damping = max(damping / 4, 1e-9) if best - found > promised / 2 else damping * 2
        gain, best = count * (best / found - 1), found
        if gain < tolerance:
            break
    return errors(point, problem, spare)
