"""These kernels find a forest node's best split among the variables that were drawn for it.

For numbers and for two classes, a row's *amount* is one integer: its weight in the low `bits`, and above them
its weight times its target in fixed point. One addition then tallies both. A node with more classes
(`width` above 2) also tallies each row under its class's slot.
"""

import numpy as np

from slang.core.kernel import as_int, leading_zeros, trailing_zeros
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel
from slang.models.trees.kernels.splits import LevelTallies, best_subset, purity, split_purity
from slang.models.trees.layouts.forest import BINS, LANES, ForestInputs, ForestSplitBuffers
from slang.models.trees.layouts.packed import DENSE, LOW_HALF

# With more than two classes in a node, all subsets of up to this many levels are tried.
EXHAUSTIVE_LEVELS = 6


@inline_kernel
def slot_classes(bag: Array, targets: Array, search: ForestSplitBuffers, total: Array) -> int:
    """Number a node's classes from 1 (their *slots*), so that absent ones cost nothing, and count them."""
    slot_of, class_in, count = search.classes[0], search.classes[1], 0
    for i in range(len(bag)):
        label = np.uint32(targets[i])
        if not slot_of[label]:
            count += 1
            slot_of[label], class_in[count], total[count] = count, label, 0.0
        search.slots[i], search.amounts[i] = slot_of[label], bag[i] & LOW_HALF
        total[np.uint64(slot_of[label])] += bag[i] & LOW_HALF
    for slot in range(count):
        slot_of[class_in[slot + 1]] = 0
    return count


@inline_kernel
def fix_amounts(bag: Array, targets: Array, least: float, scale: float, bits: int, amounts: Array) -> int:
    """Fill in each row's amount, and return the weighted sum of the targets in fixed point."""
    total = 0
    for i in range(len(bag)):
        amounts[i] = amount = (bag[i] & LOW_HALF) * (as_int((targets[i] - least) * scale + 0.5) << bits | 1)
        total += amount
    return total >> bits


@inline_kernel
def class_amounts(bag: Array, targets: Array, bits: int, amounts: Array) -> tuple[int, int]:
    """Fill in the amounts of two classes, which need no scale. Return all the weight, and the second's."""
    total = 0
    for i in range(len(bag)):
        weight = bag[i] & LOW_HALF
        amounts[i] = amount = weight + (weight << bits if targets[i] > 0 else 0)
        total += amount
    return total & (1 << bits) - 1, total >> bits


@inline_kernel
def _gather(codes: Array, bag: Array, keys: Array) -> tuple[int, int]:
    """Fetch the rows' codes, and return the least and the greatest. Two loops are faster than one."""
    for i in range(len(bag)):
        keys[i] = codes[np.uint64(bag[i]) >> np.uint64(32)]
    low, high = np.uint32(LOW_HALF), np.uint32(0)
    for i in range(len(keys)):
        low = keys[i] if keys[i] < low else low
        high = keys[i] if keys[i] > high else high
    return as_int(low), as_int(high)


@inline_kernel
def _tally_classes(keys: Array, low: int, shift: int, amounts: Array, slots: Array, tallies: Array) -> None:
    for i in range(len(keys)):
        tallies[np.uint64(keys[i] - low >> shift), slots[i]] += amounts[i]


