"""These kernels build a k-d tree. They allocate nothing; `index.py` supplies their arrays.

A node is (first point, end of its points, left child or 0), and a right child follows the left one.
"""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

# A leaf has at most this many points, which a search measures at once.
RUN = 32
_SAMPLED_PAIRS = 24


@kernel(allocates=False)
def grow(points: Array, caps: Array, order: Array, nodes: Array, scratch: Array) -> int:
    """Sort `points` and `order` into a k-d tree, cutting the widest column at its mean. Count the nodes."""
    width = points.shape[1]
    nodes[0, 0], nodes[0, 1] = 0, len(points)
    node, count = 0, 1
    while node < count:
        start, end = nodes[node, 0], nodes[node, 1]
        nodes[node, 2] = 0
        if end - start > RUN:
            for column in range(width):
                scratch[0, column] = scratch[1, column] = 0.0
            half, pairs = (end - start) // 2, 0
            for one in range(start, start + half, half // _SAMPLED_PAIRS + 1):
                pairs += 1
                for column in range(width):
                    a, b = points[one, column], points[end - 1 - (one - start) * 7 % half, column]
                    scratch[0, column] += min((a - b) * (a - b), caps[column])
                    scratch[1, column] += a + b
            widest = 0
            for column in range(width):
                if scratch[0, column] > scratch[0, widest]:
                    widest = column
            cut = scratch[1, widest] / (2 * pairs)
            low, high = start, end - 1
            while low <= high:
                if points[low, widest] <= cut:
                    low += 1
                elif not points[high, widest] <= cut:
                    high -= 1
                else:
                    order[low], order[high] = order[high], order[low]
                    for column in range(width):
                        points[low, column], points[high, column] = points[high, column], points[low, column]
            if low in (start, end):
                low = start + half
            nodes[node, 2] = count
            nodes[count, 0], nodes[count, 1], nodes[count + 1, 0], nodes[count + 1, 1] = start, low, low, end
            count += 2
        node += 1
    return count


@kernel(allocates=False)
def enclose(points: Array, nodes: Array, boxes: Array) -> None:
    """Find each node's bounding box, which is the lowest and highest value of each column."""
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node, 2]
        for column in range(points.shape[1]):
            if left:
                low = min(boxes[left, 0, column], boxes[left + 1, 0, column])
                high = max(boxes[left, 1, column], boxes[left + 1, 1, column])
            else:
                low, high = np.inf, -np.inf
                for point in range(nodes[node, 0], nodes[node, 1]):
                    low, high = min(low, points[point, column]), max(high, points[point, column])
            boxes[node, 0, column], boxes[node, 1, column] = low, high


@kernel(allocates=False)
def localise(
    points: Array, leaf_starts: Array, origins: Array, scales: Array, edges: Array, runs: Array
) -> None:
    """Fill in each leaf's points and box in single precision, measured from its origin and scaled."""
    for leaf in range(len(runs)):
        start = leaf_starts[leaf]
        for column in range(points.shape[1]):
            low, high = np.inf, -np.inf
            for lane in range(leaf_starts[leaf + 1] - start):
                value = (points[start + lane, column] - origins[leaf, column]) * scales[leaf]
                runs[leaf, column, lane], low, high = value, min(low, value), max(high, value)
            edges[0, column, leaf], edges[1, column, leaf] = low, high
