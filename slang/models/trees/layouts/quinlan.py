"""This module defines the arrays and constants that the C4.5 kernels work on."""

from typing import NamedTuple

from slang.data.table import Array

VARIABLE, CHILD, BRANCHES = range(3)
# Weights and gains closer than this are equal, as they are in Weka.
SMALL = 1e-6

# What `send_down` does at the nodes that the cases reach.
GROW, RECOUNT, TRY, SETTLE = range(4)
# What a kernel returns in place of a result when it needs longer arrays.
NO_ROOM_FOR_NODES, NO_ROOM_FOR_CASES = -1, -2


class C45Inputs(NamedTuple):
    """`C45Inputs` holds the training rows and the settings of a C4.5 tree."""

    x: Array
    y: Array
    codes: Array
    values: Array  # what the codes stand for, from each variable's entry in `offsets`
    offsets: Array
    levels: Array  # 0 for a number
    slack: Array
    typical: Array  # whether a variable's gain counts towards the average that a split must reach
    entropies: Array  # n log2 n of whole weights
    minobj: int


class GrowingC45(NamedTuple):
    """`GrowingC45` holds the arrays of a `ManyWayTree` while it grows, with spare space at their ends.

    `settled` counts the rows with no missing value, whose way down no other row can change. It is 0 until
    the tree is pruned.
    """

    nodes: Array
    cuts: Array
    counts: Array
    settled: Array
    waiting: Array
    used: Array


class Cases(NamedTuple):
    """`Cases` is a stack of weighted rows, of which each waiting node owns a stretch.

    `shares` and `ends` are working arrays for dividing a stretch among branches.
    """

    rows: Array
    weights: Array
    shares: Array
    ends: Array


class C45SplitBuffers(NamedTuple):
    """`C45SplitBuffers` holds the working arrays that the search for a node's split needs."""

    keys: Array
    buckets: Array
    tallies: Array
    sides: Array
    found: Array
