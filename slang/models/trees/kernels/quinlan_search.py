"""These kernels choose a C4.5 split: the best gain ratio among those with at least average gain."""

import math

import numpy as np

from slang.core.kernel import as_int
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel
from slang.models.trees.layouts.quinlan import SMALL, C45Inputs, C45SplitBuffers

GAIN, RATIO, CUT = range(3)


@inline_kernel
def _bits(weight: float, entropies: Array) -> float:
    whole = np.uint32(weight)
    if whole == weight:
        return entropies[whole]
    return weight * math.log2(weight) if weight >= SMALL else 0.0


@inline_kernel
def _sort(keys: Array, count: int, low: int, high: int, buckets: Array) -> int:
    """Sorts the first row of `keys` by their upper halves, and tells in which row they end up."""
    if count < 48:
        for i in range(1, count):
            key, j = keys[0, i], i
            while j and keys[0, j - 1] > key:
                keys[0, j] = keys[0, j - 1]
                j -= 1
            keys[0, j] = key
        return 0
    source = shift = 0
    while high - low >> shift:
        for digit in range(257):
            buckets[digit] = 0
        for i in range(count):
            buckets[((keys[source, i] >> 32) - low >> shift & 255) + 1] += 1
        for digit in range(256):
            buckets[digit + 1] += buckets[digit]
        for i in range(count):
            digit = (keys[source, i] >> 32) - low >> shift & 255
            keys[1 - source, buckets[digit]] = keys[source, i]
            buckets[digit] += 1
        source, shift = 1 - source, shift + 8
    return source


@private_kernel
def _try_number(
    inputs: C45Inputs, search: C45SplitBuffers, variable: int, rows: Array, weights: Array, total: float
) -> bool:
    """Find a number's best cut. Its gain is reduced for the number of cuts tried (Quinlan, 1996)."""
    values = inputs.values[inputs.offsets[variable] : inputs.offsets[variable + 1]]
    left, right, terms, entropies = search.sides[0], search.sides[1], search.sides[2], inputs.entropies
    for k in range(len(left)):
        left[k] = right[k] = 0.0
    count, low, high, known = as_int(0), len(values), as_int(0), 0.0
    for i in range(len(rows)):
        code = as_int(inputs.codes[variable, rows[i]])
        if code < len(values):
            search.keys[0, count] = code << 32 | i
            low, high = code if code < low else low, code if code > high else high
            right[inputs.y[rows[i]]] += weights[i]
            known += weights[i]
            count += 1
    least = 0.1 * known / len(left)
    least = inputs.minobj if least < inputs.minobj + SMALL else 25.0 if least > 25 else least
    if low >= high or count < 2 * least - SMALL:
        return False
    keys = search.keys[_sort(search.keys, count, low, high, search.buckets)]

    inside = 0.0
    for k in range(len(left)):
        terms[k] = _bits(right[k], entropies)
        inside += terms[k]
    before, gap = _bits(known, entropies) - inside, 10 * inputs.slack[variable]
    best, position, below, best_below, cuts = 0.0, 0, 0.0, 0.0, 0
    for i in range(count - 1):
        case = np.uint32(keys[i])
        k = inputs.y[rows[case]]
        left[k], right[k], below = left[k] + weights[case], right[k] - weights[case], below + weights[case]
        term = _bits(left[k], entropies) + _bits(abs(right[k]), entropies)
        inside, terms[k] = inside + (term - terms[k]), term
        apart = values[keys[i] >> 32] + gap < values[keys[i + 1] >> 32]
        if apart and below > least - SMALL and known - below > least - SMALL:
            cuts += 1
            after = _bits(below, entropies) + _bits(known - below, entropies) - inside
            gain = (before - after) / total
            if gain > best + SMALL:
                best, position, best_below = gain, i, below
    if not cuts or best - math.log2(cuts) / total < SMALL:
        return False

    # The cut is the greatest training value that is not above the midpoint.
    low, high = keys[position] >> 32, keys[position + 1] >> 32
    midpoint = values[low] / 2 + values[high] / 2
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if values[middle] - midpoint < inputs.slack[variable] else (low, middle)
    parts = _bits(best_below, entropies) + _bits(known - best_below, entropies)
    _record(
        search.found[variable], best - math.log2(cuts) / total, parts, known, total, values[low], entropies
    )
    return True


@inline_kernel
def _record(
    found: Array, gain: float, parts: float, known: float, total: float, cut: float, entropies: Array
) -> None:
    """Record a split's gain, ratio and cut. Missing values count as one more branch in its information."""
    information = _bits(total, entropies) - parts - _bits(abs(total - known), entropies)
    found[GAIN], found[RATIO], found[CUT] = (
        gain,
        gain * total / information if information >= SMALL else 0,
        cut,
    )


@private_kernel
def _try_factor(
    inputs: C45Inputs, search: C45SplitBuffers, variable: int, rows: Array, weights: Array, total: float
) -> bool:
    tallies, classes, present, entropies = search.tallies, search.sides[0], search.keys[0], inputs.entropies
    count = 0
    for i in range(len(rows)):
        level = inputs.codes[variable, rows[i]]
        if level < inputs.levels[variable]:
            present[count] = level
            count += tallies[level, 0] == 0
            tallies[level, 0] += weights[i]
            tallies[level, 1 + inputs.y[rows[i]]] += weights[i]
    for k in range(len(classes)):
        classes[k] = 0.0
    known, parts, inside, large = 0.0, 0.0, 0.0, 0
    for i in range(count):
        tally = tallies[present[i]]
        known, parts = known + tally[0], parts + _bits(tally[0], entropies)
        large += tally[0] > inputs.minobj - SMALL
        tally[0] = 0.0
        for k in range(len(classes)):
            inside += _bits(tally[1 + k], entropies)
            classes[k] += tally[1 + k]
            tally[1 + k] = 0.0
    gain = _bits(known, entropies) - parts + inside
    for k in range(len(classes)):
        gain -= _bits(classes[k], entropies)
    _record(
        search.found[variable], gain / total if gain >= SMALL else 0.0, parts, known, total, np.nan, entropies
    )
    return large >= 2


@inline_kernel
def choose(inputs: C45Inputs, search: C45SplitBuffers, rows: Array, weights: Array, total: float) -> int:
    """Return the variable to split on, or -1. Its cut is left in `search.found`."""
    found, gains, counted = search.found, 0.0, 0
    for variable in range(len(found)):
        if inputs.levels[variable]:
            usable = _try_factor(inputs, search, variable, rows, weights, total)
        else:
            usable = _try_number(inputs, search, variable, rows, weights, total)
        if not usable:
            found[variable, RATIO] = 0.0
        elif inputs.typical[variable]:
            gains, counted = gains + found[variable, GAIN], counted + 1
    best, winner = 0.0, -1
    for variable in range(len(found) if counted else 0):
        if found[variable, RATIO] > best + SMALL and found[variable, GAIN] >= gains / counted - 1e-3:
            best, winner = found[variable, RATIO], variable
    return winner
