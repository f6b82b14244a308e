"""Metrics of how closely predictions follow the actual values. One small fold says little, so they pool."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from slang.data.ranks import tied_ranks
from slang.data.table import Array
from slang.evaluation.metrics import Metric, Scored, Undefined
from slang.parallel import importing

_metric = partial(Metric, targets=("numbers", "series"), better="higher", pooled=True)


def _example(name: str) -> str:
    return f'data("mtcars")\nmpg ~ wt + hp | lm | metrics({name})'


def _varying(values: Array, what: str) -> Array:
    if values.min() == values.max():
        raise Undefined(f"the {what} are all the same")
    return values


def _pair(scored: Scored) -> tuple[Array, Array]:
    return _varying(scored.actual, "actual values"), _varying(scored.predicted, "predictions")


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(np.clip(first @ second / math.sqrt(first @ first) / math.sqrt(second @ second), -1, 1))


@_metric(example=_example("r2"))
def r2(scored: Scored) -> float:
    """The share of variance explained, 1 - SSE/SST. It is negative for a model worse than the mean."""
    actual = _varying(scored.actual, "actual values")
    return float(1 - np.square(actual - scored.predicted).mean() / actual.var())


@_metric(example=_example("pearson"))
def pearson(scored: Scored) -> float:
    """The correlation between predicted and actual values."""
    return _correlation(*_pair(scored))


@_metric(example=_example("spearman"))
def spearman(scored: Scored) -> float:
    """The correlation between the ranks of predicted and actual values."""
    return _correlation(*map(tied_ranks, _pair(scored)))


@_metric(example=_example("kendall"))
def kendall(scored: Scored) -> float:
    """Kendall's tau-b: how much more often pairs of rows are put in the right order than the wrong one."""
    with importing:
        from scipy.stats import kendalltau

    return float(kendalltau(*_pair(scored)).statistic)
