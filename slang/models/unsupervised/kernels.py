"""These kernels are the inner loops of k-means, hierarchical clustering, silhouettes and `glasso`.

`points` has a row for each point and `columns` a row for each variable; both are C-ordered.
"""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array

SINGLE, COMPLETE, AVERAGE, WARD = range(4)


@kernel(fastmath={"reassoc", "contract"})
def _square(first: Array, row: int, second: Array, other: int) -> float:
    total = 0.0
    for column in range(first.shape[1]):
        total += (first[row, column] - second[other, column]) ** 2
    return total


@kernel
def add_seed(points: Array, seed: int, label: int, labels: Array, squares: Array, running: Array) -> None:
    """Assign to a new seed the points nearest to it. `running` gets the cumulative squared distances."""
    total = 0.0
    for row in range(len(points)):
        square = _square(points, row, points, seed)
        nearer = square < squares[row]
        labels[row] = label if nearer else labels[row]
        squares[row] = square if nearer else squares[row]
        total += squares[row]
        running[row] = total


@kernel
def recentre(points: Array, labels: Array, centers: Array, sizes: Array) -> float:
    """Sets each cluster's mean and size, and returns the within-cluster sum of squares."""
    centers.fill(0)
    sizes.fill(0)
    for row in range(len(points)):
        sizes[labels[row]] += 1
        for column in range(points.shape[1]):
            centers[labels[row], column] += points[row, column]
    for cluster in range(len(centers)):
        for column in range(points.shape[1]):
            centers[cluster, column] /= max(sizes[cluster], 1)
    total = 0.0
    for row in range(len(points)):
        total += _square(points, row, centers, labels[row])
    return total


@kernel
def transfer(
    points: Array, labels: Array, centers: Array, sizes: Array, margins: Array, before: Array
) -> int:
    """Make one pass of Hartigan's method, moving each point to where it lowers the sum of squares most.

    `margins` holds about how far the centres may drift before a point could move; until then it is
    skipped. `before` holds the centres at the start of the last pass. Returns how many points moved.
    """
    drift = np.empty(len(centers))
    widest = 0.0
    for cluster in range(len(centers)):
        drift[cluster] = np.sqrt(_square(centers, cluster, before, cluster))
        widest = max(widest, drift[cluster])
        for column in range(points.shape[1]):
            before[cluster, column] = centers[cluster, column]
    moved = 0
    for row in range(len(points)):
        own = labels[row]
        margins[row] -= drift[own] + widest
        if margins[row] > 0 or sizes[own] == 1:
            continue
        staying = _square(points, row, centers, own) * sizes[own] / (sizes[own] - 1)
        best, joining = own, np.inf
        for cluster in range(len(centers)):
            cost = _square(points, row, centers, cluster) * (sizes[cluster] / (sizes[cluster] + 1))
            if cluster != own and cost < joining:
                best, joining = cluster, cost
        margins[row] = np.sqrt(joining) - np.sqrt(staying)
        if joining < staying * (1 - 1e-12):
            sizes[own] -= 1
            sizes[best] += 1
            for column in range(points.shape[1]):
                centers[own, column] -= (points[row, column] - centers[own, column]) / sizes[own]
                centers[best, column] += (points[row, column] - centers[best, column]) / sizes[best]
            labels[row] = best
            moved += 1
    return moved


@kernel
def _distances_onward(columns: Array, row: int, distances: Array) -> None:
    """Compute the distances from one point to each later one."""
    distances.fill(0)
    for column in range(len(columns)):
        own, later = columns[column, row], columns[column, row + 1 :]
        for other in range(len(distances)):
            distances[other] += (later[other] - own) ** 2
    for other in range(len(distances)):
        distances[other] = np.sqrt(distances[other])


@kernel
def fill_distances(columns: Array, start: int, stop: int, offsets: Array, distances: Array) -> None:
    """Sets `distances[offsets[i] + j]` for the points i of a range and every later j."""
    for row in range(start, stop):
        _distances_onward(columns, row, distances[offsets[row] + row + 1 : offsets[row] + len(offsets)])


