"""These kernels send rows down packed trees. `slang.models.trees.layouts.packed` describes the nodes."""

import numpy as np

from slang.core.kernel import as_int
from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, private_kernel, public_kernel
from slang.models.trees.layouts.packed import (
    ABOVE,
    DENSE,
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
MIN_GROUP = 4
# Rows of smaller groups wait until they are this many, and no longer, so that they are still in the cache.
STEP_ROWS = 128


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
def _above(x: Stretch, value: np.float32, variable: int, row: int, cut: float) -> int:
    """Compare in single precision, which reads half the memory. Rounding keeps any order but a tie."""
    if value == np.float32(cut):
        return as_int(x.exact[variable, x.begin + row] > cut)
    return as_int(value > np.float32(cut))


@inline_kernel
def _partition(
    x: Stretch, values: Array, test: int, link: int, cut: float, rows: Array, parted: Array
) -> int:
    """Put the rows that fail a node's test first in `parted` and the others last, and count the first."""
    variable, front = np.uint32(link) >> np.uint32(2), 0
    for i in range(len(rows)):
        row = rows[i]
        parted[np.uint64(front)] = parted[np.uint64(len(rows) - 1 - i + front)] = row
        value = values[row]
        front += 1 - (_above(x, value, variable, row, cut) if link & 3 == ABOVE else _in_mask(value, test))
    return front


@inline_kernel
def _step(x: Stretch, words: Array, numbers: Array, levels: Array, count: int, buffers: Array) -> int:
    """Move each row down one node, and count those that moved. Rows already at a leaf go behind them."""
    rows_at, nodes_at, going = buffers[2], buffers[3], np.uint64(0)
    for i in range(count):
        row, node = rows_at[i], nodes_at[i]
        word = np.uint64(2) * node
        test, link = words[word], words[word + np.uint64(LINK)]
        variable = np.uint32(link) >> np.uint32(2)
        value = x.by_row[row, variable]
        passes = _above(x, value, variable, row, numbers[word])
        passes ^= (passes ^ _in_mask(value, test)) & as_int(link & 3 == IN_MASK)
        if link & 3 == IN_LIST:
            passes = as_int(_listed(x.exact[variable, x.begin + row], levels, test >> 32, test & LOW_HALF))
        onward = as_int(link & 3 != LEAF)
        rows_at[i], nodes_at[i] = rows_at[going], nodes_at[going]
        rows_at[going], nodes_at[going] = row, node + ((link >> 32) + passes - node & -onward)
        going += np.uint64(onward)
    return as_int(going)


@private_kernel
def _walk(
    x: Stretch, words: Array, numbers: Array, levels: Array, count: int, buffers: Array, totals: Array
) -> None:
    """Take the rows in `buffers[2]` from their nodes in `buffers[3]` to their leaves, and add those."""
    going = count
    while going:
        going = _step(x, words, numbers, levels, going, buffers)
    for i in range(count):
        word = np.uint64(2) * buffers[3, i]
        totals[buffers[2, i], np.uint64(words[word + np.uint64(LINK)] >> 32)] += numbers[word]


@inline_kernel
def _wait(waiting: Array, depth: int, node: int, copy: int, start: int, count: int) -> int:
    """Put a node's rows on the stack, if it has any, and return the stack's new depth."""
    waiting[depth], waiting[depth + 1], waiting[depth + 2], waiting[depth + 3] = node, copy, start, count
    return depth + 4 if count else depth


@private_kernel
def _add_tree(
    x: Stretch, words: Array, numbers: Array, levels: Array, count: int, buffers: Array, totals: Array
) -> None:
    """Split the rows node by node, moving them between `buffers[0]` and `buffers[1]`, while they are many.

    A node's second child goes first, as it did when the tree grew, so the nodes are read in memory's order.
    """
    waiting, walking = buffers[4], as_int(0)
    depth = _wait(waiting, as_int(0), as_int(0), as_int(0), as_int(0), count)
    while depth:
        depth -= 4
        node, copy = as_int(waiting[depth]), as_int(waiting[depth + 1])
        start, count = as_int(waiting[depth + 2]), as_int(waiting[depth + 3])
        test, link, number = words[2 * node + TEST], words[2 * node + LINK], numbers[2 * node + TEST]
        rows, parted = buffers[copy][start : start + count], buffers[1 - copy][start : start + count]
        if link & 3 == LEAF:
            for i in range(count):
                totals[rows[i], np.uint64(link >> 32)] += number
        elif count < MIN_GROUP or link & 3 == IN_LIST:
            for i in range(count):
                buffers[2, np.uint64(walking + i)], buffers[3, np.uint64(walking + i)] = rows[i], node
            walking += count
            if walking >= STEP_ROWS:
                _walk(x, words, numbers, levels, walking, buffers, totals)
                walking = 0
        else:
            variable = np.uint32(link) >> np.uint32(2)
            if count * DENSE > len(totals):
                front = _partition(x, x.by_variable[variable], test, link, number, rows, parted)
            else:
                front = _partition(x, x.by_row[:, variable], test, link, number, rows, parted)
            depth = _wait(waiting, depth, link >> 32, 1 - copy, start, front)
            depth = _wait(waiting, depth, (link >> 32) + 1, 1 - copy, start + front, count - front)
    _walk(x, words, numbers, levels, walking, buffers, totals)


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
        first, own_levels = 2 * starts[tree, 0], levels[starts[tree, 1] :]
        _add_tree(x, words[first:], numbers[first:], own_levels, count, buffers, totals)
