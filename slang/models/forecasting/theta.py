"""This module defines the `theta` forecaster, in the form that Hyndman and Billah (2003) gave it."""

from dataclasses import replace

import numpy as np

from slang.data.table import Array
from slang.models.forecasting.correlations import autocorrelations
from slang.models.forecasting.forecaster import SmoothingModel
from slang.models.forecasting.history import History, forecaster, observed
from slang.models.forecasting.seasons import classical_season
from slang.models.forecasting.smoothing import forms, line, smooth

NORMAL_95 = 1.6448536


@forecaster("theta", SmoothingModel, shortest=lambda period: 4, effort=2)
def theta(history: History) -> SmoothingModel:
    """Forecasts by simple exponential smoothing, half the linear trend, and a season if a test finds one."""
    return fit_theta(history)


def fit_theta(history: History) -> SmoothingModel:
    y, period = history.values, history.period
    seasonal = _has_season(y, period)
    multiplicative = seasonal and bool(np.nanmin(y) > 0)
    season = classical_season(y, period, multiplicative) if seasonal else np.zeros(1)
    repeated = np.resize(season, len(y))
    adjusted = y / repeated if multiplicative else y - repeated
    simple = smooth(adjusted, 1, forms("ANN"))
    if not simple.alpha:
        return replace(simple, season=np.roll(season, -len(y)), multiplicative=multiplicative)
    slope = line(adjusted)[1] / 2
    lag = (1 - (1 - simple.alpha) ** len(y)) / simple.alpha
    return replace(
        simple,
        method="Theta",
        errors=simple.one_step_errors * repeated if multiplicative else simple.errors,
        coefficients={"alpha": (simple.alpha, np.nan), "drift": (slope, np.nan)},
        figures={},
        level=simple.level + slope * (lag - 1),
        slope=slope,
        season=np.roll(season, -len(y)),
        multiplicative=multiplicative,
    )


def _has_season(y: Array, period: int) -> bool:
    """Test the autocorrelation at the season's lag, at the 10% level and with Bartlett's variance."""
    if period == 1 or len(y) <= 2 * period:
        return False
    *before, last = autocorrelations(y, period)
    return bool(abs(last) > NORMAL_95 * np.sqrt((1 + 2 * np.dot(before, before)) / len(observed(y))))