@kernel(fastmath={"reassoc"})
def sum_distances(columns: Array, ends: Array, start: int, stop: int, sums: Array) -> None:
    """Adds up, for each cluster, its distances to each point, over the pairs that begin in a range.

    The points are sorted by cluster, and `ends` holds where each cluster stops.
    """
    count = columns.shape[1]
    distances = np.empty(count)
    own = 0
    for row in range(start, stop):
        while ends[own] <= row:
            own += 1
        onward, to_own = distances[row + 1 :], sums[own, row + 1 :]
        _distances_onward(columns, row, onward)
        for other in range(len(onward)):
            to_own[other] += onward[other]
        for cluster in range(own, len(ends)):
            members = distances[row + 1 if cluster == own else ends[cluster - 1] : ends[cluster]]
            total = 0.0
            for other in range(len(members)):
                total += members[other]
            sums[cluster, row] += total


@kernel
def _find_nearest(distances: Array, offset: int, later: Array) -> tuple[int, float]:
    nearest, least = -1, np.inf
    for other in later:
        if distances[offset + other] < least:
            nearest, least = other, distances[offset + other]
    return nearest, least


@kernel
def agglomerate(
    distances: Array,
    offsets: Array,
    method: int,
    alive: Array,
    sizes: Array,
    nearest: Array,
    least: Array,
    pairs: Array,
    heights: Array,
) -> None:
    """Make a merge for each of `heights`. A cluster is named by its first row; the first tied pair merges.

    `alive` lists the clusters in order. For each, `nearest` holds the nearest later one, or -1 if that is
    yet to be found, and `least` its distance.
    """
    to_firsts, to_seconds = np.empty(len(alive)), np.empty(len(alive))
    for step in range(len(heights)):
        count = len(alive) - step
        first = alive[0]
        for place in range(count - 1):
            each = alive[place]
            if nearest[each] < 0:
                nearest[each], least[each] = _find_nearest(distances, offsets[each], alive[place + 1 : count])
            if least[each] < least[first]:
                first = each
        second, height = nearest[first], least[first]
        pairs[step, 0], pairs[step, 1], heights[step] = first, second, height
        # These reads miss the cache. In a loop with no branches, they wait for memory together.
        for place in range(count):
            each = alive[place]
            to_firsts[place] = distances[offsets[min(each, first)] + max(each, first)]
            to_seconds[place] = distances[offsets[min(each, second)] + max(each, second)]
        kept = 0
        for place in range(count):
            each = alive[place]
            if each == second:
                continue
            alive[kept] = each
            kept += 1
            if each == first:
                continue
            to_first, to_second = to_firsts[place], to_seconds[place]
            if method == SINGLE:
                joined = min(to_first, to_second)
            elif method == COMPLETE:
                joined = max(to_first, to_second)
            elif method == AVERAGE:
                joined = (sizes[first] * to_first + sizes[second] * to_second) / (
                    sizes[first] + sizes[second]
                )
            else:
                joined = (sizes[first] + sizes[each]) * to_first + (sizes[second] + sizes[each]) * to_second
                joined = (joined - sizes[each] * height) / (sizes[first] + sizes[second] + sizes[each])
            distances[offsets[min(each, first)] + max(each, first)] = joined
            lost = nearest[each] == first or nearest[each] == second
            still_first = lost and first == nearest[each] and joined == least[each]
            if each < first and (joined < least[each] or still_first):
                nearest[each], least[each] = first, joined
            elif lost:
                nearest[each] = -1
        sizes[first] += sizes[second]
        nearest[first] = -1


@kernel
def lasso_column(target: Array, penalty: Array, column: int, covariance: Array, slopes: Array) -> float:
    """Regresses one variable on the others and updates its covariances. Returns their largest change."""
    count = len(target)
    fitted = np.zeros(count)
    for each in range(count):
        if slopes[each]:
            for other in range(count):
                fitted[other] += covariance[each, other] * slopes[each]
    for _ in range(1000):
        largest = 0.0
        for each in range(count):
            pull = target[each] - fitted[each] + slopes[each]
            change = np.sign(pull) * max(abs(pull) - penalty[each], 0.0) - slopes[each]
            if each != column and change:
                slopes[each] += change
                largest = max(largest, abs(change))
                for other in range(count):
                    fitted[other] += covariance[each, other] * change
        if largest < 1e-9:
            break
    largest = 0.0
    for each in range(count):
        if each != column:
            largest = max(largest, abs(fitted[each] - covariance[column, each]))
            covariance[column, each] = covariance[each, column] = fitted[each]
    return largest
