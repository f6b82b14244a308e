"""This module defines `snaive`, the seasonal naive forecaster."""

import numpy as np

from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster


@forecaster("snaive", SmoothingModel, shortest=lambda period: period)
def snaive(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Forecasts that each value repeats the one from a season before."""
    y = History.of(data, period).values
    sigma = np.sqrt(np.mean((y[period:] - y[:-period]) ** 2)) if len(y) > period else np.nan
    season = y[-period:].copy()
    return SmoothingModel(
        method=f"Seasonal naive[{period}]", length=len(y), sigma=sigma, level=0, season=season, gamma=1
    )
