"""These are the arrays that the kernels of symmetric trees work on."""

from __future__ import annotations

from typing import NamedTuple

from slang.data.table import Array


class Growth(NamedTuple):
    """`Growth` is the state of one fold's boosting. Its training rows come first, in a random order.

    `pairs` has a gradient and a curvature in each complex number, so that one addition sums both. Cuts are
    chosen on a `window` of the training rows, and the leaves' values come from all of them.
    """

    bins: Array
    counts: Array
    y: Array
    weights: Array
    classes: int
    rate: float
    penalty: float
    tries: int
    scores: Array
    gains: Array
    odds: Array
    totals: Array
    pairs: Array
    window: Array
    sums: Array
    leaf: Array


class Batch(NamedTuple):
    """A `Batch` has the random draws for some trees, and room for the trees themselves.

    A tree's window begins at `starts`, and each level chooses among its `offered` variables, at the cuts that
    its `draws` pick. They suit the sum of the scores times their `signs` (Iosipoi and Vakhrushev 2022).
    """

    starts: Array
    offered: Array
    draws: Array
    signs: Array
    variables: Array
    cuts: Array
    leaves: Array
