"""These kernels build and search a k-d tree. They allocate nothing; `index.py` supplies their arrays.

A node is (first point, end of its points, left child or 0), and a right child follows the left one.
A query's *reach* is the squared distance beyond which no point can be one of its neighbours.
"""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel, trailing_zeros
from slang.data.table import Array

# Distances are measured to this many points at once, and bounds are checked for twice as many.
RUN = 32
_PRIME = 2**31 - 1
_SAMPLED_PAIRS = 24
# Keeping a list sorted takes time in k squared. Above this k it is pruned now and then, and sorted once.
_MOST_KEPT_SORTED = 40


@kernel(allocates=False)
def grow(points: Array, caps: Array, order: Array, nodes: Array, leaf: int, scratch: Array) -> int:
    """Sorts `points` and `order` into a k-d tree, cutting the widest column at its mean. Counts the nodes."""
    width = points.shape[1]
    nodes[0, 0], nodes[0, 1] = 0, len(points)
    node, count = 0, 1
    while node < count:
        start, end = nodes[node, 0], nodes[node, 1]
        nodes[node, 2] = 0
        if end - start > leaf:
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


@kernel(allocates=False, forceinline=True)
def _admit(
    point: int, square: float, first: int, kth: int, end: int, spare: int,
    counts: Array, stretch: float, found: Array, squares: Array,
) -> tuple[int, int, int, float]:  # fmt: skip
    """Insert a point in the sorted list `first:end`. Return the new `kth`, `end`, `spare` and reach.

    The entries up to `kth` hold `spare` rows more than k; while that is negative, `kth` is the last entry.
    """
    at = end
    while at > first and (squares[at - 1] > square or (squares[at - 1] == square and found[at - 1] > point)):
        found[at], squares[at] = found[at - 1], squares[at - 1]
        at -= 1
    found[at], squares[at] = point, square
    end += 1
    if spare < 0 or at <= kth:
        kth += 1
        spare += counts[point]
    if spare < 0:
        return kth, end, spare, np.inf
    while kth > first and spare >= counts[found[kth]]:
        spare -= counts[found[kth]]
        kth -= 1
    reach = squares[kth] * stretch
    while squares[end - 1] > reach:
        end -= 1
    return kth, end, spare, reach


@kernel(allocates=False)
def _prune(first: int, end: int, k: int, stretch: float, found: Array, squares: Array) -> tuple[int, float]:
    """Drop the points beyond the k-th from an unsorted list. Return the new `end` and reach."""
    low, high, kth = first, end - 1, first + k - 1
    while low < high:
        pivot, left, right = squares[kth], low, high
        while left <= right:
            while squares[left] < pivot:
                left += 1
            while squares[right] > pivot:
                right -= 1
            if left <= right:
                found[left], found[right] = found[right], found[left]
                squares[left], squares[right] = squares[right], squares[left]
                left, right = left + 1, right - 1
        low, high = left if right < kth else low, right if kth < left else high
    reach, kept = squares[kth] * stretch, kth + 1
    for entry in range(kth + 1, end):
        found[kept], squares[kept] = found[entry], squares[entry]
        kept += squares[entry] <= reach
    return kept, reach


@kernel(allocates=False, forceinline=True)
def _offer(
    point: int, square: float, first: int, kth: int, end: int, spare: int, reach: float, full: int,
    k: int, counts: Array, stretch: float, found: Array, squares: Array,
) -> tuple[int, int, int, float, int]:  # fmt: skip
    """Adds a point within reach to a query's list. An unsorted list is pruned when its end is at `full`."""
    if k <= _MOST_KEPT_SORTED:
        kth, end, spare, reach = _admit(
            point, square, first, kth, end, spare, counts, stretch, found, squares
        )
        return kth, end, spare, reach, full
    found[end], squares[end] = point, square
    end += 1
    if end == full:
        end, reach = _prune(first, end, k, stretch, found, squares)
        full = end + (end - first) // 2
    return kth, end, spare, reach, full


@kernel(allocates=False)
def _finish(first: int, end: int, k: int, counts: Array, stretch: float, found: Array, squares: Array) -> int:
    """Turn an unsorted list into what `_admit` would have made, by Shell's sort. Return its end."""
    if k <= _MOST_KEPT_SORTED:
        return end
    if end - first > k:
        end, _ = _prune(first, end, k, stretch, found, squares)
    gap = end - first
    while gap > 1:
        gap = gap * 3 // 8 | 1
        for entry in range(first + gap, end):
            point, square, at = found[entry], squares[entry], entry
            while at - gap >= first and (squares[at - gap], found[at - gap]) > (square, point):
                found[at], squares[at] = found[at - gap], squares[at - gap]
                at -= gap
            found[at], squares[at] = point, square
    rows, reach = 0, np.inf
    for entry in range(first, end):
        if squares[entry] > reach:
            return entry
        if rows < k <= rows + counts[found[entry]]:
            reach = squares[entry] * stretch
        rows += counts[found[entry]]
    return end


