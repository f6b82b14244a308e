"""This module defines the fitted binary tree of `rpart`, which has surrogate splits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from slang.core.tags import stored
from slang.data.table import Array
from slang.models.trees.arrays import (
    by_variable,
    frozen,
    require,
    require_array,
    require_spans,
    require_variables,
)
from slang.models.trees.layouts.cart import BELOW, FALLBACK, FIRST, LAST, LEFT, NOWHERE, VARIABLE


@stored("rpart.tree")
@dataclass(frozen=True, eq=False)
class CartTree:
    """A `CartTree` is a binary tree stored as arrays. A side is 0 for left, 1 for right, or NOWHERE.

    nodes    for each, its rules FIRST:LAST (the split, then its surrogates), its LEFT child (0 for a leaf;
             the right one comes next) and the FALLBACK side for a row that no rule can place
    rules    for each, its levels FIRST:LAST, its VARIABLE, and the side of values BELOW its cut
    worth    each rule's contribution to its variable's importance
    levels   twice a level's position plus its side, ascending within a rule
    tallies  each node's weight, then that of each class or the mean of its numbers
    """

    nodes: Array
    rules: Array
    cuts: Array
    worth: Array
    levels: Array
    tallies: Array
    losses: Array

    def reached(self, values: Array) -> Array:
        """Return the node at which each row ends."""
        return reach(by_variable(values), self.nodes, self.rules, self.cuts, self.levels)

    def validate(self, columns: int) -> None:
        require_array(self.nodes, np.int64, None, 4)
        require_array(self.rules, np.int64, None, 4)
        require_array(self.levels, np.int64, None)
        require_array(self.cuts, np.float64, len(self.rules))
        require_array(self.worth, np.float64, len(self.rules))
        require_array(self.tallies, np.float64, len(self.nodes), None)
        require_array(self.losses, np.float64, len(self.nodes))
        require(len(self.nodes) and (self.tallies[:, :1] > 0).all(), "a node without rows")
        splits = np.flatnonzero(self.nodes[:, LEFT])
        children = self.nodes[splits, LEFT]
        require(len(self.nodes) == 2 * len(splits) + 1 and (children > splits).all(), "a misplaced child")
        require(np.sort(children) == np.arange(1, len(self.nodes), 2), "a misplaced child")
        require(self.nodes[splits, FIRST] < self.nodes[splits, LAST], "a split without a rule")
        require_spans(self.nodes[:, FIRST], self.nodes[:, LAST], len(self.rules))
        require_spans(self.rules[:, FIRST], self.rules[:, LAST], len(self.levels))
        require_variables(self.rules[:, VARIABLE], columns)
        sides = np.append(self.nodes[:, FALLBACK], self.rules[:, BELOW])
        require((sides >= 0) & (sides <= NOWHERE), "a side that is neither left nor right")


def reach(x: Array, *nodes_rules_cuts_levels: Array) -> Array:
    from slang.models.trees.kernels.rules import descend

    reached = np.empty(x.shape[1], np.int64)
    descend(x, *map(frozen, nodes_rules_cuts_levels), reached)
    return reached
