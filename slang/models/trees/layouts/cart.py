"""This module defines the arrays and column numbers that the `rpart` kernels work on."""

from typing import NamedTuple

from slang.data.table import Array

FIRST, LAST = 0, 1
LEFT, FALLBACK = 2, 3
VARIABLE, BELOW = 2, 3
NOWHERE = 2

# What a node's LEFT child is while it has none.
UNTRIED, UNSPLITTABLE = 0, -1


class CartInputs(NamedTuple):
    x: Array
    y: Array
    factors: Array
    ordered: Array  # factors that are cut like numbers
    levels: int  # of all factors together
    minsplit: int
    minbucket: int
    maxdepth: int
    maxsurrogate: int
    entropy: bool
    tried: int
    gaps: bool  # whether the tree may meet missing values


class GrowingCart(NamedTuple):
    """The arrays of a `CartTree`, with room to grow. `used` counts the nodes, rules and levels so far.

    `order` lists the rows by each variable, missing values last; a node owns one stretch of every list.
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
