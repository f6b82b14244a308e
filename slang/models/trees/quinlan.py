"""This module defines the fitted C4.5 tree, whose splits may have more than two branches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.models.trees.arrays import by_variable, frozen, require, require_array, require_variables
from slang.models.trees.layouts.quinlan import BRANCHES


@stored("c45.tree")
@dataclass(frozen=True, eq=False)
class ManyWayTree:
    """A `ManyWayTree` is a C4.5 tree stored as arrays, with its nodes in breadth-first order.

    nodes   for each, its VARIABLE, its first CHILD and its number of BRANCHES (0 for a leaf)
    cuts    the greatest value of a node's first branch; NaN where each level has a branch
    slack   for each variable, by how much a value may exceed a cut and still count as equal to it
    counts  the weight of each class in each node
    """

    nodes: Array
    cuts: Array
    slack: Array
    counts: Array

    @cached_property
    def sizes(self) -> Array:
        return self.counts.sum(axis=1)

    @cached_property
    def probabilities(self) -> Array:
        """Return each node's class shares. A leaf that no row reached takes those of its parent."""
        own = np.arange(len(self.nodes))
        parents = np.append(0, np.repeat(own, self.nodes[:, BRANCHES]))
        source = np.where(self.sizes > 0, own, parents)
        return self.counts[source] / self.sizes[source, None]

    def predict(self, values: Array) -> Array:
        from slang.models.trees.kernels.quinlan_flow import blend

        blended = np.zeros((len(values), self.counts.shape[1]))
        arrays = map(frozen, (self.nodes, self.cuts, self.slack, self.sizes, self.probabilities))
        waiting, shares = np.empty(len(self.nodes), np.int64), np.empty(len(self.nodes))
        blend(by_variable(values), *arrays, waiting, shares, blended)
        return blended

    def validate(self, columns: int) -> None:
        require_array(self.nodes, np.int64, None, 3)
        require_array(self.cuts, np.float64, len(self.nodes))
        require_array(self.slack, np.float64, columns)
        require_array(self.counts, np.float64, len(self.nodes), None)
        splits = np.flatnonzero(self.nodes[:, BRANCHES])
        variables, children, branches = self.nodes[splits].T
        require_variables(variables, columns)
        require((branches >= 2) & (branches < len(self.nodes)), "a split with too few or many branches")
        require(branches.sum() == len(self.nodes) - 1, "a misplaced child")
        require((children == 1 + np.cumsum(branches) - branches) & (children > splits), "a misplaced child")
        require(np.isfinite(self.counts) & (self.counts >= 0), "an impossible weight")
        require(self.sizes[np.append(0, splits)] > 0, "a split without rows")
