"""This module stores many binary trees in a form that is quick to traverse."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slang.core.parallel import available_cores, checkpoint, parallel_map
from slang.core.tags import stored
from slang.data.table import Array
from slang.models.trees.arrays import (
    by_variable,
    frozen,
    require,
    require_array,
    require_spans,
    require_variables,
    transposed,
)
from slang.models.trees.layouts.packed import IN_LIST, LEAF, LOW_HALF, Stretch

# How many pairs of a row and a tree are worth a call to the kernel: some hundredths of a second.
VISITS = 2**20
FEWEST_ROWS, MOST_ROWS = 512, 55_000


@stored("rf.trees")
@dataclass(frozen=True, eq=False)
class PackedTrees:
    """`PackedTrees` holds binary trees whose leaves are added up to make a prediction.

    `starts` tells where each tree's nodes and levels begin, and where those of the last tree end. Positions
    within a tree count from its own start, and children come after their parent.
    """

    nodes: Array
    levels: Array
    starts: Array
    outputs: int

    @staticmethod
    def concat(parts: Sequence[PackedTrees]) -> PackedTrees:
        sizes = np.concatenate([parts[0].starts[:1], *(np.diff(part.starts, axis=0) for part in parts)])
        nodes, levels = np.concatenate([p.nodes for p in parts]), np.concatenate([p.levels for p in parts])
        return PackedTrees(nodes, levels, np.cumsum(sizes, axis=0), parts[0].outputs)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def first(self, count: int) -> PackedTrees:
        nodes, levels = self.starts[count]
        return PackedTrees(self.nodes[:nodes], self.levels[:levels], self.starts[: count + 1], self.outputs)

    def sums(self, values: Array, counts: Sequence[int] = (), skipped: Array | None = None) -> list[Array]:
        """Return each row's total for each output, after each of the `counts` of trees (by default, all).

        `skipped` has a row of bits for each tree, lowest first, which marks the rows that it leaves out.
        """
        from slang.models.trees.kernels.traverse import add_leaves

        x, rows, counts = by_variable(values), len(values), counts or [len(self)]
        nodes, levels, starts = frozen(self.nodes.ravel()), frozen(self.levels), frozen(self.starts)
        numbers = nodes.view(np.float64)
        bits = np.empty((0, 0), np.uint8) if skipped is None else skipped
        totals = {count: np.zeros((rows, self.outputs)) for count in sorted(counts)}
        # Rows are quickest in large groups that still fit the cache. The grouping changes no row's total.
        pieces = available_cores() * math.ceil(max(rows, 1) / MOST_ROWS / available_cores())
        stride = max(math.ceil(rows / pieces), FEWEST_ROWS)

        def add(begin: int) -> None:
            end, done = min(begin + stride, rows), 0
            running = np.zeros((end - begin, self.outputs))
            with np.errstate(over="ignore"):
                rounded = x[:, begin:end].astype(np.float32, order="C")
            stretch = Stretch(x, begin, rounded, transposed(rounded))
            buffers = np.empty((5, 4 * (end - begin + 1)), np.uint32)
            for count, total in totals.items():
                while done < count:
                    checkpoint()
                    upto = min(done + VISITS // stride, count)
                    trees = starts[done : upto + 1]
                    add_leaves(stretch, nodes, numbers, levels, trees, bits[done:], buffers, running)
                    done = upto
                total[begin:end] = running

        parallel_map(add, range(0, rows, stride))
        return [totals[count] for count in counts]

    def validate(self, columns: int) -> None:
        require_array(self.nodes, np.int64, None, 2)
        require_array(self.levels, np.int32, None)
        require_array(self.starts, np.int64, None, 2)
        require(len(self) > 0 and not self.starts[0].any(), "no root")
        require(self.starts[-1] == (len(self.nodes), len(self.levels)), "arrays that end too soon or late")
        require_spans(self.starts[:-1, 0], self.starts[1:, 0], len(self.nodes))
        require_spans(self.starts[:-1, 1], self.starts[1:, 1], len(self.levels))
        sizes = np.diff(self.starts, axis=0)
        require(sizes[:, 0] > 0, "no root")
        for (start, _), (size, levels) in zip(self.starts.tolist(), sizes.tolist()):
            tests, links = self.nodes[start : start + size].T
            kinds, children = links & 3, links >> 32
            require_variables((links & LOW_HALF) >> 2, columns)
            sound_leaf = (children >= 0) & (children < self.outputs)
            sound_split = (children > np.arange(size)) & (children < size - 1)
            require(np.where(kinds == LEAF, sound_leaf, sound_split), "a misplaced child")
            lists = tests[kinds == IN_LIST]
            require_spans(lists >> 32, lists & LOW_HALF, levels)
