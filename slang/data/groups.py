"""This module finds groups of rows that have equal values."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.table import Array, Column, Table, distinct_and_codes, looked_up

_ROWS_A_PIECE = 2**16


def grouped(columns: Iterable[Column], rows: int) -> tuple[Array, Array]:
    """Return each row's group and each group's first row. Groups are sorted, with missing values last."""
    return _renumbered(*_combined(columns, rows))


def _combined(columns: Iterable[Column], rows: int) -> tuple[Array, int]:
    """Return whole numbers from 0 that sort as the rows do, and a number above them all."""
    groups, size = np.zeros(rows, np.intp), 1
    tied: Array | slice = slice(None)
    for column in columns if rows else ():
        if size > 64 * rows:  # Most rows may be alone by now, and further columns need not look at those.
            groups, firsts = _renumbered(groups, size)
            if (size := len(firsts)) == rows:
                break
            tied = np.flatnonzero(np.bincount(groups)[groups] > 1)
        codes, count = _codes(column.but(values=column.values[tied]))
        groups *= count
        groups[tied] += codes
        size *= count
    return groups, size


def _codes(column: Column) -> tuple[Array, int]:
    """Return whole numbers from 0 that sort as the values do, and a number above them all."""
    values = column.values
    if column.kind in ("factor", "logical"):
        size = len(column.levels) if column.kind == "factor" else 2
        return np.fmin(values, size).astype(np.intp), size + 1
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if high - low < 4 * len(values) and not (np.floor(values) < values).any():
        return np.fmin(values - low, high - low + 1).astype(np.intp), int(high - low) + 2
    distinct, codes = distinct_and_codes(values)
    return codes, len(distinct) + 1


def _renumbered(codes: Array, size: int) -> tuple[Array, Array]:
    """Number the codes that occur, in order. If few codes are possible, this takes no sorting."""
    if size > len(codes):
        order, groups = stable_order(codes), np.empty(len(codes), np.intp)
        is_first = np.diff(codes[order], prepend=-1) > 0
        groups[order] = is_first.cumsum() - 1
        return groups, order.compress(is_first)
    firsts = np.full(size, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    occurs = firsts < len(codes)
    return (np.cumsum(occurs) - 1)[codes], firsts.compress(occurs)


def stable_order(codes: Array) -> Array:
    """Return the order that sorts whole numbers from 0, in which ties keep their places."""
    bits = len(codes).bit_length()
    if int(codes.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(codes, kind="stable")
    # Sorting each code with its position in the low bits is several times as fast as a stable sort.
    packed = codes.astype(np.int64, copy=False) << bits
    packed |= np.arange(len(codes))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def sorted_rows(keys: Iterable[Array], rows: int) -> Array:
    """Return the order that sorts by each key in turn. Ties keep their places; missing values come last."""
    return stable_order(_combined(map(Column, keys), rows)[0])


def by_size(values: Array, groups: Array | None, count: int = 0) -> Iterator[tuple[Array, Array]]:
    """Yield the groups of each size, and a matrix with a row of values for each of them.

    n values make fewer than sqrt(2 n) + 2 matrices, so numpy can work along their rows however many groups
    there are. Without `groups` all values are one group. There are at least `count` groups.
    """
    if groups is None:
        yield np.zeros(1, np.intp), values[None]
        return
    sizes, values = np.bincount(groups, minlength=max(count, 1)), values[stable_order(groups)]
    starts, order = sizes.cumsum() - sizes, stable_order(sizes)
    for alike in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        yield alike, values[starts[alike, None] + np.arange(sizes[alike[0]])]


def reduced(
    values: Array, groups: Array | None, reduce: Callable[[Array], Any], kept: Array | None = None
) -> Array:
    """Return each group's answer for its `kept` values. `reduce` answers for each row of a matrix."""
    count = 1 if groups is None else groups.max(initial=0) + 1
    if kept is not None and not kept.all():
        values, groups = values[kept], None if groups is None else groups[kept]
    numbers, parts = zip(*((alike, reduce(matrix)) for alike, matrix in by_size(values, groups, count)))
    found = np.concatenate(parts, dtype=float)
    answers = np.empty_like(found)
    answers[np.concatenate(numbers)] = found
    return answers


def sorted_unique(values: Array) -> Array:
    """Return what `np.unique` does. Asked for no more than this, it hashes integers, which is far slower."""
    if values.dtype == np.intp and len(values) and values.min() >= 0 and values.max() < 4 * values.size:
        return np.flatnonzero(np.bincount(values.ravel()) > 0)
    return np.unique(values, return_counts=True)[0]


def common_codes(first: Column, second: Column) -> tuple[Array, Array]:
    """Return codes for two factors, such that a code of one equals a code of the other if the texts do."""
    if first.levels is second.levels:
        return first.values, second.values
    levels = min(first, second, key=lambda each: len(each.levels)).levels
    position = dict(zip(levels, itertools.count()))

    def codes(factor: Column) -> Array:
        if len(position) == len(levels) and factor.levels == levels:
            return factor.values
        return factor.per_level(looked_up(factor.levels, position, absent=-1))

    return codes(first), codes(second)


def shared_groups(pairs: Iterable[tuple[Column, Column]], rows: int) -> tuple[Array, Array]:
    """Group the rows of two tables, one after the other, by pairs of their columns. Groups have no order.

    Unequal rows may share a group if the other table has no row in it.
    """

    def stacked(first: Column, second: Column) -> Column:
        if first.kind == second.kind == "factor":
            return Column(np.concatenate(common_codes(first, second)))
        return Column.concat([first, second])

    return grouped((stacked(*pair) for pair in pairs), rows)


def matching_rows(rows: Table, keys: Table) -> Array:
    """Return for each row the position of an equal row of `keys`, or `len(keys)` if there is none."""
    pairs = ((column, rows[name]) for name, column in keys.columns.items())
    groups, firsts = shared_groups(pairs, len(keys) + len(rows))
    return np.minimum(firsts[groups[len(keys) :]], len(keys))


def row_hashes(columns: Iterable[Column], rows: int) -> Array:
    """Return a 64-bit hash of each row, which finds equal rows of a wide table without sorting it often."""
    hashes = np.zeros(rows, np.uint64)
    arrays = [column.values for column in columns]

    def mix(start: int) -> None:
        piece = hashes[start : start + _ROWS_A_PIECE]
        for values in arrays:
            # Adding 0 gives -0.0 the bits of 0.0, and missing values have many bit patterns.
            own = values[start : start + _ROWS_A_PIECE] + 0.0
            own[np.isnan(own)] = np.nan
            piece ^= own.view(np.uint64)
            piece ^= piece >> np.uint64(32)
            piece *= np.uint64(0x9E3779B97F4A7C15)
            piece ^= piece >> np.uint64(29)

    parallel_map(mix, range(0, rows, _ROWS_A_PIECE))
    return hashes


def connected(first: Array, second: Array) -> Array:
    """Return groups of rows such that rows which share a value of either array are in one group."""
    from scipy.sparse import coo_array, csgraph

    left, right = (np.unique(each, return_inverse=True)[1] for each in (first, second))
    size = 2 * len(left)
    links = coo_array((np.ones(len(left)), (left, right + len(left))), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][left]
