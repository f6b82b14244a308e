"""This kernel counts the votes of neighbours for several values of k at once."""

from __future__ import annotations

import numpy as np

from slang.core.kernel import kernel
from slang.data.table import Array


@kernel(allocates=False)
def count_votes(
    starts: Array, found: Array, squares: Array, counts: Array,
    ballot_starts: Array, ballot_columns: Array, ballot_amounts: Array,
    ks: Array, stretch: float, precedence: Array, scratch: Array, means: Array, chosen: Array,
) -> None:  # fmt: skip
    """Averages the ballots of each query's neighbours into `means[query, k]`, for ascending `ks`.

    A ballot adds an amount to a column: a point's number of rows in one class, or the sum of its targets.
    """
    for query in range(len(means)):
        for column in range(len(precedence)):
            scratch[0, column], scratch[1, column] = 0.0, np.inf
        entry, rows, reach = starts[query], 0, -1.0
        for variant in range(len(ks)):
            k = ks[variant]
            if rows >= k:  # The k-th row is among those that tied with an earlier one.
                back, before = entry - 1, rows - counts[found[entry - 1]]
                while before >= k:
                    back -= 1
                    before -= counts[found[back]]
                reach = squares[back] * stretch
            while entry < starts[query + 1] and (rows < k or squares[entry] <= reach):
                point = found[entry]
                if rows < k:
                    reach = squares[entry] * stretch
                rows += counts[point]
                for ballot in range(ballot_starts[point], ballot_starts[point + 1]):
                    column = ballot_columns[ballot]
                    scratch[0, column] += ballot_amounts[ballot]
                    scratch[1, column] = min(scratch[1, column], squares[entry])
                entry += 1
            best = precedence[0]
            for column in precedence:
                means[query, variant, column] = scratch[0, column] / rows
                lead = scratch[0, column] - scratch[0, best]
                if lead > 0 or (lead == 0 and scratch[1, column] * stretch < scratch[1, best]):
                    best = column
            chosen[query, variant] = best
