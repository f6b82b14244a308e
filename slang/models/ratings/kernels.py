"""This kernel solves the many small ridge regressions of `mf`."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array


@kernel(allocates=False, fastmath={"reassoc", "contract"})
def regress(
    starts: Array, partners: Array, y: Array, others: Array, penalty: float,
    inputs: Array, root: Array, rows: Array,
) -> None:  # fmt: skip
    """Fill in each of `rows` from its ratings `starts[row]:starts[row + 1]` and their `partners` in `others`.

    The target is the last of the `inputs`, so the last row of their Cholesky `root` is half the solution.
    """
    width = rows.shape[1]
    for row in range(len(rows)):
        first, count = starts[row], starts[row + 1] - starts[row]
        for each in range(count):
            partner = partners[first + each]
            for column in range(width):
                inputs[column, each] = others[partner, column]
            inputs[0, each], inputs[width, each] = 1.0, y[first + each] - others[partner, 0]
        for column in range(width):
            for later in range(width + 1 - column):
                one, total = np.uintp(column + later), 0.0
                for each in range(count):
                    total += inputs[one, each] * inputs[column, each]
                for earlier in range(column):
                    total -= root[one, earlier] * root[column, earlier]
                # The diagonal is kept as its inverse.
                root[one, column] = (
                    total * root[column, column] if later else 1 / np.sqrt(max(total, 0) + penalty)
                )
        for column in range(width - 1, -1, -1):
            rows[row, column] = value = root[width, column] * root[column, column]
            for earlier in range(column):
                root[width, earlier] -= value * root[column, earlier]
