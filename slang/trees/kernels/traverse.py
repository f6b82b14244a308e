"""Sends rows down packed trees. `slang.trees.packed` describes the arrays."""

import numpy as np

from slang.data.table import Array
from slang.trees.kernels import entry, inner
from slang.trees.packed import IN_LIST, IN_MASK, LEAF, LINK, LOW_HALF, MASK_LEVELS, TEST

BLOCK = 512


@inner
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


@entry
def add_leaves(
    x: Array,
    begin: int,
    nodes: Array,
    numbers: Array,
    levels: Array,
    starts: Array,
    skipped: Array,
    room: Array,
    totals: Array,
) -> None:
    """Adds to `totals` the leaves of the rows from `begin` on.

    A block of rows takes each step together, with no branch on the data: the processor then works on many
    rows at once, where one row's path would have it wait or guess at every node.
    """
    active, reached = room[0], room[1]
    for tree in range(len(starts) - 1):
        own, own_numbers = nodes[starts[tree, 0] :], numbers[starts[tree, 0] :]
        own_levels = levels[starts[tree, 1] :]
        for block in range(0, len(totals), BLOCK):
            first, count = np.uint64(begin + block), np.uint64(0)
            for i in range(BLOCK if block + BLOCK < len(totals) else len(totals) - block):
                row = begin + block + i
                active[count], reached[i] = i, 0
                count += np.uint64(not len(skipped) or not skipped[tree, row >> 3] >> (row & 7) & 1)
            taken = np.int64(count)
            for i in range(taken):
                room[2, i] = active[i]
            while count:
                going, count = np.int64(count), np.uint64(0)
                for i in range(going):
                    lane = active[i]
                    node = reached[lane]
                    test, link = own[node, TEST], own[node, LINK]
                    kind, value = link & 3, x[np.uint32(link) >> np.uint32(2), first + lane]
                    level = np.int64(value if value < MASK_LEVELS else MASK_LEVELS) & 63
                    passes = np.int64(value > own_numbers[node, TEST])
                    passes ^= (passes ^ test >> level) & np.int64(kind == IN_MASK)
                    if kind == IN_LIST:
                        passes = np.int64(_listed(value, own_levels, test >> 32, test & LOW_HALF))
                    onward = np.int64(kind != LEAF)
                    reached[lane] = node + ((link >> 32) + passes - node & -onward)
                    active[count] = lane
                    count += np.uint64(onward)
            for i in range(taken):
                lane = room[2, i]
                node = reached[lane]
                totals[np.uint64(block) + lane, np.uint64(own[node, LINK] >> 32)] += own_numbers[node, TEST]
