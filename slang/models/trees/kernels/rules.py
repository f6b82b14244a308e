"""These kernels send rows down an `rpart` tree. `slang.models.trees.cart.CartTree` describes the arrays."""

import math

from slang.data.table import Array
from slang.models.trees.kernels import inline_kernel, public_kernel
from slang.models.trees.layouts.cart import BELOW, FALLBACK, FIRST, LAST, LEFT, NOWHERE, VARIABLE


@inline_kernel
def side_of(x: Array, row: int, first: int, last: int, rules: Array, cuts: Array, levels: Array) -> int:
    """Return the side, 0 or 1, from the first of these rules that can place the row, or else NOWHERE."""
    for rule in range(first, last):
        value = x[rules[rule, VARIABLE], row]
        if not math.isfinite(value):
            continue
        if rules[rule, BELOW] != NOWHERE:
            return rules[rule, BELOW] ^ (value >= cuts[rule])
        low, high = rules[rule, FIRST], rules[rule, LAST]
        while low < high:
            middle = (low + high) >> 1
            if levels[middle] >> 1 == value:
                return levels[middle] & 1
            if levels[middle] >> 1 < value:
                low = middle + 1
            else:
                high = middle
    return NOWHERE


@public_kernel
def descend(x: Array, nodes: Array, rules: Array, cuts: Array, levels: Array, reached: Array) -> None:
    """Finds the node at which each row ends."""
    for row in range(len(reached)):
        node = 0
        while nodes[node, LEFT] > 0:
            side = side_of(x, row, nodes[node, FIRST], nodes[node, LAST], rules, cuts, levels)
            if side == NOWHERE:
                side = nodes[node, FALLBACK]
            if side == NOWHERE:
                break
            node = nodes[node, LEFT] + side
        reached[row] = node
