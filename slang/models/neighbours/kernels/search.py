"""These kernels search for neighbours. They allocate nothing; `index.py` supplies their arrays.

Here a node of the tree is (first leaf, end of its leaves, left child or 0). A *bucket* is a node with at most
`RUN` leaves whose parent has more.
A query's *reach* is the squared distance beyond which no point can be one of its neighbours.
"""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel, trailing_zeros
from slang.data.table import Array
from slang.models.neighbours.kernels.tree import RUN

# A pass over a leaf's points takes this many columns.
FOLD = 2
_BITS = 1 << np.arange(RUN, dtype=np.uint32)
_PRIME = 2**31 - 1
# Keeping a list sorted takes time in k squared. Above this k it is pruned now and then, and sorted once.
_MOST_KEPT_SORTED = 40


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


@kernel(allocates=False, forceinline=True, from_python=False)
def _square(queries: Array, query: int, points: Array, point: int, caps: Array) -> float:
    square = 0.0
    for column in range(len(caps)):
        gap = queries[query, column] - points[point, column]
        square += gap * gap if gap * gap < caps[column] else caps[column]
    return square


@kernel(allocates=False, forceinline=True, from_python=False)
def _limit(reach: float, scale: float) -> np.float32:
    """Return a reach in a bucket's units, widened by more than single precision can err on 64 columns."""
    return np.float32(reach * scale * scale * 1.002 + 2e-9)


@kernel(allocates=False, forceinline=True, from_python=False)
def _within(sums: Array, row: int, count: int, limit: float) -> int:
    """Return a bit for each of the first `count` sums of a row that is not above the limit."""
    near = np.uint32(0)
    for lane in range(sums.shape[1]):
        near = np.uint32(near | (np.uint32(0) if sums[row, lane] > limit else _BITS[lane]))
    return int(near) & (1 << count) - 1


@kernel(allocates=False)
def walk(
    points: Array, nodes: Array, boxes: Array, scales: Array, leaf_starts: Array, edges: Array, runs: Array,
    caps: Array, counts: Array, queries: Array,
    k: int, stretch: float, stack: Array, stack_floors: Array, local: Array, sums: Array,
    starts: Array, found: Array, squares: Array,
) -> tuple[int, int]:  # fmt: skip
    """Search the tree, nearer child first. Count the queries answered, and the nodes and leaves opened.

    In a bucket, single precision rules out first leaves and then points, and the rest are measured exactly.
    `local` holds the query and the caps in the bucket's units, and `sums` those two sets of squares.
    """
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
            opened += 1
            first_leaf, leaves, left = nodes[node, 0], nodes[node, 1] - nodes[node, 0], nodes[node, 2]
            if leaves > RUN:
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
            # A fixed length and unsigned positions let the loops over lanes compile to vector instructions.
            scale = scales[node]
            for lane in range(RUN):
                sums[0, lane] = 0
            for column in range(len(caps)):
                own = local[0, column] = np.float32((queries[query, column] - boxes[node, 0, column]) * scale)
                cap = local[1, column] = np.float32(caps[column] * scale * scale)
                for lane in range(RUN):
                    at = np.uintp(first_leaf) + np.uintp(lane)
                    step = own - min(max(own, edges[0, column, at]), edges[1, column, at])
                    sums[0, lane] += step * step if step * step < cap else cap
            limit = _limit(reach, scale)
            waiting = _within(sums, 0, leaves, limit)
            while waiting:
                leaf = trailing_zeros(waiting)
                if reach == np.inf:  # The nearest leaf gives the shortest first reach.
                    for other in range(leaf, leaves):
                        leaf = other if waiting >> other & 1 and sums[0, other] < sums[0, leaf] else leaf
                waiting ^= 1 << leaf
                if sums[0, leaf] > limit:
                    continue
                opened += 1
                run = np.uintp(first_leaf + leaf)
                for lane in range(RUN):
                    sums[1, lane] = 0
                for column in range(0, runs.shape[1], FOLD):
                    for lane in range(RUN):
                        total = sums[1, lane]
                        for each in range(FOLD):
                            at = np.uintp(column) + np.uintp(each)
                            step, cap = local[0, at] - runs[run, at, lane], local[1, at]
                            total += step * step if step * step < cap else cap
                        sums[1, lane] = total
                start = leaf_starts[run]
                near = _within(sums, 1, leaf_starts[first_leaf + leaf + 1] - start, limit)
                while near:
                    lane = trailing_zeros(near)
                    near &= near - 1
                    if sums[1, lane] > limit:
                        continue
                    square = _square(queries, query, points, start + lane, caps)
                    if square <= reach:
                        kth, end, spare, reach, full = _offer(
                            start + lane, square, first, kth, end, spare, reach, full,
                            k, counts, stretch, found, squares,
                        )  # fmt: skip
                        limit = _limit(reach, scale)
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
                square = _square(queries, query, points, point, caps)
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
