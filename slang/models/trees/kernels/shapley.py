"""This kernel computes the Shapley values of a tree, as Lundberg, Erion and Lee (2018) define them.

When a player is absent, a row is shared among the branches of its splits as the training rows were. A leaf's
Shapley values are then integrals of polynomials, which a few Gauss-Legendre points give exactly. The terms of
the splits on a path telescope, so one pass down the tree and one up serve all its leaves (Yu et al., 2022).
"""

from slang.data.table import Array
from slang.models.trees.kernels import public_kernel


@public_kernel
def total_sizes(parents: Array, players: Array, sizes: Array, earlier: Array, distinct: Array) -> None:
    """Add the leaves' sizes up the tree, and find each node's nearest ancestor that its player leads to."""
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    for node in range(1, len(parents)):
        above = parents[node]
        while above and players[above] != players[node]:
            above = parents[above]
        earlier[node], distinct[node] = above, distinct[parents[node]] + (above == 0)


@public_kernel
def add_shapley(
    parents: Array,
    players: Array,
    sizes: Array,
    earlier: Array,
    values: Array,
    entering: Array,
    points: Array,
    weights: Array,
    shares: Array,
    work: Array,
    sums: Array,
    parts: Array,
) -> None:
    """Add to `parts[row, player, output]`. `entering` has the share of each row that each node takes."""
    absent, present, factors, products = shares[0], shares[1], work[0], work[1]
    absent[0] = present[0] = 1.0
    for q in range(len(points)):
        factors[0, q] = products[0, q] = 1.0
    for node in range(1, len(parents)):
        absent[node] = absent[earlier[node]] * sizes[node] / sizes[parents[node]]
    for row in range(len(entering)):
        for node in range(1, len(parents)):
            before, parent = earlier[node], parents[node]
            present[node] = present[before] * entering[row, node]
            for q in range(len(points)):
                factors[node, q] = absent[node] + points[q] * (present[node] - absent[node])
                products[node, q] = products[parent, q] * factors[node, q] / factors[before, q]
            for k in range(values.shape[1]):
                for q in range(len(points)):
                    sums[node, k, q] = values[node, k] * products[node, q]
        for node in range(len(parents) - 1, 0, -1):
            before, parent = earlier[node], parents[node]
            gap, earlier_gap = present[node] - absent[node], present[before] - absent[before]
            for q in range(len(points)):
                products[node, q] = weights[q] * (gap / factors[node, q] - earlier_gap / factors[before, q])
            for k in range(values.shape[1]):
                total = 0.0
                for q in range(len(points)):
                    total += products[node, q] * sums[node, k, q]
                    sums[parent, k, q] += sums[node, k, q]
                parts[row, players[node], k] += total
