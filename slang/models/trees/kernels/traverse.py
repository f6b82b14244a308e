"""These kernels send rows down packed trees. `slang.models.trees.layouts.packed` describes the nodes."""

import numpy as np

from slang.data.table import Array
from slang.models.trees.kernels import as_int, inline_kernel, private_kernel, public_kernel
from slang.models.trees.layouts.packed import (
    ABOVE,
    IN_LIST,
    IN_MASK,
    LEAF,
    LINK,
    LOW_HALF,
    MASK_LEVELS,
    TEST,
    Stretch,
)

# Fewer rows than this are not worth a loop of their own.
MIN_GROUP = 8


@inline_kernel
def _listed(value: float, levels: Array, low: int, high: int) -> bool:
    while low < high:
        middle = (low + high) >> 1
        if levels[middle] == value:
            return True
        if levels[middle] < value:
            low = middle + 1
        else:
            high = middle
    return False


@inline_kernel
def _in_mask(value: float, mask: int) -> int:
    return mask >> (as_int(value if abs(value) < MASK_LEVELS else MASK_LEVELS) & 63) & 1


@inline_kernel
def _above(x: Stretch, variable: int, row: int, cut: float) -> int:
    """Compare in single precision, which reads half the memory. Rounding keeps any order but a tie."""
    value, near = x.rounded[variable, row], np.float32(cut)
    if value == near:
        return as_int(x.exact[variable, x.begin + row] > cut)
    return as_int(value > near)


@private_kernel
def _partition_groups(x: Stretch, words: Array, numbers: Array, count: int, buffers: Array) -> None:
    """Split the rows node by node, moving them between `buffers[0]` and `buffers[1]`, while they are many.

    Leaves them in `buffers[2]`, and the nodes that they have reached in `buffers[3]`.
    """
    rows_at, nodes_at, waiting = buffers[2], buffers[3], buffers[4]
    node = depth = copy = start = 0
    while count:
        test, link, number = words[2 * node + TEST], words[2 * node + LINK], numbers[2 * node + TEST]
        rows, parted = buffers[copy][start : start + count], buffers[1 - copy][start : start + count]
        if count < MIN_GROUP or link & 3 == LEAF or link & 3 == IN_LIST:
            for i in range(count):
                rows_at[np.uint64(start + i)], nodes_at[np.uint64(start + i)] = rows[i], node
            if not depth:
                return
            depth -= 3
            node, copy, start, count = (
                as_int(waiting[depth]),
                as_int(waiting[depth + 1]),
                start + count,
                as_int(waiting[depth + 2]),
            )
            continue
        variable, front = np.uint32(link) >> np.uint32(2), 0
        for i in range(count):
            row = rows[i]
            parted[np.uint64(front)] = parted[np.uint64(count - 1 - i + front)] = row
            front += 1 - (
                _above(x, variable, row, number)
                if link & 3 == ABOVE
                else _in_mask(x.rounded[variable, row], test)
            )
        node, copy = link >> 32, 1 - copy
        waiting[depth], waiting[depth + 1], waiting[depth + 2] = node + 1, copy, count - front
        depth += 3 * (0 < front < count)
        node, count = node + (front == 0), front or count


@private_kernel
def _step(x: Stretch, words: Array, numbers: Array, levels: Array, count: int, buffers: Array) -> int:
    """Move each row down one node, and count those that moved. Rows already at a leaf go behind them."""
    rows_at, nodes_at, going = buffers[2], buffers[3], np.uint64(0)
    for i in range(count):
        row, node = rows_at[i], nodes_at[i]
        word = np.uint64(2) * node
        test, link = words[word], words[word + np.uint64(LINK)]
        variable = np.uint32(link) >> np.uint32(2)
        passes = _above(x, variable, row, numbers[word])
        passes ^= (passes ^ _in_mask(x.rounded[variable, row], test)) & as_int(link & 3 == IN_MASK)
        if link & 3 == IN_LIST:
            passes = as_int(_listed(x.exact[variable, x.begin + row], levels, test >> 32, test & LOW_HALF))
        onward = as_int(link & 3 != LEAF)
        rows_at[i], nodes_at[i] = rows_at[going], nodes_at[going]
        rows_at[going], nodes_at[going] = row, node + ((link >> 32) + passes - node & -onward)
        going += np.uint64(onward)
    return as_int(going)


@public_kernel
def add_leaves(
    x: Stretch,
    words: Array,
    numbers: Array,
    levels: Array,
    starts: Array,
    skipped: Array,
    buffers: Array,
    totals: Array,
) -> None:
    """Adds to `totals` the leaves of the rows in `x`.

    Many rows take each step together, with no branch on the data. Following one row at a time would have
    the processor wait or guess at every node.
    """
    for tree in range(len(starts) - 1):
        count = as_int(0)
        for i in range(len(totals)):
            row = x.begin + i
            buffers[0, count] = i
            count += not len(skipped) or not skipped[tree, row >> 3] >> (row & 7) & 1
        own, own_numbers = words[2 * starts[tree, 0] :], numbers[2 * starts[tree, 0] :]
        _partition_groups(x, own, own_numbers, count, buffers)
        going = count
        while going:
            going = _step(x, own, own_numbers, levels[starts[tree, 1] :], going, buffers)
        for i in range(count):
            word = np.uint64(2) * buffers[3, i]
            totals[buffers[2, i], np.uint64(own[word + np.uint64(LINK)] >> 32)] += own_numbers[word]
