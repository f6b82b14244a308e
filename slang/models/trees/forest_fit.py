"""Grows the trees of a random forest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.trees.packed import MASK_LEVELS, PackedTrees
from slang.models.trees.ranks import distinct_rows, rank_coded

# A node tries at most so many cuts of a number, evenly spaced among the ranks that it spans.
BINS = 256
# The rows, over all its trees, that make a batch worth handing to a thread.
BATCH_ROWS = 50_000


class Sample(NamedTuple):
    """The distinct training rows. Variables are in the order of their names."""

    codes: Array  # a row for each distinct row, so that a small node's codes share their cache lines
    targets: Array  # numbers, or classes by their first appearance
    sets: Array  # each training row's distinct row
    originals: Array  # the first row that each is a copy of; empty if there are no copies
    columns: Array  # each variable's position in the frame
    levels: Array  # each variable's number of levels; 0 if it is cut like a number
    values: Array  # what the codes stand for, from each variable's entry in `offsets`
    offsets: Array
    classes: Array  # the position in the data of each class of `targets`; empty for numbers
    mtry: int
    nodesize: int


class Room(NamedTuple):
    """What one thread needs to grow trees."""

    nodes: Array
    numbers: Array  # `nodes` as doubles
    levels: Array
    draws: Array  # how often each training row is in the bag
    weights: Array  # the same for each distinct row
    sizes: Array  # what each distinct row counts towards `nodesize`
    bag: Array  # twice `row << 32 | weight`: a node's rows move from one copy to the other as it splits
    targets: Array  # of the rows in `bag`
    waiting: Array


class Search(NamedTuple):
    """What one thread needs to find a node's split."""

    amounts: Array
    slots: Array
    classes: Array  # each class's slot, and each slot's class
    variables: Array  # those drawn for the node come first
    keys: Array  # the node's codes of the variable on trial and of the best so far
    bins: Array
    filled: Array
    sides: Array  # of the levels in the best subset so far


def _sample(data: Data, mtry: int, nodesize: int) -> Sample:
    """Neither the order of the columns nor the names of the classes reach the trees."""
    variables = data.x.variables
    columns = sorted(range(len(variables)), key=lambda column: variables[column].name)
    codes, values = rank_coded(data.x, columns)
    sizes = [len(each) + 1 for each in values]
    labels, first, label_of_row = np.unique(data.y, return_index=True, return_inverse=True)
    classes = labels[np.argsort(first)] if data.classes else labels[:0]
    if data.classes:
        label_of_row = np.argsort(np.argsort(first))[label_of_row]
    targets = label_of_row if data.classes else data.y
    sets = np.arange(len(data))
    if max(*sizes, len(labels)) < len(data) / 2:
        examples, sets = distinct_rows([*codes, label_of_row], [*sizes, len(labels)])
        codes, targets = codes[:, examples], targets[examples]
    return Sample(
        _transposed(codes),
        targets.astype(float),
        sets.astype(np.uint32),
        _originals(data),
        np.array(columns),
        np.array([0 if variables[column].ordered else len(variables[column].levels) for column in columns]),
        np.concatenate(values),
        np.cumsum([0, *map(len, values)]),
        classes.astype(np.int64),
        mtry,
        nodesize,
    )


def _originals(data: Data) -> Array:
    if data.unit != "copy" or data.units is None:
        return np.empty(0, np.intp)
    _, firsts, sets = np.unique(data.units, return_index=True, return_inverse=True)
    return firsts[sets]


def _transposed(codes: Array) -> Array:
    """In pieces that fit the cache, which is several times as fast."""
    by_row = np.empty(codes.shape[::-1], codes.dtype)
    for start in range(0, len(by_row), 1024):
        by_row[start : start + 1024] = codes[:, start : start + 1024].T
    return by_row


def _room(sample: Sample, trees: int) -> Room:
    rows = len(sample.targets)
    nodes = np.empty((2 * rows * trees, 2), np.int64)
    # Only a split's lighter side lists its levels, and no row is on that side more than log2(n) times.
    listed = rows * len(sample.sets).bit_length() * trees if sample.levels.max() > MASK_LEVELS else 0
    return Room(
        nodes,
        nodes.view(np.float64),
        np.empty(listed, np.int32),
        np.empty(len(sample.sets), np.uint32),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.empty((2, rows + 1), np.int64),
        np.empty((2, rows + 1)),
        np.empty((rows + 1, 4), np.int64),
    )


def _search(sample: Sample) -> Search:
    rows, bins = len(sample.targets), max(BINS, sample.levels.max())
    return Search(
        np.empty(rows, np.int64),
        np.empty(rows, np.uint32),
        np.zeros((2, len(sample.classes) + 1), np.int64),
        np.empty(len(sample.columns), np.int64),
        np.empty((2, rows), np.uint32),
        np.zeros(bins, np.int64),
        np.zeros(BINS // 64, np.uint64),
        np.zeros(bins, np.uint8),
    )


def _check_size(trees: int, bytes_each: float) -> None:
    """Only a grown tree tells how large the others will be."""
    if trees * bytes_each > limits.MATRIX_BYTES:
        raise SlangError(
            f"A forest of {trees:,} trees on these rows would take {trees * bytes_each / 2**30:,.1f} GB; "
            f"the limit is {limits.MATRIX_BYTES / 2**30:.0f} GB.",
            "Lower `ntree`, or raise `nodesize` for smaller trees.",
        )


def grow_forest(data: Data, seeds: Array, mtry: int, nodesize: int) -> tuple[PackedTrees, Array]:
    """A tree for each seed, and each tree's decrease in impurity by variable."""
    from slang.models.trees.kernels.forest_growth import grow_trees
    from slang.models.trees.kernels.splits import Groups

    sample = _sample(data, mtry, nodesize)
    batch = min(max(BATCH_ROWS // len(data), 1), 100)
    decreases = np.zeros((len(seeds), len(sample.columns)))
    idle: list[tuple[Room, Search, Groups]] = []

    def grow(first: int) -> PackedTrees:
        try:
            room, search, groups = idle.pop()
        except IndexError:
            room, search = _room(sample, batch), _search(sample)
            groups = Groups.empty(len(search.bins), 1 + (len(data.classes) or 1))
        own = seeds[first : first + batch].copy()
        starts = np.zeros((len(own) + 1, 2), np.int64)
        grow_trees(sample, room, search, groups, own, starts, decreases[first:])
        nodes, levels = room.nodes[: starts[-1, 0]].copy(), room.levels[: starts[-1, 1]].copy()
        _check_size(len(seeds), nodes.nbytes / len(own))
        idle.append((room, search, groups))
        return PackedTrees(nodes, levels, starts, len(data.classes) or 1)

    parts = parallel_map(grow, range(0, len(seeds), batch))
    idle.clear()
    return PackedTrees.concat(parts), decreases


def bags(seeds: Array, data: Data) -> Array:
    """For each tree, a bit for each training row that it was grown on."""
    from slang.models.trees.kernels.forest_growth import draw_bag

    rows, originals = len(data), _originals(data)
    draws = np.empty(rows, np.uint32)
    bits = np.empty((len(seeds), (rows + 7) // 8), np.uint8)
    for tree, seed in enumerate(seeds):
        draw_bag(seed, draws, originals)
        bits[tree] = np.packbits(draws > 0, bitorder="little")
    return bits
