"""This module finds groups of rows that have equal values."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from slang.data.table import Array, Column, Table

_ROWS_A_PIECE = 2**14


def grouped(columns: Iterable[Column], rows: int) -> tuple[Array, Array]:
    """Return each row's group and each group's first row. Groups are sorted, with missing values last."""
    groups, firsts = np.zeros(rows, np.intp), np.zeros(min(rows, 1), np.intp)
    for column in columns:
        codes, size = _codes(column)
        groups, firsts = _renumbered(groups * size + codes, len(firsts) * size)
    return groups, firsts


def _codes(column: Column) -> tuple[Array, int]:
    """Return whole numbers from 0 that sort as the values do, and a number above them all."""
    if column.kind in ("factor", "logical"):
        size = len(column.levels) if column.kind == "factor" else 2
        return np.fmin(column.values, size).astype(np.intp), size + 1
    distinct, codes = np.unique(column.values, return_inverse=True)
    return codes, len(distinct)


def _renumbered(codes: Array, size: int) -> tuple[Array, Array]:
    """Number the codes that occur, in order. If few codes are possible, this takes no sorting."""
    if size > 4 * len(codes):
        _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
        return groups, firsts
    firsts = np.full(size, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    occurs = firsts < len(codes)
    return (np.cumsum(occurs) - 1)[codes], firsts[occurs]


def sorted_unique(values: Array) -> Array:
    """Return what `np.unique` does. Asked for no more than this, it hashes integers, which is far slower."""
    return np.unique(values, return_counts=True)[0]


def matching_rows(rows: Table, keys: Table) -> Array:
    """Return for each row the position of an equal row of `keys`, or `len(keys)` if there is none."""
    both = (Column.concat([column, rows[name]]) for name, column in keys.columns.items())
    groups, firsts = grouped(both, len(keys) + len(rows))
    return np.minimum(firsts[groups[len(keys) :]], len(keys))


def row_hashes(columns: Iterable[Column], rows: int) -> Array:
    """Return a 64-bit hash of each row, which finds equal rows of a wide table without sorting it often."""
    hashes = np.zeros(rows, np.uint64)
    arrays = [column.values for column in columns]
    for start in range(0, rows, _ROWS_A_PIECE):
        piece = hashes[start : start + _ROWS_A_PIECE]
        for values in arrays:
            # Adding 0 gives -0.0 the bits of 0.0, and missing values have many bit patterns.
            own = values[start : start + _ROWS_A_PIECE] + 0.0
            own[np.isnan(own)] = np.nan
            piece ^= own.view(np.uint64)
            piece ^= piece >> np.uint64(32)
            piece *= np.uint64(0x9E3779B97F4A7C15)
            piece ^= piece >> np.uint64(29)
    return hashes


def connected(first: Array, second: Array) -> Array:
    """Return groups of rows such that rows which share a value of either array are in one group."""
    from scipy.sparse import coo_array, csgraph

    left, right = (np.unique(each, return_inverse=True)[1] for each in (first, second))
    size = 2 * len(left)
    links = coo_array((np.ones(len(left)), (left, right + len(left))), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][left]
