"""These kernels train the perceptron and `lvq`, which learn from one row at a time."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

AHEAD = 128


@kernel(allocates=False, fastmath={"reassoc"})
def correct_mistakes(
    rows: Array, y: Array, order: Array, seen: int, weights: Array, lags: Array, ahead: Array
) -> int:
    """Make one pass of the perceptron, which has seen `seen` rows so far, and count its mistakes.

    `lags` sums each change times the rows seen before it, which gives the average weights at the end.
    """
    errors = 0
    for step in range(len(order)):
        if step % AHEAD == 0:
            # Reading the next rows into `ahead` makes them wait for memory together, not one by one.
            for later in range(step, min(step + AHEAD, len(order))):
                row = order[later]
                ahead[later - step] = rows[row, 0] + rows[row, rows.shape[1] // 2] + rows[row, -1] + y[row]
        row = order[step]
        own, rival, rival_score = 0.0, 0, -np.inf
        for each in range(len(weights)):
            score = 0.0
            for column in range(rows.shape[1]):
                score += weights[each, column] * rows[row, column]
            if each == y[row]:
                own = score
            elif score > rival_score:
                rival, rival_score = each, score
        if own <= rival_score:
            errors += 1
            for column in range(rows.shape[1]):
                value = rows[row, column]
                weights[y[row], column] += value
                weights[rival, column] -= value
                lags[y[row], column] += (seen + step) * value
                lags[rival, column] -= (seen + step) * value
    return errors


@kernel(allocates=False, fastmath={"reassoc"})
def move_prototypes(
    rows: Array, y: Array, drawn: Array, prototypes: Array, labels: Array,
    rates: Array, ceiling: float, fading: Array,
) -> None:  # fmt: skip
    """Moves each drawn row's nearest prototype toward it, or away if their classes differ.

    With `fading`, a rate for each draw, this is Kohonen's LVQ1. Where that is empty it is OLVQ1: each
    prototype has its own of `rates`, which falls when it is right and rises up to `ceiling` when wrong.
    """
    for step in range(len(drawn)):
        row = drawn[step]
        nearest, least = 0, np.inf
        for each in range(len(prototypes)):
            square = 0.0
            for column in range(rows.shape[1]):
                gap = rows[row, column] - prototypes[each, column]
                square += gap * gap
            if square < least:
                nearest, least = each, square
        sign = 1.0 if labels[nearest] == y[row] else -1.0
        rate = fading[step] if len(fading) else rates[nearest]
        for column in range(rows.shape[1]):
            prototypes[nearest, column] += sign * rate * (rows[row, column] - prototypes[nearest, column])
        rates[nearest] = min(rate / (1 + sign * rate), ceiling)