@private_kernel
def _add_amounts(
    keys: Array, low: int, shift: int, size: int, amounts: Array, bins: Array, lanes: Array
) -> None:
    """Add the amounts of many rows to the first `size` bins.

    Adding to a bin waits for the last addition to it, so neighbouring rows add to different `lanes`.
    """
    for group in range(len(keys) // LANES):
        for lane in range(LANES):
            row = np.uint64(LANES * group + lane)
            lanes[np.uint64(keys[row] - low >> shift) * np.uint64(LANES) + np.uint64(lane)] += amounts[row]
    for i in range(len(keys) // LANES * LANES, len(keys)):
        bins[np.uint64(keys[i] - low >> shift)] += amounts[i]
    for at in range(size):
        for lane in range(LANES):
            bins[at] += lanes[LANES * at + lane]
            lanes[LANES * at + lane] = 0


@inline_kernel
def _fill_bins(keys: Array, low: int, shift: int, size: int, search: ForestSplitBuffers) -> None:
    """Marks in `filled` the bins that have rows, so that a small node need not look at the others."""
    amounts, bins, filled = search.amounts, search.bins, search.filled
    if len(keys) > 2 * size:
        _add_amounts(keys, low, shift, size, amounts, bins, search.lanes)
        for word in range((size + 63) // 64):
            marks = np.uint64(0)
            for bit in range(min(size - 64 * word, 64)):
                marks |= np.uint64(bins[64 * word + bit] != 0) << np.uint64(bit)
            filled[word] = marks
    else:
        for i in range(len(keys)):
            at = np.uint64(keys[i] - low >> shift)
            bins[at] += amounts[i]
            filled[at >> np.uint64(6)] |= np.uint64(1) << (at & np.uint64(63))


@inline_kernel
def _best_bin(bins: Array, filled: Array, bits: int, width: int, groups: LevelTallies) -> tuple[float, int]:
    """Return the purity of the best cut and the last bin below it, and empty the bins."""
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
                found = split_purity(left, total, width, np.bool_(False))
            else:
                share = np.float64(below & mask)
                excess = np.float64(below >> bits) * weight - amount * share
                found = excess * excess / (share * (weight - share))
            # After the last bin `found` is 0 / 0, which is not greater than anything.
            best_at = at if found > best else best_at
            best = found if found > best else best
    return best if width > 2 else (best + amount * amount) / weight, as_int(best_at)


@inline_kernel
def _tally_levels(
    keys: Array, size: int, search: ForestSplitBuffers, bits: int, width: int, groups: LevelTallies
) -> int:
    """Completes the tallies of the levels that have rows, which are below `size`, and counts them."""
    amounts, bins, present, count = search.amounts, search.bins, groups.present, np.uint64(0)
    if size <= BINS and len(keys) > 2 * size:
        _add_amounts(keys, as_int(0), as_int(0), size, amounts, bins, search.lanes)
        for level in range(size):
            present[count] = level
            count += np.uint64(bins[level] != 0)
    else:
        for i in range(len(keys)):
            present[count] = keys[i]
            count += np.uint64(bins[keys[i]] == 0)
            bins[keys[i]] += amounts[i]
    for i in range(as_int(count)):
        level = present[i]
        groups.tallies[level, 0] = bins[level] & (1 << bits) - 1
        if width == 2:
            groups.tallies[level, 1] = bins[level] >> bits
        bins[level] = 0
    return as_int(count)


@inline_kernel
def _keep_subset(groups: LevelTallies, count: int, search: ForestSplitBuffers) -> None:
    """Record the chosen levels. The lighter side passes the test, so unseen levels join the heavier."""
    weight = 0.0
    for i in range(count):
        weight += groups.chosen[groups.present[i]] * groups.tallies[groups.present[i], 0]
    mask = 0
    for i in range(count):
        level = groups.present[i]
        search.sides[level] = passes = groups.chosen[level] ^ (2 * weight > groups.total[0])
        mask |= as_int(passes) << (level & 63)
    search.mask[0] = mask


@inline_kernel
def best_split(
    inputs: ForestInputs,
    bag: Array,
    bits: int,
    width: int,
    tolerance: float,
    search: ForestSplitBuffers,
    groups: LevelTallies,
) -> tuple[int, float, int, int]:
    """Return the best variable (or -1), its gain, its first code above the cut, and its row in `keys`.

    A factor competes with its gain less `tolerance` for each level after the second.
    """
    amounts, bins, levels = search.amounts, search.bins, inputs.levels
    best, merit, winner, cut, trial = 0.0, -np.inf, -1, 0, 0
    for drawn in range(inputs.mtry):
        variable, keys = search.variables[drawn], search.keys[trial][: len(bag)]
        if len(bag) * DENSE > len(inputs.targets):
            low, high = _gather(inputs.by_variable[variable], bag, keys)
        else:
            low, high = _gather(inputs.by_row[:, variable], bag, keys)
        if low == high:
            continue
        shift, low = as_int(0), 0 if levels[variable] else low
        if not levels[variable]:
            shift = 64 - leading_zeros((high - low) // BINS)
        if width > 2:
            _tally_classes(keys, low, shift, amounts, search.slots, groups.tallies)
        if levels[variable]:
            count = _tally_levels(keys, high + 1, search, bits, width, groups)
            tried = as_int(EXHAUSTIVE_LEVELS)
            found = best_subset(groups, count, width, 1.0, np.bool_(False), 0.0, tried, width == 2)
            if found - tolerance * (count - 2) > merit:
                best, merit, winner, trial = found, found - tolerance * (count - 2), variable, 1 - trial
                _keep_subset(groups, count, search)
            for i in range(count):
                for k in range(1, width):
                    groups.tallies[groups.present[i], k] = 0.0
        else:
            _fill_bins(keys, low, shift, (high - low >> shift) + 1, search)
            found, last = _best_bin(bins, search.filled, bits, width, groups)
            if found > merit:
                best, merit, winner, trial, cut = found, found, variable, 1 - trial, low + (last + 1 << shift)
    return winner, best - purity(groups.total, width, np.bool_(False)), cut, 1 - trial