@kernel(allocates=False)
def walk(
    columns: Array, nodes: Array, boxes: Array, caps: Array, counts: Array, queries: Array,
    k: int, stretch: float, stack: Array, stack_floors: Array, sums: Array,
    starts: Array, found: Array, squares: Array,
) -> tuple[int, int]:  # fmt: skip
    """Search the tree, nearer child first. Count the queries answered, and the nodes and runs visited."""
    opened = 0
    for query in range(len(queries)):
        first = starts[query]
        if first + len(counts) > len(found):
            return query, opened
        kth, end, spare, reach, full = first - 1, first, -k, np.inf, first + k
        stack[0], stack_floors[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            if stack_floors[depth] > reach:
                continue
            node = stack[depth]
            left = nodes[node, 2]
            if left:
                opened += 1
                to_left = to_right = 0.0
                for column in range(len(caps)):
                    value = queries[query, column]
                    gap = value - min(max(value, boxes[left, 0, column]), boxes[left, 1, column])
                    to_left += min(gap * gap, caps[column])
                    gap = value - min(max(value, boxes[left + 1, 0, column]), boxes[left + 1, 1, column])
                    to_right += min(gap * gap, caps[column])
                right_first = to_right < to_left
                stack[depth], stack_floors[depth] = left + 1 - right_first, max(to_left, to_right)
                stack[depth + 1], stack_floors[depth + 1] = left + right_first, min(to_left, to_right)
                depth += 2
                continue
            # A fixed length and unsigned positions let these loops compile to vector instructions.
            for start in range(nodes[node, 0], nodes[node, 1], RUN):
                opened += 1
                for lane in range(RUN):
                    sums[lane] = 0.0
                for column in range(len(caps)):
                    value, cap = queries[query, column], caps[column]
                    for lane in range(RUN):
                        gap = value - columns[column, np.uintp(start) + np.uintp(lane)]
                        sums[lane] += gap * gap if gap * gap < cap else cap
                near = 0
                for lane in range(min(nodes[node, 1] - start, RUN)):
                    near |= int(sums[lane] <= reach) << lane
                while near:
                    lane = trailing_zeros(near)
                    near &= near - 1
                    if sums[lane] <= reach:
                        kth, end, spare, reach, full = _offer(
                            start + lane, sums[lane], first, kth, end, spare, reach, full,
                            k, counts, stretch, found, squares,
                        )  # fmt: skip
        starts[query + 1] = _finish(first, end, k, counts, stretch, found, squares)
    return len(queries), opened


@kernel(allocates=False)
def sift(
    points: Array, floors: Array, caps: Array, counts: Array, queries: Array, k: int, stretch: float,
    starts: Array, found: Array, squares: Array,
) -> int:  # fmt: skip
    """Measure the points that their lower bounds do not rule out. Return the number of queries answered."""
    runs = -(-len(points) // (2 * RUN))
    for query in range(len(queries)):
        first = starts[query]
        if first + len(counts) > len(found):
            return query
        kth, end, spare, reach, full = first - 1, first, -k, np.inf, first + k
        for turn in range(runs):
            # Points are sorted by place, so in their own order each would be nearer than the last.
            start = turn * _PRIME % runs * 2 * RUN
            near, limit = 0, np.float32(reach)
            for lane in range(min(len(points) - start, 2 * RUN)):
                near |= int(not floors[query, np.uintp(start + lane)] > limit) << lane
            while near:
                point = start + trailing_zeros(near)
                near &= near - 1
                square = 0.0
                for column in range(len(caps)):
                    gap = queries[query, column] - points[point, column]
                    square += gap * gap if gap * gap < caps[column] else caps[column]
                if square <= reach:
                    kth, end, spare, reach, full = _offer(
                        point, square, first, kth, end, spare, reach, full, k, counts, stretch, found, squares
                    )
        starts[query + 1] = _finish(first, end, k, counts, stretch, found, squares)
    return len(queries)


@kernel(allocates=False)
def first_rows(
    starts: Array, found: Array, squares: Array, member_starts: Array, members: Array,
    rows: Array, row_squares: Array,
) -> None:  # fmt: skip
    """Fill each query's line of `rows` with the rows that its points stand for, until the line is full."""
    for query in range(len(rows)):
        filled = 0
        for entry in range(starts[query], starts[query + 1]):
            start = member_starts[found[entry]]
            for member in range(min(member_starts[found[entry] + 1] - start, rows.shape[1] - filled)):
                rows[query, filled], row_squares[query, filled] = members[start + member], squares[entry]
                filled += 1
