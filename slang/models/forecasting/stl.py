"""This module defines the `stl` forecaster."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.params import Whole
from slang.models.forecasting.forecaster import MOST_STEPS, SmoothingModel
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.seasons import loess_seasons
from slang.models.forecasting.smoothing import forms, smooth
from slang.tasks.series.timeline import SHORTEST


def _check(params: Mapping[str, Any]) -> None:
    if params["periods"] and params["period"] != max(params["periods"]):
        raise SlangError("`stl` takes `period` or `periods`, not both.", "List every season in `periods`.")


@forecaster(
    "stl",
    SmoothingModel,
    lambda period: max(2 * period + 1, SHORTEST),
    effort=5,
    needs_season=True,
    check=_check,
    periods=Whole("The lengths of several seasons, such as `c(24, 168)`.", None, low=2, many=True),
)
def stl(history: History, periods: tuple[int, ...] | None) -> SmoothingModel:
    """Takes the seasons out by loess, forecasts the rest with `ets`, and adds the last seasons back."""
    return fit_stl(history, sorted(set(periods or [history.period])))


def fit_stl(history: History, lengths: list[int]) -> SmoothingModel:
    y = history.values
    seasons, _ = loess_seasons(y - y[0], lengths)
    rest = smooth(y - seasons.sum(axis=0), 1, forms("ZZN", additive=history.transformed))
    cycle = min(math.lcm(*lengths), MOST_STEPS)
    ahead = np.sum([np.resize(season[-length:], cycle) for season, length in zip(seasons, lengths)], axis=0)
    return replace(rest, method=f"STL + {rest.method}", outer_season=ahead)
