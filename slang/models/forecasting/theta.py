"""This module defines the `theta` forecaster."""

import numpy as np

from slang.data.table import Array
from slang.formula.frame import Data
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster
from slang.models.forecasting.library import library
from slang.models.forecasting.smoothing import at_any_scale


@forecaster("theta", SmoothingModel, shortest=lambda period: 4, effort=2, automatic=True)
def theta(data: Data, rng: np.random.Generator, period: int) -> SmoothingModel:
    """Forecasts by simple exponential smoothing, half the linear trend, and a season if a test finds one."""
    return at_any_scale(_theta, History.of(data, period).values, period)


def _theta(y: Array, period: int) -> SmoothingModel:
    with library() as models:
        fitted = models.AutoTheta(period, model="STM").fit(y)
        fit, ahead = fitted.model_, fitted.predict(2)["mean"]
    season = np.array(fit["seas_forecast"]["mean"], float) if fit.get("decompose") else np.zeros(1)
    multiplicative = fit.get("decomposition_type") == "multiplicative"
    without = np.divide if multiplicative else np.subtract
    first, second = without(ahead, np.resize(season, 2))
    adjusted = without(y, season[np.arange(-len(y), 0) % len(season)])
    # The last column of the states has the one-step forecasts, of which the first is the value itself.
    errors = (adjusted - fit["states"][:, -1])[1:]
    return SmoothingModel(
        method="Theta",
        length=len(y),
        sigma=np.sqrt(errors @ errors / (len(errors) - 1)),
        level=2 * first - second,
        slope=second - first,
        season=season,
        multiplicative=multiplicative,
        alpha=fit["par"]["alpha"],
    )
