"""These kernels pass along chains of states. `firsts` marks each row that starts a chain."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array


@kernel(allocates=False, fastmath={"reassoc"})
def forward_backward(
    firsts: Array, start: Array, moves: Array, odds: Array, ahead: Array, behind: Array, scales: Array
) -> None:
    """Fill in Rabiner's scaled forward and backward variables, which start as 0, and each row's scale."""
    rows, states = odds.shape
    for row in range(rows):
        if not firsts[row]:
            for earlier in range(states):
                for state in range(states):
                    ahead[row, state] += ahead[row - 1, earlier] * moves[earlier, state]
        for state in range(states):
            ahead[row, state] = odds[row, state] * (start[state] if firsts[row] else ahead[row, state])
            scales[row] += ahead[row, state]
        for state in range(states):
            ahead[row, state] /= scales[row]
    for row in range(rows - 1, -1, -1):
        for state in range(states):
            total = 1.0
            if row + 1 < rows and not firsts[row + 1]:
                total = 0.0
                for later in range(states):
                    total += moves[state, later] * odds[row + 1, later] * behind[row + 1, later]
                total /= scales[row + 1]
            behind[row, state] = total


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
