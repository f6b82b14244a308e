"""The `cost` metric prices the two kinds of mistake."""

from __future__ import annotations

import numpy as np

from slang.core.params import Number
from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined


def _costs(scored: Scored, fp: float, fn: float) -> Array:
    prices = np.where(scored.actual == scored.positive, fn, fp)
    return np.where(scored.predicted == scored.actual, 0.0, prices)


@Metric(
    params={
        "fp": Number("The cost of calling a negative row positive.", 1.0, low=0),
        "fn": Number("The cost of missing a positive row.", 1.0, low=0),
    },
    targets=("classes",),
    better="lower",
    loss=_costs,
    example='data("mtcars")\nam ~ wt | nb | metrics(cost(fp=1, fn=5))',
)
def cost(scored: Scored, fp: float, fn: float) -> float:
    """The mean cost of a row, for a target with two classes."""
    if len(scored.classes) > 2:
        raise Undefined("there are more than two classes")
    return scored.mean(_costs(scored, fp, fn))
