"""This module defines the `stl` forecaster."""

from dataclasses import replace

import numpy as np

from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.library import library
from slang.models.forecasting.smoothing import constant_model, smooth
from slang.tasks.series.timeline import SHORTEST


@forecaster(
    "stl",
    SmoothingModel,
    lambda period: max(2 * period + 1, SHORTEST),
    effort=10,
    automatic=True,
    seasonal=True,
)
def stl(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Takes the season out by loess, forecasts the rest with `ets`, and adds the last season back."""
    y = History.of(data, period).values
    if constant := constant_model(y):
        return constant
    with library():
        from statsforecast.mstl import mstl

        season = mstl(y, period)["seasonal"].to_numpy()
    rest = smooth(y - season, 1)
    return replace(rest, method=f"STL + {rest.method}", season=season[-period:].copy())
