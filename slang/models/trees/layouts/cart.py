"""This module defines the arrays and column numbers that the `rpart` kernels work on."""

from typing import NamedTuple

from slang.data.table import Array

FIRST, LAST = 0, 1  # columns of both `nodes` and `rules`, which `CartTree` describes
LEFT, FALLBACK = 2, 3  # columns of `nodes`
VARIABLE, BELOW = 2, 3  # columns of `rules`
NOWHERE = 2  # a side that is neither left (0) nor right (1)

# What a node's LEFT child is while it has none.
UNTRIED, UNSPLITTABLE = 0, -1


class CartInputs(NamedTuple):
    """`CartInputs` holds the training rows and the settings of an `rpart` tree."""

    x: Array
    y: Array
    weights: Array
    factors: Array
    ordered: Array  # factors that are cut like numbers
    levels: int  # of all factors together
    minsplit: int
    minbucket: int
    maxdepth: int
    maxsurrogate: int
    entropy: bool
    tried: int  # the most levels of which all subsets are tried
    gaps: bool  # whether the tree may meet missing values
    costs: Array  # of taking a row's class for a column's; empty if every mistake costs 1


class GrowingCart(NamedTuple):
    """`GrowingCart` holds the arrays of a `CartTree` while it grows, with spare space at their ends.

    `used` counts the nodes, rules and levels so far. `order` lists the rows sorted by each variable, with
    missing values last. A node owns one stretch of every list.
    """

    nodes: Array
    facts: Array
    tallies: Array
    rules: Array
    cuts: Array
    worth: Array
    levels: Array
    used: Array
    order: Array
    sides: Array
    spare: Array
