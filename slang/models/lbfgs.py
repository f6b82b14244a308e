"""This module implements limited-memory BFGS (Nocedal and Wright, Numerical Optimization, 7.2).

SciPy's takes longer to import than most networks take to fit.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from slang.core.parallel import checkpoint
from slang.data.table import Array

_MEMORY = 10
_RELATIVE_GAIN = 1e-8


class Minimum(NamedTuple):
    """A `Minimum` is the point at which the optimiser stopped, with its value and those on the way."""

    point: Array
    value: float
    iterations: int
    converged: bool
    values: list[float]


def minimise(
    objective: Callable[[Array], tuple[float, Array]], point: Array, most: int, enough: float = 0.0
) -> Minimum:
    """Minimises a function that gives its value and gradient, until it stalls or falls below `enough`."""
    value, gradient = objective(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    values = []
    for iteration in range(most):
        values.append(value)
        if value < enough or not gradient.any():
            return Minimum(point, value, iteration, True, values)
        step = _direction(gradient, history)
        for _ in range(20):
            checkpoint()
            new_value, new_gradient = objective(point + step)
            if new_value <= value + 1e-4 * (gradient @ step):
                break
            step *= 0.3
        stalled = not value - new_value > _RELATIVE_GAIN * value
        if stalled and not history:
            return Minimum(point, value, iteration, True, values)
        if stalled:
            history.clear()
            continue
        change = new_gradient - gradient
        if (curvature := step @ change) > 1e-10 * (change @ change):
            history.append((step, change, curvature))
        point, value, gradient = point + step, new_value, new_gradient
    return Minimum(point, value, most, value < enough, [*values, value])


def _direction(gradient: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    if not history:
        return -gradient / np.linalg.norm(gradient)
    direction, amounts = -gradient, []
    for step, change, curvature in reversed(history):
        amounts.append(step @ direction / curvature)
        direction -= amounts[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / (change @ change)
    for step, change, curvature in history:
        direction += (amounts.pop() - change @ direction / curvature) * step
    return direction
