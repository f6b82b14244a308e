"""This module defines the `ets` forecaster."""

import numpy as np

from slang.core.notes import note
from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.smoothing import smooth
from slang.tasks.series.timeline import SHORTEST

LONGEST_SEASON = 24


@forecaster("ets", SmoothingModel, shortest=lambda period: SHORTEST, effort=50, automatic=True)
def ets(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Fits exponential smoothing, with the kinds of error, trend and season chosen by AICc."""
    if period > LONGEST_SEASON:
        note(f"`ets` ignores a season of more than {LONGEST_SEASON} times, as in R; `stl` models it.")
    return smooth(History.of(data, period).values, period if period <= LONGEST_SEASON else 1)
