"""These kernels boost symmetric trees, in which all the nodes of a level ask the same question."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array
from slang.models.trees.layouts.symmetric import Batch, Growth


@kernel(allocates=False, from_python=False, fastmath=True)
def _best_cut(
    bins: Array,
    count: int,
    leaf: Array,
    leaves: int,
    pairs: Array,
    sums: Array,
    penalty: float,
    tries: int,
    draw: int,
) -> tuple[float, int]:
    """Return a variable's best gain and cut. `pairs` has each row's gradient and curvature as one number."""
    for at in range(count * leaves):
        sums[at] = 0
    for row in range(len(pairs)):
        sums[np.uint32(bins[row] * leaves + leaf[row])] += pairs[row]
    for at in range((count - 1) * leaves):
        sums[np.uint32(at + leaves)] += sums[at]
    best, cut, whole, ridge = -1.0, 0, sums[(count - 1) * leaves :], np.float32(penalty)
    stride = max((count + tries - 2) // tries, 1)
    for last in range(draw % stride, count - 1, stride):
        gain, lefts = np.float32(0), sums[last * leaves :]
        for at in range(leaves):
            left, right = lefts[at], whole[at] - lefts[at]
            gain += left.real * left.real / (left.imag + ridge) + right.real * right.real / (
                right.imag + ridge
            )
        if gain > best:
            best, cut = float(gain), last
    return best, cut


@kernel(allocates=False, from_python=False, fastmath=True)
def _differentiate(growth: Growth) -> None:
    """Set `pairs` to the gradients and curvatures of the loss, for each score and training row."""
    y, scores, weights, pairs, totals = growth.y, growth.scores, growth.weights, growth.pairs, growth.totals
    one = np.float32(1)
    for row in range(len(weights)):
        totals[row] = growth.classes == 2
    for score in range(len(y) if growth.classes else 0):
        own, odds = scores[score], growth.odds[score]
        for row in range(len(weights)):
            # This is exp(x / 256) to the 256th power. Unlike `exp`, it runs on many rows at once.
            small = min(max(own[row], np.float32(-30)), np.float32(30)) * np.float32(1 / 256)
            power = one + small + np.float32(0.5) * small * small
            for _ in range(8):
                power *= power
            odds[row] = power
            totals[row] += power
    for score in range(len(y)):
        own, odds, actual, made = scores[score], growth.odds[score], y[score], pairs[score]
        if growth.classes:
            for row in range(len(weights)):
                share = odds[row] / totals[row]
                made[row] = complex(
                    weights[row] * (actual[row] - share), weights[row] * share * (one - share)
                )
        else:
            for row in range(len(weights)):
                made[row] = complex(weights[row] * (actual[row] - own[row]), weights[row])


@kernel(allocates=False, fastmath=True)
def grow(growth: Growth, batch: Batch) -> None:
    """Grow the trees of a batch, and add them to the scores."""
    bins, leaf, sums, window, penalty = growth.bins, growth.leaf, growth.sums, growth.window, growth.penalty
    for tree in range(len(batch.starts)):
        _differentiate(growth)
        start, end, before = batch.starts[tree], batch.starts[tree] + len(window), 0.0
        for row in range(len(window)):
            window[row] = 0
        for score in range(len(growth.y)):
            pairs, sign = growth.pairs[score][start:end], batch.signs[tree, score]
            for row in range(len(window)):
                window[row] += np.complex64(complex(sign * pairs[row].real, pairs[row].imag))
        for row in range(len(leaf)):
            leaf[row] = 0
        for level in range(batch.cuts.shape[1]):
            best, chosen, last = -1.0, 0, 0
            for variable in batch.offered[tree, level]:
                draw = batch.draws[tree, level] // (variable + 1)
                own, count = bins[variable][start:end], growth.counts[variable]
                gain, cut = _best_cut(
                    own, count, leaf[start:end], 1 << level, window, sums, penalty, growth.tries, draw
                )
                if gain > best:
                    best, chosen, last = gain, variable, cut
            batch.variables[tree, level], batch.cuts[tree, level] = chosen, last
            growth.gains[chosen] += max(best - before, 0)
            before, own, bit = best, bins[chosen], np.uint8(1 << level)
            for row in range(len(leaf)):
                leaf[row] |= bit if own[row] > np.uint8(last) else np.uint8(0)
        for score in range(len(growth.y)):
            pairs, values, scores = growth.pairs[score], batch.leaves[tree, score], growth.scores[score]
            for at in range(len(values)):
                sums[at] = 0
            for row in range(len(pairs)):
                sums[leaf[row]] += pairs[row]
            for at in range(len(values)):
                values[at] = growth.rate * sums[at].real / (sums[at].imag + penalty)
            for row in range(len(leaf)):
                scores[row] += values[leaf[row]]
