"""These kernels pass along chains of states. `firsts` marks each row that starts a chain."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array


@kernel(allocates=False)
def add_normal_logs(values: Array, figures: Array, logs: Array) -> None:
    """Add the log density of each known value to each state's row. `figures` has the means and deviations."""
    for state in range(len(logs)):
        mean, scale = figures[0, state], 1 / figures[1, state]
        peak = np.log(scale / np.sqrt(2 * np.pi))
        for row in range(len(values)):
            square = ((values[row] - mean) * scale) ** 2
            logs[state, row] += 0.0 if np.isnan(square) else peak - 0.5 * min(square, 1e200)


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def weighted_moments(values: Array, chances: Array, moments: Array) -> None:
    """Fill the rows of `moments` with each state's size, mean and variance, over the known values."""
    for state in range(len(chances)):
        size = total = squares = 0.0
        for row in range(len(values)):
            value, chance = values[row], chances[state, row]
            size += 0.0 if np.isnan(value) else chance
            total += 0.0 if np.isnan(value) else chance * value
        size = max(size, 1e-300)
        mean = total / size
        for row in range(len(values)):
            gap, chance = values[row] - mean, chances[state, row]
            squares += 0.0 if np.isnan(gap) else chance * gap * gap
        moments[0, state], moments[1, state], moments[2, state] = size, mean, squares / size


@kernel(allocates=False)
def lower(scores: Array, least: float) -> float:
    """Lower each row until its top is 0, keep it above `least`, and return the sum of the tops."""
    total = 0.0
    for row in range(len(scores)):
        top = scores[row, 0]
        for state in range(scores.shape[1]):
            top = max(top, scores[row, state])
        for state in range(scores.shape[1]):
            scores[row, state] = max(scores[row, state] - top, least)
        total += top
    return total


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def forward_backward(
    firsts: Array, start: Array, moves: Array, odds: Array, chances: Array, pairs: Array, scales: Array
) -> None:
    """Run Rabiner's scaled passes, which overwrite `odds`. They fill in `chances` and each row's scale.

    They add to `pairs` what, times `moves`, is the expected count of each move.
    """
    rows, states = odds.shape
    for row in range(rows):
        scale = 0.0
        for state in range(states):
            total = start[state] if firsts[row] else 0.0
            for earlier in range(0 if firsts[row] else states):
                total += chances[row - 1, earlier] * moves[earlier, state]
            chances[row, state] = total * odds[row, state]
            scale += chances[row, state]
        scales[row] = scale
        for state in range(states):
            chances[row, state] *= 1 / scale
            odds[row, state] *= 1 / scale
    for row in range(rows - 2, -1, -1):
        for state in range(0 if firsts[row + 1] else states):
            ahead, behind = chances[row, state], 0.0
            for later in range(states):
                behind += moves[state, later] * odds[row + 1, later]
                pairs[state, later] += ahead * odds[row + 1, later]
            chances[row, state] *= behind
            odds[row, state] *= behind


@kernel(allocates=False)
def viterbi(firsts: Array, start: Array, moves: Array, scores: Array, path: Array) -> None:
    """Fill in the path with the highest sum of scores, and overwrite `scores`."""
    rows, states = scores.shape
    for row in range(rows):
        for state in range(states):
            best = start[state] if firsts[row] else -np.inf
            for earlier in range(0 if firsts[row] else states):
                best = max(best, scores[row - 1, earlier] + moves[earlier, state])
            scores[row, state] += best
    for row in range(rows - 1, -1, -1):
        best, is_last = -np.inf, row + 1 == rows or firsts[row + 1]
        for state in range(states):
            score = scores[row, state] + (0.0 if is_last else moves[state, path[row + 1]])
            if score > best:
                best, path[row] = score, state
