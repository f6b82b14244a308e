"""This module holds a model matrix that is mostly zeros as a sparse array."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from slang.core.parallel import importing
from slang.data.table import Array

# A narrower, smaller or fuller matrix is quicker as it is.
FEWEST_COLUMNS, FEWEST_CELLS, MOST_FILLED = 200, 250_000, 0.05
_SAMPLED_ROWS = 100


def is_better_sparse(rows: int, width: int, design: Callable[[slice], Array]) -> bool:
    """Judge a model matrix by some evenly spaced rows, which `design` gives."""
    if width <= FEWEST_COLUMNS or rows * width < FEWEST_CELLS:
        return False
    sample = design(slice(None, None, max(rows // _SAMPLED_ROWS, 20)))
    return bool(np.count_nonzero(sample) < MOST_FILLED * sample.size)


def sparse_design(blocks: Iterable[Array], rows: int) -> Any:
    """Join blocks, which have a row for each column, into a matrix in compressed columns."""
    with importing:
        from scipy import sparse

    def compressed(block: Array) -> Any:
        places = np.flatnonzero(block if block.dtype == bool else block != 0)
        starts = places.searchsorted(rows * np.arange(len(block) + 1))
        return sparse.csr_array((block.take(places).astype(float), places % rows, starts), block.shape)

    return sparse.vstack(list(map(compressed, blocks)), format="csr").T
