"""This module replaces values by their ranks, which is all that a search for splits needs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slang.core.parallel import parallel_map
from slang.data.table import Array
from slang.formula.frame import Frame


def rank_coded(x: Frame, columns: Sequence[int]) -> tuple[Array, list[Array]]:
    """Return a row of codes for each of these columns, and the ascending values that the codes stand for.

    A factor's codes are its levels' positions. A missing value has the code after the last.
    """
    codes = np.empty((len(columns), len(x)), np.uint32)

    def code(position: int) -> Array:
        values, levels = x.values[:, columns[position]], len(x.variables[columns[position]].levels)
        if levels:
            codes[position] = np.fmin(values, levels)
            return np.arange(levels, dtype=float)
        distinct, codes[position] = np.unique(values, return_inverse=True)
        return distinct[~np.isnan(distinct)]

    return codes, parallel_map(code, range(len(columns)))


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
