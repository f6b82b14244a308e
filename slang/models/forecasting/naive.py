"""This module defines the `naive` forecaster."""

import numpy as np

from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster


@forecaster("naive", SmoothingModel, shortest=lambda period: 1)
def naive(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Forecasts that the series stays at its last value."""
    y = History.of(data, period).values
    sigma = np.sqrt(np.mean(np.diff(y) ** 2)) if len(y) > 1 else np.nan
    return SmoothingModel(method="Naive", length=len(y), sigma=sigma, level=y[-1], alpha=1)
