"""These metrics apply only to forecasts."""

from __future__ import annotations

from functools import partial

import numpy as np

from slang.tasks.metrics import Metric, Scored, Undefined
from slang.tasks.metrics.residuals import residuals

_metric = partial(Metric, targets=("series",))


def _example(name: str) -> str:
    return f'data("airpassengers")\npassengers ~ month | snaive | metrics({name})'


@_metric(better="lower", example=_example("smape"))
def smape(scored: Scored) -> float:
    """The mean of each absolute error over the average size of its actual value and forecast, from 0 to 2."""
    size = (np.abs(scored.actual) + np.abs(scored.predicted)) / 2
    return scored.mean(np.abs(residuals(scored)) / np.where(size == 0, 1, size))


@_metric(better="lower", example=_example("mase"))
def mase(scored: Scored) -> float:
    """The mean absolute error, divided by that of the seasonal naive forecast on the training rows."""
    if scored.naive_error is None or np.isnan(scored.naive_error).any():
        raise Undefined("the training rows span no more than one season")
    if not scored.naive_error.all():
        raise Undefined("the naive forecast makes no error on the training rows")
    return scored.mean(np.abs(residuals(scored) / scored.naive_error))


@_metric(better="higher", example=_example("coverage"))
def coverage(scored: Scored) -> float:
    """The share of actual values inside the widest prediction interval, ideally equal to its level."""
    bounds = scored.prediction.extra
    levels = [name.removeprefix("low_") for name in bounds if name.startswith("low_")]
    if not levels:
        raise Undefined("the model gives no intervals")
    widest = max(levels, key=float)
    low, high = bounds[f"low_{widest}"], bounds[f"high_{widest}"]
    if np.isnan(low).any() or np.isnan(high).any():
        raise Undefined("an interval is missing")
    return scored.mean((low <= scored.actual) & (scored.actual <= high))
