"""A forest node's best split on one variable.

For numbers and for two classes, a row's *amount* is one integer: its weight in the low `bits`, and above them
its weight times its target in fixed point. One addition then tallies both. A node with more classes
(`width` above 2) also tallies each row under its class's slot.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from slang.data.table import Array
from slang.trees.forest_fit import BINS
from slang.trees.kernels import inner
from slang.trees.kernels.splits import Groups, split_purity


@inner
def gather(codes: Array, variable: int, bag: Array, keys: Array) -> tuple[int, int]:
    """Fetches the rows' codes, and gives the least and the greatest."""
    low, high = np.uint32(2**32 - 1), np.uint32(0)
    for i in range(len(bag)):
        keys[i] = key = codes[np.uint64(bag[i]) >> np.uint64(32), np.uint64(variable)]
        low = key if key < low else low
        high = key if key > high else high
    return np.int64(low), np.int64(high)


@inner
def tally_classes(keys: Array, low: int, shift: int, amounts: Array, slots: Array, tallies: Array) -> None:
    for i in range(len(keys)):
        tallies[np.uint64(keys[i] - low >> shift), slots[i]] += amounts[i]


@inner
def fill_bins(keys: Array, low: int, shift: int, amounts: Array, bins: Array, filled: Array) -> None:
    """Marks in `filled` the bins that have rows, so that a small node need not look at the others."""
    if len(keys) > BINS:
        for i in range(len(keys)):
            bins[np.uint64(keys[i] - low >> shift)] += amounts[i]
        for word in range(BINS // 64):
            marks = np.uint64(0)
            for bit in range(64):
                marks |= np.uint64(bins[64 * word + bit] != 0) << np.uint64(bit)
            filled[word] = marks
    else:
        for i in range(len(keys)):
            at = np.uint64(keys[i] - low >> shift)
            bins[at] += amounts[i]
            filled[at >> np.uint64(6)] |= np.uint64(1) << (at & np.uint64(63))


@inner
def best_bin(bins: Array, filled: Array, bits: int, width: int, groups: Groups) -> tuple[float, int]:
    """The purity of the best cut, and the last bin below it. Empties the bins."""
    tallies, left, total = groups.tallies, groups.left, groups.total
    weight, amount, mask = total[0], total[1], (1 << bits) - 1
    best, best_at, below = -1.0, np.uint64(0), 0
    if width > 2:
        for k in range(width):
            left[k] = 0.0
    for word in range(BINS // 64):
        marks, filled[word] = filled[word], 0
        while marks:
            at = np.uint64(64 * word) + trailing_zeros(marks)
            marks &= marks - np.uint64(1)
            below += bins[at]
            bins[at] = 0
            if width > 2:
                left[0] = below
                for k in range(1, width):
                    left[k] += tallies[at, k]
                    tallies[at, k] = 0.0
                found = split_purity(left, total, width, False)
            else:
                share = np.float64(below & mask)
                excess = np.float64(below >> bits) * weight - amount * share
                found = excess * excess / (share * (weight - share))
            # After the last bin `found` is 0 / 0, which is not greater than anything.
            best_at = at if found > best else best_at
            best = found if found > best else best
    return best if width > 2 else (best + amount * amount) / weight, np.int64(best_at)


@inner
def tally_levels(keys: Array, amounts: Array, bins: Array, bits: int, width: int, groups: Groups) -> int:
    """Completes the tallies of the levels that have rows, and counts them."""
    present, count = groups.present, np.uint64(0)
    for i in range(len(keys)):
        present[count] = keys[i]
        count += np.uint64(bins[keys[i]] == 0)
        bins[keys[i]] += amounts[i]
    for i in range(np.int64(count)):
        level = present[i]
        groups.tallies[level, 0] = bins[level] & (1 << bits) - 1
        if width == 2:
            groups.tallies[level, 1] = bins[level] >> bits
        bins[level] = 0
    return np.int64(count)
