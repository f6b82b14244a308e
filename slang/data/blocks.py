"""This module handles columns many at a time, as the rows of a matrix."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.table import Array, Column

_CELLS_A_BLOCK = 50_000


def column_blocks(columns: int, rows: int) -> list[slice]:
    """Cut a table's columns into blocks of modest size, so that short ones share their calls to numpy."""
    step = 1 + _CELLS_A_BLOCK // (rows + 1)
    return [slice(start, start + step) for start in range(0, columns, step)]


def blocks(columns: Sequence[Column], rows: Array | slice = slice(None)) -> Iterator[Array]:
    """Yield these rows of the columns as matrices of modest size, with a row for each column."""
    count = len(columns[0].values[rows]) if columns else 0
    for block in column_blocks(len(columns), count):
        yield stacked([column.values[rows] for column in columns[block]], count)


def per_column(function: Callable[[Array], Array], columns: Array) -> Array:
    """Apply a function to blocks of `columns`, which has a row for each, and join along the last axis.

    A block stays in the processor's cache through all the function's passes, and idle threads take some.
    """
    if len(cuts := column_blocks(*columns.shape)) < 2:
        return function(columns)
    return np.concatenate(parallel_map(lambda block: function(columns[block]), cuts), axis=-1)


def row_pieces(matrix: Array) -> list[slice]:
    """Cut the rows into slices, so that work on each needs little memory and stays in the cache."""
    size = max(2**18 // max(matrix.shape[1], 1), 2048)
    return [slice(start, start + size) for start in range(0, len(matrix), size)]


def has_missing(values: Array) -> bool:
    """Tell whether any value is NaN. The least is NaN if any is, and finding it takes no memory."""
    return bool(np.isnan(values.min(initial=0)))


def stacked(arrays: Sequence[Array], rows: int) -> Array:
    """Return the arrays as the rows of a matrix, which is no copy if they already lie so in memory.

    The numbers of a long table do, as a reader gives them.
    """
    if len(arrays) == 1:
        return np.ascontiguousarray(arrays[0], float).reshape(1, rows)
    if rows < _CELLS_A_BLOCK or not arrays:
        return np.array(arrays, float).reshape(len(arrays), rows)
    if _are_adjacent(arrays, rows):
        return np.lib.stride_tricks.as_strided(arrays[0], (len(arrays), rows), (8 * rows, 8))
    return copied(arrays, rows)


def copied(arrays: Sequence[Array], rows: int) -> Array:
    """Return a new matrix of doubles with a row for each array."""
    matrix = np.empty((len(arrays), rows))
    parallel_map(lambda block: np.stack(arrays[block], out=matrix[block]), column_blocks(len(arrays), rows))
    return matrix


def _are_adjacent(arrays: Sequence[Array], rows: int) -> bool:
    """Tell whether each array starts where the last one ends, in the memory of one owner."""
    owner, start = arrays[0].base, arrays[0].ctypes.data
    return owner is not None and all(
        each.base is owner
        and (each.dtype, each.shape, each.strides) == (float, (rows,), (8,))
        and each.ctypes.data == start + 8 * rows * at
        for at, each in enumerate(arrays)
    )
