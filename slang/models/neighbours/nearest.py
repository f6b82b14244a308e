"""This module finds the exact nearest neighbours among rows of numbers and factors.

The squared distance between two rows is the sum of the squared differences of their numbers, plus 1 for
each factor on which they differ.
"""

from __future__ import annotations

import numpy as np

from slang.data.table import Array
from slang.models.neighbours.index import Index, NeighbourLists
from slang.models.neighbours.kernels.search import first_rows


def nearest(
    rows: Array, k: int, queries: Array | None = None, factors: Array | None = None
) -> tuple[Array, Array]:
    """Return the positions in `rows` of each query's `k` nearest rows and their distances, nearest first.

    Without `queries` each row is a query, and not its own neighbour. `factors` marks the columns that hold
    level codes. No value may be missing, and there must be `k` rows to find. Of rows tied with the k-th,
    only enough to make `k` are given; `Index.search` gives them all.
    """
    wanted = k + (queries is None)
    if not 0 < wanted <= len(rows):
        raise ValueError(f"cannot find {wanted} neighbours among {len(rows)} rows")
    index = Index(rows, factors)
    members = np.argsort(index.point_of_row, kind="stable")
    member_starts = np.append(0, np.cumsum(index.counts))

    def expand(found: NeighbourLists) -> tuple[Array, Array]:
        shape = (len(found.starts) - 1, wanted)
        positions, squares = np.zeros(shape, np.intp), np.full(shape, np.inf)
        first_rows(*found, member_starts, members, positions, squares)
        return positions, np.sqrt(squares)

    positions, distances = index.search(rows if queries is None else queries, wanted, expand)
    if queries is not None:
        return positions, distances
    others = positions != np.arange(len(rows))[:, None]
    others[others.all(axis=1), -1] = False  # Copies of a row crowded the row itself out.
    return positions[others].reshape(-1, k), distances[others].reshape(-1, k)
