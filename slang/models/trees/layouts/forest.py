"""This module defines the arrays that the random forest kernels work on."""

from typing import NamedTuple

from slang.data.table import Array

# A node tries at most this many cuts of a number, evenly spaced among the ranks that it spans.
BINS = 256
LANES = 4


class ForestInputs(NamedTuple):
    """`ForestInputs` holds a forest's distinct training rows. Variables are in the order of their names."""

    by_variable: Array  # the ranks or levels of the distinct rows
    by_row: Array  # the same transposed, so that a small node's codes share their cache lines
    targets: Array  # numbers, or classes by their first appearance
    sets: Array  # each training row's distinct row
    originals: Array  # the first row that each is a copy of; empty if there are no copies
    chances: Array  # the running total of the rows' shares of the weight; empty if there are no weights
    columns: Array  # each variable's position in the frame
    levels: Array  # each variable's number of levels; 0 if it is cut like a number
    values: Array  # the least and greatest value of each code, from each variable's entry in `offsets`
    offsets: Array
    classes: Array  # the position in the data of each class of `targets`; empty for numbers
    mtry: int
    nodesize: int


class ForestBuffers(NamedTuple):
    """`ForestBuffers` holds the working arrays that one thread needs to grow trees."""

    nodes: Array
    numbers: Array  # `nodes` as doubles
    levels: Array
    draws: Array  # how often each training row is in the bag
    weights: Array  # the same for each distinct row
    sizes: Array  # what each distinct row counts towards `nodesize`
    bag: Array  # twice `row << 32 | weight`: a node's rows move from one copy to the other as it splits
    targets: Array  # of the rows in `bag`
    waiting: Array


class ForestSplitBuffers(NamedTuple):
    """`ForestSplitBuffers` holds the working arrays that one thread needs to find a node's split."""

    amounts: Array
    slots: Array
    classes: Array  # each class's slot, and each slot's class
    variables: Array  # those drawn for the node come first
    keys: Array  # the node's codes of the variable being tried and of the best so far
    bins: Array
    lanes: Array  # `LANES` partial sums for each bin
    filled: Array
    sides: Array  # of the levels in the best subset so far
    mask: Array  # the same as bits, in one entry
