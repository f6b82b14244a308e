"""This module replaces values by their ranks, which is all that a search for splits needs."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.blocks import column_blocks
from slang.data.table import Array
from slang.formula.frame import Frame


def rank_coded(x: Frame, columns: Sequence[int]) -> tuple[Array, list[Array]]:
    """Return a row of codes for each of these columns, and the ascending values that the codes stand for.

    A factor's codes are its levels' positions. A missing value has the code after the last.
    """
    codes = np.empty((len(columns), len(x)), np.uint32)

    def code(block: slice) -> list[Array]:
        values, own = x.values.T[list(columns[block])], codes[block]
        counts = np.array([len(x.variables[column].levels) for column in columns[block]])
        own[counts > 0] = np.fmin(values[counts > 0], counts[counts > 0, None])
        own[counts == 0], distinct = _ranked(values if not counts.any() else values[counts == 0])
        return [np.arange(count, dtype=float) if count else next(distinct) for count in counts.tolist()]

    return codes, [each for block in parallel_map(code, column_blocks(*codes.shape)) for each in block]


def _ranked(values: Array) -> tuple[Array, Iterator[Array]]:
    """Return the ranks within each row of a matrix, and each row's distinct values."""
    order = values.argsort() + values.shape[1] * np.arange(len(values))[:, None]
    ascending, is_new = values.take(order), np.ones(values.shape, bool)
    # Missing values sort last, and only the first of them is new.
    is_new[:, 1:] = (ascending[:, 1:] != ascending[:, :-1]) & ~np.isnan(ascending[:, :-1])
    ranks = np.empty(values.shape, np.uint32)
    ranks.ravel()[order] = is_new.cumsum(axis=1, dtype=np.uint32) - np.uint32(1)
    return ranks, map(operator.getitem, ascending, is_new & ~np.isnan(ascending))


def distinct_rows(codes: Sequence[Array], sizes: Sequence[int]) -> tuple[Array, Array]:
    """Group rows whose codes all agree; return a row of each group and each row's group.

    The codes of each column are below its entry in `sizes`.
    """
    keys, bound = np.zeros(len(codes[0]), np.int64), 1
    for column, size in zip(codes, sizes):
        if bound * size >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            bound = len(distinct)
        keys, bound = keys * size + column, bound * size
    distinct, sets = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[sets] = np.arange(len(sets))
    return examples, sets
