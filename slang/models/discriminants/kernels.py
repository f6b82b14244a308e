"""These kernels take the steps of the optimisation in `smo.py`, which supplies their arrays."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

_LEAST_CURVATURE = 1e-12


@kernel(allocates=False, from_python=False)
def _slot(
    point: int, form: int, gamma: float, degree: int, coef0: float,
    columns: Array, kept: Array, slots: Array, owners: Array, used: Array, sums: Array, now: int,
) -> int:  # fmt: skip
    """Return the row of `kept` with a point's similarities, which replace the least recently used if absent.

    `form` counts through radial, linear, polynomial and sigmoid.
    """
    slot = slots[point]
    if not len(used):
        return slot
    if slot < 0:
        slot = 0
        for other in range(len(used)):
            if used[other] < used[slot]:
                slot = other
        if owners[slot] >= 0:
            slots[owners[slot]] = -1
        slots[point], owners[slot] = slot, point
        for other in range(len(sums)):
            sums[other] = 0.0
        for column in range(len(columns)):
            own = columns[column, point]
            for other in range(len(sums)):
                value = columns[column, other]
                sums[other] += own * value if form else (own - value) * (own - value)
        for other in range(len(sums)):
            if form == 0:
                kept[slot, other] = np.exp(-gamma * sums[other])
            elif form == 1:
                kept[slot, other] = sums[other]
            else:
                value = gamma * sums[other] + coef0
                kept[slot, other] = value**degree if form == 2 else np.tanh(value)
    used[slot] = now
    return slot


@kernel(allocates=False)
def improve(
    weights: Array, slopes: Array, lows: Array, highs: Array, points: Array, diagonal: Array,
    tolerance: float, step: int, last_step: int, form: int, gamma: float, degree: int, coef0: float,
    columns: Array, kept: Array, slots: Array, owners: Array, used: Array, sums: Array,
) -> tuple[int, float, float]:  # fmt: skip
    """Move weight between pairs of variables until none gains, or until `last_step`.

    Return the step reached, the highest slope of a weight that can rise, and the lowest of one that can fall.
    """
    to = source = 0
    rise = fall = 0.0
    while True:
        top, bottom, first, second = -np.inf, np.inf, 0, 0
        for each in range(len(weights)):
            if rise or fall:
                slopes[each] -= kept[to, points[each]] * rise - kept[source, points[each]] * fall
            rising = slopes[each] if weights[each] < highs[each] else -np.inf
            if rising >= top:
                top, first = rising, each
            bottom = min(bottom, slopes[each] if weights[each] > lows[each] else np.inf)
        if not top - bottom >= tolerance or step >= last_step:
            return step, top, bottom
        step += 1
        to = _slot(points[first], form, gamma, degree, coef0, columns, kept, slots, owners, used, sums, step)
        best = amount = 0.0
        for each in range(len(weights)):
            gap = max(top - (slopes[each] if weights[each] > lows[each] else np.inf), 0.0)
            curvature = diagonal[first] + diagonal[each] - 2.0 * kept[to, points[each]]
            curvature = curvature if curvature > 0 else _LEAST_CURVATURE
            gain = gap * gap / curvature
            if gain >= best:
                best, second, amount = gain, each, gap / curvature
        source = _slot(
            points[second], form, gamma, degree, coef0, columns, kept, slots, owners, used, sums, step
        )
        above, below = highs[first] - weights[first], weights[second] - lows[second]
        amount = min(amount, above, below)
        raised = highs[first] if amount == above else weights[first] + amount
        lowered = lows[second] if amount == below else weights[second] - amount
        rise, fall = raised - weights[first], weights[second] - lowered
        weights[first], weights[second] = raised, lowered
