"""This module searches the distinct rows of a matrix for neighbours, by a k-d tree or by matrix products.

Both methods sum the final distances in the same order, so they give identical results.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slang.core.parallel import checkpoint, parallel_map
from slang.data.table import Array
from slang.models.neighbours.kernels import search as kernels
from slang.models.neighbours.kernels.search import FOLD
from slang.models.neighbours.kernels.tree import RUN, enclose, grow, localise

_MOST_TREE_COLUMNS = 64
_PROBES = 24
_QUERIES_A_PIECE = 512
_PRODUCTS_A_PIECE = 2**20
_NEIGHBOURS_A_PIECE = 2**18
_MOST_INDICATORS = 16


class NeighbourLists(NamedTuple):
    """`NeighbourLists` holds the neighbours of some queries, nearest first, with their squared distances.

    The neighbours of query i are `points[starts[i]:starts[i + 1]]`.
    """

    starts: Array
    points: Array
    squares: Array


Reducer = Callable[[NeighbourLists], tuple[Array, ...]]


class Index:
    """An `Index` arranges rows for neighbour searches.

    Equal rows make one *point*. `point_of_row` has each row's point, and `counts` each point's number of
    rows.
    """

    def __init__(self, rows: Array, factors: Array | None = None) -> None:
        self._factors = np.zeros(rows.shape[1], bool) if factors is None else np.asarray(factors, bool)
        # Level codes differ by 1 or more, so capping a squared difference at 1 counts a mismatch.
        self._caps = np.where(self._factors, 1.0, np.inf)
        self._ranks = {column: _frequency_ranks(rows[:, column]) for column in np.flatnonzero(self._factors)}
        self._points, self.point_of_row = _distinct(self._ranked(rows))
        self.counts = np.bincount(self.point_of_row)
        self._tree: tuple[Array, ...] | None = None
        if 0 < rows.shape[1] <= _MOST_TREE_COLUMNS:
            self._build_tree()

    def search(self, queries: Array, k: int, use: Reducer, slack: float = 0.0) -> tuple[Array, ...]:
        """Finds the points that hold each query's `k` nearest rows, and all as near as the k-th.

        A squared distance up to `1 + slack` times the k-th counts as tied with it. Ties can be many, so
        `use` gets the neighbours of a few queries at a time, and makes arrays with a row for each. Those
        come back joined, with a row for each of `queries`.
        """
        if queries.shape[1] != len(self._caps):
            raise ValueError("the queries do not have the columns of the rows")
        distinct, query_of_row = _distinct(self._ranked(queries))
        by_tree = self._tree_is_quicker(distinct, k, slack)
        if by_tree and len(distinct) > _QUERIES_A_PIECE:
            # Queries that are near each other open the same leaves, which then stay in the processor's cache.
            query_of_row = np.argsort(self._sort_into_tree(distinct)[0])[query_of_row]
        size = _QUERIES_A_PIECE if by_tree else max(_PRODUCTS_A_PIECE // len(self._points), 32)
        size = min(size, _QUERIES_A_PIECE, _NEIGHBOURS_A_PIECE // k + 1)

        def answer(start: int) -> list[tuple[Array, ...]]:
            return [use(found) for found in self._find(distinct[start : start + size], k, slack, by_tree)]

        pieces = parallel_map(answer, range(0, max(len(distinct), 1), size))
        answers = [each for piece in pieces for each in piece]
        return tuple(np.concatenate(parts).take(query_of_row, axis=0) for parts in zip(*answers))

    def _ranked(self, rows: Array) -> Array:
        """Recode levels with the commonest first, so that the tree's cuts separate those from the rest."""
        ranked = np.array(rows, float, order="F")
        for column, ranks in self._ranks.items():
            ranked[:, column] = ranks[np.clip(ranked[:, column], 0, len(ranks) - 1).astype(np.intp)]
        return ranked

    def _sort_into_tree(self, points: Array) -> tuple[Array, Array]:
        """Sort points in place into the order of a k-d tree. Return that order and the tree's nodes."""
        count, width = points.shape
        order, nodes = np.arange(count), np.empty((2 * count, 3), np.intp)
        grown = grow(points, self._caps, order, nodes, np.empty((2, width)))
        return order, nodes[:grown].copy()

    def _build_tree(self) -> None:
        count, width = self._points.shape
        order, nodes = self._sort_into_tree(self._points)
        boxes = np.empty((len(nodes), 2, width))
        enclose(self._points, nodes, boxes)
        self._tree = _in_buckets(self._points, nodes, boxes)
        self.counts = self.counts[order]
        place = np.empty_like(order)
        place[order] = np.arange(count)
        self.point_of_row = place[self.point_of_row]

    def _tree_is_quicker(self, queries: Array, k: int, slack: float) -> bool:
        """Try the tree on a few queries. It is the quicker method if they visit few of its nodes."""
        if self._tree is None or len(queries) <= _PROBES:
            return self._tree is not None
        probes = queries[:: len(queries) // _PROBES][:_PROBES].copy()
        done, opened = self._walk(probes, k, slack, self._buffers(len(probes), k))
        count, width = self._points.shape
        return bool(opened / done * (12 + 2 * width) < count * (0.5 + width / 64))

    def _buffers(self, queries: int, k: int) -> NeighbourLists:
        size = queries * min(2 * k + 8, len(self._points)) + len(self._points)
        return NeighbourLists(np.zeros(queries + 1, np.intp), np.empty(size, np.intp), np.empty(size))

    def _walk(self, queries: Array, k: int, slack: float, buffers: NeighbourLists) -> tuple[int, int]:
        assert self._tree
        depth = len(self._tree[1])
        local, sums = np.zeros((2, len(self._caps) + FOLD), np.float32), np.empty((2, RUN), np.float32)
        scratch = (np.empty(depth, np.intp), np.empty(depth), local, sums)
        return kernels.walk(*self._tree, self._caps, self.counts, queries, k, 1 + slack, *scratch, *buffers)

    def _find(self, queries: Array, k: int, slack: float, by_tree: bool) -> Iterator[NeighbourLists]:
        """Yield the neighbours. A kernel stops when ties fill its buffers, and is restarted on the rest."""
        floors = np.empty(0) if by_tree else self._bounds.floors(queries)
        while True:
            checkpoint()
            buffers = self._buffers(len(queries), k)
            if by_tree:
                done, _ = self._walk(queries, k, slack, buffers)
            else:
                done = kernels.sift(
                    self._points, floors, self._caps, self.counts, queries, k, 1 + slack, *buffers
                )
            yield buffers._replace(starts=buffers.starts[: done + 1])
            queries, floors = queries[done:], floors[done:]
            if not len(queries):
                return

    @cached_property
    def _bounds(self) -> _DistanceBounds:
        return _DistanceBounds(self._points, self._factors)


class _DistanceBounds:
    """`_DistanceBounds` rules out most points by lower bounds from one single-precision matrix product."""

    def __init__(self, points: Array, factors: Array) -> None:
        self._factors = factors
        self._centre = np.median(points[:: len(points) // 15 + 1, ~factors], axis=0)
        self._levels = np.minimum(points[:, factors].max(axis=0) + 1, _MOST_INDICATORS).astype(int)
        self._columns = self._embedded(points, -2).T.copy()

    def floors(self, queries: Array) -> Array:
        with np.errstate(all="ignore"):
            queries = self._embedded(queries, -1)
            queries[:, :-2] *= -2
            return queries @ self._columns

    def _embedded(self, rows: Array, norm_at: int) -> Array:
        """Return coordinates, then 1 and the squared norm minus the largest possible rounding error."""
        embedded = np.ones((len(rows), len(self._centre) + self._levels.sum() + 2), np.float32)
        start = len(self._centre)
        numbers = rows[:, ~self._factors] if self._factors.any() else rows
        with np.errstate(all="ignore"):
            np.subtract(numbers, self._centre, out=embedded[:, :start], casting="same_kind")
            for codes, levels in zip(rows[:, self._factors].T, self._levels):
                embedded[:, start : start + levels] = (codes[:, None] == np.arange(levels)) * 0.5**0.5
                start += levels
            norms = np.einsum("ij,ij->i", embedded[:, :-2], embedded[:, :-2])
            rounding = 2 * (embedded.shape[1] + 8) * np.finfo(np.float32).eps
            # NaN rules nothing out, which is right where single precision would overflow.
            embedded[:, norm_at] = np.where(norms < 1e36, norms * (1 - rounding) - 1e-36, np.nan)
        return embedded


def _in_buckets(points: Array, nodes: Array, boxes: Array) -> tuple[Array, ...]:
    """Return the tree as `walk` reads it. Each bucket has units of its own, in which it fits a unit cube."""
    leaf_starts = np.append(np.sort(nodes[nodes[:, 2] == 0, 0]), len(points))
    nodes = np.column_stack([np.searchsorted(leaf_starts, nodes[:, :2]), nodes[:, 2]])
    sizes, leaves, width = nodes[:, 1] - nodes[:, 0], len(leaf_starts) - 1, points.shape[1]
    lefts = nodes[sizes > RUN, 2]
    reached = np.concatenate([[0], lefts, lefts + 1])
    buckets = reached[sizes[reached] <= RUN]
    buckets = buckets[np.argsort(nodes[buckets, 0])]
    owners = np.repeat(buckets, sizes[buckets])
    with np.errstate(all="ignore"):
        scales = 1 / (boxes[:, 1] - boxes[:, 0]).max(axis=1, initial=1e-100)
    edges = np.zeros((2, width, leaves + RUN), np.float32)
    runs = np.zeros((leaves, width + -width % FOLD, RUN), np.float32)
    localise(points, leaf_starts, boxes[owners, 0], scales[owners], edges, runs)
    return points, nodes, boxes, scales, leaf_starts, edges, runs


def _frequency_ranks(codes: Array) -> Array:
    """Return each code's rank by frequency, and a last rank for codes that no row has."""
    counts = np.append(np.bincount(codes.astype(np.intp)), 0)
    return np.argsort(np.argsort(-counts, kind="stable")).astype(float)


def _distinct(rows: Array) -> tuple[Array, Array]:
    """Return the distinct rows and each row's place among them. Sorting a projection groups the copies."""
    with np.errstate(all="ignore"):
        keys = np.einsum("ij,j->i", rows, np.sqrt(np.arange(rows.shape[1]) + np.pi))
    order = np.argsort(keys)
    ordered = np.ascontiguousarray(rows).take(order, axis=0)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    place = np.empty(len(rows), np.intp)
    place[order] = np.cumsum(is_new) - 1
    return ordered if is_new.all() else ordered[is_new], place
