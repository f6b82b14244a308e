"""These metrics measure how closely predictions follow the actual values.

One small fold says little about that, so they score the folds of a repeat together.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.core.parallel import importing
from slang.data.ranks import tied_ranks
from slang.data.table import Array
from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.metrics.residuals import squared_errors

_metric = partial(Metric, targets=("numbers", "series"), better="higher", pooled=True)


def _example(name: str) -> str:
    return f'data("mtcars")\nmpg ~ wt + hp | lm | metrics({name})'


def _varying(values: Array, what: str) -> Array:
    if values.min() == values.max():
        raise Undefined(f"the {what} are all the same")
    return values


def _pair(scored: Scored) -> tuple[Array, Array]:
    return _varying(scored.actual, "actual values"), _varying(scored.predicted, "predictions")


def _correlation(scored: Scored, first: Array, second: Array) -> float:
    first, second = first - scored.mean(first), second - scored.mean(second)
    spread = np.sqrt(scored.mean(first**2)) * np.sqrt(scored.mean(second**2))
    return float(np.clip(scored.mean(first * second) / spread, -1, 1))


@_metric(example=_example("r2"), loss=squared_errors)
def r2(scored: Scored) -> float:
    """The share of variance explained, 1 - SSE/SST. It is negative for a model worse than the mean."""
    actual = _varying(scored.actual, "actual values")
    variance = scored.mean(np.square(actual - scored.mean(actual)))
    return float(1 - np.divide(scored.mean(squared_errors(scored)), variance))


@_metric(example=_example("pearson"))
def pearson(scored: Scored) -> float:
    """The correlation between predicted and actual values."""
    return _correlation(scored, *_pair(scored))


@_metric(example=_example("spearman"))
def spearman(scored: Scored) -> float:
    """The correlation between the ranks of predicted and actual values."""
    return _correlation(scored, *(tied_ranks(each, scored.weights) for each in _pair(scored)))


@_metric(example=_example("kendall"))
def kendall(scored: Scored) -> float:
    """Kendall's tau-b: how much more often pairs of rows are put in the right order than the wrong one."""
    with importing:
        from scipy.stats import kendalltau, weightedtau

    if not np.ptp(scored.weights):
        return float(kendalltau(*_pair(scored)).statistic)
    # Without `rank`, the weigher gets a row's position. A pair weighs the product of its rows' weights.
    found = weightedtau(*_pair(scored), rank=False, weigher=scored.weights.item, additive=False)
    return float(found.statistic)
