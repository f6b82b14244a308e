"""This module defines the `drift` forecaster, which is a random walk with drift."""

import numpy as np

from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster


@forecaster("drift", SmoothingModel, shortest=lambda period: 2)
def drift(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Forecasts by extending the line through the first and the last value."""
    y = History.of(data, period).values
    changes = np.diff(y)
    sigma = changes.std(ddof=1) if len(changes) > 1 else np.nan
    return SmoothingModel(
        method="Random walk with drift",
        length=len(y),
        sigma=sigma,
        level=y[-1],
        slope=changes.mean(),
        slope_error=sigma / np.sqrt(len(changes)),
        alpha=1,
    )
