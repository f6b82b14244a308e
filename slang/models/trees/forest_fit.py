"""This module grows the trees of a random forest."""

from __future__ import annotations

import numpy as np

from slang.core import limits
from slang.core.errors import SlangError
from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.trees.arrays import transposed
from slang.models.trees.layouts.forest import BINS, LANES, ForestBuffers, ForestInputs, ForestSplitBuffers
from slang.models.trees.layouts.packed import MASK_LEVELS
from slang.models.trees.packed import PackedTrees
from slang.models.trees.ranks import distinct_rows, rank_coded

# A batch of trees is worth handing to a thread when its trees have this many rows in total.
BATCH_ROWS = 50_000
CODES = 2**16 - 1


def _inputs(data: Data, mtry: int, nodesize: int) -> ForestInputs:
    """Code the training rows so that neither the column order nor the class names affect the trees."""
    variables = data.x.variables
    columns = sorted(range(len(variables)), key=lambda column: variables[column].name)
    levels = np.array(
        [0 if variables[column].ordered else len(variables[column].levels) for column in columns]
    )
    ranks, distinct = rank_coded(data.x, columns)
    codes, values = _coarsened(ranks, distinct, levels)
    sizes = [len(each) + 1 for each in distinct]
    del ranks, distinct
    labels, first, label_of_row = np.unique(data.y, return_index=True, return_inverse=True)
    classes = labels[np.argsort(first)] if data.classes else labels[:0]
    if data.classes:
        label_of_row = np.argsort(np.argsort(first))[label_of_row]
    targets = label_of_row if data.classes else data.y
    sets = np.arange(len(data))
    if max(*sizes, len(labels)) < len(data) / 2:
        examples, sets = distinct_rows([*codes, label_of_row], [*sizes, len(labels)])
        codes, targets = codes[:, examples], targets[examples]
    return ForestInputs(
        np.ascontiguousarray(codes),
        transposed(codes),
        targets.astype(float),
        sets.astype(np.uint32),
        _originals(data),
        _chances(data),
        np.array(columns),
        levels,
        np.concatenate(values),
        np.cumsum([0, *map(len, values)]),
        classes.astype(np.int64),
        mtry,
        nodesize,
    )


def _coarsened(ranks: Array, values: list[Array], levels: Array) -> tuple[Array, list[Array]]:
    """Merge neighbouring ranks until they fit 16 bits, as large forests mostly wait for memory.

    Return the codes, and for each variable the least and the greatest value of each code.
    """
    codes = ranks.astype(np.uint16 if levels.max() < CODES else np.uint32)

    ends = []
    for at, distinct in enumerate(values):
        if levels[at] or len(distinct) < CODES:
            ends.append(distinct.repeat(2).reshape(-1, 2))
        else:
            step = len(distinct) // CODES + 1
            codes[at] = ranks[at] // np.uint32(step)
            lasts = np.minimum(np.arange(0, len(distinct), step) + step, len(distinct)) - 1
            ends.append(np.column_stack([distinct[::step], distinct[lasts]]))
    return codes, ends


def _originals(data: Data) -> Array:
    if data.unit != "copy" or data.units is None:
        return np.empty(0, np.intp)
    keys = data.units if data.weights is None else data.units + 1j * data.weights
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[sets]


def _chances(data: Data) -> Array:
    if data.weights is None:
        return np.empty(0)
    data.without_weightless()  # It refuses weights that are all 0.
    totals = np.cumsum(data.weights, dtype=float)
    return totals / totals[-1]


def _buffers(inputs: ForestInputs, trees: int) -> ForestBuffers:
    rows = len(inputs.targets)
    nodes = np.empty((2 * rows * trees, 2), np.int64)
    # Only a split's lighter side lists its levels, and no row is on that side more than log2(n) times.
    listed = rows * len(inputs.sets).bit_length() * trees if inputs.levels.max() > MASK_LEVELS else 0
    return ForestBuffers(
        nodes,
        nodes.view(np.float64),
        np.empty(listed, np.int32),
        np.empty(len(inputs.sets), np.uint32),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.empty((2, rows + 1), np.int64),
        np.empty((2, rows + 1)),
        np.empty((rows + 1, 4), np.int64),
    )


def _split_buffers(inputs: ForestInputs) -> ForestSplitBuffers:
    rows, bins = len(inputs.targets), max(BINS, inputs.levels.max())
    return ForestSplitBuffers(
        np.empty(rows, np.int64),
        np.empty(rows, np.uint32),
        np.zeros((2, len(inputs.classes) + 1), np.int64),
        np.empty(len(inputs.columns), np.int64),
        np.empty((2, rows), np.uint32),
        np.zeros(bins, np.int64),
        np.zeros(LANES * BINS, np.int64),
        np.zeros(BINS // 64, np.uint64),
        np.zeros(bins, np.uint8),
        np.zeros(1, np.int64),
    )


def _check_size(trees: int, bytes_each: float) -> None:
    """Refuse a forest that is too large. The size of a tree is known only once some have been grown."""
    if trees * bytes_each > limits.MATRIX_BYTES:
        raise SlangError(
            f"A forest of {trees:,} trees on these rows would take {trees * bytes_each / 2**30:,.1f} GB; "
            f"the limit is {limits.MATRIX_BYTES / 2**30:.0f} GB.",
            "Lower `ntree`, or raise `nodesize` for smaller trees.",
        )


def grow_forest(data: Data, seeds: Array, mtry: int, nodesize: int) -> tuple[PackedTrees, Array]:
    """Return a tree for each seed, and each tree's decrease in impurity by variable."""
    from slang.models.trees.kernels.forest_growth import grow_trees
    from slang.models.trees.kernels.splits import LevelTallies

    inputs = _inputs(data, mtry, nodesize)
    batch = min(max(BATCH_ROWS // len(data), 1), 100)
    decreases = np.zeros((len(seeds), len(inputs.columns)))
    idle: list[tuple[ForestBuffers, ForestSplitBuffers, LevelTallies]] = []

    def grow(first: int) -> PackedTrees:
        try:
            buffers, search, groups = idle.pop()
        except IndexError:
            buffers, search = _buffers(inputs, batch), _split_buffers(inputs)
            groups = LevelTallies.empty(len(search.bins), 1 + (len(data.classes) or 1))
        own = seeds[first : first + batch].copy()
        starts = np.zeros((len(own) + 1, 2), np.int64)
        grow_trees(inputs, buffers, search, groups, own, starts, decreases[first:])
        nodes, levels = buffers.nodes[: starts[-1, 0]].copy(), buffers.levels[: starts[-1, 1]].copy()
        _check_size(len(seeds), nodes.nbytes / len(own))
        idle.append((buffers, search, groups))
        return PackedTrees(nodes, levels, starts, len(data.classes) or 1)

    parts = parallel_map(grow, range(0, len(seeds), batch))
    idle.clear()
    return PackedTrees.concat(parts), decreases


def bags(seeds: Array, data: Data) -> Array:
    """Return a row of bits for each tree, which marks the training rows in its bootstrap sample."""
    from slang.models.trees.kernels.forest_growth import draw_bag

    rows, originals, chances = len(data), _originals(data), _chances(data)
    draws = np.empty(rows, np.uint32)
    bits = np.empty((len(seeds), (rows + 7) // 8), np.uint8)
    for tree, seed in enumerate(seeds):
        draw_bag(seed, draws, originals, chances)
        bits[tree] = np.packbits(draws > 0, bitorder="little")
    return bits
